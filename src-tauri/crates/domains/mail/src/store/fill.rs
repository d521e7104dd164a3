//! Downloading the newest messages of a gap.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use salver_core::db::rows;
use salver_core::{Result, files};

use super::Arrival;
use super::budget::Budget;
use super::frontier::Past;
use super::gap::Gap;
use super::mirror::Mirror;
use super::people::note_if_sent;
use crate::imap::{Command, Fetched, Flag, Role, Salvage, Session, Wanted};
use crate::message::{Effort, email_id};
use crate::records::Place;
use salver_remote::{Fault, FaultKind};

/// Of one message, at first. Its text comes first, and the attachments that follow are fetched after the sync.
const MOST_COPIED: usize = 2 << 20;
const BATCH_BYTES: usize = 8 << 20;
const BATCH_MESSAGES: usize = 500;
/// What has been read of a batch by then is stored, so that a slow message is paid for once, even across a restart.
const BATCH_TIME: Duration = Duration::from_secs(2);

impl Mirror<'_> {
    /// Takes a few hundred UIDs off the gap, new mail apart from old. Returns how many are now in the copy.
    pub(super) async fn fill_some(
        &self,
        imap: &mut Session,
        gap: &mut Gap,
        past: &Past,
        budget: &mut Budget<'_>,
    ) -> Result<usize, Fault> {
        if !gap.has_new() && budget.is_spent() {
            gap.held_back += std::mem::take(&mut gap.uids).len();
            return Ok(0);
        }
        let first_new = if gap.has_new() { gap.uids.partition_point(|uid| *uid < gap.frontier.next_uid) } else { 0 };
        let uids = gap.uids.split_off(first_new.max(gap.uids.len().saturating_sub(BATCH_MESSAGES)));
        let (folder, validity) = (gap.folder.raw.clone(), gap.marks.validity);
        if imap.examine(&folder).await?.validity != validity {
            return Err(Fault::new(FaultKind::Busy, "The server renumbered a folder while it was being copied."));
        }
        let (mail, account, unreadable) = (self.mail, self.account, std::mem::take(&mut gap.unreadable));
        let mut salvage = Salvage { mail, account, folder: &folder, validity, unreadable };
        let outlines = salvage.fetch(imap, &uids, Wanted::Outline).await?;
        let listed = outlines.len();
        let mut outlines = self.still_unknown(imap, gap, outlines).await?;
        let mut copied = listed - outlines.len();
        self.progress.copied(copied);

        outlines.sort_by_key(|outline| Reverse(outline.uid));
        let unknown = outlines.len();
        outlines.retain(|it| {
            let is_due = !budget.is_spent() || past.is_recent(&gap.frontier, it.uid, it.received_at);
            budget.spend(if is_due { copied_size(it) } else { 0 });
            is_due
        });
        gap.held_back += unknown - outlines.len();
        budget.record().await?;

        let server_ids: HashMap<_, _> = outlines.iter().filter_map(|it| Some((it.uid, it.server_id?))).collect();
        for batch in batches(&outlines) {
            let mut unread = salvage.fetch(imap, &batch, Wanted::Start(MOST_COPIED)).await?;
            unread.sort_by_key(|one| Reverse((one.received_at, one.uid)));
            while !unread.is_empty() {
                let names = (account.key(), folder.clone());
                let (mut arrivals, rest) = files::blocking(move || read_some(unread, &names, validity)).await?;
                for arrival in &mut arrivals {
                    let uid = arrival.place.as_ref().map_or(0, |place| place.uid);
                    arrival.novelty = past.novelty(gap, uid, arrival.received_at);
                    arrival.server_id = server_ids.get(&uid).copied();
                }
                let count = arrivals.len();
                mail.copy.add(self.copy, &account.key(), arrivals).await?;
                (unread, copied) = (rest, copied + count);
                self.progress.copied(count);
            }
        }
        gap.unreadable = salvage.unreadable;
        Ok(copied)
    }

    /// Notes those that need no download: what the copy holds under another label, and the drafts in All Mail.
    async fn still_unknown(
        &self,
        imap: &mut Session,
        gap: &Gap,
        outlines: Vec<Fetched>,
    ) -> Result<Vec<Fetched>, Fault> {
        let is_all = gap.folder.role == Some(Role::All);
        if !is_all && !imap.is_gmail() {
            return Ok(outlines);
        }
        let drafts = if is_all && imap.is_gmail() {
            imap.search(Command::new("X-GM-RAW").text("in:drafts")).await?
        } else {
            Vec::new()
        };
        let (account, folder) = (self.account.key(), gap.folder.raw.clone());
        let note = move |db: &rusqlite::Transaction| {
            let mut unknown = Vec::new();
            for outline in outlines {
                let place = "INSERT OR REPLACE INTO places (account, folder, uid, key)
                             SELECT ?1, ?2, ?3, key FROM server_ids WHERE account = ?1 AND server_id = ?4
                             RETURNING key";
                if is_all && (outline.has(Flag::Draft) || drafts.contains(&outline.uid)) {
                    db.prepare_cached("INSERT OR IGNORE INTO passed_over VALUES (?, ?, ?)")?.execute((
                        &account,
                        &folder,
                        outline.uid,
                    ))?;
                    continue;
                }
                match rows(db, place, (&account, &folder, outline.uid, outline.server_id), |row| row.get(0))?.pop() {
                    Some(key) => note_if_sent(db, &account, key)?,
                    None => unknown.push(outline),
                }
            }
            Ok(unknown)
        };
        Ok(self.copy.write(note).await?)
    }
}

fn copied_size(outline: &Fetched) -> usize {
    (outline.size as usize).min(MOST_COPIED)
}

/// Each small enough to hold in memory.
fn batches(outlines: &[Fetched]) -> Vec<Vec<u32>> {
    let (mut all, mut bytes) = (Vec::<Vec<u32>>::new(), 0);
    for outline in outlines {
        bytes += copied_size(outline);
        match all.last_mut() {
            Some(batch) if bytes <= BATCH_BYTES => batch.push(outline.uid),
            _ => {
                all.push(vec![outline.uid]);
                bytes = copied_size(outline);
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
) -> Result<(Vec<Arrival>, Vec<Fetched>)> {
    let (began, mut arrivals) = (Instant::now(), Vec::new());
    while let Some(Fetched { uid, size, bytes, received_at, .. }) = unread.pop() {
        let mut arrival = Arrival::read(email_id(account, &bytes), &bytes, received_at, Effort::Quick)?;
        arrival.head.is_partial |= bytes.len() == MOST_COPIED;
        arrivals.push(Arrival { place: Some(Place { folder: folder.clone(), validity, uid }), size, ..arrival });
        if began.elapsed() > BATCH_TIME {
            break;
        }
    }
    Ok((arrivals, unread))
}
