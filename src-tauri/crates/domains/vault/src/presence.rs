//! Telling a vault from the empty folder that is left in its place when its drive is away.
//!
//! Salver remembers which folder each vault was. The same folder is the vault even with nothing in it, since its owner
//! may have emptied it. Another folder is the vault only if it holds something, as after a restore.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use parking_lot::Mutex;
use salver_core::home::Home;
use salver_core::{Code, Error, Result, files};

/// What systems put into a folder by themselves, beside hidden files.
const LITTER: [&str; 5] = ["lost+found", "desktop.ini", "thumbs.db", "$recycle.bin", "system volume information"];

/// The advice that goes with a remedy which no tool offers.
pub(super) const OWNER_ONLY: &str = "Only the owner can do that, so tell them.";

static SAVING: Mutex<()> = Mutex::new(());

/// Each vault's identity by its real path.
type Known = BTreeMap<String, String>;

/// Fails if an empty folder stands where the vault was. `root` must be a real path. This function blocks.
pub(super) fn ensure(home: &Home, root: &Path) -> Result<()> {
    let (name, found) = (root.display().to_string(), identity(root)?);
    match load(home).get(&name) {
        Some(known) if *known == found => {}
        Some(_) if is_bare(root) => {
            let message = format!(
                "The vault {name} is not there: an empty folder stands in its place. If it is on a drive or a share, \
                 connect that. To start afresh in this folder, put a note into it, or remove the vault under \
                 Connections and add it again."
            );
            return Err(Error::new(Code::NotSetUp, message).advise(OWNER_ONLY));
        }
        _ => edit(home, |known| drop(known.insert(name, found))),
    }
    Ok(())
}

pub(super) fn keep_only(home: &Home, roots: &[PathBuf]) {
    edit(home, |known| known.retain(|name, _| roots.iter().any(|root| root.display().to_string() == *name)));
}

/// Whether no file that Obsidian would show is in it, at any depth.
pub(super) fn is_bare(folder: &Path) -> bool {
    folder.read_dir().into_iter().flatten().flatten().all(|entry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        name.starts_with('.')
            || LITTER.contains(&name.as_str())
            || entry.file_type().is_ok_and(|kind| kind.is_dir()) && is_bare(&entry.path())
    })
}

/// Identifies a folder by its inode and its creation time, since an inode's number alone is soon used again. The
/// device's number is left out, because it can change at each boot.
fn identity(root: &Path) -> Result<String> {
    let metadata =
        root.metadata().map_err(|cause| Error::conflict(format!("The vault's folder cannot be opened: {cause}.")))?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    let created = metadata.created().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    Ok(format!("{inode} {}", created.as_nanos()))
}

fn file_of(home: &Home) -> PathBuf {
    home.data().join("vaults.json")
}

fn load(home: &Home) -> Known {
    std::fs::read(file_of(home)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// A full disk under the home must not make the vault unusable, so a failed write is left for the next call to retry.
fn edit(home: &Home, change: impl FnOnce(&mut Known)) {
    let _saving = SAVING.lock();
    let before = load(home);
    let mut known = before.clone();
    change(&mut known);
    if known != before
        && let Err(error) = files::write_atomic(&file_of(home), serde_json::json!(known).to_string().as_bytes())
    {
        tracing::warn!("the vault's folder could not be remembered: {error}");
    }
}
