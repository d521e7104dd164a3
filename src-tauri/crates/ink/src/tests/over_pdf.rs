use hayro::hayro_syntax::Pdf;

use super::{BLACK, Drawn};
use crate::page::{Group, Item};
use crate::{Colour, Highlight, Page, Paper, Rect, Surroundings};

/// Cropped to 4 × 6 inches. Its one "word" is an inch wide and high, an inch from the left and two from the bottom.
fn pdf(rotation: u32) -> Pdf {
    let file = format!(
        "%PDF-1.4\n1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj\n\
         2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj\n\
         3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /CropBox [100 50 388 482] /Rotate {rotation} \
         /Contents 4 0 R>> endobj\n\
         4 0 obj <</Length 18>> stream\n172 194 72 72 re f\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF"
    );
    Pdf::new(file.into_bytes()).unwrap()
}

#[test]
fn a_highlight_sits_on_its_word_in_all_four_rotations() {
    // In inches from the middle of the shown page's top.
    for (rotation, left, top) in [(0, -1.0, 3.0), (90, -1.0, 1.0), (180, 0.0, 2.0), (270, 0.0, 2.0)] {
        let word = Rect::new(left * 227.0, top * 227.0, 227.0, 227.0);
        let padded = Rect::new(word.left - 5.0, word.top - 5.0, 237.0, 237.0);
        let highlight = Highlight::new("word".into(), Colour::exact(0xff00_ff00), None, vec![padded]);
        let layer = Group { items: vec![Item::Highlight(highlight)], ..Group::default() };
        let (page, pdf) = (Page { layers: vec![layer], ..Page::default() }, pdf(rotation));
        let drawn = Drawn::among(&page, Surroundings { paper: Paper::Pdf(&pdf, 0), ..Surroundings::default() });
        for (found, expected) in [(drawn.extent(BLACK), word), (drawn.extent([0, 255, 0]), padded)] {
            let sides = |rect: Rect| [rect.left, rect.top, rect.right, rect.bottom].map(f32::round);
            assert_eq!(sides(found), sides(expected), "at {rotation}°");
        }
    }
}
