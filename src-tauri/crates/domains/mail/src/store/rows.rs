//! Messages out of the copy.

use rusqlite::{Connection, OptionalExtension};
use salver_core::db::{json_column, rows};
use salver_core::tool::{Listing, Moment, Output};
use salver_core::{Error, Result};
use serde::Serialize;

use super::copy::{key_at, received_at};
use super::freshness::Freshness;
use crate::imap::{Folder, Folders};
use crate::message::Head;
use crate::settings::MailSettings;
use crate::view::View;
use crate::{Mail, inbound};

pub const PAGE_SIZE: usize = 20;

pub struct Stored {
    pub view: View,
    pub head: Head,
}

/// One snapshot of the copy.
pub struct Reader<'a> {
    pub db: &'a Connection,
    pub settings: MailSettings,
}

impl Reader<'_> {
    pub fn key_of(&self, id: &str) -> Result<Option<i64>> {
        let mut select = self.db.prepare_cached("SELECT key FROM messages WHERE id = ?")?;
        Ok(select.query_row([id.trim()], |row| row.get(0)).optional()?)
    }

    pub fn message(&self, key: i64) -> Result<Stored> {
        let sql = "SELECT id, account, head FROM messages JOIN contents USING (key) WHERE key = ?";
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1)?, json_column(row, "head")?));
        let (id, account, head): (String, String, Head) = self.db.prepare_cached(sql)?.query_row([key], read)?;
        let unplaced = if account == inbound::ACCOUNT { inbound::FOLDER } else { "" };
        let folder = Folder::name_of(self.main_folder(key)?.as_deref().unwrap_or(unplaced));
        let name = self.settings.accounts.iter().find(|it| it.key() == account).map_or(&account, |it| &it.name);
        Ok(Stored { view: View::new(&id, name, folder, received_at(key), &head), head })
    }

    /// The Inbox if possible, and Gmail's All Mail only if there is no other. ORDER BY would set up a temporary table.
    fn main_folder(&self, key: i64) -> Result<Option<String>> {
        let sql = "SELECT folder <> 'INBOX', role IS 'all', folder
                   FROM places LEFT JOIN folders USING (account, folder) WHERE key = ?";
        let places: Vec<(bool, bool, String)> = rows(self.db, sql, [key], |row| row.try_into())?;
        Ok(places.into_iter().min().map(|(_, _, folder)| folder))
    }

    /// Those that are copied of one account.
    pub fn folders(&self, account: &str) -> Result<Folders> {
        let sql = "SELECT folder, json_quote(role) AS role FROM folders WHERE account = ?";
        let read = |row: &rusqlite::Row| Ok(Folder { raw: row.get("folder")?, role: json_column(row, "role")? });
        Ok(Folders(rows(self.db, sql, [account], read)?))
    }

    pub fn text(&self, key: i64) -> Result<String> {
        Ok(self.db.prepare_cached("SELECT text FROM contents WHERE key = ?")?.query_row([key], |row| row.get(0))?)
    }
}

/// What a read of the copy found.
pub(super) trait Findings: Serialize + Send + 'static {
    /// An answer with no messages or people in it is no outside text.
    fn is_empty(&self) -> bool;
}

impl<Item: Serialize + Send + 'static> Findings for Listing<Item> {
    fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}

impl Mail {
    /// Answers with what `read` finds, and with how fresh the copy is.
    pub(super) async fn answer<Found: Findings>(
        &self,
        copy: Freshness,
        read: impl FnOnce(&Reader) -> Result<Found> + Send + 'static,
    ) -> Result<Output> {
        #[derive(Serialize)]
        struct Answer<Found> {
            #[serde(flatten)]
            found: Found,
            copy: Freshness,
        }
        let settings = self.settings()?;
        let found = copy.file.read(move |db| read(&Reader { db, settings })).await?;
        let is_empty = found.is_empty();
        Ok(Output::json(&Answer { found, copy })?.empty_if(is_empty))
    }

    /// So that a reply can be planned while the server is away.
    pub(crate) async fn stored_head(&self, id: &str) -> Result<Option<Head>> {
        let (id, settings) = (id.to_owned(), self.settings()?);
        let read = move |db: &Connection| {
            let reader = Reader { db, settings };
            reader.key_of(&id)?.map(|key| Ok(reader.message(key)?.head)).transpose()
        };
        self.copy.db().await?.read(read).await
    }
}

/// The keys from `since` up to, and not with, `before`.
pub fn key_range(since: Option<&Moment>, before: Option<&Moment>) -> Result<(i64, i64)> {
    let key = |moment: Option<&Moment>| moment.map(|moment| moment.millis().map(key_at)).transpose();
    match (key(since)?.unwrap_or(0), key(before)?.unwrap_or(i64::MAX)) {
        (first, end) if first >= end => {
            Err(Error::invalid("before must be later than since. For one day, give the next."))
        }
        range => Ok(range),
    }
}
