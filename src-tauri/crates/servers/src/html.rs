//! HTML from outside, as text that a model can read.

use std::io::{self, Read};
use std::panic::catch_unwind;
use std::time::{Duration, Instant};

/// Laying a page out takes over a hundred times its size in memory.
const LARGEST_PAGE: usize = 2 << 20;
/// Parsing slows down with the square of a page's depth.
const PARSING_TIME: Duration = Duration::from_secs(3);
/// Wide enough that no paragraph is wrapped.
const WIDTH: usize = 10_000;
/// A page's own styles are not applied: the library would drop text that a later rule shows again.
const HIDDEN: &str = r#"[hidden], template, [style="display:none"], [style="display:none;"], [style="display: none"],
    [style="display: none;"] { display: none; }"#;
const CELL_BORDER: char = '│';

#[derive(Clone, Copy, PartialEq)]
pub enum Tables {
    /// A line for each row.
    HoldData,
    /// As in most mail: a line for each cell.
    AreLayout,
}

/// Its text, and how many of its bytes that covers.
pub fn to_text(html: &str, tables: Tables) -> Option<(String, usize)> {
    let start = &html[..html.floor_char_boundary(LARGEST_PAGE)];
    catch_unwind(|| laid_out(start, tables)).ok().flatten()
}

fn laid_out(html: &str, tables: Tables) -> Option<(String, usize)> {
    let mut source = Hurried { rest: html.as_bytes(), deadline: Instant::now() + PARSING_TIME };
    let reader = html2text::config::plain().add_css(HIDDEN).ok()?.allow_width_overflow();
    let reader = if tables == Tables::AreLayout { reader.raw_mode(true) } else { reader };
    let text = reader.string_from_read(&mut source, WIDTH).ok()?;
    let is_rule = |line: &&str| !line.is_empty() && line.chars().all(|c| c == ' ' || ('─'..='┼').contains(&c));
    let unpadded = |line: &str| match line.contains(CELL_BORDER) {
        true => line.split(CELL_BORDER).map(str::trim).collect::<Vec<_>>().join(" | ") + "\n",
        false => line.trim_end().to_owned() + "\n",
    };
    Some((text.lines().filter(|line| !is_rule(line)).map(unpadded).collect(), html.len() - source.rest.len()))
}

/// Ends early when its time is up.
struct Hurried<'a> {
    rest: &'a [u8],
    deadline: Instant,
}

impl Read for Hurried<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() < self.deadline { self.rest.read(buffer) } else { Ok(0) }
    }
}
