//! What the index keeps of one file. Lists are kept as lines of one string, which takes a third of the memory.

use salver_core::Result;
use salver_documents::document::is_document;
use serde::{Deserialize, Serialize};

use super::words::fold_text;
use crate::obsidian::files::{Entry, VaultPath, View, fold, version};
use crate::obsidian::note::frontmatter::{self, Properties};
use crate::obsidian::note::{Structure, canvas, fields, tasks};
use crate::obsidian::vet::Ingredients;

/// It is kept between starts. Whoever changes what it holds, or how that is found, must raise `saved::FORMAT`.
#[derive(Serialize, Deserialize)]
pub struct File {
    #[serde(with = "super::saved::entry")]
    pub entry: Entry,
    /// It is a note or a canvas that could not be read, so nothing is known of what it holds.
    pub is_unread: bool,
    /// It is unread, or is a document whose text has not been extracted or cannot be.
    pub(super) lacks_text: bool,
    /// It has a line that looks like a task, so it is worth reading for its tasks.
    pub has_tasks: bool,
    /// Its properties are not valid YAML, and count as none.
    pub has_broken_properties: bool,
    pub ingredients: Option<Box<Ingredients>>,
    version: Box<str>,
    /// Its name and its aliases, folded.
    pub(super) titles: Box<str>,
    tags: Box<str>,
    link_paths: Box<str>,
    properties_json: Box<str>,
    fields_json: Box<str>,
}

/// A file with what search finds it by, folded.
pub(super) struct Reading {
    pub file: File,
    pub text: String,
    pub headings: String,
}

impl Reading {
    /// A document comes without its text.
    pub fn of(view: &View, entry: Entry) -> Self {
        let mut reading = Self { file: File::bare(entry), text: String::new(), headings: String::new() };
        let path = &reading.file.entry.path;
        if path.is_note() || path.is_canvas() {
            match view.read(path) {
                Ok(bytes) => reading.learn(bytes.as_deref().unwrap_or_default()),
                Err(_) => reading.file.is_unread = true,
            }
        }
        reading
    }

    fn learn(&mut self, bytes: &[u8]) {
        let (file, text) = (&mut self.file, String::from_utf8_lossy(bytes));
        file.version = version(bytes).into();
        if file.entry.path.is_canvas() {
            file.link_paths = joined(canvas::link_paths(&text).into_iter());
            self.text = canvas::texts(&text).map(|(_, text)| fold_text(&text) + "\n").collect();
            return;
        }
        let Structure { links, tags, properties, headings } = Structure::of(&text);
        let titles = [file.entry.path.stem()].into_iter().chain(frontmatter::texts(&properties, "aliases"));
        file.titles = joined(titles.map(fold_text));
        file.tags = joined(tags.into_iter());
        file.link_paths = joined(links.into_iter().map(|link| link.path));
        file.ingredients = Ingredients::of(file.entry.path.as_str(), &text, &properties);
        file.has_tasks = tasks::could_be_in(&text);
        file.has_broken_properties = properties.is_empty() && frontmatter::read(&text).is_err();
        file.properties_json = serde_json::Value::Object(properties).to_string().into();
        let fields = fields::all(&text);
        if !fields.is_empty() {
            file.fields_json = serde_json::Value::Object(fields).to_string().into();
        }
        self.headings = headings.iter().map(|heading| fold_text(&heading.text) + "\n").collect();
        self.text = fold_text(&text);
    }
}

impl File {
    fn bare(entry: Entry) -> Self {
        Self {
            titles: if is_searched(&entry.path) { fold_text(entry.path.stem()).into() } else { Box::default() },
            is_unread: false,
            lacks_text: false,
            has_tasks: false,
            has_broken_properties: false,
            ingredients: None,
            version: Box::default(),
            tags: Box::default(),
            link_paths: Box::default(),
            properties_json: Box::default(),
            fields_json: Box::default(),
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

    /// The files that its links or its cards name, as written.
    pub fn link_paths(&self) -> impl Iterator<Item = &str> {
        self.link_paths.lines()
    }

    pub fn properties(&self) -> Properties {
        serde_json::from_str(&self.properties_json).unwrap_or_default()
    }

    /// Dataview's inline fields.
    pub fn fields(&self) -> Properties {
        if self.fields_json.is_empty() {
            Properties::new()
        } else {
            serde_json::from_str(&self.fields_json).unwrap_or_default()
        }
    }

    /// The version of a note or a canvas that could be read.
    pub fn version(&self) -> Option<&str> {
        Some(&*self.version).filter(|version| !version.is_empty())
    }

    /// Every note ends in `.md`, so that is left out.
    pub(super) fn folded_path(&self) -> String {
        let path = self.entry.path.as_str();
        fold_text(if self.entry.path.is_note() { &path[..path.len() - ".md".len()] } else { path })
    }
}

pub(super) fn is_searched(path: &VaultPath) -> bool {
    path.is_note() || path.is_canvas() || is_document(path.name())
}

/// A note with stray bytes can still be found by its other words.
pub fn text_of(view: &View, entry: &Entry) -> Result<String> {
    let bytes = if entry.path.is_note() { view.read(&entry.path)? } else { None };
    let bytes = bytes.as_deref().unwrap_or_default();
    // The strict check is several times as fast as the lossy one.
    Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), str::to_owned))
}

fn joined(items: impl Iterator<Item = String>) -> Box<str> {
    let mut items: Vec<_> = items.filter(|item| !item.is_empty()).collect();
    items.sort();
    items.dedup();
    items.join("\n").into()
}
