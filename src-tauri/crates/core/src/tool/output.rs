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
    /// In a prompt only: a message of the assistant's, where the others are the user's.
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
pub struct Output {
    pub content: Vec<Content>,
}

impl Output {
    /// Compact JSON. It stays text from here on, so that a number such as 399.00 keeps its scale.
    pub fn json(value: &impl Serialize) -> Result<Self> {
        Ok(Self::text(serde_json::to_string(value)?))
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self { content: vec![Content::text(text)] }
    }

    /// Puts the fields of an object first. They are spliced as text, because parsing would turn 399.00 into 399.0.
    pub(crate) fn marked(mut self, fields: &serde_json::Value) -> Self {
        let mark = fields.to_string();
        match self.content.first_mut() {
            Some(Content::Text { text }) if text.starts_with("{\"") => {
                text.replace_range(..1, &format!("{},", &mark[..mark.len() - 1]));
            }
            _ => self.content.push(Content::text(mark)),
        }
        self
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.content.iter().all(|part| part.as_text().is_some_and(|text| ["", "[]", "{}"].contains(&text.trim())))
    }

    /// Whether it is a [`Listing`](super::Listing) with no items.
    pub(crate) fn lists_nothing(&self) -> bool {
        #[derive(Deserialize)]
        struct Listed {
            items: Vec<serde::de::IgnoredAny>,
        }
        let [Content::Text { text }] = self.content.as_slice() else { return false };
        text.starts_with('{') && serde_json::from_str(text).is_ok_and(|Listed { items }| items.is_empty())
    }

    /// All of its text.
    pub fn to_text(&self) -> String {
        self.content.iter().filter_map(Content::as_text).collect::<Vec<_>>().join("\n")
    }
}
