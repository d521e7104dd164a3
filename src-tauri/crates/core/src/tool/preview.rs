//! What a change will do, in a form that the window and the command line can both show.

use std::fmt::Display;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Diff;
use crate::clock::Millis;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Block {
    Text {
        label: String,
        value: String,
    },
    Money {
        label: String,
        #[ts(type = "string")]
        amount: Decimal,
        currency: Option<String>,
    },
    Change {
        label: String,
        from: String,
        to: String,
    },
    Time {
        label: String,
        at: Millis,
    },
    /// Things that are counted and priced, such as the items of a refund.
    Lines {
        label: String,
        lines: Vec<PreviewLine>,
        currency: Option<String>,
    },
    Diff(Diff),
    Mail(Box<MailPreview>),
    /// Something to check before approving.
    Warning {
        text: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PreviewLine {
    pub name: String,
    /// A short code beside the name, such as a SKU.
    pub code: Option<String>,
    pub quantity: u32,
    /// How many there are in all.
    pub out_of: u32,
    /// For all of `quantity`.
    #[ts(type = "string | null")]
    pub amount: Option<Decimal>,
}

/// A message as its recipients will get it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct MailPreview {
    pub from: String,
    pub to: Vec<String>,
    pub cc: Vec<String>,
    pub bcc: Vec<String>,
    pub subject: String,
    pub text: String,
    pub html: Option<String>,
    pub attachments: Vec<Enclosure>,
}

/// An export that goes along with a change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Enclosure {
    pub id: String,
    pub name: String,
    pub media_type: String,
    pub size: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// What will be done: "Refund 399.00".
    pub title: String,
    /// What it will be done to, in one line: "张伟 · SO20261027001".
    pub subject: String,
    pub blocks: Vec<Block>,
    /// Making the change pays someone, which the card says again beside its Approve button.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub moves_money: bool,
}

impl Preview {
    pub fn new(title: impl Into<String>, subject: impl Into<String>) -> Self {
        Self { title: title.into(), subject: subject.into(), blocks: Vec::new(), moves_money: false }
    }

    pub fn text(self, label: &str, value: impl Display) -> Self {
        self.with(Block::Text { label: label.into(), value: value.to_string() })
    }

    pub fn money(self, label: &str, amount: Decimal, currency: Option<String>) -> Self {
        self.with(Block::Money { label: label.into(), amount, currency })
    }

    pub fn change(self, label: &str, from: impl Display, to: impl Display) -> Self {
        self.with(Block::Change { label: label.into(), from: from.to_string(), to: to.to_string() })
    }

    pub fn time(self, label: &str, at: Millis) -> Self {
        self.with(Block::Time { label: label.into(), at })
    }

    pub fn diff(self, label: &str, before: &str, after: &str) -> Self {
        self.with(Block::Diff(Diff::between(label, before, after)))
    }

    pub fn warning(self, text: impl Into<String>) -> Self {
        self.with(Block::Warning { text: text.into() })
    }

    pub fn with(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }

    /// Title and subject on one line.
    pub fn headline(&self) -> String {
        if self.subject.is_empty() { self.title.clone() } else { format!("{} · {}", self.title, self.subject) }
    }
}
