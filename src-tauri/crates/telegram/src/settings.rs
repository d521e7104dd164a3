//! `[telegram]` in the settings, and which cards it lets go to the phone.

use std::path::PathBuf;

use reqwest::Url;
use rust_decimal::Decimal;
use salver_core::currency::NO_CURRENCY;
use salver_core::secrets::SecretRef;
use salver_core::tool::Fact;
use salver_core::{Error, Result};
use salver_remote::private_url;
use serde::Deserialize;

const TELEGRAM: &str = "https://api.telegram.org";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    pub token: SecretRef,
    pub base_url: Option<String>,
    pub ca_file: Option<PathBuf>,
    /// The servers whose cards all go. Without it, only refunds do.
    pub servers: Option<Vec<String>>,
    pub max_amount: Option<Decimal>,
    pub currency: Option<String>,
    #[serde(default)]
    pub notifications: bool,
}

impl Section {
    pub fn base(&self) -> Result<Url> {
        base_of(self.base_url.as_deref())
    }

    /// The only currency whose refunds go. A limit never holds at face value in all of them, since 5,000 yen and 5,000
    /// dinars are far apart.
    pub fn only_currency(&self) -> Option<&str> {
        self.currency.as_deref().map(str::trim).or(self.max_amount.map(|_| NO_CURRENCY))
    }

    /// Whether a card with these facts goes to the phone. Only a refund has an amount.
    pub fn sends(&self, server: &str, facts: &[Fact]) -> bool {
        let amounts = || {
            facts.iter().filter_map(|fact| match fact {
                Fact::Amount { amount, currency } => Some((*amount, currency.as_deref().unwrap_or(NO_CURRENCY))),
                _ => None,
            })
        };
        let is_chosen = match &self.servers {
            Some(servers) => servers.iter().any(|chosen| chosen == server),
            None => amounts().next().is_some(),
        };
        let is_within_limits = |(amount, currency): (Decimal, &str)| {
            self.max_amount.is_none_or(|most| amount <= most)
                && self.only_currency().is_none_or(|only| only.eq_ignore_ascii_case(currency))
        };
        is_chosen && amounts().all(is_within_limits)
    }
}

/// Libraries differ in whether their base address ends in `/bot`, so both are taken.
pub fn base_of(written: Option<&str>) -> Result<Url> {
    let written = written.unwrap_or(TELEGRAM).trim().trim_end_matches('/');
    let url = private_url(written.strip_suffix("/bot").unwrap_or(written))?;
    if url.path().contains(':') || url.query().is_some() || url.fragment().is_some() {
        return Err(Error::invalid("Give the Bot API server's address alone. The token has a field of its own."));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use salver_core::settings::Values;

    use super::*;

    #[test]
    fn cards_are_chosen_by_server_and_amount() {
        let refund = |amount: &str, currency: Option<&str>| {
            vec![Fact::Amount { amount: amount.parse().unwrap(), currency: currency.map(str::to_owned) }]
        };
        let cards = [
            ("order-admin", refund("49.90", Some("USD"))),
            ("order-admin", refund("49.91", Some("USD"))),
            ("order-admin", refund("5", Some("KWD"))),
            ("order-admin", refund("5", None)),
            ("order-admin", Vec::new()),
            ("email", Vec::new()),
        ];
        let cases = [
            ("", "yyyy--"),
            ("servers = []", "------"),
            ("servers = ['email']", "-----y"),
            ("max_amount = 49.9", "---y--"),
            ("max_amount = 49.9\ncurrency = 'USD'", "y-----"),
            ("max_amount = '49.90'\ncurrency = 'usd'\nservers = ['order-admin', 'email']", "y---yy"),
            ("max_amount = 5\ncurrency = 'none'", "---y--"),
        ];
        for (choice, expected) in cases {
            let values = Values::parse(&format!("[telegram]\ntoken = {{ env = 'T' }}\n{choice}")).unwrap();
            let section: Section = values.section("telegram").unwrap().unwrap();
            let mark = |(server, facts): &(&str, Vec<Fact>)| if section.sends(server, facts) { 'y' } else { '-' };
            assert_eq!(cards.iter().map(mark).collect::<String>(), expected, "{choice}");
        }
    }

    #[test]
    fn an_address_never_carries_the_token_in_the_clear() {
        assert_eq!(base_of(None).unwrap().as_str(), "https://api.telegram.org/");
        assert_eq!(base_of(Some(" http://localhost:8081/bot/ ")).unwrap().as_str(), "http://localhost:8081/");
        for wrong in ["http://bots.example.test", "https://bots.example.test/bot1:hunter2", "hunter2"] {
            assert!(!base_of(Some(wrong)).unwrap_err().to_string().contains("hunter2"));
        }
    }
}
