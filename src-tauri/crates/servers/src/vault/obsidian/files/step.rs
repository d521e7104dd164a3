//! One file's part in a change: doing it, and telling after a crash whether it was done.

use std::path::PathBuf;

use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::splice::{Bytes, Splice};
use super::undo::Done;
use super::{VaultPath, View, fold, version};

/// `before` and `after` are versions; a `before` of `None` is a file that does not exist. `tidy` lists folders to
/// remove if the step empties them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(super) enum Step {
    Edit {
        path: VaultPath,
        before: Option<String>,
        after: String,
        splice: Splice,
        keep: bool,
    },
    /// Goes on the end as it is then. `seen` only helps to settle it.
    Append {
        path: VaultPath,
        text: String,
        seen: Option<String>,
    },
    Copy {
        path: VaultPath,
        source: PathBuf,
        after: String,
    },
    Move {
        from: VaultPath,
        to: VaultPath,
        tidy: Vec<VaultPath>,
    },
    Remove {
        path: VaultPath,
        before: String,
        tidy: Vec<VaultPath>,
    },
}

impl Step {
    /// Where it leaves its file.
    pub fn path(&self) -> &VaultPath {
        let (Self::Edit { path, .. }
        | Self::Append { path, .. }
        | Self::Copy { path, .. }
        | Self::Remove { path, .. }
        | Self::Move { to: path, .. }) = self;
        path
    }

    /// Every file that it touches.
    pub fn paths(&self) -> impl Iterator<Item = &VaultPath> {
        let from = if let Self::Move { from, .. } = self { Some(from) } else { None };
        from.into_iter().chain([self.path()])
    }

    pub fn run(&self, view: &View) -> Result<Done> {
        self.paths().try_for_each(|path| view.ensure_writable(path))?;
        let path = self.path();
        let folders = view.disk.missing_folders(path);
        let expect = |expected: Option<&String>| {
            let current = view.read(path)?;
            let unchanged = current.as_deref().map(version).as_ref() == expected;
            if unchanged { Ok(current) } else { Err(changed(path)) }
        };
        let done = match self {
            Self::Edit { before, splice, keep, .. } => {
                let old = expect(before.as_ref())?;
                let new = splice.apply(old.as_deref().unwrap_or_default()).ok_or_else(|| changed(path))?;
                view.disk.write(path, &new).map(|()| Done::edited(path, old.as_deref(), new, *keep, folders.clone()))
            }
            Self::Append { text, .. } => {
                let old = view.text(path)?;
                let new = appended(old.as_deref().unwrap_or_default(), text).into_bytes();
                let old = old.as_deref().map(str::as_bytes);
                view.disk.write(path, &new).map(|()| Done::edited(path, old, new, true, folders.clone()))
            }
            Self::Copy { source, after, .. } => {
                expect(None)?;
                let bytes = std::fs::read(source).ok().filter(|bytes| version(bytes) == *after);
                let bytes = bytes.ok_or_else(|| Error::new(Code::Stale, "The export has changed or is gone."))?;
                let done = Done::Copied { path: path.clone(), version: after.clone(), folders: folders.clone() };
                view.disk.write(path, &bytes).map(|()| done)
            }
            Self::Move { from, to, tidy } => {
                if is_taken(view, from, to)? {
                    return Err(changed(to));
                }
                let done = Done::Moved { from: from.clone(), to: to.clone(), folders: folders.clone() };
                view.disk.rename(from, to).map(|()| view.disk.remove_empty(tidy)).map(|()| done)
            }
            Self::Remove { before, tidy, .. } => {
                let old = Bytes(expect(Some(before))?.unwrap_or_default().to_vec());
                let done = Done::Removed { path: path.clone(), old };
                view.disk.remove(path).map(|()| view.disk.remove_empty(tidy)).map(|()| done)
            }
        };
        done.inspect_err(|_| view.disk.remove_empty(&folders))
    }

