//! Changing secrets and settings together, so that a secret keeps its name.
//!
//! The next list of secrets waits in a file of its own while the settings are switched, and then takes the place of the
//! present one. Its name says what the settings were before, so after a crash they show whether the switch was made.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Maker, Place, Secret, Secrets, file_in, write};
use crate::home::Home;
use crate::{Error, Result, files, ids};

const STAGED: &str = "secrets.next-";

/// A name, its value, and the servers that it is for.
pub(super) type Entry = (String, Secret, Vec<String>);

impl Secrets {
    /// Nobody reads a secret meanwhile, so new settings never meet an old password.
    pub(super) async fn put_with<T>(&self, entries: Vec<Entry>, switch: impl Future<Output = Result<T>>) -> Result<T> {
        if entries.is_empty() {
            return switch.await;
        }
        let _turn = self.turn.lock().await;
        let (mut old, mut new) = (Vec::new(), Vec::new());
        let outcome = async {
            let mut records = self.load().await?;
            for (name, secret, servers) in entries {
                let [_, spare] = self.accounts(&name, records.get(&name)).await?;
                let record = self.record(&name, secret, Maker::Salver { servers }, records.get(&name), spare).await?;
                let is_in_keychain = matches!(record.place, Place::Keychain { .. });
                new.push((name.clone(), record.place.clone()));
                // Whoever has chosen the file may have no keychain to delete from.
                let replaced = records.insert(name.clone(), record).filter(|_| is_in_keychain);
                old.extend(replaced.map(|record| (name, record.place)));
            }
            let home = self.home.clone();
            let staged = files::blocking(move || Ok(staged_file(&home))).await?;
            write(staged.clone(), &records).await?;
            Ok::<_, Error>((staged, switch.await))
        };
        let outcome = match outcome.await {
            Ok((staged, outcome)) => {
                let (home, is_switched) = (self.home.clone(), outcome.is_ok());
                files::blocking(move || settle(&home, &staged, is_switched)).await?;
                outcome
            }
            Err(error) => Err(error),
        };
        for (name, place) in if outcome.is_ok() { old } else { new } {
            if let Err(error) = self.vacate(&name, &place).await {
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
            settle(home, &found.path(), found.path() != staged_file(home))?;
        }
    }
    Ok(())
}

fn staged_file(home: &Home) -> PathBuf {
    let digest = |file: PathBuf| ids::digest(fs::read(file).unwrap_or_default());
    let digests: Vec<_> = [home.settings_file()].into_iter().chain(home.other_settings_files()).map(digest).collect();
    home.data().join(format!("{STAGED}{:.16}", ids::digest(digests.concat())))
}

/// Neither way needs room on the disk.
fn settle(home: &Home, staged: &Path, is_switched: bool) -> Result<()> {
    let file = file_in(home);
    let settled = if is_switched { fs::rename(staged, &file) } else { fs::remove_file(staged) };
    let sync = |()| if cfg!(unix) { fs::File::open(home.data())?.sync_all() } else { Ok(()) };
    settled.and_then(sync).map_err(Error::io("write", &file))
}
