//! Rewrites links when a file or a folder moves, so that each still leads to the same file. That can change links to
//! other files of the same name too.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use salver_core::{Error, Result};

use super::files::{Draft, Kind, VaultPath, View, fold};
use super::index::Index;
use super::note::base::Named;
use super::note::links::Link;
use super::note::{Structure, canvas, frontmatter};
use super::resolve::{Resolver, could_name, could_name_any};
use super::sweep::Sweep;

struct Move<'a> {
    /// The new path of each file that moves, by its old one.
    places: &'a HashMap<&'a VaultPath, VaultPath>,
    before: Resolver<'a>,
    after: Resolver<'a>,
}

/// `view` shows the vault before the move, which the draft already holds.
pub fn follow_move(
    draft: &mut Draft,
    index: &Arc<Index>,
    view: &View,
    from: &VaultPath,
    to: &VaultPath,
) -> Result<Sweep> {
    let files = index.files_rechecked(view)?;
    let paths = || files.iter().map(|file| &file.entry.path);
    let places: HashMap<_, _> = paths().chain([from]).filter_map(|path| Some((path, path.moved(from, to)?))).collect();
    let arrivals = (view.kind(from)? == Some(Kind::File) && from.is_hidden()).then_some(to);
    let after = Resolver::new(paths().map(|path| places.get(path).unwrap_or(path)).chain(arrivals));
    let moving = Move { places: &places, before: Resolver::new(paths()), after };
    let names: HashSet<_> = places.iter().flat_map(|(old, new)| [fold(old.name()), fold(new.name())]).collect();
    let mut sweep = Sweep::start(index, view, &files)?;
    let old_name = match view.kind(from)? {
        Some(Kind::Folder) => Some(from.as_str()),
        _ => Some(from.stem()).filter(|stem| fold(stem) != fold(to.stem())),
    };
    for file in &files {
        let (source, place) = (&file.entry.path, moving.moved(&file.entry.path));
        let names_one = || file.link_paths().any(|link| could_name_any(link, &names));
        if source.is_canvas() || source.is_note() && (source != place || file.is_unread || names_one()) {
            let mut rewrite = || {
                let text = view.text(source)?.unwrap_or_default();
                let (edited, count) =
                    if source.is_canvas() { moving.canvas(&text, source)? } else { moving.note(&text, source)? };
                if count > 0 {
                    draft.reword(place, &text, &edited, &edited)?;
                }
                Ok(count)
            };
            sweep.record(place, rewrite());
        } else if source.is_base() {
            sweep.edit_base(draft, place, old_name, |kind, name| match kind {
                Named::Tag => None,
                Named::Place => moved_place(name, from, to),
                Named::Link => moving.link(name, source),
            });
        }
    }
    if let Some(old_name) = old_name {
        sweep.find_queries(index, view, old_name)?;
    }
    Ok(sweep)
}

impl<'a> Move<'a> {
    fn moved(&self, path: &'a VaultPath) -> &'a VaultPath {
        self.places.get(path).unwrap_or(path)
    }

    fn note(&self, text: &str, source: &'a VaultPath) -> Result<(String, usize)> {
        let mut links = Structure::of(text).links;
        // A picture inside a link is written before that link's own path.
        links.sort_by_key(|link| link.written.start);
        let (mut edited, mut copied, mut count) = (String::new(), 0, 0);
        for link in &links {
            if link.written.start >= copied
                && let Some(path) = self.new_path(link, source)
            {
                edited.extend([&text[copied..link.written.start], &link.spell(&path)]);
                (copied, count) = (link.written.end, count + 1);
            }
        }
        edited += &text[copied..];
        if frontmatter::read(text).is_ok() && frontmatter::read(&edited).is_err() {
            return Err(Error::conflict(format!("The new name would break the properties of {source}.")));
        }
        Ok((edited, count))
    }

    /// Returns the link's new path, in the style that it was written in, or `None` if it still leads to the same file.
    fn new_path(&self, link: &Link, source: &'a VaultPath) -> Option<String> {
        let led_to = self.before.resolve(&link.path, source)?;
        let (target, place) = (self.moved(led_to), self.moved(source));
        let leads_there = |path: &str| self.after.resolve(path, place) == Some(target);
        let is_bare = !link.path.contains('/');
        let is_from_folder = link.path.starts_with("./")
            || link.path.starts_with("../")
            || !is_bare
                && !source.parent().is_root()
                && could_name(&link.path, &fold(led_to.name()))
                && led_to.parent().as_str() == source.parent().join(&link.path).parent().as_str();
        let is_renamed = led_to.name() != target.name() && !link.path.is_empty();
        // Obsidian also finds a file by the end of its path, but other programs need the path as its writer meant it.
        let is_outdated = match is_from_folder {
            true => relative(&source.parent(), led_to, false) != relative(&place.parent(), target, false),
            false => !is_bare && led_to != target && fold(led_to.as_str()).starts_with(&fold(&link.path)),
        };
        if leads_there(&link.path) && !is_renamed && !is_outdated {
            return None;
        }
        let candidates = [
            (is_bare && self.after.is_only_one_named(target)).then(|| target.name().to_owned()),
            is_from_folder.then(|| relative(&place.parent(), target, link.path.starts_with("./"))),
            (!link.path.starts_with('/')).then(|| target.to_string()),
            Some(format!("/{target}")),
        ];
        let drops_extension = target.is_note() && !fold(&link.path).ends_with(".md");
        let spellings = candidates
            .into_iter()
            .flatten()
            .flat_map(|path| [drops_extension.then(|| path[..path.len() - ".md".len()].to_owned()), Some(path)]);
        spellings.flatten().find(|path| leads_there(path)).filter(|path| *path != link.path)
    }

    /// The new path of a link that is written without brackets.
    fn link(&self, path: &str, source: &'a VaultPath) -> Option<String> {
        let (edited, _) = self.note(&format!("[[{path}]]"), source).ok()?;
        Some(edited.strip_prefix("[[")?.strip_suffix("]]")?.to_owned())
    }

    /// A file card names its file by the whole path.
    fn canvas(&self, text: &str, source: &'a VaultPath) -> Result<(String, usize)> {
        canvas::edit(text, |card| {
            if card.is_text {
                return self.note(&card.value, source);
            }
            let file = self.before.resolve(&format!("/{}", card.value), source);
            Ok(file.and_then(|file| self.places.get(file)).map_or((String::new(), 0), |place| (place.to_string(), 1)))
        })
    }
}

/// What becomes of a written path that is `from` in any case, or is below it.
fn moved_place(written: &str, from: &VaultPath, to: &VaultPath) -> Option<String> {
    let end = written.match_indices('/').nth(from.names().count().checked_sub(1)?).map_or(written.len(), |(at, _)| at);
    (fold(&written[..end]) == fold(from.as_str())).then(|| format!("{to}{}", &written[end..]))
}

fn relative(folder: &VaultPath, target: &VaultPath, with_dot: bool) -> String {
    let shared = folder.names().zip(target.parent().names()).take_while(|(a, b)| a == b).count();
    let up = "../".repeat(folder.names().count() - shared);
    let lead = if up.is_empty() && with_dot { "./" } else { &up };
    format!("{lead}{}", target.names().skip(shared).collect::<Vec<_>>().join("/"))
}
