//! A message's bytes, turned into who wrote what.

mod flat;
mod mailbox;
mod quotes;
mod text;

use std::borrow::Cow;

use mail_parser::{Address, HeaderValue, Message, MessageParser, MessagePart, MimeHeaders};
use salver_core::clock::Millis;
use salver_core::ids;
use serde::{Deserialize, Serialize};

pub use self::mailbox::Mailbox;
pub(super) use self::quotes::{folded, without_reply_marks};
pub(super) use self::text::{html_text, preview, text_of};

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
}

impl<'a> Parsed<'a> {
    /// What is no message at all has no headers and no text.
    pub fn of(bytes: &'a [u8]) -> Self {
        let message = match flat::masked(bytes) {
            Cow::Borrowed(bytes) => MessageParser::default().parse(bytes),
            Cow::Owned(masked) => MessageParser::default().parse(&masked).map(Message::into_owned),
        };
        Self { bytes, message: message.unwrap_or_default() }
    }

    pub fn head(&self) -> Head {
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
            attachments: self.attachments().map(|(attachment, _)| attachment).collect(),
            is_partial: false,
        }
    }

    pub fn attachments(&self) -> impl Iterator<Item = (Attachment, &MessagePart<'_>)> {
        self.message.attachments().zip(1..).map(|(part, number): (_, usize)| {
            let named = part.attachment_name().map(str::trim).filter(|name| !name.is_empty());
            let declared = part.content_type().and_then(|kind| Some(format!("{}/{}", kind.ctype(), kind.subtype()?)));
            let media_type =
                match declared.map(|kind| kind.to_lowercase()).filter(|kind| !kind.ends_with("/octet-stream")) {
                    Some(declared) if declared.contains(flat::MASK) => declared.replace(flat::MASK, "rfc822"),
                    Some(declared) => declared,
                    None if part.is_text() => "text/plain".to_owned(),
                    None => mime_guess::from_path(named.unwrap_or_default()).first_or_octet_stream().to_string(),
                };
            let name = named.map_or_else(|| format!("attachment-{number}.{}", extension(&media_type)), str::to_owned);
            (Attachment { attachment_id: number.to_string(), name, media_type, bytes: part.contents().len() }, part)
        })
    }

    /// The file as it was attached. The parser's own copy of a text has lost its encoding, and that of a message is
    /// masked.
    pub fn file_of(&self, part: &MessagePart) -> Vec<u8> {
        use mail_parser::Encoding::{Base64, None, QuotedPrintable};
        use mail_parser::decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode};
        let raw = self.bytes.get(part.offset_body as usize..part.offset_end as usize);
        let decoded = raw.and_then(|raw| match part.encoding {
            Base64 => base64_decode(raw),
            QuotedPrintable => quoted_printable_decode(raw),
            None => Some(raw.to_vec()),
        });
        decoded.unwrap_or_else(|| part.contents().to_vec())
    }
}

fn extension(media_type: &str) -> &'static str {
    match media_type {
        "message/rfc822" => "eml",
        "image/jpeg" => "jpg",
        "text/html" => "html",
        "text/calendar" => "ics",
        text if text.starts_with("text/") || text.starts_with("message/") => "txt",
        "application/octet-stream" => "bin",
        other => mime_guess::get_mime_extensions_str(other).and_then(|known| known.first().copied()).unwrap_or("bin"),
    }
}

fn mailboxes<'a>(headers: impl IntoIterator<Item = &'a Address<'a>>) -> Vec<Mailbox> {
    headers.into_iter().flat_map(Address::iter).filter_map(Mailbox::read).collect()
}

fn id_list(header: &HeaderValue) -> Vec<String> {
    header.as_text_list().unwrap_or_default().iter().map(|id| id.to_string()).collect()
}
