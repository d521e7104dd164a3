//! Replacing or removing a file that a person's editor may be saving at the same moment.
//!
//! No system offers "replace this file if it is unchanged". So the new text is written to a spare file, the two change
//! names in one step, and then Salver looks at what came out. If that is not the text that it worked from, a save
//! slipped in, and they change back. A spare's name holds both versions, so that the same look is possible after a
//! crash.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind, Write};

use cap_std::fs::OpenOptions;
use salver_core::{Result, ids};

use super::disk::{Disk, failed};
use super::held::{Held, Stamp, Text, patiently, read_all, read_whole};
use super::{VaultPath, late, system, version};

/// In a spare's name, in place of the version of a file that does not exist.
const NO_FILE: &str = "none";

impl Disk {
    /// Puts `new` in place of `old`, or where no file is. False, with nothing changed, if somebody has saved since.
    /// A crash leaves the old bytes or the new.
    pub fn replace(&self, path: &VaultPath, old: Option<Held>, new: &Text) -> Result<bool> {
        let replace = || {
            let spare = self.write_spare(path, old.as_ref(), new)?;
            match old {
                Some(old) => self.swap_in(&spare, path, old, new),
                None => match system::rename_new(self, &spare, path).inspect_err(|_| self.discard(&spare)) {
                    Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
                    renamed => renamed.map(|()| true),
                },
            }
        };
        let is_replaced = replace().map_err(failed("write", path))?;
        self.sync_folder_of(path);
        Ok(is_replaced)
    }

    /// False, with nothing changed, if somebody has saved since.
    pub fn remove(&self, path: &VaultPath, old: Held) -> Result<bool> {
        let remove = || {
            let spare = spare_for(path, &[&old.text.version, NO_FILE]);
            if !self.is_untouched(path, &old) {
                return Ok(false);
            }
            system::rename_new(self, path, &spare)?;
            if !self.holds(&spare, &old.text) {
                return self.put_back(&spare, path, NO_FILE).map(|()| false);
            }
            late::watch(self, path, old);
            self.discard(&spare);
            Ok(true)
        };
        let is_removed = remove().map_err(failed("remove", path))?;
        self.sync_folder_of(path);
        Ok(is_removed)
    }

    /// Keeps a text that lost the race for `path` in a file beside it.
    pub fn write_beside(&self, path: &VaultPath, text: &Text) -> Result<()> {
        let write = || self.keep_beside(&self.write_spare(path, None, text)?, path);
        write().map_err(failed("keep a copy of", path))
    }

