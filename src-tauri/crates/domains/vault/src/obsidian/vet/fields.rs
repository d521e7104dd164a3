//! Properties and fields whose value a plugin or a query shows as a picture.

use std::sync::LazyLock;

use regex::Regex;

use super::code::pattern;
use super::live::Live;

const PICTURES: &str = "avatar banner cover favicon icon img logo photo pic picture poster thumb thumbnail";

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]+|[A-Z]+"));
static REMOTE: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)//|https?:"));
/// Dataview's `cover:: …`.
static INLINE: LazyLock<Regex> = LazyLock::new(|| field("::"));
static AS_IN_YAML: LazyLock<Regex> = LazyLock::new(|| field(":"));

fn field(sign: &str) -> Regex {
    pattern(&format!(r#"([A-Za-z0-9 _-]+)[*"']*{sign}[ \t]*["']?((?i:https?:|//)[^\s"']+)"#))
}

pub(super) fn picture(name: &str, value: &str) -> Option<Live> {
    let is_picture = |word: regex::Match| {
        let word = word.as_str().to_lowercase();
        let word = word.trim_end_matches('s').trim_end_matches("url");
        word.ends_with("image") || PICTURES.split(' ').any(|it| it == word)
    };
    (REMOTE.is_match(value) && WORD.find_iter(name).any(is_picture)).then(|| Live::load(value))?
}

pub(super) fn in_prose(text: &str) -> Vec<Live> {
    if text.contains("::") { pictures(&INLINE, text) } else { Vec::new() }
}

/// Finds pictures in `name: value` text. This is for a plugin's block, such as a link's card or a Mermaid diagram, and
/// for properties that do not parse.
pub(super) fn in_settings(text: &str) -> Vec<Live> {
    pictures(&AS_IN_YAML, text)
}

fn pictures(field: &Regex, text: &str) -> Vec<Live> {
    field.captures_iter(text).filter_map(|found| picture(&found[1], &found[2])).collect()
}
