//! The copy by person: their mail, and who they are.

use salver_core::clock::local_instant;
use salver_core::db::rows;
use salver_core::tool::{Call, Listing, Moment, Output, Query, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::copy::received_at;
use super::rows::{PAGE_SIZE, Reader, key_range, page_of_keys};
use crate::message::{Mailbox, preview};
use crate::{Mail, READS_MAIL};

/// Lists the mail with one person or company in the local copy (Inbox and Sent, not Archive), whether they are in From,
/// To or Cc. Newest first, twenty to a page, each with its first words, as {items, page, size, total}. Changes nothing.
/// Use it for "my mail with Ann" or "when did we last write". It needs the address: with only a name, or for a topic
/// too, use EmailStore_searchMessages.
#[derive(Deserialize, JsonSchema)]
pub struct FindByParticipant {
    /// An address in any case, such as ann@example.com, or @example.com for everyone at that domain.
    address: String,
    /// Only mail that arrived at or after this: ISO 8601 such as 2026-10-27 (local midnight), or epoch seconds or
    /// milliseconds.
    since: Option<Moment>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Query<Mail> for FindByParticipant {
    const NAME: &str = "EmailStore_findMessagesByParticipant";
    const TITLE: &str = "Find mail with a person";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, call: &Call) -> Result<Output> {
        let (first, typed) = (key_range(self.since.as_ref(), None)?.0, self.address.trim());
        let (condition, address) = match typed.starts_with('@') {
            true => ("substr(address, -length(?1)) = ?1", typed.to_lowercase()),
            false => match &Mailbox::typed(typed)?[..] {
                [one] => ("address = ?1", one.key()),
                _ => return Err(Error::invalid("Give one address at a time.")),
            },
        };
        let find = move |reader: &Reader| {
            let source = format!("FROM participants WHERE {condition} AND key >= ?2");
            let sql = [
                format!("SELECT DISTINCT key {source} ORDER BY key DESC"),
                format!("SELECT count(DISTINCT key) {source}"),
            ];
            let keys = page_of_keys(reader.db, sql.each_ref().map(String::as_str), (&address, first), self.page)?;
            keys.try_map(|key| Ok(reader.message(key)?.view.listed(preview(&reader.text(key)?))))
        };
        mail.answer(mail.freshness(call).await?, find).await
    }
}

/// Lists the people whom the owner has exchanged mail with, from the local copy (Inbox and Sent): address, name, how
/// many messages came from them and went to them, and the time of the last either way. Those with the most mail come
/// first, twenty to a page, as {items, page, size, total}. Changes nothing. Use it for "who do I write with most" or
/// "who wrote this week". It is not the address book, which Contacts_searchContacts reads.
#[derive(Deserialize, JsonSchema)]
pub struct ListCorrespondents {
    /// Count only mail that arrived at or after this: ISO 8601 such as 2026-10-27 (local midnight), or epoch seconds or
    /// milliseconds.
    since: Option<Moment>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Query<Mail> for ListCorrespondents {
    const NAME: &str = "EmailStore_listCorrespondents";
    const TITLE: &str = "List correspondents";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, call: &Call) -> Result<Output> {
        let first = key_range(self.since.as_ref(), None)?.0;
        let list = move |reader: &Reader| {
            let sql =
                "SELECT address, sum(part = 1), sum(part = 2), max(key) FROM participants WHERE part > 0 AND +key >= ?
                       GROUP BY address ORDER BY count(*) DESC, max(key) DESC";
            let mut people: Vec<(String, u32, u32, i64)> = rows(reader.db, sql, [first], |row| row.try_into())?;
            people.retain(|(address, ..)| !reader.settings.is_own(address));
            Listing::of(people, self.page, PAGE_SIZE).try_map(|(address, from_them, to_them, last)| {
                let latest =
                    "SELECT name FROM participants WHERE address = ? ORDER BY name IS NULL, part <> 1, key DESC";
                let name: Option<String> = reader.db.prepare_cached(latest)?.query_row([&address], |row| row.get(0))?;
                let last = local_instant(received_at(last));
                Ok(json!({"address": address, "name": name, "fromThem": from_them, "toThem": to_them, "last": last}))
            })
        };
        mail.answer(mail.freshness(call).await?, list).await
    }
}
