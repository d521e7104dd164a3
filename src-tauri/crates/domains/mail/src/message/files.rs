//! The files in a message, and those inside its attached mails and its winmail.dat.

use std::borrow::Cow;

use mail_parser::decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode};
use mail_parser::{Encoding, MessagePart, MimeHeaders};

use super::{Attachment, Parsed, flat, tnef};

/// Each level is parsed by itself, and costs as much as the whole message.
const DEEPEST: usize = 5;
/// Of the attached mails and winmail.dat files in one message.
const MOST_OPENED: usize = 100;
/// A mail with more inside it is made to be slow, and is not parsed again for each level.
const MOST_INNER_MAILS: usize = 1000;
const MAIL: &str = "message/rfc822";

pub struct File<'a> {
    pub about: Attachment,
    /// As the sender named it.
    pub charset: Option<String>,
    /// Whether the files inside it are listed too.
    pub(super) is_opened: bool,
    raw: Cow<'a, [u8]>,
    encoding: Encoding,
    /// What the parser made of `raw`, for which it allows more faults in the encoding.
    salvaged: &'a [u8],
}

impl File<'_> {
    /// As it was attached. The parser's own copy of a text has lost its charset, and that of a message is masked.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        let decoded = match self.encoding {
            Encoding::Base64 => base64_decode(&self.raw),
            Encoding::QuotedPrintable => quoted_printable_decode(&self.raw),
            Encoding::None => return Cow::Borrowed(&self.raw[..]),
        };
        decoded.map_or(Cow::Borrowed(self.salvaged), Cow::Owned)
    }

    pub fn is_mail(&self) -> bool {
        self.about.media_type == MAIL
    }

    pub fn is_winmail(&self) -> bool {
        self.about.media_type.ends_with("ms-tnef") || self.about.name.eq_ignore_ascii_case("winmail.dat")
    }

    pub(super) fn is_calendar(&self) -> bool {
        matches!(self.about.media_type.as_str(), "text/calendar" | "application/ics")
            || !self.is_mail() && self.about.name.to_lowercase().ends_with(".ics")
    }

    /// Whether `other` is one of the files inside this one.
    pub fn holds(&self, other: &Attachment) -> bool {
        other.attachment_id.strip_prefix(&self.about.attachment_id).is_some_and(|rest| rest.starts_with('-'))
    }

    /// `None` for a mail that is not to be opened.
    fn inner_files(&self) -> Option<Vec<File<'static>>> {
        let bytes = self.bytes();
        if self.is_mail() {
            let mail = Parsed::of(&bytes);
            return (mail.inner_mails <= MOST_INNER_MAILS).then(|| mail.own_files().map(File::into_owned).collect());
        }
        let packed = tnef::read(&bytes).map(|winmail| winmail.files).unwrap_or_default();
        let unpack = |(file, number): (tnef::Packed, usize)| {
            let about = described(number, file.name.as_deref(), file.media_type, file.bytes.len());
            let raw = Cow::Owned(file.bytes.to_vec());
            File { about, charset: None, is_opened: false, raw, encoding: Encoding::None, salvaged: &[] }
        };
        Some(packed.into_iter().zip(1..).map(unpack).collect())
    }

    fn into_owned(self) -> File<'static> {
        let raw = Cow::Owned(self.bytes().into_owned());
        let File { about, charset, is_opened, .. } = self;
        File { about, charset, is_opened, raw, encoding: Encoding::None, salvaged: &[] }
    }
}

impl Parsed<'_> {
    /// Each attached mail or winmail.dat is followed by what it holds. The files in attachment 2 are 2-1, 2-2 and so
    /// on: with a dot, a caller's 2.10 could arrive as the number 2.1.
    pub fn files(&self) -> Vec<File<'_>> {
        let mut waiting: Vec<_> = self.own_files().map(|file| (file, 0)).collect();
        waiting.reverse();
        let (mut all, mut opened) = (Vec::new(), 0);
        while let Some((mut file, depth)) = waiting.pop() {
            let may_open = depth < DEEPEST && opened < MOST_OPENED && self.inner_mails <= MOST_INNER_MAILS;
            if may_open && (file.is_mail() || file.is_winmail()) {
                let inside = file.inner_files();
                file.is_opened = inside.is_some();
                opened += 1;
                for mut inner in inside.into_iter().flatten().rev() {
                    inner.about.attachment_id = format!("{}-{}", file.about.attachment_id, inner.about.attachment_id);
                    waiting.push((inner, depth + 1));
                }
            }
            all.push(file);
        }
        all
    }

    /// Without those inside them.
    pub(super) fn own_files(&self) -> impl Iterator<Item = File<'_>> {
        self.message.attachments().zip(1..).map(|(part, number)| self.file_of(part, number))
    }

    pub(super) fn file_of<'s>(&'s self, part: &'s MessagePart<'_>, number: usize) -> File<'s> {
        let declared = part.content_type().and_then(|kind| Some(format!("{}/{}", kind.ctype(), kind.subtype()?)));
        // The parser gives a part that is cut off as text, still encoded.
        let is_cut = part.is_encoding_problem;
        let is_base64 = || part.content_transfer_encoding().is_some_and(|name| name.eq_ignore_ascii_case("base64"));
        let declared = declared.or_else(|| part.is_text().then(|| "text/plain".to_owned()));
        File {
            about: described(number, part.attachment_name(), declared, part.contents().len()),
            charset: part.content_type().and_then(|kind| kind.attribute("charset")).map(str::to_owned),
            is_opened: false,
            raw: Cow::Borrowed(self.bytes.get(part.offset_body as usize..part.offset_end as usize).unwrap_or_default()),
            encoding: if is_cut && is_base64() { Encoding::Base64 } else { part.encoding },
            salvaged: part.contents(),
        }
    }
}

fn described(number: usize, name: Option<&str>, declared: Option<String>, bytes: usize) -> Attachment {
    let named = name.map(str::trim).filter(|name| !name.is_empty());
    let media_type = match declared.map(|kind| kind.to_lowercase()).filter(|kind| !kind.ends_with("/octet-stream")) {
        Some(declared) => declared.replace(flat::MASK, "rfc822"),
        None => mime_guess::from_path(named.unwrap_or_default()).first_or_octet_stream().to_string(),
    };
    let name = named.map_or_else(|| format!("attachment-{number}.{}", extension(&media_type)), str::to_owned);
    Attachment { attachment_id: number.to_string(), name, media_type, bytes }
}

fn extension(media_type: &str) -> &'static str {
    match media_type {
        MAIL => "eml",
        "image/jpeg" => "jpg",
        "text/html" => "html",
        "text/calendar" => "ics",
        text if text.starts_with("text/") || text.starts_with("message/") => "txt",
        "application/octet-stream" => "bin",
        other => mime_guess::get_mime_extensions_str(other).and_then(|known| known.first().copied()).unwrap_or("bin"),
    }
}

#[test]
fn mails_in_mails_are_opened_only_so_far() {
    let ids = |depth: usize| {
        let bytes = format!("{}Subject: Deep\r\n\r\nText", "Content-Type: message/rfc822\r\n\r\n".repeat(depth));
        let parsed = Parsed::of(bytes.as_bytes());
        parsed.files().into_iter().map(|file| file.about.attachment_id).collect::<Vec<_>>()
    };
    assert_eq!(ids(20), ["1", "1-1", "1-1-1", "1-1-1-1", "1-1-1-1-1", "1-1-1-1-1-1"]);
    assert_eq!(ids(2000), ["1"]);
}
