//! Moving a message to another folder.

use salver_core::tool::{Action, Applied, Call, Output, Plan, Settled, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::locate::{Handle, Located};
use super::undo::Step;
use crate::Mail;
use crate::imap::{Folder, Role};
use crate::records::{Place, Record};
use salver_remote::Fault;

/// Moves one message to another existing folder of its account. It keeps its emailId, and the owner can undo it. Use it
/// to file or archive mail. To delete a message, move it to trash, and to report spam, to junk: the owner must approve
/// those two.
#[derive(Deserialize, JsonSchema)]
pub struct MoveMessage {
    #[serde(flatten)]
    handle: Handle,
    /// A folder's name from Email_listFolders, such as Receipts, or a role: inbox, archive, junk or trash.
    folder: String,
}

/// Folders are named as the server writes them.
#[derive(Serialize, Deserialize)]
pub struct Move {
    pub(super) id: String,
    pub(super) from: String,
    pub(super) to: String,
}

impl Move {
    pub(super) fn plan(self, located: &Located) -> Plan<Step> {
        let [from, to] = [&self.from, &self.to].map(|raw| Folder::name_of(raw));
        let preview = located.preview(&format!("Move to {to}")).change("Folder", &from, to);
        let leaves = Some(self.to.as_bytes().into());
        located.target(Plan::new(Step::Move(self), preview), Some(from)).leaves(located.key(), leaves)
    }

    pub(super) async fn apply(self, mail: &Mail, mut located: Located) -> Result<Applied> {
        located.select().await?;
        let numbers = located.imap.move_to(located.place.uid, &self.to).await.map_err(Fault::after_sending)?;
        // Without new numbers, a validity that no folder has makes the next call search.
        let place = Place::told(&self.to, numbers.or(Some((0, 0))));
        mail.remember(vec![Record { place, ..located.record }]).await?;
        mail.nudge(&located.account);
        let output = Output::json(&json!({"emailId": self.id, "folder": Folder::name_of(&self.to)}))?;
        Applied::undoable(output, &Step::Move(Self { id: self.id, from: self.to, to: located.place.folder }))
    }
}

impl Action<Mail> for MoveMessage {
    const NAME: &str = "Email_moveMessage";
    const TITLE: &str = "Move a message";
    const TRAITS: Traits = Traits::WRITE;
    type Change = Step;

    async fn plan(self, mail: &Mail, _: &Call) -> Result<Plan<Step>> {
        let mut located = mail.locate(&self.handle).await?;
        let to = located.imap.folders().await?.find(&self.folder)?.clone();
        if to.raw == located.place.folder {
            return Err(Error::conflict(format!("The message is already in {}.", to.name())));
        }
        let plan = Move { id: located.record.id.clone(), from: located.place.folder.clone(), to: to.raw.clone() }
            .plan(&located);
        Ok(match to.role {
            Some(Role::Trash | Role::Junk) => {
                plan.irreversible(format!("The server may empty {} at any time.", to.name()))
            }
            _ => plan,
        })
    }

    async fn apply(step: Step, mail: &Mail, _: &Call) -> Result<Applied> {
        step.take(mail).await
    }

    async fn settle(_: Step, _: &Mail, _: &Call) -> Result<Settled> {
        Ok(Settled::Unknown)
    }
}
