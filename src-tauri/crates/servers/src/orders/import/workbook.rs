//! The sheet of a workbook that holds the orders, as rows of cells.

use std::io::Cursor;

use calamine::{Data, Range, Reader, SheetType, SheetVisible};

use super::columns;
use super::options::{Options, Setting};
use super::report::{Choice, Problem, quote};
use super::table::{Cell, Read, Row};
use crate::orders::order::fold;

/// So many known headers make a sheet one of orders.
const ORDER_SHEET_FIELDS: usize = 3;

pub(super) fn read(bytes: &[u8], options: &Options) -> Read<Vec<Row>> {
    let unreadable = |cause: calamine::Error| {
        Problem::new(format!(
            "The file cannot be read as a workbook ({cause}). It may be damaged, locked with a password, or an archive \
             to unpack first."
        ))
    };
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let listed: Vec<_> = book.sheets_metadata().iter().filter(|s| s.typ == SheetType::WorkSheet).cloned().collect();
    let mut sheets = Vec::new();
    for sheet in &listed {
        let shown = sheet.visible == SheetVisible::Visible;
        if options.sheet.as_ref().map_or(shown, |wanted| fold(wanted) == fold(&sheet.name)) {
            sheets.push((&sheet.name, rows_of(&book.worksheet_range(&sheet.name).map_err(unreadable)?)));
        }
    }
    let which = |message: String, names: Vec<&String>| {
        Problem::new(message).ask("Sheet", names.into_iter().map(|name| Choice::new(Setting::Sheet, name, name)))
    };
    if let (Some(wanted), true) = (&options.sheet, sheets.is_empty()) {
        let names = listed.iter().map(|sheet| &sheet.name).collect();
        return Err(which(format!("The workbook has no sheet {}.", quote(wanted)), names).into());
    }
    let has_orders = |rows: &[Row]| columns::header(rows, options).is_some_and(|(_, n)| n >= ORDER_SHEET_FIELDS);
    let any_has_orders = sheets.iter().any(|(_, rows)| has_orders(rows));
    sheets.retain(|(_, rows)| if any_has_orders { has_orders(rows) } else { !rows.is_empty() });
    if sheets.len() > 1 {
        let names = sheets.iter().map(|(name, _)| *name).collect();
        return Err(which("More than one sheet could hold the orders.".into(), names).into());
    }
    Ok(sheets.pop().map(|(_, rows)| rows).unwrap_or_default())
}

fn rows_of(range: &Range<Data>) -> Vec<Row> {
    let (top, left) = range.start().unwrap_or_default();
    let row = |(index, cells): (usize, &[Data])| Row {
        number: top as usize + index + 1,
        cells: (0..left).map(|_| Cell::default()).chain(cells.iter().map(cell_of)).collect(),
    };
    range.rows().enumerate().map(row).filter(|row| row.filled().next().is_some()).collect()
}

fn cell_of(data: &Data) -> Cell {
    match data {
        Data::Int(number) => Cell { text: number.to_string(), numeric: true },
        Data::Float(number) => {
            // Excel keeps fifteen digits. What a float has beyond them is noise, or digits that are already lost.
            let kept = format!("{number:.14e}").parse().unwrap_or(*number);
            Cell { text: if kept.abs() < 1e15 { kept.to_string() } else { format!("{kept:E}") }, numeric: true }
        }
        Data::DateTime(at) => {
            let (year, month, day, hour, minute, second, _) = at.to_ymd_hms_milli();
            let (date, time) = (format!("{year}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
            Cell::text(&match at.as_f64() {
                ..1.0 => time,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {time}"),
            })
        }
        other => Cell::text(&other.to_string()),
    }
}
