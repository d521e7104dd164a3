//! One document: its pages' files, and the PDF behind them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::UNIX_EPOCH;

use salver_core::clock::Millis;
use salver_core::{Error, Result, ids};
use salver_ink::Page;
use salver_pdf::Pdf;

use super::entries::{self, Content, Kind, PageEntry};
use super::{Summary, is_plain, old_highlights};

pub struct Document {
    root: PathBuf,
    pub summary: Summary,
    pub pages: Vec<PageEntry>,
    pub is_landscape: bool,
    /// Read when it is first needed.
    pdf: OnceLock<Result<Pdf, String>>,
    pdf_digest: OnceLock<Option<String>>,
}

/// A page as it was read. One that cannot be read is blank, and its warnings say why.
pub struct Leaf {
    pub page: Page,
    /// Of what is on the page. Empty when it has no file.
    pub digest: String,
    pub is_unreadable: bool,
    /// It may have been caught while it was written.
    pub is_cut_short: bool,
}

impl Document {
    pub(super) fn new(root: PathBuf, summary: Summary, content: Option<Content>) -> Result<Self> {
        let Some(content) = content else { return Err(Error::conflict(summary.problem.unwrap_or_default())) };
        let awaits_pdf = content.awaits_pdf();
        let Content { pages, is_landscape, .. } = content;
        let mut document =
            Self { root, summary, pages, is_landscape, pdf: OnceLock::new(), pdf_digest: OnceLock::new() };
        if awaits_pdf {
            let count = document.pdf().map_err(Error::conflict)?.pages().len();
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

    pub fn pdf(&self) -> Result<&Pdf, String> {
        let open = || match entries::read_optional(&self.file(".pdf")).map_err(|error| error.message)? {
            None if self.summary.kind == Kind::Epub => {
                Err("The book has no pages yet. Open it once on the tablet.".into())
            }
            None => Err("The document's PDF file is missing.".into()),
            Some(bytes) => salver_pdf::open(Arc::new(bytes))
                .map_err(|cause| format!("The document's PDF cannot be read: {cause}.")),
        };
        self.pdf.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    pub fn leaf(&self, index: usize) -> Leaf {
        self.read_leaf(index).unwrap_or_else(|error| {
            let mut page = Page::default();
            page.warnings.push(error.message);
            Leaf { page, digest: "unreadable".into(), is_unreadable: true, is_cut_short: true }
        })
    }

    fn read_leaf(&self, index: usize) -> Result<Leaf> {
        let [ink, highlights] = self.page_files(index);
        let bytes = ink.map(|path| entries::read_optional(&path)).transpose()?.flatten();
        let (mut page, mut is_unreadable) = (Page::default(), false);
        match bytes.as_deref().map(salver_ink::read) {
            None => {}
            Some(Ok(read)) => page = read,
            Some(Err(cause)) => {
                page.warnings.push(format!("The page's ink cannot be read: {cause}."));
                is_unreadable = true;
            }
        }
        let mut substance = bytes.as_deref().map(|bytes| salver_ink::substance(bytes).concat());
        match highlights.map(|path| entries::read_json(&path)).transpose().map(Option::flatten) {
            Ok(None) => {}
            Ok(Some(json)) => {
                page.add_legacy_highlights(old_highlights::read(&json));
                substance.get_or_insert_default().extend(json.to_string().bytes());
            }
            Err(error) => page.warnings.push(error.message),
        }
        let is_cut_short = bytes.as_deref().is_some_and(salver_ink::is_cut_short);
        Ok(Leaf { page, digest: substance.map(ids::digest).unwrap_or_default(), is_unreadable, is_cut_short })
    }

    /// Changes whenever the page's files do, and is cheap. With it comes the time when they were last written.
    pub fn stamp(&self, index: usize) -> Option<(String, Millis)> {
        let stamps: Vec<_> = self.page_files(index).iter().flatten().filter_map(|path| stamp(path)).collect();
        Some((format!("{stamps:?}"), (stamps.iter().map(|(_, nanos)| nanos).max()? / 1_000_000) as Millis))
    }

    /// Changes whenever the page's picture would. It is the leaf's digest, a space, and a digest of the rest.
    pub fn look(&self, index: usize, leaf: &Leaf) -> String {
        let PageEntry { pdf_page, template, .. } = &self.pages[index];
        let digest = |path: PathBuf| std::fs::read(path).ok().map(ids::digest);
        let pdf = pdf_page.map(|page| (page, self.pdf_digest.get_or_init(|| digest(self.file(".pdf")))));
        let pictures: Vec<_> =
            leaf.page.pictures().into_iter().map(|name| digest(self.picture_file(index, name?)?)).collect();
        let rest = serde_json::json!([pdf, template, self.is_landscape, pictures]);
        format!("{} {}", leaf.digest, ids::digest(rest.to_string()))
    }

    /// Why the PDF behind this page cannot be had.
    pub fn pdf_problem(&self, index: usize) -> Option<String> {
        self.pages[index].pdf_page.and_then(|_| self.pdf().err())
    }

    pub fn picture_file(&self, index: usize, name: &str) -> Option<PathBuf> {
        let page = &self.pages[index].id;
        (is_plain(page) && is_plain(name)).then(|| self.file("").join(page).join(name))
    }

    /// Its ink, and the highlights of firmware 2, where they exist.
    fn page_files(&self, index: usize) -> [Option<PathBuf>; 2] {
        let PageEntry { id, position, .. } = &self.pages[index];
        let names =
            || is_plain(id).then(|| id.clone()).into_iter().chain(position.map(|position| position.to_string()));
        [("", "rm"), (".highlights", "json")].map(|(folder, extension)| {
            names().map(|name| self.file(folder).join(format!("{name}.{extension}"))).find(|path| path.exists())
        })
    }

    fn file(&self, suffix: &str) -> PathBuf {
        self.root.join(format!("{}{suffix}", self.summary.id))
    }
}

/// A file's size, and its time in nanoseconds.
fn stamp(path: &Path) -> Option<(u64, u128)> {
    let about = path.metadata().ok()?;
    Some((about.len(), about.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos()))
}
