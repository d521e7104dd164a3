//! An agent's notepad: a short text that each run is given, that a successful run may replace, and that the owner edits.

mod draft;
mod tool;

use rusqlite::Connection;
use salver_core::clock::Millis;
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) use self::draft::{Draft, Drafts};
pub use self::tool::NOTEPAD_TOOL;
pub(crate) use self::tool::tool;
use crate::Agents;
use crate::store::notepads;

/// Every run pays for the notepad, and it is never cached between runs.
const MOST_CHARACTERS: usize = 4000;

/// It is stored, so later versions must still read it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Notepad {
    pub text: String,
    /// A run that had read outside text wrote in it. A run that is given it has then read outside text too.
    pub is_outside_text: bool,
    pub written_at: Option<Millis>,
    /// The chain of the run that wrote it. Absent if the owner did.
    pub chain_id: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NotepadView {
    #[serde(flatten)]
    pub notepad: Notepad,
    /// What it held before its last change.
    pub previous: Option<Notepad>,
    pub most_characters: usize,
}

/// Refused as `stale` unless the notepad still has the text that this is based on.
#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NotepadEdit {
    pub text: String,
    pub based_on: String,
    /// The owner has read all of the text and vouches for it, so it no longer counts as outside text.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub is_checked: bool,
}

impl Agents {
    pub async fn notepad(&self, id: &str) -> Result<NotepadView> {
        let id = self.entry(id).await?.id.clone();
        self.services.db.read(move |db| view(db, &id)).await
    }

    /// An edit keeps the mark of outside text, since the owner may have mended one line and not read the others.
    pub async fn edit_notepad(&self, id: &str, edit: NotepadEdit) -> Result<NotepadView> {
        let (text, now) = (tidied(&edit.text)?, self.now());
        self.replace_notepad(id, edit.based_on, move |current, _| {
            let is_outside_text = current.is_outside_text && !edit.is_checked && !text.is_empty();
            if text == current.text {
                return Ok(Notepad { is_outside_text, ..current });
            }
            Ok(Notepad { text, is_outside_text, written_at: Some(now), chain_id: None })
        })
        .await
    }

    /// Exchanges the notepad with its previous text.
    pub async fn revert_notepad(&self, id: &str, based_on: String) -> Result<NotepadView> {
        let missing = || Error::conflict("The notepad has no earlier text.");
        self.replace_notepad(id, based_on, move |_, previous| previous.ok_or_else(missing)).await
    }

    async fn replace_notepad(
        &self,
        id: &str,
        based_on: String,
        replacement: impl FnOnce(Notepad, Option<Notepad>) -> Result<Notepad> + Send + 'static,
    ) -> Result<NotepadView> {
        let id = self.entry(id).await?.id.clone();
        let replace = move |db: &rusqlite::Transaction| {
            let (current, previous) = notepads::get(db, &id)?;
            if current.text != based_on {
                return Err(Error::new(Code::Stale, "The notepad has changed meanwhile. Nothing was overwritten."));
            }
            notepads::put(db, &id, &replacement(current, previous)?)?;
            view(db, &id)
        };
        self.services.db.write(replace).await.inspect(|_| self.announce_change())
    }
}

fn view(db: &Connection, agent_id: &str) -> Result<NotepadView> {
    let (notepad, previous) = notepads::get(db, agent_id)?;
    Ok(NotepadView { notepad, previous, most_characters: MOST_CHARACTERS })
}

/// The text as it is stored, if it is short enough.
fn tidied(text: &str) -> Result<String> {
    let text = text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    let length = text.chars().count();
    if length > MOST_CHARACTERS {
        let message =
            format!("A notepad holds {MOST_CHARACTERS} characters, and this has {length}. Nothing was saved.");
        return Err(Error::new(Code::TooLarge, message).advise("Leave out what later runs do not need."));
    }
    Ok(text)
}
