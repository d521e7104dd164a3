//! The notes that have changed, in the default vault. The cursor stands for the version of each, so what changed while
//! Salver was closed counts too, and a note that is saved unchanged does not.

mod snapshot;
mod tracker;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use async_trait::async_trait;
use globset::{Glob, GlobBuilder};
use salver_core::caller::Caller;
use salver_core::clock::{Millis, local_instant};
use salver_core::feed::{Feed, Interest, News, Pattern, Topic};
use salver_core::files::blocking;
use salver_core::tool::Overlay;
use salver_core::trust::Quotes;
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::snapshot::Snapshot;
pub use self::snapshot::{CARRIED, SCHEMA, change_watcher};
use self::tracker::Tracker;
pub use self::tracker::Trackers;
use super::files::{Record, VaultPath, View, fold};
use super::index::File;
use super::{Obsidian, quote_names};
use crate::{planned, presence, roots};

/// A cursor is read and written at every poll. Once it lists more notes than this, they move into a snapshot.
const MOST_LISTED: usize = 500;
/// While news waits, no cursor is stored, so each poll would make the snapshot anew. Then it is put off until this many.
const MOST_LISTED_WITH_NEWS: usize = 5000;

pub const TOPIC: Topic = Topic {
    name: "note_changed",
    server: super::ID,
    words: "changed notes",
    item_key: "vaultSubPath",
    pattern: Some(Pattern { example: "Inbox/**", read: glob }),
};

/// Turns what a person typed into a glob from the default vault's root. A folder's name means all that is in it.
fn glob(typed: &str) -> Result<String> {
    let slashed = typed.trim().replace('\\', "/");
    let relative = slashed.trim_start_matches("./").trim_start_matches('/');
    let has_wildcard = relative.contains(['*', '?', '[', '{']);
    let is_folder = relative.ends_with('/') || !has_wildcard && !relative.to_lowercase().ends_with(".md");
    let pattern = match relative.trim_end_matches('/') {
        "" => "**".to_owned(),
        folder if is_folder => format!("{folder}/**"),
        _ => relative.to_owned(),
    };
    Glob::new(&pattern).map_err(|cause| Error::invalid(format!("{cause}.")))?;
    Ok(pattern)
}

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    /// The vault that the cursor is for. If the default vault has changed, no note is reported as new.
    root: std::path::PathBuf,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    snapshot: Option<String>,
    /// The notes that differ from the snapshot, which are all if there is none. `None` is a note that has gone.
    notes: BTreeMap<VaultPath, Option<Known>>,
}

#[derive(Serialize, Deserialize)]
struct Known {
    version: String,
}

impl Cursor {
    fn version<'a>(&'a self, snapshot: &'a Snapshot, path: &VaultPath) -> Option<&'a str> {
        match self.notes.get(path) {
            Some(listed) => listed.as_ref().map(|known| known.version.as_str()),
            None => snapshot.version(path.as_str()),
        }
    }

    fn pass(&mut self, snapshot: &Snapshot, change: Change) {
        match change.version() {
            version if version == snapshot.version(change.path.as_str()) => self.notes.remove(&change.path),
            version => self.notes.insert(change.path.clone(), version.map(|it| Known { version: it.to_owned() })),
        };
    }
}

/// A note that is not as the cursor has it.
struct Change {
    path: VaultPath,
    earlier: Option<String>,
    /// `None` if it has gone.
    file: Option<Arc<File>>,
}

impl Change {
    fn version(&self) -> Option<&str> {
        self.file.as_ref()?.version()
    }

    fn modified(&self) -> std::time::Duration {
        self.file.as_ref().and_then(|file| file.entry.modified.duration_since(UNIX_EPOCH).ok()).unwrap_or_default()
    }

