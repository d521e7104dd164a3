//! Copying what has changed. A copy keeps its original's size and time, so a sync has no progress of its own to save:
//! what is still to do is the difference between the two folders.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use salver_core::clock::Millis;
use salver_core::{Error, files, ids};
use serde::Serialize;
use ssh2::FileStat;
use tokio_util::sync::CancellationToken;

use super::link::{Link, broke};
use crate::library::doubts;
use salver_remote::{Fault, FaultKind};

/// Thumbnails, an EPUB's source and the tablet's own bookkeeping are not needed.
const COPIED: [&str; 4] = ["pdf", "pagedata", "content", "metadata"];
/// The tablet may be saving a page while it is read.
const ATTEMPTS: usize = 3;
/// Large, so that several requests are under way at once.
const CHUNK: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub struct Version {
    pub size: u64,
    pub seconds: u64,
}

/// By path within the library, with forward slashes.
pub type Files = BTreeMap<String, Version>;

#[derive(Debug, Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub copied_files: u64,
    pub copied_bytes: u64,
    pub removed_files: u64,
    /// Known to be out of date still.
    #[serde(skip)]
    pub missing: u64,
}

pub struct Mirror(pub PathBuf);

impl Version {
    fn of(about: &FileStat) -> Self {
        Self { size: about.size.unwrap_or(0), seconds: about.mtime.unwrap_or(0) }
    }

    /// Times are whole seconds, so a second write within the same one would pass for the version that was copied.
    fn wait_until_past(self) {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default();
        if now.as_secs() == self.seconds {
            std::thread::sleep(Duration::from_secs(self.seconds + 1) - now);
        }
    }
}

pub fn local(verb: &str, path: &Path) -> impl FnOnce(std::io::Error) -> Fault {
    move |cause| Error::io(verb, path)(cause).into()
}

pub fn stopped() -> Fault {
    Fault::new(FaultKind::Busy, "The sync was stopped.")
}

fn go_on(stop: &CancellationToken) -> Result<(), Fault> {
    if stop.is_cancelled() { Err(stopped()) } else { Ok(()) }
}

/// The id of the document or folder that a file of the library belongs to.
pub fn owner_of(name: &str) -> &str {
    name.split(['.', '/']).next().unwrap_or_default()
}

/// Whether the mirror keeps a file of the library.
pub fn is_copied(name: &str) -> bool {
    let rest = &name[owner_of(name).len()..];
    match rest.split_once('/') {
        Some((folder, file)) => matches!(folder, "" | ".highlights") && !file.ends_with("-metadata.json"),
        None => rest.strip_prefix('.').is_some_and(|extension| COPIED.contains(&extension)),
    }
}

impl Mirror {
    pub fn library(&self) -> PathBuf {
        self.0.join("library")
    }

    /// When it last held all that the tablet did.
    pub fn synced_at(&self) -> Option<Millis> {
        let text = fs::read_to_string(self.0.join("synced-at")).ok()?;
        if self.library().exists() { text.parse().ok() } else { None }
    }

    /// Holds what is on its way into the library.
    pub(super) fn parts(&self) -> PathBuf {
        self.0.join("parts")
    }

    /// Makes the folders, and returns what the library holds.
    pub(super) fn begin(&self) -> Result<Files, Fault> {
        let (library, mut ours) = (self.library(), Files::new());
        if !library.exists() {
            let _ = fs::remove_file(self.0.join("synced-at"));
        }
        [&library, &self.parts()].into_iter().try_for_each(|folder| files::private_dir(folder))?;
        list_copy(&library, "", &mut ours).map_err(local("read", &library))?;
        Ok(ours)
    }

    /// With the folders that it leaves empty.
    pub(super) fn remove(&self, name: &str) -> Result<(), Fault> {
        let library = self.library();
        let path = library.join(name);
        fs::remove_file(&path).map_err(local("delete", &path))?;
        let folders = path.ancestors().skip(1).take_while(|folder| *folder != library);
        folders.for_each(|emptied| drop(fs::remove_dir(emptied)));
        Ok(())
    }

    /// The library holds all that the tablet did at `now`.
    pub(super) fn finish(&self, now: Millis) -> Result<(), Fault> {
        let parts = self.parts();
        fs::remove_dir_all(&parts).map_err(local("delete", &parts))?;
        Ok(files::write_atomic(&self.0.join("synced-at"), now.to_string().as_bytes())?)
    }

