//! Filling the mirror from the USB web interface, which gives only whole documents. A document's `.metadata` is written
//! last, from its listing and the files that came, so it is up to date for as long as that would be written the same.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use salver_core::clock::Millis;
use salver_core::{Code, files, ids};
use salver_remote::{Fault, FaultKind};
use serde_json::json;

use super::mirror::{Files, Mirror, Tally, is_copied, list_copy, local, owner_of};
use super::web::{Entry, Listing, Web};
use crate::library::{archive, digest, doubts};

/// The page that is open may not be saved yet, so a document that was fetched this soon after a change is fetched again.
const SETTLING_SECONDS: u64 = 120;

impl Mirror {
    pub fn sync_from_web(&self, web: &Web, now: Millis, report: &dyn Fn(Tally)) -> Result<(), Fault> {
        let Listing { entries, mut gap } = web.list_all()?;
        let mut ours = HashMap::<String, Files>::new();
        for (name, version) in self.begin()? {
            ours.entry(owner_of(&name).to_owned()).or_default().insert(name, version);
        }
        let holds_documents = ours.values().flat_map(Files::keys).any(|name| name.ends_with(".content"));
        let mut listed = ids_in(&entries, holds_documents)?;

        let (nothing, mut wanted) = (Files::new(), Vec::new());
        for entry in &entries {
            let held = ours.get(&entry.id).unwrap_or(&nothing);
            match (self.is_up_to_date(entry, held), entry.is_document()) {
                (true, _) => {}
                (false, true) => wanted.push((entry, held)),
                (false, false) => self.write_metadata(entry, held)?,
            }
        }
        wanted.sort_by_key(|(entry, _)| Reverse(entry.modified_at()));
        let (mut tally, mut refusal) = (Tally { missing: wanted.len() as u64, ..Tally::default() }, None);
        report(tally);
        for (entry, held) in wanted {
            match self.fetch_document(web, entry, held, &mut tally) {
                Ok(()) => report(tally),
                Err(fault) if matches!(fault.kind, FaultKind::Refused | FaultKind::Unreachable) => {
                    // One document does not hold up the rest, for as long as the tablet answers.
                    web.list("")?;
                    refusal = Some(Fault::new(FaultKind::Refused, format!("{} is not copied. {fault}", entry.label())));
                }
                Err(fault) => return Err(fault),
            }
        }

        // What is moved while the folders are listed can be in none of them, so only a second listing shows it gone.
        if gap.is_none() && ours.keys().any(|id| !listed.contains(id)) {
            let second = web.list_all()?;
            listed.extend(ids_in(&second.entries, holds_documents)?);
            gap = second.gap;
        }
        gap.map_or(Ok(()), Err)?;
        for name in ours.iter().filter(|(id, _)| !listed.contains(*id)).flat_map(|(_, held)| held.keys()) {
            self.remove(name)?;
            tally.removed_files += 1;
        }
        report(tally);
        refusal.map_or(Ok(()), Err)?;
        self.finish(now)
    }

    fn is_up_to_date(&self, entry: &Entry, held: &Files) -> bool {
        let (library, name) = (self.library(), format!("{}.metadata", entry.id));
        let is_settled = held
            .get(&name)
            .zip(entry.modified_at())
            .is_some_and(|(written, at)| written.seconds.abs_diff(at.max(0) as u64 / 1000) > SETTLING_SECONDS);
        (is_settled || !entry.is_document())
            && fs::read_to_string(library.join(&name)).is_ok_and(|text| text == metadata(entry, held))
            && !held.keys().any(|name| doubts::is_open(&library.join(name)))
    }

    fn write_metadata(&self, entry: &Entry, held: &Files) -> Result<(), Fault> {
        let path = self.library().join(format!("{}.metadata", entry.id));
        files::write_private(&path, metadata(entry, held).as_bytes())?;
        doubts::settle(&path);
        Ok(())
    }