    fn item(&self) -> serde_json::Value {
        let change = if self.earlier.is_some() { "edited" } else { "new" };
        let modified_at = local_instant(self.modified().as_millis() as Millis);
        json!({"vaultSubPath": self.path, "change": change, "modifiedAt": modified_at, "version": self.version()})
    }
}

#[async_trait]
impl Feed for Obsidian {
    /// A run is given only the notes' names, but a chain may have chosen a name after reading outside text.
    async fn holds_outside_text(&self, news: &News) -> bool {
        let quotes = Quotes::default();
        for path in news.items.iter().filter_map(|item| VaultPath::deserialize(&item["vaultSubPath"]).ok()) {
            quote_names(&quotes, &path);
        }
        quotes.hold_outside_text(&self.services).await
    }

    async fn since(&self, interest: Interest) -> Result<News> {
        let mut cursor: Cursor = interest.cursor.clone().map(serde_json::from_value).transpose()?.unwrap_or_default();
        let (db, owner) = (&self.services.db, owner_of(&interest.watcher, &interest.pattern));
        let mut trackers = self.trackers.lock().await;
        trackers.retain(|_, tracker| tracker.is_in_use());
        let tracker = match trackers.remove(&owner).filter(|tracker| tracker.snapshot.id == cursor.snapshot) {
            Some(tracker) => Some(tracker),
            None => Snapshot::load(db, owner.clone(), cursor.snapshot.clone()).await?.map(Tracker::new),
        };
        // A cursor means nothing without its snapshot, so it starts again.
        let mut tracker = tracker.unwrap_or_else(|| {
            cursor = Cursor::default();
            Tracker::new(Snapshot::default())
        });
        let (this, pattern) = (self.clone(), interest.pattern.clone());
        let survey = move || this.survey(&pattern, &mut cursor, &mut tracker).map(|changes| (cursor, tracker, changes));
        let (mut cursor, tracker, changes) = blocking(survey).await?;

        let (mut passed, mut told) = (Vec::new(), Vec::new());
        for change in changes {
            let is_news = change.file.is_some() && !self.is_own(&interest, &cursor, &change).await?;
            if is_news { told.push(change) } else { passed.push(change) }
        }
        told.sort_by_key(Change::modified);
        let remaining = told.split_off(told.len().min(interest.most)).len();
        let items: Vec<_> = told.iter().map(Change::item).collect();
        passed.extend(told);

        if cursor.notes.len() > if items.is_empty() { MOST_LISTED } else { MOST_LISTED_WITH_NEWS } {
            // It is made of the given cursor alone, so every poll from that cursor makes the same one.
            let snapshot = tracker
                .snapshot
                .with(cursor.notes.keys().map(|path| (path.as_str(), cursor.version(&tracker.snapshot, path))));
            let follows = std::mem::replace(&mut cursor.snapshot, snapshot.id.clone());
            cursor.notes.clear();
            passed.drain(..).for_each(|change| cursor.pass(&snapshot, change));
            snapshot.store(db, owner.clone(), follows).await?;
        }
        passed.into_iter().for_each(|change| cursor.pass(&tracker.snapshot, change));
        trackers.insert(owner, tracker);
        Ok(News { items, remaining, cursor: json!(cursor) })
    }

    async fn keep_only(&self, watcher: &Caller, patterns: &[String]) -> Result<()> {
        let (start, kept) = (owner_of(watcher, ""), patterns.iter().map(|pattern| owner_of(watcher, pattern)));
        let kept: Vec<_> = kept.collect();
        // The lock also waits for a poll that is about to store a snapshot.
        let mut trackers = self.trackers.lock().await;
        trackers.retain(|owner, _| !owner.starts_with(&start) || kept.contains(owner));
        Snapshot::keep_only(&self.services.db, start, kept).await
    }
}

/// No agent's id has a space, so the owners of one agent have a start that no other's has.
fn owner_of(watcher: &Caller, pattern: &str) -> String {
    format!("{} {pattern}", watcher.id)
}

