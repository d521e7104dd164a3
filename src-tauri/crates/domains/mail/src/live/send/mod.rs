//! Writing mail: as a draft, or sent through SMTP or SendGrid.

mod compose;
mod letter;
pub mod sendgrid;
pub mod smtp;

use std::time::Duration;

use salver_core::tool::{Action, Applied, Call, Fact, Limit, Output, Plan, Settled, Traits};
use salver_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use self::compose::Composition;
use self::letter::Letter;
use super::{Handle, Step};
use crate::Mail;
use crate::imap::{Flag, Marks, Role, Salvage, Wanted};
use crate::message::{Parsed, START, email_id};
use crate::records::{Place, Record};
use crate::settings::Account;
use crate::view::written;
use salver_remote::Fault;

/// These put what is sent in Sent by themselves, sometimes many seconds later.
const SELF_FILING: [&str; 4] = [".gmail.com", ".googlemail.com", ".office365.com", ".outlook.com"];
/// How long any other server gets to do the same.
const FILING_TIME: Duration = Duration::from_secs(1);
/// Among which such a copy is looked for.
const NEWEST_SENT: u32 = 3;

/// Sends a new mail or a reply from the owner's account. It cannot be taken back, so the owner first sees it, with
/// every recipient, and must approve it. For a reply, give replyToEmailId and body: the account, recipients, subject
/// and thread follow from the original, which is not quoted. To forward, write a new mail from the original's account,
/// with a Fwd: subject and the text, and attach files from Email_saveAttachment. Never repeat a call whose outcome is
/// pending or unknown. If the user wants to edit or send it themselves, use Email_saveDraft.
#[derive(Deserialize, JsonSchema)]
pub struct SendMessage {
    #[serde(flatten)]
    composition: Composition,
}

impl Action<Mail> for SendMessage {
    const NAME: &str = "Email_sendMessage";
    const TITLE: &str = "Send mail";
    const TRAITS: Traits = Traits { sends_outside: true, ..Traits::DESTRUCTIVE }.limited_by(Limit::Recipients);
    type Change = Letter;

    async fn plan(self, mail: &Mail, call: &Call) -> Result<Plan<Letter>> {
        let (account, mut plan) = self.composition.plan(Self::TITLE, mail, call).await?;
        let letter = plan.change.clone();
        if account.smtp.is_none() && account.sendgrid.is_none() {
            let message =
                format!("The account {} has no server to send through. Add one under Connections.", account.name);
            return Err(Error::new(Code::NotSetUp, message));
        }
        if letter.recipients().next().is_none() {
            return Err(Error::invalid("There is no recipient. Give to, or replyToEmailId."));
        }
        if letter.subject.is_empty() || letter.text.trim().is_empty() && letter.attachments.is_empty() {
            return Err(Error::invalid("A mail needs a subject, and a body or an attachment."));
        }
        if account.sendgrid.is_some() && letter.to.is_empty() {
            return Err(Error::invalid("SendGrid takes no mail without someone in to."));
        }
        for person in letter.recipients() {
            let key = format!("recipient:{}", person.key());
            plan = plan
                .target(key, format!("mail to {}", person.address), None)
                .fact(Fact::Recipient { address: person.key() });
        }
        Ok(letter
            .references
            .first()
            .into_iter()
            .fold(plan, |plan, root| plan.target(format!("thread:{root}"), "this thread", None)))
    }

    async fn apply(letter: Letter, mail: &Mail, call: &Call) -> Result<Applied> {
        let account = mail.settings()?.account(Some(&letter.from.address))?.clone();
        let (files, message_id) = (letter.files(mail, call).await?, letter.message_id(call));
        let own_copy = letter.build(&message_id, &files, call, true)?;
        match &account.sendgrid {
            Some(service) => sendgrid::send(mail, service, &letter, &message_id, &files).await?,
            None => smtp::send(mail, &account, &letter, &letter.build(&message_id, &files, call, false)?).await?,
        }
        // It has gone. From here on nothing may read as a failure, or it would be sent again.
        let mut answer =
            json!({"sent": true, "messageId": message_id, "to": written(&letter.to), "subject": letter.subject});
        for (name, people) in
            [("cc", &letter.cc), ("bcc", &letter.bcc)].into_iter().filter(|(_, people)| !people.is_empty())
        {
            answer[name] = written(people).into();
        }
        if account.imap.is_some() {
            if let Err(fault) = file_in_sent(mail, &account, &message_id, own_copy).await {
                answer["note"] =
                    format!("It was sent, so do not send it again, but no copy was put in Sent. {fault}").into();
            } else if let Some(original) = &letter.answers {
                let _ = mark_answered(mail, original).await;
            }
            mail.nudge(&account);
        }
        Ok(Output::text(answer.to_string()).into())
    }

