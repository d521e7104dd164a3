//! `telegram pair`, `people` and `unpair`.

use salver_core::Result;
use salver_telegram::api::{BeginPairing, ListPairedPeople, Pairing, Person, Unpair, Who};

use crate::{Context, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a one-time code. Whoever sends it to the bot gets cards and can decide them
    Pair,
    /// List who is paired
    People,
    /// Stop someone's cards and taps, at once
    Unpair {
        /// Their id, @username or name
        who: String,
    },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        let api = context.api()?;
        match self {
            Self::Pair => context.show(&api.call(BeginPairing {})?, instructions),
            Self::People => context.show(&api.call(ListPairedPeople {})?, |people| {
                let when_empty = "Nobody is paired. `salver telegram pair` makes a code.";
                print::table(["ID", "NAME", "USERNAME", "PAIRED"], people.iter().map(row), when_empty)
            }),
            Self::Unpair { who } => context
                .show(&api.call(Unpair { body: Who { who } })?, |person| format!("Unpaired {}.", person.signature())),
        }
    }
}

fn instructions(Pairing { code, bot, link, .. }: &Pairing) -> String {
    format!(
        "In Telegram, send this code to @{bot}, in a private chat:\n\n    {code}\n\nOr open {link} and tap Start.\n\n\
         The code works once, for ten minutes. Whoever sends it can approve requests.\n\
         Cards pass through Telegram, which can read them, and they go only while this computer is awake."
    )
}

fn row(person: &Person) -> [String; 4] {
    let username = person.username.as_ref().map(|name| format!("@{name}")).unwrap_or_default();
    [person.id.to_string(), person.name.clone(), username, print::local_time(person.paired_at)]
}
