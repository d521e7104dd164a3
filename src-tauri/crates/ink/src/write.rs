//! Writing version 6 pages, for sample notebooks and tests. It writes what [`read`](crate::read) needs, and its pages
//! are not meant for a tablet.

use crate::page::Id;
use crate::read::blocks::{DECLARATION, GROUP, GROUP_PROPERTIES, HIGHLIGHT, STROKE, TEXT};
use crate::read::{HEADER_LENGTH, SIGNATURE};
use crate::{Colour, Stroke, Style};

/// Characters have an author of their own, so that each one's counter is its offset plus one.
const TYPIST: u8 = 2;

#[derive(Default)]
struct Fields(Vec<u8>);

impl Fields {
    fn raw(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.extend(bytes.as_ref());
        self
    }

    fn varuint(self, number: u64) -> Self {
        if number < 0x80 { self.raw([number as u8]) } else { self.raw([number as u8 | 0x80]).varuint(number >> 7) }
    }

    fn fixed<const N: usize>(self, index: u64, bytes: [u8; N]) -> Self {
        self.varuint(index << 4 | N as u64).raw(bytes)
    }

    fn u32(self, index: u64, number: u32) -> Self {
        self.fixed(index, number.to_le_bytes())
    }

    fn id(self, index: u64, id: Id) -> Self {
        self.varuint(index << 4 | 0xf).raw([id.author]).varuint(id.counter)
    }

    fn sub(self, index: u64, inner: Self) -> Self {
        self.varuint(index << 4 | 0xc).raw((inner.0.len() as u32).to_le_bytes()).raw(inner.0)
    }

    fn text(self, index: u64, text: &str) -> Self {
        self.sub(index, fields().varuint(text.len() as u64).raw([1]).raw(text))
    }

    fn colour(self, index: u64, colour: Colour) -> Self {
        colour.argb.into_iter().fold(self, |fields, argb| fields.u32(index, argb))
    }
}

fn fields() -> Fields {
    Fields::default()
}

/// A register's timestamp, to which its value is added as field 2.
fn register() -> Fields {
    fields().id(1, Id::NONE)
}

pub struct PageWriter {
    file: Vec<u8>,
    last_id: Id,
    layer: Id,
    /// Where strokes go.
    group: Id,
    typed: String,
}

impl Default for PageWriter {
    fn default() -> Self {
        let mut file = [SIGNATURE, b"6"].concat();
        file.resize(HEADER_LENGTH, b' ');
        let last_id = Id { author: 1, counter: 10 };
        let mut writer = Self { file, last_id, layer: Id::ROOT, group: Id::ROOT, typed: String::new() };
        writer.layer(true);
        writer
    }
}

impl PageWriter {
    /// Begins a layer above the others.
    pub fn layer(&mut self, is_visible: bool) -> &mut Self {
        self.layer = self.open_group(Id::ROOT, fields().sub(3, register().fixed(2, [is_visible.into()])));
        self
    }

    /// Later strokes count from the middle of the page, and from the baseline of these typed words.
    pub fn anchor_to(&mut self, words: &str) -> &mut Self {
        self.open_group(self.layer, fields().sub(7, register().id(2, self.id_of(words))));
        self
    }

    pub fn stroke(&mut self, Stroke { pen, colour, points }: &Stroke) -> &mut Self {
        let packed = points.iter().fold(fields(), |packed, point| {
            let width = ((point.width * 4.0) as u16).to_le_bytes();
            packed
                .raw(point.x.to_le_bytes())
                .raw(point.y.to_le_bytes())
                .raw([0, 0])
                .raw(width)
                .raw([0, (point.pressure * 255.0) as u8])
        });
        self.item(
            STROKE,
            self.group,
            fields().raw([3]).u32(1, pen.0).u32(2, colour.id).sub(5, packed).colour(8, *colour),
        )
    }

    /// Over typed words.
    pub fn highlight(&mut self, words: &str, colour: Colour) -> &mut Self {
        let value =
            fields().raw([1]).u32(4, colour.id).text(5, words).sub(6, fields().raw([0])).id(7, self.id_of(words));
        self.item(HIGHLIGHT, self.layer, value.colour(10, colour))
    }

    /// The page's typed text, in a box of the usual place and width.
    pub fn text(&mut self, paragraphs: &[(Style, &str)]) -> &mut Self {
        self.typed = paragraphs.iter().map(|(_, words)| *words).collect::<Vec<_>>().join("\n");
        let (mut styles, mut line_feed) = (fields().varuint(paragraphs.len() as u64), Id::NONE);
        for (style, words) in paragraphs {
            styles =
                styles.raw([line_feed.author]).varuint(line_feed.counter).id(1, Id::NONE).sub(2, style_fields(*style));
            line_feed = Id { author: TYPIST, counter: line_feed.counter + words.chars().count() as u64 + 1 };
        }
        let run = fields().id(2, self.id_of("")).id(3, Id::NONE).id(4, Id::NONE).u32(5, 0).text(6, &self.typed);
        let lists = fields().sub(1, fields().sub(1, fields().raw([1]).sub(0, run))).sub(2, fields().sub(1, styles));
        let corner = fields().raw((-468f64).to_le_bytes()).raw(234f64.to_le_bytes());
        self.block(TEXT, fields().id(1, Id::NONE).sub(2, lists).sub(3, corner).fixed(4, 936f32.to_le_bytes()))
    }

    pub fn finish(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.file)
    }

    fn id_of(&self, words: &str) -> Id {
        let before = self.typed.split_once(words).map_or(0, |(before, _)| before.chars().count());
        Id { author: TYPIST, counter: before as u64 + 1 }
    }

    fn open_group(&mut self, parent: Id, properties: Fields) -> Id {
        self.last_id = self.last_id.plus(1);
        self.group = self.last_id;
        self.block(DECLARATION, fields().id(1, self.group).sub(4, fields().id(1, parent)));
        self.block(GROUP_PROPERTIES, fields().id(1, self.group).raw(properties.0));
        self.item(GROUP, parent, fields().raw([2]).id(2, self.group)).group
    }

    fn item(&mut self, kind: u8, parent: Id, value: Fields) -> &mut Self {
        self.last_id = self.last_id.plus(1);
        self.block(
            kind,
            fields().id(1, parent).id(2, self.last_id).id(3, Id::NONE).id(4, Id::NONE).u32(5, 0).sub(6, value),
        )
    }

    fn block(&mut self, kind: u8, body: Fields) -> &mut Self {
        let version = if kind == STROKE { 2 } else { 1 };
        self.file
            .extend(fields().raw((body.0.len() as u32).to_le_bytes()).raw([0, version, version, kind]).raw(body.0).0);
        self
    }
}

fn style_fields(style: Style) -> Fields {
    let (code, detail) = match style {
        Style::Plain => (1, None),
        Style::Title => (2, None),
        Style::Subheading => (3, Some(0)),
        Style::MinorHeading => (3, None),
        Style::Bullet { depth: 0 } => (4, None),
        Style::Bullet { depth } => (5, Some(depth.into())),
        Style::Checkbox { depth: 0, is_ticked } => (6 + u8::from(is_ticked), None),
        Style::Checkbox { depth, is_ticked } => (8 + u8::from(is_ticked), Some(16 + u32::from(depth))),
        Style::Numbered { depth: 0 } => (10, None),
        Style::Numbered { depth } => (11, Some(32 + u32::from(depth))),
    };
    detail.into_iter().fold(fields().fixed(1, [code]), |fields, detail| fields.u32(3, detail))
}
