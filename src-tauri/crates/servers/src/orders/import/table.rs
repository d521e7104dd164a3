//! A file's bytes as rows of cells.

use std::cmp::Reverse;

use salver_core::spreadsheet;

use super::columns::{self, HEADER_WITHIN};
use super::options::{Options, Setting};
use super::report::{Choice, Problem};
use super::workbook;

/// A zip archive, and the container of old and of encrypted workbooks.
const WORKBOOK_STARTS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];
const SEPARATORS: [u8; 4] = *b",;\t|";
/// Follows the text as a row of its own. A quote that is never closed swallows it.
const END: &str = "\0";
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
    /// A workbook's number, so its point is a decimal point.
    pub numeric: bool,
}

impl Cell {
    /// Without the padding and the guards that exports put around a value to keep it text.
    pub fn text(raw: &str) -> Self {
        let text = raw.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}'));
        let guarded = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
        Self { text: guarded.unwrap_or_else(|| spreadsheet::from_text(text)).to_owned(), numeric: false }
    }
}

#[derive(Debug)]
pub(super) struct Row {
    /// As a spreadsheet shows it.
    pub number: usize,
    pub cells: Vec<Cell>,
}

impl Row {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.text.as_str()).filter(|text| !text.is_empty())
    }
}

/// The rows that are not blank.
pub(super) fn read(bytes: &[u8], options: &Options) -> Read<Vec<Row>> {
    let is_workbook = WORKBOOK_STARTS.iter().any(|start| bytes.starts_with(start));
    let mut rows =
        if is_workbook { workbook::read(bytes, options)? } else { separated(&decode(bytes, options)?, options)? };
    rows.retain(|row| row.filled().next().is_some());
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

fn separated(text: &str, options: &Options) -> Read<Vec<Row>> {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let (text, declared) = match first.trim_matches('"').to_ascii_lowercase().as_bytes() {
        [b's', b'e', b'p', b'=', separator, ..] => (rest, Some(*separator)),
        _ => (text, None),
    };
    let text = format!("{text}\n{END}");
    let fit = |separator: &u8| {
        let start: Vec<_> = records(&text, *separator).take(HEADER_WITHIN).collect();
        Reverse(columns::header(&start, options).map(|(at, known)| (known, start[at].cells.len())))
    };
    let separator = declared.or_else(|| SEPARATORS.into_iter().min_by_key(fit)).unwrap_or(b',');
    let mut rows: Vec<_> = records(&text, separator).collect();
    match rows.pop() {
        Some(last) if !last.filled().eq([END]) => {
            Err(Problem::at(last.number, "A quotation mark opens here and is never closed.").into())
        }
        _ => Ok(rows),
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut breaks_in_cells = 0;
    // Text in memory, with rows of any length, gives the reader nothing to fail on.
    reader.into_records().flatten().map(move |record| {
        let (line, byte) = record.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
        let blank_lines = text.bytes().skip(byte).take_while(|byte| *byte == b'\n').count();
        let number = line + blank_lines - breaks_in_cells;
        breaks_in_cells += record.as_slice().matches('\n').count();
        Row { number, cells: record.iter().map(Cell::text).collect() }
    })
}
