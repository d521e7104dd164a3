//! A page laid out on its paper: where everything is, and how far it reaches.
//!
//! On a sheet x = 0 is the middle of the paper and y = 0 its top, whichever version the page is of.

use hayro::hayro_syntax::Pdf;
use tiny_skia::Transform;

use crate::draw::pdf::size_of;
use crate::geometry::apply;
use crate::page::{Group, Item, Picture};
use crate::text::layout::Layout;
use crate::{Colour, OtherFonts, Page, Rect, Stroke};

const SCREEN: (f32, f32) = (1404.0, 1872.0);
/// Around what lies beyond the paper.
const MARGIN: f32 = 24.0;
/// How much of a slice the next one repeats, so that no line of writing is only ever seen cut in two.
const OVERLAP: f32 = 0.08;

#[derive(Clone, Copy)]
pub enum Paper<'a> {
    /// By the tablet's name for it, such as `P Lines small`.
    Template(&'a str),
    /// A page of it, from 0.
    Pdf(&'a Pdf, usize),
}

/// What the page's own file does not hold.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub paper: Paper<'a>,
    pub is_landscape: bool,
    pub fonts: &'a dyn OtherFonts,
    /// A picture's file, by its name. The name comes from the page, and may be anything.
    pub pictures: &'a dyn Fn(&str) -> Option<Vec<u8>>,
}

impl Default for Surroundings<'_> {
    fn default() -> Self {
        Self { paper: Paper::Template(""), is_landscape: false, fonts: &(), pictures: &|_| None }
    }
}

pub struct Sheet<'a> {
    pub(crate) surroundings: Surroundings<'a>,
    pub(crate) paper: Rect,
    pub(crate) text: Option<Layout>,
    pub(crate) highlights: Vec<(Colour, Vec<Rect>)>,
    pub(crate) pictures: Vec<(&'a Picture, Transform)>,
    /// The strokes of each visible layer.
    pub(crate) layers: Vec<Vec<Placed<'a>>>,
    bounds: Rect,
    pub warnings: Vec<String>,
}

pub(crate) struct Placed<'a> {
    pub stroke: &'a Stroke,
    pub place: Transform,
    pub bounds: Rect,
}

impl<'a> Sheet<'a> {
    pub fn new(page: &'a Page, mut surroundings: Surroundings<'a>) -> Self {
        let mut warnings = Vec::new();
        let (short, long) = page.paper.unwrap_or(SCREEN);
        let mut size = if surroundings.is_landscape { (long, short) } else { (short, long) };
        if let Paper::Pdf(pdf, index) = surroundings.paper {
            match size_of(pdf, index) {
                Some(own) => size = own,
                None => {
                    warnings.push(format!("The PDF has no page {}, so the ink is on blank paper.", index + 1));
                    surroundings.paper = Paper::Template("");
                }
            }
        }
        let paper = Rect::new(-size.0 / 2.0, 0.0, size.0, size.1);
        let text = page.text.as_ref().map(|text| Layout::of(text, surroundings.fonts));
        let (highlights, pictures, layers) = Default::default();
        let mut sheet = Self { surroundings, paper, text, highlights, pictures, layers, bounds: paper, warnings };
        let place = if page.is_legacy { from_screen(paper) } else { Transform::identity() };
        for layer in &page.layers {
            let mut strokes = Vec::new();
            sheet.place(page, layer, place, &mut strokes);
            sheet.layers.push(strokes);
        }
        sheet.bounds = sheet.measure();
        sheet
    }

    /// The paper, and all that lies beyond it.
    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// From the top down, in overlapping parts of about a page's shape. An ordinary page is one slice.
    pub fn slices(&self) -> Vec<Rect> {
        let (width, height) = (self.bounds.width(), self.bounds.height());
        let shape = (self.paper.height() / self.paper.width()).clamp(1.0, 1.8);
        if height <= width * shape * 1.2 {
            return vec![self.bounds];
        }
        let slice = width * shape;
        let steps = ((height - slice) / (slice * (1.0 - OVERLAP))).ceil();
        let top = |step| self.bounds.top + (height - slice) * step as f32 / steps;
        (0..=steps as usize).map(|step| Rect::new(self.bounds.left, top(step), width, slice)).collect()
    }

