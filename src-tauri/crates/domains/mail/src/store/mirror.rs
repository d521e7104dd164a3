//! One sync of one account: what the copy lacks is fetched, new mail first, and what the server no longer has is
//! dropped.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rusqlite::{Connection, OptionalExtension};
use salver_core::Result;
use salver_core::clock::Millis;
use salver_core::db::rows;

use super::CopyFile;
use super::budget::Budget;
use super::frontier::{self, Frontier, Past};
use super::gap::{Gap, forget_folder};
use super::workers::Tally;
use crate::Mail;
use crate::imap::{Folder, Folders, Marks, Role, Session, shortfall};
use crate::settings::Account;
use salver_remote::{Fault, FaultKind};

/// While old mail is copied, every folder is looked at again this often. The Inbox is looked at after each batch.
const SURVEY_LASTS: Duration = Duration::from_secs(5 * 60);
/// With more folders, one command for all is quicker than one for each.
const FEW_FOLDERS: usize = 3;

pub struct Mirror<'a> {
    pub mail: &'a Mail,
    pub account: &'a Account,
    pub copy: &'a CopyFile,
    pub progress: &'a Tally<'a>,
}

/// The account as it was at one moment.
struct Survey {
    began_at: Millis,
    past: Past,
    /// All the server's folders.
    listed: Vec<String>,
    copied: Vec<String>,
    /// Of the folders that could be read.
    gaps: Vec<Gap>,
    /// Why one could not.
    refusal: Option<Fault>,
}

