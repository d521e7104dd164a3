//! CSV and its like as rows of cells. A quotation mark that is only part of a text must not join cells or rows, since
//! that would give one order another's amount.

use std::cmp::Reverse;

use csv::StringRecord;

use super::columns::{self, HEADER_WITHIN};
use super::options::Options;
use super::report::Problem;
use super::table::{Cell, Read, Table};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// This marker is added after the text as a row of its own. If it does not come back as one, a quote was never closed.
const END: &str = "\0";

pub(super) fn read(mut ended: String, options: &Options) -> Read<Table> {
    let (separator, start) = start(&ended, options);
    let width = columns::header(&start, options).map_or(0, |(at, _)| start.row(at).width());
    ended.reserve_exact(1 + END.len());
    ended.extend(["\n", END]);
    let (ended, _) = after_declaration(&ended);
    let text = ended.strip_suffix(END).unwrap_or(ended);
    let is_plain = matches!(separator, b'\t' | b'|') && has_only_plain_quotes(text, separator, width);
    let mut table = Table::default();
    for record in records(ended, separator, !is_plain).filter(|record| record.cells.as_slice() != END) {
        if !is_plain && let Some(fault) = record.stray_quote(separator.into(), width) {
            return Err(Problem::at(record.number, fault).into());
        }
        record.add_to(&mut table);
    }
    Ok(table)
}

/// Finds the separator, and reads the rows among which the header must be.
pub(super) fn start(text: &str, options: &Options) -> (u8, Table) {
    let (text, declared) = after_declaration(text);
    let first_rows = |separator| {
        let mut table = Table::default();
        records(text, separator, true).take(HEADER_WITHIN).for_each(|record| record.add_to(&mut table));
        table
    };
    let score = |separator: &u8| {
        let table = first_rows(*separator);
        Reverse(columns::header(&table, options).map(|(at, known)| (known, table.row(at).width())))
    };
    let separator = declared.or_else(|| SEPARATORS.into_iter().min_by_key(score)).unwrap_or(b',');
    (separator, first_rows(separator))
}

/// Takes off a first line such as `sep=;`, and returns the separator that it declares.
fn after_declaration(text: &str) -> (&str, Option<u8>) {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    match first.trim_matches('"').to_ascii_lowercase().as_bytes() {
        [b's', b'e', b'p', b'=', separator, ..] => (rest, Some(*separator)),
        _ => (text, None),
    }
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
    fn add_to(&self, table: &mut Table) {
        table.push(self.number, self.cells.iter().map(Cell::text));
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