    fn place(&mut self, page: &Page, group: &'a Group, mut place: Transform, strokes: &mut Vec<Placed<'a>>) {
        if group.is_hidden {
            return;
        }
        if let Some(anchor) = group.anchor {
            let baseline = self.text.as_ref().zip(page.text.as_ref()).map_or(0.0, |(layout, text)| {
                layout.baseline_of(text, anchor.character).unwrap_or_else(|| {
                    let warning = "Some ink is tied to text that is gone, so it may be out of place.".to_owned();
                    self.warnings.extend(Some(warning).filter(|warning| !self.warnings.contains(warning)));
                    layout.lines[0].baseline
                })
            });
            place = place.pre_translate(anchor.x, baseline);
        }
        for item in &group.items {
            match item {
                Item::Group(inner) => self.place(page, inner, place, strokes),
                Item::Picture(picture) => self.pictures.push((picture, place)),
                Item::Stroke(stroke) => {
                    let dots = stroke.points.iter().map(|point| Rect::around(point.x, point.y, point.width / 2.0));
                    let bounds = dots.reduce(Rect::union).map(|bounds| bounds.moved_by(place));
                    strokes.extend(bounds.filter(Rect::is_in_reach).map(|bounds| Placed { stroke, place, bounds }));
                }
                Item::Highlight(highlight) => {
                    // Over typed text it follows the letters as they are drawn here, in another font than the tablet's.
                    let over_text = || {
                        let start = page.text.as_ref()?.offset_of(highlight.first?)?;
                        Some(self.text.as_ref()?.rects_of(start..start + highlight.text.chars().count()))
                    };
                    let stored =
                        || highlight.rects.iter().map(|rect| rect.moved_by(place)).filter(Rect::is_in_reach).collect();
                    self.highlights.push((highlight.colour, over_text().unwrap_or_else(stored)));
                }
            }
        }
    }

    fn measure(&self) -> Rect {
        let ink =
            self.layers.iter().flatten().filter(|placed| placed.stroke.pen.leaves_ink()).map(|placed| placed.bounds);
        let lines = self.text.iter().flat_map(|layout| &layout.lines).filter_map(|line| line.rect(0..usize::MAX));
        let highlights = self.highlights.iter().flat_map(|(_, rects)| rects.iter().copied());
        let corners =
            self.pictures.iter().flat_map(|(picture, place)| picture.corners.map(|(x, y)| apply(*place, x, y)));
        let all = ink.chain(lines).chain(highlights).chain(corners.map(|(x, y)| Rect::around(x, y, 0.0)));
        let reach = all.filter(Rect::is_in_reach).fold(self.paper, Rect::union);
        // Whole units, so that a PDF's pixels fall where they would on its own page.
        let beyond = |by: f32| if by > 0.0 { (by + MARGIN).ceil() } else { 0.0 };
        let Rect { left, top, right, bottom } = self.paper;
        Rect {
            left: left - beyond(left - reach.left),
            top: top - beyond(top - reach.top),
            right: right + beyond(reach.right - right),
            bottom: bottom + beyond(reach.bottom - bottom),
        }
    }
}

/// Old pages hold screen positions. The paper was fitted into the screen, which was turned for a wide page.
fn from_screen(paper: Rect) -> Transform {
    let (turn, screen) = match paper.width() > paper.height() {
        true => (Transform::from_row(0.0, 1.0, -1.0, 0.0, SCREEN.1, 0.0), (SCREEN.1, SCREEN.0)),
        false => (Transform::identity(), SCREEN),
    };
    let scale = (paper.width() / screen.0).max(paper.height() / screen.1);
    turn.post_scale(scale, scale).post_translate(paper.left, 0.0)
}
