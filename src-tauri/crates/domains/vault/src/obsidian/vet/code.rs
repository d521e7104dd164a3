//! A note's code: what a plugin runs, and what is only shown.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use super::live::Live;
use super::{fields, stray};
use crate::obsidian::note::frontmatter;

/// Code in these languages is only displayed. Any other language may belong to a plugin that renders the block as
/// Markdown.
const ONLY_SHOWN: &str = "bash c cpp cs csharp css diff go html ini java javascript js json jsx kotlin markdown md php \
                          powershell py python rb ruby rust scss sh shell sql svelte svg swift text toml ts tsx txt \
                          typescript vue xml yaml yml zsh";
pub(super) const RUN: &str = "dataviewjs|datacore(?:js|ts)x?|js-engine|meta-bind-js-view";
/// Obsidian may end a comment, a formula, a link or a cell at these, and so not see the code that CommonMark does.
const BREAKS_OUT_OF_BLOCK: [&str; 3] = ["%%", "$$", "-->"];
const BREAKS_OUT_OF_SPAN: [&str; 7] = ["%%", "$", "[[", "]]", "|", "\n", "-->"];

static TEMPLATER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<%.*?(?:%>|\z)"));
static RUN_LANGUAGE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^(?:{RUN})")));
/// Matches one instruction of the Tasks plugin. A line that ends in a backslash goes on in the next.
static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:.*\\\r?\n)*.+"));
/// The Tasks plugin evaluates these instructions as JavaScript.
static TASKS_SCRIPT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?is)\bby[\s\\>]+function\b|\{\{.*[(=`].*\}\}"));
/// A Base is plain until it can put a picture or a tag together.
static BUILDS_MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(?:embed|image|html)\s*\("));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?s)"(?:\\.|[^"\\])*""#));
static STARTS_MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r#"!["\[]|<["[:alpha:]]"#));

pub(super) fn pattern(written: &str) -> Regex {
    Regex::new(written).expect("the tests use every pattern")
}

struct Code {
    /// The block's language, or `None` for an inline span.
    language: Option<String>,
    text: String,
    range: Range<usize>,
}

/// Adds the scripts to `found`, and returns the note with blanks in place of all that is not shown as Markdown.
pub(super) fn sift(note: &str, found: &mut HashSet<Live>) -> String {
    // Templater knows nothing of Markdown.
    found.extend(TEMPLATER.find_iter(note).map(|command| Live::ending_in("%>", command.as_str())));
    let (mut unshown, mut queries) = (Vec::new(), Vec::new());
    for code in all_in(note) {
        let runs = code.runs();
        found.extend(runs.then(|| Live::script(&code.text)));
        if code.is_query() {
            found.extend(Live::query(&code.text));
            queries.extend((!code.text.contains(['`', '~'])).then(|| code.range.clone()));
        }
        if !code.is_only_shown() {
            found.extend(fields::in_settings(&code.text));
        }
        if code.language.as_deref() == Some("tasks") || !code.is_only_shown() && code.text.contains("```tasks") {
            found.extend(in_tasks_query(&code.text));
        }
        let marks = if code.language.is_some() { &BREAKS_OUT_OF_BLOCK[..] } else { &BREAKS_OUT_OF_SPAN };
        let is_sealed = code.is_only_shown() && !marks.iter().any(|mark| code.text.contains(mark));
        unshown.extend((runs || is_sealed).then_some(code.range));
    }
    let shown = blanked(note, &unshown);
    found.extend(stray::scripts(&shown));
    unshown.extend(queries);
    unshown.sort_by_key(|range| range.start);
    found.extend(stray::queries(&blanked(note, &unshown)));
    shown
}

/// `ranges` are in order.
fn blanked(note: &str, ranges: &[Range<usize>]) -> String {
    let (mut kept, mut from) = (String::with_capacity(note.len()), 0);
    for range in ranges {
        if range.start >= from {
            kept.extend([&note[from..range.start], " "]);
            from = range.end;
        }
    }
    kept + &note[from..]
}

pub(super) fn in_tasks_query(query: &str) -> Vec<Live> {
    let scripts = INSTRUCTION.find_iter(query).map(|it| it.as_str());
    scripts.filter(|it| TASKS_SCRIPT.is_match(it)).map(Live::script).collect()
}

pub(super) fn is_plain_base(base: &str) -> bool {
    !BUILDS_MARKUP.is_match(base) && !QUOTED.find_iter(base).any(|quoted| STARTS_MARKUP.is_match(quoted.as_str()))
}

impl Code {
    fn runs(&self) -> bool {
        let (language, text) = (self.language.as_deref().unwrap_or_default(), self.trimmed());
        RUN_LANGUAGE.is_match(language) || text.starts_with("$=") || language == "base" && !is_plain_base(text)
    }

    /// Dataview takes its inline forms from blocks too.
    fn is_query(&self) -> bool {
        self.language.as_deref() == Some("dataview") || self.trimmed().starts_with('=')
    }

    /// Returns the code trimmed as JavaScript would trim it.
    fn trimmed(&self) -> &str {
        self.text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
    }

    fn is_only_shown(&self) -> bool {
        let is_listed = |language: &str| language.is_empty() || ONLY_SHOWN.split(' ').any(|it| it == language);
        self.language.as_deref().is_none_or(is_listed)
    }
}

fn all_in(note: &str) -> Vec<Code> {
    let (start, mut all, mut open) = (frontmatter::body_start(note), Vec::new(), None);
    for (event, range) in Parser::new(&note[start..]).into_offset_iter() {
        let range = start + range.start..start + range.end;
        match event {
            Event::Code(text) => all.push(Code { language: None, text: text.into_string(), range }),
            Event::Start(Tag::CodeBlock(kind)) => {
                let language = match &kind {
                    CodeBlockKind::Fenced(info) => info.split_whitespace().next().unwrap_or_default().to_lowercase(),
                    // Obsidian often takes it for part of a list.
                    CodeBlockKind::Indented => "indented".to_owned(),
                };
                open = Some(Code { language: Some(language), text: String::new(), range });
            }
            Event::Text(text) => open.iter_mut().for_each(|code| code.text.push_str(&text)),
            Event::End(TagEnd::CodeBlock) => all.extend(open.take()),
            _ => {}
        }
    }
    all
}
