//! reMarkable pages: bytes in, text and pixels out. No I/O.
//!
//! [`read`] turns a `.rm` file into a [`Page`]. A [`Sheet`] lays that out on its paper or PDF page, and draws it.
//! Lengths are page units, of which the tablet has 227 to the inch.

mod draw;
mod geometry;
mod page;
mod pen;
mod read;
mod sheet;
#[cfg(test)]
mod tests;
mod text;
pub mod write;

pub use self::draw::raster::{Raster, RasterError, thumbnail};
pub use self::geometry::Rect;
pub use self::page::{Highlight, Page, Point, Stroke};
pub use self::pen::{Colour, Pen};
pub use self::read::{ReadError, SIGNATURE, is_cut_short, read, substance};
pub use self::sheet::{Paper, Sheet, Surroundings};
pub use self::text::fonts::{Glyph, OtherFonts};
pub use self::text::{Style, Text};
