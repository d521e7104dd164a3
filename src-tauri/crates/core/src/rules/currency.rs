//! Which currency a rule's amounts are in, when the owner has not said.

use super::Terms;
use crate::currency::{ANY_CURRENCY, Currencies, NO_CURRENCY};
use crate::settings::Policy;
use crate::{Code, Error, Result};

impl Terms {
    /// If the amounts name no currency, gives them the one that all of the server's records have.
    pub(crate) fn with_currency_from(self, in_use: &Currencies) -> Result<Self> {
        if !self.lacks_currency() {
            return Ok(self);
        }
        let allows = self.verdict == Policy::Allow;
        let code = match in_use.codes.as_slice() {
            _ if self.samples_only => NO_CURRENCY,
            // Otherwise the rule would stop holding with the first record that names a currency.
            codes if !allows && codes.iter().all(|code| code == NO_CURRENCY) => ANY_CURRENCY,
            [only] if in_use.is_complete => only,
            _ => {
                let any = if allows { "" } else { " A rule that asks or denies can also be for any." };
                return Err(Error::new(
                    Code::CurrencyNeeded,
                    format!("Say which currency the rule is for. {}{any}", in_use.in_words()),
                ));
            }
        };
        Ok(Self { currency: Some(code.to_owned()), ..self })
    }
}
