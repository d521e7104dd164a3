//! The notes that have changed, in the default vault. The cursor holds the version of each, so it needs no watcher to
//! be right, and what changed while Salver was closed counts too.

use std::collections::BTreeMap;
use std::time::UNIX_EPOCH;

use async_trait::async_trait;
use globset::{Glob, GlobBuilder};
use salver_core::clock::{Millis, local_instant};
use salver_core::feed::{Feed, Interest, News, Pattern, Topic};
use salver_core::files::blocking;
use salver_core::tool::Overlay;
use salver_core::trust::Quotes;
use salver_core::{Error, Result, Services};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::files::{Entry, Record, VaultPath, View, Walk, fold, version};
use super::{Obsidian, quote_names};
use crate::{planned, presence, roots};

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

#[derive(Clone, Default, Serialize, Deserialize)]
struct Cursor {
    /// The vault that the cursor is for. If the default vault has changed, no note is reported as new.
    root: std::path::PathBuf,
    notes: BTreeMap<VaultPath, Known>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Known {
    /// The note's size and modification time. While they stay the same, it is not read again.
    stamp: (u64, u64),
    version: String,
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
        let before: Cursor = interest.cursor.clone().map(serde_json::from_value).transpose()?.unwrap_or_default();
        let (services, pattern) = (self.services.clone(), interest.pattern.clone());
        let (before, mut now) = blocking(move || survey(&services, &pattern, &before).map(|now| (before, now))).await?;
        let mut changed = Vec::new();
        if before.root == now.root {
            for (path, known) in &now.notes {
                let earlier = before.notes.get(path).map(|earlier| earlier.version.clone());
                if earlier.as_ref() != Some(&known.version) && !self.is_own(&interest, &now, path, earlier).await? {
                    changed.push((path.clone(), known.clone()));
                }
            }
        }
        changed.sort_by_key(|(_, known)| known.stamp.1);
        let waiting = changed.split_off(changed.len().min(interest.most));
        for (path, _) in &waiting {
            now.notes.remove(path);
            now.notes.extend(before.notes.get_key_value(path).map(|(path, known)| (path.clone(), known.clone())));
        }
        let item = |(path, known): (VaultPath, Known)| {
            let change = if before.notes.contains_key(&path) { "edited" } else { "new" };
            let modified_at = local_instant((known.stamp.1 / 1_000_000) as Millis);
            json!({"vaultSubPath": path, "change": change, "modifiedAt": modified_at, "version": known.version})
        };
        Ok(News { items: changed.into_iter().map(item).collect(), remaining: waiting.len(), cursor: json!(now) })
    }
}

impl Obsidian {
    /// Whether the watcher's own changes, or their undoing, lead from the earlier version to this one. A person's edit
    /// before or between them breaks that chain.
    async fn is_own(
        &self,
        interest: &Interest,
        now: &Cursor,
        path: &VaultPath,
        earlier: Option<String>,
    ) -> Result<bool> {
        let changes = interest.own_changes(&self.services.db, None, Some(planned::key(&now.root, path))).await?;
        let (mut transitions, mut undone) = (Vec::new(), Vec::new());
        for change in changes.iter().rev() {
            let moved = |from: &VaultPath| {
                change.targets.iter().find(|target| target.key == planned::key(&now.root, from))?.version.clone()
            };
            let record = change.undo.as_ref().and_then(|undo| Record::deserialize(undo).ok());
            for [from, to] in record.iter().flat_map(|record| record.transitions(path, moved)) {
                undone.extend(change.is_undone.then(|| [to.clone(), from.clone()]));
                transitions.push([from, to]);
            }
        }
        let mut reached = vec![earlier];
        for [from, to] in transitions.into_iter().chain(undone.into_iter().rev()) {
            reached.extend(reached.contains(&from).then_some(to));
        }
        Ok(reached.contains(&now.notes.get(path).map(|known| known.version.clone())))
    }
}

fn survey(services: &Services, pattern: &str, before: &Cursor) -> Result<Cursor> {
    let root = roots::choose(services, None)?;
    let view = View::open(root.clone(), services.home.clone(), services.agents_folder(), Overlay::default())?;
    let glob = GlobBuilder::new(&fold(pattern)).literal_separator(true).build();
    let glob = glob.map_err(|cause| Error::invalid(format!("note_changed: {cause}.")))?.compile_matcher();
    let plain = pattern.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
    let folder = view.locate(plain.rsplit_once('/').map_or("", |(folder, _)| folder))?;
    let Walk { files, unlisted } = view.walk_noting_gaps(&folder)?;
    // A folder that is away for a while has not lost its notes, nor has one that cannot be listed.
    if before.root == root && files.is_empty() && (view.kind(&folder)?.is_none() || presence::is_bare(&root)) {
        return Ok(before.clone());
    }
    let is_unlisted = |path: &VaultPath| before.root == root && unlisted.iter().any(|it| path.below(it).is_some());
    let kept = before.notes.iter().filter(|(path, _)| is_unlisted(path));
    let mut notes: BTreeMap<_, _> = kept.map(|(path, known)| (path.clone(), known.clone())).collect();
    for Entry { path, size, modified, .. } in files {
        if !path.is_note() || !glob.is_match(fold(path.as_str())) {
            continue;
        }
        let stamp = (size, modified.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64));
        let earlier = if before.root == root { before.notes.get(&path) } else { None };
        let read = || Some(Known { stamp, version: version(&view.read(&path).ok()??) });
        let known = earlier.filter(|known| known.stamp == stamp).cloned().or_else(read).or(earlier.cloned());
        notes.extend(known.map(|known| (path, known)));
    }
    Ok(Cursor { root, notes })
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