    async fn settle(_: Letter, _: &Mail, _: &Call) -> Result<Settled> {
        Ok(Settled::Unknown)
    }
}

async fn file_in_sent(mail: &Mail, account: &Account, message_id: &str, bytes: Vec<u8>) -> Result<(), Fault> {
    let is_known_to = |host: &str| SELF_FILING.iter().any(|domain| host.to_lowercase().ends_with(domain));
    let files_sent = match &account.smtp {
        Some(smtp) => account.files_sent.or(is_known_to(&smtp.host).then_some(true)),
        None => Some(false),
    };
    if files_sent == Some(true) {
        return Ok(());
    }
    let mut imap = mail.imap(account).await?;
    let sent = imap.folder_for(Role::Sent, "Sent").await?;
    if files_sent.is_none() {
        tokio::time::sleep(FILING_TIME).await;
        let Marks { validity, next_uid, .. } = imap.examine(&sent.raw).await?;
        let next_uid = next_uid.unwrap_or(1);
        // QQ finds every message by any header, and 163 none, so the newest are read too, and each is checked.
        let found = imap.search_message_id(message_id).await?;
        let mut uids: Vec<_> = found.into_iter().rev().take(NEWEST_SENT as usize).collect();
        uids.extend(next_uid.saturating_sub(NEWEST_SENT).max(1)..next_uid);
        uids.sort_unstable();
        uids.dedup();
        let mut salvage = Salvage { mail, account, folder: &sent.raw, validity, unreadable: Vec::new() };
        let newest = salvage.fetch(&mut imap, &uids, Wanted::Start(START)).await?;
        if newest.iter().any(|it| Parsed::of(&it.bytes).head().message_id.as_deref() == Some(message_id)) {
            return Ok(());
        }
    }
    imap.append(&sent.raw, "\\Seen", bytes).await.map(drop)
}

async fn mark_answered(mail: &Mail, id: &str) -> Result<()> {
    let mut original = mail.locate(&Handle::of(id)).await?;
    original.select().await?;
    Ok(original.imap.set_flag(&[original.place.uid], Flag::Answered, true).await?)
}

/// Puts a new mail or a reply in the Drafts folder, for the owner to edit and send from their own mail app. Nothing is
/// sent, no approval is needed, and the owner can undo it. Use it when asked to draft or prepare a mail. For a reply,
/// give replyToEmailId and body: the rest follows from the original. No tool sends or edits a saved draft. To send it
/// after all, call Email_sendMessage with its text, and then move the draft to trash.
#[derive(Deserialize, JsonSchema)]
pub struct SaveDraft {
    #[serde(flatten)]
    composition: Composition,
}

impl Action<Mail> for SaveDraft {
    const NAME: &str = "Email_saveDraft";
    const TITLE: &str = "Save a draft";
    const TRAITS: Traits = Traits::WRITE;
    type Change = Letter;

    async fn plan(self, mail: &Mail, call: &Call) -> Result<Plan<Letter>> {
        Ok(self.composition.plan(Self::TITLE, mail, call).await?.1)
    }

    async fn apply(letter: Letter, mail: &Mail, call: &Call) -> Result<Applied> {
        let account = mail.settings()?.account(Some(&letter.from.address))?.clone();
        let message_id = letter.message_id(call);
        let bytes = letter.build(&message_id, &letter.files(mail, call).await?, call, true)?;
        let (mut id, size) = (email_id(&account.key(), &bytes), u32::try_from(bytes.len()).unwrap_or(u32::MAX));
        let mut imap = mail.imap(&account).await?;
        let drafts = imap.folder_for(Role::Drafts, "Drafts").await?;
        let numbers = imap.append(&drafts.raw, "\\Draft \\Seen", bytes).await.map_err(Fault::after_sending)?;
        // Exchange and Gmail write a message anew, which gives it another id.
        if let Some((_, uid)) = numbers
            && imap.examine(&drafts.raw).await.is_ok()
            && let Ok([stored]) = imap.fetch(&[uid], Wanted::Start(START)).await.as_deref()
        {
            id = email_id(&account.key(), &stored.bytes);
        }
        let place = Place::told(&drafts.raw, numbers);
        mail.remember(vec![Record {
            id: id.clone(),
            account: account.key(),
            message_id: Some(message_id),
            size,
            place,
            stored: None,
        }])
        .await?;
        let answer =
            json!({"emailId": id, "folder": drafts.name(), "to": written(&letter.to), "subject": letter.subject});
        Applied::undoable(Output::json(&answer)?, &Step::DeleteDraft { id, folder: drafts.raw })
    }

    async fn settle(_: Letter, _: &Mail, _: &Call) -> Result<Settled> {
        Ok(Settled::Unknown)
    }
}
