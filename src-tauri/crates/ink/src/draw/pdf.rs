//! The PDF page under the ink.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hayro::hayro_interpret::InterpreterSettings;
use hayro::hayro_interpret::util::TransformExt;
use hayro::hayro_syntax::Pdf;
use hayro::kurbo::Affine;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::{PixmapMut, RasterizerSettings, RenderContext, Resources, TargetInit};
use hayro::{RenderCache, RenderSettings};

use super::Canvas;
use crate::Rect;

/// On every model, whatever its screen has.
const UNITS_PER_POINT: f32 = 227.0 / 72.0;

/// Of the crop box after rotation, which is what the tablet shows.
pub(crate) fn size_of(pdf: &Pdf, index: usize) -> Option<(f32, f32)> {
    let (width, height) = pdf.pages().get(index)?.render_dimensions();
    let size = (width * UNITS_PER_POINT, height * UNITS_PER_POINT);
    [size.0, size.1].iter().all(|side| (1.0..1e6).contains(side)).then_some(size)
}

impl Canvas {
    /// It goes first, since it clears the canvas.
    pub(super) fn pdf(&mut self, pdf: &Pdf, index: usize, paper: Rect) -> Result<(), String> {
        let (width, height) = (self.pixmap.width() as u16, self.pixmap.height() as u16);
        let view = self.view.pre_translate(paper.left, paper.top).pre_scale(UNITS_PER_POINT, UNITS_PER_POINT);
        let view = Affine::new([view.sx, 0.0, 0.0, view.sy, view.tx, view.ty].map(f64::from));
        let draw = AssertUnwindSafe(|| {
            let page = pdf.pages().get(index)?;
            let mut context = RenderContext::new(width, height);
            let settings = RenderSettings { hinting: false, ..RenderSettings::default() };
            let transform = view * page.initial_transform(true).to_kurbo();
            hayro::render_into(
                page,
                &RenderCache::new(),
                &InterpreterSettings::default(),
                &settings,
                &mut context,
                transform,
            );
            context.flush();
            let target = PixmapMut::new(width, height, self.pixmap.data_mut())?;
            let on_white = RasterizerSettings { target_init: TargetInit::Clear(WHITE), ..Default::default() };
            context.render_with(target, &mut Resources::default(), on_white);
            Some(())
        });
        // A PDF comes from anywhere, and the ink on it is worth having even when it defeats the renderer.
        if catch_unwind(draw).ok().flatten().is_none() {
            self.pixmap.fill(tiny_skia::Color::WHITE);
            return Err(format!("Page {} of the PDF could not be drawn, so the ink is on blank paper.", index + 1));
        }
        Ok(())
    }
}
