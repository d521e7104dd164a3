//! Changing secrets and settings together, so that a secret keeps its name.
//!
//! The new list of secrets is first written to a staged file. Then the settings are switched, and the staged file is
//! renamed over the old list. The staged file's name holds a digest of the settings before the switch. So after a
//! crash, settings with another digest show that the switch was made, and the rename must follow.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Place, Secret, Secrets, Source, file_in, write};
use crate::home::Home;
use crate::{Error, Result, files, ids};

const STAGED: &str = "secrets.next-";

pub(super) struct NewSecret {
    pub name: String,
    pub secret: Secret,
    /// The servers that it was typed for.
    pub servers: Vec<String>,
}

impl Secrets {
    /// Stores `entries` if `switch` succeeds. Secrets are locked meanwhile, so a new address never gets an old
    /// password.
    pub(super) async fn store_with_settings<T>(
        &self,
        entries: Vec<NewSecret>,
        switch: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        if entries.is_empty() {
            return switch.await;
        }
        let _lock = self.records_lock.lock().await;
        let (mut old, mut new) = (Vec::new(), Vec::new());
        let outcome = async {
            let mut records = self.load().await?;
            for NewSecret { name, secret, servers } in entries {
                let [_, unused] = self.keychain_accounts(&name, records.get(&name)).await?;
                let record =
                    self.new_record(&name, secret, Source::Account { servers }, records.get(&name), unused).await?;
                let is_in_keychain = matches!(record.place, Place::Keychain { .. });
                new.push((name.clone(), record.place.clone()));
                // An owner who has switched to the file store may have no keychain, so the old entry is then left
                // alone.
                let replaced = records.insert(name.clone(), record);
                if is_in_keychain {
                    old.extend(replaced.map(|record| (name, record.place)));
                }
            }
            let home = self.home.clone();
            let staged = files::blocking(move || Ok(staged_file(&home))).await?;
            write(staged.clone(), &records).await?;
            Ok::<_, Error>((staged, switch.await))
        };
        let outcome = match outcome.await {
            Ok((staged, outcome)) => {
                let (home, is_switched) = (self.home.clone(), outcome.is_ok());
                files::blocking(move || commit_or_discard(&home, &staged, is_switched)).await?;
                outcome
            }
            Err(error) => Err(error),
        };
        for (name, place) in if outcome.is_ok() { old } else { new } {
            if let Err(error) = self.remove_keychain_entry(&name, &place).await {
                tracing::warn!("a keychain entry that nothing uses is left behind: {error}");
            }
        }
        outcome
    }
}

/// Finishes or drops a save that a crash cut short. It must come before any change of the settings.
pub(crate) fn recover(home: &Home) -> Result<()> {
    for found in fs::read_dir(home.data()).into_iter().flatten().flatten() {
        if found.file_name().to_string_lossy().starts_with(STAGED) {
            commit_or_discard(home, &found.path(), found.path() != staged_file(home))?;
        }
    }
    Ok(())
}

fn staged_file(home: &Home) -> PathBuf {
    let digest = |file: PathBuf| ids::digest(fs::read(file).unwrap_or_default());
    let digests: Vec<_> = [home.settings_file()].into_iter().chain(home.other_settings_files()).map(digest).collect();
    home.data().join(format!("{STAGED}{:.16}", ids::digest(digests.concat())))
}

/// Puts the staged file in force, or deletes it. Neither needs free space, so a full disk cannot leave a save half
/// done.
fn commit_or_discard(home: &Home, staged: &Path, is_switched: bool) -> Result<()> {
    let file = file_in(home);
    let outcome = if is_switched { fs::rename(staged, &file) } else { fs::remove_file(staged) };
    let sync = |()| if cfg!(unix) { fs::File::open(home.data())?.sync_all() } else { Ok(()) };
    outcome.and_then(sync).map_err(Error::io("write", &file))
}
