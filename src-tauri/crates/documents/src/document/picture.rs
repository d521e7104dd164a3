//! A picture as a model can take it: upright, and small enough.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};
use serde::{Deserialize, Serialize};

use super::DAMAGED;

pub(super) const OTHER_FORMAT: &str = "only PNG, JPEG, GIF, WebP and BMP pictures can be shown";
const TOO_LARGE: &str = "it has over 120 million pixels";
const MOST_PIXELS: u64 = 120_000_000;
/// Models scale down what is larger.
const LONGEST_SIDE: u32 = 1568;
/// As base64 this stays under the 1 MB that Claude Desktop takes of one answer.
const MOST_BYTES: usize = 700_000;
/// Each is tried in turn, until the picture fits.
const JPEG_QUALITIES: [u8; 4] = [85, 65, 40, 10];

#[derive(Debug, Serialize, Deserialize)]
pub struct Picture {
    pub media_type: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Of the upright original.
    pub width: u32,
    pub height: u32,
}

pub(super) fn read(file: Vec<u8>, format: ImageFormat) -> Result<Picture, &'static str> {
    let mut decoder = ImageReader::with_format(Cursor::new(&file), format).into_decoder().map_err(cause)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MOST_PIXELS {
        return Err(TOO_LARGE);
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    // Even one that needs no change is decoded, since a model's API refuses a whole conversation over a broken picture.
    let mut pixels = DynamicImage::from_decoder(decoder).map_err(cause)?;
    let fits = width.max(height) <= LONGEST_SIDE;
    let is_taken = matches!(format, ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP);
    if is_taken && fits && file.len() <= MOST_BYTES && orientation == Orientation::NoTransforms {
        return Ok(Picture { media_type: format.to_mime_type().into(), bytes: file, width, height });
    }
    if !fits {
        pixels = pixels.resize(LONGEST_SIDE, LONGEST_SIDE, FilterType::Triangle);
    }
    pixels.apply_orientation(orientation);
    let (format, bytes) = encode(&on_white(pixels), format == ImageFormat::Jpeg)?;
    let is_turned = matches!(
        orientation,
        Orientation::Rotate90 | Orientation::Rotate270 | Orientation::Rotate90FlipH | Orientation::Rotate270FlipH
    );
    let (width, height) = if is_turned { (height, width) } else { (width, height) };
    Ok(Picture { media_type: format.to_mime_type().into(), bytes, width, height })
}

fn cause(error: ImageError) -> &'static str {
    match error {
        ImageError::Unsupported(_) => OTHER_FORMAT,
        ImageError::Limits(_) => TOO_LARGE,
        _ => DAMAGED,
    }
}

/// JPEG has no transparency, and without it black writing on a clear ground would be black on black.
fn on_white(pixels: DynamicImage) -> RgbImage {
    if !pixels.has_alpha() {
        return pixels.into_rgb8();
    }
    let clear = pixels.into_rgba8();
    RgbImage::from_fn(clear.width(), clear.height(), |x, y| {
        let [red, green, blue, alpha] = clear.get_pixel(x, y).0.map(u16::from);
        Rgb([red, green, blue].map(|colour| (255 - (255 - colour) * alpha / 255) as u8))
    })
}

/// PNG where it fits, since it keeps a screenshot's small print sharp.
fn encode(pixels: &RgbImage, is_photo: bool) -> Result<(ImageFormat, Vec<u8>), &'static str> {
    let mut bytes = Vec::new();
    if !is_photo {
        pixels.write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png).map_err(cause)?;
        if bytes.len() <= MOST_BYTES {
            return Ok((ImageFormat::Png, bytes));
        }
    }
    for quality in JPEG_QUALITIES {
        bytes.clear();
        JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(pixels).map_err(cause)?;
        if bytes.len() <= MOST_BYTES {
            break;
        }
    }
    Ok((ImageFormat::Jpeg, bytes))
}
