//! Marking messages as read or flagged.

use std::collections::BTreeMap;

use salver_core::tool::{Action, Applied, Call, Plan, Settled, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::batch::{FolderKey, Found, Handles, Outcome, distinct, preview, targeting};
use super::undo::Step;
use crate::Mail;
use crate::imap::Flag;
use salver_remote::Fault;

/// Marks one message or many as read or unread, and flags (stars) them or takes the flag off, on the mail server. What
/// is left out stays as it is, and the owner can undo it. Reading a message never marks it, so use this when asked to.
#[derive(Deserialize, JsonSchema)]
pub struct SetFlags {
    #[serde(flatten)]
    handles: Handles,
    /// True for read, false for unread.
    seen: Option<bool>,
    /// True to flag it, false to take the flag off.
    flagged: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct Marking {
    pub(super) id: String,
    seen: Option<bool>,
    flagged: Option<bool>,
}

impl Marking {
    fn wanted(&self, flag: Flag) -> Option<bool> {
        if flag == Flag::Seen { self.seen } else { self.flagged }
    }

    /// The flags that the message has once it is marked.
    pub(super) fn result(&self, found: &Found) -> serde_json::Value {
        let [seen, flagged] = [Flag::Seen, Flag::Flagged].map(|it| self.wanted(it).unwrap_or(found.message.has(it)));
        json!({"emailId": self.id, "seen": seen, "flagged": flagged})
    }

    /// Puts back only what this changes.
    fn reversed(&self, found: &Found) -> Self {
        let back = |flag| self.wanted(flag).filter(|on| *on != found.message.has(flag)).map(|on| !on);
        Self { id: self.id.clone(), seen: back(Flag::Seen), flagged: back(Flag::Flagged) }
    }
}

/// `as_step` says how the markings are stored and answered: as one, or as a list.
pub(super) fn plan(marks: Vec<(Marking, &Found)>, as_step: impl FnOnce(Vec<Marking>) -> Step) -> Plan<Step> {
    let (marks, messages): (Vec<_>, Vec<_>) = marks.into_iter().unzip();
    let title = if marks.len() == 1 { "Mark a message".to_owned() } else { format!("Mark {} messages", marks.len()) };
    let mut preview = preview(&title, &messages);
    for (flag, label, states) in
        [(Flag::Seen, "Read", ["unread", "read"]), (Flag::Flagged, "Flag", ["none", "flagged"])]
    {
        let word = |on: bool| states[usize::from(on)].to_owned();
        let changes = marks.iter().zip(&messages);
        let (from, to): (Vec<_>, Vec<_>) =
            changes.filter_map(|(mark, found)| Some((word(found.message.has(flag)), word(mark.wanted(flag)?)))).unzip();
        if !to.is_empty() {
            preview = preview.change(label, distinct(from.into_iter()), distinct(to.into_iter()));
        }
    }
    messages.iter().fold(Plan::new(as_step(marks), preview), |plan, found| targeting(plan, found, messages.len(), None))
}

/// Marks a folder's messages at a time, and stops at the first command that fails.
pub(super) async fn apply(mail: &Mail, marks: Vec<Marking>, messages: Vec<Found>) -> Result<Outcome> {
    let mut groups = BTreeMap::<FolderKey, Vec<(&Marking, &Found)>>::new();
    for (mark, found) in marks.iter().zip(&messages) {
        groups.entry(found.folder_key()).or_default().push((mark, found));
    }
    let (mut back, mut left, mut error) = (Vec::new(), Vec::new(), None);
    for group in groups.into_values() {
        if error.is_none() {
            error = mark_group(mail, &group).await.err();
            // A group that failed may be partly marked, and putting back a flag that never changed does no harm.
            back.extend(group.iter().map(|(mark, found)| mark.reversed(found)));
        }
        if error.is_some() {
            left.extend(group.iter().map(|(mark, _)| mark.id.clone()));
        }
    }
    let answer = json!({"marked": marks.len() - left.len()});
    let failure = match error {
        Some(error) => Outcome::failure_of(error, left, marks.len())?,
        None => None,
    };
    Ok(Outcome { answer, undo: Some(Step::Marks { marks: back }), failure })
}

async fn mark_group(mail: &Mail, group: &[(&Marking, &Found)]) -> Result<()> {
    let Some((_, first)) = group.first() else { return Ok(()) };
    let mut imap = first.open(mail).await?;
    for (flag, on) in [(Flag::Seen, true), (Flag::Seen, false), (Flag::Flagged, true), (Flag::Flagged, false)] {
        let uids: Vec<_> =
            group.iter().filter(|(mark, _)| mark.wanted(flag) == Some(on)).map(|(_, found)| found.place.uid).collect();
        if !uids.is_empty() {
            imap.set_flag(&uids, flag, on).await.map_err(Fault::after_sending)?;
        }
    }
    Ok(())
}

impl Action<Mail> for SetFlags {
    const NAME: &str = "Email_setFlags";
    const TITLE: &str = "Mark messages";
    const TRAITS: Traits = Traits { idempotent: true, ..Traits::WRITE };
    type Change = Step;

    async fn plan(self, mail: &Mail, _: &Call) -> Result<Plan<Step>> {
        let Self { handles, seen, flagged } = self;
        if seen.or(flagged).is_none() {
            return Err(Error::invalid("Give seen, flagged or both."));
        }
        let messages = handles.find(mail).await?;
        let marks = messages.iter().map(|found| (Marking { id: found.record.id.clone(), seen, flagged }, found));
        Ok(plan(marks.collect(), |mut marks| match handles.is_list() {
            true => Step::Marks { marks },
            false => Step::Mark(marks.remove(0)),
        }))
    }

    async fn apply(step: Step, mail: &Mail, _: &Call) -> Result<Applied> {
        step.take(mail).await?.applied()
    }

    async fn settle(_: Step, _: &Mail, _: &Call) -> Result<Settled> {
        Ok(Settled::Unknown)
    }
}
