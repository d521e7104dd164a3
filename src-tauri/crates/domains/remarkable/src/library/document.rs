//! One document: its pages' files, and the PDF behind them.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use salver_core::clock::Millis;
use salver_core::{Error, Result, ids};
use sha2::{Digest, Sha256};

use super::entries::{self, Content, Kind, PageEntry};
use super::leaf::{Leaf, PageFiles};
use super::pdf::{CountPages, PdfFile};
use super::{Summary, is_plain};

pub struct Document {
    root: PathBuf,
    pub summary: Summary,
    pub pages: Vec<PageEntry>,
    pub is_landscape: bool,
    /// With its number of pages. Opened when it is first needed.
    pdf: OnceLock<Result<(PdfFile, usize), String>>,
    pdf_digest: OnceLock<Option<String>>,
}

impl Document {
    pub(super) fn new(root: PathBuf, summary: Summary, content: Option<Content>) -> Result<Self> {
        let Some(content) = content else { return Err(Error::conflict(summary.problem.unwrap_or_default())) };
        let awaits_pdf = content.awaits_pdf();
        let Content { pages, is_landscape, .. } = content;
        let mut document =
            Self { root, summary, pages, is_landscape, pdf: OnceLock::new(), pdf_digest: OnceLock::new() };
        if awaits_pdf {
            let count = document.opened_pdf().as_ref().map_err(Error::conflict)?.1.min(entries::MOST_PAGES);
            (document.pages, document.summary.page_count) = ((0..count).map(PageEntry::at).collect(), Some(count));
        }
        let templates = entries::read_text(&document.file(".pagedata")).ok().flatten().unwrap_or_default();
        for (page, template) in document.pages.iter_mut().zip(templates.lines()) {
            page.template.get_or_insert_with(|| template.trim().to_owned());
        }
        Ok(document)
    }

    /// From a page's number, which starts at 1.
    pub fn index_of(&self, number: i64) -> Result<usize> {
        let index = usize::try_from(number).ok().and_then(|number| number.checked_sub(1));
        index.filter(|index| *index < self.pages.len()).ok_or_else(|| match self.pages.len() {
            0 => Error::not_found("The document has no pages."),
            count => Error::not_found(format!("There is no page {number}. The document has pages 1 to {count}.")),
        })
    }

    /// The error says why it cannot be had.
    pub fn pdf(&self) -> Result<PdfFile, String> {
        self.opened_pdf().clone().map(|(file, _)| file)
    }

    fn opened_pdf(&self) -> &Result<(PdfFile, usize), String> {
        self.pdf.get_or_init(|| {
            let file = PdfFile::at(self.file(".pdf"));
            let unreadable = |cause: String| format!("The document's PDF cannot be read: {cause}.");
            match (file.path.exists(), self.summary.kind) {
                (false, Kind::Epub) => Err("The book has no pages yet. Open it once on the tablet.".into()),
                (false, _) => Err("The document's PDF file is missing.".into()),
                (true, _) => {
                    let count =
                        salver_documents::run(CountPages(file.clone())).map_err(|it| unreadable(it.to_string()))?;
                    let count = count.inspect_err(|refusal| file.note(refusal));
                    Ok((file, count.map_err(|refusal| unreadable(refusal.to_string()))?))
                }
            }
        })
    }

    pub fn leaf(&self, index: usize) -> Result<Leaf> {
        self.page_files(index).leaf()
    }

    /// Changes whenever the page's files do, and is cheap. With it comes the time when they were last written.
    pub fn stamp(&self, index: usize) -> Option<(String, Millis)> {
        let stamps: Vec<_> = self.page_files(index).paths().filter_map(|path| stamp(path)).collect();
        Some((format!("{stamps:?}"), (stamps.iter().map(|(_, nanos)| nanos).max()? / 1_000_000) as Millis))
    }

    /// Changes whenever the page's picture would. It is the leaf's digest, a space, and a digest of the rest.
    pub fn look(&self, index: usize, leaf: &Leaf) -> String {
        let PageEntry { pdf_page, template, .. } = &self.pages[index];
        let pdf = pdf_page.map(|page| (page, self.pdf_digest.get_or_init(|| digest(&self.file(".pdf")))));
        let picture = |name: &Option<String>| digest(&picture_file(&self.pictures_folder(index)?, name.as_deref()?)?);
        let pictures: Vec<_> = leaf.pictures.iter().map(picture).collect();
        let rest = serde_json::json!([pdf, template, self.is_landscape, pictures]);
        format!("{} {}", leaf.digest, ids::digest(rest.to_string()))
    }

    /// Why the PDF behind this page cannot be had.
    pub fn pdf_problem(&self, index: usize) -> Option<String> {
        self.pages[index].pdf_page.and_then(|_| self.pdf().err())
    }

    pub fn pictures_folder(&self, index: usize) -> Option<PathBuf> {
        let page = &self.pages[index].id;
        is_plain(page).then(|| self.file("").join(page))
    }

    pub fn page_files(&self, index: usize) -> PageFiles {
        let PageEntry { id, position, .. } = &self.pages[index];
        let names =
            || is_plain(id).then(|| id.clone()).into_iter().chain(position.map(|position| position.to_string()));
        // The tablet keeps an empty file for many a page that has no ink.
        let is_filled = |path: &PathBuf| path.metadata().is_ok_and(|about| about.len() > 0);
        let [ink, highlights] = [("", "rm"), (".highlights", "json")].map(|(folder, extension)| {
            names().map(|name| self.file(folder).join(format!("{name}.{extension}"))).find(is_filled)
        });
        PageFiles { ink, highlights }
    }

    fn file(&self, suffix: &str) -> PathBuf {
        self.root.join(format!("{}{suffix}", self.summary.id))
    }
}

/// `name` comes from a page, and may be anything.
pub fn picture_file(folder: &Path, name: &str) -> Option<PathBuf> {
    is_plain(name).then(|| folder.join(name))
}

/// As [`ids::digest`], of a file that may be too large to hold.
pub fn digest(path: &Path) -> Option<String> {
    let (mut file, mut hash) = (BufReader::with_capacity(1 << 16, std::fs::File::open(path).ok()?), Sha256::new());
    while let chunk @ [_, ..] = file.fill_buf().ok()? {
        let length = chunk.len();
        hash.update(chunk);
        file.consume(length);
    }
    Some(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

/// A file's size, and its time in nanoseconds.
fn stamp(path: &Path) -> Option<(u64, u128)> {
    let about = path.metadata().ok()?;
    Some((about.len(), about.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos()))
}
