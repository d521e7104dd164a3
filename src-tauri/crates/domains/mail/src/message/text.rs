//! A message's text. Its HTML is read within caps, so all of this blocks.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use mail_parser::{MessagePart, MimeHeaders, PartType};
use regex::Regex;
use salver_core::text::clip;
use salver_core::{Error, Result};
use salver_documents::Refusal;
use salver_documents::html::{ReadHtml, Tables, Text};

use super::invitation::{Event, events};
use super::links::{prose, shortened};
use super::{File, FileText, Mailbox, Parsed, charset, flowed};

/// For all that is read of one message.
const TEXT_TIME: Duration = Duration::from_secs(5);
/// For its files, when the store comes back to them.
const FILES_TIME: Duration = Duration::from_secs(120);
/// A list has twenty messages, and reads only the start of each.
const PREVIEW_TIME: Duration = Duration::from_secs(2);
/// A plain version this short, without its links, may only say "View this mail in your browser".
const LONGEST_STUB: usize = 300;
/// One that does say so may have a legal footer too.
const LONGEST_STUB_WITH_FOOTER: usize = 2000;
const PREVIEW_LENGTH: usize = 160;
/// Newsletters put runs of these invisible characters after their first line.
const PADDING: [char; 6] = ['\u{ad}', '\u{34f}', '\u{200b}', '\u{200c}', '\u{2060}', '\u{feff}'];
const MOST_CALENDARS: usize = 10;
/// Outlook attaches one, and each is compared with the whole body.
const MOST_WINMAILS: usize = 3;
/// Starts the line above each attached mail's text.
pub(super) const ATTACHED_MAIL: &str = "[Attached mail: ";

static POINTS_TO_HTML: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u:\b(?:html|online|browser|web ?version|navigateur|navegador|en ligne)\b)|浏览器|瀏覽器|ブラウザ")
        .expect("a fixed pattern")
});

/// The time that the readers have for one message, however many parts it has.
#[derive(Clone, Copy)]
pub struct Deadline {
    began: Instant,
    time: Duration,
}

impl Deadline {
    pub fn of_message() -> Self {
        Self { began: Instant::now(), time: TEXT_TIME }
    }

    pub(super) fn of_files() -> Self {
        Self { began: Instant::now(), time: FILES_TIME }
    }

    /// An attached page gets no longer than a message's own.
    pub(super) fn of_page(left: Duration) -> Self {
        Self { began: Instant::now(), time: left.min(TEXT_TIME) }
    }

    pub(super) fn left(self) -> Option<Duration> {
        self.time.checked_sub(self.began.elapsed())
    }
}

