//! Scripts and queries that CommonMark does not find, as in HTML, in a property or in a plugin's block.
//!
//! Each reaches to where it surely ends, so that what is written after it does not make it a new script.

use std::sync::LazyLock;

use regex::Regex;

use super::code::{RUN, pattern};
use super::live::Live;

static START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"(?i)(?<fence>`{{3,}}|~{{3,}})\s*(?:{RUN})|(?<ticks>`+)[\s\x{{feff}}]*\$=|<code[\s/>]"))
});
static START_OF_QUERY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?<fence>`{3,}|~{3,})[ \t]*dataview\b|(?<ticks>`+)[\s>\x{feff}]*="));
static TICKS: LazyLock<Regex> = LazyLock::new(|| pattern("`+"));
static END_OF_ELEMENT: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)</code>"));
/// Dataview runs an element whose text starts with `=` or `$=`, and markup or an entity can spell those.
static STARTS_PLAINLY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?i)\A<code(?:\s+[\w-]+="[^"<>]*")*>(?:\s|<span(?:\s+class="[^"<>]*")?>)*"#,
        r"(?:[^\s\p{C}$=&<\\*_~%!`\[]|\$ |&(?:lt|gt|amp|quot);|</code>)",
    ))
});

pub(super) fn scripts(text: &str) -> Vec<Live> {
    let (mut scripts, mut from) = (Vec::new(), 0);
    while let Some(found) = START.captures_at(text, from) {
        let (start, opened) = (found.get_match().start(), found.get_match().end());
        let end = if let Some(fence) = found.name("fence") {
            end_of_block(text, fence.end())
        } else if let Some(ticks) = found.name("ticks") {
            TICKS.find_iter(&text[opened..]).find(|run| run.len() == ticks.len()).map(|run| opened + run.end())
        } else if STARTS_PLAINLY.is_match(&text[start..]) {
            from = opened;
            continue;
        } else {
            END_OF_ELEMENT.find_at(text, opened).map(|tag| tag.end())
        };
        from = end.unwrap_or(text.len());
        scripts.push(Live::script(&text[start..from]));
    }
    scripts
}

pub(super) fn queries(text: &str) -> Vec<Live> {
    let (mut queries, mut from) = (Vec::new(), 0);
    while let Some(found) = START_OF_QUERY.captures_at(text, from) {
        let opened = found.get_match().end();
        let (start, end) = match (found.name("fence"), found.name("ticks")) {
            (Some(fence), _) => (opened, end_of_block(text, fence.end()).unwrap_or(text.len())),
            (None, ticks) => {
                let length = ticks.map_or(0, |ticks| ticks.len());
                let closing = TICKS.find_iter(&text[opened..]).find(|run| run.len() == length);
                (opened - "=".len(), closing.map_or(opened, |run| opened + run.end()))
            }
        };
        from = end;
        queries.extend(Live::query(text[start..end].trim_end().trim_end_matches(['`', '~'])));
    }
    queries
}

/// A fence that is indented otherwise than the first may be part of the script.
fn end_of_block(text: &str, fence_end: usize) -> Option<usize> {
    let start = text[..fence_end].rfind('\n').map_or(0, |at| at + 1);
    let opening = Some(&text[start..fence_end]).filter(|it| it.chars().all(|c| " \t>`~".contains(c)))?;
    let mut end = fence_end;
    let mut lines = text[fence_end..].split_inclusive('\n').inspect(|line| end += line.len()).skip(1);
    lines.any(|line| line.trim_end_matches([' ', '\t', '\r', '\n']) == opening).then_some(end)
}
