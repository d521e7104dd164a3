//! The cards of a canvas. They are found in its text, so that an edit keeps every other byte.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use salver_core::Result;
use serde_json::Value;

use super::Structure;

/// Inside a JSON string every quotation mark is escaped, so this matches only real fields.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(file|background|text)"\s*:\s*("(?:[^"\\]|\\.)*")"#).expect("the pattern is valid")
});

static SHOWN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(text|label|url)"\s*:\s*("(?:[^"\\]|\\.)*")"#).expect("the pattern is valid"));

pub struct Card {
    /// The JSON string that holds `value`, with its quotation marks.
    pub written: Range<usize>,
    /// Whether `value` is Markdown. Otherwise it is the path of a file card's file, or of a group's background.
    pub is_text: bool,
    pub value: String,
}

pub fn cards(text: &str) -> impl Iterator<Item = Card> {
    FIELD.captures_iter(text).filter_map(|field| {
        let (written, is_text) = (field.get(2)?.range(), &field[1] == "text");
        let value: String = serde_json::from_str(&field[2]).ok()?;
        let names_nothing = value.is_empty() || !is_text && value.contains("://");
        (!names_nothing).then_some(Card { written, is_text, value })
    })
}

/// What a person reads on it, each with what it is: a text card, the label of a group or an arrow, or a web card.
pub fn texts(text: &str) -> impl Iterator<Item = (String, String)> {
    let mut cards = 0;
    SHOWN.captures_iter(text).filter_map(move |field| {
        cards += usize::from(&field[1] == "text");
        let label = match &field[1] {
            "text" => format!("Card {cards}"),
            "label" => "Label".to_owned(),
            _ => "Web card".to_owned(),
        };
        Some((label, serde_json::from_str(&field[2]).ok()?))
    })
}

/// The files that its file cards and the links in its text cards name, as written and in order.
pub fn link_paths(text: &str) -> Vec<String> {
    let named = |card: Card| match card.is_text {
        true => Structure::of(&card.value).links.into_iter().map(|link| link.path).collect(),
        false => vec![card.value],
    };
    cards(text).flat_map(named).filter(|path| !path.is_empty()).collect()
}

/// Puts what `change` returns in place of each card's value. It also returns how many things it changed, and those
/// counts are added up.
pub fn edit(text: &str, mut change: impl FnMut(&Card) -> Result<(String, usize)>) -> Result<(String, usize)> {
    let (mut edited, mut copied, mut total) = (String::new(), 0, 0);
    for card in cards(text) {
        let (value, count) = change(&card)?;
        if count > 0 {
            edited.extend([&text[copied..card.written.start], &Value::from(value).to_string()]);
            (copied, total) = (card.written.end, total + count);
        }
    }
    Ok((edited + &text[copied..], total))
}

#[test]
fn file_cards_backgrounds_and_text_cards_name_files() {
    let canvas = r##"{"nodes":[
        {"type":"file","file":"People/L\u00e9.md","subpath":"#Calls"},
        {"type":"group","label":"[[No]]","background":"sky.png"},
        {"type":"text","text":"[[Ann|her]] `[[Code]]` [[#Here]]\n![](a%20b.png) \"file\": \"No.md\""},
        {"type":"link","url":"https://example.test"}]}"##;
    assert_eq!(link_paths(canvas), ["People/Lé.md", "sky.png", "Ann", "a b.png"]);
}
