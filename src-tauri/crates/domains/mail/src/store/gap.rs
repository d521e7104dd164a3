//! Comparing a folder on the server with the copy. It is the difference between two sets of UIDs, so a sync that was
//! cut off anywhere simply goes on.

use std::collections::HashSet;

use rusqlite::{Connection, OptionalExtension, params};
use salver_core::Result;
use salver_core::db::{rows, variant_name};

use super::frontier::Frontier;
use super::mirror::Mirror;
use crate::imap::{Command, Folder, Marks, Role, Session};
use salver_remote::{Fault, FaultKind};

/// Yahoo and AOL show no more of a folder to a client that has not asked for UIDONLY.
const YAHOO_WINDOW: u32 = 10_000;

/// What a folder has that the copy lacks.
pub(super) struct Gap {
    pub folder: Folder,
    pub marks: Marks,
    /// As in the marks, or worked out for a server that does not tell.
    pub next_uid: u32,
    /// The next UID at the last sync, if that left the folder settled.
    pub settled_at: Option<u32>,
    pub has_changed: bool,
    /// In rising order. They are taken from the end.
    pub uids: Vec<u32>,
    pub frontier: Frontier,
    /// How many wait for another day's downloads.
    pub held_back: usize,
    /// With how the server failed at each. They are tried again next time.
    pub unreadable: Vec<(u32, Fault)>,
}

/// A folder's row in the copy.
#[derive(Clone, Copy)]
struct Before {
    validity: u32,
    /// The next UID and the count.
    settled: Option<(u32, u32)>,
    held_back: u32,
    /// The row has the role that the server now gives it.
    knows_role: bool,
}

impl Gap {
    pub fn is_inbox(&self) -> bool {
        self.folder.role == Some(Role::Inbox)
    }

    pub fn has_new(&self) -> bool {
        self.uids.last().is_some_and(|uid| *uid >= self.frontier.next_uid)
    }

    pub fn has_old(&self) -> bool {
        self.uids.first().is_some_and(|uid| *uid < self.frontier.next_uid)
    }

    fn between(folder: &Folder, before: Option<Before>, marks: Marks) -> Self {
        let before = before.filter(|before| before.validity == marks.validity);
        Self {
            folder: folder.clone(),
            marks,
            next_uid: marks.next_uid.unwrap_or(1),
            settled_at: before.and_then(|before| before.settled).map(|(next_uid, _)| next_uid),
            has_changed: true,
            uids: Vec::new(),
            frontier: Frontier::default(),
            held_back: before.map_or(0, |before| before.held_back as usize),
            unreadable: Vec::new(),
        }
    }
}

