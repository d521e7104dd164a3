//! The cells of a workbook. They are read one by one, so that a far cell does not cost the grid up to it.

mod ods;
pub(crate) mod shown;
mod xls;
mod xls_formats;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Cursor;

use calamine::{Data, DataRef, DataType, Reader, SheetType, SheetVisible, Sheets};
use serde::{Deserialize, Serialize};

use self::xls::Packing;
use crate::{Job, Limits};

/// A column that is filled in one of so many rows belongs to the table.
const SPARSEST: usize = 10;
pub(crate) const XLS_START: &[u8] = b"\xd0\xcf\x11\xe0";
/// The largest grid that XLS allows takes 512 MiB, and the library hands out a copy of it.
pub(crate) const XLS_MEMORY_MIB: usize = 1280;

#[derive(Serialize, Deserialize)]
pub struct ReadWorkbook {
    #[serde(with = "serde_bytes")]
    pub file: Vec<u8>,
    /// The one sheet to read, by its exact name. Otherwise all that are not hidden.
    pub sheet: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Workbook {
    /// Of all its worksheets, whether they were read or not.
    pub names: Vec<String>,
    pub sheets: Vec<Sheet>,
}

#[derive(Serialize, Deserialize)]
pub struct Sheet {
    pub name: String,
    /// Those that are not blank, each with its number from 1, and all of one width. Empty columns to the right of the
    /// table are left out.
    pub rows: Vec<(usize, Vec<Option<Value>>)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Value {
    /// Dates and times too, in ISO 8601 with a space.
    Text(String),
    /// With a decimal point.
    Number(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Numbers {
    /// For computing with.
    Stored,
    /// For reading: 15% rather than 0.15.
    Shown,
}

/// By row and column, from 0.
type Cells = BTreeMap<u32, Vec<(u32, Value)>>;

impl Job for ReadWorkbook {
    type Answer = Workbook;

    fn limits(&self) -> Limits {
        let usual = Limits { answer_mib: 512, ..Limits::seconds(60) };
        if self.file.starts_with(XLS_START) { Limits { memory_mib: XLS_MEMORY_MIB, ..usual } } else { usual }
    }

    fn work(mut self) -> Result<Workbook, String> {
        self.read(Numbers::Stored)
    }
}

impl ReadWorkbook {
    fn read(&mut self, numbers: Numbers) -> Result<Workbook, String> {
        if ods::is_one(&self.file) {
            let tables = ods::tables(&self.file, numbers).map_err(|cause| cause.to_string())?;
            let names = tables.iter().map(|table| table.name.clone()).collect();
            let wanted = tables.into_iter().filter(|table| self.wants(&table.name, table.is_visible));
            let sheets = wanted.map(|table| Sheet { name: table.name, rows: rows_of(table.cells) }).collect();
            return Ok(Workbook { names, sheets });
        }
        let packing = if self.file.starts_with(XLS_START) {
            Packing::of(&mut self.file, numbers).map_err(|cause| cause.to_string())?
        } else {
            Packing::default()
        };
        let read = || {
            let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(&self.file[..]))?;
            let mut listed = book.sheets_metadata().to_vec();
            listed.retain(|sheet| sheet.typ == SheetType::WorkSheet);
            let mut sheets = Vec::new();
            for calamine::Sheet { name, visible, .. } in &listed {
                if self.wants(name, *visible == SheetVisible::Visible) {
                    let rows = rows_of(cells_of(&mut book, name, &packing, numbers)?);
                    sheets.push(Sheet { name: name.clone(), rows });
                }
            }
            Ok(Workbook { names: listed.into_iter().map(|sheet| sheet.name).collect(), sheets })
        };
        read().map_err(|cause: calamine::Error| cause.to_string())
    }

    fn wants(&self, name: &str, is_visible: bool) -> bool {
        self.sheet.as_ref().map_or(is_visible, |wanted| wanted == name)
    }
}

fn cells_of(
    book: &mut Sheets<Cursor<&[u8]>>,
    name: &str,
    packing: &Packing,
    numbers: Numbers,
) -> Result<Cells, calamine::Error> {
    let mut cells = Cells::new();
    let mut add = |(row, column): (u32, u32), data: Data| {
        let data = match data {
            Data::DateTime(span) if numbers == Numbers::Shown && span.is_duration() => {
                Data::String(shown::duration(span.as_f64()))
            }
            other => other,
        };
        if let Some(value) = value_of(data) {
            cells.entry(row).or_default().push((column, value));
        }
    };
    match book {
        Sheets::Xlsx(book) => {
            let (mut reader, mut blanks) = (book.worksheet_cells_reader(name)?, HashSet::new());
            while let Some((cell, style)) = reader.next_cell_with_style_id()? {
                let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
                let shown = match cell.get_value() {
                    _ if numbers == Numbers::Stored => None,
                    DataRef::Float(number) => format.and_then(|it| shown::formatted(*number, &it.format_code)),
                    DataRef::Empty => {
                        blanks.insert(cell.get_position());
                        None
                    }
                    _ => None,
                };
                add(cell.get_position(), shown.map_or_else(|| cell.get_value().clone().into(), Data::String));
            }
            drop(reader);
            // A script that writes a workbook stores formulas without their results, and a total must not seem blank.
            if !blanks.is_empty() {
                let mut reader = book.worksheet_cells_reader(name)?;
                while let Some(cell) = reader.next_formula()? {
                    if !cell.get_value().is_empty() && blanks.contains(&cell.get_position()) {
                        add(cell.get_position(), Data::String(format!("={}", cell.get_value())));
                    }
                }
            }
        }
        Sheets::Xlsb(book) => {
            let mut reader = book.worksheet_cells_reader(name)?;
            while let Some(cell) = reader.next_cell()? {
                add(cell.get_position(), cell.get_value().clone().into());
            }
        }
        // The library has only a grid for these.
        Sheets::Xls(_) | Sheets::Ods(_) => {
            let range = book.worksheet_range(name)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                let place = packing.unpack((top + row as u32, left + column as u32));
                let code = packing.formats.code(name, place).filter(|_| data.is_float() || data.is_int());
                let shown = code.and_then(|code| shown::formatted(data.as_f64()?, code));
                add(place, shown.map_or_else(|| data.clone(), Data::String));
            }
        }
    }
    Ok(cells)
}

/// The table's own columns keep their places, since people name them by number.
fn rows_of(cells: Cells) -> Vec<(usize, Vec<Option<Value>>)> {
    let mut counts = BTreeMap::<u32, usize>::new();
    for (column, _) in cells.values().flatten() {
        *counts.entry(*column).or_default() += 1;
    }
    let in_table = counts.iter().rfind(|(_, count)| **count * SPARSEST >= cells.len());
    let table_width = in_table.map_or(0, |(column, _)| *column as usize + 1);
    let strays = counts.into_keys().filter(|column| *column as usize >= table_width);
    let stray_places: HashMap<u32, usize> = strays.zip(table_width..).collect();
    let row = |(index, filled): (u32, Vec<(u32, Value)>)| {
        let mut row = vec![None; table_width + stray_places.len()];
        for (column, value) in filled {
            row[stray_places.get(&column).copied().unwrap_or(column as usize)] = Some(value);
        }
        (index as usize + 1, row)
    };
    cells.into_iter().map(row).collect()
}

fn value_of(data: Data) -> Option<Value> {
    Some(match data {
        Data::Empty => return None,
        Data::String(text) if text.trim().is_empty() => return None,
        Data::String(text) => Value::Text(text),
        Data::Int(number) => Value::Number(number.to_string()),
        Data::Float(number) => {
            // Excel keeps fifteen digits. What a float has beyond them is noise, or digits that are already lost.
            let kept = format!("{number:.14e}").parse().unwrap_or(number);
            Value::Number(if kept.abs() < 1e15 { kept.to_string() } else { format!("{kept:E}") })
        }
        Data::DateTime(at) => {
            let (year, month, day, hour, minute, second, _) = at.to_ymd_hms_milli();
            let (date, time) = (format!("{year}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
            Value::Text(match at.as_f64() {
                ..1.0 => time,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {time}"),
            })
        }
        other => Value::Text(other.to_string()),
    })
}
