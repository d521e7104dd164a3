//! What is in an attached file, for a model and for the index. All of this blocks.

use std::time::Duration;

use salver_core::Result;
use salver_documents::document::{Document, ReadDocument, is_picture, is_readable};
use salver_documents::{Job, Limits, Refusal};
use serde::{Deserialize, Serialize};

use super::text::{Deadline, paragraphs, read_page, tidied};
use super::{Attachment, File, Head, Parsed, charset, tnef};

/// Of a message's own text, and again of that of all its files. It is about 700 pages.
pub const MOST_SEARCHED: usize = 2 << 20;

/// How long a message's files may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// What its text leaves of five seconds, since other mail waits.
    Quick,
    Thorough,
}

/// The text that was got from a file for the index.
#[derive(Default, Serialize, Deserialize)]
pub struct Skimmed {
    text: String,
    /// The file has more, which a cap kept from being read.
    is_cut: bool,
}

pub struct FileText {
    pub text: String,
    /// Says what could not be read.
    pub note: Option<String>,
}

/// The text of one file, as the store keeps it for searching.
pub struct Enclosure {
    pub name: String,
    pub text: String,
}

impl File<'_> {
    /// `None` for what is neither a document nor a picture.
    pub fn as_document(&self) -> Option<ReadDocument> {
        let (Attachment { name, media_type, .. }, bytes) = (&self.about, self.bytes());
        // A text has its own charset, and an attached mail is named after its subject, which may end like a file's name.
        let is_text = media_type.starts_with("text/") || media_type.starts_with("message/") || self.is_winmail();
        let is_document = (!is_text || bytes.starts_with(b"%PDF-")) && is_readable(name, media_type, &bytes);
        is_document.then(|| ReadDocument { name: name.clone(), bytes: bytes.into_owned() })
    }

    /// Of any file that is not a document or a picture.
    pub fn text(&self, deadline: Deadline) -> Result<Result<FileText, Refusal>> {
        let Attachment { name, media_type, .. } = &self.about;
        if self.is_mail() {
            let bytes = self.bytes();
            let mail = Parsed::of(&bytes);
            let text = paragraphs([mail.heading(), mail.text_with(&mail.files(), deadline)?]);
            return Ok(Ok(FileText { text, note: None }));
        }
        if self.is_winmail() {
            return winmail_text(&self.bytes(), deadline);
        }
        let is_of_type = |sign: &&str| media_type.starts_with(sign) || media_type.ends_with(sign);
        let is_text = ["text/", "message/", "json", "xml", "yaml"].iter().any(is_of_type);
        if !(is_text || self.is_calendar() || name.to_lowercase().ends_with(".csv")) {
            return Ok(Err(Refusal::Unreadable(format!("it is of the type {media_type}"))));
        }
        let (bytes, named) = (self.bytes(), self.charset.as_deref());
        let text = charset::decoded(&bytes, named);
        let note = charset::loss(&text, &bytes, named);
        let text = if media_type == "text/html" { read_page(&text, deadline)? } else { Ok(text) };
        Ok(text.map(|text| FileText { text, note }))
    }

    /// Empty for a file that has no text, or is locked or damaged.
    fn searched_text(&self, left: Option<Duration>) -> Result<Skimmed> {
        let Attachment { name, media_type, .. } = &self.about;
        // What mails and calendars say is in the message's own text.
        if self.is_mail() || self.is_calendar() || media_type.starts_with("image/") || is_picture(name) {
            return Ok(Skimmed::default());
        }
        let Some(time) = left else { return Ok(Skimmed { is_cut: true, ..Skimmed::default() }) };
        let read = match self.as_document() {
            Some(document) => salver_documents::run(SkimDocument { document, time })?,
            None => self.text(Deadline::of_page(time))?.map(|read| Skimmed { text: read.text, is_cut: false }),
        };
        Ok(read.unwrap_or_else(|refusal| Skimmed { is_cut: refusal.is_past_limits(), ..Skimmed::default() }))
    }
}

impl Skimmed {
    fn within(mut self, room: usize) -> Self {
        self.is_cut |= self.text.len() > room;
        self.text.truncate(self.text.floor_char_boundary(room));
        self.text.shrink_to_fit();
        self
    }
}

fn winmail_text(bytes: &[u8], deadline: Deadline) -> Result<Result<FileText, Refusal>> {
    let Some(winmail) = tnef::read(bytes) else {
        return Ok(Err(Refusal::Unreadable("it is damaged, or is not what its name says".into())));
    };
    let text = match (winmail.text, winmail.html) {
        (None, Some(page)) => read_page(&page, deadline)?,
        (text, _) => Ok(tidied(&text.unwrap_or_default())),
    };
    Ok(text.map(|text| {
        let note = if winmail.is_damaged {
            Some("It is damaged or cut off, so files may be missing.")
        } else if text.is_empty() && winmail.has_rich_text {
            Some("It holds the mail's text as RTF, which cannot be read.")
        } else {
            None
        };
        FileText { text, note: note.map(str::to_owned) }
    }))
}

impl Parsed<'_> {
    /// The message's head and text, and that of its files. The head says whether a cap kept any of it out.
    pub fn whole(&self, effort: Effort) -> Result<(Head, String, Vec<Enclosure>)> {
        let (files, deadline) = (self.files(), Deadline::of_message());
        let text = self.text_with(&files, deadline)?;
        let deadline = if effort == Effort::Thorough { Deadline::of_files() } else { deadline };
        let (mut enclosures, mut room, mut is_partial) = (Vec::new(), MOST_SEARCHED, text.len() > MOST_SEARCHED);
        for file in &files {
            let Skimmed { text, is_cut } = file.searched_text(deadline.left().filter(|_| room > 0))?.within(room);
            is_partial |= is_cut;
            room -= text.len();
            if !text.is_empty() {
                enclosures.push(Enclosure { name: file.about.name.clone(), text });
            }
        }
        let attachments = files.into_iter().map(|file| file.about).collect();
        Ok((Head { attachments, is_partial, ..self.headers() }, text, enclosures))
    }
}

/// Reads a document for the index: only its own words, and within the time that its message has left.
#[derive(Serialize, Deserialize)]
pub struct SkimDocument {
    document: ReadDocument,
    time: Duration,
}

impl Job for SkimDocument {
    type Answer = Skimmed;

    fn limits(&self) -> Limits {
        let usual = self.document.limits();
        Limits { time: self.time.min(usual.time), ..usual }
    }

    fn work(self) -> Result<Skimmed, String> {
        let Document { parts, note, .. } = self.document.work()?;
        let text = paragraphs(parts.into_iter().map(|part| part.text));
        Ok(Skimmed { text, is_cut: note.is_some() }.within(MOST_SEARCHED))
    }
}
