//! What the index keeps of one file. Lists are kept as lines of one string, which takes a third of the memory.

use salver_core::Result;

use super::words::fold_text;
use crate::obsidian::files::{Entry, View, fold};
use crate::obsidian::note::Structure;
use crate::obsidian::note::frontmatter::{self, Properties};
use crate::obsidian::vet::Ingredients;

pub struct File {
    pub entry: Entry,
    /// It is a note that could not be read, so nothing is known of what it holds.
    pub is_unread: bool,
    pub ingredients: Option<Box<Ingredients>>,
    pub(super) folded_path: Box<str>,
    /// Its name and its aliases, folded.
    pub(super) titles: Box<str>,
    tags: Box<str>,
    link_paths: Box<str>,
    properties_json: Box<str>,
}

impl File {
    /// Returns the file with its text, which is empty unless it is a note that can be read.
    pub(super) fn read(view: &View, entry: Entry) -> (Self, String) {
        let read = text_of(view, &entry);
        let (is_unread, text) = (read.is_err(), read.unwrap_or_default());
        let structure = Structure::of(&text);
        let ingredients = Ingredients::of(entry.path.as_str(), &text, &structure.properties);
        (Self { is_unread, ingredients, ..Self::new(entry, structure) }, text)
    }

    pub(super) fn new(entry: Entry, Structure { links, tags, properties, .. }: Structure) -> Self {
        let titles = [entry.path.stem()].into_iter().chain(frontmatter::texts(&properties, "aliases"));
        Self {
            folded_path: fold_text(entry.path.as_str()).into(),
            titles: joined(titles.map(fold_text)),
            tags: joined(tags.into_iter()),
            link_paths: joined(links.into_iter().map(|link| link.path)),
            properties_json: serde_json::Value::Object(properties).to_string().into(),
            is_unread: false,
            ingredients: None,
            entry,
        }
    }

    /// `tag` is folded. `a` matches `a/b` too.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags().any(|own| fold(own).strip_prefix(tag).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
    }

    /// Its tags as written, without their `#`. Each spelling comes once.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.tags.lines()
    }

    /// The files that its links name, as written.
    pub fn link_paths(&self) -> impl Iterator<Item = &str> {
        self.link_paths.lines()
    }

    pub fn properties(&self) -> Properties {
        serde_json::from_str(&self.properties_json).unwrap_or_default()
    }
}

/// A note with stray bytes can still be found by its other words.
pub fn text_of(view: &View, entry: &Entry) -> Result<String> {
    let bytes = if entry.path.is_note() { view.read(&entry.path)? } else { None };
    Ok(String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()).into_owned())
}

fn joined(items: impl Iterator<Item = String>) -> Box<str> {
    let mut items: Vec<_> = items.filter(|item| !item.is_empty()).collect();
    items.sort();
    items.dedup();
    items.join("\n").into()
}
