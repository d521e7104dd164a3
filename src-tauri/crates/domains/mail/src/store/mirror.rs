//! One sync of one account: what the copy lacks is fetched, and what the server no longer has is dropped.
//!
//! Each step is the difference between two sets of UIDs, so a sync that was cut off anywhere simply goes on.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rusqlite::{Connection, OptionalExtension};
use salver_core::db::rows;
use salver_core::files;

use super::{Arrival, CopyFile};
use crate::Mail;
use crate::imap::{Command, Fetched, Folder, Marks, Role, Salvage, Session, Wanted};
use crate::message::email_id;
use crate::records::{self, Place};
use crate::settings::Account;
use salver_remote::{Fault, FaultKind};

/// Of one message. Its text comes first, and what follows is attachments.
const MOST_COPIED: usize = 2 << 20;
const BATCH_BYTES: usize = 8 << 20;
const BATCH_MESSAGES: usize = 500;
/// What has been read of a batch by then is stored, so that a slow message is paid for once, even across a restart.
const BATCH_TIME: Duration = Duration::from_secs(2);

/// What a folder has that the copy lacks.
struct Gap {
    folder: String,
    marks: Marks,
    /// Newest first.
    uids: Vec<u32>,
}

pub struct Mirror<'a> {
    pub mail: &'a Mail,
    pub account: &'a Account,
    pub copy: &'a CopyFile,
    /// Told how many messages were just copied, and how many are still missing.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Mirror<'_> {
    pub async fn run(&self) -> Result<(), Fault> {
        let began_at = self.mail.services.clock.millis();
        let mut imap = self.mail.imap(self.account).await?;
        let folders = self.chosen_folders(&mut imap).await?;
        let mut gaps = Vec::new();
        for folder in &folders {
            gaps.extend(self.gap(&mut imap, folder).await?);
        }
        let mut missing = gaps.iter().map(|gap| gap.uids.len()).sum();
        (self.progress)(0, missing);
        let mut shortfall = None;
        for gap in &gaps {
            shortfall = self.fill(&mut imap, gap, &mut missing).await?.or(shortfall);
        }
        drop(imap);

        let (key, copied) = (self.account.key(), serde_json::to_string(&folders).map_err(salver_core::Error::from)?);
        if !gaps.is_empty() {
            let key = key.clone();
            self.mail.services.db.write(move |db| records::note_synced(db, &key, &folders)).await?;
        }
        // Only now, so that a message which moved between two folders is never absent.
        let finish = move |db: &rusqlite::Transaction| {
            let left = "account = ?1 AND folder NOT IN (SELECT value FROM json_each(?2))";
            for folder in rows(db, &format!("SELECT folder FROM folders WHERE {left}"), (&key, &copied), |row| {
                row.get::<_, String>(0)
            })? {
                forget_folder(db, &key, &folder)?;
            }
            db.execute(
                "DELETE FROM messages WHERE key IN (SELECT key FROM strays) AND +account = ?
                 AND NOT EXISTS (SELECT 1 FROM places WHERE places.key = messages.key)",
                [&key],
            )?;
            db.execute("DELETE FROM strays WHERE EXISTS (SELECT 1 FROM places WHERE places.key = strays.key)", [])?;
            Ok(db.execute("INSERT OR REPLACE INTO accounts VALUES (?, ?)", (&key, began_at)).map(drop)?)
        };
        self.copy.write(finish).await?;
        shortfall.map_or(Ok(()), |message| Err(Fault::new(FaultKind::Refused, message)))
    }

    async fn chosen_folders(&self, imap: &mut Session) -> Result<Vec<String>, Fault> {
        let all = imap.folders().await?;
        let mut chosen: Vec<&Folder> = match &self.account.folders {
            None => [Role::Inbox, Role::Sent].into_iter().filter_map(|role| all.with_role(role)).collect(),
            Some(names) => names.iter().map(|name| all.find(name)).collect::<Result<_, _>>()?,
        };
        chosen.sort_by_key(|folder| (folder.role != Some(Role::Inbox), &folder.raw));
        chosen.dedup();
        Ok(chosen.into_iter().map(|folder| folder.raw.clone()).collect())
    }

    /// Drops the places that are gone. `None` when nothing has changed.
    async fn gap(&self, imap: &mut Session, folder: &str) -> Result<Option<Gap>, Fault> {
        let db = self.copy;
        let names = (self.account.key(), folder.to_owned());
        let mailbox =
            self.account.imap.as_ref().map(|imap| format!("{}@{}", self.account.username_at(imap), imap.host));
        let at = (names.0.clone(), names.1.clone(), mailbox.clone());
        let look = move |db: &Connection| {
            let sql = "SELECT validity, next_uid, count FROM folders WHERE account = ? AND folder = ? AND mailbox = ?";
            let read = |row: &rusqlite::Row| {
                Ok((row.get::<_, u32>(0)?, row.get::<_, Option<u32>>(1)?, row.get::<_, Option<u32>>(2)?))
            };
            Ok(db.prepare_cached(sql)?.query_row(at, read).optional()?)
        };
        let (before, marks) = (db.read(look).await?, imap.marks(folder).await?);
        if marks.next_uid.is_some() && before == Some((marks.validity, marks.next_uid, Some(marks.count))) {
            return Ok(None);
        }
        let marks = imap.examine(folder).await?;
        let before = before.filter(|(validity, ..)| *validity == marks.validity);
        if marks.count > 0
            && let Some((_, Some(next), Some(count))) = before
        {
            // `n:*` always holds the last message, even one below n.
            let found = imap.search(Command::new(format!("UID {next}:*"))).await?;
            let uids: Vec<_> =
                found.into_iter().rev().filter(|uid| *uid >= next && Some(*uid) < marks.next_uid).collect();
            if count as usize + uids.len() == marks.count as usize {
                db.write(move |db| unsettle(db, &names, mailbox, marks)).await?;
                return Ok(Some(Gap { folder: folder.to_owned(), marks, uids }));
            }
        }
        let there = if marks.count == 0 { Vec::new() } else { imap.search(Command::new("ALL")).await? };
        if there.len() < marks.count as usize && there.len() < imap.examine(folder).await?.count as usize {
            let message = format!(
                "The server listed only {} of the {} messages in {}.",
                there.len(),
                marks.count,
                Folder::name_of(folder)
            );
            return Err(Fault::new(FaultKind::Busy, message));
        }
        let compare = move |db: &rusqlite::Transaction| {
            let (account, folder) = &names;
            if before.is_none() {
                forget_folder(db, account, folder)?;
            }
            unsettle(db, &names, mailbox, marks)?;
            let held = rows(db, "SELECT uid FROM places WHERE account = ? AND folder = ?", (account, folder), |row| {
                row.get(0)
            })?;
            for gone in held.iter().filter(|uid| there.binary_search(uid).is_err()) {
                db.prepare_cached("DELETE FROM places WHERE account = ? AND folder = ? AND uid = ?")?
                    .execute((account, folder, gone))?;
            }
            let held: HashSet<u32> = held.into_iter().collect();
            Ok(there.into_iter().rev().filter(|uid| !held.contains(uid)).collect())
        };
        Ok(Some(Gap { folder: folder.to_owned(), marks, uids: db.write(compare).await? }))
    }

    /// Says which messages the server could not deliver. They are tried again next time.
    async fn fill(&self, imap: &mut Session, gap: &Gap, missing: &mut usize) -> Result<Option<String>, Fault> {
        let Gap { folder, marks, uids } = gap;
        if !uids.is_empty() && imap.examine(folder).await?.validity != marks.validity {
            return Err(Fault::new(FaultKind::Busy, "The server renumbered a folder while it was being copied."));
        }
        let names = (self.account.key(), folder.clone());
        let at = names.clone();
        let are_new = self.mail.services.db.read(move |db| records::was_synced(db, &at.0, Some(&at.1))).await?;
        let (mail, account, mut copied) = (self.mail, self.account, 0);
        let mut salvage = Salvage { mail, account, folder, validity: marks.validity, unreadable: Vec::new() };
        for chunk in uids.chunks(BATCH_MESSAGES) {
            for batch in batches(salvage.fetch(imap, chunk, Wanted::Outline).await?) {
                let mut unread = salvage.fetch(imap, &batch, Wanted::Start(MOST_COPIED)).await?;
                unread.sort_by_key(|one| std::cmp::Reverse((one.received_at, one.uid)));
                while !unread.is_empty() {
                    let (names, validity) = (names.clone(), marks.validity);
                    let (arrivals, rest) = files::blocking(move || read_some(unread, &names, validity)).await?;
                    let count = arrivals.len();
                    self.mail.copy.add(self.copy, &self.account.key(), arrivals, are_new).await?;
                    (unread, copied, *missing) = (rest, copied + count, missing.saturating_sub(count));
                    (self.progress)(count, *missing);
                }
            }
        }
        if copied == uids.len() {
            let Marks { next_uid, count, .. } = *marks;
            // A message that came or went meanwhile makes the counts differ, and the next sync then looks at all.
            let settle = "UPDATE folders SET next_uid = ?3, count = ?4 WHERE account = ?1 AND folder = ?2 AND
                (SELECT count(*) = ?4 AND coalesce(max(uid), 0) < ?3 FROM places WHERE account = ?1 AND folder = ?2)";
            let row = (names.0, names.1, next_uid, count);
            self.copy.write(move |db| Ok(db.execute(settle, row)?)).await?;
        }
        Ok(salvage.shortfall())
    }
}

