//! Moving messages to another folder.

use std::collections::{BTreeMap, HashMap};

use salver_core::tool::{Action, Applied, Call, Plan, Settled, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::batch::{FolderKey, Found, Handles, Outcome, distinct, preview, targeting};
use super::undo::Step;
use crate::Mail;
use crate::imap::{Flag, Folder, NewNumbers, Role, Wanted};
use crate::records::{Place, Record};
use crate::settings::Account;
use salver_remote::{Fault, FaultKind};

/// Moves one message or many to another folder of their account, and can make that folder. They keep their emailIds,
/// and the owner can undo it. Use it to file or archive mail. To delete mail, move it to trash, and to report spam, to
/// junk: the owner must approve those two.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MoveMessage {
    #[serde(flatten)]
    handles: Handles,
    /// A folder's name, such as Receipts or Clients/Acme, or a role: inbox, archive, junk or trash.
    folder: String,
    /// True to make the folder if it is missing.
    create_folder: Option<bool>,
}

/// Folders are named as the server writes them.
#[derive(Serialize, Deserialize)]
pub struct Move {
    pub(super) id: String,
    pub(super) from: String,
    pub(super) to: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    makes_folder: bool,
}

/// `as_step` says how the moves are stored and answered: as one, or as a list.
pub(super) fn plan(moves: Vec<(Move, &Found)>, as_step: impl FnOnce(Vec<Move>) -> Step) -> Plan<Step> {
    let (moves, messages): (Vec<_>, Vec<_>) = moves.into_iter().unzip();
    let from = distinct(moves.iter().map(|step| Folder::name_of(&step.from)));
    let to = distinct(moves.iter().map(|step| Folder::name_of(&step.to)));
    let title =
        if moves.len() == 1 { format!("Move to {to}") } else { format!("Move {} messages to {to}", moves.len()) };
    let mut preview = preview(&title, &messages).change("Folder", from, &to);
    if moves.iter().any(|step| step.makes_folder) {
        preview = preview.text("New folder", to);
    }
    let ends: Vec<_> = moves.iter().map(|step| (Folder::name_of(&step.from), step.to.clone())).collect();
    let mut plan = Plan::new(as_step(moves), preview);
    for (found, (from, to)) in messages.iter().zip(ends) {
        plan = targeting(plan, found, messages.len(), Some(from)).leaves(found.key(), Some(to.as_bytes().into()));
    }
    plan
}

/// Moves each folder's messages with one command, and stops at the first that fails.
pub(super) async fn apply(mail: &Mail, moves: Vec<Move>, messages: Vec<Found>) -> Result<Outcome> {
    let mut groups = BTreeMap::<(FolderKey, &str, bool), Vec<&Found>>::new();
    for (step, found) in moves.iter().zip(&messages) {
        groups.entry((found.folder_key(), step.to.as_str(), step.makes_folder)).or_default().push(found);
    }
    let (mut back, mut error) = (Vec::new(), None);
    for ((_, to, makes_folder), group) in groups {
        error = move_group(mail, &group, to, makes_folder, &mut back).await.err();
        if error.is_some() {
            break;
        }
    }
    let left = moves.iter().filter(|step| !back.iter().any(|done| done.id == step.id)).map(|step| step.id.clone());
    let failure = match error {
        Some(error) => Outcome::failure_of(error, left.collect(), moves.len())?,
        None => None,
    };
    let folder = distinct(moves.iter().map(|step| Folder::name_of(&step.to)));
    let answer = json!({"moved": back.len(), "folder": folder});
    Ok(Outcome { answer, undo: Some(Step::Moves { moves: back, already_there: 0 }), failure })
}

/// Adds to `back` the way back of each message that has moved, after an error too.
async fn move_group(mail: &Mail, group: &[&Found], to: &str, makes_folder: bool, back: &mut Vec<Move>) -> Result<()> {
    let Some(first) = group.first() else { return Ok(()) };
    let mut imap = first.open(mail).await?;
    if makes_folder {
        imap.create_folder(to).await?;
    }
    let uids: Vec<_> = group.iter().map(|found| found.place.uid).collect();
    let (numbers, stayed, refusal) = match imap.move_to(&uids, to).await {
        Ok(numbers) => (numbers, Vec::new(), None),
        // A server that refuses a MOVE of several messages may have moved some of them.
        Err(refusal) if refusal.kind != FaultKind::Unreachable && uids.len() > 1 => {
            let unknown = |fault| Fault { kind: FaultKind::Unreachable, ..fault }.after_sending();
            imap.examine(&first.place.folder).await.map_err(unknown)?;
            (NewNumbers::new(), imap.fetch(&uids, Wanted::Outline).await.map_err(unknown)?, Some(refusal))
        }
        Err(fault) => return Err(fault.after_sending()),
    };
    drop(imap);
    let mut records = Vec::new();
    for Found { record, place, .. } in group.iter().copied() {
        if stayed.iter().any(|message| message.uid == place.uid && !message.has(Flag::Deleted)) {
            continue;
        }
        // Without new numbers, a validity that no folder has makes the next call search.
        let now_at = Place::told(to, numbers.get(&place.uid).copied().or(Some((0, 0))));
        records.push(Record { place: now_at, ..record.clone() });
        back.push(Move { id: record.id.clone(), from: to.to_owned(), to: place.folder.clone(), makes_folder: false });
    }
    mail.nudge(&first.account);
    mail.remember(records).await?;
    refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
}

