//! A change to one message on the server. Each is taken back by another of its kind.

use salver_core::text::clip;
use salver_core::tool::{Applied, Call, Output, Plan, Preview, Settled};
use salver_core::undo::{Reversal, Undo};
use salver_core::{Code, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::flags::Marking;
use super::locate::{Handle, Located};
use super::relocate::Move;
use crate::Mail;
use crate::imap::Folder;
use crate::view::written;
use salver_remote::Fault;

#[derive(Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "camelCase")]
pub enum Step {
    Mark(Marking),
    Move(Move),
    DeleteDraft { id: String, folder: String },
}

impl Step {
    fn handle(&self) -> Handle {
        Handle::of(match self {
            Self::Mark(marking) => marking.id(),
            Self::Move(Move { id, .. }) | Self::DeleteDraft { id, .. } => id,
        })
    }

    pub(super) async fn take(self, mail: &Mail) -> Result<Applied> {
        let mut located = mail.locate(&self.handle()).await?;
        match self {
            Self::Mark(marking) => marking.apply(located).await,
            Self::Move(step) => step.apply(mail, located).await,
            Self::DeleteDraft { id, .. } => {
                located.select().await?;
                located.imap.delete(located.place.uid).await.map_err(Fault::after_sending)?;
                Ok(Output::json(&json!({"deleted": id}))?.into())
            }
        }
    }
}

impl Located {
    pub(super) fn key(&self) -> String {
        format!("mail:{}", self.record.id)
    }

    pub(super) fn preview(&self, title: &str) -> Preview {
        let head = self.head();
        let preview = Preview::new(title, clip(&head.subject, 120)).text("From", written(&head.from).join(", "));
        preview
            .text("Subject", &head.subject)
            .time("Received", self.message.received_at)
            .text("Account", &self.account.name)
    }

    pub(super) fn target(&self, plan: Plan<Step>, version: Option<String>) -> Plan<Step> {
        plan.target(self.key(), "the message", version)
    }
}

impl Undo<Mail> for Step {
    type Change = Self;

    async fn plan(self, mail: &Mail, call: &Call) -> Result<Reversal<Self>> {
        let located = match mail.locate(&self.handle()).await {
            Err(error) if error.code == Code::NotFound => return Ok(Reversal::Lasting { message: error.message }),
            located => located?,
        };
        let planned = call.overlay.get(&located.key()).and_then(Option::as_deref);
        let now_in =
            planned.map_or_else(|| located.place.folder.clone(), |raw| String::from_utf8_lossy(raw).into_owned());
        Ok(match self {
            Self::Mark(marking) => Reversal::Ready(marking.plan(&located)),
            Self::Move(step) if step.from == now_in => Reversal::Ready(step.plan(&located)),
            Self::DeleteDraft { ref folder, .. } if *folder == now_in => {
                Reversal::Ready(located.target(Plan::new(self, located.preview("Delete the draft")), None))
            }
            Self::Move(step) if step.to == now_in => {
                Reversal::Lasting { message: "It has already been moved back.".into() }
            }
            Self::Move(_) | Self::DeleteDraft { .. } => Reversal::Conflict {
                message: format!("The message has since been moved to {}.", Folder::name_of(&now_in)),
                preview: located.preview("Moved since"),
            },
        })
    }

    async fn apply(step: Self, mail: &Mail, _: &Call) -> Result<Applied> {
        step.take(mail).await
    }

    async fn settle(_: Self, _: &Mail, _: &Call) -> Result<Settled> {
        Ok(Settled::Unknown)
    }
}
