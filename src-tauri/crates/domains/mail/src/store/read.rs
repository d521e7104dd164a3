//! Whole messages: by id, and by thread.

use salver_core::db::rows;
use salver_core::tool::{Call, Listing, Output, Query, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{PAGE_SIZE, Reader, Stored};
use crate::view::{LONGEST_TEXT, Portion, View};
use crate::{Mail, READS_MAIL};

const MOST_IDS: usize = 50;
/// Shared by the messages of one answer.
const ALL_TEXT: usize = 70_000;
const NOT_STORED: &str = "The copy holds only Inbox and Sent, unless it is set otherwise. For a message in another \
                          folder, use Email_getMessage.";

/// Reads up to 50 messages from the local copy by emailId: the text, everyone involved and the list of attachments.
/// Changes nothing, marks nothing as read, and works offline. Use it after any EmailStore_ list or search, for one
/// message too. Quoted history is folded. A long text is cut and has nextOffset: ask for that one id again, with
/// offset. Ids that are not in the copy come back in notFound. For a whole conversation, use EmailStore_getThread.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FindByIds {
    /// The ids, such as ["em_3f9a1c07b2d45e68"].
    email_ids: Vec<String>,
    /// With one id: the nextOffset of the previous answer, to read on.
    offset: Option<usize>,
    /// True to keep the earlier messages that a reply quotes.
    include_quoted: Option<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Messages {
    items: Vec<View>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_found: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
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
        let portion = Portion { offset, length: share(ids.len()), with_quoted: self.include_quoted == Some(true) };
        let read = move |reader: &Reader| {
            let (mut items, mut absent) = (Vec::new(), Vec::new());
            for id in ids {
                match reader.key_of(&id)? {
                    Some(key) => items.push(whole(reader, key, portion)?),
                    None => absent.push(id),
                }
            }
            let note = (!absent.is_empty()).then_some(NOT_STORED);
            Ok(Messages { items, not_found: absent, note })
        };
        mail.answer(mail.freshness(call).await?, read).await
    }
}

/// Reads the whole conversation that a message belongs to from the local copy (Inbox and Sent, not Archive), the
/// owner's own replies included: each message with its text, oldest first, twenty to a page, as {items, page, size,
/// total}. Changes nothing. Use it to summarise an exchange, or before writing a reply. For all mail with a person, use
/// EmailStore_findMessagesByParticipant.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetThread {
    /// Any message of the conversation, such as em_3f9a1c07b2d45e68.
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
            let key = reader.key_of(&self.email_id)?.ok_or_else(absent)?;
            let sql = "WITH RECURSIVE names(name) AS (
                           SELECT name FROM links WHERE key = ?1
                           UNION SELECT other.name FROM names JOIN links AS one USING (name) JOIN links AS other USING (key)
                       ) SELECT key FROM names JOIN links USING (name) UNION SELECT ?1 ORDER BY 1";
            let keys = Listing::of(rows(reader.db, sql, [key], |row| row.get(0))?, self.page, PAGE_SIZE);
            let portion = Portion { offset: 0, length: share(keys.items.len()), with_quoted: false };
            keys.try_map(|key| whole(reader, key, portion))
        };
        mail.answer(mail.freshness(call).await?, read).await
    }
}

fn share(messages: usize) -> usize {
    LONGEST_TEXT.min(ALL_TEXT / messages.max(1))
}

fn whole(reader: &Reader, key: i64, portion: Portion) -> Result<View> {
    let Stored { view, head } = reader.message(key)?;
    view.with_text(&head, &reader.text(key)?, portion)
}