impl Mirror<'_> {
    /// Drops the places that are gone. `marks` are the folder's, a moment ago. What was held back is looked for again
    /// only if it `may_be_fetched`, since the list of a large folder is a download too.
    pub(super) async fn gap(
        &self,
        imap: &mut Session,
        folder: &Folder,
        marks: Marks,
        may_be_fetched: bool,
    ) -> Result<Gap, Fault> {
        let before = self.before(folder).await?;
        let shortcut = |marks: Marks| {
            before.filter(|it| it.validity == marks.validity && (it.held_back == 0 || !may_be_fetched))?.settled
        };
        if before.is_some_and(|before| before.knows_role)
            && shortcut(marks).is_some_and(|(next, count)| Some(next) == marks.next_uid && count == marks.count)
        {
            return Ok(Gap { has_changed: false, ..Gap::between(folder, before, marks) });
        }
        let marks = imap.examine(&folder.raw).await?;
        let gap = Gap::between(folder, before, marks);
        let row = Row {
            account: self.account.key(),
            folder: folder.clone(),
            mailbox: self.mailbox(),
            validity: marks.validity,
            most_shown: imap.offers("UIDONLY").then_some(YAHOO_WINDOW),
        };
        if let Some((next, count)) = shortcut(marks).filter(|_| marks.count > 0) {
            // `n:*` always holds the last message, even one below n.
            let mut uids = imap.search(Command::new(format!("UID {next}:*"))).await?;
            uids.retain(|uid| *uid >= next && Some(*uid) < marks.next_uid);
            if count as usize + uids.len() == marks.count as usize {
                self.copy.write(move |db| row.unsettle(db)).await?;
                return Ok(Gap { uids, ..gap });
            }
        }
        let there = list(imap, folder, marks).await?;
        let next_uid = marks.next_uid.unwrap_or(there.last().map_or(1, |uid| uid.saturating_add(1)));
        let same = before.filter(|before| before.validity == marks.validity);
        let is_as_full = same.is_some_and(|it| it.held_back == 0 && it.settled.is_some_and(|it| it.1 == marks.count));
        let compare = move |db: &rusqlite::Transaction| {
            let at = (row.account.as_str(), row.folder.raw.as_str());
            if same.is_none() {
                forget_folder(db, at.0, at.1)?;
            }
            let known: Vec<u32> =
                rows(db, "SELECT uid FROM known_uids WHERE account = ? AND folder = ?", at, |row| row.get(0))?;
            for gone in known.iter().filter(|uid| there.binary_search(uid).is_err()) {
                for table in ["places", "passed_over"] {
                    db.prepare_cached(&format!("DELETE FROM {table} WHERE account = ? AND folder = ? AND uid = ?"))?
                        .execute((at.0, at.1, gone))?;
                }
            }
            // Older mail has taken the place of what left.
            let is_window = is_as_full && there.first() < known.iter().min();
            Row { most_shown: is_window.then_some(marks.count).or(row.most_shown), ..row }.unsettle(db)?;
            let known: HashSet<u32> = known.into_iter().collect();
            Ok(there.into_iter().filter(|uid| !known.contains(uid)).collect::<Vec<_>>())
        };
        Ok(Gap { uids: self.copy.write(compare).await?, next_uid, held_back: 0, ..gap })
    }

    /// From now on the folder is looked into only when its marks change.
    pub(super) async fn settle(&self, gap: &Gap) -> Result<()> {
        let row = (self.account.key(), gap.folder.raw.clone(), gap.marks.next_uid, gap.marks.count);
        let held_back = gap.held_back as i64;
        let settle = move |db: &rusqlite::Transaction| {
            let sql = "UPDATE folders SET held_back = ? WHERE account = ? AND folder = ?";
            db.execute(sql, (held_back, &row.0, &row.1))?;
            // A message that came or went meanwhile makes the counts differ, and the next sync then looks at all.
            let sql =
                "UPDATE folders SET next_uid = ?3, count = ?4 WHERE account = ?1 AND folder = ?2 AND ?4 - held_back
                       = (SELECT iif(coalesce(max(uid), 0) < ?3, count(*), NULL) FROM known_uids
                          WHERE account = ?1 AND folder = ?2)";
            Ok(db.execute(sql, row).map(drop)?)
        };
        self.copy.write(settle).await
    }

    async fn before(&self, folder: &Folder) -> Result<Option<Before>> {
        let at = (self.account.key(), folder.raw.clone(), self.mailbox(), folder.role.map(variant_name));
        let look = move |db: &Connection| {
            let sql = "SELECT validity, next_uid, count, held_back, role IS ?4 FROM folders
                       WHERE account = ?1 AND folder = ?2 AND mailbox = ?3";
            let read = |row: &rusqlite::Row| {
                let (validity, next_uid, count, held_back, knows_role): (u32, Option<u32>, Option<u32>, u32, bool) =
                    row.try_into()?;
                Ok(Before { validity, settled: next_uid.zip(count), held_back, knows_role })
            };
            Ok(db.prepare_cached(sql)?.query_row(at, read).optional()?)
        };
        self.copy.read(look).await
    }
}

/// Every UID of the open folder.
async fn list(imap: &mut Session, folder: &Folder, marks: Marks) -> Result<Vec<u32>, Fault> {
    let there = if marks.count == 0 { Vec::new() } else { imap.search(Command::new("ALL")).await? };
    if there.len() < marks.count as usize && there.len() < imap.examine(&folder.raw).await?.count as usize {
        let (listed, count, name) = (there.len(), marks.count, folder.name());
        let message = format!("The server listed only {listed} of the {count} messages in {name}.");
        return Err(Fault::new(FaultKind::Busy, message));
    }
    Ok(there)
}

struct Row {
    account: String,
    folder: Folder,
    mailbox: String,
    validity: u32,
    most_shown: Option<u32>,
}

impl Row {
    fn unsettle(&self, db: &Connection) -> Result<()> {
        let Self { account, folder, mailbox, validity, most_shown } = self;
        let sql = "INSERT INTO folders (account, folder, mailbox, validity, role, most_shown)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET
                   mailbox = ?3, validity = ?4, role = ?5, most_shown = coalesce(?6, most_shown),
                   next_uid = NULL, count = NULL";
        let role = folder.role.map(variant_name);
        Ok(db.execute(sql, params![account, folder.raw, mailbox, validity, role, most_shown]).map(drop)?)
    }
}

pub(super) fn forget_folder(db: &Connection, account: &str, folder: &str) -> Result<()> {
    for table in ["places", "passed_over", "folders"] {
        db.execute(&format!("DELETE FROM {table} WHERE account = ? AND folder = ?"), (account, folder))?;
    }
    Ok(())
}
