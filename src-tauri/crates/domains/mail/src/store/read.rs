//! Whole messages: by id, and by thread.

use salver_core::tool::{Call, Listing, Output, Query, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{PAGE_SIZE, Reader, Stored};
use super::threads::{Threads, email_id_in};
use crate::view::{LONGEST_TEXT, MOST_BYTES, Portion, View, json_bytes, share_room};
use crate::{Mail, READS_MAIL};

const MOST_IDS: usize = 50;
/// A message is left for the next call rather than cut to less than this.
const LEAST_BYTES: usize = 1500;
const NO_ROOM: &str = "The messages in notRead did not fit. Ask for them again.";
const NOT_STORED: &str = "For a message in a folder that the copy lacks, such as Trash or Junk, use Email_getMessage.";

/// Reads up to 50 messages from the local copy by emailId: the text, everyone involved and the list of attachments.
/// Changes nothing, marks nothing as read, and works offline. Use it after any EmailStore_ list or search, for one
/// message too. Quoted history is folded. A long text is cut and has nextOffset: ask for that one id again, with
/// offset. Ids that did not fit come back in notRead, and those that are not in the copy in notFound. For a whole
/// conversation, use EmailStore_getThread.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FindByIds {
    /// The ids, such as ["em_3f9a1c07b2d45e68"].
    email_ids: Vec<String>,
    /// With one id: the nextOffset of the previous answer, to read on.
    offset: Option<usize>,
    /// True to keep the earlier messages that a reply quotes.
    include_quoted: Option<bool>,
    /// True to keep tracking links whole.
    full_links: Option<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Messages {
    items: Vec<View>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_found: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_read: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

impl super::rows::Findings for Messages {
    fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}

impl Query<Mail> for FindByIds {
    const NAME: &str = "EmailStore_findMessagesByEmailIds";
    const TITLE: &str = "Read stored messages";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, call: &Call) -> Result<Output> {
        let (ids, offset) = (self.email_ids, self.offset.unwrap_or(0));
        if ids.len() > MOST_IDS {
            return Err(Error::invalid(format!("That is {} ids. Ask for at most {MOST_IDS} at a time.", ids.len())));
        }
        if offset > 0 && ids.len() > 1 {
            return Err(Error::invalid("An offset is for one message. Give only its id."));
        }
        let (with_quoted, with_full_links) = (self.include_quoted == Some(true), self.full_links == Some(true));
        let portion = Portion { offset, length: LONGEST_TEXT, with_quoted, with_full_links };
        let read = move |reader: &Reader| {
            let (mut items, mut not_found, mut not_read) = (Vec::new(), Vec::new(), Vec::new());
            let (mut threads, mut needed) = (Threads::new(reader), 0);
            for id in ids {
                match reader.key_of(&id)? {
                    Some(_) if needed + LEAST_BYTES > MOST_BYTES => not_read.push(id),
                    Some(key) => {
                        let view = whole(reader, &mut threads, key, portion)?;
                        needed += json_bytes(&view).min(LEAST_BYTES);
                        items.push(view);
                    }
                    None => not_found.push(id),
                }
            }
            share_room(&mut items);
            let notes = [(&not_read, NO_ROOM), (&not_found, NOT_STORED)];
            let notes: Vec<_> = notes.into_iter().filter(|(ids, _)| !ids.is_empty()).map(|(_, note)| note).collect();
            let note = (!notes.is_empty()).then(|| notes.join(" "));
            Ok(Messages { items, not_found, not_read, note })
        };
        mail.answer(mail.freshness(call).await?, read).await
    }
}

/// Reads the whole conversation that a message belongs to from the local copy, the owner's own replies included: each
/// message with its text, oldest first, twenty to a page, as {items, page, size, total}. Changes nothing. Use it to
/// summarise an exchange, or before writing a reply. For all mail with a person, use
/// EmailStore_findMessagesByParticipant.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetThread {
    /// Any message of the conversation, such as em_3f9a1c07b2d45e68, or its threadId.
    email_id: String,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Query<Mail> for GetThread {
    const NAME: &str = "EmailStore_getThread";
    const TITLE: &str = "Read a conversation";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, call: &Call) -> Result<Output> {
        let read = move |reader: &Reader| {
            let absent = || Error::not_found(format!("The message {} is not in the copy. {NOT_STORED}", self.email_id));
            let key = reader.key_of(&email_id_in(&self.email_id))?.ok_or_else(absent)?;
            let mut threads = Threads::new(reader);
            let keys = Listing::of(threads.keys(key)?, self.page, PAGE_SIZE);
            let portion = Portion { offset: 0, length: LONGEST_TEXT, with_quoted: false, with_full_links: false };
            let mut thread = keys.try_map(|key| whole(reader, &mut threads, key, portion))?;
            share_room(&mut thread.items);
            Ok(thread)
        };
        mail.answer(mail.freshness(call).await?, read).await
    }
}

fn whole(reader: &Reader, threads: &mut Threads, key: i64, portion: Portion) -> Result<View> {
    let Stored { view, head } = threads.message(key)?;
    view.with_text(&head, &reader.text(key)?, portion)
}
