//! Why a refund is made, as a code by which refunds can be counted.

use std::fmt;
use std::str::FromStr;

use salver_core::db::variant_name;
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::order::in_any_case;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReasonCode {
    Damaged,
    Defective,
    WrongItem,
    NotAsDescribed,
    NotReceived,
    Late,
    ChangedMind,
    Duplicate,
    Fraud,
    Goodwill,
    Other,
}

impl ReasonCode {
    /// As a person reads it, such as "Wrong item".
    pub fn words(self) -> String {
        let name = self.to_string().replace('_', " ");
        let (first, rest) = name.split_at(1);
        format!("{first}{}", rest.to_lowercase())
    }
}

impl fmt::Display for ReasonCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&variant_name(self))
    }
}

impl FromStr for ReasonCode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        in_any_case(&text.trim().replace([' ', '-'], "_")).ok_or_else(|| {
            Error::invalid(format!(
                "\"{text}\" is not a reason code. Use DAMAGED, DEFECTIVE, WRONG_ITEM, NOT_AS_DESCRIBED, NOT_RECEIVED, \
                 LATE, CHANGED_MIND, DUPLICATE, FRAUD, GOODWILL or OTHER."
            ))
        })
    }
}
