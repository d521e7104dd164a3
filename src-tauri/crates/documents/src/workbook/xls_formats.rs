//! The number formats of an XLS file's cells, which the library does not give. Records are named as in [MS-XLS] 2.4.

use std::collections::HashMap;

use super::xls::{NEIGHBOURS, number, records};

const BOUND_SHEET: u16 = 0x0085;
const END_OF_SHEET: u16 = 0x000A;
const FORMAT: u16 = 0x041E;
const STYLE: u16 = 0x00E0;
/// Formula, Number and RK.
const NUMBERS: [u16; 3] = [0x0006, 0x0203, 0x027E];
/// The built-in formats that a file does not spell out.
const BUILT_IN: [(u16, &str); 6] = [(1, "0"), (2, "0.00"), (3, "0"), (4, "0.00"), (9, "0%"), (10, "0.00%")];
/// Excel 97. Older files write their texts in another way.
const BIFF8: [u8; 2] = [0x00, 0x06];

#[derive(Default)]
pub(super) struct Formats {
    codes: HashMap<u16, String>,
    /// The id of each number's format, by its sheet's name and then its row and column.
    cells: HashMap<String, HashMap<(u32, u32), u16>>,
}

impl Formats {
    pub fn of(stream: &[u8]) -> Self {
        if stream.get(4..6) != Some(&BIFF8[..]) {
            return Self::default();
        }
        let mut codes: HashMap<_, _> = BUILT_IN.into_iter().map(|(id, code)| (id, code.to_owned())).collect();
        let (mut styles, mut sheets) = (Vec::new(), HashMap::new());
        for (kind, data) in until_end(stream) {
            match (kind, data) {
                (FORMAT, [_, _, _, _, code @ ..]) => drop(codes.insert(number(data, 0), text(code))),
                (STYLE, [_, _, _, _, ..]) => styles.push(number(data, 2)),
                (BOUND_SHEET, [a, b, c, d, _, _, _, name @ ..]) => {
                    sheets.insert(text(name), u32::from_le_bytes([*a, *b, *c, *d]) as usize);
                }
                _ => {}
            }
        }
        let cells = |(name, start): (String, usize)| (name, cells(stream.get(start..).unwrap_or_default(), &styles));
        Self { codes, cells: sheets.into_iter().map(cells).collect() }
    }

    pub fn code(&self, sheet: &str, place: (u32, u32)) -> Option<&str> {
        Some(self.codes.get(self.cells.get(sheet)?.get(&place)?)?)
    }
}

fn until_end(stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    records(stream).take_while(|(kind, _)| *kind != END_OF_SHEET).map(|(kind, data)| (kind, &stream[data]))
}

/// A cell is its row, its column and its style. Neighbours repeat a style and a value, in six bytes.
fn cells(sheet: &[u8], styles: &[u16]) -> HashMap<(u32, u32), u16> {
    let mut cells = HashMap::new();
    for (kind, data) in until_end(sheet).filter(|(_, data)| data.len() >= 10) {
        let count = if kind == NEIGHBOURS { (data.len() - 6) / 6 } else { usize::from(NUMBERS.contains(&kind)) };
        for index in 0..count {
            let place = (u32::from(number(data, 0)), u32::from(number(data, 2)) + index as u32);
            cells.extend(styles.get(usize::from(number(data, 4 + 6 * index))).map(|format| (place, *format)));
        }
    }
    cells
}

/// A flag, and then UTF-16 or only its low bytes.
fn text(bytes: &[u8]) -> String {
    match bytes {
        [flags, wide @ ..] if flags & 1 == 1 => {
            String::from_utf16_lossy(&wide.as_chunks().0.iter().map(|it| u16::from_le_bytes(*it)).collect::<Vec<_>>())
        }
        _ => bytes.iter().skip(1).copied().map(char::from).collect(),
    }
}
