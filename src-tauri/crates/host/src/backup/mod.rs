//! A home as one zip file, made while the host runs. It holds no secrets and no caches.

mod restore;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use salver_core::home::Home;
use salver_core::{Error, Result, Services, files};
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

pub use self::restore::{Restored, Staged};

const DATABASE: &str = "data/salver.db";

#[derive(Serialize, Deserialize, TS)]
pub struct Backup {
    pub path: PathBuf,
    pub bytes: u64,
}

/// What a backup holds, from the home's root.
fn parts(home: &Home) -> Vec<&'static str> {
    let of_modules = home.files().iter().map(|file| file.name);
    ["data", "salver.toml", "agents", "exports"].into_iter().chain(of_modules).collect()
}

/// Whether a file is left out of backups, and left as it is by a restore. Such files are the secrets; the records and
/// backups of other apps' configs, which hold those apps' secrets; and the markers of pauses that wait for the settings
/// to be mended.
fn stays_on_this_machine(name: &str) -> bool {
    name.starts_with("data/secrets.") || name.starts_with("data/app-") || name.starts_with("data/paused")
}

fn is_backup(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| ZipArchive::new(file).is_ok_and(|zip| zip.index_for_name(DATABASE).is_some()))
}

/// Writes a backup. An earlier backup at `path` is replaced only once the new one is complete. Any other file there is
/// refused, unless it is empty.
pub async fn make(services: &Services, path: PathBuf) -> Result<Backup> {
    let (root, parts) = (services.home.root().to_owned(), parts(&services.home));
    if path.is_dir() || !path.is_absolute() || parts.iter().any(|part| path.starts_with(root.join(part))) {
        return Err(Error::invalid(format!(
            "{} cannot be a backup. Name a file outside Salver's own folders.",
            path.display()
        )));
    }
    if path.metadata().is_ok_and(|found| found.len() > 0) && !is_backup(&path) {
        return Err(Error::conflict(format!("{} exists, and is not a backup. Name a new file.", path.display())));
    }
    let scratch = tempfile::tempdir_in(services.home.cache())?;
    let snapshot = scratch.path().join("salver.db");
    services.db.copy_to(snapshot.clone()).await?;
    files::blocking(move || {
        let write = || -> io::Result<u64> {
            let mut zip = ZipWriter::new(tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&root))?);
            add(&mut zip, &snapshot, DATABASE)?;
            parts.iter().try_for_each(|part| add_all(&mut zip, &root, part))?;
            let file = zip.finish()?;
            file.as_file().sync_all()?;
            Ok(file.persist(&path)?.metadata()?.len())
        };
        let bytes =
            write().map_err(|cause| Error::conflict(format!("{} could not be written: {cause}.", path.display())))?;
        Ok(Backup { path, bytes })
    })
    .await
}

type Zip = ZipWriter<tempfile::NamedTempFile>;

fn add_all(zip: &mut Zip, root: &Path, name: &str) -> io::Result<()> {
    let path = root.join(name);
    if stays_on_this_machine(name) || name.starts_with(DATABASE) || name != "data" && path.is_symlink() && path.is_dir()
    {
        return Ok(());
    }
    let added = match path.is_dir() {
        true => zip.add_directory(name, SimpleFileOptions::default()).map_err(io::Error::from).and_then(|()| {
            fs::read_dir(&path)?
                .try_for_each(|entry| add_all(zip, root, &format!("{name}/{}", entry?.file_name().to_string_lossy())))
        }),
        false => add(zip, &path, name),
    };
    // Files come and go while the host runs.
    added.or_else(|cause| if cause.kind() == ErrorKind::NotFound { Ok(()) } else { Err(cause) })
}

fn add(zip: &mut Zip, path: &Path, name: &str) -> io::Result<()> {
    let mut file = File::open(path)?;
    zip.start_file(name, SimpleFileOptions::default().large_file(file.metadata()?.len() > 1 << 31))?;
    io::copy(&mut file, zip).map(drop)
}
