//! Searching a folder for text: by the server if it does that, and otherwise here, in the copy and in downloads.

use std::collections::HashMap;

use rusqlite::Connection;
use salver_core::db::json_column;
use salver_core::{Result, files};
use salver_remote::FaultKind;

use super::trust;
use crate::imap::{Command, Fetched, Salvage, Session, Wanted};
use crate::message::{Head, Mailbox, Parsed, START};
use crate::view::written;

/// Of the messages that the copy lacks.
const MOST_DOWNLOADED: usize = 500;
const AT_ONCE: usize = 16;
/// A message's text comes before its attachments.
const TEXT_WITHIN: usize = 1 << 20;

/// All must occur, in any case, and may be part of a word.
#[derive(Clone, Default)]
pub struct Texts {
    pub words: Vec<String>,
    pub from: Option<String>,
    pub subject: Option<String>,
    pub to: Option<String>,
}

impl Texts {
    /// The UIDs of the open folder's `count` messages that have these and meet `others`, in rising order. A warning
    /// says if some were not searched.
    pub async fn find(
        &self,
        imap: &mut Session,
        salvage: &mut Salvage<'_>,
        others: Command,
        count: u32,
    ) -> Result<(Vec<u32>, Option<String>)> {
        let mut fields: Vec<_> = self.by_field().map(|(field, _)| field).collect();
        fields.dedup();
        match imap.search(self.added_to(others.clone())).await {
            Ok(uids) if trust::has_searched(imap, &fields, &uids, count).await? => return Ok((uids, None)),
            Ok(_) => {}
            // Outlook searches only for ASCII.
            Err(fault) if fault.kind == FaultKind::Refused && self.by_field().any(|(_, text)| !text.is_ascii()) => {}
            Err(fault) => return Err(fault.into()),
        }
        let uids = imap.search(others).await?;
        let mut matches = self.in_copy(salvage, uids.clone()).await;
        let unknown: Vec<_> = uids.iter().rev().copied().filter(|uid| !matches.contains_key(uid)).collect();
        let wanted = Wanted::Start(if self.words.is_empty() { START } else { TEXT_WITHIN });
        for some in unknown[..unknown.len().min(MOST_DOWNLOADED)].chunks(AT_ONCE) {
            let (messages, texts) = (salvage.fetch(imap, some, wanted).await?, self.clone());
            let read = move || messages.iter().map(|one| Ok((one.uid, texts.are_in_download(one)?))).collect();
            matches.extend(files::blocking::<Vec<_>>(read).await?);
        }
        let warning = (unknown.len() > MOST_DOWNLOADED).then(|| {
            let left = unknown.len() - MOST_DOWNLOADED;
            format!("This server cannot do this search, and the oldest {left} messages were not read. Give before for those.")
        });
        Ok((uids.into_iter().filter(|uid| matches.get(uid) == Some(&true)).collect(), warning))
    }

    fn by_field(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let headers = [("FROM", &self.from), ("SUBJECT", &self.subject), ("TO", &self.to)];
        let headers = headers.into_iter().filter_map(|(field, text)| Some((field, text.as_ref()?)));
        self.words.iter().map(|word| ("TEXT", word)).chain(headers)
    }

    fn added_to(&self, others: Command) -> Command {
        self.by_field().fold(others, |all, (field, text)| match field {
            "TO" => all.words("OR TO").text(text).words("CC").text(text),
            _ => all.words(field).text(text),
        })
    }

    fn are_in(&self, head: &Head, text: &str) -> bool {
        let people = |people: &[Mailbox]| written(people).join("\n").to_lowercase();
        let (from, to, subject) =
            (people(&head.from), people(&[&head.to[..], &head.cc].concat()), head.subject.to_lowercase());
        let text = text.to_lowercase();
        self.by_field().all(|(field, wanted)| {
            let places: &[&String] = match field {
                "FROM" => &[&from],
                "TO" => &[&to],
                "SUBJECT" => &[&subject],
                _ => &[&from, &to, &subject, &text],
            };
            let wanted = wanted.to_lowercase();
            places.iter().any(|place| place.contains(&wanted))
        })
    }

    fn are_in_download(&self, message: &Fetched) -> Result<bool> {
        let parsed = Parsed::of(&message.bytes);
        let text = if self.words.is_empty() { String::new() } else { parsed.text()? };
        Ok(self.are_in(&parsed.head(), &text))
    }

    /// Whether each matches, of those `uids` that the copy holds. The live tools work without the copy, so its faults
    /// are not theirs.
    async fn in_copy(&self, salvage: &Salvage<'_>, uids: Vec<u32>) -> HashMap<u32, bool> {
        let (texts, at) = (self.clone(), (salvage.account.key(), salvage.folder.to_owned(), salvage.validity));
        let read = move |db: &Connection| {
            let mut select = db.prepare_cached(
                "SELECT uid, head, iif(?4, '', text) FROM folders CROSS JOIN places USING (account, folder)
                 CROSS JOIN contents USING (key) WHERE account = ?1 AND folder = ?2 AND validity = ?3",
            )?;
            let (mut rows, mut matches) = (select.query((at.0, at.1, at.2, texts.words.is_empty()))?, HashMap::new());
            while let Some(row) = rows.next()? {
                let uid = row.get(0)?;
                if uids.binary_search(&uid).is_ok() {
                    matches.insert(uid, texts.are_in(&json_column(row, "head")?, &row.get::<_, String>(2)?));
                }
            }
            Ok(matches)
        };
        let copy = &salvage.mail.copy;
        if !copy.exists() {
            return HashMap::new();
        }
        async { copy.db().await?.read(read).await }.await.unwrap_or_default()
    }
}
