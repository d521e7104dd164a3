//! A message's bytes, turned into who wrote what.

mod automatic;
mod calendar;
mod charset;
mod contents;
mod files;
mod flat;
mod flowed;
mod id;
mod invitation;
mod links;
mod mailbox;
mod quotes;
mod text;
mod tnef;

use std::borrow::Cow;

use mail_parser::{Address, HeaderValue, Message, MessageParser};
use salver_core::clock::Millis;
use serde::{Deserialize, Serialize};

pub(super) use self::charset::is_known_charset;
pub(super) use self::contents::{Effort, Enclosure, FileText, MOST_SEARCHED, SkimDocument};
pub(super) use self::files::File;
pub(super) use self::id::{START, email_id, is_id_of};
pub(super) use self::links::{shortened, with_short_links};
pub use self::mailbox::Mailbox;
pub(super) use self::quotes::{folded, without_reply_marks};
pub(super) use self::text::{Deadline, html_text, preview};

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
    /// Some of its text or files is not in the index, and it may have more attachments.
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
        // The parser ends a line only at LF, and classic Mac OS wrote CR. Each byte keeps its place.
        let ends_lines_with_cr = !bytes.trim_ascii_end().contains(&b'\n');
        let with_lf: Option<Vec<u8>> =
            ends_lines_with_cr.then(|| bytes.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect());
        let (masked, inner_mails) = flat::masked(with_lf.as_deref().unwrap_or(bytes));
        let message = match masked {
            Cow::Borrowed(_) if with_lf.is_none() => MessageParser::default().parse(bytes),
            changed => MessageParser::default().parse(&changed).map(Message::into_owned),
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
            is_automatic: automatic::is_automatic(message),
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

#[test]
fn mail_reads_the_same_with_any_line_ends() {
    let mail = "From: ann@example.test\nSubject: Two\n mugs\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n\
                One\nTwo\n--b\nContent-Disposition: attachment; filename=a.bin\nContent-Type: application/octet-stream\n\
                Content-Transfer-Encoding: base64\n\nQUJD\nQUJD\n--b--\n";
    for end in ["\n", "\r\n", "\r"] {
        let written = mail.replace('\n', end);
        let parsed = Parsed::of(written.as_bytes());
        let Head { subject, from, attachments, .. } = parsed.head();
        assert_eq!((subject.as_str(), from[0].address.as_str()), ("Two mugs", "ann@example.test"), "{end:?}");
        assert_eq!((attachments[0].name.as_str(), attachments[0].bytes), ("a.bin", 6), "{end:?}");
        assert_eq!(parsed.text().unwrap().trim(), "One\nTwo", "{end:?}");
    }
}