/// Under this key, a plan tells those that follow it in a rehearsal that a folder will exist.
fn overlay_key(account: &str, folder: &Folder) -> String {
    format!("mail-folder:{account}:{}", folder.raw)
}

/// A folder inside Trash or Junk is emptied with it.
fn with_role_of_bin(folder: Folder, all: &[Folder]) -> Folder {
    let holds_it = |bin: &&Folder| folder.raw.strip_prefix(&bin.raw).is_some_and(|rest| rest.starts_with(['/', '.']));
    let bin = all.iter().filter(|it| matches!(it.role, Some(Role::Trash | Role::Junk))).find(holds_it);
    Folder { role: bin.map_or(folder.role, |bin| bin.role), ..folder }
}

impl MoveMessage {
    /// The folder in this account, and whether it has to be made.
    async fn destination(&self, mail: &Mail, account: &Account, call: &Call) -> Result<(Folder, bool)> {
        let mut imap = mail.imap(account).await?;
        let folders = imap.folders().await?;
        let missing = match folders.find(&self.folder) {
            Ok(folder) => return Ok((with_role_of_bin(folder.clone(), &folders.0), false)),
            Err(missing) => missing,
        };
        let folder = with_role_of_bin(imap.folder_at(&self.folder, &folders.0).await?, &folders.0);
        if let Ok(existing) = folders.find(&folder.name()) {
            Ok((with_role_of_bin(existing.clone(), &folders.0), false))
        } else if call.overlay.get(&overlay_key(&account.key(), &folder)).is_some() {
            Ok((folder, false))
        } else if self.create_folder == Some(true) {
            Ok((folder, true))
        } else {
            Err(missing.advise("Email_listFolders lists them. To make it, pass createFolder: true."))
        }
    }
}

impl Action<Mail> for MoveMessage {
    const NAME: &str = "Email_moveMessage";
    const TITLE: &str = "Move messages";
    const TRAITS: Traits = Traits::WRITE;
    type Change = Step;

    async fn plan(self, mail: &Mail, call: &Call) -> Result<Plan<Step>> {
        let messages = self.handles.find(mail).await?;
        let (mut destinations, mut moves) = (HashMap::new(), Vec::new());
        for found in &messages {
            let account = &found.record.account;
            if !destinations.contains_key(account) {
                let destination = self.destination(mail, &found.account, call).await?;
                destinations.insert(account.clone(), destination);
            }
            let (to, makes_folder) = &destinations[account];
            if to.raw != found.place.folder {
                let (id, from) = (found.record.id.clone(), found.place.folder.clone());
                moves.push((Move { id, from, to: to.raw.clone(), makes_folder: *makes_folder }, found));
            }
        }
        if moves.is_empty() {
            let which = if messages.len() == 1 { "The message is" } else { "The messages are all" };
            let folder = distinct(destinations.values().map(|(folder, _)| folder.name()));
            return Err(Error::conflict(format!("{which} already in {folder}.")));
        }
        let already_there = messages.len() - moves.len();
        let mut plan = plan(moves, |mut moves| match self.handles.is_list() {
            true => Step::Moves { moves, already_there },
            false => Step::Move(moves.remove(0)),
        });
        for (account, (folder, makes_folder)) in &destinations {
            if *makes_folder {
                plan = plan.leaves(overlay_key(account, folder), Some(folder.raw.as_bytes().into()));
            }
            if matches!(folder.role, Some(Role::Trash | Role::Junk)) {
                plan = plan.irreversible(format!("The server may empty {} at any time.", folder.name()));
            }
        }
        Ok(plan)
    }

    async fn apply(step: Step, mail: &Mail, _: &Call) -> Result<Applied> {
        step.take(mail).await?.applied()
    }

    async fn settle(_: Step, _: &Mail, _: &Call) -> Result<Settled> {
        Ok(Settled::Unknown)
    }
}
