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
        let Some(fetched) = self.get_as_stored(&url.parse().map_err(Error::internal)?).await? else { return Ok(None) };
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
                Ok(stored) => {
                    stored.correct(&mut answer, &write);
                    let Stored { url, text: after, etag } = stored;
                    state.note(&url, after.as_deref(), etag);
                    remember(contacts, call, &url, after.as_deref());
                    edits.push(Edit { url, name: write.name, before: write.before, after });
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

/// What a server holds after a write. Servers rewrite what they are given.
struct Stored {
    url: String,
    text: Option<String>,
    etag: Option<String>,
}

impl Stored {
    /// Google gives a card a UID and a place of its own choosing, and so another contactId than was planned.
    fn correct(&self, answer: &mut Value, write: &Write) {
        let planned = cards_of(&write.url, write.after.as_deref().unwrap_or_default());
        let kept = cards_of(&self.url, self.text.as_deref().unwrap_or_default());
        let ([(planned_id, _)], [(id, card)]) = (&planned[..], &kept[..]) else { return };
        let correct = |item: &mut Value| {
            if item["contactId"] == *planned_id {
                item["contactId"] = id.as_str().into();
                if let Some(uid) = item.get_mut("uid") {
                    *uid = card.value("UID").into();
                }
            }
        };
        correct(answer);
        answer.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten().for_each(correct);
    }
}

impl Write {
    async fn send(&self, dav: &Dav) -> Result<Stored> {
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
        let written = dav.write(&url, self.after.as_deref(), expecting).await.map_err(Fault::after_sending)?;
        let location = String::from(written.ok_or_else(changed)?);
        if self.after.is_some() {
            // Behind a web server, the location that is given may be wrong.
            for url in [self.url.clone(), location] {
                match dav.read_for_edit(&url).await {
                    Ok(Some((text, etag))) => return Ok(Stored { url, text: Some(text), etag }),
                    Ok(None) => {}
                    Err(_) => break,
                }
            }
        }
        Ok(Stored { url: self.url.clone(), text: self.after.clone(), etag: None })
    }
}