impl Parsed<'_> {
    /// Any invitation, the message's own text, and then each attached mail. HTML that cannot be read is replaced by a
    /// line that says why, so an error is never the message's own fault.
    pub fn text(&self) -> Result<String> {
        self.text_with(&self.files(), Deadline::of_message())
    }

    /// The first words of the text, on one line.
    pub fn preview(&self) -> Result<String> {
        let deadline = Deadline { began: Instant::now(), time: PREVIEW_TIME };
        let own = self.own_text(deadline)?;
        Ok(preview(&if own.is_empty() { self.text_with(&self.files(), deadline)? } else { own }))
    }

    pub(super) fn text_with(&self, files: &[File], deadline: Deadline) -> Result<String> {
        let mut pieces = vec![self.own_text(deadline)?];
        for file in files.iter().filter(|file| file.is_mail()) {
            let label = format!("{ATTACHED_MAIL}{}]", file.about.name);
            if file.is_opened {
                let bytes = file.bytes();
                let mail = Parsed::of(&bytes);
                pieces.extend([format!("{label}\n{}", mail.heading()), mail.own_text(deadline)?]);
            } else {
                pieces.push(format!("{label}\n[Email_readAttachment reads it.]"));
            }
        }
        Ok(paragraphs(pieces))
    }

    /// The headers that a mail app shows above an attached mail.
    pub(super) fn heading(&self) -> String {
        let head = self.headers();
        let people = |people: &[Mailbox]| people.iter().map(Mailbox::to_string).collect::<Vec<_>>().join(", ");
        let date = head.date.and_then(|_| self.message.date()).map(|date| date.to_rfc3339());
        let lines = [
            ("From", people(&head.from)),
            ("To", people(&head.to)),
            ("Cc", people(&head.cc)),
            ("Date", date.unwrap_or_default()),
            ("Subject", head.subject),
            ("Attachments", self.own_files().map(|file| file.about.name).collect::<Vec<_>>().join(", ")),
        ];
        let filled = lines.iter().filter(|(_, value)| !value.is_empty());
        filled.map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join("\n")
    }

    fn own_text(&self, deadline: Deadline) -> Result<String> {
        let mut body = self.body(deadline)?;
        let files: Vec<_> = self.own_files().collect();
        for winmail in files.iter().filter(|file| file.is_winmail()).take(MOST_WINMAILS) {
            let Ok(FileText { text, note }) = winmail.text(deadline)? else { continue };
            if adds_to(&body, &text) {
                body = paragraphs([body, text]);
            } else if let Some(note) = note.filter(|_| body.is_empty()) {
                body = format!("[{}: {note}]", winmail.about.name);
            }
        }
        // Google attaches the same invitation twice.
        let mut all: Vec<Event> = Vec::new();
        for calendar in files.iter().filter(|file| file.is_calendar()).take(MOST_CALENDARS) {
            for event in events(&charset::decoded(&calendar.bytes(), calendar.charset.as_deref())) {
                if !all.contains(&event) {
                    all.push(event);
                }
            }
        }
        let shown = |Event { facts, description }| {
            paragraphs([
                facts,
                description.filter(|text| adds_to(&body, text)).map(|it| tidied(&it)).unwrap_or_default(),
            ])
        };
        // They come first, where neither folding nor a snippet's end hides them.
        let invitations = paragraphs(all.into_iter().map(shown));
        Ok(paragraphs([invitations, body]))
    }

    /// The plain version, unless it is a stub for the HTML one.
    fn body(&self, deadline: Deadline) -> Result<String> {
        let parts = |ids: &[u32]| ids.iter().filter_map(|id| self.message.part(*id)).collect::<Vec<_>>();
        let (plain, rich) = (parts(&self.message.text_body), parts(&self.message.html_body));
        let without_html = joined(&plain, Vec::new());
        let has_both = self.message.html_body != self.message.text_body;
        let may_be_stub = has_both && (is_within(&without_html, LONGEST_STUB) || points_to_html(&without_html));
        let rich = if may_be_stub { &rich[..] } else { &[] };
        let text = match read_html(pages_of(&plain).chain(pages_of(rich)).collect(), deadline)? {
            Ok(texts) if texts.is_empty() => without_html,
            Ok(mut texts) => {
                let rich = joined(rich, texts.split_off(pages_of(&plain).count()));
                better_version(joined(&plain, texts), rich)
            }
            // The line comes first, where neither folding nor a snippet's end hides it.
            Err(refusal) => paragraphs([format!("[This message's HTML cannot be read: {refusal}.]"), without_html]),
        };
        if !charset::has_lost_characters(&text) {
            return Ok(text);
        }
        let loss = plain.iter().chain(rich).find_map(|part| {
            let file = self.file_of(part, 0);
            charset::loss(part.text_contents()?, &file.bytes(), file.charset.as_deref())
        });
        Ok(paragraphs(loss.map(|loss| format!("[{loss}]")).into_iter().chain([text])))
    }
}

fn better_version(plain: String, rich: String) -> String {
    let length = |text: &str| prose(text).map(|word| word.len() + 1).sum::<usize>();
    if length(&rich) > 4 * length(&plain) && (is_within(&plain, LONGEST_STUB) || points_to_html(&plain)) {
        rich
    } else if points_to_html(&plain) && adds_to(&plain, &rich) {
        // Either may be the stub.
        paragraphs([rich, plain])
    } else {
        plain
    }
}

/// Whether the text, without its links, has at most so many bytes.
fn is_within(text: &str, most: usize) -> bool {
    prose(text).try_fold(most + 1, |left, word| left.checked_sub(word.len() + 1)).is_some()
}

