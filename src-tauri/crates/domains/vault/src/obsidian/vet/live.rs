//! Finds what a file makes its viewer load or run. Viewers differ on broken Markdown and HTML, so this reads more
//! loosely than any of them: a false alarm only asks the owner, while a missed case can leak data.

use std::collections::HashSet;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;
use salver_core::settings::Values;
use serde_json::Value;

use super::code::{self, pattern};
use super::{fields, pieces, query, stray};
use crate::obsidian::files::version;
use crate::obsidian::note::frontmatter;
use salver_remote::allow::is_allowed;

/// Without one of these, a note is not parsed at all.
static MAY_BE_LIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"!\[|[<`]|~~~|//|::|(?:\t|  )\$?="));
static BRACKETS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\\.|!\[|\[|\]"));
static DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\[((?:\\.|[^\[\]\\])+)\]:[\s>]*(?:<([^<>\n]*)>|(\S+))"));
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern("<[[:alpha:]]"));
static FOLLOWS_HREF: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<(?:\w+:)?(?:link|image|use|feimage|base)\b"));
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)[\s"'/:](src|\w*srcset|poster|data|background|href|style|fill|filter|mask|cursor|stroke)\s*=\s*"#)
});
static SCRIPT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?is)<(?:\w+:)?script\b.*?(?:</(?:\w+:)?script\b|\z)"));
static ACTIVE_HTML: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?is)<meta\b[^<]*?refresh[^>]*"#,
        r#"|<[a-z](?:"[^"]*"|'[^']*'|[^<>])*?[\s"'/](?:on[a-z]{3,}|srcdoc)\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]*)"#,
    ))
});
static STYLE_SHEET: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?is)<style\b.*?(?:</style\s*>|\z)"));
/// A backslash or an entity can spell any of the others.
static STYLE_LOADS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)url\(\s*["']?\s*[^#\s"']|@import|image-set\(|\\|&#|&[a-z]+;"#));
static SCHEME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\A(?:[a-z][a-z0-9+.-]*(?::|\\:|&#|&\w+;)|[/\\][/\\&]|[\\&])"));
static ON_THIS_MACHINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\A(?:data:(?:image/(?:png|jpe?g|gif|webp|avif)|audio|video)|app:|file:///[^/\\&]|[a-z]:[/\\][^/\\])")
});
static PLAIN_HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\Ahttps?://[\w.:\[\]-]+(?:[/?#]|\z)"));

/// Addresses and labels that overlap more than this, or more scripts than this, would take too long to tell apart.
const MOST_READINGS: usize = 8;
const MOST_SCRIPTS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Live {
    /// An address as it is written, or a style that holds one.
    Load(String),
    Script(String),
    /// A Dataview query that computes a text. Whether that can be a picture may depend on the vault's fields.
    Query(String),
    /// A field's value that some query could make a part of a picture.
    Piece(String),
}

impl Live {
    /// Normalises a script, so that it compares equal inside a quote or a list, and with any line ending.
    pub(super) fn script(code: &str) -> Self {
        Self::Script(unindented(code))
    }

    /// A script that lacks its closing `end` does not run, so only its first line is taken.
    pub(super) fn ending_in(end: &str, code: &str) -> Self {
        let is_whole = code.to_ascii_lowercase().ends_with(end);
        Self::script(if is_whole { code } else { code.lines().next().unwrap_or_default() })
    }

    /// Returns `None` for a query that computes no text. A query compares equal inside and outside a callout.
    pub(super) fn query(written: &str) -> Option<Self> {
        let lines = written.lines().map(|line| line.trim_start_matches(['>', ' ', '\t', '\u{feff}']));
        let query = unindented(&lines.collect::<Vec<_>>().join("\n"));
        (!query::columns(&query).is_empty()).then_some(Self::Query(query))
    }

    pub(super) fn as_query(&self) -> Option<&str> {
        if let Self::Query(query) = self { Some(query) } else { None }
    }

    pub(super) fn load(address: &str) -> Option<Self> {
        // As a browser reads it.
        let bare = address.trim_matches(|c: char| c <= ' ').replace(['\t', '\r', '\n'], "");
        (SCHEME.is_match(&bare) && !ON_THIS_MACHINE.is_match(&bare)).then_some(Self::Load(bare))
    }

    pub(super) fn text(&self) -> &str {
        let (Self::Load(text) | Self::Script(text) | Self::Query(text) | Self::Piece(text)) = self;
        text
    }

    pub(super) fn is_allowed(&self, settings: &Values) -> bool {
        matches!(self, Self::Load(address) if PLAIN_HOST.is_match(address) && is_allowed(settings, address))
    }
}

fn unindented(code: &str) -> String {
    code.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

pub(super) fn extension(name: &str) -> String {
    name.rsplit('.').next().unwrap_or_default().to_lowercase()
}

/// Finds all that a file loads or runs. The extension of `name` decides how it is read.
pub(super) fn parts(name: &str, bytes: &[u8]) -> HashSet<Live> {
    let (text, mut found) = (|| String::from_utf8_lossy(bytes), HashSet::new());
    match extension(name).as_str() {
        _ if bytes.is_empty() => {}
        "md" | "markdown" | "mdx" => in_note(&text(), &mut found),
        "html" | "htm" | "xhtml" | "svg" => in_html(&text(), &mut found),
        "canvas" => match serde_json::from_str(text().trim_start_matches('\u{feff}')) {
            Ok(canvas) => in_canvas(&canvas, &mut found),
            // JavaScript reads more than this does: a lone surrogate, a huge number, and any depth.
            Err(_) => found.extend(text().contains('{').then(|| tangled(&text()))),
        },
        "base" => found.extend((!code::is_plain_base(&text())).then(|| Live::script(&text()))),
        // Templater and Dataview run these by name.
        "js" | "jsx" | "mjs" | "cjs" => found.extend([Live::script(&text())]),
        "css" => found.extend(in_style(&text())),
        _ => {}
    }
    found
}

fn in_note(note: &str, found: &mut HashSet<Live>) {
    if !MAY_BE_LIVE.is_match(note) && frontmatter::find(note).is_none() {
        return;
    }
    let shown = code::sift(note, found);
    in_markdown(&shown, found);
    in_html(&shown, found);
    found.extend(fields::in_prose(&shown));
    // A query shows a field's value by itself, without the code or the backslash that stands around it here.
    for (_, value) in pieces::inline_fields(note) {
        let value = if value.contains('"') { value.replace("\\\\", "\\") } else { value.to_owned() };
        in_markdown(&value, found);
        in_html(&value, found);
        found.extend(stray::scripts(&value).into_iter().chain(stray::queries(&value)));
    }
    let Ok(properties) = frontmatter::read(note) else {
        return found.extend(fields::in_settings(&note[..frontmatter::body_start(note)]));
    };
    // Queries and Bases show properties, and YAML has escapes of its own.
    for (name, value) in properties {
        for text in texts(&value) {
            found.extend(fields::picture(&name, text));
            match name.as_str() {
                "TQ_extra_instructions" => found.extend(code::in_tasks_query(text)),
                "excalidraw-onload-script" => found.extend([Live::script(text)]),
                _ => {}
            }
            let shown = if MAY_BE_LIVE.is_match(text) { code::sift(text, found) } else { continue };
            in_markdown(&shown, found);
            in_html(&shown, found);
        }
    }
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

fn in_canvas(canvas: &Value, found: &mut HashSet<Live>) {
    for node in canvas["nodes"].as_array().into_iter().flatten() {
        found.extend(["url", "background"].iter().filter_map(|field| Live::load(node[field].as_str()?)));
        in_note(node["text"].as_str().unwrap_or_default(), found);
    }
}

fn in_markdown(text: &str, found: &mut HashSet<Live>) {
    if !text.contains("![") {
        return;
    }
    let label = |written: &str| written.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let (mut open, mut labels, mut addresses, mut read) = (Vec::new(), HashSet::new(), Vec::new(), 0);
    for mark in BRACKETS.find_iter(text).filter(|mark| !mark.as_str().starts_with('\\')) {
        if mark.as_str() != "]" {
            open.push((mark.end(), mark.as_str() == "!["));
        } else if let Some((start, true)) = open.pop() {
            let (shown, rest) = (&text[start..mark.start()], &text[mark.end()..]);
            let address = rest.strip_prefix('(').map(destination);
            let reference = rest.strip_prefix('[').and_then(|rest| rest.split(['[', ']']).next());
            read += shown.len() + address.map_or(0, str::len);
            if read > MOST_READINGS * text.len() {
                return found.extend([tangled(text)]);
            }
            labels.extend(reference.into_iter().chain([shown]).map(label));
            addresses.extend(address.map(|address| address.split(" \"").next().unwrap_or(address).to_owned()));
        }
    }
    let used = DEFINITION.captures_iter(text).filter(|definition| labels.contains(&label(&definition[1])));
    addresses.extend(used.filter_map(|definition| Some(definition.get(2).or(definition.get(3))?.as_str().to_owned())));
    // What CommonMark finds counts too: it lets code and tags hide a bracket.
    addresses.extend(Parser::new(text).filter_map(|event| match event {
        Event::Start(Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    }));
    // Shown as a picture, even an SVG loads nothing.
    found.extend(addresses.iter().filter(|it| !it.starts_with("data:image/")).filter_map(|it| Live::load(it)));
}

/// Returns a link's destination, with any title. `rest` starts after the opening bracket.
fn destination(rest: &str) -> &str {
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '>');
    if let Some(bracketed) = rest.strip_prefix('<') {
        return bracketed.split(['>', '\n']).next().unwrap_or_default();
    }
    let mut depth = 0;
    let ends = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth < 0 || c == '\n'
    };
    rest.split(ends).next().unwrap_or_default()
}

fn in_html(text: &str, found: &mut HashSet<Live>) {
    let Some(text) = TAG.find(text).map(|first| &text[first.start()..]) else { return };
    let scripts: Vec<_> = ACTIVE_HTML.find_iter(text).take(MOST_SCRIPTS).map(|it| Live::script(it.as_str())).collect();
    found.extend((scripts.len() == MOST_SCRIPTS).then(|| tangled(text)).into_iter().chain(scripts));
    found.extend(SCRIPT.find_iter(text).map(|script| Live::ending_in("script", script.as_str())));
    found.extend(STYLE_SHEET.find_iter(text).filter_map(|sheet| in_style(sheet.as_str())));
    let (follows_href, mut read) = (FOLLOWS_HREF.is_match(text), 0);
    for attribute in ATTRIBUTE.captures_iter(text) {
        let rest = &text[attribute.get_match().end()..];
        let value = match rest.chars().next() {
            Some(quote @ ('"' | '\'')) => rest[1..].split(quote).next(),
            _ => rest.split([' ', '\t', '\r', '\n', '>']).next(),
        };
        let value = value.unwrap_or_default();
        read += value.len();
        if read > MOST_READINGS * text.len() {
            return found.extend([tangled(text)]);
        }
        match attribute[1].to_lowercase().as_str() {
            "href" if !follows_href => {}
            "src" | "poster" | "data" | "background" | "href" => found.extend(Live::load(value)),
            name if name.ends_with("srcset") => {
                found.extend(value.split_whitespace().flat_map(after_each_comma).filter_map(Live::load));
            }
            _ => found.extend(in_style(value)),
        }
    }
}

/// A comma may part two addresses, or be part of one.
fn after_each_comma(list: &str) -> impl Iterator<Item = &str> {
    std::iter::once(list).chain(list.split(',').skip(1))
}

fn in_style(style: &str) -> Option<Live> {
    STYLE_LOADS.is_match(&style.replace("&quot;", "\"")).then(|| Live::Load(style.trim().to_owned()))
}

/// Stands for markup that cannot be checked. It includes the text's version, so every edit makes it count as new.
fn tangled(text: &str) -> Live {
    Live::Load(format!("whatever is in markup that is too tangled to check ({})", version(text.as_bytes())))
}
