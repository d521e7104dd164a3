//! Marking a message as read or flagged.

use salver_core::tool::{Action, Applied, Call, Output, Plan, Settled, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::locate::{Handle, Located};
use super::undo::Step;
use crate::Mail;
use crate::imap::Flag;
use salver_remote::Fault;

/// Marks one message as read or unread, and flags (stars) it or takes the flag off, on the mail server. What is left
/// out stays as it is, and the owner can undo it. Reading a message never marks it, so use this when asked to.
#[derive(Deserialize, JsonSchema)]
pub struct SetFlags {
    #[serde(flatten)]
    handle: Handle,
    /// True for read, false for unread.
    seen: Option<bool>,
    /// True to flag it, false to take the flag off.
    flagged: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct Marking {
    id: String,
    seen: Option<bool>,
    flagged: Option<bool>,
}

impl Marking {
    pub(super) fn plan(self, located: &Located) -> Plan<Step> {
        let mut preview = located.preview("Mark a message");
        let words = [
            (Flag::Seen, self.seen, "Read", ["unread", "read"]),
            (Flag::Flagged, self.flagged, "Flag", ["none", "flagged"]),
        ];
        for (flag, wanted, label, states) in words {
            if let Some(wanted) = wanted {
                preview =
                    preview.change(label, states[usize::from(located.message.has(flag))], states[usize::from(wanted)]);
            }
        }
        located.target(Plan::new(Step::Mark(self), preview), None)
    }

    pub(super) fn id(&self) -> &str {
        &self.id
    }

    pub(super) async fn apply(self, mut located: Located) -> Result<Applied> {
        located.select().await?;
        let [was_seen, was_flagged] = [Flag::Seen, Flag::Flagged].map(|flag| located.message.has(flag));
        for (flag, wanted) in [(Flag::Seen, self.seen), (Flag::Flagged, self.flagged)] {
            if let Some(wanted) = wanted {
                located.imap.set_flag(located.place.uid, flag, wanted).await.map_err(Fault::after_sending)?;
            }
        }
        let now = json!({"emailId": self.id, "seen": self.seen.unwrap_or(was_seen), "flagged": self.flagged.unwrap_or(was_flagged)});
        let back = |wanted: Option<bool>, was: bool| wanted.filter(|wanted| *wanted != was).map(|_| was);
        let undo = Self { id: self.id, seen: back(self.seen, was_seen), flagged: back(self.flagged, was_flagged) };
        Applied::undoable(Output::json(&now)?, &Step::Mark(undo))
    }
}

impl Action<Mail> for SetFlags {
    const NAME: &str = "Email_setFlags";
    const TITLE: &str = "Mark a message";
    const TRAITS: Traits = Traits { idempotent: true, ..Traits::WRITE };
    type Change = Step;

    async fn plan(self, mail: &Mail, _: &Call) -> Result<Plan<Step>> {
        if self.seen.or(self.flagged).is_none() {
            return Err(Error::invalid("Give seen, flagged or both."));
        }
        let located = mail.locate(&self.handle).await?;
        Ok(Marking { id: located.record.id.clone(), seen: self.seen, flagged: self.flagged }.plan(&located))
    }

    async fn apply(step: Step, mail: &Mail, _: &Call) -> Result<Applied> {
        step.take(mail).await
    }

    async fn settle(_: Step, _: &Mail, _: &Call) -> Result<Settled> {
        Ok(Settled::Unknown)
    }
}
