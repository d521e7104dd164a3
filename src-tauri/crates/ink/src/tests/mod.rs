//! Pages that are written here, read back and drawn. The tablet's own files are tested in `tests/programs`.

mod damage;
mod drawing;
mod over_pdf;
mod typed;

use crate::{Colour, Page, Pen, Point, Raster, Rect, Sheet, Stroke, Surroundings};

const WHITE: [u8; 3] = [255; 3];
const BLACK: [u8; 3] = [0; 3];

fn stroke(pen: Pen, colour: Colour, width: f32, places: &[(f32, f32)]) -> Stroke {
    Stroke { pen, colour, points: places.iter().map(|&(x, y)| Point { x, y, width, pressure: 1.0 }).collect() }
}

/// A page at one pixel to the unit, asked in the sheet's terms.
struct Drawn {
    raster: Raster,
    bounds: Rect,
}

impl Drawn {
    fn of(file: &[u8]) -> Self {
        Self::among(&crate::read(file).unwrap(), Surroundings::default())
    }

    fn among(page: &Page, surroundings: Surroundings) -> Self {
        let sheet = Sheet::new(page, surroundings);
        Self { raster: sheet.draw(sheet.bounds(), 1.0).unwrap(), bounds: sheet.bounds() }
    }

    fn at(&self, x: f32, y: f32) -> [u8; 3] {
        let pixel = self.raster.pixmap.pixel((x - self.bounds.left) as u32, (y - self.bounds.top) as u32).unwrap();
        [pixel.red(), pixel.green(), pixel.blue()]
    }

    /// The box around the pixels of this colour.
    fn extent(&self, colour: [u8; 3]) -> Rect {
        let width = self.raster.width() as usize;
        let pixels = self.raster.pixmap.data().as_chunks::<4>().0.iter().enumerate();
        let dot = |index: usize| {
            Rect::new((index % width) as f32 + self.bounds.left, (index / width) as f32 + self.bounds.top, 1.0, 1.0)
        };
        pixels.filter(|(_, pixel)| pixel[..3] == colour).map(|(index, _)| dot(index)).reduce(Rect::union).unwrap()
    }
}