    /// Clears away what a crash left of writes to these files. A save that was caught in a spare is put back.
    pub fn recover<'a>(&self, paths: impl Iterator<Item = &'a VaultPath>) -> Result<()> {
        let by_prefix: HashMap<_, _> = paths.map(|path| (spare_prefix(path), path)).collect();
        for folder in by_prefix.values().map(|path| path.parent()).collect::<BTreeSet<_>>() {
            for (name, _) in self.entries(&folder)? {
                let Some(stem) = name.strip_prefix(".salver-").and_then(|rest| rest.strip_suffix(".tmp")) else {
                    continue;
                };
                let (spare, parts) = (folder.join(&name), stem.split('-').collect::<Vec<_>>());
                match (by_prefix.get(&folder.join(&format!(".salver-{}", parts[0]))), &parts[1..]) {
                    (Some(path), [old, new, _]) => {
                        self.recover_spare(&spare, path, old, new).map_err(failed("restore", path))?;
                    }
                    (Some(_), _) => self.discard(&spare),
                    (None, _) => {}
                }
            }
        }
        Ok(())
    }

    fn recover_spare(&self, spare: &VaultPath, path: &VaultPath, old: &str, new: &str) -> io::Result<()> {
        let found = version(&self.dir.read(spare)?);
        // Windows exchanges in two steps, between which the file has no name of its own.
        let is_halfway = new != NO_FILE && !self.dir.exists(path);
        if found == new || found == old && !is_halfway {
            self.discard(spare);
            return Ok(());
        }
        self.put_back(spare, path, new)
    }

    /// It gets the name that holds the versions only once it is whole.
    fn write_spare(&self, path: &VaultPath, old: Option<&Held>, new: &Text) -> io::Result<VaultPath> {
        let partial = spare_for(path, &[]);
        let spare = spare_for(path, &[old.map_or(NO_FILE, |old| &old.text.version), &new.version]);
        let write = || {
            self.dir.create_dir_all(path.parent())?;
            let mut file = self.dir.open_with(&partial, OpenOptions::new().write(true).create_new(true))?.into_std();
            if let Some(old) = old {
                system::inherit(&old.file, &file)?;
            }
            file.write_all(&new.bytes)?;
            file.sync_all()?;
            Stamp::of(&file)?.note_as_own();
            drop(file);
            system::rename_new(self, &partial, &spare)
        };
        write().inspect_err(|_| self.discard(&partial)).map(|()| spare)
    }

    fn swap_in(&self, spare: &VaultPath, path: &VaultPath, old: Held, new: &Text) -> io::Result<bool> {
        // Writing the spare took milliseconds, so nearly every save that collides is noticed here.
        if !self.is_untouched(path, &old) {
            self.discard(spare);
            return Ok(false);
        }
        match self.exchange(spare, path).inspect_err(|_| self.discard(spare)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(false),
            exchanged => exchanged?,
        }
        if self.dir.exists(spare) && !self.holds(spare, &old.text) {
            return self.put_back(spare, path, &new.version).map(|()| false);
        }
        late::watch(self, path, old);
        self.discard(spare);
        Ok(true)
    }

    /// Where the file system cannot exchange, nothing comes out, and only [`late`] sees what is saved to the old file.
    fn exchange(&self, spare: &VaultPath, path: &VaultPath) -> io::Result<()> {
        if system::exchange(self, spare, path)? { Ok(()) } else { self.dir.rename(spare, &self.dir, path) }
    }

    fn is_untouched(&self, path: &VaultPath, held: &Held) -> bool {
        let Ok(file) = self.open_file(path) else { return false };
        system::has_writer(&file) != Some(true) && Stamp::of(&file).is_ok_and(|stamp| stamp == held.stamp)
    }

    /// False too when a program has it open and may yet write.
    fn holds(&self, path: &VaultPath, text: &Text) -> bool {
        let Ok(file) = self.open_file(path) else { return false };
        system::has_writer(&file) != Some(true) && read_all(&file).is_ok_and(|bytes| *bytes == *text.bytes)
    }

    /// `spare` is somebody's save, perhaps still under way. It gets its name back, unless a later save has that.
    /// `own` is the version that Salver put there.
    fn put_back(&self, spare: &VaultPath, path: &VaultPath, own: &str) -> io::Result<()> {
        let if_own = |path: &VaultPath| {
            let file = self.open_file(path).ok()?;
            let (stamp, bytes) = patiently(|| read_whole(&file)).ok()??;
            Some(Held { file, stamp, text: Text::new(bytes) }).filter(|held| held.text.version == own)
        };
        if system::rename_new(self, spare, path).is_ok() {
            return Ok(());
        }
        if if_own(path).is_some() && system::exchange(self, spare, path)? {
            if let Some(held) = if_own(spare) {
                late::watch(self, path, held);
                self.discard(spare);
                return Ok(());
            }
            system::exchange(self, spare, path)?;
        }
        self.keep_beside(spare, path)
    }

    fn keep_beside(&self, spare: &VaultPath, path: &VaultPath) -> io::Result<()> {
        // A long name must leave room for the addition.
        let stem = &path.stem()[..path.stem().floor_char_boundary(200)];
        let mut number = 1;
        loop {
            let extension = &path.name()[path.stem().len()..];
            let copy = path.parent().join(&format!("{stem} (conflicted copy {number}){extension}"));
            match system::rename_new(self, spare, &copy) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => number += 1,
                kept => return kept.inspect(|()| tracing::warn!("two saves of {path} collided, and one is in {copy}")),
            }
        }
    }

    fn discard(&self, spare: &VaultPath) {
        let _ = self.dir.remove_file(spare);
    }
}

