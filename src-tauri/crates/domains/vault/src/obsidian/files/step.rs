//! One file's part in a change: doing it, and telling after a crash whether it was done.

use std::path::PathBuf;
use std::time::Duration;

use salver_core::{Code, Error, Result};
use salver_disk::{Held, Text};
use serde::{Deserialize, Serialize};

use super::patch::Patch;
use super::splice::{Bytes, Splice};
use super::undo::Done;
use super::view::as_text;
use super::{Kind, VaultPath, View, fold, version};

/// How many times work that is valid for any text, such as an append, is tried when a save gets in its way.
pub(super) const MOST_ATTEMPTS: usize = 8;
/// Some editors save by moving a note away and writing it anew. This is how long it may be missing for that.
const BRIEF_ABSENCE: Duration = Duration::from_millis(200);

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
    /// Adds `text` to the end of the file as it is when the step runs. `seen` only helps to tell after a crash whether
    /// the step ran.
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
        #[serde(default, rename = "isFolder", skip_serializing_if = "std::ops::Not::not")]
        is_folder: bool,
    },
    Remove {
        path: VaultPath,
        before: String,
        tidy: Vec<VaultPath>,
    },
}

/// A step that has run.
pub(super) struct Ran {
    pub done: Done,
    /// The file's text before and after, when it was edited.
    pub texts: Option<(Option<Text>, Text)>,
}

impl Ran {
    fn edit(path: &VaultPath, old: Option<Text>, new: Text, keep: bool, folders: Vec<VaultPath>) -> Self {
        let done = match keep {
            true => Done::Edited { path: path.clone(), patch: Patch::between(old.as_ref(), &new), folders },
            false => Done::Unkept,
        };
        Self { done, texts: Some((old, new)) }
    }
}

impl From<Done> for Ran {
    fn from(done: Done) -> Self {
        Self { done, texts: None }
    }
}

impl Step {
    /// The path that the step's file has afterwards.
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

    pub fn run(&self, view: &View) -> Result<Ran> {
        self.paths().try_for_each(|path| view.ensure_writable(path))?;
        let folders = view.disk.missing_folders(self.path());
        // Any other step was planned for one text, and must be planned again.
        let attempts = if matches!(self, Self::Append { .. }) { MOST_ATTEMPTS } else { 1 };
        let ran = (0..attempts).find_map(|_| self.attempt(view, folders.clone()).transpose());
        ran.unwrap_or_else(|| Err(changed(self.path()))).inspect_err(|_| view.disk.remove_empty(&folders))
    }

    /// Returns `None`, and does nothing, if the file is not as the step expects.
    fn attempt(&self, view: &View, folders: Vec<VaultPath>) -> Result<Option<Ran>> {
        let (path, disk) = (self.path(), &view.disk);
        let edit = |old: Option<Held>, new: Vec<u8>, keep: bool| {
            let (earlier, new) = (old.as_ref().map(|old| old.text.clone()), Text::new(new));
            Ok(disk.replace(path, old, &new)?.then(|| Ran::edit(path, earlier, new, keep, folders.clone())))
        };
        match self {
            Self::Edit { before, splice, keep, .. } => {
                let old = view.hold(path)?;
                let is_expected = old.as_ref().map(|old| &old.text.version) == before.as_ref();
                let new = if is_expected { splice.apply(bytes_of(old.as_ref())) } else { None };
                new.map_or(Ok(None), |new| edit(old, new, *keep))
            }
            Self::Append { text, seen, .. } => {
                if seen.is_some() && disk.metadata(path)?.is_none() {
                    std::thread::sleep(BRIEF_ABSENCE);
                }
                let old = view.hold(path)?;
                let new = appended(as_text(path, bytes_of(old.as_ref()))?, text);
                edit(old, new.into_bytes(), true)
            }
            Self::Copy { source, after, .. } => {
                let text = std::fs::read(source).ok().map(Text::new).filter(|text| text.version == *after);
                let text = text.ok_or_else(|| Error::new(Code::Stale, "The export has changed or is gone."))?;
                let done = Done::Copied { path: path.clone(), version: after.clone(), folders };
                Ok(disk.replace(path, None, &text)?.then(|| done.into()))
            }
            Self::Move { from, to, tidy, is_folder } => {
                if is_taken(view, from, to)? || *is_folder != (view.kind(from)? == Some(Kind::Folder)) {
                    return Ok(None);
                }
                if *is_folder {
                    self.paths().try_for_each(|folder| view.ensure_writable_below(folder))?;
                    disk.rename_folder(from, to)?;
                } else if !disk.rename(from, to)? {
                    return Ok(None);
                }
                disk.remove_empty(tidy);
                Ok(Some(Done::Moved { from: from.clone(), to: to.clone(), folders, is_folder: *is_folder }.into()))
            }
            Self::Remove { before, tidy, .. } => {
                let Some(old) = view.hold(path)?.filter(|old| old.text.version == *before) else { return Ok(None) };
                let done = Done::Removed { path: path.clone(), old: Bytes(old.text.bytes.to_vec()) };
                Ok(disk.remove(path, old)?.then(|| disk.remove_empty(tidy)).map(|()| done.into()))
            }
        }
    }

