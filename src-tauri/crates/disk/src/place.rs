//! Moves a spare file to a real file's path without destroying whatever is there, using the safest operation that the
//! drive supports.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use parking_lot::RwLock;

use crate::held::{Held, Stamp};
use crate::spare::{self, ASIDE, COPYING, MOVING, NO_FILE};
use crate::{Folder, late, system};

/// Copying a larger file would take long, and no editor saves one in an instant.
const LARGEST_COPIED: u64 = 16 << 20;

/// This is locked for writing between the two steps of a swap, while nothing is at the file's path.
static NAMELESS: RwLock<()> = RwLock::new(());

/// If `look` finds nothing, this waits for any swap to end and looks again, so that Salver never takes a file for
/// missing while it is swapping it.
pub fn outside_a_swap<T>(look: impl Fn() -> io::Result<Option<T>>) -> io::Result<Option<T>> {
    if let Some(found) = look()? {
        return Ok(Some(found));
    }
    let _no_swap = NAMELESS.read();
    look()
}

impl Folder {
    /// Fails with `AlreadyExists` in place of overwriting. A save that is under way ends up under the new name.
    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        if system::rename_new(self, from, to)? {
            return Ok(());
        }
        if self.dir.exists(to) || self.dir.symlink_metadata(from)?.len() > LARGEST_COPIED {
            return self.rename_new(from, to);
        }
        // After a crash, recovery treats this spare as a save of `to`, and so finishes the move.
        let spare = spare::new(to, NO_FILE, MOVING)?;
        self.dir.rename(from, &self.dir, &spare)?;
        self.place(&spare, to).or_else(|cause| {
            self.rename_new(&spare, from).or_else(|_| self.keep_beside(&spare, from))?;
            Err(cause)
        })
    }

    /// Puts `spare` at `path`, and returns the new path of the file that it displaced.
    ///
    /// Returns `None`, and leaves `spare` alone, if a save took the name between two steps. That save may have been an
    /// append, which found no file to add to, so the earlier file is kept beside it.
    pub(crate) fn swap(&self, spare: &Path, path: &Path) -> io::Result<Option<PathBuf>> {
        let aside = spare::marked(spare, ASIDE);
        let cause = match system::exchange(self, spare, path, &aside) {
            Ok(Some(out)) => return Ok(Some(out.to_owned())),
            Ok(None) => match self.swap_in_two_steps(spare, path, &aside) {
                Ok(()) => return Ok(Some(aside)),
                Err(cause) => cause,
            },
            Err(cause) => cause,
        };
        if !self.dir.exists(&aside) {
            return Err(cause);
        }
        // The old file is put back by a rename, which works even if the disk is full.
        match self.rename_new(&aside, path) {
            Err(taken) if taken.kind() == ErrorKind::AlreadyExists => self.keep_beside(&aside, path).map(|()| None),
            restored => restored.and(Err(cause)),
        }
    }

    /// A plain rename onto `path` would destroy a save that has just arrived there. Moving the file away destroys nothing.
    pub(crate) fn swap_in_two_steps(&self, spare: &Path, path: &Path, aside: &Path) -> io::Result<()> {
        let _nameless = NAMELESS.write();
        self.dir.rename(path, &self.dir, aside)?;
        self.place(spare, path)
    }

    /// Moves `spare` to `path`, and fails with `AlreadyExists` if anything is there, however lately it came.
    pub(crate) fn place(&self, spare: &Path, path: &Path) -> io::Result<()> {
        if system::rename_new(self, spare, path)? {
            return Ok(());
        }
        match self.dir.hard_link(spare, &self.dir, path) {
            Ok(()) => self.discard(spare),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => return Err(cause),
            Err(_) => self.place_by_copy(spare, path)?,
        }
        Ok(())
    }

    /// On a drive without hard links, creating a file is the only operation that never overwrites, so the spare is
    /// copied. Its name ends in `COPYING` until the copy is complete, so that recovery can finish it.
    pub(crate) fn place_by_copy(&self, spare: &Path, path: &Path) -> io::Result<()> {
        let (source, copying) = (Held::of(self.open_file(spare)?)?, spare::marked(spare, COPYING));
        self.dir.rename(spare, &self.dir, &copying)?;
        if let Err(cause) = self.copy_to_new(&source, path) {
            return self.dir.rename(&copying, &self.dir, spare).and(Err(cause));
        }
        if source.stamp.is_own() {
            drop(source);
        } else {
            late::watch(self, path, source);
        }
        self.discard(&copying);
        Ok(())
    }

    fn copy_to_new(&self, source: &Held, path: &Path) -> io::Result<()> {
        let mut file = self.create_new(path, true)?;
        system::hold_off_others(&file);
        // An editor that saves in place may have been quicker.
        if file.metadata()?.len() > 0 {
            return Err(ErrorKind::AlreadyExists.into());
        }
        let mut write = || {
            file.write_all(&source.text.bytes)?;
            system::inherit(&source.file, &file)?;
            // Some drives let only root set the modification time.
            let _ = file.set_modified(source.file.metadata()?.modified()?);
            file.sync_all()
        };
        if let Err(cause) = write() {
            drop(file);
            if self.dir.read(path).is_ok_and(|written| source.text.bytes.starts_with(&written)) {
                self.discard(path);
            }
            return Err(cause);
        }
        Stamp::of(&file).map(Stamp::note_as_own)
    }
}