/// It follows from the file's name, so that its spares can be found after a crash.
fn spare_prefix(path: &VaultPath) -> VaultPath {
    path.parent().join(&format!(".salver-{:.16}", ids::digest(path.name())))
}

fn spare_for(path: &VaultPath, versions: &[&str]) -> VaultPath {
    let (prefix, unique) = (spare_prefix(path), ids::new_id(""));
    path.parent().join(&format!("{}.tmp", [&[prefix.name()], versions, &[&unique]].concat().join("-")))
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::fs;

    use super::*;

    struct Folder {
        scratch: tempfile::TempDir,
        disk: Disk,
        note: VaultPath,
    }

    impl Folder {
        fn with_note(text: &str) -> Self {
            let scratch = tempfile::tempdir().unwrap();
            fs::write(scratch.path().join("n.md"), text).unwrap();
            Self { disk: Disk::open(scratch.path()).unwrap(), scratch, note: VaultPath::default().join("n.md") }
        }

        fn hold(&self) -> Held {
            self.disk.hold(&self.note).unwrap().unwrap()
        }

        fn files(&self) -> String {
            let entries = self.scratch.path().read_dir().unwrap().flatten();
            let read = |entry: fs::DirEntry| {
                Some(format!("{}={}", entry.file_name().display(), fs::read_to_string(entry.path()).ok()?))
            };
            entries.filter_map(read).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(", ")
        }
    }

    #[test]
    fn a_save_that_the_last_look_misses_is_put_back() {
        let folder = Folder::with_note("old");
        let missed = || {
            let held = folder.hold();
            Held { text: Text::new(*b"what Salver read"), ..held }
        };
        assert!(!folder.disk.replace(&folder.note, Some(missed()), &Text::new(*b"new")).unwrap());
        assert!(!folder.disk.remove(&folder.note, missed()).unwrap());
        assert!(!folder.disk.replace(&folder.note, None, &Text::new(*b"new")).unwrap());
        assert_eq!(folder.files(), "n.md=old");
    }

    #[test]
    fn a_crash_at_any_point_loses_no_save_and_leaves_no_spare() {
        let cases = [
            (Some("old"), "new", "n.md=old"),
            (Some("new"), "old", "n.md=new"),
            (Some("new"), "saved", "n.md=saved"),
            (Some("saved again"), "saved", "n (conflicted copy 1).md=saved, n.md=saved again"),
            (None, "old", "n.md=old"),
        ];
        for (in_note, in_spare, expected) in cases {
            let folder @ Folder { disk, note, .. } = &Folder::with_note(in_note.unwrap_or_default());
            if in_note.is_none() {
                disk.dir.remove_file(note).unwrap();
            }
            disk.dir.write(spare_for(note, &[&version(b"old"), &version(b"new")]), in_spare).unwrap();
            disk.dir.write(spare_for(note, &[]), "ne").unwrap();
            disk.recover([note].into_iter()).unwrap();
            assert_eq!(folder.files(), expected);
        }
    }

    /// The editor has found the old file by its name, and is held up until Salver's write is over.
    #[test]
    fn a_save_to_the_file_that_was_replaced_reaches_the_note() {
        let cases = [
            ("mine\na\n", "n.md=mine\na\nadded\n"),
            ("a\nmine\n", "n (conflicted copy 1).md=a\nadded\n, n.md=a\nmine\n"),
        ];
        for (saved, expected) in cases {
            let folder = Folder::with_note("a\n");
            let elsewhere = tempfile::tempdir().unwrap();
            let old_file = elsewhere.path().join("link");
            fs::hard_link(folder.scratch.path().join("n.md"), &old_file).unwrap();
            assert!(folder.disk.replace(&folder.note, Some(folder.hold()), &Text::new(*b"a\nadded\n")).unwrap());
            fs::write(old_file, saved).unwrap();
            patiently(|| Ok((folder.files() == expected).then_some(()))).unwrap();
            assert_eq!(folder.files(), expected);
        }
    }
}
