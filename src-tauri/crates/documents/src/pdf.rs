//! The text of a PDF's pages, in the order in which it is drawn.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::LoadPdfError;
pub use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, interpret_page,
};

use crate::document::{Document, LOCKED, Part};

pub(crate) const NO_PDF: &str = "it is damaged, or is not a PDF";
/// No page is begun after this, so that a long file gives its first pages and not a refusal.
const LAST_PAGE_BEGUN: Duration = Duration::from_secs(20);
/// Glyphs are measured in thousandths of the font's size.
const EM: f64 = 1000.0;
/// A PDF need not hold spaces: a gap this wide is one.
const WORD_GAP: f64 = 0.15 * EM;
/// More than a superscript is raised by.
const LINE_GAP: f64 = 0.6 * EM;
/// Of drawing, on one page. A few forms that each repeat the next can ask for billions.
const MOST_STEPS: u32 = 1_000_000;

/// A page that cannot be read costs only itself.
pub(crate) fn read(file: Vec<u8>) -> Result<Document, &'static str> {
    let deadline = Instant::now() + LAST_PAGE_BEGUN;
    let (pdf, cache) = (open(file)?, InterpreterCache::new());
    let (total, mut parts, mut broken, mut notes) = (pdf.pages().len(), Vec::new(), Vec::new(), Vec::new());
    for (page, number) in pdf.pages().iter().zip(1..) {
        if Instant::now() > deadline {
            notes.push(format!("The pages from {number} on took too long to read."));
            break;
        }
        match text_of(page, &cache) {
            Some(text) => parts.push(Part::new(format!("Page {number} of {total}"), &without_ligatures(text))),
            None => broken.push(number.to_string()),
        }
    }
    if parts.is_empty() {
        return Err("its pages are damaged, or too intricate");
    }
    if !broken.is_empty() {
        notes.push(format!("These pages are damaged, or too intricate: {}.", broken.join(", ")));
    }
    Ok(Document { note: (!notes.is_empty()).then(|| notes.join(" ")), ..Document::of(parts) })
}

/// Nobody types them into a search.
fn without_ligatures(text: String) -> String {
    let ligatures = [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];
    ligatures.into_iter().fold(text, |text, (ligature, letters)| text.replace(ligature, letters))
}

/// Only for the work of a [`Job`](crate::Job).
pub fn open(file: Vec<u8>) -> Result<Pdf, &'static str> {
    match catch_unwind(|| Pdf::new(file)) {
        Ok(Ok(pdf)) => Ok(pdf),
        Ok(Err(LoadPdfError::Decryption(_))) => Err(LOCKED),
        _ => Err(NO_PDF),
    }
}

/// `index` is from 0. `None` for a page that is not there, cannot be read, or takes too many steps to draw.
pub fn page_text(pdf: &Pdf, index: usize) -> Option<String> {
    text_of(pdf.pages().get(index)?, &InterpreterCache::new())
}

fn text_of<'a>(page: &'a Page<'a>, cache: &InterpreterCache<'a>) -> Option<String> {
    let (width, height) = page.render_dimensions();
    let area = Rect::new(0.0, 0.0, width.into(), height.into());
    let mut context = Context::new(Affine::IDENTITY, area, cache, page.xref(), InterpreterSettings::default());
    let mut typist = Typist::default();
    catch_unwind(AssertUnwindSafe(|| interpret_page(page, &mut context, &mut typist))).ok()?;
    Some(typist.text)
}

#[derive(Default)]
struct Typist {
    text: String,
    /// Where the last glyph stands, and how wide it is.
    last: Option<(Affine, f64)>,
    steps: u32,
}

impl Typist {
    /// Unwinding is the only way to stop the interpreter.
    fn step(&mut self) {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            resume_unwind(Box::new(()));
        }
    }

    fn separate(&mut self, place: Affine) {
        let Some((before, width)) = self.last else { return };
        // Measured along the last glyph's own line, so that turned text reads like any other.
        let step = before.inverse() * (place * Point::ZERO);
        if step.y.abs() > LINE_GAP {
            self.text.push('\n');
        } else if (step.x - width > WORD_GAP || step.x < -EM) && !self.text.ends_with(' ') {
            self.text.push(' ');
        }
    }
}

impl Device<'_> for Typist {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        for glyph in run.glyphs() {
            self.step();
            let place = props.transform * glyph.transform();
            // Text that is both filled and outlined is drawn twice.
            if self.last.is_some_and(|(before, _)| before == place) {
                continue;
            }
            self.separate(place);
            match glyph.as_unicode() {
                Some(BfString::Char(' ')) if self.text.ends_with(' ') => {}
                Some(BfString::Char(letter)) => self.text.push(letter),
                Some(BfString::String(letters)) => self.text.push_str(&letters),
                None => self.text.push(char::REPLACEMENT_CHARACTER),
            }
            let width = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width(),
                Glyph::Type3(drawn) => drawn.advance_width(),
            };
            self.last = Some((place, width.map_or(EM, f64::from)));
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {
        self.step();
    }
    fn push_clip_path(&mut self, _: &ClipPath) {
        self.step();
    }
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'_>>, _: BlendMode) {
        self.step();
    }
    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {
        self.step();
    }
    fn pop_clip(&mut self) {
        self.step();
    }
    fn pop_transparency_group(&mut self) {}
}
