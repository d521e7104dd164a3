//! Versions 3 and 5: layers of strokes, one after another.

use super::bytes::{Bytes, Damage, Read};
use super::items::{WIDE_POINT, wide_points};
use crate::page::{Group, Item};
use crate::{Colour, Page, Pen, Stroke};

/// Empty layers cost four bytes each, so their number is bounded by more than the file's size.
const MOST_LAYERS: u32 = 1000;

pub fn read(body: &[u8], is_version_5: bool) -> Page {
    let mut page = Page { is_legacy: true, ..Page::default() };
    if read_layers(Bytes(body), is_version_5, &mut page.layers).is_err() {
        page.warnings.push(format!("The page is cut short or damaged after {} strokes.", page.stroke_count()));
    }
    page
}

fn read_layers(mut bytes: Bytes, is_version_5: bool, layers: &mut Vec<Group>) -> Read<()> {
    for _ in 0..bytes.u32()?.min(MOST_LAYERS) {
        let layer = layers.push_mut(Group::default());
        for _ in 0..bytes.u32()? {
            let (pen, colour) = (Pen(bytes.u32()?), Colour::numbered(bytes.u32()?));
            bytes.take(if is_version_5 { 12 } else { 8 })?;
            let length = (bytes.u32()? as usize).checked_mul(WIDE_POINT).ok_or(Damage)?;
            layer.items.push(Item::Stroke(Stroke { pen, colour, points: wide_points(bytes.take(length)?)? }));
        }
    }
    Ok(())
}
