//! Painting a sheet: paper, pictures, typed text, highlights, and then each layer's ink.

mod coverage;
pub(crate) mod pdf;
mod pictures;
pub(crate) mod raster;
mod strokes;
mod template;
mod text;

use tiny_skia::{BlendMode, FillRule, Paint, PathBuilder, Pixmap, Transform};

use self::raster::{Raster, RasterError};
use crate::{Paper, Rect, Sheet};

/// 160 MB while it is drawn.
const MOST_PIXELS: f32 = 40e6;
/// Viewers refuse longer sides.
const LONGEST_SIDE: f32 = 32_000.0;

/// Opaque pixels, and the part of the sheet that they show.
struct Canvas {
    pixmap: Pixmap,
    region: Rect,
    /// From the sheet to pixels.
    view: Transform,
}

impl Sheet<'_> {
    /// `scale` is pixels to the unit. It is lowered for a region that would have too many.
    pub fn draw(&self, region: Rect, scale: f32) -> Result<Raster, RasterError> {
        let (width, height) = (region.width(), region.height());
        let scale = scale.min((MOST_PIXELS / (width * height)).sqrt()).min(LONGEST_SIDE / width.max(height));
        let [width, height] = [width, height].map(|side| (side * scale).round().max(1.0) as u32);
        let size = tiny_skia::IntSize::from_wh(width, height).ok_or(RasterError::Size)?;
        let white = vec![u8::MAX; width as usize * height as usize * 4];
        let view = Transform::from_translate(-region.left, -region.top).post_scale(scale, scale);
        let mut canvas = Canvas { pixmap: Pixmap::from_vec(white, size).ok_or(RasterError::Size)?, region, view };

        let mut warnings = Vec::new();
        match self.surroundings.paper {
            Paper::Template(name) => canvas.template(name, self.paper),
            Paper::Pdf(pdf, index) => warnings.extend(canvas.pdf(pdf, index, self.paper).err()),
        }
        for (picture, place) in &self.pictures {
            warnings.extend(canvas.picture(picture, *place, self.surroundings.pictures).err());
        }
        self.text.iter().flat_map(|layout| &layout.lines).for_each(|line| canvas.line(line));
        for (colour, rects) in &self.highlights {
            canvas.highlight(colour.as_highlight(), rects);
        }
        warnings.extend(canvas.layers(&self.layers).err());
        warnings.dedup();
        Ok(Raster { pixmap: canvas.pixmap, warnings })
    }
}

impl Canvas {
    /// As one shape, so that its lines do not darken where they overlap.
    fn highlight(&mut self, colour: [u8; 3], rects: &[Rect]) {
        let mut shape = PathBuilder::new();
        rects
            .iter()
            .filter_map(|rect| rect.intersection(self.region)?.to_skia())
            .for_each(|rect| shape.push_rect(rect));
        if let Some(shape) = shape.finish() {
            let paint = Paint { blend_mode: BlendMode::Multiply, ..solid(colour) };
            self.pixmap.fill_path(&shape, &paint, FillRule::Winding, self.view, None);
        }
    }
}

fn solid([red, green, blue]: [u8; 3]) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}
