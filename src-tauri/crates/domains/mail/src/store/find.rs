//! Full-text search of the copy.

use salver_core::tool::{Call, Listing, Moment, Output, Query, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{Reader, key_range, page_of_keys};
use crate::terms;
use crate::view::View;
use crate::{Mail, READS_MAIL, given};

const MOST_TERMS: usize = 32;
/// Counting every match of a common word would take a hundred times as long as finding the first page.
const MOST_COUNTED: usize = 10_000;

/// Searches the subject, text, people and attachment names of the mail in the local copy: Inbox and Sent, of all
/// accounts. Newest first, twenty to a page, each with a snippet, as {items, page, size, total}. The total stops at
/// 10,000. Changes nothing, and works offline. Try this first to find a message, and read it with
/// EmailStore_findMessagesByEmailIds. An address in query finds mail both from and to it. For one account only, or for
/// other folders such as Archive or Junk, use Email_searchMessages.
#[derive(Deserialize, JsonSchema)]
pub struct SearchMessages {
    /// Words that must all occur, whatever their case, accents and English endings, such as: invoice "late fee" 发票.
    /// Quotes keep a phrase together, and refu* matches a word's start. There are no operators. May be empty when a
    /// filter is given.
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
}

impl super::rows::Findings for Found {
    fn is_empty(&self) -> bool {
        self.found.items.is_empty()
    }
}

impl Query<Mail> for SearchMessages {
    const NAME: &str = "EmailStore_searchMessages";
    const TITLE: &str = "Search stored mail";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, call: &Call) -> Result<Output> {
        let (first, end) = key_range(self.since.as_ref(), self.before.as_ref())?;
        let mut conditions: Vec<_> = terms::of_query(&self.query).into_iter().map(terms::phrase).collect();
        if conditions.len() > MOST_TERMS || conditions.is_empty() && !matches!(self.query.trim(), "" | "*") {
            return Err(Error::invalid(format!("Give 1 to {MOST_TERMS} words. Signs by themselves are not searched.")));
        }
        for (column, person) in [("sender", &self.from), ("recipients", &self.to)] {
            conditions.extend(given(person).map(|person| format!("{column}:{}", terms::phrase(person))));
        }
        let search = move |reader: &Reader| {
            let (matching, words) = (conditions.join(" AND "), terms::of_query(&self.query));
            let source = if matching.is_empty() { "messages WHERE ?1 = ''" } else { "words WHERE words MATCH ?1" };
            let source = format!("FROM {source} AND rowid >= ?2 AND rowid < ?3");
            let sql = [
                format!("SELECT rowid {source} ORDER BY rowid DESC"),
                format!("SELECT count(*) FROM (SELECT 1 {source} LIMIT {MOST_COUNTED})"),
            ];
            let keys = page_of_keys(reader.db, sql.each_ref().map(String::as_str), (&matching, first, end), self.page)?;
            let found = keys.try_map(|key| {
                Ok::<_, Error>(reader.message(key)?.view.listed(terms::snippet(&reader.text(key)?, &words)))
            })?;
            Ok(Found { total_is_at_least: found.total == MOST_COUNTED, found })
        };
        mail.answer(mail.freshness(call).await?, search).await
    }
}
