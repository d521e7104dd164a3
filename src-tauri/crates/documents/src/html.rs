//! HTML from outside, as text that a model can read.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::{Job, Limits};

/// Laying a page out takes over a hundred times its size in memory.
const LARGEST_PAGE: usize = 2 << 20;
/// Wide enough that no paragraph is wrapped.
const WIDTH: usize = 10_000;
/// A page's own styles are not applied: the library would drop text that a later rule shows again.
const HIDDEN: &str = r#"[hidden], template, [style="display:none"], [style="display:none;"], [style="display: none"],
    [style="display: none;"] { display: none; }"#;
const CELL_BORDER: char = '│';

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Tables {
    /// A line for each row.
    HoldData,
    /// As in most mail: a line for each cell.
    AreLayout,
}

/// Several pages share one limit, as the parts of one mail do.
#[derive(Serialize, Deserialize)]
pub struct ReadHtml {
    pages: Vec<String>,
    tables: Tables,
    time: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct Text {
    pub text: String,
    /// The page is so large that this is only its start.
    pub is_cut: bool,
}

impl ReadHtml {
    pub fn new<'a>(pages: impl IntoIterator<Item = &'a str>, tables: Tables, time: Duration) -> Self {
        // One character more than is read, which tells the reader that there is more.
        let start = |page: &str| page[..page.ceil_char_boundary(LARGEST_PAGE + 1)].to_owned();
        Self { pages: pages.into_iter().map(start).collect(), tables, time }
    }
}

impl Job for ReadHtml {
    /// One for each page.
    type Answer = Vec<Text>;

    fn limits(&self) -> Limits {
        Limits { time: self.time, ..Limits::seconds(0) }
    }

    fn work(self) -> Result<Vec<Text>, String> {
        // Parsing slows down with the square of a page's depth. Half of the time is kept for laying out what it got.
        let deadline = Instant::now() + self.time / 2;
        let read = |page: &String| {
            laid_out(page, self.tables, deadline).map_err(|cause| format!("it cannot be laid out ({cause})"))
        };
        self.pages.iter().map(read).collect()
    }
}

fn laid_out(html: &str, tables: Tables, deadline: Instant) -> Result<Text, html2text::Error> {
    let mut source = Hurried { rest: &html.as_bytes()[..html.floor_char_boundary(LARGEST_PAGE)], deadline };
    let reader = html2text::config::plain().add_css(HIDDEN)?.allow_width_overflow();
    let reader = if tables == Tables::AreLayout { reader.raw_mode(true) } else { reader };
    let text = reader.string_from_read(&mut source, WIDTH)?;
    let is_rule = |line: &&str| !line.is_empty() && line.chars().all(|c| c == ' ' || ('─'..='┼').contains(&c));
    let unpadded = |line: &str| match line.contains(CELL_BORDER) {
        true => line.split(CELL_BORDER).map(str::trim).collect::<Vec<_>>().join(" | ") + "\n",
        false => line.trim_end().to_owned() + "\n",
    };
    let is_cut = html.len() > LARGEST_PAGE || !source.rest.is_empty();
    Ok(Text { text: text.lines().filter(|line| !is_rule(line)).map(unpadded).collect(), is_cut })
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
