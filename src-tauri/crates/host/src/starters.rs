//! The starter agents. Most use the tools of several domains, so they belong to none.

use salver_core::starter::Starter;

macro_rules! starters {
    ($($name:literal),* $(,)?) => {
        &[$(Starter { text: include_str!(concat!("../../../../agents/", $name, ".md")) }),*]
    };
}

/// In the order in which they are offered.
pub const STARTERS: &[Starter] = starters![
    "blank",
    "support-desk",
    "stuck-refunds",
    "weekly-orders-report",
    "vault-maintenance",
    "crm-email-sync",
    "remarkable-notes",
];
