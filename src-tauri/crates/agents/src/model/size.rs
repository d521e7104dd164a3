//! How many tokens a conversation has, estimated without the model's tokeniser.

use serde_json::Value;

/// Servers charge from a few hundred tokens to nearly 5,000 for a picture.
const PICTURE: u64 = 2000;
/// For the marks that a server puts around a block.
const FRAME: u64 = 6;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Size {
    pub likely: u64,
    /// No tokeniser counts fewer.
    pub least: u64,
    /// The part of `least` that is the prompt and the tools, which even a server that drops messages keeps.
    pub least_kept: u64,
    /// The part of `likely` that is the tools, which some chat templates leave out of later turns.
    pub tools: u64,
    pub pictures: u64,
}

impl Size {
    /// `conversation` has the `system`, `tools` and `messages` of the Messages API.
    pub fn of(conversation: &Value) -> Self {
        let mut size = Self::default();
        for tool in items(&conversation["tools"]) {
            size.likely += likely_tokens(&tool.to_string());
            size.least += least_tokens(tool["description"].as_str().unwrap_or_default());
        }
        size.tools = size.likely;
        items(&conversation["system"]).for_each(|block| size.add(block));
        size.least_kept = size.least;
        items(&conversation["messages"]).flat_map(|it| items(&it["content"])).for_each(|block| size.add(block));
        size
    }

    pub fn of_block(block: &Value) -> Self {
        let mut size = Self::default();
        size.add(block);
        size
    }

    /// No tokeniser counts more.
    pub fn most(&self) -> u64 {
        self.likely * 3 + 1500
    }

    fn add(&mut self, block: &Value) {
        let text = |field: &str| block[field].as_str().unwrap_or_default();
        self.likely += FRAME;
        match text("type") {
            "text" => {
                self.likely += likely_tokens(text("text"));
                self.least += least_tokens(text("text"));
            }
            "thinking" => self.likely += likely_tokens(text("thinking")),
            "tool_use" => self.likely += likely_tokens(text("name")) + likely_tokens(&block["input"].to_string()),
            "tool_result" => items(&block["content"]).for_each(|part| self.add(part)),
            "image" => {
                self.likely += PICTURE;
                self.pictures += 1;
            }
            _ => {}
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// In hundredths of a token. A count of bytes would be far too low for ids, amounts and JSON.
fn weight(character: char) -> u64 {
    match character {
        'a'..='z' | 'A'..='Z' => 24,
        '0'..='9' => 80,
        ' ' => 10,
        '\0'..='\x7f' => 55,
        '\u{80}'..='\u{7ff}' => 50,
        _ => 100,
    }
}

pub(crate) fn likely_tokens(text: &str) -> u64 {
    text.chars().map(weight).sum::<u64>().div_ceil(100)
}

/// The longest start of `text` that is likely to be within `tokens`.
pub(crate) fn start_within(text: &str, tokens: u64) -> &str {
    let mut used = 0;
    let end = text.find(|character| {
        used += weight(character);
        used > tokens * 100
    });
    &text[..end.unwrap_or(text.len())]
}

/// Tokenisers split at words, so each word is a token at least. The margin is for the few that join common ones.
fn least_tokens(text: &str) -> u64 {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    // Chinese and Japanese have no spaces, and a token holds a few of their characters at most.
    let tokens = words.map(|word| (word.chars().filter(|c| c.len_utf8() > 2).count() as u64 / 5).max(1));
    tokens.sum::<u64>() * 4 / 5
}

#[test]
fn a_text_is_cut_between_characters_and_by_what_it_holds() {
    assert_eq!(start_within("订单已退款", 2), "订单");
    assert_eq!(start_within("tea", 2), "tea");
    assert!(likely_tokens(r#"{"id":"SO20261027001"}"#) > 2 * likely_tokens("the tea was sent today"));
    assert_eq!([least_tokens(&"-".repeat(9000)), least_tokens(&"tea ".repeat(10))], [0, 8]);
}
