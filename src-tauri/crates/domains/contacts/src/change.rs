//! Writing cards to the server, each only over the version that was read.

use reqwest::Url;
use salver_core::tool::{Applied, Call, Output, Plan, Preview};
use salver_core::{Code, Error, Result, ids};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Contacts;
use super::copy::{cards_of, resource_key};
use super::dav::{Dav, Expecting};
use super::undo::{Edit, Written};
use salver_remote::Fault;

#[derive(Clone, Serialize, Deserialize)]
pub struct Write {
    pub url: String,
    /// Whose card it is, for people.
    pub name: String,
    pub before: Option<String>,
    /// `None` deletes it.
    pub after: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Change {
    pub writes: Vec<Write>,
    pub answer: Value,
}

pub fn target_key(url: &str) -> String {
    format!("contact:{}", resource_key(url))
}

impl Dav {
    /// A resource's text and ETag, for an edit that keeps its other bytes.
    pub async fn read_for_edit(&self, url: &str) -> Result<Option<(String, Option<String>)>> {
        let Some(fetched) = self.get(&url.parse().map_err(Error::internal)?).await? else { return Ok(None) };
        let text = String::from_utf8(fetched.bytes);
        let not_utf8 =
            |_| Error::conflict("This card's file is not UTF-8, so an edit would damage it. Save it as UTF-8.");
        Ok(Some((text.map_err(not_utf8)?, fetched.etag)))
    }
}

impl Change {
    pub fn plan(self, preview: Preview) -> Plan<Self> {
        let writes = self.writes.clone();
        writes.into_iter().fold(Plan::new(self, preview), |plan, Write { url, name, before, after, .. }| {
            let version = ids::digest(before.unwrap_or_default());
            let leaves = after.map(|text| text.into_bytes().into());
            plan.target(target_key(&url), format!("the contact {name}"), Some(version)).leaves(target_key(&url), leaves)
        })
    }

    /// The caller's next update builds on this one, as it would after the write.
    pub fn foresee(self, contacts: &Contacts, call: &Call) -> Result<Output> {
        self.writes.iter().for_each(|write| remember(contacts, call, &write.url, write.after.as_deref()));
        Output::json(&self.answer)
    }

    /// Of several writes, those that fail move from the answer's `items` to its `failed`, and the others stand.
    pub async fn apply(self, contacts: &Contacts, call: &Call) -> Result<Applied> {
        let (Self { writes, mut answer }, (mut state, dav)) = (self, contacts.open().await?);
        let (mut edits, mut failures, mut first_error) = (Vec::new(), Vec::new(), None::<Error>);
        for write in writes {
            let is_hopeless = first_error.as_ref().filter(|error| error.code != Code::Conflict).cloned();
            let outcome = match is_hopeless {
                Some(error) => Err(error),
                None => write.send(&dav).await,
            };
            match outcome {
                Ok((after, etag)) => {
                    state.note(&write.url, after.as_deref(), etag);
                    remember(contacts, call, &write.url, after.as_deref());
                    edits.push(Edit { url: write.url, name: write.name, before: write.before, after });
                }
                Err(error) => {
                    if let Some(Value::Array(items)) = answer.get_mut("items") {
                        let unwritten = cards_of(&write.url, write.after.as_deref().unwrap_or_default());
                        items.retain(|item| unwritten.iter().all(|(id, _)| item["contactId"] != *id));
                    }
                    failures.push(format!("{}: {}", write.name, error.message));
                    first_error = first_error.filter(|first| first.code != Code::Conflict).or(Some(error));
                }
            }
        }
        match first_error {
            Some(error) if edits.is_empty() => return Err(error),
            Some(_) => answer["failed"] = failures.into(),
            None => {}
        }
        contacts.keep(&state).await;
        Applied::undoable(Output::json(&answer)?, &Written { edits })
    }
}

fn remember(contacts: &Contacts, call: &Call, url: &str, text: Option<&str>) {
    for (id, card) in cards_of(url, text.unwrap_or_default()) {
        contacts.memory.lock().saw(&call.caller.id, card.person(id));
    }
}

impl Write {
    /// What the server then holds, and its ETag. Servers rewrite what they are given.
    async fn send(&self, dav: &Dav) -> Result<(Option<String>, Option<String>)> {
        let url: Url = self.url.parse().map_err(Error::internal)?;
        let changed = || {
            Error::conflict(format!(
                "{} was changed elsewhere meanwhile, so nothing was written. Read it again.",
                self.name
            ))
        };
        // Some servers ignore If-Match, or have no ETags, so the text is compared too.
        let now = dav.read_for_edit(&self.url).await?;
        if now.as_ref().map(|(text, _)| text) != self.before.as_ref() {
            return Err(changed());
        }
        let expecting = match now.as_ref().map(|(_, etag)| etag.as_deref().filter(|etag| !etag.starts_with("W/"))) {
            None => Expecting::Nothing,
            Some(Some(etag)) => Expecting::Version(etag),
            Some(None) => Expecting::Anything,
        };
        if !dav.write(&url, self.after.as_deref(), expecting).await.map_err(Fault::after_sending)? {
            return Err(changed());
        }
        let stored = if self.after.is_some() { dav.read_for_edit(&self.url).await.ok().flatten() } else { None };
        Ok(stored.map_or((self.after.clone(), None), |(text, etag)| (Some(text), etag)))
    }
}
