//! What a page holds as text: its highlights, and what was typed.

use salver_ink::{Highlight, Page, Style};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::library::Document;
use super::library::leaf::Leaf;
use super::library::pdf::RestoreSpaces;
use super::spaces;

/// Stored with each export, so later versions must still read it.
#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "PageWords")]
pub struct Words {
    paragraphs: Vec<Paragraph>,
    highlights: Vec<Passage>,
    pub(super) warnings: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "TypedParagraph")]
pub struct Paragraph {
    text: String,
    is_heading: bool,
    /// A bullet, a box or a number.
    mark: Option<String>,
    depth: u8,
}

#[derive(Serialize, Deserialize, TS)]
#[ts(rename = "HighlightedPassage")]
pub struct Passage {
    pub text: String,
    pub color: String,
}

/// A highlight as it is stored, which is without the spaces at its line breaks.
#[derive(Clone, Serialize, Deserialize)]
pub struct Marked {
    text: String,
    color: String,
    lines: usize,
}

impl Marked {
    pub fn of(highlight: &Highlight) -> Self {
        Self { text: highlight.text.clone(), color: highlight.colour.name().into(), lines: highlight.rects.len() }
    }

    pub fn with_spaces(self, printed: &str) -> Self {
        if self.lines > 1 { Self { text: spaces::restore(&self.text, self.lines, printed), ..self } } else { self }
    }
}

impl Document {
    /// In reading order.
    pub fn passages(&self, index: usize, leaf: &Leaf) -> Vec<Passage> {
        let pdf_page = self.pages[index].pdf_page;
        let spans_lines = leaf.highlights.iter().any(|marked| marked.lines > 1);
        let restore = |number| {
            salver_documents::run(RestoreSpaces(self.pdf().ok()?, number, leaf.highlights.clone())).ok()?.ok()?
        };
        let restored = if spans_lines { pdf_page.and_then(restore) } else { None };
        let highlights = restored.unwrap_or_else(|| leaf.highlights.clone());
        let passage = |Marked { text, color, .. }| Passage { text: text.trim().to_owned(), color };
        highlights.into_iter().map(passage).filter(|passage| !passage.text.is_empty()).collect()
    }

    pub fn words(&self, index: usize, leaf: &Leaf, warnings: Vec<String>) -> Words {
        Words { paragraphs: leaf.paragraphs.clone(), highlights: self.passages(index, leaf), warnings }
    }
}

pub fn paragraphs(page: &Page) -> Vec<Paragraph> {
    let paragraph = |(style, number, text): (Style, usize, String)| Paragraph {
        text: text.replace('\u{2028}', "\n"),
        is_heading: matches!(style, Style::Title | Style::Subheading | Style::MinorHeading),
        mark: match style {
            Style::Bullet { .. } => Some("•".into()),
            Style::Checkbox { is_ticked, .. } => Some(if is_ticked { "☑" } else { "☐" }.into()),
            Style::Numbered { .. } => Some(format!("{number}.")),
            _ => None,
        },
        depth: style.list_depth().unwrap_or(0),
    };
    let typed = page.text.iter().flat_map(salver_ink::Text::paragraphs).filter(|(.., text)| !text.trim().is_empty());
    typed.map(paragraph).collect()
}
