//! Putting a backup in a home's place. All of it is checked before anything is replaced, and what is replaced is kept.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use salver_core::db::{lost, open_alone};
use salver_core::home::Home;
use salver_core::settings::{self, Edit, Pause};
use salver_core::{Error, Result, files, restored};
use salver_module::Module;
use serde::Serialize;
use tempfile::TempDir;
use zip::ZipArchive;

use super::{DATABASE, parts, stays_on_this_machine};
use crate::modules;
use crate::presence::HomeLock;

/// A backup that is unpacked and sound.
pub struct Staged {
    home: Home,
    modules: &'static [Module],
    folder: TempDir,
    db: Connection,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Restored {
    pub unknown_requests: usize,
    pub paused_rules: usize,
    /// Where the home's earlier contents are.
    pub replaced: PathBuf,
    pub warnings: Vec<String>,
}

impl Staged {
    /// The host may be running meanwhile. Blocks.
    pub fn unpack(file: &Path, home: &Home, modules: &'static [Module]) -> Result<Self> {
        let home = modules::home_with_files(home.clone(), modules);
        let unsound = |cause: String| {
            Error::invalid(format!("{} cannot be restored: {cause} Nothing was changed.", file.display()))
        };
        if home.data().is_symlink() {
            let data = home.data();
            return Err(unsound(format!("{} is a link. Put the folder itself in its place.", data.display())));
        }
        home.create().and_then(|()| files::private_dir(&home.backups()))?;
        let folder = tempfile::tempdir_in(home.backups())?;
        extract(file, folder.path(), &parts(&home)).map_err(|cause| unsound(format!("{cause}.")))?;
        let database = folder.path().join(DATABASE);
        if !database.is_file() || lost::is_empty(&database) {
            return Err(unsound("it is not a backup of Salver's.".into()));
        }
        let schemas = [vec![salver_core::services::SCHEMA], modules::schemas(modules)].concat();
        let db = open_alone(&database, &schemas).map_err(|cause| unsound(cause.to_string()))?;
        match db.query_row("PRAGMA quick_check", [], |row| row.get::<_, String>(0)) {
            Ok(verdict) if verdict == "ok" => Ok(Self { home, modules, folder, db }),
            _ => Err(unsound("its database is damaged.".into())),
        }
    }

    /// No host may be running. Blocks.
    pub fn put_in_place(self) -> Result<Restored> {
        let Self { home, modules, folder, db } = self;
        let (_lock, now, mut warnings) = (HomeLock::acquire(&home)?, jiff::Timestamp::now(), Vec::new());
        for table in modules.iter().flat_map(|module| module.never_restored) {
            db.execute(&format!("DELETE FROM {table}"), [])?;
        }
        let carried = match lost::is_empty(&home.database()) {
            true => lost::refuse_lost(&home).map_err(|_| Error::conflict("It is empty or missing.")),
            false => carry_over(&db, &home.database(), modules),
        };
        if let Err(cause) = carried {
            warnings.push(format!("Revocations, rules and refunds from after the backup may be lost. Check `salver client list`, and your refunds. The replaced database could not be read: {cause}"));
        }
        let (unknown_requests, paused_rules) = restored::disarm(&db, now.as_millisecond())?;
        salver_agents::restored::disarm(&db, now.as_millisecond())?;
        db.close().map_err(|(_, cause)| cause)?;
        for entry in fs::read_dir(home.data())?.flatten() {
            let name = format!("data/{}", entry.file_name().to_string_lossy());
            if stays_on_this_machine(&name) {
                files::write_private(&folder.path().join(name), &fs::read(entry.path())?)?;
            }
        }
        let reviewed = review_settings(&Home::at(folder.path())?, &home);
        warnings.extend(reviewed.unwrap_or_else(|fault| Some(fault.to_string())));

        let replaced = home.backups().join(salver_core::ids::new_id(&now.strftime("replaced-%Y-%m-%d").to_string()));
        files::private_dir(&replaced)?;
        for part in parts(&home) {
            let (place, new) = (home.root().join(part), folder.path().join(part));
            if place.is_symlink() && place.is_dir() {
                warnings.push(format!("{} is a link to another folder, which is left as it is.", place.display()));
            } else {
                swap(&place, &new, &replaced.join(part)).map_err(|cause| {
                    Error::conflict(format!(
                        "The restore stopped at {part}: {cause} What it had replaced is in {}.",
                        replaced.display()
                    ))
                })?;
            }
        }
        Ok(Restored { unknown_requests, paused_rules, replaced, warnings })
    }
}

/// Puts `new` at `place`, and keeps what was there as `old`. If `place` is a symlink to a file, the link stays and its
/// target is rewritten.
fn swap(place: &Path, new: &Path, old: &Path) -> Result<()> {
    if place.is_file() && new.is_file() {
        files::write_private(old, &fs::read(place)?)?;
        return files::write_atomic(place, &fs::read(new)?);
    }
    for (from, to) in [(place, old), (new, place)].into_iter().filter(|(from, _)| from.exists()) {
        fs::rename(from, to).map_err(Error::io("move", from))?;
    }
    Ok(())
}

fn carry_over(db: &Connection, present: &Path, modules: &[Module]) -> Result<()> {
    db.execute("ATTACH ? AS present", [present.to_string_lossy()])?;
    let carry = |(table, sql)| if db.table_exists(Some("present"), table)? { db.execute_batch(sql) } else { Ok(()) };
    let all = restored::CARRIED.iter().chain(modules.iter().flat_map(|module| module.carried)).copied();
    // Every table is tried before an error is returned, so that one damaged table does not lose the others.
    let carried: Vec<_> = all.map(carry).collect();
    db.execute_batch("DETACH present")?;
    Ok(carried.into_iter().collect::<rusqlite::Result<()>>()?)
}

/// If Salver is paused now, this pauses the restored settings too. It returns a warning if they differ from the present
/// ones.
fn review_settings(staged: &Home, home: &Home) -> Result<Option<String>> {
    let read = |home: &Home| files::read_optional(&home.settings_file()).map(Option::unwrap_or_default);
    let is_paused = settings::read(home).ok().or_else(|| settings::last_good(home)).is_some_and(|it| it.paused);
    let restored = settings::read(staged);
    if is_paused && restored.is_err() {
        files::write_private(&Pause::Everything.marker(staged), b"")?;
    }
    let (was_paused, mut text, present) = (restored?.paused, read(staged)?, read(home).unwrap_or_default());
    if is_paused && !was_paused {
        text = settings::edited(&text, vec![Edit::set(&["paused"], true)])?;
        files::write_private(&staged.settings_file(), text.as_bytes())?;
    }
    let warning = "Your settings had changed since the backup, and are now the backup's. Check the policy and the closed \
                   places: the replaced salver.toml is kept.";
    Ok((!present.is_empty() && !text.split_whitespace().eq(present.split_whitespace())).then(|| warning.into()))
}

/// Extracts only the entries under `parts`, as plain files that only their owner can read.
fn extract(file: &Path, folder: &Path, parts: &[&str]) -> io::Result<()> {
    let mut zip = ZipArchive::new(File::open(file)?)?;
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        let Some(name) = entry.enclosed_name().filter(|name| parts.iter().any(|part| name.starts_with(part))) else {
            continue;
        };
        let path = folder.join(name);
        files::create_private_dir(if entry.is_dir() { &path } else { path.parent().unwrap_or(folder) })?;
        if !entry.is_dir() {
            let mut unpacked = files::private_options().truncate(true).open(&path)?;
            io::copy(&mut entry, &mut unpacked).and_then(|_| unpacked.sync_all())?;
        }
    }
    Ok(())
}
