//! The settings on disk: the owner's file, the copy of the last good one, and markers for pauses that could not be
//! written into the file yet.

use std::path::PathBuf;
use std::time::SystemTime;

use super::edit::Edit;
use super::values::Values;
use crate::home::Home;
use crate::{Error, Result, files};

/// What the owner can stop, whatever state the file is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Everything,
    Agents,
}

impl Pause {
    pub(super) const ALL: [Self; 2] = [Self::Everything, Self::Agents];

    pub(super) fn edit(self, is_on: bool) -> Edit {
        match self {
            Self::Everything => Edit::set(&["paused"], is_on),
            Self::Agents => Edit::set(&["agents", "paused"], is_on),
        }
    }

    pub(super) fn is_in(self, values: &Values) -> bool {
        match self {
            Self::Everything => values.paused,
            Self::Agents => values.tables().get("agents").is_some_and(|agents| agents["paused"] == true),
        }
    }

    /// The path of the file that records this pause. The file is empty, so that it can be created even on a full disk.
    pub fn marker(self, home: &Home) -> PathBuf {
        home.data().join(match self {
            Self::Everything => "paused",
            Self::Agents => "paused-agents",
        })
    }
}

/// The file's settings, or why it is broken. A file that is empty or missing is broken if it once had content, since
/// that is what a failed save leaves.
pub fn read(home: &Home) -> Result<Values> {
    let text = files::read_optional(&home.settings_file());
    let text = text.map_err(|cause| Error::invalid(format!("{cause}. Save it as UTF-8.")))?;
    let had_content =
        || !matches!(files::read_optional(&home.last_good_settings()), Ok(copy) if is_blank(copy.as_deref()));
    if is_blank(text.as_deref()) && had_content() {
        return Err(Error::invalid(format!(
            "salver.toml is {}, but it had settings. Copy {} in its place, or, to go back to the defaults, save it \
             with only a comment (#) in it",
            if text.is_some() { "empty" } else { "missing" },
            home.last_good_settings().display()
        )));
    }
    Values::parse(&text.unwrap_or_default())
}

pub fn last_good(home: &Home) -> Option<Values> {
    Values::parse(&files::read_optional(&home.last_good_settings()).ok()??).ok()
}

/// `before` is the text that the change was made to. A save since then is not overwritten.
pub(super) fn write(home: &Home, before: &str, text: String) -> Result<Values> {
    // A blank file is taken for a failed save, so a comment is written in place of blank text.
    let values = Values::parse(if is_blank(Some(&text)) { "# Salver's settings\n" } else { &text })?;
    let is_new = before.is_empty() && !home.settings_file().exists();
    files::replace(&home.settings_file(), (!is_new).then_some(before), Some(&values.text)).map(|()| values)
}

pub(super) fn modified(home: &Home) -> Option<SystemTime> {
    home.settings_file().metadata().and_then(|found| found.modified()).ok()
}

fn is_blank(text: Option<&str>) -> bool {
    text.unwrap_or_default().trim_start_matches('\u{feff}').trim().is_empty()
}
