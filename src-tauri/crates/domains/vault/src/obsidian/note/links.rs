//! A link as it is written in a note, and how to write another path in its place.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::markdown::Body;
use super::yaml::Node;
use super::{frontmatter, lines};

/// How many places are tried for a link's destination, from its end. Pictures can nest without limit.
const MOST_OPENERS: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub whole: Range<usize>,
    /// The bytes that name the file.
    pub written: Range<usize>,
    /// The file that it names. Empty for the note itself.
    pub path: String,
    /// `#Heading` or `#^block`, or nothing.
    pub part: String,
    pub is_embed: bool,
    pub is_property: bool,
    form: Form,
    /// The quotation mark around the YAML text that the link stands in, if there is one.
    quote: Option<char>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    Wiki,
    Markdown,
    /// `[text](<a b.md>)`.
    Angled,
}

impl Link {
    /// `path`, spelled to stand in place of [`Link::written`].
    pub fn spell(&self, path: &str) -> String {
        let encode = |special: &str| {
            let encoded = |c: char| if special.contains(c) { format!("%{:02X}", u32::from(c)) } else { c.to_string() };
            path.chars().map(encoded).collect::<String>()
        };
        let spelled = match self.form {
            Form::Wiki => path.to_owned(),
            Form::Markdown => encode(" %()<>\""),
            Form::Angled => encode("%<>"),
        };
        match self.quote {
            Some('\'') => spelled.replace('\'', "''"),
            Some(_) => spelled.replace('"', "\\\""),
            None => spelled,
        }
    }

    fn new(text: &str, whole: Range<usize>, written: Range<usize>, target: &str, form: Form) -> Self {
        let (path, part) = target.split_at(target.find('#').unwrap_or(target.len()));
        let (path, part, is_embed) = (path.trim().to_owned(), part.to_owned(), text[whole.start..].starts_with('!'));
        Self { whole, written, path, part, is_embed, is_property: false, form, quote: None }
    }
}

/// The wikilink whose `[[` is at `at`. No link holds another `[[`, so this looks no further than the next.
pub(super) fn wiki(text: &str, at: usize) -> Option<Link> {
    let (start, bytes) = (at + 2, text.as_bytes());
    let mut marks = memchr::memchr3_iter(b'[', b']', b'\n', &bytes[start..]).map(|offset| start + offset);
    let end = marks.find(|mark| bytes[*mark] == b'\n' || bytes.get(mark + 1) == Some(&bytes[*mark]))?;
    let inner = &text[start..end];
    if bytes[end] != b']' || inner.trim().is_empty() || text[..at].ends_with('\\') {
        return None;
    }
    // In a table the bar is written `\|`.
    let target = inner.find('|').filter(|bar| *bar > 0).map_or(inner, |bar| inner[..bar].trim_end_matches('\\'));
    let path = target.split('#').next().unwrap_or_default();
    let first = start + path.len() - path.trim_start().len();
    let whole = at - usize::from(text[..at].ends_with('!'))..start + inner.len() + 2;
    Some(Link::new(text, whole, first..first + path.trim().len(), target.trim(), Form::Wiki))
}

/// The Markdown link or definition at `whole`, if it leads into the vault. Its destination follows `opener`.
pub(super) fn markdown(text: &str, whole: Range<usize>, destination: &str, opener: &str) -> Option<Link> {
    let scheme = destination.split_once(':').map(|(scheme, _)| scheme);
    let is_scheme = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    if destination.is_empty() || destination.starts_with("//") || scheme.is_some_and(is_scheme) {
        return None;
    }
    let mut places = text[whole.clone()]
        .rmatch_indices(opener)
        .take(MOST_OPENERS)
        .map(|(at, _)| {
            let rest = text[whole.start + at + opener.len()..whole.end].trim_start();
            let (form, rest) = rest.strip_prefix('<').map_or((Form::Markdown, rest), |inside| (Form::Angled, inside));
            let length = match form {
                Form::Angled => rest.find(['#', '>']),
                _ => rest.find(|c: char| c == '#' || c.is_ascii_whitespace()),
            };
            let length = length.unwrap_or(rest.len() - usize::from(opener.ends_with('(')).min(rest.len()));
            (whole.end - rest.len()..whole.end - rest.len() + length, form)
        })
        .peekable();
    let last = places.peek()?.clone();
    // The link's text and its title can hold the opener too.
    let is_destination =
        |(written, _): &(Range<usize>, Form)| destination.split('#').next() == Some(&text[written.clone()]);
    let (written, form) = places.find(is_destination).unwrap_or(last);
    let target = percent_decode_str(destination).decode_utf8_lossy();
    Some(Link::new(text, whole, written, &target, form))
}

/// Finds the links in the frontmatter, quoted or not, and even when the YAML is broken. Links in YAML comments do not
/// count.
pub(super) fn in_properties(text: &str) -> Vec<Link> {
    let Some(range) = frontmatter::find(text).map(|found| found.yaml) else { return Vec::new() };
    let yaml = &text[range.clone()];
    if !yaml.contains("[[") && !yaml.contains("](") {
        return Vec::new();
    }
    let stretches = match Node::parse(yaml) {
        Some(root) => texts(yaml, &root),
        None => {
            let from_link = |from: usize| yaml[from..].find("[[").map(|at| from + at..lines::end(yaml, from + at));
            std::iter::successors(from_link(0), |line| from_link(line.end)).map(|line| (line, None)).collect()
        }
    };
    let mut links = Vec::new();
    for (stretch, quote) in stretches.into_iter().filter(|(stretch, _)| yaml[stretch.clone()].contains('[')) {
        let found = Body::parse(text, range.start + stretch.start..range.start + stretch.end).links(text);
        links.extend(found.into_iter().map(|link| {
            let path = match quote {
                Some('\'') => link.path.replace("''", "'"),
                Some(_) => serde_json::from_str(&format!("\"{}\"", link.path)).unwrap_or_else(|_| link.path.clone()),
                None => link.path.clone(),
            };
            Link { path, is_property: true, quote, ..link }
        }));
    }
    links.sort_by_key(|link| link.whole.start);
    links.dedup();
    links
}

/// Returns each text with its quotation mark. YAML takes an unquoted `[[Lee, Ann]]` for a list in a list, but it is
/// meant as a link.
fn texts(yaml: &str, node: &Node) -> Vec<(Range<usize>, Option<char>)> {
    let inner = yaml[node.range.clone()].strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]"));
    if node.text().is_some() || node.is_flow() && inner.is_some_and(|inner| !inner.contains(['[', ']'])) {
        return vec![(node.range.clone(), node.quote())];
    }
    node.items().iter().flat_map(|item| texts(yaml, item)).collect()
}
