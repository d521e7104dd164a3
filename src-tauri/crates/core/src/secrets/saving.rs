//! The one way to save an account or a server with its passwords: whole or not at all. A save that fails at any step, or
//! a crash, leaves each address with the password that it had.

use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;

use super::staged::NewSecret;
use super::{Secret, SecretRef, Secrets};
use crate::settings::{Edit, Values};
use crate::{Error, Result, files};

/// A stem is the name that a form asks for. It must leave room for the number that makes it unique.
const LONGEST_STEM: usize = super::LONGEST_NAME - ".999".len();

/// Passwords from a form, which are not stored yet.
#[derive(Default)]
pub struct Typed {
    /// The names that a new secret cannot have, as pairs of the setting that uses one (or "") and the name.
    taken: Vec<(String, String)>,
    secrets: Vec<NewSecret>,
}

impl Typed {
    /// Says that the save writes this setting anew, so that the names of its secrets can be used again.
    pub fn rewrites(&mut self, setting: &str) {
        let is_within = |key: &str| key.strip_prefix(setting).is_some_and(|rest| rest.starts_with(['.', '[']));
        self.taken.retain(|(key, _)| !is_within(key));
    }

    /// Reserves these names, so that the save does not overwrite their secrets.
    pub fn reserve_names(&mut self, names: impl IntoIterator<Item = String>) {
        self.taken.extend(names.into_iter().map(|name| (String::new(), name)));
    }

    /// Adds a secret to the save, and returns the name that it will have: `stem`, with a number if that name is taken.
    /// It will be sent only to `servers`, which are addresses or hosts. With no servers it is stored unbound.
    pub fn add(&mut self, stem: &str, secret: Secret, servers: &[&str]) -> String {
        let (mut name, mut number) = (stem.chars().take(super::LONGEST_NAME).collect::<String>(), 1);
        while self.taken.iter().any(|(_, taken)| *taken == name) {
            number += 1;
            name = format!("{stem:.LONGEST_STEM$}.{number}");
        }
        self.reserve_names([name.clone()]);
        let servers = servers.iter().map(|server| (*server).to_owned()).collect();
        self.secrets.push(NewSecret { name: name.clone(), secret, servers });
        name
    }

    /// The value that was typed for `reference`, so that a form can be tested before it is saved.
    pub fn get(&self, reference: &SecretRef) -> Option<Secret> {
        let found = self.secrets.iter().find(|new| reference.stored_name() == Some(new.name.as_str()));
        found.map(|new| new.secret.clone())
    }
}

/// Whether [`Typed::add`] could have made `name` from one of `stems`. A stem that ends in a dash matches every name
/// that starts with it.
pub fn has_stem(name: &str, stems: &[&str]) -> bool {
    let numbered = name.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok()).map(|(stem, _)| stem);
    stems.iter().any(|stem| name == *stem || numbered == Some(*stem) || stem.ends_with('-') && name.starts_with(stem))
}

/// A save in progress. Other saves wait until it has ended. Dropping it cancels the save, and changes nothing.
pub struct Saving {
    /// The settings to build on.
    pub settings: Arc<Values>,
    pub typed: Typed,
    /// The secrets of the account that is being replaced. After the save, those that no setting uses are deleted.
    pub replaced: Vec<String>,
    secrets: Secrets,
    _lock: OwnedMutexGuard<()>,
}

impl Secrets {
    /// Starts a save, once any other has ended. It fails while `salver.toml` is broken.
    pub async fn begin_save(&self) -> Result<Saving> {
        let lock = self.saving_lock.clone().lock_owned().await;
        let settings = self.settings.after_hand_edit().await?;
        let typed = Typed { taken: self.stored_references().await, secrets: Vec::new() };
        Ok(Saving { settings, typed, replaced: Vec::new(), secrets: self.clone(), _lock: lock })
    }

    /// Pairs each setting that points to a stored secret with that secret's name. The settings in a module's own file are
    /// listed under that file's name, without its extension.
    pub(super) async fn stored_references(&self) -> Vec<(String, String)> {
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

    /// Deletes each of these secrets that no setting points to, unless the owner stored it by name.
    async fn remove_unused(&self, names: Vec<String>) -> Result<()> {
        let (mut stored, references) = (self.load().await?, self.stored_references().await);
        for name in names {
            let is_used = references.iter().any(|(_, used)| *used == name);
            if !is_used && stored.remove(&name).is_some_and(|record| !record.was_stored_by_name) {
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

    /// Stores the typed secrets and makes the edits, which must all be within `section`.
    pub async fn finish(self, section: &'static str, edits: Vec<Edit>) -> Result<()> {
        let (settings, before) = (self.secrets.settings.clone(), self.settings.clone());
        let if_unchanged = move |now: &Values| match now.tables().get(section) == before.tables().get(section) {
            true => Ok(edits),
            false => Err(Error::conflict(format!("[{section}] in salver.toml changed meanwhile. Save again."))),
        };
        self.finish_with(async move { settings.try_edit(if_unchanged).await }).await
    }

    /// Stores the typed secrets together with `switch`, which writes `salver.toml` or a module's own file.
    /// `switch` must read no secret, since they are locked. The work runs in a task of its own, so that a cancelled
    /// request cannot stop it halfway.
    pub async fn finish_with<T: Send + 'static>(
        self,
        switch: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let Self { typed, replaced, secrets, _lock: lock, .. } = self;
        let save = async move {
            let outcome = secrets.store_with_settings(typed.secrets, switch).await;
            if outcome.is_ok()
                && let Err(error) = secrets.remove_unused(replaced).await
            {
                tracing::warn!("a secret that nothing uses is left behind: {error}");
            }
            secrets.settings.announce();
            drop(lock);
            outcome
        };
        tokio::spawn(save).await?
    }
}