impl Obsidian {
    /// Whether the watcher's own changes, or their undoing, lead from the earlier version to this one. A person's edit
    /// before or between them breaks that chain.
    async fn is_own(&self, interest: &Interest, Cursor { root, .. }: &Cursor, note: &Change) -> Result<bool> {
        let path = &note.path;
        let changes = interest.own_changes(&self.services.db, None, Some(planned::key(root, path))).await?;
        let (mut transitions, mut undone) = (Vec::new(), Vec::new());
        for change in changes.iter().rev() {
            let moved = |from: &VaultPath| {
                change.targets.iter().find(|target| target.key == planned::key(root, from))?.version.clone()
            };
            let record = change.undo.as_ref().and_then(|undo| Record::deserialize(undo).ok());
            for [from, to] in record.iter().flat_map(|record| record.transitions(path, moved)) {
                undone.extend(change.is_undone.then(|| [to.clone(), from.clone()]));
                transitions.push([from, to]);
            }
        }
        let mut reached = vec![note.earlier.clone()];
        for [from, to] in transitions.into_iter().chain(undone.into_iter().rev()) {
            reached.extend(reached.contains(&from).then_some(to));
        }
        Ok(reached.contains(&note.version().map(str::to_owned)))
    }

    /// Returns the notes that are not as the cursor has them. A cursor that is new, or is for another vault, is set to
    /// the present instead.
    fn survey(&self, pattern: &str, cursor: &mut Cursor, tracker: &mut Tracker) -> Result<Vec<Change>> {
        let (services, root) = (&self.services, roots::choose(&self.services, None)?);
        let view = View::open(root.clone(), services, Overlay::default())?;
        let glob = GlobBuilder::new(&fold(pattern)).literal_separator(true).build();
        let glob = glob.map_err(|cause| Error::invalid(format!("note_changed: {cause}.")))?.compile_matcher();
        let plain = pattern.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
        let folder = view.locate(plain.rsplit_once('/').map_or("", |(folder, _)| folder))?;
        let is_start = cursor.root != root;
        if is_start {
            *tracker = Tracker::new(Snapshot::default());
            *cursor = Cursor { root, ..Cursor::default() };
        } else if view.kind(&folder)?.is_none() || presence::is_bare(&root) {
            // A folder that is away for a while has not lost its notes.
            return Ok(Vec::new());
        }
        let index = self.indexes.of(&view)?;
        let catalogue = index.catalogue(&view)?;
        tracker.follow(&index, &catalogue, &glob);

        let paths: BTreeSet<_> = tracker.differing.iter().chain(cursor.notes.keys()).collect();
        // Nor has a folder that cannot be listed, and a note that cannot be read stays as it was.
        let changes = paths.into_iter().filter(|path| !catalogue.is_unread(path)).filter_map(|path| {
            let (earlier, file) = (cursor.version(&tracker.snapshot, path), catalogue.file(path));
            let change = || Change { path: path.clone(), earlier: earlier.map(str::to_owned), file: file.cloned() };
            (earlier != file.and_then(|file| file.version())).then(change)
        });
        let mut changes: Vec<_> = changes.collect();
        if is_start {
            changes.drain(..).for_each(|change| cursor.pass(&tracker.snapshot, change));
        }
        Ok(changes)
    }
}

#[test]
fn a_pattern_is_read_however_it_is_typed() {
    let cases = [
        ("Inbox/**", "Inbox/**"),
        ("/Inbox/", "Inbox/**"),
        ("Clips", "Clips/**"),
        (" .\\Clips\\Web ", "Clips/Web/**"),
        ("To do.md", "To do.md"),
        ("Inbox/*.md", "Inbox/*.md"),
        ("/", "**"),
    ];
    for (typed, expected) in cases {
        assert_eq!(glob(typed).unwrap(), expected);
    }
    assert!(glob("a/[").unwrap_err().message.contains("unclosed character class"));
}
