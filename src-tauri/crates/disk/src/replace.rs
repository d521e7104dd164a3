//! No system offers "replace this file if it is unchanged". So the new text is written to a spare file, the two are
//! swapped, and then Salver looks at what came out. If that is not the text that it worked from, a save slipped in, and
//! they are swapped back.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::folder::parent;
use crate::held::{Held, Stamp, Text};
use crate::spare::{self, NO_FILE, PARTIAL};
use crate::{Folder, late, system};

/// A file's name is cut to this length, to leave room for " (conflicted copy N)".
const LONGEST_STEM: usize = 200;

impl Folder {
    /// Puts `new` in place of `old`, or where no file is. False, with nothing changed, if somebody has saved since.
    pub fn replace(&self, path: &Path, old: Option<Held>, new: &Text) -> io::Result<bool> {
        let spare = self.write_spare(path, old.as_ref(), new)?;
        let is_replaced = match old {
            Some(old) => self.swap_in(&spare, path, old, new)?,
            None => match self.place(&spare, path).inspect_err(|_| self.discard(&spare)) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => false,
                placed => placed.map(|()| true)?,
            },
        };
        self.sync_folder_of(path);
        Ok(is_replaced)
    }

    /// False, with nothing changed, if somebody has saved since.
    pub fn remove(&self, path: &Path, old: Held) -> io::Result<bool> {
        if !self.is_untouched(path, &old) {
            return Ok(false);
        }
        let spare = spare::new(path, &old.text.version, NO_FILE)?;
        self.rename_new(path, &spare)?;
        let is_removed = self.check_displaced(&spare, path, old, NO_FILE)?;
        self.sync_folder_of(path);
        Ok(is_removed)
    }

    /// Keeps a text that lost the race for `path` in a file beside it.
    pub(crate) fn write_beside(&self, path: &Path, text: &Text) -> io::Result<()> {
        self.keep_beside(&self.write_spare(path, None, text)?, path)
    }

    /// Writes `new` to a spare file. The spare gets its final name, which records the two versions, only once it is
    /// complete.
    fn write_spare(&self, path: &Path, old: Option<&Held>, new: &Text) -> io::Result<PathBuf> {
        let partial = spare::new(path, PARTIAL, PARTIAL)?;
        let spare = spare::new(path, old.map_or(NO_FILE, |old| &old.text.version), &new.version)?;
        let write = || {
            self.dir.create_dir_all(parent(path))?;
            let mut file = self.create_new(&partial, self.is_private || old.is_some())?;
            if let Some(old) = old {
                system::inherit(&old.file, &file)?;
            }
            file.write_all(&new.bytes)?;
            file.sync_all()?;
            Stamp::of(&file)?.note_as_own();
            drop(file);
            self.rename_new(&partial, &spare)
        };
        write().inspect_err(|_| self.discard(&partial)).map(|()| spare)
    }

    fn swap_in(&self, spare: &Path, path: &Path, old: Held, new: &Text) -> io::Result<bool> {
        // Writing the spare took milliseconds, so nearly every save that collides is noticed here.
        let swapped = if self.is_untouched(path, &old) { self.swap(spare, path) } else { Ok(None) };
        if let Ok(Some(out)) = swapped {
            return self.check_displaced(&out, path, old, &new.version);
        }
        self.discard(spare);
        match swapped {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(cause),
            _ => Ok(false),
        }
    }

    /// Checks the displaced file, which is now at `out`. If somebody had saved to it, it is put back and this returns
    /// false. `own` is the version that Salver put at `path`.
    fn check_displaced(&self, out: &Path, path: &Path, old: Held, own: &str) -> io::Result<bool> {
        if self.dir.exists(out) && !self.holds(out, &old.text) {
            // Windows cannot swap a file back in while it is open.
            drop(old);
            return self.put_back(out, path, own).map(|()| false);
        }
        late::watch(self, path, old);
        self.discard(out);
        Ok(true)
    }

    fn is_untouched(&self, path: &Path, held: &Held) -> bool {
        let Ok(file) = self.open_file(path) else { return false };
        system::has_writer(&file) != Some(true) && Stamp::of(&file).is_ok_and(|stamp| stamp == held.stamp)
    }

    /// Moves `save`, which another program wrote and may still be writing, back to `path`. If a later save is there
    /// already, `save` is kept beside it. `own` is the version that Salver put at `path`.
    pub(crate) fn put_back(&self, save: &Path, path: &Path, own: &str) -> io::Result<()> {
        let if_own = |path: &Path| self.hold(path).ok().flatten().filter(|held| held.text.version == own);
        if self.place(save, path).is_ok() {
            return Ok(());
        }
        let swapped = if if_own(path).is_some() { self.swap(save, path) } else { Ok(None) };
        let Ok(Some(out)) = swapped else { return self.keep_beside(save, path) };
        if let Some(held) = if_own(&out) {
            late::watch(self, path, held);
            self.discard(&out);
            return Ok(());
        }
        // The swap displaced an even later save. That one belongs at `path`, so it is swapped back.
        let earlier = self.swap(&out, path).ok().flatten();
        self.keep_beside(&earlier.unwrap_or(out), path)
    }

    pub(crate) fn keep_beside(&self, spare: &Path, path: &Path) -> io::Result<()> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = &stem[..stem.floor_char_boundary(LONGEST_STEM)];
        let mut number = 1;
        loop {
            let copy = path.with_file_name(format!("{stem} (conflicted copy {number})"));
            let copy = copy.with_added_extension(path.extension().unwrap_or_default());
            match self.rename_new(spare, &copy) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => number += 1,
                kept => {
                    return kept.inspect(|()| tracing::warn!("two saves collided, and one is in {}", copy.display()));
                }
            }
        }
    }
}
