//! A message as both servers show it to a model.

mod size;

use salver_core::Result;
use salver_core::clock::{Millis, local_instant};
use salver_core::text::{clip, part_from};
use serde::{Serialize, Serializer};

pub(super) use self::size::{MOST_BYTES, json_bytes, share_room, text_part};
use super::message::{Attachment, Head, Mailbox, folded, with_short_links};

const LONGEST_SUBJECT: usize = 300;
/// In a list of results.
const MOST_RECIPIENTS: usize = 10;
const LONGEST_NAME: usize = 200;
pub(super) const LONGEST_TEXT: usize = 20_000;

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct View {
    pub email_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_id: Option<String>,
    account: String,
    folder: String,
    date_received: String,
    subject: String,
    from: People,
    to: People,
    cc: People,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_me: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answered: Option<bool>,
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_words: Vec<String>,
    #[serde(flatten)]
    details: Option<Details>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// Where `text` starts in the whole text.
    #[serde(skip)]
    offset: usize,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    #[serde(skip_serializing_if = "People::is_empty")]
    bcc: People,
    #[serde(skip_serializing_if = "People::is_empty")]
    reply_to: People,
    date_sent: Option<String>,
    message_id: Option<String>,
    attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
}

/// The people in one header, written as a list that may end in "and 3 more".
#[derive(Clone, Default)]
struct People {
    named: Vec<Mailbox>,
    more: usize,
}

impl People {
    fn of(mailboxes: &[Mailbox]) -> Self {
        Self { named: mailboxes.to_vec(), more: 0 }
    }

    fn is_empty(&self) -> bool {
        self.named.is_empty() && self.more == 0
    }

    fn shorten(&mut self, most: usize, letters: usize) {
        self.more += self.named.len().saturating_sub(most);
        self.named.truncate(most);
        for person in &mut self.named {
            person.name = person.name.as_deref().map(|name| clip(name, letters));
            person.address = clip(&person.address, 3 * letters);
        }
    }
}

impl Serialize for People {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let more = (self.more > 0).then(|| format!("and {} more", self.more));
        serializer.collect_seq(written(&self.named).into_iter().chain(more))
    }
}

/// Which part of a text is wanted.
#[derive(Clone, Copy)]
pub(super) struct Portion {
    pub offset: usize,
    pub length: usize,
    pub with_quoted: bool,
    pub with_full_links: bool,
}

impl View {
    pub fn new(id: &str, account: &str, folder: String, received_at: Millis, head: &Head) -> Self {
        Self {
            email_id: id.to_owned(),
            account: account.to_owned(),
            folder,
            date_received: local_instant(received_at),
            subject: clip(&head.subject, LONGEST_SUBJECT),
            from: People::of(&head.from),
            to: People::of(&head.to),
            cc: People::of(&head.cc),
            automatic: head.is_automatic,
            attachment_count: Some(head.attachments.len()).filter(|count| *count > 0),
            ..Self::default()
        }
    }

    /// As one of many results.
    pub fn listed(mut self, snippet: String) -> Self {
        self.to.shorten(MOST_RECIPIENTS, LONGEST_NAME);
        self.cc.shorten(MOST_RECIPIENTS, LONGEST_NAME);
        Self { snippet: Some(snippet), ..self }
    }

    pub fn detailed(self, head: &Head) -> Self {
        let details = Details {
            bcc: People::of(&head.bcc),
            reply_to: People::of(&head.reply_to),
            date_sent: head.date.map(local_instant),
            message_id: head.message_id.clone(),
            attachments: head.attachments.clone(),
            note: head.is_partial.then_some("The copy lacks some of its text or files. Email_getMessage has all."),
        };
        let mut view = Self { details: Some(details), attachment_count: None, ..self };
        view.cut_to(MOST_BYTES);
        view
    }

    pub fn with_text(self, head: &Head, text: &str, portion: Portion) -> Result<Self> {
        let text = if portion.with_quoted { text.to_owned() } else { folded(head, text) };
        let text = if portion.with_full_links { text } else { with_short_links(&text, head.is_automatic) };
        let (part, next_offset) = part_from(&text, portion.offset, portion.length)?;
        let mut view = Self { text: Some(part.to_owned()), next_offset, offset: portion.offset, ..self.detailed(head) };
        view.cut_to(MOST_BYTES);
        Ok(view)
    }
}

pub(super) fn written(mailboxes: &[Mailbox]) -> Vec<String> {
    mailboxes.iter().map(Mailbox::to_string).collect()
}
