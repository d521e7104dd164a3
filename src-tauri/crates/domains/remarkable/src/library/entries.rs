//! A document's `.metadata`, `.content` and `.pagedata`. Every key is optional, and its type varies with the firmware.

use std::collections::HashMap;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use salver_core::clock::Millis;
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

/// Bounds a list that is made from a count alone.
pub const MOST_PAGES: usize = 50_000;
/// Of one of these files, which the host reads itself. That lists some 20,000 pages.
const MOST_BYTES: u64 = 8 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "DocumentKind")]
pub enum Kind {
    Notebook,
    Pdf,
    /// Its pages are those of the PDF that the tablet has typeset from it.
    Epub,
}

pub struct Metadata {
    pub name: String,
    pub parent: String,
    pub is_document: bool,
    pub is_deleted: bool,
    pub is_pinned: bool,
    pub modified_at: Millis,
}

pub struct Content {
    pub kind: Kind,
    pub is_landscape: bool,
    pub tags: Vec<String>,
    /// In order, without the deleted ones.
    pub pages: Vec<PageEntry>,
}

#[derive(Debug, Clone, Default)]
pub struct PageEntry {
    pub id: String,
    /// From 0. An inserted page has none.
    pub pdf_page: Option<usize>,
    pub template: Option<String>,
    pub modified_at: Option<Millis>,
    pub tags: Vec<String>,
    /// What old firmware names its files by, though it lists an id.
    pub position: Option<usize>,
}

pub fn read_text(path: &Path) -> Result<Option<String>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes)) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(cause) => Err(unreadable(path, cause)),
        Ok(length) if length as u64 > MOST_BYTES => {
            Err(unreadable(path, format!("it is over {} MiB", MOST_BYTES >> 20)))
        }
        Ok(_) => Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())),
    }
}

pub fn read_json(path: &Path) -> Result<Option<Value>> {
    let parse = |text: String| serde_json::from_str(&text).map(Value::Object).map_err(|cause| unreadable(path, cause));
    read_text(path)?.map(parse).transpose()
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    super::doubts::raise(path);
    Error::conflict(format!("The file {} cannot be read: {cause}.", path.file_name().unwrap_or_default().display()))
}

/// Also from a string, as times are stored.
pub fn number(value: &Value) -> Option<i64> {
    value
        .as_i64()
        .or_else(|| value.as_f64().map(|number| number as i64))
        .or_else(|| value.as_str()?.trim().parse().ok())
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

fn is_set(value: &Value) -> bool {
    *value == true || number(value).is_some_and(|number| number != 0)
}

fn tag(tag: &Value) -> Option<String> {
    text(&tag["name"]).or_else(|| text(tag))
}

impl Metadata {
    pub fn read(root: &Path, id: &str) -> Result<Option<Self>> {
        Ok(read_json(&root.join(format!("{id}.metadata")))?.map(|json| Self::of(&json)))
    }

    pub fn named(name: &str) -> Self {
        Self::of(&serde_json::json!({"visibleName": name}))
    }

    fn of(json: &Value) -> Self {
        Self {
            name: text(&json["visibleName"]).unwrap_or_else(|| "Untitled".into()),
            parent: text(&json["parent"]).unwrap_or_default(),
            is_document: text(&json["type"]).is_none_or(|kind| kind == "DocumentType"),
            is_deleted: is_set(&json["deleted"]),
            is_pinned: is_set(&json["pinned"]),
            modified_at: number(&json["lastModified"]).or_else(|| number(&json["createdTime"])).unwrap_or(0),
        }
    }
}

impl Content {
    pub fn read(root: &Path, id: &str) -> Result<Self> {
        let missing = || Error::conflict(format!("The file {id}.content, which lists the pages, is missing."));
        let json = read_json(&root.join(format!("{id}.content")))?.ok_or_else(missing)?;
        let kind = match json["fileType"].as_str().unwrap_or_default() {
            "pdf" => Kind::Pdf,
            "epub" => Kind::Epub,
            "" if root.join(format!("{id}.pdf")).exists() => Kind::Pdf,
            _ => Kind::Notebook,
        };
        let listed = list(&json["cPages"]["pages"]);
        let mut pages = if listed.is_empty() { flat_pages(&json) } else { merged_pages(listed) };
        let mut page_tags = HashMap::<_, Vec<_>>::new();
        for entry in list(&json["pageTags"]) {
            page_tags.entry(text(&entry["pageId"]).unwrap_or_default()).or_default().extend(tag(entry));
        }
        for page in &mut pages {
            if kind == Kind::Notebook {
                page.pdf_page = None;
            }
            page.tags = page_tags.remove(&page.id).unwrap_or_default();
        }
        let tags = list(&json["tags"]).iter().filter_map(tag).collect();
        Ok(Self { kind, is_landscape: json["orientation"] == "landscape", tags, pages })
    }

    /// The tablet lists a PDF's pages only once it has been opened.
    pub fn awaits_pdf(&self) -> bool {
        self.pages.is_empty() && self.kind != Kind::Notebook
    }
}

impl PageEntry {
    pub fn at(position: usize) -> Self {
        Self { id: position.to_string(), pdf_page: Some(position), position: Some(position), ..Self::default() }
    }
}

fn index(value: &Value) -> Option<usize> {
    usize::try_from(number(value)?).ok()
}

fn flat_pages(json: &Value) -> Vec<PageEntry> {
    let (ids, redirections) = (list(&json["pages"]), list(&json["redirectionPageMap"]));
    let count = if ids.is_empty() {
        number(&json["pageCount"]).unwrap_or(0).clamp(0, MOST_PAGES as i64) as usize
    } else {
        ids.len().min(MOST_PAGES)
    };
    let page = |position: usize| PageEntry {
        id: ids.get(position).and_then(text).unwrap_or_else(|| position.to_string()),
        pdf_page: if redirections.is_empty() { Some(position) } else { redirections.get(position).and_then(index) },
        ..PageEntry::at(position)
    };
    (0..count).map(page).collect()
}

/// `cPages`, in which a deleted page's entry stays for ever.
fn merged_pages(listed: &[Value]) -> Vec<PageEntry> {
    let mut live: Vec<_> = listed.iter().filter(|page| !is_set(&page["deleted"]["value"])).collect();
    live.sort_by_key(|page| page["idx"]["value"].as_str());
    let entry = |page: &Value| {
        Some(PageEntry {
            id: text(&page["id"])?,
            pdf_page: index(&page["redir"]["value"]),
            template: text(&page["template"]["value"]),
            // The tablet spells it so.
            modified_at: number(&page["modifed"]).filter(|at| *at > 0),
            ..PageEntry::default()
        })
    };
    live.into_iter().filter_map(entry).collect()
}
