//! What a page holds as text: its highlights, and what was typed.

use salver_ink::{Page, Style};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::library::Document;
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

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "TypedParagraph")]
struct Paragraph {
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

impl Document {
    /// In reading order.
    pub fn passages(&self, index: usize, page: &Page) -> Vec<Passage> {
        let highlights = page.highlights_in_reading_order();
        let pdf_page =
            self.pages[index].pdf_page.filter(|_| highlights.iter().any(|highlight| highlight.rects.len() > 1));
        let printed = pdf_page.and_then(|number| salver_pdf::page_text(self.pdf().ok()?, number));
        let passage = |highlight: &salver_ink::Highlight| {
            let text = match &printed {
                Some(printed) if highlight.rects.len() > 1 => {
                    spaces::restore(&highlight.text, highlight.rects.len(), printed)
                }
                _ => highlight.text.clone(),
            };
            Passage { text: text.trim().to_owned(), color: highlight.colour.name().into() }
        };
        highlights.into_iter().map(passage).filter(|passage| !passage.text.is_empty()).collect()
    }

    pub fn words(&self, index: usize, page: &Page, warnings: Vec<String>) -> Words {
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
        let typed =
            page.text.iter().flat_map(salver_ink::Text::paragraphs).filter(|(.., text)| !text.trim().is_empty());
        Words { paragraphs: typed.map(paragraph).collect(), highlights: self.passages(index, page), warnings }
    }
}

/// `None` when nothing is typed.
pub fn markdown(page: &Page) -> Option<String> {
    page.text.as_ref().map(salver_ink::Text::markdown).filter(|markdown| !markdown.is_empty())
}
