//! The files in which an index outlasts a stop. Each is a row of checksummed buffers, and one that is cut short,
//! damaged or from another version counts as missing.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use salver_core::files;
use salver_core::home::Home;

use crate::obsidian::files::version;

/// Raise the number when the layout changes, or anything that decides what is kept of a file.
const FORMAT: &str = concat!("salver vault index 4, ", env!("CARGO_PKG_VERSION"));

/// Holds a folder for each vault.
fn all_vaults(home: &Home) -> PathBuf {
    home.cache().join("vault-index")
}

pub(super) fn folder_of(home: &Home, root: &Path) -> PathBuf {
    all_vaults(home).join(version(root.as_os_str().as_encoded_bytes()))
}

pub(super) fn keep_only(home: &Home, roots: &[PathBuf]) {
    for kept in fs::read_dir(all_vaults(home)).into_iter().flatten().flatten() {
        if !roots.iter().any(|root| folder_of(home, root) == kept.path()) {
            let _ = fs::remove_dir_all(kept.path());
        }
    }
}

pub(super) struct Writer(fs::File);

/// The file is not synced, since the checksums tell if a crash has spoiled it.
pub(super) fn write(path: &Path, fill: impl FnOnce(&mut Writer) -> io::Result<()>) -> io::Result<()> {
    let partial = path.with_extension("partial");
    let write = || {
        path.parent().map_or(Ok(()), files::create_private_dir)?;
        let mut writer = Writer(files::private_options().truncate(true).open(&partial)?);
        writer.put(FORMAT.as_bytes())?;
        fill(&mut writer)?;
        drop(writer);
        fs::rename(&partial, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&partial)))
}

impl Writer {
    pub fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(&(bytes.len() as u64).to_le_bytes())?;
        self.0.write_all(bytes)?;
        self.0.write_all(&checksum(bytes))
    }
}

pub(super) struct Reader(io::Take<fs::File>);

impl Reader {
    pub fn open(path: &Path) -> Option<Self> {
        let file = fs::File::open(path).ok()?;
        let length = file.metadata().ok()?.len();
        let mut reader = Self(file.take(length));
        (reader.next()? == FORMAT.as_bytes()).then_some(reader)
    }

    pub fn next(&mut self) -> Option<Vec<u8>> {
        let (mut length, mut sum) = ([0; 8], [0; 4]);
        self.0.read_exact(&mut length).ok()?;
        let length = Some(u64::from_le_bytes(length)).filter(|length| *length <= self.0.limit())?;
        let mut bytes = buffer(usize::try_from(length).ok()?);
        self.0.by_ref().take(length).read_to_end(&mut bytes).ok()?;
        self.0.read_exact(&mut sum).ok()?;
        (sum == checksum(&bytes)).then_some(bytes)
    }
}

/// An empty buffer with room for this many bytes. glibc keeps a freed block of under 32 MiB for the thread that had it,
/// so each packing of the index could add to the process's size. A larger one goes back to the system, and its unused
/// part takes no memory.
pub(super) fn buffer(bytes: usize) -> Vec<u8> {
    const LARGE: usize = 1 << 20;
    const ALWAYS_GIVEN_BACK: usize = 33 << 20;
    Vec::with_capacity(if bytes < LARGE { bytes } else { bytes.max(ALWAYS_GIVEN_BACK) })
}

/// It starts from 1, so that a stretch of zeros is not a row of sound empty buffers.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new_with_initial(1);
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

/// A file's entry. Serde's own form of a time refuses those before 1970, which some archives give their files.
pub(super) mod entry {
    use std::time::{Duration, UNIX_EPOCH};

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::obsidian::files::{Entry, Kind};

    pub fn serialize<S: Serializer>(entry: &Entry, serializer: S) -> Result<S::Ok, S::Error> {
        let since = entry.modified.duration_since(UNIX_EPOCH);
        let (is_before, span) = since.map_or_else(|before| (true, before.duration()), |after| (false, after));
        (&entry.path, entry.size, is_before, span.as_secs(), span.subsec_nanos(), entry.changed).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Entry, D::Error> {
        let (path, size, is_before, seconds, nanos, changed) = Deserialize::deserialize(deserializer)?;
        let span = Duration::new(seconds, nanos);
        let modified = if is_before { UNIX_EPOCH.checked_sub(span) } else { UNIX_EPOCH.checked_add(span) };
        let modified = modified.ok_or_else(|| D::Error::custom("a time is out of range"))?;
        Ok(Entry { path, kind: Kind::File, size, modified, changed })
    }

    pub fn to_bytes(entry: &Entry) -> Vec<u8> {
        let mut bytes = Vec::new();
        // Writing to memory cannot fail.
        let _ = serialize(entry, &mut rmp_serde::Serializer::new(&mut bytes));
        bytes
    }
}
