//! The starter agents, from which a new one is made.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::file;

macro_rules! starters {
    ($($name:literal),* $(,)?) => { [$(include_str!(concat!("../../../../../agents/", $name, ".md"))),*] };
}

const STARTERS: [&str; 6] = starters![
    "blank",
    "stuck-refunds",
    "weekly-orders-report",
    "vault-maintenance",
    "crm-email-sync",
    "remarkable-notes",
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "AgentTemplate")]
pub struct Template {
    pub id: String,
    pub description: String,
    pub text: String,
}

pub fn templates() -> Vec<Template> {
    let template = |text: &str| {
        let agent = file::read(text).agent()?.clone();
        Some(Template { id: agent.id, description: agent.description, text: text.to_owned() })
    };
    STARTERS.into_iter().filter_map(template).collect()
}
