//! `secret set`, `list` and `remove`. No command prints a value.

use std::io::IsTerminal;

use salver_core::secrets::{self, Secret, SecretStore, StoredSecret};
use salver_core::{Error, Result};
use salver_host::api::secrets::{GetSecretStorage, ListSecrets, NewSecret, RemoveSecret, SecretStorage, SetSecret};

use crate::{Context, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store or replace a secret, read from standard input
    Set { name: String },
    /// List the secrets' names
    List,
    /// Delete a secret
    Remove { name: String },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Set { name } => set(context, &name),
            Self::List => context.show(&context.api()?.call(ListSecrets {})?, |secrets: &Vec<StoredSecret>| {
                let row = |it: &StoredSecret| [it.id.clone(), place(it).to_owned(), print::local_time(it.set_at)];
                let none = "No secrets yet. `salver secret set NAME` stores one.";
                print::table(["NAME", "KEPT IN", "SET"], secrets.iter().map(row), none)
            }),
            Self::Remove { name } => {
                let removed = context.api()?.call(RemoveSecret { name })?;
                context.show(&removed, |removed: &StoredSecret| format!("Removed {}.", removed.id))
            }
        }
    }
}

fn set(context: &Context, name: &str) -> Result<()> {
    let secret = read_value(name)?;
    let api = context.api()?;
    // A host that an AI app started may lack the variables through which this process finds the keychain.
    let keychain_seen = crate::block_on(secrets::keychain_exists())?.unwrap_or(true);
    let body = NewSecret { value: secret.expose().to_owned(), keychain_seen: Some(keychain_seen) };
    let stored = api.call(SetSecret { name: name.into(), body })?;
    if let SecretStorage::File { path } = api.call(GetSecretStorage {})? {
        print::note(&format!("No keychain is in use, so it is in {}: unencrypted, for you alone.", path.display()));
    }
    context.show(&stored, |stored| {
        format!("Stored {name} in {}. In salver.toml, write {{ secret = \"{name}\" }}.", place(stored))
    })
}

fn read_value(name: &str) -> Result<Secret> {
    let terminal = console::Term::stderr();
    let text = if std::io::stdin().is_terminal() && terminal.is_term() {
        print::note(&format!("Type or paste the value of {name}, then press Enter. It is not shown."));
        terminal.read_secure_line()
    } else {
        std::io::read_to_string(std::io::stdin())
    };
    let text =
        text.map_err(|cause| Error::invalid(format!("The value must be UTF-8 text on standard input: {cause}.")))?;
    Ok(Secret::from_text(&text))
}

fn place(secret: &StoredSecret) -> &'static str {
    match secret.store {
        SecretStore::Keychain => "the system keychain",
        SecretStore::File => "an owner-only file",
    }
}
