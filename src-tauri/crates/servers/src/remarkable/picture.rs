//! A document's page as a PNG, at the size that its reader needs.

use std::path::PathBuf;

use salver_core::{Error, Result};
use salver_ink::{Page, Paper, Rect, Sheet, Surroundings};

use super::fonts::SystemFonts;
use super::library::Document;

/// Claude shrinks a picture with a longer side or more pixels, so sending them only costs time.
const MODEL_SIDE: f32 = 1568.0;
const MODEL_PIXELS: f32 = 1_150_000.0;
pub const THUMBNAIL_WIDTH: u32 = 320;

#[derive(Clone, Copy)]
pub enum Framing {
    /// One pixel to the unit, or this many pixels wide.
    Whole {
        width: Option<u32>,
    },
    /// From 1.
    ForModel {
        slice: i64,
    },
    Thumbnail,
}

pub struct Picture {
    pub png: Vec<u8>,
    pub width: u32,
    pub height: u32,
    pub slices: usize,
    /// What could not be read or drawn.
    pub warnings: Vec<String>,
}

impl Document {
    pub fn draw(&self, index: usize, page: &Page, framing: Framing) -> Result<Picture> {
        let entry = &self.pages[index];
        let pdf = entry.pdf_page.map(|number| self.pdf_paper(number)).transpose();
        let paper =
            pdf.clone().ok().flatten().unwrap_or(Paper::Template(entry.template.as_deref().unwrap_or_default()));
        let mut picture = draw(page, paper, self.is_landscape, &|name| self.picture_file(index, name), framing)?;
        picture.warnings.extend(pdf.err().map(|problem| format!("{problem} The ink is on blank paper.")));
        Ok(picture)
    }

    /// The renderer cannot be stopped, so a reading that can be goes first.
    fn pdf_paper(&self, index: usize) -> Result<Paper<'_>, String> {
        let pdf = self.pdf()?;
        if index < pdf.pages().len() && salver_pdf::page_text(pdf, index).is_none() {
            return Err(format!("Page {} of the PDF is damaged, or too intricate to draw.", index + 1));
        }
        Ok(Paper::Pdf(pdf, index))
    }
}

pub fn draw(
    page: &Page,
    paper: Paper,
    is_landscape: bool,
    picture_file: &dyn Fn(&str) -> Option<PathBuf>,
    framing: Framing,
) -> Result<Picture> {
    let pictures = |name: &str| std::fs::read(picture_file(name)?).ok();
    let sheet = Sheet::new(page, Surroundings { paper, is_landscape, fonts: &SystemFonts, pictures: &pictures });
    let (whole, slices) = (sheet.bounds(), sheet.slices());
    let (region, scale) = match framing {
        Framing::Whole { width } => (whole, width.map_or(1.0, |width| width as f32 / whole.width())),
        Framing::Thumbnail => (slices[0], THUMBNAIL_WIDTH as f32 / whole.width()),
        Framing::ForModel { slice } => {
            let region =
                usize::try_from(slice).ok().and_then(|slice| slices.get(slice.checked_sub(1)?)).ok_or_else(|| {
                    Error::invalid(format!("There is no slice {slice}. This page's slices are 1 to {}.", slices.len()))
                })?;
            (*region, model_scale(region))
        }
    };
    let raster = sheet.draw(region, scale).map_err(Error::internal)?;
    let warnings = [&page.warnings[..], &sheet.warnings, &raster.warnings].concat();
    let (width, height) = (raster.width(), raster.height());
    Ok(Picture { png: raster.into_png().map_err(Error::internal)?, width, height, slices: slices.len(), warnings })
}

fn model_scale(region: &Rect) -> f32 {
    let (width, height) = (region.width(), region.height());
    // Sides are rounded, which must not take it over the limit.
    (0.998 * MODEL_PIXELS / (width * height)).sqrt().min(MODEL_SIDE / width.max(height)).min(1.0)
}