fn unsettle(
    db: &Connection,
    (account, folder): &(String, String),
    mailbox: Option<String>,
    marks: Marks,
) -> salver_core::Result<()> {
    Ok(db
        .execute(
            "INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?, NULL, NULL)",
            (account, folder, mailbox, marks.validity),
        )
        .map(drop)?)
}

fn forget_folder(db: &Connection, account: &str, folder: &str) -> salver_core::Result<()> {
    db.execute("DELETE FROM places WHERE account = ? AND folder = ?", (account, folder))?;
    Ok(db.execute("DELETE FROM folders WHERE account = ? AND folder = ?", (account, folder)).map(drop)?)
}

/// Newest first, and each small enough to hold in memory.
fn batches(mut outlines: Vec<Fetched>) -> Vec<Vec<u32>> {
    outlines.sort_by_key(|outline| std::cmp::Reverse(outline.uid));
    let (mut all, mut bytes) = (Vec::<Vec<u32>>::new(), 0);
    for Fetched { uid, size, .. } in outlines {
        let size = (size as usize).min(MOST_COPIED);
        bytes += size;
        match all.last_mut() {
            Some(batch) if bytes <= BATCH_BYTES => batch.push(uid),
            _ => {
                all.push(vec![uid]);
                bytes = size;
            }
        }
    }
    all
}

/// Reads from the end for [`BATCH_TIME`], and gives back the rest.
fn read_some(
    mut unread: Vec<Fetched>,
    (account, folder): &(String, String),
    validity: u32,
) -> salver_core::Result<(Vec<Arrival>, Vec<Fetched>)> {
    let (began, mut arrivals) = (Instant::now(), Vec::new());
    while let Some(Fetched { uid, size, bytes, received_at, .. }) = unread.pop() {
        let mut arrival = Arrival::read(email_id(account, &bytes), &bytes, received_at)?;
        arrival.head.is_partial = bytes.len() == MOST_COPIED;
        arrivals.push(Arrival { place: Some(Place { folder: folder.clone(), validity, uid }), size, ..arrival });
        if began.elapsed() > BATCH_TIME {
            break;
        }
    }
    Ok((arrivals, unread))
}
