//! The copy by person: their mail, and who they are.

use rusqlite::Connection;
use salver_core::clock::local_instant;
use salver_core::db::rows;
use salver_core::fold::fold_text;
use salver_core::text::clip;
use salver_core::tool::{Call, Listing, Moment, Output, Query, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::copy::received_at;
use super::rows::{PAGE_SIZE, Reader, key_range};
use super::threads::Threads;
use crate::message::{Mailbox, preview};
use crate::view::share_room;
use crate::{Mail, READS_MAIL};

/// Of a name or an address, in a list of correspondents.
const MOST_LETTERS: usize = 150;

/// Whom a caller means, in lower case.
#[derive(Clone)]
pub enum Address {
    One(String),
    /// With its @.
    Domain(String),
}

impl Address {
    pub fn all_in(typed: &str) -> Result<Vec<Self>> {
        let typed = typed.trim();
        if typed.starts_with('@') && Mailbox::is_address(&format!("anyone{typed}")) {
            return Ok(vec![Self::Domain(typed.to_lowercase())]);
        }
        Ok(Mailbox::typed(typed)?.iter().map(|one| Self::One(one.key())).collect())
    }
}

/// What is in Sent was written to its recipients, from whichever alias. The alias gets the part -1: it is nobody else.
pub(super) fn note_if_sent(db: &Connection, account: &str, key: i64) -> Result<()> {
    let is_sent = "SELECT 1 FROM places JOIN folders USING (account, folder) WHERE key = ? AND role = 'sent'";
    if db.prepare_cached(is_sent)?.exists([key])? {
        let sql =
            "UPDATE participants SET part = iif(part = 0, 2, -1) WHERE key = ? AND part IN (0, 1) AND address <> ?";
        db.prepare_cached(sql)?.execute((key, account))?;
    }
    Ok(())
}

impl Reader<'_> {
    /// The keys of the mail that any of these is in, newest first.
    pub fn keys_with(&self, addresses: &[Address]) -> Result<Vec<i64>> {
        let (mut keys, mut domains) = (Vec::<i64>::new(), Vec::new());
        for address in addresses {
            match address {
                Address::One(address) => {
                    let sql = "SELECT key FROM participants WHERE address = ?";
                    keys.extend(rows(self.db, sql, [address], |row| row.get::<_, i64>(0))?);
                }
                Address::Domain(domain) => domains.push(domain),
            }
        }
        if !domains.is_empty() {
            let sql = "SELECT key FROM participants
                       WHERE substr(address, instr(address, '@')) IN (SELECT value FROM json_each(?))";
            keys.extend(rows(self.db, sql, [json!(domains).to_string()], |row| row.get::<_, i64>(0))?);
        }
        keys.sort_unstable_by(|a, b| b.cmp(a));
        keys.dedup();
        Ok(keys)
    }
}

/// Lists the mail with one person or company in the local copy, whether they are in From, To or Cc. Newest first,
/// twenty to a page, each with its first words, as {items, page, size, total}. Changes nothing. Use it for "my mail
/// with Ann". It needs the address: with only a name, or for a topic too, use EmailStore_searchMessages.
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
        let (first, address) = (key_range(self.since.as_ref(), None)?.0, Address::all_in(&self.address)?);
        if address.len() > 1 {
            return Err(Error::invalid("Give one address at a time."));
        }
        let find = move |reader: &Reader| {
            let (mut keys, mut threads) = (reader.keys_with(&address)?, Threads::new(reader));
            keys.retain(|key| *key >= first);
            let listed = |key| Ok::<_, Error>(threads.message(key)?.view.listed(preview(&reader.text(key)?)));
            let mut found = Listing::of(keys, self.page, PAGE_SIZE).try_map(listed)?;
            share_room(&mut found.items);
            Ok(found)
        };
        mail.answer(mail.freshness(call).await?, find).await
    }
}

/// Lists the people whom the owner has exchanged mail with, from the local copy: address, name, how many messages came
/// from them and went to them, and when the last did (lastFromThem, lastToThem). Those whom the owner has written
/// to come first, by how much mail, twenty to a page, as {items, page, size, total}. Changes nothing. Use it for "when
/// did I last write to Ann" or "who wrote this week". It is not the address book, which Contacts_searchContacts reads.
#[derive(Deserialize, JsonSchema)]
pub struct ListCorrespondents {
    /// Only those with these words in their name or address, such as Ann or @acme.com.
    query: Option<String>,
    /// Count only mail that arrived at or after this: ISO 8601 such as 2026-10-27 (local midnight), or epoch seconds or
    /// milliseconds.
    since: Option<Moment>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

/// An address, how many messages came from it and went to it, the key of the last of each, and all its names.
type Tally = (String, u32, u32, Option<i64>, Option<i64>, Option<String>);

impl Query<Mail> for ListCorrespondents {
    const NAME: &str = "EmailStore_listCorrespondents";
    const TITLE: &str = "List correspondents";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, call: &Call) -> Result<Output> {
        let first = key_range(self.since.as_ref(), None)?.0;
        let query = fold_text(self.query.as_deref().unwrap_or_default());
        let list = move |reader: &Reader| {
            let sql = "SELECT address, sum(part = 1), sum(part = 2), max(iif(part = 1, key, NULL)),
                              max(iif(part = 2, key, NULL)), group_concat(DISTINCT name) FILTER (WHERE ?2)
                       FROM participants WHERE part > 0 AND +key >= ?1
                       GROUP BY address ORDER BY sum(part = 2) = 0, count(*) DESC, max(key) DESC";
            let mut people: Vec<Tally> = rows(reader.db, sql, (first, !query.is_empty()), |row| row.try_into())?;
            people.retain(|(address, .., names)| {
                let known_as = fold_text(&format!("{address} {}", names.as_deref().unwrap_or_default()));
                !reader.settings.is_own(address) && query.split_whitespace().all(|word| known_as.contains(word))
            });
            Listing::of(people, self.page, PAGE_SIZE).try_map(|(address, from_them, to_them, last_from, last_to, _)| {
                let latest =
                    "SELECT name FROM participants WHERE address = ? ORDER BY name IS NULL, part <> 1, key DESC";
                let name: Option<String> = reader.db.prepare_cached(latest)?.query_row([&address], |row| row.get(0))?;
                let time = |key: Option<i64>| key.map(|key| local_instant(received_at(key)));
                Ok(json!({
                    "address": clip(&address, MOST_LETTERS),
                    "name": name.map(|name| clip(&name, MOST_LETTERS)),
                    "fromThem": from_them,
                    "toThem": to_them,
                    "last": time(last_from.max(last_to)),
                    "lastFromThem": time(last_from),
                    "lastToThem": time(last_to),
                }))
            })
        };
        mail.answer(mail.freshness(call).await?, list).await
    }
}
