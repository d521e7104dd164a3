//! HTML from outside, as text that a model can read.

mod page;
mod streamed;
mod struck;
mod tree;

use std::io::{self, Read};
use std::time::{Duration, Instant};

use html2text::RcDom;
use html2text::config::plain;
use serde::{Deserialize, Serialize};

pub use self::page::{Page, ReadPage};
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
        let deadline = parsing_deadline(self.time);
        let read = |page: &String| {
            let (dom, is_cut) = parsed(page, deadline)?;
            Ok(Text { text: laid_out(&dom, self.tables)?, is_cut })
        };
        self.pages.iter().map(read).collect()
    }
}

/// Parsing slows down with the square of a page's depth. Half of the time is kept for laying out what it got.
fn parsing_deadline(time: Duration) -> Instant {
    Instant::now() + time / 2
}

fn unreadable(cause: html2text::Error) -> String {
    format!("it cannot be laid out ({cause})")
}

/// With whether it is only the page's start.
fn parsed(html: &str, deadline: Instant) -> Result<(RcDom, bool), String> {
    let mut source = Hurried { rest: &html.as_bytes()[..html.floor_char_boundary(LARGEST_PAGE)], deadline };
    let dom = plain().parse_html(&mut source).map_err(unreadable)?;
    Ok((dom, html.len() > LARGEST_PAGE || !source.rest.is_empty()))
}

fn laid_out(dom: &RcDom, tables: Tables) -> Result<String, String> {
    struck::mark(&dom.document);
    let reader = plain().add_css(HIDDEN).map_err(unreadable)?.allow_width_overflow();
    let reader = if tables == Tables::AreLayout { reader.raw_mode(true) } else { reader };
    let text =
        reader.dom_to_render_tree(dom).and_then(|tree| reader.render_to_string(tree, WIDTH)).map_err(unreadable)?;
    let is_rule = |line: &&str| !line.is_empty() && line.chars().all(|c| c == ' ' || ('─'..='┼').contains(&c));
    let unpadded = |line: &str| match line.contains(CELL_BORDER) {
        true => line.split(CELL_BORDER).map(str::trim).collect::<Vec<_>>().join(" | ") + "\n",
        false => line.trim_end().to_owned() + "\n",
    };
    Ok(text.lines().filter(|line| !is_rule(line)).map(unpadded).collect())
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
