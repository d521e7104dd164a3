//! CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;

use crate::{Error, Result};

/// Starts with a byte order mark, without which Excel misreads UTF-8.
pub fn csv<Row, Cell>(header: &[&str], rows: impl IntoIterator<Item = Row>) -> Result<Vec<u8>>
where
    Row: IntoIterator<Item = Cell>,
    Cell: AsRef<str>,
{
    // Text is always quoted. In locales whose separator is a semicolon, a bare `x;=1+1` would split into a formula
    // cell.
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer("\u{feff}".as_bytes().to_vec());
    writer.write_record(header).map_err(Error::internal)?;
    for row in rows {
        let cells = row.into_iter().map(|cell| as_text(cell.as_ref()).into_owned());
        writer.write_record(cells).map_err(Error::internal)?;
    }
    writer.into_inner().map_err(Error::internal)
}

/// Puts an apostrophe before anything that a spreadsheet would run as a formula.
pub fn as_text(cell: &str) -> Cow<'_, str> {
    if is_formula(cell) { format!("'{cell}").into() } else { cell.into() }
}

/// The inverse of [`as_text`], for reading our own exports back.
pub fn from_text(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}

fn is_formula(cell: &str) -> bool {
    let negative_number =
        cell.strip_prefix('-').is_some_and(|n| !n.is_empty() && n.chars().all(|c| c.is_ascii_digit() || c == '.'));
    let trigger = cell.starts_with(['\t', '\r', '\n'])
        || cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    trigger && !negative_number
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_never_become_formulas() {
        for cell in ["=1+1", " =1", "+1", "-2+3", "@SUM(A1)", "\t=1", "＝1"] {
            assert_eq!(as_text(cell), format!("'{cell}"));
            assert_eq!(from_text(&as_text(cell)), cell);
        }
        for cell in ["张伟", "-12.50", "a=b", "'quoted'", ""] {
            assert_eq!(as_text(cell), cell);
            assert_eq!(from_text(cell), cell);
        }
        let bytes = csv(&["a", "b"], [["x;=1", "399.00"]]).unwrap();
        assert_eq!(String::from_utf8(bytes).unwrap(), "\u{feff}\"a\",\"b\"\r\n\"x;=1\",399.00\r\n");
    }
}
