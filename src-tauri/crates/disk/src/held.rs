//! Reading a file between two saves. An editor that saves in place empties the file first, and then fills it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::system;

/// How long a save may take before Salver gives up waiting for its end.
const PATIENCE: Duration = Duration::from_secs(2);
const BETWEEN_LOOKS: Duration = Duration::from_millis(2);
const MOST_OWN: usize = 256;

/// The stamps of the files that Salver wrote most recently. These are known to be complete, so a read need not wait for
/// them to stop changing.
static OWN: Mutex<VecDeque<Stamp>> = Mutex::new(VecDeque::new());

/// The start of the content's hash, short enough for a file's name and for a model to copy.
pub fn version(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// All of a file's bytes, hashed once.
#[derive(Clone)]
pub struct Text {
    pub bytes: Arc<[u8]>,
    pub version: String,
}

impl Text {
    pub fn new(bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self { version: version(&bytes), bytes }
    }
}

/// A stamp changes whenever its file is saved, in place or by a rename, unless the file system's clock is too coarse to
/// show that.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    inode: u64,
    size: u64,
    modified: SystemTime,
}

impl Stamp {
    pub fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Ok(Self { inode, size: metadata.len(), modified: metadata.modified()? })
    }

    pub fn note_as_own(self) {
        let mut own = OWN.lock();
        own.truncate(MOST_OWN);
        own.push_front(self);
    }

    pub fn is_own(&self) -> bool {
        OWN.lock().contains(self)
    }

    /// Whether a save could be under way. While a file is being emptied, its size changes before its time does.
    pub fn is_recent(&self) -> bool {
        self.size == 0 || self.age() < PATIENCE
    }

    /// A modification time in the future counts by its distance from now, because a file server's clock may be ahead.
    fn age(&self) -> Duration {
        self.modified.elapsed().unwrap_or_else(|ahead| ahead.duration())
    }
}

/// An open file, and what it held at a moment when nobody was saving it.
pub struct Held {
    pub(crate) file: File,
    pub(crate) stamp: Stamp,
    pub text: Text,
}

impl Held {
    /// Fails with `ResourceBusy` if a save does not end.
    pub(crate) fn of(file: File) -> io::Result<Self> {
        let (stamp, bytes) = patiently(|| read_whole(&file))?.ok_or(ErrorKind::ResourceBusy)?;
        Ok(Self { file, stamp, text: Text::new(bytes) })
    }
}

/// `None` while the file is being saved.
pub fn read_whole(file: &File) -> io::Result<Option<(Stamp, Vec<u8>)>> {
    let stamp = Stamp::of(file)?;
    // Where the system cannot tell whether a file has a writer, the file counts as complete once it has not changed for
    // a while. An empty file must stay unchanged for longer, on every system, since some programs close it between
    // emptying and filling it.
    let stillness = Duration::from_millis(match (system::has_writer(file), stamp.size) {
        (Some(true), _) => return Ok(None),
        (Some(false), 0) => 100,
        (Some(false), _) => 0,
        (None, 0) => 1000,
        (None, _) => 30,
    });
    if stamp.age() < stillness && !stamp.is_own() {
        return Ok(None);
    }
    let bytes = read_all(file)?;
    Ok((Stamp::of(file)? == stamp).then_some((stamp, bytes)))
}

pub fn read_all(mut file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Repeats `attempt` until it returns something, or until `PATIENCE` has passed.
pub fn patiently<T>(mut attempt: impl FnMut() -> io::Result<Option<T>>) -> io::Result<Option<T>> {
    let start = Instant::now();
    loop {
        match attempt()? {
            None if start.elapsed() < PATIENCE => std::thread::sleep(BETWEEN_LOOKS),
            found => return Ok(found),
        }
    }
}
