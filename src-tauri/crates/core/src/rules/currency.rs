//! Which currency a rule's amounts are in, when the owner has not said.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Terms;
use crate::settings::Policy;
use crate::{Error, Result};

/// Stands for the currency of an amount that names none.
pub const NO_CURRENCY: &str = "none";
/// Every currency, at its face value. A rule that allows cannot have it.
pub const ANY_CURRENCY: &str = "any";

/// What the amounts of a server's records are in. Samples are left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Currencies {
    /// In capitals, or "none".
    pub codes: Vec<String>,
    /// False when there are no records yet, or when Salver has seen only some of them.
    pub is_complete: bool,
    /// It has samples and nothing else.
    pub only_samples: bool,
}

impl Currencies {
    /// Gives amounts that name no currency the one that all the records have.
    pub(crate) fn settle(&self, terms: Terms) -> Result<Terms> {
        if !terms.lacks_currency() {
            return Ok(terms);
        }
        let allows = terms.verdict == Policy::Allow;
        let code = match self.codes.as_slice() {
            _ if terms.samples_only => NO_CURRENCY,
            // Otherwise the rule would stop holding with the first record that names a currency.
            codes if !allows && codes.iter().all(|code| code == NO_CURRENCY) => ANY_CURRENCY,
            [only] if self.is_complete => only,
            _ => {
                let any = if allows { "" } else { " A rule that asks or denies can also be for any." };
                return Err(Error::invalid(format!("Say which currency the rule is for. {}{any}", self.in_words()))
                    .for_missing("currency"));
            }
        };
        Ok(Terms { currency: Some(code.to_owned()), ..terms })
    }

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

/// As it is stored, from how people type it.
pub(super) fn spelt(typed: &str) -> String {
    let word = [NO_CURRENCY, ANY_CURRENCY].into_iter().find(|word| typed.trim().eq_ignore_ascii_case(word));
    word.map_or_else(|| typed.trim().to_uppercase(), str::to_owned)
}
