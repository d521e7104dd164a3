//! One change to many messages: naming them, finding them a folder at a time, and showing them on one card.

use std::collections::{BTreeMap, HashSet};

use salver_core::text::{clip, one_line};
use salver_core::tool::{Applied, Output, Plan, Preview};
use salver_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::locate::{Handle, Located};
use super::undo::Step;
use crate::imap::{Fetched, Flag, Lease, Wanted};
use crate::message::{Head, Parsed, START, is_id_of};
use crate::records::{Place, Record};
use crate::settings::Account;
use crate::view::written;
use crate::{Mail, given};
use salver_remote::FaultKind;

const MOST_IDS: usize = 200;
/// Of the places where a message may be, this many are tried for all messages at once.
const GUESSES: usize = 3;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Handles {
    /// One message, as any Email_ or EmailStore_ tool gave it, such as em_3f9a1c07b2d45e68.
    email_id: Option<String>,
    /// Up to 200 messages, in place of emailId.
    email_ids: Option<Vec<String>>,
    /// Not needed: the id says which account it is in.
    account: Option<String>,
}

impl Handles {
    /// Whether the caller gave a list, and so expects an answer about a list.
    pub fn is_list(&self) -> bool {
        self.email_ids.as_ref().is_some_and(|ids| !ids.is_empty())
    }

    /// Each message once. If one cannot be found, that is the error.
    pub async fn find(&self, mail: &Mail) -> Result<Vec<Found>> {
        let mut seen = HashSet::new();
        let listed = self.email_ids.iter().flatten().map(|id| id.trim());
        let ids = given(&self.email_id).into_iter().chain(listed).filter(|id| seen.insert(*id));
        let handles: Vec<_> = ids.map(|id| Handle { email_id: id.to_owned(), account: self.account.clone() }).collect();
        match handles.len() {
            0 => Err(Error::invalid("Give emailId, or emailIds for several messages.")),
            1..=MOST_IDS => mail.find_all(&handles).await?.into_iter().collect(),
            count => Err(Error::invalid(format!("That is {count} messages. Give at most {MOST_IDS} at a time."))),
        }
    }
}

/// A message, and where it is on the server.
pub struct Found {
    pub account: Account,
    pub record: Record,
    pub place: Place,
    pub message: Fetched,
}

impl Found {
    pub fn key(&self) -> String {
        format!("mail:{}", self.record.id)
    }

    fn head(&self) -> Head {
        Parsed::of(&self.message.bytes).head()
    }

    /// The same for all messages that one command can reach.
    pub fn folder_key(&self) -> FolderKey {
        (self.record.account.clone(), self.place.folder.clone(), self.place.validity)
    }

    /// A connection on which its folder is open for writing.
    pub async fn open(&self, mail: &Mail) -> Result<Lease> {
        let mut imap = mail.imap(&self.account).await?;
        if imap.select(&self.place.folder).await?.validity == self.place.validity {
            return Ok(imap);
        }
        Err(Error::new(Code::Unavailable, "The server has just renumbered the folder. Try again."))
    }
}

/// An account's key, a folder, and its UIDVALIDITY.
pub type FolderKey = (String, String, u32);

impl Mail {
    /// The outcome for each handle, in order. The inner error is always `not_found`.
    pub(super) async fn find_all(&self, handles: &[Handle]) -> Result<Vec<Result<Found>>> {
        let mut all = Vec::new();
        for (handle, found) in handles.iter().zip(self.find_where_last_seen(handles).await?) {
            let found = match found {
                Some(found) => Ok(found),
                None => self.locate(handle).await.map(|Located { account, record, place, message, .. }| Found {
                    account,
                    record,
                    place,
                    message,
                }),
            };
            match found {
                Err(error) if error.code != Code::NotFound => return Err(error),
                found => all.push(found),
            }
        }
        Ok(all)
    }

    /// Asks once for each folder, where [`Mail::locate`] would ask several times for each message. What is not found
    /// here is left to that, which searches for it or says what is wrong.
    async fn find_where_last_seen(&self, handles: &[Handle]) -> Result<Vec<Option<Found>>> {
        let mut all: Vec<Option<Found>> = handles.iter().map(|_| None).collect();
        let mut known = Vec::new();
        for (at, handle) in handles.iter().enumerate() {
            let Ok(record) = self.record(handle).await else { continue };
            known.push((at, self.likely_places(&record).await?, record));
        }
        // The first guess is out of date from a move until the next sync.
        for guess in 0..GUESSES {
            let mut by_folder = BTreeMap::<FolderKey, Vec<(usize, &Record, &Place)>>::new();
            for (at, places, record) in &known {
                if let (None, Some(place)) = (&all[*at], places.get(guess)) {
                    let key = (record.account.clone(), place.folder.clone(), place.validity);
                    by_folder.entry(key).or_default().push((*at, record, place));
                }
            }
            for (folder, expected) in by_folder {
                for (at, found) in self.find_in(folder, expected).await? {
                    all[at] = Some(found);
                }
            }
        }
        Ok(all)
    }

