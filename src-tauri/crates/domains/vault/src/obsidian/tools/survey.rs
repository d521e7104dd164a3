//! Looking over a whole vault: its tags and its broken links.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use salver_core::text::clip;
use salver_core::tool::Output;
use salver_core::{Error, Result};
use salver_documents::document::is_document;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Reader;
use super::find::naming_unread;
use crate::obsidian::config::Config;
use crate::obsidian::files::{VaultPath, fold};
use crate::obsidian::index::{File, text_of};
use crate::obsidian::note::{Structure, canvas, lines};
use crate::obsidian::resolve::Resolver;
use crate::obsidian::shown::{Page, Part, line_at};
use crate::obsidian::{Visit, names, templates};

const TAGS_PER_PAGE: usize = 1000;
const LINKS_PER_PAGE: usize = 200;
const LONGEST_NAME: usize = 300;
const MOST_LINES: usize = 5;

/// The files that a question is about, and what its answer must admit to have missed.
pub(super) struct Survey<'a> {
    vault: &'a Visit,
    /// The whole vault.
    pub files: Vec<Arc<File>>,
    /// The files in the folder, less Obsidian's Excluded files.
    pub scope: Vec<Arc<File>>,
    pub unread: Vec<VaultPath>,
    unread_settings: Option<String>,
    folder: VaultPath,
    excluded: usize,
    templates: usize,
}

impl<'a> Survey<'a> {
    pub fn of(vault @ Visit { view, indexes, .. }: &'a Visit, folder: Option<&str>) -> Result<Self> {
        let (folder, index) = (names::folder(view, folder)?, indexes.of(view)?);
        let files = index.files(view)?;
        let inside = files.iter().filter(|file| file.entry.path.below(&folder).is_some()).cloned();
        let excluded = index.excluded(view);
        // Whoever names an excluded folder is asking for it.
        let is_asked_for = !folder.is_root() && excluded.covers(&folder.join(""));
        let (scope, left_out): (Vec<_>, Vec<_>) =
            inside.partition(|file| is_asked_for || !excluded.covers(&file.entry.path));
        let mut unread = index.unread(view)?;
        // A document has no properties, tasks, tags or links to miss.
        unread.retain(|path| !is_document(path.name()));
        Ok(Self { vault, files, scope, unread, unread_settings: None, folder, excluded: left_out.len(), templates: 0 })
    }

    /// The template for a person is no person, and its tasks are nobody's. Whoever names their folder gets them.
    pub fn leave_out_templates(&mut self) {
        let (is_template, before) = (templates::recogniser(&self.vault.view), self.scope.len());
        if !is_template(&self.folder) {
            self.scope.retain(|file| !is_template(&file.entry.path));
        }
        self.templates = before - self.scope.len();
    }

    /// One of Obsidian's settings files. One that cannot be read counts as missing, and the answer says so.
    pub fn settings(&mut self, name: &str) -> Value {
        let read = Config::of(&self.vault.view).read(name);
        read.inspect_err(|error| self.unread_settings = Some(error.message.clone())).unwrap_or_default()
    }

    /// An error that says what the vault lacks may be wrong about the files that could not be read.
    pub fn doubting(&self, mut error: Error) -> Error {
        if let Some(first) = self.unread.first().filter(|_| error.message.contains("No note has")) {
            self.vault.view.quote_name(first);
            error.message += &format!(" {} could not be read, such as {first}.", self.unread.len());
        }
        error
    }

    pub fn finish(self, mut answer: Value) -> Result<Output> {
        if self.excluded > 0 {
            answer["excludedFilesLeftOut"] = self.excluded.into();
        }
        if self.templates > 0 {
            answer["templatesLeftOut"] = self.templates.into();
        }
        if let Some(why) = self.unread_settings {
            answer["settingsIgnored"] = why.into();
        }
        naming_unread(self.vault, answer, &self.unread)
    }
}

