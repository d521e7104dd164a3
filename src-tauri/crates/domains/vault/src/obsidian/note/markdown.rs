//! Headings, links and tags, found where Obsidian finds them.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use super::frontmatter::{self, Properties};
use super::lines;
use super::links::{self, Link};

/// Maths is not enabled, because "$5 for [[Ann]] or US$7" would be taken for a formula.
const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_FOOTNOTES);
/// The marks around a comment and around a formula.
const BLOCK_MARKS: [&str; 2] = ["%%", "$$"];

#[derive(Debug, Clone, PartialEq)]
pub struct Heading {
    pub level: usize,
    /// The heading as written, without its `#` marks.
    pub text: String,
    /// Its whole lines.
    pub lines: Range<usize>,
}

#[derive(Default)]
pub struct Structure {
    /// The links in the properties come first.
    pub links: Vec<Link>,
    /// The tags in the properties come first. Tags have no `#`, and may repeat.
    pub tags: Vec<String>,
    /// These are empty if the frontmatter is broken.
    pub properties: Properties,
    pub headings: Vec<Heading>,
}

impl Structure {
    pub fn of(text: &str) -> Self {
        let (start, properties) = (frontmatter::body_start(text), frontmatter::read(text).unwrap_or_default());
        let body = Body::parse(text, start..text.len());
        let listed = frontmatter::texts(&properties, "tags").map(|tag| tag.trim().trim_start_matches('#'));
        let mut tags: Vec<_> = listed.filter(|tag| tag_at(tag) == Some(tag)).map(str::to_owned).collect();
        let mut links = links::in_properties(text);
        let found = body.links(text);
        tags.extend(body.tags(text, &found).into_iter().map(|tag| text[tag].to_owned()));
        links.extend(found);
        Self { links, tags, properties, headings: body.headings }
    }
}

pub fn headings(text: &str) -> Vec<Heading> {
    Body::parse(text, frontmatter::body_start(text)..text.len()).headings
}

/// A stretch of Markdown. Every range is into the whole note.
pub(super) struct Body {
    range: Range<usize>,
    headings: Vec<Heading>,
    /// Code and HTML, in order.
    opaque: Vec<Range<usize>>,
    markdown_links: Vec<Link>,
}

