//! The vault's own templates.

use std::collections::HashSet;

use super::live::{self, Live};
use crate::obsidian::files::{VaultPath, View, fold};
use crate::obsidian::note::template::Filled;

const MOST_TEMPLATES: usize = 200;

/// What a template loads or runs by itself, as it reads once it is filled in. What only the filling puts together is not
/// among it.
pub(super) fn own_parts(template: &Filled) -> Vec<Live> {
    let fill = |part: Live| match part {
        Live::Load(text) => Live::Load(template.fill_harmlessly(&text)),
        Live::Script(text) => Live::Script(template.fill_harmlessly(&text)),
        Live::Query(text) => Live::Query(template.fill_harmlessly(&text)),
        Live::Piece(text) => Live::Piece(template.fill_harmlessly(&text)),
    };
    live::parts("template.md", template.source.as_bytes()).into_iter().map(fill).collect()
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
