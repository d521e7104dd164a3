//! A message as both servers show it to a model.

use salver_core::Result;
use salver_core::clock::{Millis, local_instant};
use salver_core::text::{clip, part_from};
use serde::Serialize;

use super::message::{Attachment, Head, Mailbox, folded};

const LONGEST_SUBJECT: usize = 300;
/// In a list of results.
const MOST_RECIPIENTS: usize = 10;
pub(super) const LONGEST_TEXT: usize = 20_000;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct View {
    email_id: String,
    account: String,
    folder: String,
    date_received: String,
    subject: String,
    from: Vec<String>,
    to: Vec<String>,
    cc: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    automatic: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    attachment_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flagged: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<String>,
    #[serde(flatten)]
    details: Option<Details>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    bcc: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reply_to: Vec<String>,
    date_sent: Option<String>,
    message_id: Option<String>,
    attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
}

/// Which part of a text is wanted.
#[derive(Clone, Copy)]
pub(super) struct Portion {
    pub offset: usize,
    pub length: usize,
    pub with_quoted: bool,
}

impl View {
    pub fn new(id: &str, account: &str, folder: String, received_at: Millis, head: &Head) -> Self {
        Self {
            email_id: id.to_owned(),
            account: account.to_owned(),
            folder,
            date_received: local_instant(received_at),
            subject: clip(&head.subject, LONGEST_SUBJECT),
            from: written(&head.from),
            to: written(&head.to),
            cc: written(&head.cc),
            automatic: head.is_automatic,
            attachment_count: Some(head.attachments.len()).filter(|count| *count > 0),
            ..Self::default()
        }
    }

    /// As one of many results.
    pub fn listed(mut self, snippet: String) -> Self {
        for list in [&mut self.to, &mut self.cc].into_iter().filter(|list| list.len() > MOST_RECIPIENTS) {
            let more = list.split_off(MOST_RECIPIENTS).len();
            list.push(format!("and {more} more"));
        }
        Self { snippet: Some(snippet), ..self }
    }

    pub fn detailed(self, head: &Head) -> Self {
        let details = Details {
            bcc: written(&head.bcc),
            reply_to: written(&head.reply_to),
            date_sent: head.date.map(local_instant),
            message_id: head.message_id.clone(),
            attachments: head.attachments.clone(),
            note: head
                .is_partial
                .then_some("Only the start of this large message was copied. Email_getMessage has all."),
        };
        Self { details: Some(details), attachment_count: None, ..self }
    }

    pub fn with_text(self, head: &Head, text: &str, portion: Portion) -> Result<Self> {
        let text = if portion.with_quoted { text.to_owned() } else { folded(head, text) };
        let (part, next_offset) = part_from(&text, portion.offset, portion.length)?;
        Ok(Self { text: Some(part.to_owned()), next_offset, ..self.detailed(head) })
    }
}

pub(super) fn written(mailboxes: &[Mailbox]) -> Vec<String> {
    mailboxes.iter().map(Mailbox::to_string).collect()
}
