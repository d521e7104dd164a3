//! The vault's own templates.

use serde_json::Value;

use crate::obsidian::files::View;

/// Where Obsidian and Templater keep the name of their folder.
const SETTINGS: [(&str, &str); 2] =
    [(".obsidian/templates.json", "folder"), (".obsidian/plugins/templater-obsidian/data.json", "templates_folder")];
const MOST_TEMPLATES: usize = 200;

/// All of them as one text. One that cannot be read is left out, which only makes Salver more wary.
pub(super) fn text(view: &View) -> String {
    let named = |(file, field): (&str, &str)| {
        let settings: Value = serde_json::from_str(&view.text(&view.locate(file).ok()?).ok()??).ok()?;
        Some(settings[field].as_str()?.to_owned())
    };
    let folders = SETTINGS.into_iter().filter_map(named).chain(["Templates".to_owned()]);
    let folders = folders.filter_map(|folder| view.locate(&folder).ok().filter(|folder| !folder.is_root()));
    let files = folders.flat_map(|folder| view.walk(&folder).unwrap_or_default()).filter(|file| file.path.is_note());
    files.take(MOST_TEMPLATES).filter_map(|file| view.text(&file.path).ok().flatten()).collect::<Vec<_>>().join("\n")
}
