//! What one page holds, whichever version of the format it came from.

use crate::{Colour, Pen, Rect, Text};

/// Names an item, a group or a typed character.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id {
    pub author: u8,
    pub counter: u64,
}

impl Id {
    pub const NONE: Self = Self::own(0);
    pub const ROOT: Self = Self::own(1);
    pub const FIRST_LINE: Self = Self::own((1 << 48) - 2);
    pub const LAST_LINE: Self = Self::own((1 << 48) - 1);

    pub const fn own(counter: u64) -> Self {
        Self { author: 0, counter }
    }

    pub fn plus(self, steps: u64) -> Self {
        Self { counter: self.counter.saturating_add(steps), ..self }
    }
}

/// The default is a page that was never touched, which has no file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Page {
    /// Versions 3 and 5 count from the screen's top left. Version 6 counts from the middle of the paper's top.
    pub(crate) is_legacy: bool,
    /// Width and height, in portrait.
    pub(crate) paper: Option<(f32, f32)>,
    /// Bottom first.
    pub(crate) layers: Vec<Group>,
    pub text: Option<Text>,
    /// What could not be read.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Group {
    pub is_hidden: bool,
    pub anchor: Option<Anchor>,
    pub items: Vec<Item>,
}

/// Ties a group to typed text: its points count from `x` and from the baseline of that character's line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Anchor {
    pub character: Id,
    pub x: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Item {
    Stroke(Stroke),
    Highlight(Highlight),
    Picture(Picture),
    Group(Group),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Stroke {
    pub pen: Pen,
    pub colour: Colour,
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point {
    pub x: f32,
    pub y: f32,
    /// As the tablet drew it, with pressure and tilt applied.
    pub width: f32,
    /// From 0 to 1.
    pub pressure: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Highlight {
    /// As stored, which is without the spaces at line breaks.
    pub text: String,
    pub colour: Colour,
    /// Its place in the PDF page's text.
    pub start: Option<u32>,
    /// One for each line.
    pub rects: Vec<Rect>,
    /// Over typed text, its first character.
    pub(crate) first: Option<Id>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Picture {
    /// A file in the page's folder.
    pub name: Option<String>,
    /// Clockwise from the top left.
    pub corners: [(f32, f32); 4],
}

impl Highlight {
    pub fn new(text: String, colour: Colour, start: Option<u32>, rects: Vec<Rect>) -> Self {
        Self { text, colour, start, rects, first: None }
    }
}

impl Page {
    /// Erasers' strokes and hidden layers count.
    pub fn stroke_count(&self) -> usize {
        self.items(true).filter(|item| matches!(item, Item::Stroke(_))).count()
    }

    /// Whether a pen left anything that shows.
    pub fn has_handwriting(&self) -> bool {
        self.items(false).any(|item| matches!(item, Item::Stroke(stroke) if stroke.pen.leaves_ink()))
    }

    /// The files that its visible pictures are in, where they are named.
    pub fn pictures(&self) -> Vec<Option<&str>> {
        let names = self.items(false).filter_map(|item| match item {
            Item::Picture(picture) => Some(picture.name.as_deref()),
            _ => None,
        });
        names.collect()
    }

    /// All of them, in the order in which they are stored.
    pub fn highlights(&self) -> Vec<&Highlight> {
        self.highlights_among(true)
    }

    /// Those of visible layers.
    pub fn highlights_in_reading_order(&self) -> Vec<&Highlight> {
        let mut highlights = self.highlights_among(false);
        let place = |highlight: &Highlight| {
            let typed = || Some(self.text.as_ref()?.offset_of(highlight.first?)? as u64);
            highlight.start.map(u64::from).or_else(typed)
        };
        if highlights.iter().all(|highlight| place(highlight).is_some()) {
            highlights.sort_by_key(|highlight| place(highlight));
        } else {
            highlights.sort_by_key(|highlight| highlight.rects.first().map(|rect| (rect.top as i64, rect.left as i64)));
        }
        highlights
    }

    /// Firmware 2 kept highlights in a file of their own. Later firmware has moved them into the page.
    pub fn add_legacy_highlights(&mut self, highlights: Vec<Highlight>) {
        if !highlights.is_empty() && (self.is_legacy || *self == Self::default()) {
            self.is_legacy = true;
            self.layers
                .insert(0, Group { items: highlights.into_iter().map(Item::Highlight).collect(), ..Group::default() });
        }
    }

    fn highlights_among(&self, hidden_too: bool) -> Vec<&Highlight> {
        let highlights = self.items(hidden_too).filter_map(|item| match item {
            Item::Highlight(highlight) => Some(highlight),
            _ => None,
        });
        highlights.collect()
    }

    fn items(&self, hidden_too: bool) -> impl Iterator<Item = &Item> {
        let opens = move |group: &Group| hidden_too || !group.is_hidden;
        let mut open: Vec<_> =
            self.layers.iter().rev().filter(|layer| opens(layer)).map(|layer| layer.items.iter()).collect();
        std::iter::from_fn(move || {
            loop {
                match open.last_mut()?.next() {
                    None => drop(open.pop()),
                    Some(Item::Group(group)) => open.extend(opens(group).then(|| group.items.iter())),
                    item => return item,
                }
            }
        })
    }
}