    pub fn sync(
        &self,
        link: &Link,
        now: Millis,
        stop: &CancellationToken,
        report: &dyn Fn(Tally),
    ) -> Result<(), Fault> {
        let (library, mut ours, theirs) = (self.library(), self.begin()?, list_tablet(link, stop)?);
        // A tablet that is still locked shows an empty folder.
        if theirs.is_empty() && !ours.is_empty() {
            let message = "The tablet shows no documents at all, so the copy is kept. Unlock it, or correct `library`.";
            return Err(Fault::new(FaultKind::Refused, message));
        }

        // Without its entry, a file that the tablet still has is wanted.
        ours.retain(|name, _| !theirs.contains_key(name) || !doubts::is_open(&library.join(name)));
        let wanted = in_copying_order(&theirs, &ours);
        let (mut tally, mut refusal) = (Tally { missing: wanted.len() as u64, ..Tally::default() }, None);
        report(tally);
        for name in wanted {
            match self.fetch(link, name, theirs[name], stop) {
                Ok(bytes) => {
                    (tally.copied_files, tally.copied_bytes) = (tally.copied_files + 1, tally.copied_bytes + bytes);
                    tally.missing -= 1;
                    doubts::settle(&library.join(name));
                    report(tally);
                }
                // One file does not hold up the rest.
                Err(fault) if fault.kind == FaultKind::Refused => refusal = Some(fault),
                Err(fault) => return Err(fault),
            }
        }
        for name in ours.keys().filter(|name| !theirs.contains_key(*name)) {
            self.remove(name)?;
            tally.removed_files += 1;
        }
        report(tally);
        refusal.map_or(Ok(()), Err)?;
        self.finish(now)
    }

    /// Returns how many bytes came. A part that a cut connection left is added to, if the file is still the same.
    fn fetch(&self, link: &Link, name: &str, mut version: Version, stop: &CancellationToken) -> Result<u64, Fault> {
        let mut received = 0;
        for _ in 0..ATTEMPTS {
            version.wait_until_past();
            let part = self.parts().join(ids::digest(format!("{name} {} {}", version.size, version.seconds)));
            let mut file = files::private_options().append(true).open(&part).map_err(local("write", &part))?;
            let had = file.metadata().map_err(local("read", &part))?.len();
            let Some(source) = link.read_from(name, had)? else { return Ok(received) };
            let (mut source, mut length) = (source.take(version.size.saturating_sub(had)), had);
            let mut chunk = vec![0; CHUNK.min(version.size as usize + 1)];
            while let count @ 1.. = source.read(&mut chunk).inspect_err(|_| link.give_up()).map_err(broke)? {
                file.write_all(&chunk[..count]).map_err(local("write", &part))?;
                length += count as u64;
                go_on(stop)?;
            }
            received += length - had;
            let Some(after) = link.stat(name)?.as_ref().map(Version::of) else { return Ok(received) };
            if after == version && length == version.size {
                let path = self.library().join(name);
                let keep = || {
                    file.set_modified(UNIX_EPOCH + Duration::from_secs(version.seconds))?;
                    file.sync_all()?;
                    salver_core::files::create_private_dir(path.parent().unwrap_or(&path))?;
                    fs::rename(&part, &path)
                };
                return keep().map(|()| received).map_err(local("write", &path));
            }
            fs::remove_file(&part).map_err(local("delete", &part))?;
            version = after;
        }
        Err(Fault::new(
            FaultKind::Refused,
            format!("{name} kept changing while it was copied. Close it on the tablet."),
        ))
    }
}

fn list_tablet(link: &Link, stop: &CancellationToken) -> Result<Files, Fault> {
    let top: HashMap<_, _> = link.list_library()?.into_iter().collect();
    let (mut found, mut folders) = (Files::new(), Vec::new());
    for (name, about) in &top {
        let (id, extension) = name.split_once('.').unwrap_or((name, ""));
        if !top.contains_key(&format!("{id}.metadata")) {
            continue;
        }
        if about.is_file() && COPIED.contains(&extension) {
            found.insert(name.clone(), Version::of(about));
        } else if about.is_dir() && matches!(extension, "" | "highlights") {
            folders.push(name.clone());
        }
    }
    while let Some(folder) = folders.pop() {
        go_on(stop)?;
        for (name, about) in link.list(&folder)?.unwrap_or_default() {
            if about.is_file() && !name.ends_with("-metadata.json") {
                found.insert(format!("{folder}/{name}"), Version::of(&about));
            } else if about.is_dir() && !folder.contains('/') {
                // A page's pictures.
                folders.push(format!("{folder}/{name}"));
            }
        }
    }
    Ok(found)
}

pub fn list_copy(folder: &Path, prefix: &str, found: &mut Files) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, about) = (format!("{prefix}{}", entry.file_name().display()), entry.metadata()?);
        if about.is_dir() {
            list_copy(&entry.path(), &format!("{name}/"), found)?;
        } else {
            let seconds = about.modified()?.duration_since(UNIX_EPOCH).map_err(|_| ErrorKind::InvalidData)?.as_secs();
            found.insert(name, Version { size: about.len(), seconds });
        }
    }
    Ok(())
}

/// Folders first, then the latest changed documents. A document's `.metadata` goes last, so it appears only when whole.
fn in_copying_order<'a>(theirs: &'a Files, ours: &Files) -> Vec<&'a String> {
    let mut wanted: Vec<_> = theirs.keys().filter(|name| ours.get(*name) != theirs.get(*name)).collect();
    wanted.sort_by_cached_key(|name| {
        let id = owner_of(name);
        let has_pages = theirs.contains_key(&format!("{id}.pdf"))
            || theirs.range(format!("{id}/")..).next().is_some_and(|(next, _)| next.starts_with(&format!("{id}/")));
        let changed = theirs.get(&format!("{id}.metadata")).map(|version| version.seconds);
        (has_pages, Reverse(changed), id.to_owned(), COPIED.iter().position(|kind| name.ends_with(&format!(".{kind}"))))
    });
    wanted
}
