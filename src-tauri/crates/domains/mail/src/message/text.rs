//! A message's text. Its HTML is read within caps, so all of this blocks.

use std::time::Duration;

use mail_parser::{MessagePart, PartType};
use salver_core::text::clip;
use salver_core::{Error, Result};
use salver_documents::Refusal;
use salver_documents::html::{ReadHtml, Tables, Text};

use super::Parsed;

/// For all the HTML of one message.
const TEXT_TIME: Duration = Duration::from_secs(5);
/// A list has twenty messages, and reads only the start of each.
const PREVIEW_TIME: Duration = Duration::from_secs(2);
/// A plain version this short may only say "View this mail in your browser".
const LONGEST_STUB: usize = 300;
const PREVIEW_LENGTH: usize = 160;

impl Parsed<'_> {
    /// The plain version, unless it is a stub for the HTML one. HTML that cannot be read is replaced by a line that
    /// says why, so an error is never the message's own fault.
    pub fn text(&self) -> Result<String> {
        self.text_within(TEXT_TIME)
    }

    /// The first words of the text, on one line.
    pub fn preview(&self) -> Result<String> {
        Ok(preview(&self.text_within(PREVIEW_TIME)?))
    }

    fn text_within(&self, time: Duration) -> Result<String> {
        let parts = |ids: &[u32]| ids.iter().filter_map(|id| self.message.part(*id)).collect::<Vec<_>>();
        let (plain, rich) = (parts(&self.message.text_body), parts(&self.message.html_body));
        let without_html = joined(&plain, Vec::new());
        let has_both = without_html.len() <= LONGEST_STUB && self.message.html_body != self.message.text_body;
        let rich = if has_both { &rich[..] } else { &[] };
        match read_html(pages_of(&plain).chain(pages_of(rich)).collect(), time)? {
            Ok(mut texts) => {
                let rich = joined(rich, texts.split_off(pages_of(&plain).count()));
                let plain = joined(&plain, texts);
                Ok(if plain.len() <= LONGEST_STUB && rich.len() > 4 * plain.len() { rich } else { plain })
            }
            // The line comes first, where neither folding nor a snippet's end hides it.
            Err(refusal) => Ok(tidied(&format!("[This message's HTML cannot be read: {refusal}.]\n\n{without_html}"))),
        }
    }
}

/// Of an attachment. `None` for what is neither text nor HTML.
pub fn text_of(part: &MessagePart) -> Option<Result<Result<String, Refusal>>> {
    match &part.body {
        PartType::Text(text) => Some(Ok(Ok(text.to_string()))),
        PartType::Html(page) => Some(read_page(page)),
        _ => None,
    }
}

/// The plain version of a mail that is being written.
pub fn html_text(page: &str) -> Result<String> {
    read_page(page)?.map_err(|refusal| Error::invalid(format!("The HTML cannot be turned into text: {refusal}.")))
}

/// The first words of a text, on one line.
pub fn preview(text: &str) -> String {
    let own = text.lines().filter(|line| !line.starts_with('>')).flat_map(str::split_whitespace);
    clip(&own.take(PREVIEW_LENGTH).collect::<Vec<_>>().join(" "), PREVIEW_LENGTH)
}

fn read_page(page: &str) -> Result<Result<String, Refusal>> {
    Ok(read_html(vec![page], TEXT_TIME)?.map(|texts| texts.concat()))
}

fn read_html(pages: Vec<&str>, time: Duration) -> Result<Result<Vec<String>, Refusal>> {
    if pages.is_empty() {
        return Ok(Ok(Vec::new()));
    }
    let marked = |Text { text, is_cut }| {
        tidied(&text) + if is_cut { "\n\n[The rest of the HTML is too large to read.]" } else { "" }
    };
    let texts = salver_documents::run(ReadHtml::new(pages, Tables::AreLayout, time))?;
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
    let texts = parts.iter().filter_map(|part| match &part.body {
        PartType::Text(text) => Some(text.to_string()),
        PartType::Html(_) => of_html.next(),
        _ => None,
    });
    tidied(&texts.collect::<Vec<_>>().join("\n\n"))
}

/// Line feeds, and no run of empty lines.
fn tidied(text: &str) -> String {
    let mut lines: Vec<_> = text.lines().map(str::trim_end).collect();
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    lines.join("\n").trim_matches('\n').to_owned()
}
