//! Full-text search of the copy.

use std::collections::BTreeMap;

use salver_core::db::rows;
use salver_core::tool::{Call, Listing, Moment, Output, Query, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::filters::{Filters, Wanted};
use super::rows::{PAGE_SIZE, Reader, key_range};
use super::threads::{Party, Threads};
use super::words::{Matches, Probe, Words};
use crate::terms;
use crate::view::{View, share_room};
use crate::{Mail, READS_MAIL, given};

const LARGEST_PAGE: usize = 50;
/// Of the messages that are too large or too slow to be read whole.
const MOST_NAMED: u32 = 10;

/// Searches the subject, text, people and attached files of the mail in the local copy, of all accounts. Newest
/// first, each with a snippet, its threadId and whether it was answered, as {items, page, size, total}. Changes
/// nothing, and works offline. Try this first to find mail, to list newsletters, or for "what do I owe replies to"
/// (awaitingReply). Read results with EmailStore_findMessagesByEmailIds. An address in query finds mail both from and
/// to it. For Trash, Junk or Drafts, use Email_searchMessages.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchMessages {
    /// Words, such as: invoice "late fee" 发票. Case, accents, endings and small typos are forgiven. Mail with only some
    /// of them comes last, with missingWords: check that before you move it. What is in quotes must occur, and refu*
    /// matches a word's start. There are no operators. May be empty when a filter is given.
    #[serde(default)]
    query: String,
    /// Whole words of the sender's address or name, such as ann@example.com, example or Ann.
    from: Option<String>,
    /// The same for anyone in To or Cc.
    to: Option<String>,
    /// Only mail that arrived at or after this: ISO 8601 such as 2026-10-27 (local midnight), or epoch seconds or
    /// milliseconds.
    since: Option<Moment>,
    /// Only mail that arrived before this, in the same form.
    before: Option<Moment>,
    /// One message for each conversation that waits: me when the owner owes the reply, them when the owner wrote last.
    /// Add since, or folder inbox, to leave out old ones.
    awaiting_reply: Option<Party>,
    /// True for only newsletters, notifications and automatic replies, false for none of them.
    automatic: Option<bool>,
    /// True for only mail with attachments, false for only mail without.
    has_attachment: Option<bool>,
    /// A folder's name or role, such as Receipts or inbox. The default is every folder.
    folder: Option<String>,
    /// An account's name or address, such as work.
    account: Option<String>,
    /// How many to a page, up to 50. The default is 20, or 50 with awaitingReply.
    limit: Option<usize>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    #[serde(flatten)]
    found: Listing<View>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    total_is_at_least: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    with_all_words: Option<usize>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    searched_instead: BTreeMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_fully_searched: Vec<String>,
}

impl super::rows::Findings for Found {
    fn is_empty(&self) -> bool {
        self.found.items.is_empty() && self.searched_instead.is_empty()
    }
}

impl Reader<'_> {
    /// The ids of the newest such messages between two keys.
    fn read_in_part(&self, (first, end): (i64, i64)) -> Result<Vec<String>> {
        // SQLite compiles a statement again each time that its LIMIT is bound.
        let sql = format!(
            "SELECT id FROM kinds INDEXED BY partial_messages CROSS JOIN messages USING (key)
             WHERE is_partial AND key >= ? AND key < ? ORDER BY key DESC LIMIT {MOST_NAMED}"
        );
        rows(self.db, &sql, (first, end), |row| row.get(0))
    }
}

impl Query<Mail> for SearchMessages {
    const NAME: &str = "EmailStore_searchMessages";
    const TITLE: &str = "Search stored mail";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, call: &Call) -> Result<Output> {
        let (first, end) = key_range(self.since.as_ref(), self.before.as_ref())?;
        let mut conditions = Vec::new();
        for (column, person) in [("sender", &self.from), ("recipients", &self.to)] {
            conditions.extend(given(person).map(|person| format!("{column}:{}", terms::phrase(person))));
        }
        let mut words = Words::of(&self.query, conditions)?;
        let filters = Filters {
            account: given(&self.account).map(str::to_owned),
            folder: given(&self.folder).map(str::to_owned),
            automatic: self.automatic,
            has_attachment: self.has_attachment,
            awaiting_reply: self.awaiting_reply,
        };
        let has_query = !self.query.trim().is_empty();
        let usual_size = if self.awaiting_reply.is_some() { LARGEST_PAGE } else { PAGE_SIZE };
        let size = self.limit.unwrap_or(usual_size).clamp(1, LARGEST_PAGE);
        let search = move |reader: &Reader| {
            let mut threads = Threads::new(reader);
            let find = |Probe { matching, page, size, needs_total }: Probe| {
                filters.page(reader, &mut threads, &Wanted { matching, keys: (first, end), page, size, needs_total })
            };
            let Matches { keys, total_is_at_least, with_all_words } = words.search(reader, (self.page, size), find)?;
            let roots = words.roots();
            let mut found = keys.try_map(|(key, missing_words)| {
                let mut view = threads.message(key)?.view.listed(words.snippet(reader, key, &roots)?);
                view.missing_words = missing_words;
                Ok::<_, Error>(view)
            })?;
            share_room(&mut found.items);
            let not_fully_searched = if has_query { reader.read_in_part((first, end))? } else { Vec::new() };
            Ok(Found {
                total_is_at_least,
                with_all_words,
                searched_instead: words.corrections(),
                not_fully_searched,
                found,
            })
        };
        mail.answer(mail.freshness(call).await?, search).await
    }
}
