//! The PDF behind a document's pages. Only readers open it.

use std::cell::RefCell;
use std::path::PathBuf;

use salver_core::ids;
use salver_documents::pdf::{self, Pdf};
use salver_documents::{Job, Limits, Refusal};
use serde::{Deserialize, Serialize};

use super::doubts;
use crate::words::Marked;

const LIMITS: Limits = Limits::seconds(20);

#[derive(Clone, Serialize, Deserialize)]
pub struct PdfFile {
    pub path: PathBuf,
    /// New for each opening of the document, so that a reader never answers from an earlier version of the file.
    opening: String,
}

thread_local! {
    /// The last one that this reader opened, since an export asks for one page after another.
    static LAST: RefCell<Option<(String, Pdf)>> = const { RefCell::new(None) };
}

impl PdfFile {
    pub fn at(path: PathBuf) -> Self {
        Self { path, opening: ids::new_id("pdf") }
    }

    /// A file that is merely too heavy is not worth fetching again.
    pub fn note(&self, refusal: &Refusal) {
        if !refusal.is_past_limits() {
            doubts::raise(&self.path);
        }
    }

    /// Only for the work of a job.
    pub fn with<T>(&self, work: impl FnOnce(&Pdf) -> T) -> Result<T, String> {
        let kept = LAST.take().filter(|(opening, _)| *opening == self.opening);
        let pdf = match kept {
            Some((_, pdf)) => pdf,
            None => pdf::open(std::fs::read(&self.path).map_err(|cause| cause.to_string())?)?,
        };
        let done = work(&pdf);
        LAST.set(Some((self.opening.clone(), pdf)));
        Ok(done)
    }
}

#[derive(Serialize, Deserialize)]
pub struct CountPages(pub(super) PdfFile);

impl Job for CountPages {
    type Answer = usize;

    fn limits(&self) -> Limits {
        LIMITS
    }

    fn work(self) -> Result<usize, String> {
        self.0.with(|pdf| pdf.pages().len())
    }
}

/// Highlights of one page, from 0, with the spaces at their line breaks. `None` when its text cannot be read.
#[derive(Serialize, Deserialize)]
pub struct RestoreSpaces(pub PdfFile, pub usize, pub Vec<Marked>);

impl Job for RestoreSpaces {
    type Answer = Option<Vec<Marked>>;

    fn limits(&self) -> Limits {
        LIMITS
    }

    fn work(self) -> Result<Self::Answer, String> {
        let Self(file, index, highlights) = self;
        let printed = file.with(|pdf| pdf::page_text(pdf, index))?;
        Ok(printed.map(|printed| highlights.into_iter().map(|marked| marked.with_spaces(&printed)).collect()))
    }
}
