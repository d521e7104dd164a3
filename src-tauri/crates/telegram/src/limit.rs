//! The form's limit on refunds. As in a rule, an amount is for one currency.

use rust_decimal::Decimal;
use salver_core::currency::{ANY_CURRENCY, NO_CURRENCY};
use salver_core::{Error, Result};

use crate::Telegram;

pub struct Limit {
    pub amount: Option<Decimal>,
    pub currency: Option<String>,
    /// The currencies of the owner's orders, as far as Salver has seen them.
    in_use: Vec<String>,
}

impl Telegram {
    pub async fn read_limit(&self, amount: Option<&str>, currency: Option<&str>) -> Result<Limit> {
        let mut in_use = Vec::new();
        for listed in self.state.catalog.get().map(|catalog| catalog.servers()).unwrap_or_default() {
            in_use.extend(listed.server.currencies().await.unwrap_or_default().codes);
        }
        let amount = amount.map(read_amount).transpose()?;
        let currency = currency.map(|typed| read_currency(typed, &in_use)).transpose()?;
        Ok(Limit { amount, currency, in_use })
    }
}

impl Limit {
    /// The currency to store. An amount that names none gets the one that all orders have.
    pub fn settled_currency(&self) -> Result<Option<String>> {
        match (self.amount, &self.currency, self.in_use.as_slice()) {
            (Some(_), None, [only]) => Ok(Some(only.clone())),
            (Some(_), None, _) => {
                Err(Error::invalid(format!("Say which currency the limit is in. {}", self.choices())))
            }
            _ => Ok(self.currency.clone()),
        }
    }

    /// Why the limit may silently send no refund.
    pub fn doubt(&self) -> Option<String> {
        let cause = match &self.currency {
            Some(code) if !self.in_use.is_empty() && !self.in_use.contains(code) => {
                format!("Only refunds in the currency {code} go, and Salver has seen no such order.")
            }
            None if self.amount.is_some() && self.in_use.iter().any(|code| code != NO_CURRENCY) => {
                "The limit names no currency. Until it does, no refund that has one goes.".to_owned()
            }
            _ => return None,
        };
        Some(format!("{cause} {}", self.choices()))
    }

    fn choices(&self) -> String {
        if self.in_use.is_empty() {
            return format!("Give a code such as USD, or {NO_CURRENCY} for orders that name no currency.");
        }
        format!("Your orders have: {}.", self.in_use.join(", "))
    }
}

fn read_amount(typed: &str) -> Result<Decimal> {
    Decimal::from_str_exact(typed.trim()).ok().filter(Decimal::is_sign_positive).ok_or_else(|| {
        Error::invalid(format!("\"{typed}\" is not an amount. Write only digits and a point, as in 1285.12."))
    })
}

fn read_currency(typed: &str, in_use: &[String]) -> Result<String> {
    let code = typed.trim().to_uppercase();
    let is_code = code.len() == 3 && code.bytes().all(|letter| letter.is_ascii_uppercase());
    if code.eq_ignore_ascii_case(NO_CURRENCY) {
        Ok(NO_CURRENCY.to_owned())
    } else if (is_code && !code.eq_ignore_ascii_case(ANY_CURRENCY)) || in_use.contains(&code) {
        Ok(code)
    } else {
        Err(Error::invalid(format!("\"{typed}\" is not a currency's code, such as USD.")))
    }
}
