//! Typed text in lines, where the tablet would put them. Ink is tied to these lines, so a wrong break moves it.
//!
//! Steps between baselines were fitted by others to the tablet's exports. Font sizes are fitted so that words are as
//! wide as the highlights that the tablet stores over them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::fonts::{Face, Glyph, OtherFonts};
use super::{LINE_BREAK, Paragraph, Style, Text};
use crate::Rect;
use crate::page::Id;

pub const INDENT: f32 = 48.0;

pub struct Layout {
    /// Never empty.
    pub lines: Vec<Line>,
}

pub struct Line {
    pub style: Style,
    pub size: f32,
    pub left: f32,
    pub baseline: f32,
    /// Of its first character, in the plain text.
    offset: usize,
    pub letters: Vec<Letter>,
    /// On a list item's first line: its number, which is empty for a bullet or a box. It ends at `left`.
    pub label: Option<Vec<Letter>>,
}

pub struct Letter {
    pub glyph: Arc<Glyph>,
    /// From the line's left.
    pub x: f32,
    /// The serif font has no bold of its own.
    pub is_thickened: bool,
    character: char,
}

struct Metrics {
    size: f32,
    first_baseline: f32,
    /// To the paragraph's first baseline, from plain text.
    step_in: f32,
    /// What it adds to the next paragraph's step.
    step_out: f32,
    wrapped_step: f32,
}

fn metrics(style: Style) -> Metrics {
    let plain = Metrics { size: 30.6, first_baseline: 33.0, step_in: 69.6, step_out: 0.0, wrapped_step: 45.5 };
    match style {
        Style::Title => Metrics { size: 73.0, first_baseline: 62.0, step_in: 163.5, step_out: 0.8, wrapped_step: 90.0 },
        Style::Subheading => {
            Metrics { size: 40.0, first_baseline: 36.0, step_in: 89.4, step_out: -6.3, wrapped_step: 58.0 }
        }
        Style::MinorHeading => Metrics { first_baseline: 36.0, step_in: 89.4, step_out: -6.3, ..plain },
        _ => plain,
    }
}

struct Typesetter<'a> {
    others: &'a dyn OtherFonts,
    glyphs: HashMap<(Face, char), Arc<Glyph>>,
}

impl Typesetter<'_> {
    /// In one endless line, with its width.
    fn set(&mut self, characters: impl Iterator<Item = (char, Face)>, size: f32) -> (Vec<Letter>, f32) {
        let mut end = 0.0;
        let letters = characters.map(|(character, face)| {
            let glyph =
                self.glyphs.entry((face, character)).or_insert_with(|| face.glyph(character, self.others).into());
            let x = end;
            end += glyph.advance * size;
            Letter { glyph: glyph.clone(), x, is_thickened: face.serif && face.bold, character }
        });
        (letters.collect(), end)
    }
}

fn faces(paragraph: &Paragraph) -> impl Iterator<Item = (char, Face)> {
    let is_bold = matches!(paragraph.style, Style::Subheading | Style::MinorHeading);
    paragraph.spans.iter().flat_map(move |span| {
        let serif = paragraph.style == Style::Title;
        let face = Face { serif, bold: is_bold || span.emphasis.bold, italic: span.emphasis.italic };
        span.text.chars().map(move |character| (character, face))
    })
}

impl Layout {
    pub fn of(text: &Text, others: &dyn OtherFonts) -> Self {
        let mut typesetter = Typesetter { others, glyphs: HashMap::new() };
        let (mut lines, mut offset) = (Vec::<Line>::new(), 0);
        for (paragraph, number) in text.numbered() {
            let (style, Metrics { size, first_baseline, step_in, wrapped_step, .. }) =
                (paragraph.style, metrics(paragraph.style));
            let indent = style.list_depth().map_or(0.0, |depth| INDENT * f32::from(depth + 1));
            let mut baseline = lines
                .last()
                .map_or(text.top + first_baseline, |last| last.baseline + metrics(last.style).step_out + step_in);
            let mut label = style.list_depth().map(|_| {
                let label = if number > 0 { format!("{number}. ") } else { String::new() };
                let face = Face { serif: false, bold: false, italic: false };
                let (letters, width) = typesetter.set(label.chars().map(|digit| (digit, face)), size);
                letters.into_iter().map(|letter| Letter { x: letter.x - width - 8.0, ..letter }).collect()
            });
            let (letters, _) = typesetter.set(faces(paragraph), size);
            let lengths = wrap(&letters, size, text.width - indent);
            let mut letters = letters.into_iter().peekable();
            for length in lengths {
                let start = letters.peek().map_or(0.0, |first| first.x);
                let letters =
                    letters.by_ref().take(length).map(|letter| Letter { x: letter.x - start, ..letter }).collect();
                let left = text.left + indent;
                lines.push(Line { style, size, left, baseline, offset, letters, label: label.take() });
                (baseline, offset) = (baseline + wrapped_step, offset + length);
            }
            offset += 1;
        }
        Self { lines }
    }

    /// `None` for a character that the text never had.
    pub fn baseline_of(&self, text: &Text, character: Id) -> Option<f32> {
        let line = match character {
            Id::FIRST_LINE => self.lines.first(),
            Id::LAST_LINE => self.lines.last(),
            _ => self.lines.get(self.line_at(text.offset_of(character)?)),
        };
        line.map(|line| line.baseline)
    }

    /// What a highlight over these characters covers.
    pub fn rects_of(&self, characters: Range<usize>) -> Vec<Rect> {
        let lines =
            self.lines.iter().skip(self.line_at(characters.start)).take_while(|line| line.offset < characters.end);
        let own = |line: &Line| characters.start.saturating_sub(line.offset)..characters.end - line.offset;
        lines.filter_map(|line| line.rect(own(line))).collect()
    }

    fn line_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.offset <= offset).saturating_sub(1)
    }
}

impl Line {
    /// `None` when it has no letters in that range.
    pub fn rect(&self, letters: Range<usize>) -> Option<Rect> {
        let letters = self.letters.get(letters.start..letters.end.min(self.letters.len()))?;
        let (first, last, padding) = (letters.first()?, letters.last()?, self.size * 0.11);
        let (above, below) = if self.style == Style::Title { (0.9, 0.3) } else { (1.08, 0.37) };
        Some(Rect {
            left: self.left + first.x - padding,
            top: self.baseline - self.size * above,
            right: self.left + last.x + last.glyph.advance * self.size + padding,
            bottom: self.baseline + self.size * below,
        })
    }
}

/// How many letters each line takes. An empty paragraph has one empty line.
fn wrap(letters: &[Letter], size: f32, width: f32) -> Vec<usize> {
    let (mut lengths, mut start, mut chance) = (Vec::new(), 0, 0);
    for (index, letter) in letters.iter().enumerate() {
        let overflows = letter.x + letter.glyph.advance * size - letters[start].x > width;
        if overflows && index > start && !letter.character.is_whitespace() {
            let end = if chance > start { chance } else { index };
            lengths.push(end - start);
            start = end;
        }
        match letter.character {
            LINE_BREAK => {
                lengths.push(index + 1 - start);
                start = index + 1;
            }
            // Chinese and Japanese break between any two characters.
            ' ' | '\t' | '/' | '-' | '\u{3000}'..='\u{9fff}' => chance = index + 1,
            _ => {}
        }
    }
    lengths.push(letters.len() - start);
    lengths
}
