//! The typed text's block: runs of characters that are put in order, and a style for each paragraph.

use std::collections::{BTreeSet, HashMap};

use super::bytes::{Bytes, Read};
use super::order::{self, Link};
use crate::geometry::is_in_reach;
use crate::page::Id;
use crate::text::{Emphasis, Paragraph, Place, Span};
use crate::{Style, Text};

const USUAL_BOX: (f32, f32, f32) = (-468.0, 234.0, 936.0);
const DEEPEST_LIST: u32 = 8;

#[derive(Clone, Copy)]
enum Run<'a> {
    Typed(&'a str),
    /// 1 and 2 turn bold on and off, 3 and 4 italic.
    Marker(u32),
    Deleted,
}

pub fn read(body: Bytes) -> Read<Text> {
    let lists = body.get(2)?;
    let runs = lists.get(1)?.get(1)?.list(run)?;
    let styles: HashMap<_, _> = lists.get(2)?.get(1)?.list(style)?.into_iter().collect();
    let mut corner = body.get(3)?;
    let stored = (corner.f64()?, corner.f64()?, body.get(4)?.f32()?);
    let is_sound = is_in_reach(stored.0, stored.1) && (100.0..10_000.0).contains(&stored.2);
    let (left, top, width) = if is_sound { stored } else { USUAL_BOX };

    // A paragraph's style is filed under the line feed before it.
    let paragraph = |id| Paragraph { style: styles.get(&id).copied().unwrap_or_default(), spans: Vec::new() };
    let mut text = Text { left, top, width, paragraphs: Vec::new(), places: Default::default() };
    let (mut current, mut emphasis, mut offset) = (paragraph(Id::NONE), Emphasis::default(), 0);
    for (link, run) in order::sort(cut_at_neighbours(runs)) {
        text.places.insert(link.first, Place { last: link.last, offset, is_typed: matches!(run, Run::Typed(_)) });
        match run {
            Run::Marker(code @ (1 | 2)) => emphasis.bold = code == 1,
            Run::Marker(code @ (3 | 4)) => emphasis.italic = code == 3,
            Run::Marker(_) | Run::Deleted => {}
            Run::Typed(typed) => {
                for (step, character) in (0..).zip(typed.chars()) {
                    offset += 1;
                    match current.spans.last_mut() {
                        _ if character == '\n' => {
                            text.paragraphs.push(std::mem::replace(&mut current, paragraph(link.first.plus(step))));
                        }
                        Some(span) if span.emphasis == emphasis => span.text.push(character),
                        _ => current.spans.push(Span { text: character.into(), emphasis }),
                    }
                }
            }
        }
    }
    text.paragraphs.push(current);
    Ok(text)
}

fn run<'a>(list: &mut Bytes<'a>) -> Read<(Link, Run<'a>)> {
    let (_, fields) = list.field()?;
    let (run, length) = match fields.find(6)? {
        None => (Run::Deleted, u64::from(fields.get(5)?.u32()?)),
        Some(mut string) => match (string.text()?, string.optional(2, Bytes::u32)) {
            ("", Some(code)) => (Run::Marker(code), 1),
            ("", None) => (Run::Deleted, u64::from(fields.get(5)?.u32()?)),
            (typed, _) => (Run::Typed(typed), typed.chars().count() as u64),
        },
    };
    let (first, left, right) = (fields.get(2)?.id()?, fields.get(3)?.id()?, fields.get(4)?.id()?);
    Ok((Link { first, last: first.plus(length.saturating_sub(1)), left, right }, run))
}

/// Neighbours point into the middle of runs. Cutting only there keeps a deleted run of any length to a few pieces.
fn cut_at_neighbours(runs: Vec<(Link, Run)>) -> Vec<(Link, Run)> {
    let mut cuts: BTreeSet<Id> = runs.iter().flat_map(|(link, _)| [link.left.plus(1), link.right]).collect();
    let mut pieces = Vec::with_capacity(runs.len());
    for (mut link, mut run) in runs {
        // Each cut is used once, so runs that claim the same ids cannot multiply.
        while link.first < link.last
            && let Some(&cut) = cuts.range(link.first.plus(1)..=link.last).next()
        {
            cuts.remove(&cut);
            let length = cut.counter - link.first.counter;
            let head = match &mut run {
                Run::Typed(rest) => {
                    let at = rest.char_indices().nth(length as usize).map_or(rest.len(), |(at, _)| at);
                    let (head, tail) = rest.split_at(at);
                    *rest = tail;
                    Run::Typed(head)
                }
                other => *other,
            };
            let last = link.first.plus(length - 1);
            pieces.push((Link { last, right: cut, ..link }, head));
            link = Link { first: cut, left: last, ..link };
        }
        pieces.push((link, run));
    }
    pieces
}

fn style(list: &mut Bytes) -> Read<(Id, Style)> {
    let (id, _timestamp, (_, fields)) = (list.id()?, list.field()?, list.field()?);
    let detail = fields.optional(3, Bytes::u32);
    let depth = |base: u32| detail.unwrap_or(0).saturating_sub(base).clamp(1, DEEPEST_LIST) as u8;
    let style = match fields.get(1)?.u8()? {
        2 => Style::Title,
        3 if detail.is_some() => Style::Subheading,
        3 => Style::MinorHeading,
        4 => Style::Bullet { depth: 0 },
        5 => Style::Bullet { depth: depth(0) },
        code @ (6 | 7) => Style::Checkbox { depth: 0, is_ticked: code == 7 },
        code @ (8 | 9) => Style::Checkbox { depth: depth(16), is_ticked: code == 9 },
        10 => Style::Numbered { depth: 0 },
        11 => Style::Numbered { depth: depth(32) },
        _ => Style::Plain,
    };
    Ok((id, style))
}