impl Mirror<'_> {
    pub async fn run(&self) -> Result<(), Fault> {
        let mut imap = self.mail.imap(self.account).await?;
        let survey = loop {
            let mut budget = Budget::of(self.mail, self.account, imap.is_gmail()).await?;
            let mut survey = self.survey(&mut imap, !budget.is_spent()).await?;
            if self.fill(&mut imap, &mut survey, &mut budget).await? {
                break survey;
            }
        };
        drop(imap);
        let undelivered = survey.gaps.iter().find_map(|gap| shortfall(&gap.folder.raw, &gap.unreadable));
        let lack = survey.refusal.clone().or(undelivered.map(|message| Fault::new(FaultKind::Refused, message)));
        self.finish(survey, lack.is_none()).await?;
        lack.map_or(Ok(()), Err)
    }

    /// The user and host. Another mailbox may well have the same UIDVALIDITY.
    pub(super) fn mailbox(&self) -> String {
        let endpoint = self.account.imap.as_ref();
        endpoint.map(|imap| format!("{}@{}", self.account.username_at(imap), imap.host)).unwrap_or_default()
    }

    /// In the order of their roles, so the Inbox is first.
    fn chosen_folders(&self, all: &Folders, is_gmail: bool) -> Result<Vec<Folder>> {
        let Some(names) = &self.account.folders else { return Ok(all.with_own_mail(is_gmail)) };
        let named: Vec<&Folder> = names.iter().map(|name| all.find(name)).collect::<Result<_>>()?;
        Ok(all.0.iter().filter(|folder| named.contains(folder)).cloned().collect())
    }

    async fn survey(&self, imap: &mut Session, has_budget: bool) -> Result<Survey, Fault> {
        let (key, began_at) = (self.account.key(), self.mail.services.clock.millis());
        let (past, all) = (self.past(began_at).await?, imap.folders().await?);
        let folders = self.chosen_folders(&all, imap.is_gmail())?;
        let (mut gaps, mut refusal, mut told) = (Vec::new(), None, None::<HashMap<String, Marks>>);
        for folder in &folders {
            // After the Inbox, so that mail which has just left it is found where it went.
            if told.is_none() && folder.role != Some(Role::Inbox) && folders.len() > FEW_FOLDERS {
                told = Some(imap.all_marks().await?);
            }
            let marks = match told.as_ref().and_then(|told| told.get(&folder.raw)) {
                Some(marks) => Ok(*marks),
                None => imap.marks(&folder.raw).await,
            };
            let gap = match marks {
                Ok(marks) => self.gap(imap, folder, marks, has_budget).await,
                Err(fault) => Err(fault),
            };
            match gap {
                Ok(gap) => gaps.push(Gap { frontier: past.frontier(&gap, &self.mailbox()), ..gap }),
                Err(fault) => refusal = refusal.or(Some(of_one_folder(imap, folder, fault)?)),
            }
        }
        // Before any mail is stored, so that a sync which is cut off leaves the old as old, and the new as new.
        let frontiers = gaps.iter().map(|gap| (gap.folder.raw.clone(), gap.frontier.clone()));
        let unknown: Vec<_> = frontiers.filter(|(folder, frontier)| !past.knows(folder, frontier)).collect();
        if !unknown.is_empty() {
            let key = key.clone();
            self.mail.services.db.write(move |db| frontier::save(db, &key, &unknown)).await?;
        }
        if gaps.iter().any(Gap::has_old) {
            let sql = "UPDATE accounts SET whole_for = NULL WHERE account = ?";
            self.copy.write(move |db| Ok(db.execute(sql, [key])?)).await?;
        }
        let [listed, copied] = [all.0, folders].map(|all| all.into_iter().map(|it| it.raw).collect::<Vec<_>>());
        Ok(Survey { began_at, past, listed, copied, gaps, refusal })
    }

    async fn past(&self, now: Millis) -> Result<Past> {
        let (key, own) = (self.account.key(), self.account.key());
        let last = move |db: &Connection| {
            let mut select = db.prepare_cached("SELECT synced_at FROM accounts WHERE account = ?")?;
            Ok(select.query_row([own], |row| row.get::<_, Millis>(0)).optional()?)
        };
        let copied_at = self.copy.read(last).await?;
        self.mail.services.db.read(move |db| Past::read(db, &key, copied_at, now)).await
    }

    /// False if it stopped because the survey is out of date.
    async fn fill(&self, imap: &mut Session, survey: &mut Survey, budget: &mut Budget<'_>) -> Result<bool, Fault> {
        let (began, Survey { gaps, past, refusal, .. }) = (Instant::now(), survey);
        let inbox = gaps.iter().find(|gap| gap.is_inbox()).map(|gap| gap.marks);
        let mut has_copied_old = false;
        loop {
            self.progress.missing(gaps.iter().map(|gap| gap.uids.len() + gap.held_back).sum());
            let Some(at) = next_turn(gaps) else { return Ok(true) };
            // Only after some progress, so that a busy Inbox cannot keep old mail out for ever.
            if has_copied_old
                && (began.elapsed() > SURVEY_LASTS
                    || inbox.is_some() && inbox != Some(imap.examine(&Folder::inbox().raw).await?))
            {
                return Ok(false);
            }
            let is_backlog = !gaps[at].has_new() || !gaps[at].is_inbox();
            match self.fill_some(imap, &mut gaps[at], past, budget).await {
                Ok(copied) => has_copied_old = is_backlog && copied > 0,
                Err(fault) => {
                    let fault = of_one_folder(imap, &gaps.remove(at).folder, fault)?;
                    refusal.get_or_insert(fault);
                }
            }
        }
    }

    async fn finish(&self, survey: Survey, is_whole: bool) -> Result<()> {
        let Survey { began_at, past, listed, copied, gaps, .. } = survey;
        for gap in &gaps {
            if gap.has_changed {
                self.settle(gap).await?;
            }
        }
        let (key, kept) = (self.account.key(), serde_json::to_string(&copied)?);
        let whole_for = is_whole.then(|| self.account.folders_setting());
        let frontiers: Vec<_> = gaps.iter().map(|gap| (gap.folder.raw.clone(), Frontier::after(gap))).collect();
        if gaps.iter().any(|gap| gap.has_changed) || !past.knows_folders(&listed) || !past.follows(&copied) {
            let key = key.clone();
            let note = move |db: &rusqlite::Transaction| {
                frontier::save(db, &key, &frontiers)?;
                frontier::note_sync(db, &key, began_at, [&listed, &copied])
            };
            self.mail.services.db.write(note).await?;
        }
        // Only now, so that a message which moved between two folders is never absent.
        let finish = move |db: &rusqlite::Transaction| {
            let left =
                "SELECT folder FROM folders WHERE account = ? AND folder NOT IN (SELECT value FROM json_each(?))";
            for folder in rows(db, left, (&key, &kept), |row| row.get::<_, String>(0))? {
                forget_folder(db, &key, &folder)?;
            }
            db.execute(
                "DELETE FROM messages WHERE key IN (SELECT key FROM strays) AND +account = ?
                 AND NOT EXISTS (SELECT 1 FROM places WHERE places.key = messages.key)",
                [&key],
            )?;
            db.execute("DELETE FROM strays WHERE EXISTS (SELECT 1 FROM places WHERE places.key = strays.key)", [])?;
            let note = "INSERT OR REPLACE INTO accounts (account, synced_at, whole_for) VALUES (?, ?, ?)";
            Ok(db.execute(note, (&key, began_at, whole_for)).map(drop)?)
        };
        self.copy.write(finish).await
    }
}

/// New mail, in the order of the folders. Then the folder of which least is held, so that each gets its latest first.
fn next_turn(gaps: &[Gap]) -> Option<usize> {
    let held = |gap: &Gap| (gap.marks.count as usize).saturating_sub(gap.uids.len());
    let open = gaps.iter().enumerate().filter(|(_, gap)| !gap.uids.is_empty());
    gaps.iter().position(Gap::has_new).or(open.min_by_key(|(_, gap)| held(gap)).map(|(at, _)| at))
}

/// A folder that the server refuses holds up no other. Any other fault ends the sync.
fn of_one_folder(imap: &Session, folder: &Folder, fault: Fault) -> Result<Fault, Fault> {
    let is_refusal = matches!(fault.kind, FaultKind::Busy | FaultKind::Refused) && imap.is_usable();
    if !is_refusal || folder.role == Some(Role::Inbox) {
        return Err(fault);
    }
    Ok(Fault::new(FaultKind::Refused, format!("The folder {} is not copied. {fault}", folder.name())))
}
