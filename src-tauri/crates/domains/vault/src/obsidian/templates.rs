//! Finding a template, and making a note from it.

use jiff::ZonedDateTime;
use salver_core::{Error, Result};
use serde_json::{Map, Value};

use super::files::{Draft, Kind, VaultPath, View, fold};
use super::note::template::Filled;
use super::resolve::Resolver;
use super::{Visit, config, names};

const MOST_LISTED: usize = 30;

/// Finds the template by its name in a template folder, by its path, or as a link would.
pub fn fill(
    vault @ Visit { view, .. }: &Visit,
    typed: &str,
    note: &VaultPath,
    at: &ZonedDateTime,
    formats: &[String; 2],
) -> Result<Filled> {
    let (places, name) = (config::template_places(view), typed.trim().trim_matches(['[', ']', '/']));
    let places: Vec<_> = places.iter().filter_map(|place| names::locate(view, place.as_str()).ok()).collect();
    let is_note = |path: &VaultPath| path.is_note() && view.kind(path) == Ok(Some(Kind::File));
    let spellings = places.iter().map(|folder| format!("{folder}/{name}")).chain([name.to_owned()]);
    let path = match spellings.filter_map(|path| names::locate(view, &path).ok()).find(is_note) {
        Some(path) => path,
        None => {
            names::locate(view, name)?;
            let top = VaultPath::default();
            let notes: Vec<_> = view.walk(&top)?.into_iter().map(|it| it.path).filter(VaultPath::is_note).collect();
            let own: Vec<_> = notes.iter().filter(|path| is_among(&places, path)).collect();
            let among_own = Resolver::new(own.iter().copied()).resolve(name, &top);
            let found = among_own.or_else(|| Resolver::new(&notes).resolve(name, &top)).filter(|it| it.is_note());
            found.cloned().ok_or_else(|| missing(vault, name, &own))?
        }
    };
    let (source, is_owners) = (view.text(&path)?.unwrap_or_default(), is_among(&places, &path));
    if !is_owners {
        // Its short lines would no longer be known as outside text in the new note.
        vault.quote(&path, &source);
    }
    Ok(Filled::new(&source, is_owners, note.stem(), at, formats))
}

/// Drafts the new note, whose text `complete` makes from the template's. Returns what the answer should say of it.
pub fn create(
    draft: &mut Draft,
    path: &VaultPath,
    template: Filled,
    complete: impl Fn(&str) -> Result<String>,
) -> Result<Map<String, Value>> {
    let (new, shown) = (complete(&template.text())?, complete(&template.timeless_text())?);
    let notice = "The template's <% %> commands are left as they are. Only Templater, in Obsidian, runs them.";
    let answer = template.source.contains("<%").then(|| ("notice".to_owned(), notice.into()));
    draft.create_from(path, &new, &shown, template)?;
    Ok(Map::from_iter(answer))
}

/// Tells whether a path is one of the vault's templates, or a folder of them.
pub fn recogniser(view: &View) -> impl Fn(&VaultPath) -> bool + use<> {
    let mut places = config::template_places(view);
    // The settings name a single template without its `.md`. A note that is called Templates is about them.
    let notes = places.iter().filter(|place| fold(place.name()) != "templates");
    let notes: Vec<_> = notes.map(|place| place.parent().join(&format!("{}.md", place.name()))).collect();
    places.extend(notes);
    let starts: Vec<_> = places.iter().map(|place| fold(place.as_str()) + "/").collect();
    move |path| {
        let path = fold(path.as_str()) + "/";
        starts.iter().any(|start| path.starts_with(start))
    }
}

fn is_among(places: &[VaultPath], path: &VaultPath) -> bool {
    places.iter().any(|place| fold(&format!("{path}/")).starts_with(&fold(&format!("{place}/"))))
}

fn missing(vault: &Visit, name: &str, own: &[&VaultPath]) -> Error {
    let listed = own.iter().take(MOST_LISTED).inspect(|path| vault.view.quote_name(path));
    let listed: Vec<_> = listed.map(|path| path.as_str()).collect();
    let known = if own.is_empty() { String::new() } else { format!(" The vault has {}.", listed.join(", ")) };
    Error::not_found(format!("There is no template {name}.{known}"))
}
