//! Rewrites links when a file moves, so that each still leads to the same file. That can change links to other files of
//! the same name too.

use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use salver_core::{Error, Result};

use super::files::{Draft, VaultPath, View, fold};
use super::index::Index;
use super::note::links::Link;
use super::note::{Structure, frontmatter};
use super::resolve::{Resolver, could_name};

static CANVAS_FILE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"("file"\s*:\s*)("(?:[^"\\]|\\.)*")"#).expect("the pattern is valid"));

#[derive(Default)]
pub struct Relinked {
    pub links: usize,
    pub files: Vec<VaultPath>,
    /// Why some files keep their old links.
    pub left: Vec<String>,
    /// The files that those reasons name.
    pub left_paths: Vec<VaultPath>,
}

impl Relinked {
    fn leave(&mut self, path: &VaultPath, cause: Error) {
        self.left.push(cause.message);
        self.left_paths.push(path.clone());
    }
}

struct Move<'a> {
    from: &'a VaultPath,
    to: &'a VaultPath,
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
) -> Result<Relinked> {
    let files = index.files_rechecked(view)?;
    let paths = || files.iter().map(|file| &file.entry.path);
    let after = Resolver::new(paths().filter(|path| *path != from).chain([to]));
    let moving = Move { from, to, before: Resolver::new(paths()), after };
    let names = [fold(from.name()), fold(to.name())];
    let mut relinked = Relinked::default();
    for folder in index.unread(view)?.iter().filter(|path| !path.is_note()) {
        if let Err(error) = view.list(folder) {
            relinked.leave(folder, error);
        }
    }
    for file in &files {
        let (source, is_canvas) = (&file.entry.path, file.entry.path.name().ends_with(".canvas"));
        let names_it = || file.link_paths().any(|link| names.iter().any(|name| could_name(link, name)));
        if !is_canvas && !(source.is_note() && (source == from || file.is_unread || names_it())) {
            continue;
        }
        let place = moving.moved(source);
        let mut rewrite = || {
            let text = draft.view().text(place)?.unwrap_or_default();
            let (edited, count) = if is_canvas { moving.canvas(&text) } else { moving.note(&text, source)? };
            if count > 0 {
                draft.write(place, Some(text.as_bytes()), edited.as_bytes())?;
            }
            Ok::<_, Error>(count)
        };
        match rewrite() {
            Ok(0) => {}
            Ok(count) => {
                relinked.links += count;
                relinked.files.push(place.clone());
            }
            Err(error) => relinked.leave(source, error),
        }
    }
    Ok(relinked)
}

impl<'a> Move<'a> {
    fn moved(&self, path: &'a VaultPath) -> &'a VaultPath {
        if path == self.from { self.to } else { path }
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
        let changes_case = led_to == self.from && self.from.name() != self.to.name() && !link.path.is_empty();
        if leads_there(&link.path) && !changes_case {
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

    fn canvas(&self, text: &str) -> (String, usize) {
        let mut count = 0;
        let edited = CANVAS_FILE.replace_all(text, |found: &Captures| {
            if serde_json::from_str::<String>(&found[2]).is_ok_and(|path| fold(&path) == fold(self.from.as_str())) {
                count += 1;
                return format!("{}{}", &found[1], serde_json::Value::from(self.to.as_str()));
            }
            found[0].to_owned()
        });
        (edited.into_owned(), count)
    }
}

fn relative(folder: &VaultPath, target: &VaultPath, with_dot: bool) -> String {
    let shared = folder.names().zip(target.parent().names()).take_while(|(a, b)| a == b).count();
    let up = "../".repeat(folder.names().count() - shared);
    let lead = if up.is_empty() && with_dot { "./" } else { &up };
    format!("{lead}{}", target.names().skip(shared).collect::<Vec<_>>().join("/"))
}
