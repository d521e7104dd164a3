//! The index's file: blocks of orders, newest first, then a table of them as JSON, and that table's length.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use salver_core::clock::Millis;
use salver_core::{Error, Result, files};
use serde::{Deserialize, Serialize};

use super::block::{Block, Builder, PARTS, Part};
use super::places::MOST_PLACES;
use crate::order::fold;
use crate::store;

/// Raise this when the file's layout or its orders' text changes.
const FORMAT: u32 = 2;

pub(super) struct Index {
    path: PathBuf,
    pub blocks: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Table {
    format: u32,
    stamp: i64,
    blocks: Vec<Entry>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Entry {
    start: u64,
    lengths: [u64; PARTS],
    pub newest: Millis,
    /// The time and the key of its last order.
    pub last: (Millis, String),
}

impl Entry {
    pub fn count(&self) -> usize {
        self.lengths[Part::Statuses as usize] as usize
    }

    pub fn read(&self, file: &mut File, part: Part, into: &mut Block) -> Result<()> {
        let (before, bytes) = (&self.lengths[..part as usize], &mut into.0[part as usize]);
        file.seek(SeekFrom::Start(self.start + before.iter().sum::<u64>()))?;
        bytes.resize(self.lengths[part as usize] as usize, 0);
        Ok(file.read_exact(bytes)?)
    }
}

impl Index {
    /// Fails unless the file is whole, and is for the orders that `db` has.
    pub fn open(db: &Connection, path: &Path) -> Result<Self> {
        let unfit = || Error::internal("The index of orders is damaged or out of date.");
        let (mut file, mut length) = (File::open(path)?, [0; 8]);
        let end = file.seek(SeekFrom::End(-8))?;
        file.read_exact(&mut length)?;
        let start = end.checked_sub(u64::from_le_bytes(length)).ok_or_else(unfit)?;
        let mut table = vec![0; (end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut table)?;
        let Table { format, stamp: written, blocks } = serde_json::from_slice(&table)?;
        let end_of = |at: u64, block: &Entry| {
            block.lengths.iter().try_fold(at, |at, length| at.checked_add(*length)).filter(|_| block.start == at)
        };
        let is_fit = (format, written) == (FORMAT, stamp(db)?) && blocks.iter().try_fold(0, end_of) == Some(start);
        is_fit.then(|| Self { path: path.to_owned(), blocks }).ok_or_else(unfit)
    }

    /// Deletes the old file first. A shop with no imported orders gets no new one.
    pub fn write(db: &Connection, path: &Path) -> Result<Self> {
        match fs::remove_file(path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(Error::io("delete", path)(cause)),
            _ => {}
        }
        let mut statement =
            db.prepare(&format!("{} WHERE source IS NULL ORDER BY created_at DESC, key DESC", store::ORDERS))?;
        let mut orders = statement.query_map([], store::read)?.peekable();
        if orders.peek().is_none() {
            return Ok(Self { path: path.to_owned(), blocks: Vec::new() });
        }
        path.parent().map(files::private_dir).transpose()?;
        let mut file = files::private_options().open(path).map_err(Error::io("create", path))?;
        let mut blocks = Vec::new();
        while orders.peek().is_some() {
            let (mut builder, mut entry) =
                (Builder::default(), Entry { start: file.stream_position()?, ..Entry::default() });
            for order in orders.by_ref().take(MOST_PLACES) {
                let order = order?;
                if builder.count() == 0 {
                    entry.newest = order.created_at;
                }
                builder.add(&order);
                entry.last = (order.created_at, order.id);
            }
            let block = builder.finish();
            block.0.iter().try_for_each(|part| file.write_all(part))?;
            let lengths = block.0.each_ref().map(|part| part.len() as u64);
            blocks.push(Entry { lengths, last: (entry.last.0, fold(&entry.last.1)), ..entry });
        }
        // After a power cut, a table must not vouch for blocks that never reached the disk.
        file.sync_data()?;
        let table = Table { format: FORMAT, stamp: stamp(db)?, blocks };
        let json = serde_json::to_vec(&table)?;
        file.write_all(&json)?;
        file.write_all(&(json.len() as u64).to_le_bytes())?;
        Ok(Self { path: path.to_owned(), blocks: table.blocks })
    }

    pub fn file(&self) -> Result<File> {
        File::open(&self.path).map_err(Error::io("read", &self.path))
    }
}

fn stamp(db: &Connection) -> Result<i64> {
    Ok(db.prepare_cached("SELECT stamp FROM order_stamp")?.query_row([], |row| row.get(0))?)
}
