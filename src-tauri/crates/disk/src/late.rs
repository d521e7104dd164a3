//! Rescues saves that are written to the old file after Salver has replaced it.
//!
//! An editor can find a file by its name just before Salver replaces it, and write only afterwards. Its text would
//! vanish with the old file. So Salver keeps that file open for a moment, and carries what arrives over to the new one.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::Folder;
use crate::held::{Held, Stamp, Text, read_whole};

const WATCHED_FOR: Duration = Duration::from_secs(2);
const BETWEEN_LOOKS: Duration = Duration::from_millis(5);
/// Past either limit the oldest files are let go early, since a move may rewrite thousands.
const MOST_FILES: usize = 64;
const MOST_BYTES: usize = 16 << 20;
const MOST_ATTEMPTS: usize = 8;

/// The replaced files that the watching thread has not picked up yet, oldest first. It is `None` while no thread runs.
static WATCHED: Mutex<Option<Vec<Replaced>>> = Mutex::new(None);

struct Replaced {
    folder: Folder,
    path: PathBuf,
    old: Held,
    at: Instant,
}

pub fn watch(folder: &Folder, path: &Path, old: Held) {
    // Windows needs no watching, because it finds and opens a file in one step. Holding the old file open would also
    // keep its name in the folder there.
    if cfg!(windows) {
        return;
    }
    let mut watched = WATCHED.lock();
    if watched.is_none() && std::thread::Builder::new().name("salver-late-saves".into()).spawn(run).is_err() {
        return;
    }
    watched.get_or_insert_default().push(Replaced {
        folder: folder.clone(),
        path: path.into(),
        old,
        at: Instant::now(),
    });
}

fn run() {
    let mut files = Vec::<Replaced>::new();
    loop {
        std::thread::sleep(BETWEEN_LOOKS);
        {
            let mut watched = WATCHED.lock();
            files.append(watched.get_or_insert_default());
            if files.is_empty() {
                *watched = None;
                return;
            }
        }
        let mut later_files = files.len();
        let mut later_bytes: usize = files.iter().map(|file| file.old.text.bytes.len()).sum();
        files.retain_mut(|file| {
            later_files -= 1;
            later_bytes -= file.old.text.bytes.len();
            file.look(file.at.elapsed() > WATCHED_FOR || later_files >= MOST_FILES || later_bytes >= MOST_BYTES)
        });
    }
}

impl Replaced {
    /// Checks the old file for a late save, and returns whether to go on watching. The last check reads the file even
    /// if its stamp is unchanged.
    fn look(&mut self, is_last: bool) -> bool {
        if !is_last && Stamp::of(&self.old.file).is_ok_and(|stamp| stamp == self.old.stamp) {
            return true;
        }
        let (stamp, bytes) = match read_whole(&self.old.file) {
            Ok(Some(whole)) => whole,
            Ok(None) => return true,
            Err(_) => return false,
        };
        self.old.stamp = stamp;
        if *bytes == *self.old.text.bytes {
            return !is_last;
        }
        let saved = Text::new(bytes);
        if let Err(error) = self.carry_over(&saved).or_else(|_| self.folder.write_beside(&self.path, &saved)) {
            tracing::error!("a save that collided with an edit could not be kept: {error}");
        }
        (self.old.text, self.at) = (saved, Instant::now());
        true
    }

    /// Merges a late save into the current file. If they conflict, the save wins, and the current text is kept in a
    /// file beside it.
    fn carry_over(&self, saved: &Text) -> io::Result<()> {
        for _ in 0..MOST_ATTEMPTS {
            let current = self.folder.hold(&self.path)?;
            let merged = current.as_ref().and_then(|current| {
                let [saved, base, current] = [saved, &self.old.text, &current.text].map(|it| str::from_utf8(&it.bytes));
                (self.folder.merge)(saved.ok()?, base.ok()?, current.ok()?).map(|merged| Text::new(merged.into_bytes()))
            });
            if let (Some(current), None) = (&current, &merged) {
                self.folder.write_beside(&self.path, &current.text)?;
            }
            if self.folder.replace(&self.path, current, merged.as_ref().unwrap_or(saved))? {
                return Ok(());
            }
        }
        self.folder.write_beside(&self.path, saved)
    }
}
