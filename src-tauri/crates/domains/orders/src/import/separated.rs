//! CSV and its like as rows of cells. A quotation mark that is only part of a text must not join cells or rows, since
//! that would give one order another's amount.

use std::cmp::Reverse;

use csv::StringRecord;

use super::columns::{self, HEADER_WITHIN};
use super::options::Options;
use super::report::Problem;
use super::table::{Cell, Read, Row};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// This marker is added after the text as a row of its own. If it does not come back as one, a quote was never closed.
const END: &str = "\0";

pub(super) fn read(text: &str, options: &Options) -> Read<Vec<Row>> {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let (text, declared) = match first.trim_matches('"').to_ascii_lowercase().as_bytes() {
        [b's', b'e', b'p', b'=', separator, ..] => (rest, Some(*separator)),
        _ => (text, None),
    };
    let ended = format!("{text}\n{END}");
    let header = |separator: u8| {
        let start: Vec<_> = records(&ended, separator, true).take(HEADER_WITHIN).map(Record::into_row).collect();
        columns::header(&start, options).map(|(at, known)| (known, start[at].cells.len()))
    };
    let likeliest = || SEPARATORS.into_iter().min_by_key(|separator| Reverse(header(*separator)));
    let separator = declared.or_else(likeliest).unwrap_or(b',');
    let width = header(separator).map_or(0, |(_, width)| width);
    if matches!(separator, b'\t' | b'|') && has_only_plain_quotes(text, separator, width) {
        return Ok(records(text, separator, false).map(Record::into_row).collect());
    }
    let row = |record: Record| match record.stray_quote(separator.into(), width) {
        Some(fault) => Err(Box::new(Problem::at(record.number, fault))),
        None => Ok(record.into_row()),
    };
    let mut rows = records(&ended, separator, true).map(row).collect::<Read<Vec<_>>>()?;
    rows.pop();
    Ok(rows)
}

/// Amazon's reports and other tab-separated files quote nothing. That shows where every line with a quotation mark is a
/// whole row as it stands, and would not be if the marks were taken as quotes.
fn has_only_plain_quotes(text: &str, separator: u8, width: usize) -> bool {
    let widths = |quoting| records(text, separator, quoting).map(|record| record.cells.len());
    let is_whole = |line: &str| line.split(char::from(separator)).count() == width;
    let ends_in_open_quote = || {
        let ended = format!("{text}\n{END}");
        records(&ended, separator, true).last().is_some_and(|last| last.swallows_end())
    };
    text.contains('"')
        && !text.starts_with('"')
        && text.lines().filter(|line| line.contains('"')).all(is_whole)
        && (widths(true).ne(widths(false)) || ends_in_open_quote())
}

struct Record<'a> {
    /// The row's number, as a spreadsheet shows it.
    number: usize,
    cells: StringRecord,
    /// The row's text, exactly as the file has it.
    source: &'a str,
}

impl Record<'_> {
    fn into_row(self) -> Row {
        Row { number: self.number, cells: self.cells.iter().map(Cell::text).collect() }
    }

    fn swallows_end(&self) -> bool {
        self.cells.as_slice().ends_with(END) && self.cells.as_slice() != END
    }

    fn stray_quote(&self, separator: char, width: usize) -> Option<&'static str> {
        if self.swallows_end() {
            return Some("A quotation mark opens here and is never closed.");
        }
        let is_short = self.cells.len() < width;
        let joins = |(index, cell): (usize, &str)| match cell.split_once('\n') {
            Some((first, rest)) => {
                let pieces = |line: &str| line.split(separator).count();
                let second = rest.trim_start_matches('\n').split_once('\n');
                let second = second.map_or(pieces(rest) + self.cells.len() - index - 1, |(line, _)| pieces(line));
                let are_rows = (width..=width + 1).contains(&(index + pieces(first))) && second >= width;
                are_rows || cell.contains(separator) && !self.encloses(cell)
            }
            None => is_short && cell.contains(separator) && !self.encloses(cell),
        };
        self.cells.iter().enumerate().any(joins).then_some(
            "A quotation mark opens here and takes in the cells that follow it. If it is part of the text, remove it, \
             or write it twice inside quotes.",
        )
    }

    /// Whether the cell ends where its quotes do.
    fn encloses(&self, cell: &str) -> bool {
        self.source.contains(&format!("\"{}\"", cell.trim_end_matches(' ').replace('"', "\"\"")))
            || self.source.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
    }
}

fn records(text: &str, separator: u8, quoting: bool) -> impl Iterator<Item = Record<'_>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .quoting(quoting)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut breaks_in_cells = 0;
    std::iter::from_fn(move || {
        let mut cells = StringRecord::new();
        // Text in memory, with rows of any length, gives the reader nothing to fail on.
        reader.read_record(&mut cells).ok().filter(|has_read| *has_read)?;
        let (line, byte) = cells.position().map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
        let source = text.get(byte..reader.position().byte() as usize).unwrap_or_default();
        let blank_lines = source.bytes().take_while(|byte| *byte == b'\n').count();
        let number = line + blank_lines - breaks_in_cells;
        breaks_in_cells += cells.as_slice().matches('\n').count();
        Some(Record { number, cells, source })
    })
}