    /// What it did, if the disk shows that it ran. Which folders it created is no longer known. `now` is
    /// where later steps have moved its file.
    pub fn found_done(&self, view: &View, now: &VaultPath) -> Result<Option<Ran>> {
        let (path, folders) = (self.path(), Vec::new());
        let holding =
            |wanted: &String| Ok::<_, Error>(view.read(now)?.map(Text::new).filter(|it| it.version == *wanted));
        Ok(match self {
            Self::Edit { before, after, splice, keep, .. } => holding(after)?.and_then(|new| {
                let old = splice.unapply(&new.bytes)?;
                Some(Ran::edit(path, before.as_ref().map(|_| Text::new(old)), new, *keep, folders))
            }),
            Self::Append { text, seen, .. } => {
                let Some(new) = view.text(path)?.filter(|new| Some(version(new.as_bytes())) != *seen) else {
                    return Ok(None);
                };
                let Some(old) = without_appended(&new, text, seen.as_deref()) else {
                    let absent = !new.replace("\r\n", "\n").contains(text.replace("\r\n", "\n").trim());
                    return if absent { Ok(None) } else { Err(changed(path)) };
                };
                let old = (seen.is_some() || !old.is_empty()).then(|| Text::new(old.as_bytes()));
                Some(Ran::edit(path, old, Text::new(new.into_bytes()), true, folders))
            }
            Self::Copy { after, .. } => {
                holding(after)?.map(|_| Done::Copied { path: path.clone(), version: after.clone(), folders }.into())
            }
            Self::Move { from, to, is_folder, .. } => (view.disk.is_listed(to)? && !view.disk.is_listed(from)?)
                .then(|| Done::Moved { from: from.clone(), to: to.clone(), folders, is_folder: *is_folder }.into()),
            Self::Remove { .. } => view.kind(path)?.is_none().then(|| Done::Unkept.into()),
        })
    }
}

/// `text` on a line of its own, with the line endings that the note ends in.
pub fn appended(note: &str, text: &str) -> String {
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

/// Whether another file is already at `to`. If the names differ only in case, the folder's listing decides, because a
/// file system that ignores case would find `from` itself.
pub(super) fn is_taken(view: &View, from: &VaultPath, to: &VaultPath) -> Result<bool> {
    match view.planned(to) {
        Some(contents) => Ok(contents.is_some()),
        None if view.planned_folder(to).is_some() => Ok(view.kind(to)?.is_some()),
        None if fold(from.as_str()) == fold(to.as_str()) => view.disk.is_listed(to),
        None => Ok(view.disk.metadata(to)?.is_some() || view.kind(to)?.is_some()),
    }
}

fn bytes_of(file: Option<&Held>) -> &[u8] {
    file.map_or(&[], |file| &file.text.bytes)
}

fn changed(path: &VaultPath) -> Error {
    let message = format!("{path} changed just now, so nothing was done.");
    Error { retryable: true, ..Error::new(Code::Stale, message) }.advise("Read it again, then retry.")
}
