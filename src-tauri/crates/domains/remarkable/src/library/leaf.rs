//! One page's files, and what they hold. Only readers parse them.

use std::path::PathBuf;

use salver_core::{Result, ids};
use salver_documents::{Job, Limits};
use salver_ink::{Page, Text};
use serde::{Deserialize, Serialize};

use super::{doubts, entries, old_highlights};
use crate::words::{self, Marked, Paragraph};

/// A page that was never touched has none.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PageFiles {
    pub ink: Option<PathBuf>,
    /// Firmware 2 kept them apart.
    pub highlights: Option<PathBuf>,
}

/// A page as it was read. One that cannot be read is blank, and its warnings say why.
#[derive(Default, Serialize, Deserialize)]
pub struct Leaf {
    /// Of what is on the page. Empty when it has no file.
    pub digest: String,
    /// Why none of its ink can be read.
    pub unreadable: Option<String>,
    /// It may have been caught while it was written.
    pub is_cut_short: bool,
    pub warnings: Vec<String>,
    pub strokes: usize,
    pub has_handwriting: bool,
    /// The files that its visible pictures are in, where they are named.
    pub pictures: Vec<Option<String>>,
    /// The typed text, without its styles.
    pub plain: Option<String>,
    /// `None` when nothing is typed.
    pub markdown: Option<String>,
    pub paragraphs: Vec<Paragraph>,
    /// Those of visible layers, in reading order.
    pub highlights: Vec<Marked>,
    /// All of them, as they are stored.
    pub stored_highlights: Vec<String>,
}

impl Leaf {
    fn unread(cause: String) -> Self {
        let warnings = vec![ink_warning(&cause)];
        Self { digest: "unreadable".into(), unreadable: Some(cause), is_cut_short: true, warnings, ..Self::default() }
    }
}

fn ink_warning(cause: &str) -> String {
    format!("The page's ink cannot be read: {cause}.")
}

impl PageFiles {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.ink.iter().chain(&self.highlights)
    }

    /// Blocks. An error is never the page's own fault.
    pub fn leaf(&self) -> Result<Leaf> {
        if self.paths().next().is_none() {
            return Ok(Leaf::default());
        }
        let leaf = salver_documents::run(ReadLeaf(self.clone()))?.unwrap_or_else(|it| Leaf::unread(it.to_string()));
        if !leaf.warnings.is_empty() {
            self.paths().for_each(|path| doubts::raise(path));
        }
        Ok(leaf)
    }

    /// Only for the work of a job. The leaf has just what the page does not know of itself.
    pub fn parse(&self) -> (Page, Leaf) {
        let (mut page, mut leaf) = (Page::default(), Leaf::default());
        let bytes = match self.ink.as_ref().map(std::fs::read).transpose() {
            Ok(bytes) => bytes,
            Err(cause) => {
                let leaf = Leaf::unread(cause.to_string());
                page.warnings.clone_from(&leaf.warnings);
                return (page, leaf);
            }
        };
        match bytes.as_deref().map(salver_ink::read) {
            None => {}
            Some(Ok(read)) => page = read,
            Some(Err(cause)) => page.warnings.push(ink_warning(leaf.unreadable.insert(cause.to_string()))),
        }
        let mut substance = bytes.as_deref().map(|bytes| salver_ink::substance(bytes).concat());
        match self.highlights.as_deref().map(entries::read_json).transpose().map(Option::flatten) {
            Ok(None) => {}
            Ok(Some(json)) => {
                page.add_legacy_highlights(old_highlights::read(&json));
                substance.get_or_insert_default().extend(json.to_string().bytes());
            }
            Err(error) => page.warnings.push(error.message),
        }
        leaf.is_cut_short = bytes.as_deref().is_some_and(salver_ink::is_cut_short);
        leaf.digest = substance.map(ids::digest).unwrap_or_default();
        (page, leaf)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadLeaf(PageFiles);

impl Job for ReadLeaf {
    type Answer = Leaf;

    fn limits(&self) -> Limits {
        Limits { answer_mib: 16, ..Limits::seconds(10) }
    }

    fn work(self) -> Result<Leaf, String> {
        let (page, leaf) = self.0.parse();
        Ok(Leaf {
            strokes: page.stroke_count(),
            has_handwriting: page.has_handwriting(),
            pictures: page.pictures().into_iter().map(|name| name.map(str::to_owned)).collect(),
            plain: page.text.as_ref().map(Text::plain),
            markdown: page.text.as_ref().map(Text::markdown).filter(|markdown| !markdown.is_empty()),
            paragraphs: words::paragraphs(&page),
            highlights: page.highlights_in_reading_order().into_iter().map(Marked::of).collect(),
            stored_highlights: page.highlights().into_iter().map(|highlight| highlight.text.clone()).collect(),
            warnings: page.warnings,
            ..leaf
        })
    }
}
