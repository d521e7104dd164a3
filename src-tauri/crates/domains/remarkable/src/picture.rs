//! A document's page as a PNG, at the size that its reader needs.

use std::path::PathBuf;

use salver_core::{Error, Result};
use salver_documents::{Job, Limits, Refusal, pdf};
use salver_ink::{Paper, Rect, Sheet, Surroundings};
use serde::{Deserialize, Serialize};

use super::fonts::SystemFonts;
use super::library::leaf::PageFiles;
use super::library::pdf::PdfFile;
use super::library::{Document, picture_file};

/// Claude shrinks a picture with a longer side or more pixels, so sending them only costs time.
const MODEL_SIDE: f32 = 1568.0;
const MODEL_PIXELS: f32 = 1_150_000.0;
const THUMBNAIL_WIDTH: u32 = 320;
/// The largest picture has 40 million pixels, in three colours.
const LIMITS: Limits = Limits { answer_mib: 128, ..Limits::seconds(30) };

#[derive(Clone, Copy, Serialize, Deserialize)]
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

#[derive(Serialize, Deserialize)]
pub struct Picture {
    #[serde(with = "serde_bytes")]
    pub png: Vec<u8>,
    pub width: u32,
    pub height: u32,
    pub slices: usize,
    /// What could not be read or drawn.
    pub warnings: Vec<String>,
    /// Something was left out for being past the limits, which on a less busy machine it may not be.
    pub was_cut_off: bool,
}

impl Document {
    pub fn draw(&self, index: usize, framing: Framing) -> Result<Picture> {
        let entry = &self.pages[index];
        let pdf = entry.pdf_page.map(|number| self.pdf().map(|file| (file, number))).transpose();
        let job = DrawPage {
            files: self.page_files(index),
            pictures: self.pictures_folder(index),
            pdf: pdf.clone().ok().flatten(),
            template: entry.template.clone().unwrap_or_default(),
            is_landscape: self.is_landscape,
            framing,
        };
        let mut picture = job.draw_what_it_can()?;
        picture.warnings.extend(pdf.err().map(|problem| format!("{problem} The ink is on blank paper.")));
        Ok(picture)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DrawPage {
    files: PageFiles,
    /// The folder that has them.
    pictures: Option<PathBuf>,
    /// With its page, from 0.
    pdf: Option<(PdfFile, usize)>,
    template: String,
    is_landscape: bool,
    framing: Framing,
}

impl DrawPage {
    /// A page that is in no document.
    pub(super) fn alone(files: PageFiles, pictures: PathBuf, framing: Framing) -> Self {
        Self { files, pictures: Some(pictures), pdf: None, template: String::new(), is_landscape: false, framing }
    }

    /// Blocks. When it is refused, the PDF is left out, then the pictures, and then the ink, with a warning.
    pub(super) fn draw_what_it_can(mut self) -> Result<Picture> {
        let mut left_out = None::<(String, Refusal)>;
        loop {
            let refusal = match salver_documents::run(self.clone())? {
                Ok(picture) => {
                    let mut picture = picture?;
                    picture.was_cut_off = left_out.as_ref().is_some_and(|(_, refusal)| refusal.is_past_limits());
                    picture.warnings.extend(left_out.map(|(warning, _)| warning));
                    return Ok(picture);
                }
                Err(refusal) => refusal,
            };
            let warning = if let Some((file, index)) = self.pdf.take() {
                file.note(&refusal);
                format!("Page {} of the PDF cannot be drawn: {refusal}. The ink is on blank paper.", index + 1)
            } else if self.pictures.take().is_some_and(|folder| folder.exists()) {
                format!("The page cannot be drawn whole: {refusal}. Only its ink and text are shown.")
            } else if std::mem::take(&mut self.files).paths().next().is_some() {
                format!("The page cannot be drawn: {refusal}. It is shown blank.")
            } else {
                return Err(Error::conflict(format!("The page cannot be drawn: {refusal}.")));
            };
            left_out = Some((warning, refusal));
        }
    }
}

impl Job for DrawPage {
    type Answer = Result<Picture>;

    fn limits(&self) -> Limits {
        LIMITS
    }

    fn work(self) -> Result<Self::Answer, String> {
        let Some((file, index)) = &self.pdf else { return Ok(draw(&self, Paper::Template(&self.template))) };
        file.with(|pdf| {
            // The reading of text counts its steps, and so gives up on an endless page long before the time is over.
            if *index < pdf.pages().len() && pdf::page_text(pdf, *index).is_none() {
                return Err("it is damaged, or too intricate".into());
            }
            Ok(draw(&self, Paper::Pdf(pdf, *index)))
        })?
    }
}

/// The thumbnail of an exported picture, which anything may have changed since.
#[derive(Serialize, Deserialize)]
pub struct Shrink(#[serde(with = "serde_bytes")] pub(super) Vec<u8>);

impl Job for Shrink {
    type Answer = serde_bytes::ByteBuf;

    fn limits(&self) -> Limits {
        LIMITS
    }

    fn work(self) -> Result<Self::Answer, String> {
        salver_ink::thumbnail(&self.0, THUMBNAIL_WIDTH).map(Into::into).map_err(|cause| cause.to_string())
    }
}

fn draw(job: &DrawPage, paper: Paper) -> Result<Picture> {
    let ((page, _), is_landscape) = (job.files.parse(), job.is_landscape);
    let pictures = |name: &str| std::fs::read(picture_file(job.pictures.as_ref()?, name)?).ok();
    let sheet = Sheet::new(&page, Surroundings { paper, is_landscape, fonts: &SystemFonts, pictures: &pictures });
    let (whole, slices) = (sheet.bounds(), sheet.slices());
    let (region, scale) = match job.framing {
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
    let png = raster.into_png().map_err(Error::internal)?;
    Ok(Picture { png, width, height, slices: slices.len(), warnings, was_cut_off: false })
}

fn model_scale(region: &Rect) -> f32 {
    let (width, height) = (region.width(), region.height());
    // Sides are rounded, which must not take it over the limit.
    (0.998 * MODEL_PIXELS / (width * height)).sqrt().min(MODEL_SIDE / width.max(height)).min(1.0)
}