    /// Nothing in the library is touched until the whole archive has come and is unpacked.
    fn fetch_document(&self, web: &Web, entry: &Entry, held: &Files, tally: &mut Tally) -> Result<(), Fault> {
        let (library, parts) = (self.library(), self.parts());
        let scratch = tempfile::tempdir_in(&parts).map_err(local("write in", &parts))?;
        let (packed, mut came) = (scratch.path().join("archive"), Files::new());
        let bytes = web.download(&entry.id, &mut File::create(&packed).map_err(local("write", &packed))?)?;
        let root = unpack(entry, &packed, &scratch.path().join("new"))?;
        list_copy(&root, "", &mut came).map_err(local("read", &root))?;
        came.retain(|name, _| owner_of(name) == entry.id && is_copied(name) && !name.ends_with(".metadata"));

        let changed_at = entry.modified_at().map(|at| UNIX_EPOCH + Duration::from_millis(at.max(0) as u64));
        for name in came.keys() {
            let place = library.join(name);
            put(&root.join(name), &place, changed_at).map_err(local("write", &place))?;
            doubts::settle(&place);
        }
        for name in held.keys().filter(|name| !came.contains_key(*name) && !name.ends_with(".metadata")) {
            self.remove(name)?;
            tally.removed_files += 1;
        }
        self.write_metadata(entry, &came)?;
        (tally.copied_files, tally.copied_bytes) = (tally.copied_files + 1, tally.copied_bytes + bytes);
        tally.missing -= 1;
        Ok(())
    }
}

/// A listing with no document is believed only while the copy has none either.
fn ids_in(entries: &[Entry], holds_documents: bool) -> Result<HashSet<String>, Fault> {
    if holds_documents && !entries.iter().any(Entry::is_document) {
        let message = "The tablet shows no documents at all, so the copy is kept. Unlock it.";
        return Err(Fault::new(FaultKind::Refused, message));
    }
    Ok(entries.iter().map(|entry| entry.id.clone()).collect())
}

/// In the tablet's own format, with a digest that shows when a file of the copy is lost or cut short.
fn metadata(entry: &Entry, held: &Files) -> String {
    let others = held.iter().filter(|(name, _)| !name.ends_with(".metadata"));
    let sizes: BTreeMap<_, _> = others.map(|(name, version)| (name, version.size)).collect();
    let metadata = json!({
        "visibleName": entry.name(),
        "type": entry.kind,
        "parent": entry.folder,
        "pinned": entry.bookmarked,
        "lastModified": entry.modified_at().map(|at| at.to_string()),
        "copiedFiles": ids::digest(json!(sizes).to_string()),
    });
    metadata.to_string()
}

/// Returns where the document's entries lie.
fn unpack(entry: &Entry, packed: &Path, folder: &Path) -> Result<PathBuf, Fault> {
    if archive::peek(packed).map_err(local("read", packed))?.1.starts_with(b"%PDF") {
        let message = "The tablet sent a PDF in place of its strokes. Update it to software 3.9 or later, or use SSH.";
        return Err(Fault::new(FaultKind::Settings, message));
    }
    match archive::unpack("Its archive", packed, folder) {
        Ok(unpacked) if unpacked.id == entry.id => Ok(unpacked.root),
        Ok(_) => Err(Fault::new(FaultKind::Refused, "The tablet sent another document in its place.")),
        Err(error) if error.code == Code::Internal => Err(error.into()),
        Err(error) => Err(Fault::new(FaultKind::Refused, error.message)),
    }
}

/// A page is read again when its file's time moves. So one that is the same stays, and another always gets a new time.
fn put(new: &Path, place: &Path, changed_at: Option<SystemTime>) -> std::io::Result<()> {
    if digest(place).is_some_and(|old| Some(old) == digest(new)) {
        return Ok(());
    }
    let (file, before) = (File::options().write(true).open(new)?, place.metadata().and_then(|old| old.modified()).ok());
    if let Some(at) = changed_at.filter(|at| Some(*at) > before) {
        file.set_modified(at)?;
    }
    file.sync_all()?;
    drop(file);
    files::create_private_dir(place.parent().unwrap_or(place))?;
    fs::rename(new, place)
}
