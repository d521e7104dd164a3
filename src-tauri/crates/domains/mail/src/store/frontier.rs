//! Telling new mail from old mail that has only now come into view.
//!
//! A server numbers what is put in a folder in rising order. So what turns up below the highest UID that was ever seen
//! has been there all along: behind Yahoo's window, beyond a day's downloads, or in a folder that was not copied.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};
use salver_core::Result;
use salver_core::clock::{DAY, Millis};
use salver_core::db::{json_column, rows};

use super::gap::Gap;
use crate::records;

/// Outside the Inbox, mail that arrived this long before the last sync is old, even if it was filed only now.
const LATELY: Millis = 7 * DAY;

/// How a message counts if the copy does not hold it yet.
#[derive(Clone, Copy)]
pub struct Novelty {
    /// It is due when it is stored, and not when it arrived.
    pub is_new: bool,
    /// If it was never stored before.
    pub is_news: bool,
    /// If it was, it is news when it was due since then.
    pub news_since: Millis,
}

impl Novelty {
    pub const NEW: Self = Self { is_new: true, is_news: true, news_since: 0 };
}

/// Where new mail begins in one folder.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Frontier {
    numbering: String,
    pub next_uid: u32,
    /// Mail below `next_uid` that arrived since then is news, until the folder has once been copied whole.
    news_since: Millis,
    was_whole: bool,
}

/// What earlier syncs of an account have left in the records.
#[derive(Clone)]
pub(super) struct Past {
    /// When the last sync began, or this one if there was none.
    synced_at: Millis,
    /// All that the server had.
    folders: Option<Vec<String>>,
    frontiers: HashMap<String, Frontier>,
    had_inbox: bool,
}

impl Past {
    /// `copied_at` is the copy's last sync. The records hear only of those that found a change.
    pub fn read(db: &Connection, account: &str, copied_at: Option<Millis>, now: Millis) -> Result<Self> {
        let read = |row: &rusqlite::Row| Ok((row.get::<_, Millis>(0)?, json_column::<Vec<String>>(row, "folders")?));
        let mut select = db.prepare_cached("SELECT synced_at, folders FROM mail_accounts WHERE account = ?")?;
        let (recorded_at, folders) = select.query_row([account], read).optional()?.unzip();
        let sql = "SELECT folder, numbering, next_uid, news_since, was_whole FROM mail_frontiers WHERE account = ?";
        let frontiers = rows(db, sql, [account], |row| {
            let (folder, numbering, next_uid, news_since, was_whole): (String, _, _, _, _) = row.try_into()?;
            Ok((folder, Frontier { numbering, next_uid, news_since, was_whole }))
        })?;
        Ok(Self {
            synced_at: recorded_at.max(copied_at).map_or(now, |at| at.min(now)),
            folders,
            frontiers: frontiers.into_iter().collect(),
            had_inbox: records::was_synced(db, account, Some("INBOX"))?,
        })
    }

    pub fn frontier(&self, gap: &Gap, mailbox: &str) -> Frontier {
        let (name, numbering) = (&gap.folder.raw, format!("{mailbox} {}", gap.marks.validity));
        let news_since = if gap.is_inbox() { 0 } else { self.synced_at };
        let from_here = Frontier { numbering, next_uid: gap.next_uid, news_since, was_whole: false };
        match (self.frontiers.get(name), gap.settled_at) {
            (Some(known), _) if known.numbering == from_here.numbering => known.clone(),
            // Renumbered. Servers give the time of arrival to the second.
            (Some(_), _) => Frontier { news_since: self.synced_at / 1000 * 1000, ..from_here },
            // Copied before frontiers were kept.
            (None, Some(next_uid)) => Frontier { next_uid, was_whole: true, ..from_here },
            (None, None) if gap.is_inbox() && self.had_inbox => Frontier { next_uid: 0, was_whole: true, ..from_here },
            // Made since the last sync, so all that it holds was put there since.
            (None, None) if self.folders.as_ref().is_some_and(|all| !all.contains(name)) => {
                Frontier { next_uid: 0, news_since: self.synced_at - LATELY, ..from_here }
            }
            (None, None) => from_here,
        }
    }

    /// Whether it both arrived and was put in the folder lately. Such mail never waits for another day's downloads.
    pub fn is_recent(&self, frontier: &Frontier, uid: u32, received_at: Millis) -> bool {
        uid >= frontier.next_uid && received_at >= self.synced_at - LATELY
    }

    pub fn novelty(&self, gap: &Gap, uid: u32, received_at: Millis) -> Novelty {
        let Frontier { next_uid, news_since, was_whole, .. } = gap.frontier;
        let is_new = self.is_recent(&gap.frontier, uid, received_at) || gap.is_inbox() && uid >= next_uid;
        Novelty { is_new, is_news: is_new || !was_whole && received_at >= news_since, news_since }
    }

    pub fn knows(&self, folder: &str, frontier: &Frontier) -> bool {
        self.frontiers.get(folder) == Some(frontier)
    }

    /// Whether no other folders than these have a frontier.
    pub fn follows(&self, folders: &[String]) -> bool {
        self.frontiers.keys().all(|folder| folders.contains(folder))
    }

    pub fn knows_folders(&self, folders: &[String]) -> bool {
        self.folders.as_deref() == Some(folders)
    }
}

impl Frontier {
    /// Once a gap has been gone through. New mail that the server could not deliver stays new.
    pub fn after(gap: &Gap) -> Self {
        let old = &gap.frontier;
        let undelivered = gap.unreadable.iter().map(|(uid, _)| *uid).filter(|uid| *uid >= old.next_uid).min();
        Self {
            next_uid: undelivered.unwrap_or(gap.next_uid.max(old.next_uid)),
            was_whole: old.was_whole || gap.held_back == 0 && gap.unreadable.is_empty(),
            ..old.clone()
        }
    }
}

pub(super) fn save(db: &Connection, account: &str, frontiers: &[(String, Frontier)]) -> Result<()> {
    let mut insert = db.prepare_cached("INSERT OR REPLACE INTO mail_frontiers VALUES (?, ?, ?, ?, ?, ?)")?;
    for (folder, Frontier { numbering, next_uid, news_since, was_whole }) in frontiers {
        insert.execute(params![account, folder, numbering, next_uid, news_since, was_whole])?;
    }
    Ok(())
}

/// `listed` are all the server's folders, and `copied` those that the store follows.
pub(super) fn note_sync(db: &Connection, account: &str, at: Millis, [listed, copied]: [&[String]; 2]) -> Result<()> {
    db.execute("INSERT OR REPLACE INTO mail_accounts VALUES (?, ?, ?)", (account, at, serde_json::to_string(listed)?))?;
    db.execute(
        "DELETE FROM mail_frontiers WHERE account = ? AND folder NOT IN (SELECT value FROM json_each(?))",
        (account, serde_json::to_string(copied)?),
    )?;
    records::note_synced(db, account, copied)
}