    /// What it did, if the disk shows that it ran. Which folders it created is no longer known.
    pub fn found_done(&self, view: &View) -> Result<Option<Done>> {
        let (path, folders) = (self.path(), Vec::new());
        let holding = |wanted: &String| Ok::<_, Error>(view.read(path)?.filter(|bytes| version(bytes) == *wanted));
        Ok(match self {
            Self::Edit { before, after, splice, keep, .. } => holding(after)?.and_then(|new| {
                let old = splice.unapply(&new)?;
                Some(Done::edited(path, before.as_ref().map(|_| &old[..]), new.to_vec(), *keep, folders))
            }),
            Self::Append { text, seen, .. } => {
                let Some(new) = view.text(path)?.filter(|new| Some(version(new.as_bytes())) != *seen) else {
                    return Ok(None);
                };
                let Some(old) = without_appended(&new, text, seen.as_deref()) else {
                    let absent = !new.replace("\r\n", "\n").contains(text.replace("\r\n", "\n").trim());
                    return if absent { Ok(None) } else { Err(changed(path)) };
                };
                let old = (seen.is_some() || !old.is_empty()).then_some(old.as_bytes());
                Some(Done::edited(path, old, new.clone().into_bytes(), true, folders))
            }
            Self::Copy { after, .. } => {
                holding(after)?.map(|_| Done::Copied { path: path.clone(), version: after.clone(), folders })
            }
            Self::Move { from, to, .. } => (is_listed(view, to)? && !is_listed(view, from)?).then(|| Done::Moved {
                from: from.clone(),
                to: to.clone(),
                folders,
            }),
            Self::Remove { .. } => view.kind(path)?.is_none().then_some(Done::Unkept),
        })
    }
}

/// `text` on a line of its own, with the line endings that the note ends in.
pub(super) fn appended(note: &str, text: &str) -> String {
    let Some(ending) = note.rfind('\n').map(|at| if note[..at].ends_with('\r') { "\r\n" } else { "\n" }) else {
        return [note, separator(note, text, "\n"), text].concat();
    };
    [note, separator(note, text, ending), &text.replace("\r\n", "\n").replace('\n', ending)].concat()
}

fn separator<'a>(note: &str, text: &str, ending: &'a str) -> &'a str {
    let at_line_start = note.trim_start_matches('\u{feff}').is_empty() || note.ends_with('\n');
    if at_line_start || text.starts_with(['\r', '\n']) { "" } else { ending }
}

/// The note to which appending `text` gives `new`, preferring the one that the plan saw.
fn without_appended<'a>(new: &'a str, text: &str, seen: Option<&str>) -> Option<&'a str> {
    let unix = text.replace("\r\n", "\n");
    let heads = [text, &unix, &unix.replace('\n', "\r\n")].map(|form| new.strip_suffix(form));
    let olds =
        heads.into_iter().flatten().flat_map(|head| [Some(head), head.strip_suffix('\n'), head.strip_suffix("\r\n")]);
    let olds: Vec<_> = olds.flatten().filter(|old| appended(old, text) == new).collect();
    olds.iter().find(|old| Some(version(old.as_bytes()).as_str()) == seen).or(olds.first()).copied()
}

/// A file system that ignores case finds the file itself under a name that differs only so.
pub(super) fn is_taken(view: &View, from: &VaultPath, to: &VaultPath) -> Result<bool> {
    match view.planned(to) {
        Some(contents) => Ok(contents.is_some()),
        None if fold(from.as_str()) == fold(to.as_str()) => is_listed(view, to),
        None => Ok(view.disk.metadata(to)?.is_some() || view.kind(to)?.is_some()),
    }
}

/// Under exactly this spelling.
fn is_listed(view: &View, path: &VaultPath) -> Result<bool> {
    Ok(view.disk.entries(&path.parent())?.iter().any(|(name, _)| name == path.name()))
}

fn changed(path: &VaultPath) -> Error {
    Error::new(Code::Stale, format!("{path} changed just now, so nothing was done. Read it again, then retry."))
}
