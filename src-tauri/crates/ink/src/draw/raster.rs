//! Finished pixels, and PNG.

use image::imageops;
use tiny_skia::Pixmap;

#[derive(Debug, thiserror::Error)]
pub enum RasterError {
    #[error("the picture would have no size")]
    Size,
    #[error("{0}")]
    Encoding(#[from] png::EncodingError),
    #[error("{0}")]
    Decoding(#[from] image::ImageError),
}

pub struct Raster {
    pub(crate) pixmap: Pixmap,
    /// What could not be drawn.
    pub warnings: Vec<String>,
}

impl Raster {
    pub fn width(&self) -> u32 {
        self.pixmap.width()
    }

    pub fn height(&self) -> u32 {
        self.pixmap.height()
    }

    pub fn into_png(self) -> Result<Vec<u8>, RasterError> {
        encode(self.width(), self.height(), self.pixmap.take())
    }
}

/// The top of a PNG, no taller than a page and no wider than `width`.
pub fn thumbnail(png: &[u8], width: u32) -> Result<Vec<u8>, RasterError> {
    let whole = image::load_from_memory(png)?.into_rgba8();
    let top = imageops::crop_imm(&whole, 0, 0, whole.width(), whole.height().min(whole.width() * 3 / 2));
    let (width, (full_width, full_height)) = (width.min(whole.width()), image::GenericImageView::dimensions(&*top));
    let small = imageops::thumbnail(&*top, width, (full_height * width / full_width).max(1));
    encode(small.width(), small.height(), small.into_raw())
}

/// Pages are opaque, and most have no colour: leaving those channels out saves both time and size.
fn encode(width: u32, height: u32, mut rgba: Vec<u8>) -> Result<Vec<u8>, RasterError> {
    let (pixels, _) = rgba.as_chunks::<4>();
    let colour_of =
        |row: &[[u8; 4]]| row.iter().map(|pixel| u32::from_le_bytes(*pixel)).fold(0, |any, p| any | (p ^ p >> 8));
    let is_grey = pixels.chunks(width as usize).all(|row| colour_of(row) & 0xffff == 0);
    let (count, channels) = (pixels.len(), if is_grey { 1 } else { 3 });
    for index in 0..count {
        rgba.copy_within(index * 4..index * 4 + 4, index * channels);
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(if is_grey { png::ColorType::Grayscale } else { png::ColorType::Rgb });
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rgba[..count * channels])?;
    writer.finish()?;
    Ok(file)
}
