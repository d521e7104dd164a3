//! Narrowing a search of the copy by what is not in its words.

use salver_core::db::rows;
use salver_core::tool::Listing;
use salver_core::{Error, Result};
use serde_json::json;

use super::rows::Reader;
use super::threads::{Party, Threads};
use crate::inbound;

/// Counting every match of a common word would take a hundred times as long as finding the first page.
const MOST_COUNTED: usize = 10_000;
/// Each of these takes reading a message's headers, or those of its whole conversation.
const MOST_COUNTED_BY_HEADERS: usize = 200;

pub struct Filters {
    pub account: Option<String>,
    pub folder: Option<String>,
    pub automatic: Option<bool>,
    pub has_attachment: Option<bool>,
    pub awaiting_reply: Option<Party>,
}

/// Which messages to look at, and which page of the matches is wanted.
pub struct Wanted<'a> {
    /// A query of the full-text index, or empty for all messages.
    pub matching: &'a str,
    pub keys: (i64, i64),
    pub page: Option<i64>,
    pub size: usize,
    /// Otherwise counting stops just past the page.
    pub needs_total: bool,
}

impl Filters {
    /// A page of keys, newest first, and whether counting stopped before the end.
    pub fn page(&self, reader: &Reader, threads: &mut Threads, wanted: &Wanted) -> Result<(Listing<i64>, bool)> {
        let account = self.account_key(reader)?;
        let folders = self.folder.as_deref().map(|name| reader.folders_called(name, account.as_deref())).transpose()?;
        let source = match wanted.matching {
            "" => "messages AS found WHERE ?1 = ''",
            _ => "words AS found WHERE words MATCH ?1",
        };
        // Gmail has no Archive folder. Its archived mail is what is in All Mail, and not in the Inbox or Sent.
        let means_archive = self.folder.as_deref().is_some_and(|name| name.eq_ignore_ascii_case("archive"));
        let matches = format!(
            "SELECT found.rowid FROM {source} AND found.rowid >= ?2 AND found.rowid < ?3
             AND (?4 IS NULL OR (SELECT account FROM messages WHERE key = found.rowid) = ?4)
             AND (?5 IS NULL OR EXISTS (SELECT 1 FROM places WHERE key = found.rowid
                  AND account || ' ' || folder IN (SELECT value FROM json_each(?5))))
             AND NOT (?6 AND EXISTS (SELECT 1 FROM places JOIN folders USING (account, folder)
                  WHERE key = found.rowid AND role IN ('inbox', 'sent')))"
        );
        let folders = folders.map(|folders| json!(folders).to_string());
        let values = (wanted.matching, wanted.keys.0, wanted.keys.1, &account, &folders, means_archive);

        let mut listing = Listing::<i64>::of(Vec::new(), wanted.page, wanted.size);
        let skipped = (listing.page - 1).saturating_mul(wanted.size).min(i32::MAX as usize);
        let most = if self.reads_headers() { MOST_COUNTED_BY_HEADERS } else { MOST_COUNTED };
        let most = if wanted.needs_total { most } else { 0 };
        // One beyond the page, so that the total shows when there is another.
        let most = most.max(skipped + wanted.size + 1);
        if !self.reads_headers() {
            let page = format!("{matches} ORDER BY found.rowid DESC LIMIT {} OFFSET {skipped}", wanted.size);
            let count = format!("SELECT count(*) FROM ({matches} LIMIT {most})");
            let items = rows(reader.db, &page, values, |row| row.get(0))?;
            let total = reader.db.prepare_cached(&count)?.query_row(values, |row| row.get::<_, u32>(0))? as usize;
            return Ok((Listing { items, total, ..listing }, total == most));
        }
        let mut select = reader.db.prepare_cached(&format!("{matches} ORDER BY found.rowid DESC"))?;
        let mut found = select.query(values)?;
        while listing.total < most
            && let Some(row) = found.next()?
        {
            let key = row.get(0)?;
            if !self.headers_match(reader, threads, key)? {
                continue;
            }
            if listing.total >= skipped && listing.items.len() < wanted.size {
                listing.items.push(key);
            }
            listing.total += 1;
        }
        let is_cut = listing.total == most;
        Ok((listing, is_cut))
    }

    fn reads_headers(&self) -> bool {
        self.automatic.is_some() || self.has_attachment.is_some() || self.awaiting_reply.is_some()
    }

    fn headers_match(&self, reader: &Reader, threads: &mut Threads, key: i64) -> Result<bool> {
        let (_, head) = reader.head(key)?;
        if self.automatic == Some(!head.is_automatic) || self.has_attachment == Some(head.attachments.is_empty()) {
            return Ok(false);
        }
        Ok(self.awaiting_reply.is_none() || !head.is_automatic && threads.standing(key)?.awaits == self.awaiting_reply)
    }

    fn account_key(&self, reader: &Reader) -> Result<Option<String>> {
        let Some(name) = &self.account else { return Ok(None) };
        match reader.settings.account(Some(name)) {
            Err(_) if name == inbound::ACCOUNT && reader.settings.inbound.is_some() => Ok(Some(name.clone())),
            account => Ok(Some(account?.key())),
        }
    }
}

impl Reader<'_> {
    /// The folder of that name or role in each account that has one, as the account's key, a space and the raw name.
    fn folders_called(&self, name: &str, account: Option<&str>) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT account FROM folders WHERE ?1 IS NULL OR account = ?1";
        let (mut found, mut copied) = (Vec::new(), Vec::new());
        for account in rows(self.db, sql, [account], |row| row.get::<_, String>(0))? {
            let folders = self.folders(&account)?;
            found.extend(folders.find(name).ok().map(|folder| format!("{account} {}", folder.raw)));
            copied.extend(folders.0.iter().map(|folder| folder.name()));
        }
        if !found.is_empty() {
            return Ok(found);
        }
        let hint = salver_core::suggest::hint(name, copied.iter().map(String::as_str));
        let message = format!("The copy holds no folder {name}.{hint}");
        Err(Error::not_found(message).advise("Email_searchMessages searches any folder on the server."))
    }
}
