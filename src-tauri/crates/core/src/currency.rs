//! Which currencies a server's amounts are in.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Error, Result};

/// Stands for the currency of an amount that names none.
pub const NO_CURRENCY: &str = "none";
/// Every currency, at its face value. A rule that allows cannot have it.
pub const ANY_CURRENCY: &str = "any";
/// The currencies of a server's records, leaving out samples.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Currencies {
    /// Each is a code in capitals, or "none".
    pub codes: Vec<String>,
    /// False when there are no records yet, or when Salver has seen only some of them.
    pub is_complete: bool,
    /// The server has sample records and no others.
    pub only_samples: bool,
}

impl Currencies {
    /// A misspelt currency would match nothing, and leave open what the rule was meant to refuse.
    pub(crate) fn ensure_plausible(&self, code: &str) -> Result<()> {
        let is_code = code.len() == 3 && code.bytes().all(|letter| letter.is_ascii_uppercase());
        if is_code || [NO_CURRENCY, ANY_CURRENCY].contains(&code) || self.codes.iter().any(|known| known == code) {
            return Ok(());
        }
        Err(Error::invalid(format!("\"{code}\" is not a currency's code, such as USD. {}", self.in_words())))
    }

    pub(crate) fn in_words(&self) -> String {
        let named = |code: &String| if code == NO_CURRENCY { "none (no currency)".to_owned() } else { code.clone() };
        let codes = self.codes.iter().map(named).collect::<Vec<_>>().join(", ");
        match (self.is_complete, codes.is_empty()) {
            (true, _) => format!("The choices are {codes}."),
            (false, true) => "Salver does not know yet which are in use.".into(),
            (false, false) => format!("Salver has seen {codes}, and there may be others."),
        }
    }
}

/// Turns a currency as people type it into its stored form.
pub(crate) fn normalized_code(typed: &str) -> String {
    let word = [NO_CURRENCY, ANY_CURRENCY].into_iter().find(|word| typed.trim().eq_ignore_ascii_case(word));
    word.map_or_else(|| typed.trim().to_uppercase(), str::to_owned)
}