/// Models send an empty text for "not given".
pub(super) fn given(argument: Option<String>) -> Option<String> {
    argument.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// Lists the vault's tags, most used first, each with the number of notes that have it or a tag below it. Changes
/// nothing.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ListTags {
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Reader for ListTags {
    const NAME: &str = "Obsidian_listTags";
    const TITLE: &str = "List tags";

    fn read(self, vault: &Visit) -> Result<Output> {
        let survey = Survey::of(vault, None)?;
        // By folded name: the first spelling, the note that has it, and the count of notes.
        let mut tags = BTreeMap::<String, (&str, &Arc<File>, usize)>::new();
        for file in &survey.scope {
            let own: BTreeMap<_, _> = file.tags().flat_map(with_parents).map(|tag| (fold(tag), tag)).collect();
            own.into_iter().for_each(|(folded, tag)| tags.entry(folded).or_insert((tag, file, 0)).2 += 1);
        }
        let mut tags: Vec<_> = tags.into_values().collect();
        tags.sort_by_key(|(.., count)| Reverse(*count));
        let items = tags.into_iter().map(|(tag, file, count)| {
            Ok((json!({"tag": clip(tag, LONGEST_NAME), "notes": count}), (file.clone(), Part::Tags)))
        });
        let page = Page::of(items, self.page, TAGS_PER_PAGE)?;
        vault.quote_parts(&page.origins);
        survey.finish(page.after(Value::Null))
    }
}

/// `a`, `a/b` and `a/b/c` for `a/b/c`.
fn with_parents(tag: &str) -> impl Iterator<Item = &str> {
    let slashes = tag.match_indices('/').map(|(at, _)| at).take_while(|at| *at <= LONGEST_NAME);
    slashes.filter(|at| *at > 0).map(|at| &tag[..at]).chain([tag])
}

/// Lists the links and embeds, in all notes and canvases, that lead to no file, each with the file and the lines that
/// hold it. Changes nothing. It does not check headings or web addresses.
#[derive(Deserialize, JsonSchema)]
pub(super) struct FindBrokenLinks {
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Reader for FindBrokenLinks {
    const NAME: &str = "Obsidian_findBrokenLinks";
    const TITLE: &str = "Find broken links";

    fn read(self, vault: &Visit) -> Result<Output> {
        let survey = Survey::of(vault, None)?;
        let resolver = Resolver::new(survey.files.iter().map(|file| &file.entry.path));
        let (mut broken, is_template) = (Vec::new(), templates::recogniser(&vault.view));
        for file in &survey.scope {
            let path = &file.entry.path;
            let links = file.link_paths().filter(|link| resolver.resolve(link, path).is_none());
            let is_unfilled = |link: &str| (link.contains("{{") || link.contains("<%")) && is_template(path);
            broken.extend(links.filter(|link| !is_unfilled(link)).map(|link| (file, link)));
        }
        let items = broken.iter().map(|(file, link)| {
            Ok((json!({"vaultSubPath": file.entry.path, "link": clip(link, LONGEST_NAME)}), (*file, *link)))
        });
        let mut page = Page::of(items, self.page, LINKS_PER_PAGE)?;
        let mut items = page.items.iter_mut();
        for links in page.origins.chunk_by(|a, b| Arc::ptr_eq(a.0, b.0)) {
            add_lines(vault, links[0].0, links.iter().map(|(_, link)| *link).zip(&mut items));
        }
        let answer = page.after(Value::Null);
        survey.finish(answer)
    }
}

/// Says where in a note its broken links are, and quotes those lines.
fn add_lines<'a>(vault: &Visit, file: &File, items: impl Iterator<Item = (&'a str, &'a mut Value)>) {
    let (path, text) = (&file.entry.path, text_of(&vault.view, &file.entry).unwrap_or_default());
    let (links, mut shown) = (Structure::of(&text).links, BTreeSet::new());
    for (broken, item) in items {
        let starts = links.iter().filter(|link| link.path == broken).map(|link| lines::start(&text, link.whole.start));
        let starts: BTreeSet<_> = starts.take(MOST_LINES).collect();
        if !starts.is_empty() {
            item["lines"] = starts.iter().map(|at| lines::number(&text, *at)).collect();
        }
        shown.extend(starts);
    }
    // A canvas has no lines to show, but its cards' text may be outside text.
    if !path.is_note() {
        let text = vault.view.text(path).ok().flatten().unwrap_or_default();
        let cards: Vec<_> = canvas::cards(&text).map(|card| card.value).collect();
        vault.quote(path, &format!("{text}\n{}", cards.join("\n")));
    }
    vault.quote(path, &shown.into_iter().map(|at| line_at(&text, at)).collect::<Vec<_>>().join("\n"));
}
