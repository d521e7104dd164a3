//! A message's bytes, turned into who wrote what.

mod calendar;
mod charset;
mod contents;
mod files;
mod flat;
mod flowed;
mod invitation;
mod links;
mod mailbox;
mod quotes;
mod text;
mod tnef;

use std::borrow::Cow;

use mail_parser::{Address, HeaderValue, Message, MessageParser};
use salver_core::clock::Millis;
use salver_core::ids;
use serde::{Deserialize, Serialize};

pub(super) use self::charset::is_known_charset;
pub(super) use self::contents::{Enclosure, FileText, SkimDocument};
pub(super) use self::files::File;
pub(super) use self::links::{shortened, with_short_links};
pub use self::mailbox::Mailbox;
pub(super) use self::quotes::{folded, without_reply_marks};
pub(super) use self::text::{Deadline, html_text, preview};

/// An id is made from this many of a message's first bytes: all of its headers, and enough to list it.
pub(super) const START: usize = 32 << 10;

/// A message's bytes never change, whatever its folder and UID, and neither does this.
pub(super) fn email_id(account: &str, bytes: &[u8]) -> String {
    format!("em_{:.16}", ids::digest([account.as_bytes(), b"\n", &bytes[..bytes.len().min(START)]].concat()))
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Head {
    pub subject: String,
    pub from: Vec<Mailbox>,
    pub to: Vec<Mailbox>,
    pub cc: Vec<Mailbox>,
    pub bcc: Vec<Mailbox>,
    pub reply_to: Vec<Mailbox>,
    /// By the sender's clock.
    pub date: Option<Millis>,
    pub message_id: Option<String>,
    /// Its ancestors, oldest first.
    pub references: Vec<String>,
    /// A newsletter, a notification or an automatic reply, by its own headers.
    pub is_automatic: bool,
    pub attachments: Vec<Attachment>,
    /// Only its start was read, so it may have more text and attachments.
    pub is_partial: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Attachment {
    pub attachment_id: String,
    pub name: String,
    pub media_type: String,
    pub bytes: usize,
}

pub(super) struct Parsed<'a> {
    bytes: &'a [u8],
    message: Message<'a>,
    /// About how many mails it holds, at any depth.
    inner_mails: usize,
}

impl<'a> Parsed<'a> {
    /// What is no message at all has no headers and no text.
    pub fn of(bytes: &'a [u8]) -> Self {
        // Mail that was saved from a web page or an editor may have blank lines or a byte order mark above its headers.
        let trimmed = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        let with_sender = |parsed: &Self| !parsed.message.parts.is_empty() && parsed.message.from().is_some();
        let mended = (trimmed.len() < bytes.len()).then(|| Self::as_it_is(trimmed));
        mended.filter(with_sender).unwrap_or_else(|| Self::as_it_is(bytes))
    }

    fn as_it_is(bytes: &'a [u8]) -> Self {
        let (masked, inner_mails) = flat::masked(bytes);
        let message = match masked {
            Cow::Borrowed(bytes) => MessageParser::default().parse(bytes),
            Cow::Owned(masked) => MessageParser::default().parse(&masked).map(Message::into_owned),
        };
        Self { bytes, message: message.unwrap_or_default(), inner_mails }
    }

    pub fn head(&self) -> Head {
        Head { attachments: self.files().into_iter().map(|file| file.about).collect(), ..self.headers() }
    }

    /// The head, without its attachments.
    fn headers(&self) -> Head {
        let message = &self.message;
        if message.parts.is_empty() {
            return Head::default();
        }
        let mut references = id_list(message.references());
        if let Some(parent) = id_list(message.in_reply_to()).into_iter().next().filter(|id| !references.contains(id)) {
            references.push(parent);
        }
        let senders = mailboxes(message.header_values("From").filter_map(HeaderValue::as_address));
        let has = |name: &'static str| message.header_raw(name).map(|value| value.trim().to_lowercase());
        Head {
            // Of a header that is repeated, mail apps show the first.
            subject: message.header_values("Subject").find_map(HeaderValue::as_text).unwrap_or_default().to_owned(),
            from: if senders.is_empty() { mailboxes(message.sender()) } else { senders },
            to: mailboxes(message.all_to()),
            cc: mailboxes(message.all_cc()),
            bcc: mailboxes(message.all_bcc()),
            reply_to: mailboxes(message.reply_to()),
            date: message.date().filter(|date| date.is_valid()).map(|date| date.to_timestamp() * 1000),
            message_id: message.message_id().map(str::to_owned),
            references,
            is_automatic: has("List-Unsubscribe").is_some()
                || has("Auto-Submitted").is_some_and(|value| value != "no")
                || has("Precedence").is_some_and(|value| ["bulk", "junk", "list"].contains(&value.as_str())),
            attachments: Vec::new(),
            is_partial: false,
        }
    }
}

fn mailboxes<'a>(headers: impl IntoIterator<Item = &'a Address<'a>>) -> Vec<Mailbox> {
    headers.into_iter().flat_map(Address::iter).filter_map(Mailbox::read).collect()
}

fn id_list(header: &HeaderValue) -> Vec<String> {
    header.as_text_list().unwrap_or_default().iter().map(|id| id.to_string()).collect()
}
