//! Documents in the tablet's layout. Everything lies flat and is named by id; folders exist only as parent links.

pub mod archive;
mod document;
pub mod doubts;
mod entries;
pub mod leaf;
mod old_highlights;
pub mod pdf;

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use salver_core::clock::Millis;
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::document::{Document, digest, picture_file};
pub use self::entries::Kind;
use self::entries::{Content, Metadata};

/// Holds the time of an import, beside its files.
pub const IMPORT_MARK: &str = "imported-at";
const IMPORTS_FOLDER: &str = "Imported";
const TRASH: &str = "trash";
/// Parent links can form a loop.
const DEEPEST: usize = 32;

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "TabletDocument")]
pub struct Summary {
    pub id: String,
    pub name: String,
    /// Such as `Work/Meetings`. Empty at the top level.
    pub folder: String,
    pub kind: Kind,
    /// Unknown for a PDF that was never opened on the tablet.
    pub page_count: Option<usize>,
    pub tags: Vec<String>,
    pub page_tags: Vec<String>,
    pub modified_at: Millis,
    pub imported_at: Option<Millis>,
    pub is_favourite: bool,
    pub is_trashed: bool,
    /// Why its pages cannot be listed.
    pub problem: Option<String>,
}

pub enum Root {
    /// Absent until the first sync.
    Mirror(PathBuf),
    Folder(PathBuf),
}

pub struct Library {
    pub main: Option<Root>,
    /// Holds a folder for each imported document.
    pub imports: PathBuf,
}

/// One name in a folder, on every platform. Ids come from files and callers, and only such ones become paths.
pub fn is_plain(name: &str) -> bool {
    let is_odd = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
    !name.is_empty() && name.len() <= 200 && !name.starts_with('.') && !name.contains(is_odd)
}

pub fn imported_ids(imports: &Path) -> Vec<String> {
    names_in(imports).unwrap_or_default()
}

fn names_in(folder: &Path) -> std::io::Result<Vec<String>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().into_string().ok()));
    Ok(names.collect::<std::io::Result<Vec<_>>>()?.into_iter().flatten().filter(|name| is_plain(name)).collect())
}

impl Root {
    fn path(&self) -> &Path {
        let (Self::Mirror(path) | Self::Folder(path)) = self;
        path
    }

    fn ids(&self) -> Result<Vec<String>> {
        let wrong = |cause: &str| {
            let message = format!("The reMarkable folder {cause}. If it has moved, choose it again under Connections.");
            Error::new(Code::NotSetUp, message).with_detail(self.path().display())
        };
        let names = match (names_in(self.path()), self) {
            (Ok(names), _) => names,
            (Err(cause), Self::Mirror(_)) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            (Err(cause), Self::Mirror(path)) => return Err(Error::io("read", path)(cause)),
            (Err(cause), Self::Folder(_)) => return Err(wrong(&format!("cannot be read ({cause})"))),
        };
        let ids: Vec<_> = names.iter().filter_map(|name| name.strip_suffix(".metadata")).map(str::to_owned).collect();
        if ids.is_empty() && !names.is_empty() && matches!(self, Self::Folder(_)) {
            return Err(wrong("holds no .metadata files, so it is not a copy of the tablet's xochitl folder"));
        }
        Ok(ids)
    }
}

impl Library {
    /// The latest changed first, and a line for each entry that cannot be read.
    pub fn list(&self) -> Result<(Vec<Summary>, Vec<String>)> {
        let (mut found, mut problems) = (HashMap::<String, Summary>::new(), Vec::new());
        let mut add = |shelf: &mut Shelf, id: &str| match shelf.describe(id) {
            Ok(Some((summary, _))) if found.get(id).is_none_or(|other| summary.modified_at > other.modified_at) => {
                found.insert(id.to_owned(), summary);
            }
            Ok(_) => {}
            Err(error) => problems.push(error.message),
        };
        if let Some(root) = &self.main {
            let mut shelf = Shelf::at(root.path());
            root.ids()?.iter().for_each(|id| add(&mut shelf, id));
        }
        imported_ids(&self.imports).iter().for_each(|id| add(&mut Shelf::at(&self.imports.join(id)), id));
        let mut documents: Vec<_> = found.into_values().collect();
        documents.sort_by(|a, b| (b.arrived_at(), &a.name, &a.id).cmp(&(a.arrived_at(), &b.name, &b.id)));
        Ok((documents, problems))
    }

