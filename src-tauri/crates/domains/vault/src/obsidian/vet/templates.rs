//! The vault's own templates.

use std::collections::HashSet;

use serde_json::Value;

use crate::obsidian::files::{VaultPath, View, fold};

/// Where Obsidian and Templater keep the name of their folder, and of the daily note's template.
const SETTINGS: [(&str, &str); 4] = [
    (".obsidian/templates.json", "folder"),
    (".obsidian/plugins/templater-obsidian/data.json", "templates_folder"),
    (".obsidian/daily-notes.json", "template"),
    (".obsidian/zk-prefixer.json", "template"),
];
const MOST_TEMPLATES: usize = 200;

/// Returns the template folders and the single template notes, whose paths may lack their `.md`.
pub(super) fn places(view: &View) -> Vec<VaultPath> {
    let named = |(file, field): (&str, &str)| {
        let settings: Value = serde_json::from_str(&view.text(&VaultPath::default().join(file)).ok()??).ok()?;
        Some(settings[field].as_str()?.to_owned())
    };
    let places = SETTINGS.into_iter().filter_map(named).chain(["Templates".to_owned()]);
    places.filter_map(|place| VaultPath::parse(&place, view.root()).ok().filter(|place| !place.is_root())).collect()
}

pub(super) fn is_among(places: &[VaultPath], path: &str) -> bool {
    let path = fold(path);
    let rests = places.iter().filter_map(|place| path.strip_prefix(&fold(place.as_str())));
    rests.into_iter().any(|rest| rest.is_empty() || rest == ".md" || rest.starts_with('/'))
}

/// Returns all templates as one text. One that cannot be read is left out, which only makes Salver more wary.
pub(super) fn text(view: &View, places: &[VaultPath]) -> String {
    let folders = places.iter().filter_map(|folder| view.locate(folder.as_str()).ok());
    let files = folders.flat_map(|folder| view.walk(&folder).unwrap_or_default()).filter(|file| file.path.is_note());
    files.take(MOST_TEMPLATES).filter_map(|file| view.text(&file.path).ok().flatten()).collect::<Vec<_>>().join("\n")
}

/// Obsidian fills in a `{{placeholder}}`, so such a line could not be known again in the notes that are made from it.
pub(super) fn adds_placeholder([before, after]: [&str; 2]) -> bool {
    let known: HashSet<_> = before.lines().collect();
    after.lines().any(|line| line.contains("{{") && !known.contains(line))
}
