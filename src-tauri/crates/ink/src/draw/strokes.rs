//! Ink: what each pen does to the pixels that it covers.

use tiny_skia::{FillRule, FilterQuality, Paint, PathBuilder, Pattern, Pixmap, SpreadMode, Transform};

use super::Canvas;
use super::coverage::{Coverage, Cut, Dab};
use crate::geometry::apply;
use crate::pen::Nib;
use crate::sheet::Placed;

/// In pixels. A thinner line is drawn this wide, and paler.
const THINNEST_RADIUS: f32 = 0.5;
/// For a shader's stroke that has no opacity of its own.
const SHADE: f32 = 0.25;

impl Canvas {
    pub(super) fn layers(&mut self, layers: &[Vec<Placed>]) -> Result<(), String> {
        let mut coverage = Coverage::new(self.pixmap.width() as usize, self.pixmap.height() as usize);
        for layer in layers {
            let mut strokes: Vec<_> =
                layer.iter().filter(|placed| placed.bounds.intersection(self.region).is_some()).collect();
            // Erasing brings back what lay under the layer, so a PDF and lower layers survive it.
            let erases = |placed: &&Placed| matches!(placed.stroke.pen.nib(), Nib::Eraser | Nib::AreaEraser);
            let under = strokes.iter().any(erases).then(|| self.pixmap.clone());
            coverage.spend(under.as_ref().map_or(0, |under| under.data().len()));
            for between_erasures in strokes.split_mut(erases) {
                between_erasures.sort_by_key(|placed| placed.stroke.pen.nib() != Nib::Highlighter);
            }
            for placed in strokes {
                self.stroke(placed, &mut coverage, under.as_ref());
                if coverage.is_exhausted() {
                    return Err("The page has more ink than can be drawn, so some is left out.".into());
                }
            }
        }
        Ok(())
    }

    fn stroke(&mut self, placed: &Placed, coverage: &mut Coverage, under: Option<&Pixmap>) {
        let (nib, colour) = (placed.stroke.pen.nib(), placed.stroke.colour);
        let (ink, opacity) = colour.as_ink();
        let dabs = self.dabs(placed, opacity);
        match (nib, under) {
            (Nib::Nothing, _) => return,
            (Nib::AreaEraser, Some(under)) => return coverage.spend(self.erase_inside(&dabs, under)),
            _ => cover(coverage, &dabs, nib == Nib::Highlighter),
        }
        // Grain that is finer than a pixel averages out.
        let has_grain = nib == Nib::Pencil && self.view.sx > 0.6;
        let (pixels, _) = self.pixmap.data_mut().as_chunks_mut::<4>();
        let mut lay = |index: usize, amount: u8, onto: &dyn Fn(usize, u8) -> u8| {
            for (channel, value) in pixels[index][..3].iter_mut().enumerate() {
                *value = mix(*value, onto(channel, *value), amount);
            }
        };
        match (nib, under) {
            (Nib::Eraser, Some(under)) => {
                coverage.drain(|index, amount| lay(index, amount, &|channel, _| under.data()[index * 4 + channel]));
            }
            (Nib::Highlighter, _) => {
                let tint = colour.as_highlight();
                coverage.drain(|index, amount| lay(index, amount, &|channel, value| mix(0, value, tint[channel])));
            }
            _ if has_grain => {
                coverage.drain(|index, amount| lay(index, grainy(index, amount), &|channel, _| ink[channel]))
            }
            _ => coverage.drain(|index, amount| lay(index, amount, &|channel, _| ink[channel])),
        }
    }

    fn dabs(&self, Placed { stroke, place, .. }: &Placed, opacity: Option<f32>) -> Vec<Dab> {
        let (view, nib) = (self.view.pre_concat(*place), stroke.pen.nib());
        let scale = view.sx.hypot(view.ky);
        let dab = |point: &crate::Point| {
            let darkness = match nib {
                Nib::Pencil => 0.2 + 0.75 * point.pressure,
                Nib::MechanicalPencil => 0.75,
                Nib::Brush => (0.35 + 1.3 * point.pressure).min(1.0),
                Nib::Shader => opacity.unwrap_or(SHADE),
                _ => 1.0,
            };
            let ((x, y), radius) = (apply(view, point.x, point.y), point.width.max(1.0) * scale / 2.0);
            let drawn = radius.max(THINNEST_RADIUS);
            // Paler by less than it is thinner, so that a thumbnail still shows fine writing.
            Dab { x, y, radius: drawn, darkness: darkness * (radius / drawn).sqrt() }
        };
        stroke.points.iter().map(dab).collect()
    }

    /// Returns about how many pixels it visited.
    fn erase_inside(&mut self, outline: &[Dab], under: &Pixmap) -> usize {
        let mut shape = PathBuilder::new();
        outline.first().inspect(|first| shape.move_to(first.x, first.y));
        outline.iter().skip(1).for_each(|dab| shape.line_to(dab.x, dab.y));
        let Some(shape) = shape.finish() else { return 0 };
        let shader = Pattern::new(under.as_ref(), SpreadMode::Pad, FilterQuality::Nearest, 1.0, Transform::identity());
        self.pixmap.fill_path(
            &shape,
            &Paint { shader, ..Paint::default() },
            FillRule::Winding,
            Transform::identity(),
            None,
        );
        let width = (shape.bounds().width() as usize).min(under.width() as usize);
        (width + outline.len()) * (shape.bounds().height() as usize).min(under.height() as usize)
    }
}

fn cover(coverage: &mut Coverage, dabs: &[Dab], has_flat_ends: bool) {
    if let [dot] = dabs {
        return coverage.add(*dot, *dot, &[]);
    }
    let start = has_flat_ends.then(|| flat_end(dabs.iter())).flatten();
    let end = has_flat_ends.then(|| flat_end(dabs.iter().rev())).flatten();
    for (index, pair) in dabs.windows(2).enumerate() {
        let is_near = |from_end: usize, (count, cut): (usize, Cut)| (from_end < count).then_some(cut);
        let cuts = [start.and_then(|at| is_near(index, at)), end.and_then(|at| is_near(dabs.len() - 2 - index, at))];
        coverage.add(pair[0], pair[1], &cuts.into_iter().flatten().collect::<Vec<_>>());
    }
}

/// The cut at the first dab, and how many pieces lie close enough to stick out past it. A blot keeps its round ends.
fn flat_end<'a>(mut dabs: impl Iterator<Item = &'a Dab>) -> Option<(usize, Cut)> {
    let end = dabs.next()?;
    let (passed, clear) = dabs.enumerate().find(|(_, dab)| dab.distance(end) > end.radius)?;
    let length = clear.distance(end);
    Some((passed + 1, ((end.x, end.y), ((clear.x - end.x) / length, (clear.y - end.y) / length))))
}

fn mix(from: u8, to: u8, amount: u8) -> u8 {
    ((u32::from(from) * u32::from(255 - amount) + u32::from(to) * u32::from(amount) + 127) / 255) as u8
}

/// The paper's tooth: fixed for each pixel, and strongest in the middle tones.
fn grainy(index: usize, amount: u8) -> u8 {
    let hash = (index as u32).wrapping_mul(0x9e37_79b1);
    let tooth = ((hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b) >> 24) as i32 - 128;
    (i32::from(amount) + tooth * i32::from(amount.min(255 - amount)) / 160) as u8
}