    /// Of a document that is both on the tablet and imported, the later version.
    pub fn open(&self, id: &str) -> Result<Document> {
        let roots = self.main.iter().map(|root| root.path().to_owned()).chain([self.imports.join(id)]);
        let mut latest = None::<(PathBuf, Summary, Option<Content>)>;
        let mut damage = None;
        if is_plain(id) {
            for root in roots {
                if let Ok(Some((summary, content))) =
                    Shelf::at(&root).describe(id).map_err(|error| damage = Some(error))
                    && latest.as_ref().is_none_or(|(_, other, _)| summary.modified_at > other.modified_at)
                {
                    latest = Some((root, summary, content));
                }
            }
        }
        let Some((root, summary, content)) = latest else {
            damage.map_or(Ok(()), Err)?;
            self.main.as_ref().map(Root::ids).transpose()?;
            let id = salver_core::text::clip(id, 80);
            return Err(Error::not_found(format!("There is no document {id}."))
                .advise("Use a documentId from Remarkable_listDocuments."));
        };
        Document::new(root, summary, content)
    }
}

impl Summary {
    /// An import counts as a change, or one of an older document would be missed by whoever asks for what is new.
    pub fn arrived_at(&self) -> Millis {
        self.modified_at.max(self.imported_at.unwrap_or(0))
    }
}

/// One folder of files. It remembers the folder entries that it has read.
pub struct Shelf {
    root: PathBuf,
    imported_at: Option<Millis>,
    parents: HashMap<String, Option<Metadata>>,
}

impl Shelf {
    pub fn at(root: &Path) -> Self {
        let imported_at = fs::read_to_string(root.join(IMPORT_MARK)).ok().and_then(|mark| mark.parse().ok());
        Self { root: root.to_owned(), imported_at, parents: HashMap::new() }
    }

    pub fn open(mut self, id: &str) -> Result<Document> {
        let other = || Error::invalid("It holds a folder, a template or a deleted document.");
        let (summary, content) = self.describe(id)?.ok_or_else(other)?;
        Document::new(self.root, summary, content)
    }

    /// For a document that stands alone, which needs no `.metadata`.
    pub fn open_alone(mut self, id: &str, name: &str) -> Result<Document> {
        let metadata = Metadata::read(&self.root, id)?.unwrap_or_else(|| Metadata::named(name));
        let (summary, content) = self.summarise(id, metadata);
        Document::new(self.root, summary, content)
    }

    /// `None` for what is not a document, or is deleted for good.
    fn describe(&mut self, id: &str) -> Result<Option<(Summary, Option<Content>)>> {
        let metadata = Metadata::read(&self.root, id)?.filter(|metadata| metadata.is_document && !metadata.is_deleted);
        Ok(metadata.map(|metadata| self.summarise(id, metadata)))
    }

    fn summarise(&mut self, id: &str, metadata: Metadata) -> (Summary, Option<Content>) {
        let (folder, is_trashed) = match self.imported_at {
            Some(_) => (IMPORTS_FOLDER.to_owned(), false),
            None => self.place(&metadata.parent),
        };
        let (content, problem) = match Content::read(&self.root, id) {
            Ok(content) => (Some(content), None),
            Err(error) => (None, Some(error.message)),
        };
        let pages = content.iter().flat_map(|content| &content.pages);
        let mut page_tags: Vec<_> = pages.flat_map(|page| page.tags.clone()).collect();
        page_tags.sort();
        page_tags.dedup();
        let summary = Summary {
            id: id.to_owned(),
            name: metadata.name,
            folder,
            kind: content.as_ref().map_or(Kind::Notebook, |content| content.kind),
            page_count: content.as_ref().filter(|content| !content.awaits_pdf()).map(|content| content.pages.len()),
            tags: content.as_ref().map(|content| content.tags.clone()).unwrap_or_default(),
            page_tags,
            modified_at: metadata.modified_at,
            imported_at: self.imported_at,
            is_favourite: metadata.is_pinned,
            is_trashed,
            problem,
        };
        (summary, content)
    }

    /// A folder's path, and whether it is in the trash. One that is missing counts as the top level.
    fn place(&mut self, parent: &str) -> (String, bool) {
        let (mut seen, mut names, mut id) = (Vec::new(), Vec::new(), parent.to_owned());
        while id != TRASH && is_plain(&id) && seen.len() < DEEPEST && !seen.contains(&id) {
            let folder =
                self.parents.entry(id.clone()).or_insert_with(|| Metadata::read(&self.root, &id).ok().flatten());
            let Some(folder) = folder else { break };
            names.insert(0, folder.name.clone());
            seen.push(std::mem::replace(&mut id, folder.parent.clone()));
        }
        (names.join("/"), id == TRASH)
    }
}