    /// Those of the `expected` messages that are in their places in this folder, each with the number that it came with.
    async fn find_in(
        &self,
        (account, folder, validity): FolderKey,
        expected: Vec<(usize, &Record, &Place)>,
    ) -> Result<Vec<(usize, Found)>> {
        let settings = self.settings()?;
        let Ok(account) = settings.account(Some(&account)) else { return Ok(Vec::new()) };
        let mut imap = self.imap(account).await?;
        match imap.examine(&folder).await {
            Ok(marks) if marks.validity == validity => {}
            Err(fault) if fault.kind == FaultKind::Unreachable => return Err(fault.into()),
            _ => return Ok(Vec::new()),
        }
        let uids: Vec<_> = expected.iter().map(|(_, _, place)| place.uid).collect();
        let mut found = Vec::new();
        for message in imap.fetch(&uids, Wanted::Start(START)).await? {
            let it = expected.iter().find(|(_, record, place)| {
                place.uid == message.uid && is_id_of(&record.id, &record.account, &message.bytes)
            });
            if let Some(&(at, record, place)) = it.filter(|_| !message.has(Flag::Deleted)) {
                found.push((
                    at,
                    Found { account: account.clone(), record: record.clone(), place: place.clone(), message },
                ));
            }
        }
        Ok(found)
    }
}

/// Shows one message in full, or several by sender and subject.
pub fn preview(title: &str, messages: &[&Found]) -> Preview {
    let heads: Vec<_> = messages.iter().map(|found| found.head()).collect();
    let sender = |head: &Head| written(&head.from).join(", ");
    let first_subject = heads.first().map(|head| clip(&head.subject, 120)).unwrap_or_default();
    let accounts = distinct(messages.iter().map(|found| found.account.name.clone()));
    if let ([found], [head]) = (messages, &heads[..]) {
        let preview = Preview::new(title, first_subject).text("From", sender(head)).text("Subject", &head.subject);
        return preview.time("Received", found.message.received_at).text("Account", accounts);
    }
    let line = |head: &Head| one_line(&format!("{} · {}", clip(&sender(head), 100), clip(&head.subject, 120)));
    Preview::new(title, format!("{first_subject}, and {} more", heads.len().saturating_sub(1)))
        .text("Messages", heads.iter().map(line).collect::<Vec<_>>().join("\n"))
        .text("Account", accounts)
}

/// The different texts, in order, with commas between.
pub fn distinct(texts: impl Iterator<Item = String>) -> String {
    let mut seen = HashSet::new();
    texts.filter(|text| seen.insert(text.clone())).collect::<Vec<_>>().join(", ")
}

pub fn targeting(plan: Plan<Step>, found: &Found, count: usize, version: Option<String>) -> Plan<Step> {
    plan.target(found.key(), if count == 1 { "the message" } else { "one of the messages" }, version)
}

/// How far a change got. A server may take it for some messages and refuse it for others.
pub struct Outcome {
    pub answer: Value,
    /// Takes back what was done.
    pub undo: Option<Step>,
    /// Why it stopped early, and the messages that it did not get to.
    pub failure: Option<(Error, Vec<String>)>,
}

impl Outcome {
    /// `left` are those of `count` messages that `error` kept from being changed. If that is only some, the call counts
    /// as applied, so that the others can be undone.
    pub fn failure_of(error: Error, left: Vec<String>, count: usize) -> Result<Option<(Error, Vec<String>)>> {
        if left.len() == count || error.code == Code::OutcomeUnknown { Err(error) } else { Ok(Some((error, left))) }
    }

    pub fn applied(mut self) -> Result<Applied> {
        if let Some((error, left)) = self.failure {
            self.answer["failed"] = json!({"emailIds": left, "why": error.message});
        }
        Ok(Applied { output: Output::json(&self.answer)?, undo: self.undo.map(serde_json::to_value).transpose()? })
    }
}
