//! The cells of a workbook. They are read one by one, so that a far cell does not cost the grid up to it.

mod ods;
mod xls;

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;

use calamine::{Cell, Data, DataRef, Reader, SheetType, SheetVisible, Sheets};
use serde::{Deserialize, Serialize};

use self::xls::Packing;
use crate::{Job, Limits};

/// A column that is filled in one of so many rows belongs to the table.
const SPARSEST: usize = 10;
const XLS_START: &[u8] = b"\xd0\xcf\x11\xe0";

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

/// By row and column, from 0.
type Cells = BTreeMap<u32, Vec<(u32, Value)>>;

impl Job for ReadWorkbook {
    type Answer = Workbook;

    fn limits(&self) -> Limits {
        let usual = Limits { answer_mib: 512, ..Limits::seconds(60) };
        // The largest grid that XLS allows takes 512 MiB, and the library hands out a copy of it.
        if self.file.starts_with(XLS_START) { Limits { memory_mib: 1280, ..usual } } else { usual }
    }

    fn work(mut self) -> Result<Workbook, String> {
        if ods::is_one(&self.file) {
            let tables = ods::tables(&self.file).map_err(|cause| cause.to_string())?;
            let names = tables.iter().map(|table| table.name.clone()).collect();
            let wanted = tables.into_iter().filter(|table| self.wants(&table.name, table.is_visible));
            let sheets = wanted.map(|table| Sheet { name: table.name, rows: rows_of(table.cells) }).collect();
            return Ok(Workbook { names, sheets });
        }
        let packing = if self.file.starts_with(XLS_START) {
            Packing::of(&mut self.file).map_err(|cause| cause.to_string())?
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
                    sheets.push(Sheet { name: name.clone(), rows: rows_of(cells_of(&mut book, name, &packing)?) });
                }
            }
            Ok(Workbook { names: listed.into_iter().map(|sheet| sheet.name).collect(), sheets })
        };
        read().map_err(|cause: calamine::Error| cause.to_string())
    }
}

impl ReadWorkbook {
    fn wants(&self, name: &str, is_visible: bool) -> bool {
        self.sheet.as_ref().map_or(is_visible, |wanted| wanted == name)
    }
}

fn cells_of(book: &mut Sheets<Cursor<&[u8]>>, name: &str, packing: &Packing) -> Result<Cells, calamine::Error> {
    let mut cells = Cells::new();
    let mut add = |(row, column): (u32, u32), data: Data| {
        if let Some(value) = value_of(data) {
            cells.entry(row).or_default().push((column, value));
        }
    };
    let mut add_cell = |cell: Cell<DataRef>| add(cell.get_position(), cell.get_value().clone().into());
    match book {
        Sheets::Xlsx(book) => {
            let mut reader = book.worksheet_cells_reader(name)?;
            while let Some(cell) = reader.next_cell()? {
                add_cell(cell);
            }
        }
        Sheets::Xlsb(book) => {
            let mut reader = book.worksheet_cells_reader(name)?;
            while let Some(cell) = reader.next_cell()? {
                add_cell(cell);
            }
        }
        // The library has only a grid for these.
        Sheets::Xls(_) | Sheets::Ods(_) => {
            let range = book.worksheet_range(name)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                add(packing.unpack((top + row as u32, left + column as u32)), data.clone());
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