impl Body {
    pub fn parse(text: &str, range: Range<usize>) -> Self {
        let mut body =
            Self { range: range.clone(), headings: Vec::new(), opaque: Vec::new(), markdown_links: Vec::new() };
        let shift = |part: &Range<usize>| range.start + part.start..range.start + part.end;
        let (mut events, mut depth) = (Parser::new_ext(&text[range.clone()], OPTIONS).into_offset_iter(), 0);
        for (event, part) in events.by_ref() {
            let part = shift(&part);
            match &event {
                Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                    body.headings.push(heading(text, *level as usize, part, range.start));
                }
                Event::Start(
                    Tag::Link { link_type: LinkType::Inline, dest_url, .. }
                    | Tag::Image { link_type: LinkType::Inline, dest_url, .. },
                ) => body.markdown_links.extend(links::markdown(text, part, dest_url, "](")),
                Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) | Event::Code(_) | Event::InlineHtml(_) => {
                    body.opaque.push(part)
                }
                _ => {}
            }
            depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        }
        let definitions = events.reference_definitions().iter();
        body.markdown_links
            .extend(definitions.filter_map(|(_, it)| links::markdown(text, shift(&it.span), &it.dest, "]:")));
        let blocks = BLOCK_MARKS.map(|mark| body.blocks(text, mark));
        body.headings.retain(|heading| !blocks.iter().any(|blocks| covers(blocks, heading.lines.start)));
        body
    }

    /// Finds the blocks that run from a `mark` which starts a line and is not closed on it, to the next such mark.
    /// Links and tags in them still count.
    fn blocks(&self, text: &str, mark: &str) -> Vec<Range<usize>> {
        let mut blocks: Vec<Range<usize>> = Vec::new();
        for at in self.find_all(text, mark) {
            let inside = at + mark.len();
            let opens = blocks.last().is_none_or(|last| last.end <= at)
                && text[self.range.start..at].chars().rev().take_while(|c| *c != '\n').all(char::is_whitespace);
            if opens
                && let Some(length) = text[inside..self.range.end].find(mark)
                && text[inside..inside + length].contains('\n')
            {
                blocks.push(at..inside + length + mark.len());
            }
        }
        blocks
    }

    pub fn links(&self, text: &str) -> Vec<Link> {
        let within = &text[..self.range.end];
        let (mut found, mut reached) = (Vec::new(), 0);
        for at in self.find_all(text, "[[") {
            if at >= reached {
                // In `[[[Ann]]](url)` the link starts at the second bracket.
                reached = at + within[at..].bytes().take_while(|byte| *byte == b'[').count();
                found.extend(links::wiki(within, reached - 2));
            }
        }
        // `[[Ann]](soon)` is a wikilink and a remark.
        let is_wiki =
            |link: &Link| found.binary_search_by_key(&link.whole.start, |wiki: &Link| wiki.whole.start).is_ok();
        let others: Vec<_> = self.markdown_links.iter().filter(|link| !is_wiki(link)).cloned().collect();
        found.extend(others);
        found.sort_by_key(|link| link.whole.start);
        found
    }

    /// Where each tag stands, without its `#`.
    pub fn tags(&self, text: &str, links: &[Link]) -> Vec<Range<usize>> {
        let starts_word = |at: &usize| {
            let before = text[self.range.start..*at].trim_end_matches(['*', '_', '~', '=', '>']);
            let mut back = before.chars().rev();
            let follows_escape = |c: char| c.is_ascii_punctuation() && before[..before.len() - 1].ends_with('\\');
            back.next().is_none_or(|c| c.is_whitespace() || follows_escape(c))
        };
        // Both the links and the marks come in order.
        let (mut ahead, mut linked_until) = (links.iter().peekable(), 0);
        let is_free = |at: &usize| {
            while let Some(link) = ahead.next_if(|link| link.whole.start <= *at) {
                linked_until = link.whole.end.max(linked_until);
            }
            linked_until <= *at
        };
        let starts = self.find_all(text, "#").filter(starts_word).filter(is_free);
        starts.filter_map(|at| tag_at(&text[at + 1..]).map(|tag| at + 1..at + 1 + tag.len())).collect()
    }

    /// Finds each occurrence of `mark` outside code and HTML.
    fn find_all<'a>(&'a self, text: &'a str, mark: &'a str) -> impl Iterator<Item = usize> + 'a {
        let found = memchr::memmem::find_iter(text[self.range.clone()].as_bytes(), mark);
        found.map(|at| self.range.start + at).filter(|at| !covers(&self.opaque, *at))
    }
}

/// `ranges` are in order, and do not overlap.
fn covers(ranges: &[Range<usize>], at: usize) -> bool {
    ranges[..ranges.partition_point(|range| range.start <= at)].last().is_some_and(|range| at < range.end)
}

fn heading(text: &str, level: usize, range: Range<usize>, body_start: usize) -> Heading {
    let written = text[range.clone()].trim();
    let words = match written.rsplit_once('\n') {
        Some((above_underline, _)) => above_underline,
        None => {
            let words = written.trim_start_matches('#');
            Some(words.trim_end_matches('#')).filter(|open| open.ends_with([' ', '\t'])).unwrap_or(words)
        }
    };
    let start = lines::start(text, range.start).max(body_start);
    Heading { level, text: lines::unix(words.trim()), lines: start..lines::next(text, range.start + written.len()) }
}

/// Returns the tag that `text` starts with. A number is not a tag.
pub(super) fn tag_at(text: &str) -> Option<&str> {
    let ends = |c: char| {
        c.is_whitespace()
            || c.is_ascii_punctuation() && !"_-/".contains(c)
            || matches!(c, '\u{2000}'..='\u{200c}' | '\u{200e}'..='\u{206f}' | '\u{2e00}'..='\u{2e7f}')
    };
    text.split(ends).next().filter(|tag| !tag.bytes().all(|byte| byte.is_ascii_digit()))
}
