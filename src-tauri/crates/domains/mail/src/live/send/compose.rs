//! From what a caller asks for to the mail that the owner is shown.

use std::collections::HashSet;

use salver_core::text::clip;
use salver_core::tool::{Block, Call, Editable, Enclosure, MailPreview, Plan, Preview, Scalar};
use salver_core::{Code, Error, Result, files, ids};
use schemars::JsonSchema;
use serde::Deserialize;

use super::letter::{Letter, read_export};
use crate::live::Handle;
use crate::message::{Head, Mailbox, html_text, without_reply_marks};
use crate::settings::{Account, MailSettings};
use crate::view::written;
use crate::{Mail, given, inbound};

const MOST_RECIPIENTS: usize = 100;
/// As base64 this is 25 MB, the limit of most providers.
const MOST_ATTACHED: i64 = 18 << 20;
const MOST_REFERENCES: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Composition {
    /// The whole text, as plain text with its greeting and sign-off. Markdown is not rendered.
    body: String,
    /// The recipients, such as ["ann@example.com", "Bob Lee <bob@example.com>"]. In a reply, leave it out: it goes to
    /// who wrote, or for the owner's own mail to who got it.
    to: Option<Vec<String>>,
    /// One line. In a reply, leave it out.
    subject: Option<String>,
    /// Who gets a copy, in the same form as to.
    cc: Option<Vec<String>>,
    /// Who gets a copy that the others cannot see.
    bcc: Option<Vec<String>>,
    /// The same text as HTML, such as <p>Hello <b>Ann</b></p>, only when formatting is needed.
    html: Option<Scalar>,
    /// The message that this answers, such as em_3f9a1c07b2d45e68.
    reply_to_email_id: Option<String>,
    /// True to answer everyone in its To and Cc as well as its sender.
    reply_all: Option<bool>,
    /// Files to attach: the exportIds from tools such as Obsidian_exportFile, export_orders or Email_saveAttachment.
    attachment_export_ids: Option<Vec<String>>,
    /// The account to write from, by name or address. The default is the first, or for a reply the original's.
    account: Option<String>,
}

impl Composition {
    pub async fn plan(self, title: &str, mail: &Mail, call: &Call) -> Result<(Account, Plan<Letter>)> {
        let settings = mail.settings()?;
        let original = match given(&self.reply_to_email_id) {
            Some(id) => Some(Original::find(mail, id).await?),
            None if self.reply_all == Some(true) => return Err(Error::invalid("replyAll needs replyToEmailId.")),
            None => None,
        };
        let account =
            settings.account(given(&self.account).or(original.as_ref().and_then(|it| it.account(&settings))))?;
        let plain = |html: String| files::blocking(move || html_text(&html));
        let (text, html) = match self.html.as_ref().map(|Scalar(html)| html.trim()) {
            None | Some("" | "false") => (self.body.clone(), None),
            Some("true") => (plain(self.body.clone()).await?, Some(self.body.clone())),
            Some(html) if self.body.trim().is_empty() => (plain(html.to_owned()).await?, Some(html.to_owned())),
            Some(html) => (self.body.clone(), Some(html.to_owned())),
        };
        let mut letter = Letter {
            from: account.mailbox(),
            to: people(&self.to)?,
            cc: people(&self.cc)?,
            bcc: people(&self.bcc)?,
            subject: one_line(self.subject.as_deref().unwrap_or_default()),
            text: line_feeds(&text),
            html: html.as_deref().map(line_feeds),
            references: Vec::new(),
            answers: None,
            attachments: Vec::new(),
        };
        let warning = original.as_ref().and_then(|it| it.address(&mut letter, self.reply_all == Some(true)));
        let mut seen = HashSet::new();
        for list in [&mut letter.to, &mut letter.cc, &mut letter.bcc] {
            list.retain(|person| seen.insert(person.key()));
            list.iter_mut().for_each(|person| person.name = person.name.as_deref().map(one_line));
        }
        if seen.len() > MOST_RECIPIENTS {
            return Err(Error::new(Code::TooLarge, format!("That is over {MOST_RECIPIENTS} recipients.")));
        }
        if let Some(odd) = letter.recipients().find(|person| !Mailbox::is_address(&person.address)) {
            return Err(Error::invalid(format!(
                "The original names {odd}, which is no address. Give to and cc yourself."
            )));
        }

        let (mut enclosures, mut versions) = (Vec::new(), Vec::new());
        for id in self.attachment_export_ids.iter().flatten() {
            let export = mail.services.exports.get_for(call, id.trim()).await?;
            if export.size + enclosures.iter().map(|it: &Enclosure| it.size).sum::<i64>() > MOST_ATTACHED {
                return Err(Error::new(
                    Code::TooLarge,
                    format!("The attachments are over {} MiB.", MOST_ATTACHED >> 20),
                ));
            }
            versions.push((
                format!("copy-of-export:{}", export.id),
                export.name.clone(),
                ids::digest(read_export(&export).await?),
            ));
            letter.attachments.push(export.id.clone());
            enclosures.push(Enclosure::from(export));
        }
        let mut preview = preview(title, &letter, enclosures);
        if let Some(Original { head, .. }) = &original {
            preview = preview.text("In reply to", format!("{}: {}", written(&head.from).join(", "), head.subject));
        }
        let body = Editable {
            is_long: true,
            replaces: letter.html.as_ref().map(|_| "html".into()),
            ..Editable::new("body", "Text", &letter.text)
        };
        let editable = vec![Editable::new("subject", "Subject", &letter.subject), body];
        let plan = Plan { editable, ..Plan::new(letter, warning.into_iter().fold(preview, Preview::warning)) };
        Ok((
            account.clone(),
            versions.into_iter().fold(plan, |plan, (key, name, digest)| plan.source(key, name, digest)),
        ))
    }
}

