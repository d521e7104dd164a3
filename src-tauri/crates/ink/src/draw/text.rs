//! Typed lines, with their bullets, boxes and numbers.

use tiny_skia::{FillRule, PathBuilder, Stroke};

use super::{Canvas, solid};
use crate::Style;
use crate::text::layout::{INDENT, Line};

const BLACK: [u8; 3] = [0; 3];
const TICKED: [u8; 3] = [110; 3];

impl Canvas {
    pub(super) fn line(&mut self, line: &Line) {
        if line.baseline + line.size < self.region.top || line.baseline - 2.0 * line.size > self.region.bottom {
            return;
        }
        let is_ticked = matches!(line.style, Style::Checkbox { is_ticked: true, .. });
        let paint = solid(if is_ticked { TICKED } else { BLACK });
        let origin = self.view.pre_translate(line.left, line.baseline);
        for letter in line.letters.iter().chain(line.label.iter().flatten()) {
            let Some(outline) = &letter.glyph.outline else { continue };
            // Scaled first, since the rasteriser takes a shape of size 1 for too small to stroke.
            let Some(outline) = outline.clone().transform(tiny_skia::Transform::from_scale(line.size, line.size))
            else {
                continue;
            };
            let place = origin.pre_translate(letter.x, 0.0);
            self.pixmap.fill_path(&outline, &paint, FillRule::Winding, place, None);
            if letter.is_thickened {
                self.pixmap.stroke_path(&outline, &paint, &Stroke { width: 2.0, ..Stroke::default() }, place, None);
            }
        }

        let (mut marks, x, y) = (PathBuilder::new(), 14.0 - INDENT, -11.0);
        let mut trace = |points: &[(f32, f32)]| {
            marks.move_to(points[0].0, points[0].1);
            points[1..].iter().for_each(|(x, y)| marks.line_to(*x, *y));
        };
        if is_ticked && let Some(words) = line.rect(0..usize::MAX) {
            trace(&[(0.0, y + 2.0), (words.right - line.left, y + 2.0)]);
        }
        let mut width = 2.0;
        match line.style {
            _ if line.label.is_none() => {}
            Style::Checkbox { .. } => {
                let (left, top, right, bottom) = (x - 12.0, y - 12.0, x + 12.0, y + 12.0);
                trace(&[(x, top), (right, top), (right, bottom), (left, bottom), (left, top), (x, top)]);
                if is_ticked {
                    trace(&[(x - 7.0, y), (x - 2.0, y + 6.0), (x + 8.0, y - 7.0)]);
                }
            }
            Style::Bullet { depth: 0 } => {
                width = 5.0;
                marks.push_circle(x, y, 2.5);
            }
            Style::Bullet { .. } => marks.push_circle(x, y, 4.5),
            _ => {}
        }
        if let Some(marks) = marks.finish() {
            self.pixmap.stroke_path(&marks, &paint, &Stroke { width, ..Stroke::default() }, origin, None);
        }
    }
}
