//! Letter shapes. The tablet's own fonts may not be shared, so two open ones stand in for them.

use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, GlyphId, MetadataProvider};
use tiny_skia::{Path, PathBuilder};

/// Finds what the bundled fonts lack, which is all but Latin, Greek and Cyrillic.
pub trait OtherFonts: Sync {
    fn glyph(&self, character: char) -> Option<Glyph>;
}

/// No other fonts.
impl OtherFonts for () {
    fn glyph(&self, _: char) -> Option<Glyph> {
        None
    }
}

/// At a size of 1, from its place on the baseline.
#[derive(Clone, Default)]
pub struct Glyph {
    pub(crate) outline: Option<Path>,
    pub(crate) advance: f32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Face {
    pub serif: bool,
    pub bold: bool,
    pub italic: bool,
}

impl Face {
    fn file(self) -> &'static [u8] {
        match (self.serif, self.bold, self.italic) {
            (true, _, false) => include_bytes!("../../fonts/EBGaramond12-Regular.otf"),
            (true, _, true) => include_bytes!("../../fonts/EBGaramond12-Italic.otf"),
            (false, false, false) => include_bytes!("../../fonts/NotoSans-Regular.ttf"),
            (false, true, false) => include_bytes!("../../fonts/NotoSans-Bold.ttf"),
            (false, false, true) => include_bytes!("../../fonts/NotoSans-Italic.ttf"),
            (false, true, true) => include_bytes!("../../fonts/NotoSans-BoldItalic.ttf"),
        }
    }

    pub fn glyph(self, character: char, others: &dyn OtherFonts) -> Glyph {
        let sans = Self { serif: false, ..self }.file();
        match character {
            '\t' => Glyph { outline: None, advance: 1.5 },
            '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' => {
                Glyph::default()
            }
            _ if character.is_control() => Glyph::default(),
            _ if character.is_whitespace() && character != ' ' => self.glyph(' ', others),
            _ => Glyph::of(self.file(), 0, character)
                .or_else(|| Glyph::of(sans, 0, character))
                .or_else(|| others.glyph(character))
                .or_else(|| Glyph::numbered(&FontRef::new(sans).ok()?, GlyphId::NOTDEF))
                .unwrap_or_default(),
        }
    }
}

impl Glyph {
    /// `index` picks a font from a collection. `None` when it has no outline for the character.
    pub fn of(font_file: &[u8], index: u32, character: char) -> Option<Self> {
        let font = FontRef::from_index(font_file, index).ok()?;
        Self::numbered(&font, font.charmap().map(character)?)
            .filter(|glyph| glyph.outline.is_some() || character == ' ')
    }

    fn numbered(font: &FontRef, id: GlyphId) -> Option<Self> {
        let (size, location) = (Size::unscaled(), LocationRef::default());
        let mut tracer = Tracer(PathBuilder::new());
        font.outline_glyphs().get(id)?.draw((size, location), &mut tracer).ok()?;
        let unit = 1.0 / f32::from(font.metrics(size, location).units_per_em.max(1));
        Some(Self {
            outline: tracer.0.finish().and_then(|path| path.transform(tiny_skia::Transform::from_scale(unit, -unit))),
            advance: font.glyph_metrics(size, location).advance_width(id)? * unit,
        })
    }
}

struct Tracer(PathBuilder);

impl OutlinePen for Tracer {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x0: f32, y0: f32, x: f32, y: f32) {
        self.0.quad_to(x0, y0, x, y);
    }

    fn curve_to(&mut self, x0: f32, y0: f32, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.cubic_to(x0, y0, x1, y1, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
