//! The one way to save an account or a server with its passwords: whole or not at all. A save that fails at any step, or
//! a crash, leaves each address with the password that it had.

use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;

use super::staged::Entry;
use super::{Secret, SecretRef, Secrets};
use crate::settings::{Edit, Values};
use crate::{Error, Result, files};

/// Leaves room for a number in a secret's name.
const LONGEST_STEM: usize = super::LONGEST_NAME - ".999".len();

/// Passwords from a form, which are not stored yet.
#[derive(Default)]
pub struct Typed {
    /// Names that are not to be had, each after the setting that points to it, if any does.
    taken: Vec<(String, String)>,
    secrets: Vec<Entry>,
}

impl Typed {
    /// Says that the save writes this setting anew, so that the names of its secrets can be used again.
    pub fn rewrites(&mut self, setting: &str) {
        let is_within = |key: &str| key.strip_prefix(setting).is_some_and(|rest| rest.starts_with(['.', '[']));
        self.taken.retain(|(key, _)| !is_within(key));
    }

    /// These keep their values.
    pub fn spare(&mut self, names: impl IntoIterator<Item = String>) {
        self.taken.extend(names.into_iter().map(|name| (String::new(), name)));
    }

    /// Returns the name that it will have: `stem`, with a number only if something else uses that. It will be sent only
    /// to `servers`, which are addresses or hosts. None means anywhere.
    pub fn add(&mut self, stem: &str, secret: Secret, servers: &[&str]) -> String {
        let (mut name, mut number) = (stem.chars().take(super::LONGEST_NAME).collect::<String>(), 1);
        while self.taken.iter().any(|(_, taken)| *taken == name) {
            number += 1;
            name = format!("{stem:.LONGEST_STEM$}.{number}");
        }
        self.spare([name.clone()]);
        self.secrets.push((name.clone(), secret, servers.iter().map(|server| (*server).to_owned()).collect()));
        name
    }

    pub fn get(&self, reference: &SecretRef) -> Option<Secret> {
        let found = self.secrets.iter().find(|(name, ..)| reference.stored_name() == Some(name.as_str()));
        found.map(|(_, secret, _)| secret.clone())
    }
}

/// Whether [`Typed::add`] could have made the name of one of `stems`. One that ends in a dash stands for all that start so.
pub fn has_stem(name: &str, stems: &[&str]) -> bool {
    let numbered = name.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok()).map(|(stem, _)| stem);
    stems.iter().any(|stem| name == *stem || numbered == Some(*stem) || stem.ends_with('-') && name.starts_with(stem))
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
        let typed = Typed { taken: self.users().await, secrets: Vec::new() };
        Ok(Saving { settings, typed, replaced: Vec::new(), secrets: self.clone(), _turn: turn })
    }

    /// Each setting that points to a stored secret, with that one's name. Those of a module's own file are under that
    /// file's name, without its extension.
    pub(super) async fn users(&self) -> Vec<(String, String)> {
        let mut all = self.references();
        for file in self.home.other_settings_files() {
            let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let text = files::blocking(move || files::read_optional(&file)).await.ok().flatten().unwrap_or_default();
            let settings = toml_edit::de::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
            all.extend(SecretRef::find_all(name, &settings));
        }
        all.into_iter()
            .filter_map(|(setting, reference)| Some((setting, reference.stored_name()?.to_owned())))
            .collect()
    }

    /// Removes those that no setting points to, unless the owner stored them by name.
    async fn remove_unused(&self, names: Vec<String>) -> Result<()> {
        let (mut stored, users) = (self.load().await?, self.users().await);
        for name in names {
            let is_used = users.iter().any(|(_, used)| *used == name);
            if !is_used && stored.remove(&name).is_some_and(|record| record.is_owners != Some(true)) {
                self.remove(&name).await?;
            }
        }
        Ok(())
    }
}

impl Saving {
    /// Marks as replaced the secrets that `section` points to, and that have one of a form's `stems`.
    pub fn replaces(&mut self, section: &str, stems: &[&str]) {
        let table = self.settings.tables().get(section);
        let references = table.map(|table| SecretRef::find_all(String::new(), table)).unwrap_or_default();
        let names = references.iter().filter_map(|(_, reference)| reference.stored_name());
        self.replaced.extend(names.filter(|name| has_stem(name, stems)).map(str::to_owned));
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

    /// `switch` writes `salver.toml` or a module's own file, and must read no secret. It all happens in a task
    /// of its own, which a caller that leaves cannot stop halfway.
    pub async fn finish_with<T: Send + 'static>(
        self,
        switch: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let Self { typed, replaced, secrets, _turn: turn, .. } = self;
        let whole = async move {
            let outcome = secrets.put_with(typed.secrets, switch).await;
            if outcome.is_ok()
                && let Err(error) = secrets.remove_unused(replaced).await
            {
                tracing::warn!("a secret that nothing uses is left behind: {error}");
            }
            secrets.settings.announce();
            drop(turn);
            outcome
        };
        tokio::spawn(whole).await?
    }
}
