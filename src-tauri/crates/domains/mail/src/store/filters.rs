//! Narrowing a search of the copy by what is not in its words.

use salver_core::db::rows;
use salver_core::tool::Listing;
use salver_core::{Error, Result};
use serde_json::json;

use super::rows::Reader;
use super::threads::{Party, Threads};
use crate::inbound;
use crate::settings::Account;

/// Counting every match of a common word would take a hundred times as long as finding the first page.
const MOST_COUNTED: usize = 10_000;
/// Each of these takes reading the headers of a whole conversation.
const MOST_COUNTED_AWAITING: usize = 200;
/// Up to so many messages are quicker to go through by themselves than to pick out from all.
const FEW: usize = 10_000;

const OF_ACCOUNT: &str = " AND (SELECT account FROM messages WHERE key = found.rowid) = ?4";
const OF_FOLDERS: &str = " AND EXISTS (SELECT 1 FROM places WHERE key = found.rowid
    AND (+account, +folder) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?5)))";
const NOT_IN_INBOX_OR_SENT: &str = " AND NOT EXISTS (SELECT 1 FROM places JOIN folders USING (account, folder)
    WHERE key = found.rowid AND role IN ('inbox', 'sent'))";

/// Each gives the keys of all the messages that can pass one filter.
const IN_FOLDERS: &str = "SELECT places.key FROM json_each(?) AS named
    CROSS JOIN places ON account = named.value ->> 0 AND folder = named.value ->> 1";
const IN_ACCOUNT: &str = "SELECT key FROM messages WHERE account = ?";
const WRITTEN_BY: &str = "SELECT key FROM folders CROSS JOIN places USING (account, folder) WHERE role = 'sent'
    UNION ALL SELECT key FROM participants WHERE part = 1 AND address IN (SELECT value FROM json_each(?))";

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
        let folders = folders.map(|folders| json!(folders).to_string());
        let few = if wanted.matching.is_empty() { self.few_keys(reader, &account, &folders)? } else { None };
        let kinds = self.kind_conditions();
        let source = match (wanted.matching, &few) {
            ("", Some(_)) => "kinds AS found WHERE ?1 = '' AND found.rowid IN (SELECT value FROM json_each(?6))",
            ("", None) => "kinds AS found WHERE ?1 = '' AND ?6 IS NULL",
            _ if kinds.is_empty() => "words AS found WHERE words MATCH ?1 AND ?6 IS NULL",
            _ => "words AS found CROSS JOIN kinds ON kinds.key = found.rowid WHERE words MATCH ?1 AND ?6 IS NULL",
        };
        // Gmail has no Archive folder. Its archived mail is what is in All Mail, and not in the Inbox or Sent.
        let means_archive = self.folder.as_deref().is_some_and(|name| name.eq_ignore_ascii_case("archive"));
        let narrowing =
            [(account.is_some(), OF_ACCOUNT), (folders.is_some(), OF_FOLDERS), (means_archive, NOT_IN_INBOX_OR_SENT)];
        let narrowing: String = narrowing.into_iter().filter_map(|(is_asked, sql)| is_asked.then_some(sql)).collect();
        let matches =
            format!("SELECT found.rowid FROM {source} AND found.rowid >= ?2 AND found.rowid < ?3 {kinds} {narrowing}");
        let values = (wanted.matching, wanted.keys.0, wanted.keys.1, &account, &folders, &few);

        let mut listing = Listing::<i64>::of(Vec::new(), wanted.page, wanted.size);
        let skipped = (listing.page - 1).saturating_mul(wanted.size).min(i32::MAX as usize);
        let most = if self.awaiting_reply.is_some() { MOST_COUNTED_AWAITING } else { MOST_COUNTED };
        let most = if wanted.needs_total { most } else { 0 };
        // One beyond the page, so that the total shows when there is another.
        let most = most.max(skipped + wanted.size + 1);
        if self.awaiting_reply.is_none() {
            let page = format!("{matches} ORDER BY found.rowid DESC LIMIT {} OFFSET {skipped}", wanted.size);
            let items = rows(reader.db, &page, values, |row| row.get(0))?;
            if items.len() < wanted.size && (skipped == 0 || !items.is_empty()) {
                return Ok((Listing { total: skipped + items.len(), items, ..listing }, false));
            }
            let count = format!("SELECT count(*) FROM ({matches} LIMIT {most})");
            let total = reader.db.prepare_cached(&count)?.query_row(values, |row| row.get::<_, u32>(0))? as usize;
            return Ok((Listing { items, total, ..listing }, total == most));
        }
        let mut select = reader.db.prepare_cached(&format!("{matches} ORDER BY found.rowid DESC"))?;
        let mut found = select.query(values)?;
        while listing.total < most
            && let Some(row) = found.next()?
        {
            let key = row.get(0)?;
            if threads.standing(key)?.awaits != self.awaiting_reply {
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

    fn kind_conditions(&self) -> String {
        let may_await = self.awaiting_reply.map(|_| false);
        let kinds =
            [("is_automatic", self.automatic), ("is_automatic", may_await), ("has_attachment", self.has_attachment)];
        kinds.into_iter().filter_map(|(column, is)| Some(format!(" AND {column} = {}", u8::from(is?)))).collect()
    }

    /// As a JSON list, if one of the filters lets only few messages through.
    fn few_keys(&self, reader: &Reader, account: &Option<String>, folders: &Option<String>) -> Result<Option<String>> {
        let own: Vec<_> = reader.settings.accounts.iter().map(Account::key).collect();
        let own = (self.awaiting_reply == Some(Party::Them)).then(|| json!(own).to_string());
        for (sql, value) in [(IN_FOLDERS, folders), (WRITTEN_BY, &own), (IN_ACCOUNT, account)] {
            let Some(value) = value else { continue };
            let keys: Vec<i64> = rows(reader.db, &format!("{sql} LIMIT {FEW}"), [value], |row| row.get(0))?;
            if keys.len() < FEW {
                return Ok(Some(json!(keys).to_string()));
            }
        }
        Ok(None)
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
    /// The folder of that name or role in each account that has one, as the account's key and the raw name.
    fn folders_called(&self, name: &str, account: Option<&str>) -> Result<Vec<(String, String)>> {
        let sql = "SELECT DISTINCT account FROM folders WHERE ?1 IS NULL OR account = ?1";
        let (mut found, mut copied) = (Vec::new(), Vec::new());
        for account in rows(self.db, sql, [account], |row| row.get::<_, String>(0))? {
            let folders = self.folders(&account)?;
            found.extend(folders.find(name).ok().map(|folder| (account.clone(), folder.raw.clone())));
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
