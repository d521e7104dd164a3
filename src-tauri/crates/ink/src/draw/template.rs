//! Lines, grids and dots. The tablet's templates are its maker's artwork, so these only resemble them.

use tiny_skia::Transform;

use super::{Canvas, solid};
use crate::Rect;

const RULE: [u8; 3] = [205; 3];
const DOT: [u8; 3] = [165; 3];
/// Lined paper leaves room for a heading.
const FIRST_RULE: f32 = 156.0;
/// In pixels. Anything closer would only grey the page.
const CLOSEST: f32 = 4.0;

impl Canvas {
    pub(super) fn template(&mut self, name: &str, paper: Rect) {
        let name = name.to_lowercase();
        let has = |words: &[&str]| name.split(' ').any(|word| words.contains(&word));
        let size = if has(&["small", "s"]) { 0 } else { 1 + usize::from(has(&["large", "l"])) };
        if has(&["dots", "dotted"]) {
            let step = [39.0, 58.5, 78.0][size];
            let (columns, rows) = (self.columns(paper.left, step), self.rows(0.0, step, f32::MIN));
            let side = (3.0 * self.view.sx).round().max(1.0);
            for (x, y) in rows.iter().flat_map(|y| columns.iter().map(move |x| (*x, *y))) {
                self.pixels(Rect::new(x, y, side, side), DOT);
            }
        } else if has(&["grid", "squared", "checkered"]) {
            let step = [52.0, 78.0, 104.0][size];
            self.rules(self.columns(paper.left, step), self.rows(0.0, step, f32::MIN));
        } else if has(&["lines", "lined", "ruled", "margin", "college", "legal"]) {
            self.rules(Vec::new(), self.rows(FIRST_RULE, [52.0, 70.0, 88.0][size], FIRST_RULE));
        }
    }

    fn columns(&self, origin: f32, step: f32) -> Vec<f32> {
        let Rect { left, right, .. } = self.region;
        self.marks(origin, step, left..right).map(|x| (x * self.view.sx + self.view.tx).floor()).collect()
    }

    fn rows(&self, origin: f32, step: f32, from: f32) -> Vec<f32> {
        let Rect { top, bottom, .. } = self.region;
        self.marks(origin, step, top.max(from)..bottom).map(|y| (y * self.view.sy + self.view.ty).floor()).collect()
    }

    fn marks(&self, origin: f32, step: f32, span: std::ops::Range<f32>) -> impl Iterator<Item = f32> {
        let [first, end] = [span.start, span.end].map(|edge| ((edge - origin) / step).ceil() as i32);
        let end = if step * self.view.sx < CLOSEST { first } else { end };
        (first..end).map(move |index| origin + index as f32 * step)
    }

    fn rules(&mut self, columns: Vec<f32>, rows: Vec<f32>) {
        let (width, height) = (self.pixmap.width() as f32, self.pixmap.height() as f32);
        let thickness = self.view.sx.round().max(1.0);
        columns.into_iter().for_each(|x| self.pixels(Rect::new(x, 0.0, thickness, height), RULE));
        rows.into_iter().for_each(|y| self.pixels(Rect::new(0.0, y, width, thickness), RULE));
    }

    /// Whole pixels, which keeps every rule alike and the PNG small.
    fn pixels(&mut self, rect: Rect, colour: [u8; 3]) {
        let paint = tiny_skia::Paint { anti_alias: false, ..solid(colour) };
        rect.to_skia().inspect(|rect| self.pixmap.fill_rect(*rect, &paint, Transform::identity(), None));
    }
}
