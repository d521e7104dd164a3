//! A file's bytes as rows of cells.

use encoding_rs::Encoding;
use salver_core::spreadsheet;

use super::choices::Earlier;
use super::options::{Options, Setting};
use super::report::{Choice, Problem};
use super::{columns, exports, separated, workbook};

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
/// The header is looked for in this much of a file whose encoding is in doubt.
const START_BYTES: usize = 16 << 10;
/// Marks the end of a cell that is a workbook's number. No table's text is long enough to need this bit.
const NUMERIC: u32 = 1 << 31;

pub(super) type Read<T> = Result<T, Box<Problem>>;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Cell<'t> {
    pub text: &'t str,
    /// Whether the cell is a workbook's number, in which a point is always a decimal point.
    pub numeric: bool,
}

impl<'t> Cell<'t> {
    /// Makes a text cell, without the padding and the guards that exports put around a value to keep it text.
    pub fn text(raw: &'t str) -> Self {
        let text = raw.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}'));
        let guarded = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
        Self { text: guarded.unwrap_or_else(|| spreadsheet::from_text(text)), numeric: false }
    }
}

/// The rows that are not blank. All cells share one buffer, since a string for each takes several times the memory.
#[derive(Default)]
pub(super) struct Table {
    text: String,
    /// Where each cell ends in `text`.
    ends: Vec<u32>,
    /// Each row's number, and where its cells start in `ends`.
    rows: Vec<(u32, u32)>,
}

impl Table {
    pub fn push<'c>(&mut self, number: usize, cells: impl Iterator<Item = Cell<'c>>) {
        let (text_before, first_cell) = (self.text.len(), self.ends.len());
        for cell in cells {
            self.text.push_str(cell.text);
            self.ends.push(self.text.len() as u32 | if cell.numeric { NUMERIC } else { 0 });
        }
        if self.text.len() == text_before {
            self.ends.truncate(first_cell);
        } else {
            self.rows.push((number as u32, first_cell as u32));
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        let (number, first) = (self.rows[index].0 as usize, self.rows[index].1 as usize);
        let last = self.rows.get(index + 1).map_or(self.ends.len(), |(_, next)| *next as usize);
        let start = first.checked_sub(1).map_or(0, |before| self.ends[before]);
        Row { number, text: &self.text, start, ends: &self.ends[first..last] }
    }

    pub fn rows_from(&self, first: usize) -> impl Iterator<Item = Row<'_>> {
        (first..self.len()).map(|index| self.row(index))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Row<'t> {
    /// The row's number, as a spreadsheet shows it.
    pub number: usize,
    text: &'t str,
    start: u32,
    ends: &'t [u32],
}

impl<'t> Row<'t> {
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    pub fn cell(&self, column: usize) -> Option<Cell<'t>> {
        let end = *self.ends.get(column)?;
        let start = column.checked_sub(1).map_or(self.start, |before| self.ends[before]);
        let text = &self.text[(start & !NUMERIC) as usize..(end & !NUMERIC) as usize];
        Some(Cell { text, numeric: end & NUMERIC != 0 })
    }

    /// The text in `column`, which is empty if there is no such cell.
    pub fn text(&self, column: Option<usize>) -> &'t str {
        column.and_then(|column| self.cell(column)).map_or("", |cell| cell.text)
    }

    pub fn texts(self) -> impl Iterator<Item = &'t str> {
        (0..self.width()).map(move |column| self.text(Some(column)))
    }

    pub fn filled(self) -> impl Iterator<Item = &'t str> {
        self.texts().filter(|text| !text.is_empty())
    }

    /// Whether a cell has swallowed further tab-separated rows. The cells after that one then belong to a later order.
    fn holds_other_rows(&self) -> bool {
        let fewest_tabs = (self.width() * 3 / 4).max(4);
        self.filled().any(|text| text.contains('\n') && text.matches('\t').count() >= fewest_tabs)
    }
}

pub(super) fn read(bytes: Vec<u8>, options: &Options, earlier: &Earlier) -> Read<Table> {
    let table = match WORKBOOK_STARTS.iter().any(|start| bytes.starts_with(start)) {
        true => workbook::read(&bytes, options, earlier)?,
        false => {
            let encoding = options.encoding.or_else(|| known_encoding(&bytes, earlier));
            separated::read(decode(bytes, encoding.unwrap_or(encoding_rs::UTF_8))?, options)?
        }
    };
    if let Some(row) = table.rows_from(0).find(Row::holds_other_rows) {
        let message = "One of its cells holds whole rows, which a spreadsheet joined at a quotation mark. Import the \
                       shop's own file, without saving it from a spreadsheet first.";
        return Err(Problem::at(row.number, message).into());
    }
    if table.is_empty() { Err(Problem::new("The file is empty.").into()) } else { Ok(table) }
}

/// For text that is not UTF-8, finds the encoding in which it has Taobao's header, or one that the owner has chosen
/// this encoding for.
fn known_encoding(bytes: &[u8], earlier: &Earlier) -> Option<&'static Encoding> {
    if std::str::from_utf8(bytes).is_ok() {
        return None;
    }
    let start = |encoding: &'static Encoding| {
        let (text, ..) = encoding.decode(&bytes[..bytes.len().min(START_BYTES)]);
        separated::start(&text.replace('\r', "\n"), &Options::default()).1
    };
    let was_chosen = |name: &str| {
        Encoding::for_label(name.as_bytes()).filter(|encoding| earlier.has(&start(encoding), Setting::Encoding, name))
    };
    let of_taobao = || {
        let table = start(encoding_rs::GB18030);
        let (at, _) = columns::header(&table, &Options::default())?;
        exports::is_taobaos(table.row(at)).then_some(encoding_rs::GB18030)
    };
    earlier.values(Setting::Encoding).into_iter().find_map(was_chosen).or_else(of_taobao)
}

fn decode(bytes: Vec<u8>, encoding: &'static Encoding) -> Read<String> {
    let (text, encoding, malformed) = encoding.decode(&bytes);
    let mut text = text.into_owned();
    drop(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
        text = text.replace('\r', "\n");
    }
    let Some(at) = text.find(|c| c == '\0' || malformed && c == char::REPLACEMENT_CHARACTER) else { return Ok(text) };
    let message = format!(
        "This is not {} text. If it is a CSV or TSV file, choose the encoding it was saved in.",
        encoding.name()
    );
    let choices = ENCODINGS.map(|(name, label)| Choice::new(Setting::Encoding, name, label));
    Err(Problem::at(text[..at].matches('\n').count() + 1, message).ask("Encoding", choices).into())
}
