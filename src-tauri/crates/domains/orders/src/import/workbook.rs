//! The sheet of a workbook that holds the orders, as rows of cells.

use salver_documents::workbook::{ReadWorkbook, Sheet, Value, Workbook};

use super::choices::Earlier;
use super::columns;
use super::options::{Options, Setting};
use super::report::{Choice, Problem, quote};
use super::table::{Cell, Read, Table};
use crate::order::fold;

/// A sheet with this many known headers is taken to hold orders.
const ORDER_SHEET_FIELDS: usize = 3;

pub(super) fn read(bytes: &[u8], options: &Options, earlier: &Earlier) -> Read<Table> {
    let mut book = open(bytes, options.sheet.clone())?;
    let is_wanted = |name: &&String| options.sheet.as_ref().is_some_and(|wanted| fold(wanted) == fold(name));
    if book.sheets.is_empty()
        && let Some(name) = book.names.iter().find(is_wanted).cloned()
    {
        book = open(bytes, Some(name))?;
    }
    let mut sheets: Vec<_> = book.sheets.into_iter().map(|sheet| (sheet.name.clone(), rows_of(sheet))).collect();
    let which = |message: String, names: Vec<&String>| {
        Problem::new(message).ask("Sheet", names.into_iter().map(|name| Choice::new(Setting::Sheet, name, name)))
    };
    if let (Some(wanted), true) = (&options.sheet, sheets.is_empty()) {
        let names = book.names.iter().collect();
        return Err(which(format!("The workbook has no sheet {}.", quote(wanted)), names).into());
    }
    let has_orders = |rows: &Table| columns::header(rows, options).is_some_and(|(_, n)| n >= ORDER_SHEET_FIELDS);
    let any_has_orders = sheets.iter().any(|(_, rows)| has_orders(rows));
    sheets.retain(|(_, rows)| if any_has_orders { has_orders(rows) } else { !rows.is_empty() });
    if let Some(chosen) = sheets.iter().position(|(name, rows)| earlier.has(rows, Setting::Sheet, name)) {
        return Ok(sheets.swap_remove(chosen).1);
    }
    if sheets.len() > 1 {
        let names = sheets.iter().map(|(name, _)| name).collect();
        return Err(which("More than one sheet could hold the orders.".into(), names).into());
    }
    Ok(sheets.pop().map(|(_, rows)| rows).unwrap_or_default())
}

fn open(bytes: &[u8], sheet: Option<String>) -> Read<Workbook> {
    let message = match salver_documents::run(ReadWorkbook { file: bytes.to_vec(), sheet }) {
        Ok(Ok(book)) => return Ok(book),
        Ok(Err(refusal)) if refusal.is_past_limits() => {
            format!("The workbook cannot be read: {refusal}. Copy only the orders to a new one, or save them as CSV.")
        }
        Ok(Err(cause)) => format!(
            "The file cannot be read as a workbook ({cause}). It may be damaged, locked with a password, or an archive \
             to unpack first."
        ),
        Err(cause) => format!("The workbook was not read: {cause}."),
    };
    Err(Problem::new(message).into())
}

fn rows_of(sheet: Sheet) -> Table {
    let mut table = Table::default();
    for (number, values) in sheet.rows {
        let cells = values.iter().map(|value| match value {
            None => Cell::default(),
            Some(Value::Text(text)) => Cell::text(text),
            Some(Value::Number(text)) => Cell { text, numeric: true },
        });
        table.push(number, cells);
    }
    table
}
