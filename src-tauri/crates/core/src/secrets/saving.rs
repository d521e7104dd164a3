//! The one way to save an account or a server with its passwords: whole or not at all.
//!
//! What was typed is stored under fresh names, then the settings are switched to them, and only then do the old secrets
//! go. So a save that fails at any step, or a crash, leaves each address with the password that it had.

use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;

use super::{Maker, Secret, SecretRef, Secrets};
use crate::settings::{Edit, Values};
use crate::{Error, Result, ids};

/// Between a name's stem and what makes it fresh.
const FRESH_MARK: &str = ".new_";
const FRESH_LENGTH: usize = 6;
/// Leaves room for both in a secret's name.
const LONGEST_STEM: usize = super::LONGEST_NAME - FRESH_MARK.len() - FRESH_LENGTH;

/// Passwords from a form, which are not stored yet.
#[derive(Default)]
pub struct Typed {
    taken: Vec<String>,
    secrets: Vec<(String, Secret, Vec<String>)>,
}

impl Typed {
    /// Returns the name that it will have: `stem`, if nothing has or points to that. It will be sent only to `servers`,
    /// which are addresses or hosts. None means anywhere.
    pub fn add(&mut self, stem: &str, secret: Secret, servers: &[&str]) -> String {
        let mut name = format!("{stem:.LONGEST_STEM$}");
        if self.taken.contains(&name) {
            let random = ids::new_id("");
            name = format!("{name}{FRESH_MARK}{}", &random[random.len() - FRESH_LENGTH..]);
        }
        self.taken.push(name.clone());
        self.secrets.push((name.clone(), secret, servers.iter().map(|server| (*server).to_owned()).collect()));
        name
    }

    pub fn get(&self, reference: &SecretRef) -> Option<Secret> {
        let found = self.secrets.iter().find(|(name, ..)| reference.stored_name() == Some(name.as_str()));
        found.map(|(_, secret, _)| secret.clone())
    }
}

/// A secret's name without what made it fresh.
pub fn stem_of(name: &str) -> &str {
    name.rsplit_once(FRESH_MARK).map_or(name, |(stem, _)| stem)
}

/// A save that has begun. No other can until it has ended, and dropping it changes nothing.
pub struct Saving {
    /// The settings to build on.
    pub settings: Arc<Values>,
    pub typed: Typed,
    /// The secrets that a form stored for what is being replaced. Those that nothing points to afterwards go.
    pub replaced: Vec<String>,
    secrets: Secrets,
    _turn: OwnedMutexGuard<()>,
}

impl Secrets {
    /// Fails while `salver.toml` is broken.
    pub async fn begin_save(&self) -> Result<Saving> {
        let turn = self.saves.clone().lock_owned().await;
        let settings = self.settings.settled().await?;
        let mut taken: Vec<_> = self.load().await?.into_keys().collect();
        taken.extend(self.references().iter().filter_map(|(_, it)| it.stored_name().map(str::to_owned)));
        let typed = Typed { taken, secrets: Vec::new() };
        Ok(Saving { settings, typed, replaced: Vec::new(), secrets: self.clone(), _turn: turn })
    }
}

impl Saving {
    /// Marks as replaced the secrets that `section` points to, and that have one of a form's `stems`. One that ends in
    /// a dash stands for all that start so.
    pub fn replaces(&mut self, section: &str, stems: &[&str]) {
        let table = self.settings.tables().get(section);
        let references = table.map(|table| SecretRef::find_all(String::new(), table)).unwrap_or_default();
        let names = references.iter().filter_map(|(_, reference)| reference.stored_name());
        self.replaced.extend(
            names
                .filter(|name| {
                    stems.iter().any(|stem| stem_of(name) == *stem || stem.ends_with('-') && name.starts_with(stem))
                })
                .map(str::to_owned),
        );
    }

    /// Makes the edits, which are all within `section`.
    pub async fn finish(self, section: &'static str, edits: Vec<Edit>) -> Result<()> {
        let (settings, before) = (self.secrets.settings.clone(), self.settings.clone());
        let if_unchanged = move |now: &Values| match now.tables().get(section) == before.tables().get(section) {
            true => Ok(edits),
            false => Err(Error::conflict(format!("[{section}] in salver.toml changed meanwhile. Save again."))),
        };
        self.finish_with(async move { settings.try_edit(if_unchanged).await }).await
    }

    /// `switch` runs once the new secrets can be read, and makes the settings point to them. It all happens in a task of
    /// its own, which a caller that leaves cannot stop halfway.
    pub async fn finish_with<T: Send + 'static>(
        self,
        switch: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let Self { typed, replaced, secrets, _turn: turn, .. } = self;
        let whole = async move {
            let fresh = typed.secrets.iter().map(|(name, ..)| name.clone()).collect();
            let store_and_switch = async {
                for (name, secret, servers) in typed.secrets {
                    secrets.put(&name, secret, Maker::Salver { servers }).await?;
                }
                switch.await
            };
            let outcome = store_and_switch.await;
            if let Err(error) = secrets.remove_unused(if outcome.is_ok() { replaced } else { fresh }).await {
                tracing::warn!("a secret that nothing uses is left behind: {error}");
            }
            secrets.settings.announce();
            drop(turn);
            outcome
        };
        tokio::spawn(whole).await?
    }
}
