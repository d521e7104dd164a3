//! A change to messages on the server. Each is taken back by another of its kind.

use salver_core::tool::{Applied, Call, Output, Plan, Settled};
use salver_core::undo::{Reversal, Undo};
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::batch::{Found, Outcome, preview, targeting};
use super::flags::{self, Marking};
use super::locate::Handle;
use super::relocate::{self, Move};
use crate::Mail;
use crate::imap::Folder;
use salver_remote::Fault;

#[derive(Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "camelCase")]
pub enum Step {
    Mark(Marking),
    Marks { marks: Vec<Marking> },
    Move(Move),
    Moves { moves: Vec<Move>, already_there: usize },
    DeleteDraft { id: String, folder: String },
}

impl Step {
    fn handles(&self) -> Vec<Handle> {
        match self {
            Self::Mark(Marking { id, .. }) | Self::Move(Move { id, .. }) | Self::DeleteDraft { id, .. } => {
                vec![Handle::of(id)]
            }
            Self::Marks { marks } => marks.iter().map(|mark| Handle::of(&mark.id)).collect(),
            Self::Moves { moves, .. } => moves.iter().map(|step| Handle::of(&step.id)).collect(),
        }
    }

    pub(super) async fn take(self, mail: &Mail) -> Result<Outcome> {
        let messages: Vec<Found> = mail.find_all(&self.handles()).await?.into_iter().collect::<Result<_>>()?;
        let first = messages.first().ok_or_else(|| Error::internal("A change to mail names no message."))?;
        match self {
            Self::Mark(mark) => {
                let answer = mark.result(first);
                Ok(Outcome { answer, ..flags::apply(mail, vec![mark], messages).await? })
            }
            Self::Marks { marks } => flags::apply(mail, marks, messages).await,
            Self::Move(step) => {
                let answer = json!({"emailId": step.id, "folder": Folder::name_of(&step.to)});
                Ok(Outcome { answer, ..relocate::apply(mail, vec![step], messages).await? })
            }
            Self::Moves { moves, already_there } => {
                let mut outcome = relocate::apply(mail, moves, messages).await?;
                if already_there > 0 {
                    outcome.answer["alreadyThere"] = already_there.into();
                }
                Ok(outcome)
            }
            Self::DeleteDraft { id, .. } => {
                let mut imap = first.open(mail).await?;
                imap.delete(first.place.uid).await.map_err(Fault::after_sending)?;
                Ok(Outcome { answer: json!({"deleted": id}), undo: None, failure: None })
            }
        }
    }
}

/// Where a message is, once the steps that are undone before this one have been.
fn folder_now(found: &Found, call: &Call) -> String {
    let planned = call.overlay.get(&found.key()).and_then(Option::as_deref);
    planned.map_or_else(|| found.place.folder.clone(), |raw| String::from_utf8_lossy(raw).into_owned())
}

fn moved_since(found: &Found, call: &Call) -> Reversal<Step> {
    Reversal::Conflict {
        message: format!("The message has since been moved to {}.", Folder::name_of(&folder_now(found, call))),
        preview: preview("Moved since", &[found]),
    }
}

/// Pairs each change with its message, and leaves out those whose message is gone.
fn still_there<Change>(changes: Vec<Change>, messages: &[Result<Found>]) -> Vec<(Change, &Found)> {
    changes.into_iter().zip(messages).filter_map(|(change, found)| Some((change, found.as_ref().ok()?))).collect()
}

/// A message that the owner has filed elsewhere since stays there, and does not keep the others from going back.
fn move_back(moves: Vec<(Move, &Found)>, call: &Call) -> Reversal<Step> {
    let (ready, others): (Vec<_>, Vec<_>) =
        moves.into_iter().partition(|(step, found)| step.from == folder_now(found, call));
    let elsewhere: Vec<_> = others.iter().filter(|(step, found)| step.to != folder_now(found, call)).collect();
    if ready.is_empty() {
        return match elsewhere.first() {
            Some((_, found)) => moved_since(found, call),
            None => Reversal::Lasting { message: "It has already been moved back.".into() },
        };
    }
    let mut plan = relocate::plan(ready, |moves| Step::Moves { moves, already_there: 0 });
    if !elsewhere.is_empty() {
        let text = format!("Messages that have since been moved elsewhere stay there: {}.", elsewhere.len());
        plan.preview = plan.preview.warning(text);
    }
    Reversal::Ready(plan)
}

impl Undo<Mail> for Step {
    type Change = Self;

    async fn plan(self, mail: &Mail, call: &Call) -> Result<Reversal<Self>> {
        let messages = mail.find_all(&self.handles()).await?;
        let Some(first) = messages.iter().flatten().next() else {
            let gone = messages.iter().find_map(|found| found.as_ref().err());
            return Ok(Reversal::Lasting { message: gone.map(|error| error.message.clone()).unwrap_or_default() });
        };
        let mark_back =
            |marks| Reversal::Ready(flags::plan(still_there(marks, &messages), |marks| Self::Marks { marks }));
        Ok(match self {
            Self::Mark(mark) => mark_back(vec![mark]),
            Self::Marks { marks } => mark_back(marks),
            Self::Move(step) => move_back(vec![(step, first)], call),
            Self::Moves { moves, .. } => move_back(still_there(moves, &messages), call),
            Self::DeleteDraft { ref folder, .. } if *folder == folder_now(first, call) => {
                Reversal::Ready(targeting(Plan::new(self, preview("Delete the draft", &[first])), first, 1, None))
            }
            Self::DeleteDraft { .. } => moved_since(first, call),
        })
    }

    /// An undo that got only part of the way fails, so that running it again takes back the rest.
    async fn apply(step: Self, mail: &Mail, _: &Call) -> Result<Applied> {
        match step.take(mail).await? {
            Outcome { failure: Some((error, _)), .. } => Err(error),
            Outcome { answer, .. } => Ok(Output::json(&answer)?.into()),
        }
    }

    async fn settle(_: Self, _: &Mail, _: &Call) -> Result<Settled> {
        Ok(Settled::Unknown)
    }
}

#[test]
fn stored_steps_of_one_message_read_and_write_unchanged() {
    let stored = [
        json!({"step": "move", "id": "em_1", "from": "Archive", "to": "INBOX"}),
        json!({"step": "mark", "id": "em_1", "seen": false, "flagged": null}),
        json!({"step": "deleteDraft", "id": "em_1", "folder": "Drafts"}),
    ];
    for step in stored {
        assert_eq!(json!(Step::deserialize(&step).unwrap()), step);
    }
}
