//! `.rmdoc` and `.rmn` files: one document's entries, as ZIP or as TAR.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use salver_core::{Code, Error, Result, files};
use salver_documents::{Job, Limits};
use serde::{Deserialize, Serialize};

use super::is_plain;

pub const MOST_BYTES: u64 = 2 << 30;
const MOST_FILES: usize = 50_000;
/// A picture lies three deep, and the whole may be wrapped in a folder or two.
const DEEPEST: usize = 6;
const TAR_MAGIC_AT: usize = 257;
/// Enough of a file to tell what it is.
const START: u64 = 512;

#[derive(Serialize, Deserialize)]
pub struct Unpacked {
    /// Where the document's entries lie.
    pub root: PathBuf,
    pub id: String,
    pub files: BTreeSet<PathBuf>,
}

struct Unpacking<'a> {
    name: &'a str,
    folder: &'a Path,
    files: BTreeSet<PathBuf>,
    room: u64,
}

/// `name` is for messages. Nothing is written outside `folder`, whatever the entries are called.
pub fn unpack(name: &str, file: &Path, folder: &Path) -> Result<Unpacked> {
    let job = Unpack { name: name.into(), file: file.into(), folder: folder.into() };
    salver_documents::run(job)?.map_err(|refusal| {
        let code = if refusal.is_past_limits() { Code::TooLarge } else { Code::InvalidArguments };
        Error::new(code, format!("{name} cannot be unpacked: {refusal}."))
    })?
}

#[derive(Serialize, Deserialize)]
pub struct Unpack {
    name: String,
    file: PathBuf,
    folder: PathBuf,
}

impl Job for Unpack {
    type Answer = Result<Unpacked>;

    fn limits(&self) -> Limits {
        Limits { memory_mib: 256, ..Limits::seconds(120) }
    }

    fn work(self) -> Result<Self::Answer, String> {
        Ok(unpack_here(&self.name, &self.file, &self.folder))
    }
}

/// The file, at its start, and a copy of its first bytes.
pub fn peek(path: &Path) -> io::Result<(File, Vec<u8>)> {
    let (mut file, mut start) = (File::open(path)?, Vec::new());
    (&file).take(START).read_to_end(&mut start)?;
    file.rewind().map(|()| (file, start))
}

pub fn is_page(start: &[u8]) -> bool {
    start.starts_with(salver_ink::SIGNATURE)
}

fn unpack_here(name: &str, path: &Path, folder: &Path) -> Result<Unpacked> {
    let (file, start) = peek(path).map_err(Error::io("read", path))?;
    let (length, file) = (file.metadata()?.len(), BufReader::new(file));
    let mut unpacking = Unpacking { name, folder, files: BTreeSet::new(), room: MOST_BYTES };
    if start.starts_with(b"PK") {
        let mut zip = zip::ZipArchive::new(file).map_err(|cause| damaged(name, cause))?;
        for index in 0..zip.len() {
            let entry = zip.by_index(index).map_err(|cause| damaged(name, cause))?;
            if entry.is_file() {
                let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
                unpacking.write(&path, entry)?;
            }
        }
    } else if start.get(TAR_MAGIC_AT..).is_some_and(|rest| rest.starts_with(b"ustar")) {
        for entry in tar::Archive::new(file).entries().map_err(|cause| damaged(name, cause))? {
            let entry = entry.map_err(|cause| damaged(name, cause))?;
            if entry.header().entry_type().is_file() {
                if entry.raw_file_position().saturating_add(entry.size()) > length {
                    return Err(damaged(name, "its last entry is incomplete"));
                }
                let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                unpacking.write(&path, entry)?;
            }
        }
    } else {
        let what = match &start[..] {
            [] => "is empty",
            [b'%', b'P', b'D', b'F', ..] => "is a PDF, which does not hold the tablet's strokes",
            _ if is_page(&start) => "is a single page, not a whole document",
            _ => "is not a reMarkable document",
        };
        return Err(Error::invalid(format!("{name} {what}. Use a .rmdoc or .rmn file.")));
    }

    let is_content = |file: &&PathBuf| file.extension().is_some_and(|extension| extension == "content");
    let contents: Vec<_> = unpacking.files.iter().filter(is_content).collect();
    match contents[..] {
        [content] => Ok(Unpacked {
            root: content.parent().unwrap_or(folder).to_owned(),
            id: content.file_stem().unwrap_or_default().display().to_string(),
            files: unpacking.files,
        }),
        [] => Err(Error::invalid(format!("{name} holds no reMarkable document: it has no .content file."))),
        _ => Err(Error::invalid(format!(
            "{name} holds {} documents, not one. Unpack it, and choose that folder under Connections.",
            contents.len()
        ))),
    }
}

fn damaged(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("{name} is damaged or cut short ({cause}). Export or download it again."))
}

impl Unpacking<'_> {
    /// Real archives have names with leading and doubled slashes, and a Mac adds hidden files.
    fn write(&mut self, entry_name: &str, entry: impl Read) -> Result<()> {
        let parts: Vec<_> = entry_name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        if !(1..=DEEPEST).contains(&parts.len()) || !parts.iter().all(|part| is_plain(part)) {
            return Ok(());
        }
        let path = self.folder.join(parts.iter().collect::<PathBuf>());
        let create = || {
            files::create_private_dir(path.parent().unwrap_or(self.folder))
                .and_then(|()| files::private_options().truncate(true).open(&path))
        };
        let written = create().and_then(|mut file| io::copy(&mut entry.take(self.room), &mut file));
        self.room -= written.map_err(|cause| match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::PermissionDenied => Error::io("write", &path)(cause),
            _ => damaged(self.name, cause),
        })?;
        self.files.insert(path);
        if self.room == 0 || self.files.len() > MOST_FILES {
            let message = format!("{} unpacks to over {} GiB or {MOST_FILES} files.", self.name, MOST_BYTES >> 30);
            return Err(Error::new(Code::TooLarge, message));
        }
        Ok(())
    }
}

#[test]
fn unpacking_stops_at_its_caps() {
    let folder = tempfile::tempdir().unwrap();
    let unpacking = |files, room| Unpacking { name: "a.rmdoc", folder: folder.path(), files, room };
    let mut small = unpacking(BTreeSet::new(), 10);
    small.write("a.content", &b"{}"[..]).unwrap();
    assert_eq!(small.write("a.pdf", io::repeat(0)).unwrap_err().code, Code::TooLarge);
    assert_eq!(folder.path().join("a.pdf").metadata().unwrap().len(), 8);

    let mut crowded = unpacking((1..MOST_FILES).map(|number| number.to_string().into()).collect(), MOST_BYTES);
    crowded.write("last", io::empty()).unwrap();
    assert_eq!(crowded.write("more", io::empty()).unwrap_err().code, Code::TooLarge);
}
