//! Taking back a change to cards, and keeping what was edited in them since.

use salver_core::Result;
use salver_core::tool::{Applied, Call, Preview, Settled};
use salver_core::undo::{Reversal, Undo};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Contacts;
use super::change::{Change, Write, target_key};
use super::vcard::{readable, taken_back};

#[derive(Serialize, Deserialize)]
pub struct Written {
    pub edits: Vec<Edit>,
}

#[derive(Serialize, Deserialize)]
pub struct Edit {
    pub url: String,
    pub name: String,
    pub before: Option<String>,
    /// As the server stored it.
    pub after: Option<String>,
}

impl Undo<Contacts> for Written {
    type Change = Change;

    async fn plan(self, contacts: &Contacts, call: &Call) -> Result<Reversal<Change>> {
        let dav = contacts.open().await?.1;
        let names: Vec<_> = self.edits.iter().map(|edit| edit.name.clone()).collect();
        let (mut preview, mut writes) =
            (Preview::new("Restore contacts", salver_core::text::clip(&names.join(", "), 120)), Vec::new());
        for Edit { url, name, before, after } in self.edits {
            let now = match call.overlay.get(&target_key(&url)) {
                Some(planned) => planned.as_deref().map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
                None => dav.read_for_edit(&url).await?.map(|(text, _)| text),
            };
            let shown = |text: &Option<String>| readable(text.as_deref().unwrap_or_default());
            let Some(restored) = taken_back(before.as_deref(), after.as_deref(), now.as_deref()) else {
                let preview = Preview::new("Changed since", &name).diff(&name, &shown(&after), &shown(&now));
                return Ok(Reversal::Conflict {
                    message: format!("The contact {name} has been changed since, in the same place."),
                    preview,
                });
            };
            if restored != now {
                preview = preview.diff(&name, &shown(&now), &shown(&restored));
                writes.push(Write { url, name, before: now, after: restored });
            }
        }
        Ok(Reversal::Ready(Change { writes, answer: json!({"restored": names}) }.plan(preview)))
    }

    async fn apply(change: Change, contacts: &Contacts, call: &Call) -> Result<Applied> {
        let applied = change.apply(contacts, call).await?;
        // So that the undo can be run again. It then passes over the cards that are already back.
        match serde_json::from_str::<serde_json::Value>(&applied.output.to_text())?.get("failed") {
            Some(failed) => Err(salver_core::Error::conflict(format!("Some contacts were not restored: {failed}"))),
            None => Ok(applied),
        }
    }

    async fn settle(_: Change, _: &Contacts, _: &Call) -> Result<Settled> {
        Ok(Settled::Unknown)
    }
}
