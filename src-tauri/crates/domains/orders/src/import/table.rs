//! A file's bytes as rows of cells.

use salver_core::spreadsheet;

use super::options::{Options, Setting};
use super::report::{Choice, Problem};
use super::{separated, workbook};

/// A zip archive, and the container of old and of encrypted workbooks.
const WORKBOOK_STARTS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];
const ENCODINGS: [(&str, &str); 9] = [
    ("windows-1252", "Western European"),
    ("gb18030", "Simplified Chinese"),
    ("big5", "Traditional Chinese"),
    ("shift_jis", "Japanese"),
    ("euc-kr", "Korean"),
    ("windows-1250", "Central European"),
    ("windows-1251", "Cyrillic"),
    ("macintosh", "Western European, from an old Mac"),
    ("utf-16le", "UTF-16"),
];

pub(super) type Read<T> = Result<T, Box<Problem>>;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Cell {
    pub text: String,
    /// Whether the cell is a workbook's number, in which a point is always a decimal point.
    pub numeric: bool,
}

impl Cell {
    /// Makes a text cell, without the padding and the guards that exports put around a value to keep it text.
    pub fn text(raw: &str) -> Self {
        let text = raw.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}'));
        let guarded = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
        Self { text: guarded.unwrap_or_else(|| spreadsheet::from_text(text)).to_owned(), numeric: false }
    }
}

#[derive(Debug)]
pub(super) struct Row {
    /// The row's number, as a spreadsheet shows it.
    pub number: usize,
    pub cells: Vec<Cell>,
}

impl Row {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.text.as_str()).filter(|text| !text.is_empty())
    }

    /// Whether a cell has swallowed further tab-separated rows. The cells after that one then belong to a later order.
    fn holds_other_rows(&self) -> bool {
        let fewest_tabs = (self.cells.len() * 3 / 4).max(4);
        self.filled().any(|text| text.contains('\n') && text.matches('\t').count() >= fewest_tabs)
    }
}

/// The rows that are not blank.
pub(super) fn read(bytes: &[u8], options: &Options) -> Read<Vec<Row>> {
    let is_workbook = WORKBOOK_STARTS.iter().any(|start| bytes.starts_with(start));
    let mut rows =
        if is_workbook { workbook::read(bytes, options)? } else { separated::read(&decode(bytes, options)?, options)? };
    rows.retain(|row| row.filled().next().is_some());
    if let Some(row) = rows.iter().find(|row| row.holds_other_rows()) {
        let message = "One of its cells holds whole rows, which a spreadsheet joined at a quotation mark. Import the \
                       shop's own file, without saving it from a spreadsheet first.";
        return Err(Problem::at(row.number, message).into());
    }
    if rows.is_empty() { Err(Problem::new("The file is empty.").into()) } else { Ok(rows) }
}

fn decode(bytes: &[u8], options: &Options) -> Read<String> {
    let (text, encoding, malformed) = options.encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let Some(at) = text.find(|c| c == '\0' || malformed && c == char::REPLACEMENT_CHARACTER) else { return Ok(text) };
    let message = format!(
        "This is not {} text. If it is a CSV or TSV file, choose the encoding it was saved in.",
        encoding.name()
    );
    let choices = ENCODINGS.map(|(name, label)| Choice::new(Setting::Encoding, name, label));
    Err(Problem::at(text[..at].matches('\n').count() + 1, message).ask("Encoding", choices).into())
}
