//! Writing files so that a crash leaves the old bytes or the new, never a mixture.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::{Code, Error, Result};

/// Replaces the text `expected` with `new`, in a file that a person or another program also saves. `None` means that
/// there is no file. If the file holds anything else, it is left alone and the error is `Stale`. Modes and symlinks are
/// treated as in [`write_atomic`].
pub fn replace(path: &Path, expected: Option<&str>, new: Option<&str>) -> Result<()> {
    let target = std::path::absolute(link_target(path)).map_err(Error::io("write", path))?;
    let replaced = salver_disk::replace(&target, expected.map(str::as_bytes), new.map(str::as_bytes));
    if replaced.map_err(Error::io("write", &target))? {
        return Ok(());
    }
    let name = path.file_name().unwrap_or_default().display();
    let message = format!("{name} has been changed by something else meanwhile. Nothing was overwritten.");
    Err(Error { retryable: true, ..Error::new(Code::Stale, message) })
}

/// Cleans up after every [`replace`] in this folder that a crash cut short, and returns whether that worked.
pub fn recover(folder: &Path) -> bool {
    let recovered = salver_disk::optional(salver_disk::recover(folder));
    recovered
        .inspect_err(|cause| tracing::warn!("could not recover the files in {}: {cause}", folder.display()))
        .is_ok()
}

/// Replaces a file that only Salver writes, through a temporary file and a rename. An existing file keeps its mode, a
/// symlink is followed to its target, and a new file is readable by its owner only.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    overwrite(path, bytes, fs::metadata(path).ok().map(|existing| existing.permissions()))
}

/// As [`write_atomic`], but the file is for its owner only, whatever its mode was.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    overwrite(path, bytes, None)
}

fn overwrite(path: &Path, bytes: &[u8], mode: Option<fs::Permissions>) -> Result<()> {
    let target = link_target(path);
    let folder = target.parent().unwrap_or(Path::new("."));
    let write = || {
        let mut temporary = tempfile::Builder::new().prefix(".salver-").suffix(".tmp").tempfile_in(folder)?;
        temporary.write_all(bytes)?;
        if let Some(mode) = mode {
            temporary.as_file().set_permissions(mode)?;
        }
        temporary.as_file().sync_all()?;
        temporary.persist(&target)?;
        // The rename is durable only once its folder is. Windows cannot open a folder, and does not need to.
        if cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
    };
    write().map_err(Error::io("write", &target))
}

/// Removes the temporary files that interrupted writes have left in a folder, and in its subfolders down to `levels`
/// deep.
pub fn remove_partial(folder: &Path, levels: usize) {
    // Until recovery has succeeded, a temporary file may hold the only copy of what a person saved.
    if !recover(folder) {
        return;
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(".salver-") && name.ends_with(".tmp")) {
            let _ = fs::remove_file(entry.path());
        } else if levels > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            remove_partial(&entry.path(), levels - 1);
        }
    }
}

/// Where a chain of symlinks ends, even if nothing exists there yet.
pub fn link_target(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}

/// A file's text, or `None` when it does not exist.
pub fn read_optional(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(Error::io("read", path)),
    }
}

/// Creates a folder, and its missing parents, for their owner only.
pub fn private_dir(path: &Path) -> Result<()> {
    create_private_dir(path).map_err(Error::io("create", path))
}

pub fn create_private_dir(path: &Path) -> std::io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Options under which a file that gets created is for its owner only.
pub fn private_options() -> fs::OpenOptions {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).write(true);
    options
}

pub fn expand_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// Runs blocking work off the async threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_write_follows_links_and_keeps_the_mode() {
        let dir = tempfile::tempdir().unwrap();
        let (real, link) = (dir.path().join("real"), dir.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("real", &link).unwrap();

        write_atomic(&link, b"new").unwrap();

        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&real).unwrap(), "new");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 2);
    }
}
