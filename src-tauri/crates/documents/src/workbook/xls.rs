//! The library reads every sheet of an XLS into a grid, and one with a cell in its far corner takes 512 MiB. So the
//! empty rows and columns are taken out of the file first, and each cell is given its own place back afterwards.

use std::collections::BTreeSet;
use std::io::{self, Cursor, Read, Seek, Write};
use std::ops::Range;

use cfb::CompoundFile;

use super::Numbers;
use super::xls_formats::Formats;

/// The records that hold a cell, by [MS-XLS] 2.3. Each starts with its row and its column, in two bytes each.
const CELLS: [u16; 8] = [0x0006, 0x00D6, 0x00FD, 0x0203, 0x0204, 0x0205, 0x027E, NEIGHBOURS];
/// MulRk holds several cells of a row, and ends with the column of the last.
pub(super) const NEIGHBOURS: u16 = 0x00BD;

/// The rows and the columns that any sheet uses. A cell's place in the packed file is its index in these.
#[derive(Default)]
pub(super) struct Packing {
    rows: Vec<u16>,
    columns: Vec<u16>,
    /// By the places that cells had before packing.
    pub formats: Formats,
}

impl Packing {
    /// Packs the file in place.
    pub fn of(file: &mut Vec<u8>, numbers: Numbers) -> io::Result<Self> {
        let mut container = CompoundFile::open(Cursor::new(file))?;
        let name = if container.is_stream("Workbook") { "Workbook" } else { "Book" };
        let (mut stream, mut bytes) = (container.open_stream(name)?, Vec::new());
        stream.read_to_end(&mut bytes)?;
        let formats = if numbers == Numbers::Shown { Formats::of(&bytes) } else { Formats::default() };
        let packing = Self { formats, ..Self::of_records(&mut bytes) };
        stream.rewind()?;
        stream.write_all(&bytes)?;
        stream.flush()?;
        Ok(packing)
    }

    fn of_records(bytes: &mut [u8]) -> Self {
        let cells = records(bytes).filter(|(kind, data)| CELLS.contains(kind) && data.len() >= 6);
        let cells: Vec<_> = cells.collect();
        let last_column_at =
            |(kind, data): &(u16, Range<usize>)| if *kind == NEIGHBOURS { data.end - 2 } else { data.start + 2 };
        let (mut rows, mut columns) = (BTreeSet::new(), BTreeSet::new());
        for cell @ (_, data) in &cells {
            let (first, last) = (number(bytes, data.start + 2), number(bytes, last_column_at(cell)));
            rows.insert(number(bytes, data.start));
            // A damaged record may claim more columns than it has room for.
            columns.extend((first..=last).take(data.len()).chain([first, last]));
        }
        let packing = Self { rows: Vec::from_iter(rows), columns: Vec::from_iter(columns), ..Self::default() };
        for cell @ (kind, data) in &cells {
            renumber(bytes, data.start, &packing.rows);
            renumber(bytes, data.start + 2, &packing.columns);
            if *kind == NEIGHBOURS {
                renumber(bytes, last_column_at(cell), &packing.columns);
            }
        }
        packing
    }

    /// Where a cell of the packed file was. The default packing moves nothing.
    pub fn unpack(&self, (row, column): (u32, u32)) -> (u32, u32) {
        let original = |used: &[u16], index: u32| used.get(index as usize).map_or(index, |place| u32::from(*place));
        (original(&self.rows, row), original(&self.columns, column))
    }
}

/// The type of each, and where its data is. A record is its type, its length and its data.
pub(super) fn records(bytes: &[u8]) -> impl Iterator<Item = (u16, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let head = bytes.get(at..at + 4)?;
        let data = at + 4..at + 4 + usize::from(number(head, 2));
        at = data.end;
        (at <= bytes.len()).then(|| (number(head, 0), data))
    })
}

pub(super) fn number(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([bytes[at], bytes[at + 1]])
}

fn renumber(bytes: &mut [u8], at: usize, used: &[u16]) {
    let place = number(bytes, at);
    let index = used.partition_point(|other| *other < place) as u16;
    bytes[at..at + 2].copy_from_slice(&index.to_le_bytes());
}
