//! A page from the web, which unlike a mail may count on its scripts.

use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use html2text::{Handle, RcDom};
use html5ever::{ParseOpts, TokenizerResult, parse_document};
use serde::{Deserialize, Serialize};

use super::tree::{attribute, descendants, tag};
use super::{LARGEST_PAGE, Tables, laid_out, parsed, parsing_deadline, streamed};
use crate::{Job, Limits};

/// How far into a page its `<meta charset>` is looked for. Many have it past the 1,024 bytes that the standard allows.
const CHARSET_WITHIN: usize = 16 << 10;
/// In characters. A page with more has something to say without its scripts.
const LONGEST_SHELL: usize = 300;
/// The ids of the elements that React, Vue, Next.js, Nuxt and Gatsby fill.
const APP_ROOTS: [&str; 5] = ["root", "app", "__next", "__nuxt", "___gatsby"];

#[derive(Serialize, Deserialize)]
pub struct ReadPage {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    /// From the header, which counts for more than the page's own word.
    charset: Option<String>,
    time: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct Page {
    pub text: String,
    /// The page is so large that this is only its start.
    pub is_cut: bool,
    /// Its scripts would make its content. The text starts with its title and description.
    pub is_shell: bool,
    /// The charset that it was read in, if some of the text is not valid in that.
    pub invalid_in: Option<String>,
}

impl ReadPage {
    pub fn new(bytes: &[u8], charset: Option<&'static Encoding>, time: Duration) -> Self {
        // More than is read in any charset, which tells the reader that there is more.
        let bytes = bytes[..bytes.len().min(3 * LARGEST_PAGE)].to_vec();
        Self { bytes, charset: charset.map(|it| it.name().into()), time }
    }
}

impl Job for ReadPage {
    type Answer = Page;

    fn limits(&self) -> Limits {
        Limits { time: self.time, ..Limits::seconds(0) }
    }

    fn work(self) -> Result<Page, String> {
        let in_header = self.charset.and_then(|name| Encoding::for_label(name.as_bytes()));
        let (html, charset, has_errors) =
            in_header.or_else(|| own_charset(&self.bytes)).unwrap_or(UTF_8).decode(&self.bytes);
        let (dom, is_cut) = parsed(&html, parsing_deadline(self.time))?;
        streamed::assemble(&dom.document);
        let text = laid_out(&dom, Tables::HoldData)?;
        let is_shell = is_shell(&dom.document, text.trim());
        let text = if is_shell { summary(&dom.document)? + &text } else { text };
        let invalid_in = (has_errors && text.contains('\u{fffd}')).then(|| charset.name().into());
        Ok(Page { text, is_cut, is_shell, invalid_in })
    }
}

/// The parser stops to report a `<meta>` that names one.
fn own_charset(bytes: &[u8]) -> Option<&'static Encoding> {
    let parser = parse_document(RcDom::default(), ParseOpts::default());
    parser
        .input_buffer
        .push_back(String::from_utf8_lossy(&bytes[..bytes.len().min(CHARSET_WITHIN)]).into_owned().into());
    loop {
        match parser.tokenizer.feed(&parser.input_buffer) {
            // A page whose `<meta>` could be read this way is not in UTF-16, whatever it says.
            TokenizerResult::EncodingIndicator(label) => {
                return Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding);
            }
            TokenizerResult::Script(_) => {}
            TokenizerResult::Done => return None,
        }
    }
}

fn is_shell(root: &Handle, text: &str) -> bool {
    if text.chars().count() > LONGEST_SHELL || !descendants(root).any(|node| is_code(&node)) {
        return false;
    }
    let is_empty_root = |node: Handle| {
        attribute(&node, "id").is_some_and(|id| APP_ROOTS.contains(&id.as_str()))
            && node.children.borrow().iter().all(|child| tag(child).is_empty())
    };
    let text = text.to_lowercase();
    let is_waiting =
        text.split(|c: char| !c.is_ascii_alphabetic()).any(|word| matches!(word, "loading" | "javascript"));
    text.is_empty() || is_waiting || descendants(root).any(is_empty_root)
}

fn is_code(node: &Handle) -> bool {
    tag(node) == "script" && attribute(node, "type").is_none_or(|kind| !kind.ends_with("json"))
}

/// The title and the description, a line for each.
fn summary(root: &Handle) -> Result<String, String> {
    // The layout passes over the head, so the title's text becomes a page of its own.
    let title = RcDom::default();
    if let Some(found) = descendants(root).find(|node| tag(node) == "title") {
        title.document.children.swap(&found.children);
    }
    let is_description = |node: &Handle| {
        let name = attribute(node, "name").or_else(|| attribute(node, "property")).unwrap_or_default();
        tag(node) == "meta" && name.trim_start_matches("og:").eq_ignore_ascii_case("description")
    };
    let description = descendants(root).filter(is_description).find_map(|node| attribute(&node, "content"));
    let title =
        if title.document.children.borrow().is_empty() { None } else { Some(laid_out(&title, Tables::HoldData)?) };
    Ok([title, description].into_iter().flatten().map(|line| format!("{}\n", line.trim())).collect())
}