struct Original {
    id: String,
    account: String,
    head: Head,
}

impl Original {
    async fn find(mail: &Mail, id: &str) -> Result<Self> {
        let handle = Handle::of(id);
        let record = mail.record(&handle).await?;
        let head = match mail.stored_head(&record.id).await? {
            Some(head) => head,
            None => mail.whole(&handle).await?.head,
        };
        Ok(Self { id: record.id, account: record.account, head })
    }

    fn account(&self, settings: &MailSettings) -> Option<&str> {
        if self.account != inbound::ACCOUNT {
            return Some(&self.account);
        }
        self.head.to.iter().chain(&self.head.cc).map(|person| person.address.as_str()).find(|it| settings.is_own(it))
    }

    /// Fills in what the caller left out. Returns a warning when the reply does not go to who wrote.
    fn address(&self, letter: &mut Letter, to_all: bool) -> Option<String> {
        let (head, own) = (&self.head, letter.from.key());
        let others = |people: &[Mailbox]| -> Vec<_> {
            people.iter().filter(|person| !person.address.is_empty() && person.key() != own).cloned().collect()
        };
        let is_own = !head.from.is_empty() && head.from.iter().all(|sender| sender.key() == own);
        let mut warning = None;
        if letter.to.is_empty() {
            // A contact form writes from the owner's own address, and names the customer in Reply-To.
            letter.to = match others(&head.reply_to) {
                asked if !asked.is_empty() => asked,
                _ if is_own => Some(others(&head.to)).filter(|to| !to.is_empty()).unwrap_or_else(|| head.to.clone()),
                _ => head.from.clone(),
            };
            let wrote = |person: &Mailbox| head.from.iter().any(|sender| sender.key() == person.key());
            warning = (!is_own && !letter.to.iter().all(wrote))
                .then(|| format!("{} asked for replies to go to another address.", written(&head.from).join(", ")));
        }
        if to_all {
            letter.to.extend(others(&head.to));
            letter.cc.extend(others(&head.cc));
        }
        if letter.subject.is_empty() {
            letter.subject = format!("Re: {}", without_reply_marks(&one_line(&head.subject))).trim_end().to_owned();
        }
        // They come from a stranger, and go into a header.
        let is_safe =
            |id: &&String| id.bytes().all(|byte| byte.is_ascii_graphic() && !b"<>".contains(&byte)) && id.len() < 900;
        letter.references = head.references.iter().chain(&head.message_id).filter(is_safe).cloned().collect();
        if letter.references.len() > MOST_REFERENCES {
            // The first names the thread.
            letter.references.drain(1..=letter.references.len() - MOST_REFERENCES);
        }
        letter.answers = Some(self.id.clone());
        warning
    }
}

fn people(typed: &Option<Vec<String>>) -> Result<Vec<Mailbox>> {
    let lists = typed.iter().flatten().filter(|text| !text.trim().is_empty()).map(|text| Mailbox::typed(text));
    Ok(lists.collect::<Result<Vec<_>>>()?.concat())
}

/// A line break in a header's value would begin another header, and what follows `=?` would be decoded on arrival.
fn one_line(text: &str) -> String {
    let words: Vec<_> = text.split(char::is_control).flat_map(str::split_whitespace).collect();
    clip(&words.join(" ").replace("=?", "= ?"), 900)
}

fn line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn preview(title: &str, letter: &Letter, attachments: Vec<Enclosure>) -> Preview {
    let addresses: Vec<_> = letter.recipients().map(|person| person.address.as_str()).collect();
    let title = match addresses[..] {
        [] => title.to_owned(),
        [one] => format!("{title} to {one}"),
        [first, ref more @ ..] => format!("{title} to {first} and {} more", more.len()),
    };
    Preview::new(title, clip(&letter.subject, 120)).with(Block::Mail(Box::new(MailPreview {
        from: letter.from.to_string(),
        to: written(&letter.to),
        cc: written(&letter.cc),
        bcc: written(&letter.bcc),
        subject: letter.subject.clone(),
        text: letter.text.clone(),
        html: letter.html.clone(),
        attachments,
    })))
}