fn points_to_html(plain: &str) -> bool {
    is_within(plain, LONGEST_STUB_WITH_FOOTER) && POINTS_TO_HTML.is_match(&prose(plain).collect::<Vec<_>>().join(" "))
}

/// Whether over a quarter of the words of `other` are not in `text`.
fn adds_to(text: &str, other: &str) -> bool {
    let words = |text: &str| {
        let words = prose(text).flat_map(|word| word.split(|c: char| !c.is_alphanumeric()));
        words.filter(|word| word.len() > 2).map(str::to_lowercase).collect::<HashSet<_>>()
    };
    let other = words(other);
    other.difference(&words(text)).count() * 4 > other.len()
}

/// The plain version of a mail that is being written.
pub fn html_text(page: &str) -> Result<String> {
    let text = read_page(page, Deadline::of_message())?;
    text.map_err(|refusal| Error::invalid(format!("The HTML cannot be turned into text: {refusal}.")))
}

/// The first words of a text, on one line.
pub fn preview(text: &str) -> String {
    let own = text.lines().filter(|line| !line.starts_with('>')).flat_map(str::split_whitespace);
    let own = own.map(|word| word.trim_matches(PADDING)).filter(|word| !word.is_empty());
    clip(&shortened(&own.take(PREVIEW_LENGTH).collect::<Vec<_>>().join(" "), true).0, PREVIEW_LENGTH)
}

pub(super) fn read_page(page: &str, deadline: Deadline) -> Result<Result<String, Refusal>> {
    Ok(read_html(vec![page], deadline)?.map(|texts| texts.concat()))
}

fn read_html(pages: Vec<&str>, deadline: Deadline) -> Result<Result<Vec<String>, Refusal>> {
    if pages.is_empty() {
        return Ok(Ok(Vec::new()));
    }
    let too_slow = Refusal::Time(deadline.time);
    let Some(time) = deadline.left() else { return Ok(Err(too_slow)) };
    let marked = |Text { text, is_cut }| {
        tidied(&text) + if is_cut { "\n\n[The rest of the HTML is too large to read.]" } else { "" }
    };
    let texts = salver_documents::run(ReadHtml::new(pages, Tables::AreLayout, time))?;
    let texts = texts.map_err(|refusal| if matches!(refusal, Refusal::Time(_)) { too_slow } else { refusal });
    Ok(texts.map(|texts| texts.into_iter().map(marked).collect()))
}

fn pages_of<'a>(parts: &[&'a MessagePart<'a>]) -> impl Iterator<Item = &'a str> {
    parts.iter().filter_map(|part| match &part.body {
        PartType::Html(page) => Some(&page[..]),
        _ => None,
    })
}

/// `of_html` is the text of each part that is HTML. Without it, those parts are left out.
fn joined(parts: &[&MessagePart], of_html: Vec<String>) -> String {
    let mut of_html = of_html.into_iter();
    let texts = parts.iter().filter_map(|part| {
        let has = |name: &str, value: &str| {
            part.content_type().and_then(|kind| kind.attribute(name)).is_some_and(|it| it.eq_ignore_ascii_case(value))
        };
        match &part.body {
            PartType::Text(text) if has("format", "flowed") => Some(flowed::unflowed(text, has("delsp", "yes")).into()),
            PartType::Text(text) => Some(Cow::Borrowed(&text[..])),
            PartType::Html(_) => of_html.next().map(Cow::Owned),
            _ => None,
        }
    });
    tidied(&texts.collect::<Vec<Cow<str>>>().join("\n\n"))
}

pub(super) fn paragraphs(pieces: impl IntoIterator<Item = String>) -> String {
    pieces.into_iter().filter(|piece| !piece.is_empty()).reduce(|all, piece| all + "\n\n" + &piece).unwrap_or_default()
}

/// Line feeds, and no run of empty lines.
pub(super) fn tidied(text: &str) -> String {
    let mut lines: Vec<_> = text.lines().map(str::trim_end).collect();
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    lines.join("\n").trim_matches('\n').to_owned()
}
