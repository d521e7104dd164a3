//! What a tool answers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Result;

/// Binary `data` is base64.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Content {
    Text {
        text: String,
    },
    Image {
        data: String,
        media_type: String,
    },
    Audio {
        data: String,
        media_type: String,
    },
    TextResource {
        uri: String,
        media_type: String,
        text: String,
    },
    BinaryResource {
        uri: String,
        media_type: String,
        data: String,
    },
    /// Only prompts use this, for a message of the assistant's. Every other part is a message of the user's.
    Reply {
        part: Box<Content>,
    },
}

impl Content {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    pub fn image(bytes: &[u8], media_type: &str) -> Self {
        Self::Image { data: STANDARD.encode(bytes), media_type: media_type.to_owned() }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text { text } | Self::TextResource { text, .. } => Some(text),
            Self::Reply { part } => part.as_text(),
            Self::Image { .. } | Self::Audio { .. } | Self::BinaryResource { .. } => None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    pub content: Vec<Content>,
    /// The tool found nothing, so the answer holds no outside text, whatever the tool's traits say.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub is_empty: bool,
}

impl Output {
    pub fn of(content: Vec<Content>) -> Self {
        Self { content, is_empty: false }
    }

    /// A tool that returns outside text says with this when it found none.
    pub fn empty_if(self, is_empty: bool) -> Self {
        Self { is_empty, ..self }
    }

    /// Compact JSON. It stays text from here on, so that a number such as 399.00 keeps its scale.
    pub fn json(value: &impl Serialize) -> Result<Self> {
        Ok(Self::text(serde_json::to_string(value)?))
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::of(vec![Content::text(text)])
    }

    /// Adds these fields at the start of a JSON answer. They are spliced in as text, because parsing would turn 399.00
    /// into 399.0.
    pub(crate) fn with_fields(mut self, fields: &serde_json::Value) -> Self {
        let mark = fields.to_string();
        match self.content.first_mut() {
            Some(Content::Text { text }) if text.starts_with("{\"") => {
                text.replace_range(..1, &format!("{},", &mark[..mark.len() - 1]));
            }
            _ => self.content.push(Content::text(mark)),
        }
        self
    }

    /// All of its text.
    pub fn to_text(&self) -> String {
        self.content.iter().filter_map(Content::as_text).collect::<Vec<_>>().join("\n")
    }
}
