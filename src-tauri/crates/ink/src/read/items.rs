//! The values of a page's items: strokes, highlights and pictures.

use super::bytes::{Bytes, Damage, Read};
use crate::geometry::is_in_reach;
use crate::{Colour, Highlight, Pen, Point, Rect, Stroke};

pub const WIDE_POINT: usize = 24;
const PACKED_POINT: usize = 14;
/// Far above the thickest pen and the thickest eraser.
const WIDEST: f32 = 300.0;

pub type PictureKey = [u8; 16];

/// `version` is the block's, and sets the layout of the points.
pub fn stroke(value: Bytes, version: u8) -> Read<Stroke> {
    let packed = value.get(5)?.0;
    Ok(Stroke {
        pen: Pen(value.get(1)?.u32()?),
        colour: Colour { id: value.get(2)?.u32()?, argb: value.optional(8, Bytes::u32) },
        points: if version <= 1 { wide_points(packed)? } else { packed_points(packed)? },
    })
}

pub fn wide_points(packed: &[u8]) -> Read<Vec<Point>> {
    points(packed, WIDE_POINT, |mut bytes| {
        let (x, y, _speed_and_direction) = (bytes.f32()?, bytes.f32()?, bytes.take(8)?);
        Ok(Point { x, y, width: bytes.f32()?, pressure: bytes.f32()? })
    })
}

fn packed_points(packed: &[u8]) -> Read<Vec<Point>> {
    points(packed, PACKED_POINT, |mut bytes| {
        let (x, y, _speed) = (bytes.f32()?, bytes.f32()?, bytes.u16()?);
        let (width, _direction, pressure) = (bytes.u16()?, bytes.u8()?, bytes.u8()?);
        Ok(Point { x, y, width: f32::from(width) / 4.0, pressure: f32::from(pressure) / 255.0 })
    })
}

fn points(packed: &[u8], size: usize, read: impl Fn(Bytes) -> Read<Point>) -> Read<Vec<Point>> {
    if !packed.len().is_multiple_of(size) {
        return Err(Damage);
    }
    let mut points = Vec::with_capacity(packed.len() / size);
    for chunk in packed.chunks_exact(size) {
        let Point { x, y, width, pressure } = read(Bytes(chunk))?;
        if is_in_reach(x, y) && width.is_finite() && pressure.is_finite() {
            points.push(Point { x, y, width: width.clamp(0.0, WIDEST), pressure: pressure.clamp(0.0, 1.0) });
        }
    }
    Ok(points)
}

pub fn highlight(value: Bytes) -> Read<Highlight> {
    Ok(Highlight {
        text: value.get(5)?.text()?.to_owned(),
        colour: Colour { id: value.get(4)?.u32()?, argb: value.optional(10, Bytes::u32) },
        start: value.optional(2, Bytes::u32),
        rects: value.get(6)?.list(|bytes| Ok(Rect::new(bytes.f64()?, bytes.f64()?, bytes.f64()?, bytes.f64()?)))?,
        first: value.optional(7, Bytes::id),
    })
}

/// Which file, and the corners.
pub fn picture(value: Bytes) -> Read<(PictureKey, [(f32, f32); 4])> {
    let numbers = value.get(3)?.list(Bytes::f32)?;
    // Each corner is followed by its place in the picture.
    let corners: Vec<_> = numbers.chunks_exact(4).map(|corner| (corner[0], corner[1])).collect();
    Ok((value.register(1)?.array()?, corners.try_into().map_err(|_| Damage)?))
}

pub fn picture_table(body: Bytes) -> Read<Vec<(PictureKey, String)>> {
    body.get(1)?.list(|list| {
        let (_, mut entry) = list.field()?;
        Ok((entry.array()?, entry.register(1)?.text()?.to_owned()))
    })
}
