//! A page's typed text.

pub(crate) mod fonts;
pub(crate) mod layout;
mod markdown;

use std::collections::BTreeMap;

use crate::page::Id;

/// Breaks a line inside a paragraph.
const LINE_BREAK: char = '\u{2028}';

#[derive(Debug, Clone, PartialEq)]
pub struct Text {
    /// The box. It keeps its size on every paper, so on a Move it can be wider than the screen.
    pub(crate) left: f32,
    pub(crate) top: f32,
    pub(crate) width: f32,
    pub(crate) paragraphs: Vec<Paragraph>,
    /// By each run's first id.
    pub(crate) places: BTreeMap<Id, Place>,
}

/// Where a run of characters stands, or stood before it was deleted.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Place {
    pub last: Id,
    /// In characters of [`Text::plain`].
    pub offset: usize,
    pub is_typed: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Paragraph {
    pub style: Style,
    pub spans: Vec<Span>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Span {
    pub text: String,
    pub emphasis: Emphasis,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Emphasis {
    pub bold: bool,
    pub italic: bool,
}

/// A `depth` of 0 is not nested.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Plain,
    Title,
    Subheading,
    /// Older firmware calls it bold.
    MinorHeading,
    Bullet {
        depth: u8,
    },
    Checkbox {
        depth: u8,
        is_ticked: bool,
    },
    Numbered {
        depth: u8,
    },
}

impl Style {
    pub fn list_depth(self) -> Option<u8> {
        match self {
            Self::Bullet { depth } | Self::Checkbox { depth, .. } | Self::Numbered { depth } => Some(depth),
            _ => None,
        }
    }
}

impl Text {
    /// A line for each paragraph, without bullets or numbers.
    pub fn plain(&self) -> String {
        self.paragraphs().map(|(.., words)| words).collect::<Vec<_>>().join("\n")
    }

    /// Each one's style, its number if it is in a numbered list, and its words.
    pub fn paragraphs(&self) -> impl Iterator<Item = (Style, usize, String)> {
        let words = |paragraph: &Paragraph| paragraph.spans.iter().map(|span| span.text.as_str()).collect();
        self.numbered().map(move |(paragraph, number)| (paragraph.style, number, words(paragraph)))
    }

    pub(crate) fn offset_of(&self, character: Id) -> Option<usize> {
        let (first, place) =
            self.places.range(..=character).next_back().filter(|(_, place)| character <= place.last)?;
        Some(place.offset + if place.is_typed { (character.counter - first.counter) as usize } else { 0 })
    }

    /// Each paragraph with its number, which counts only in a numbered list.
    fn numbered(&self) -> impl Iterator<Item = (&Paragraph, usize)> {
        let mut counts: Vec<usize> = Vec::new();
        self.paragraphs.iter().map(move |paragraph| {
            counts.resize(paragraph.style.list_depth().map_or(0, |depth| usize::from(depth) + 1), 0);
            let Some(count) = counts.last_mut() else { return (paragraph, 0) };
            *count = if matches!(paragraph.style, Style::Numbered { .. }) { *count + 1 } else { 0 };
            (paragraph, *count)
        })
    }
}
