//! The vectors of all vaults, by the hash of the text that each stands for.
//!
//! The file is a row of records of one size, and each has its own checksum. So damage, or a write that a crash cut
//! short, costs only the records that it touched.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use foldhash::fast::RandomState;
use salver_core::{Error, Result, files};
use salver_embedding::Vector;
use sha2::{Digest, Sha256};

use super::model::NETWORK;

pub(super) type Key = [u8; KEY_BYTES];

const KEY_BYTES: usize = 12;
const CHECKED_BYTES: usize = KEY_BYTES + Vector::BYTES;
const RECORD_BYTES: usize = CHECKED_BYTES + 4;

/// The model is part of the key, since the vectors of two models cannot be compared.
pub(super) fn key_of(text: &str) -> Key {
    let hash = Sha256::new().chain_update(NETWORK.sha256).chain_update(text).finalize();
    std::array::from_fn(|at| hash[at])
}

pub(super) struct Store {
    path: PathBuf,
    file: File,
    vectors: HashMap<Key, Box<Vector>, RandomState>,
    /// The records in the file, damaged ones included.
    records: usize,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let file = files::private_options().read(true).append(true).open(path)?;
            let length = file.metadata()?.len();
            let records = length as usize / RECORD_BYTES;
            let (mut reader, mut record) = (BufReader::with_capacity(1 << 16, &file), [0; RECORD_BYTES]);
            let mut vectors = HashMap::default();
            for _ in 0..records {
                reader.read_exact(&mut record)?;
                vectors.extend(decode(&record));
            }
            // What follows an unfinished record must start where a record does.
            let missing = length.next_multiple_of(RECORD_BYTES as u64) - length;
            (&file).write_all(&vec![0; missing as usize])?;
            Ok(Self { path: path.to_owned(), file, vectors, records })
        };
        open().map_err(Error::io("open", path))
    }

    pub fn get(&self, key: &Key) -> Option<&Vector> {
        self.vectors.get(key).map(Box::as_ref)
    }

    pub fn add(&mut self, key: Key, vector: Vector) -> Result<()> {
        self.file.write_all(&encode(&key, &vector)).map_err(Error::io("write", &self.path))?;
        self.vectors.insert(key, Box::new(vector));
        self.records += 1;
        Ok(())
    }

    /// Drops the vectors that are not `wanted` from the file, once they are a tenth of it.
    pub fn close(self, wanted: &HashSet<Key>) -> Result<()> {
        let Self { path, file, mut vectors, records } = self;
        drop(file);
        vectors.retain(|key, _| wanted.contains(key));
        if vectors.len() * 10 >= records * 9 {
            return Ok(());
        }
        let rewrite = || {
            let folder = path.parent().unwrap_or(&path);
            let temporary = tempfile::Builder::new().prefix(".salver-").suffix(".tmp").tempfile_in(folder)?;
            let mut writer = BufWriter::new(temporary);
            vectors.iter().try_for_each(|(key, vector)| writer.write_all(&encode(key, vector)))?;
            writer.into_inner()?.persist(&path)?;
            Ok(())
        };
        rewrite().map_err(Error::io("write", &path))
    }
}

fn encode(key: &Key, vector: &Vector) -> Vec<u8> {
    let mut record = [key.as_slice(), &vector.to_bytes()].concat();
    record.extend(crc32fast::hash(&record).to_le_bytes());
    record
}

fn decode(record: &[u8; RECORD_BYTES]) -> Option<(Key, Box<Vector>)> {
    let (checked, sum) = record.split_at(CHECKED_BYTES);
    let (key, vector) = checked.split_first_chunk()?;
    let vector = Vector::from_bytes(vector.try_into().ok()?);
    (crc32fast::hash(checked).to_le_bytes() == sum).then(|| (*key, Box::new(vector)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXTS: [&str; 3] = ["one", "two", "three"];

    fn fill(path: &Path, texts: &[&str]) -> Store {
        let mut store = Store::open(path).unwrap();
        for text in texts {
            store.add(key_of(text), Vector::from_bytes(&[text.len() as u8; Vector::BYTES])).unwrap();
        }
        store
    }

    fn held(path: &Path) -> Vec<&'static str> {
        let store = Store::open(path).unwrap();
        let is_held = |text: &&str| store.get(&key_of(text)).is_some_and(|it| it.to_bytes()[9] == text.len() as u8);
        TEXTS.into_iter().filter(is_held).collect()
    }

    #[test]
    fn damage_costs_only_the_records_that_it_touched() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("vectors");
        fill(&path, &TEXTS);
        let mut bytes = std::fs::read(&path).unwrap();
        bytes[100] ^= 1;
        std::fs::write(&path, &bytes[..bytes.len() - 7]).unwrap();
        assert_eq!(held(&path), ["two"]);

        fill(&path, &["one", "three"]);
        assert_eq!(held(&path), TEXTS);
    }

    #[test]
    fn closing_drops_the_vectors_of_text_that_is_gone() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("vectors");
        fill(&path, &TEXTS).close(&HashSet::from([key_of("three")])).unwrap();
        assert_eq!(held(&path), ["three"]);
        assert_eq!(std::fs::metadata(&path).unwrap().len(), RECORD_BYTES as u64);
    }
}
