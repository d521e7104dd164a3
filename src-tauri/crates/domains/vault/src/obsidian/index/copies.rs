//! The short notes' text in one file, for a search that must read very many: opening a note takes several times as long
//! as searching it.
//!
//! A copy is found by its note's version and has a checksum, so one that is old, damaged or missing only means that the
//! note itself is read.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use foldhash::fast::RandomState;
use parking_lot::Mutex;
use salver_core::files;

use super::catalogue::Catalogue;
use super::file::File;
use super::{parallel, saved};
use crate::obsidian::files::{View, version};
use crate::obsidian::note::lines::BOM;

/// A longer note is read as fast from its own file.
const LONGEST_COPIED: u64 = 32 << 10;
/// Neighbouring copies are read at once, up to this many bytes, which stay in the processor's cache.
const SPAN_BYTES: u64 = 96 << 10;
const SPANS_PER_TURN: usize = 8;

pub(super) struct Copies {
    texts: PathBuf,
    places: PathBuf,
    writing: Mutex<()>,
}

/// Where the text of one version is.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Place {
    key: u64,
    start: u64,
    length: u32,
    sum: u32,
}

impl Copies {
    pub fn in_folder(folder: &Path) -> Self {
        Self { texts: folder.join("texts"), places: folder.join("places"), writing: Mutex::default() }
    }

    pub fn would_hold(file: &File) -> bool {
        key_of(file).is_some()
    }

    /// Measures the text of each file that has a sound copy.
    pub fn measure<T: Send>(&self, files: &[&File], measure: impl Fn(&File, &str) -> T + Sync) -> Vec<Option<T>> {
        let places: HashMap<_, _, RandomState> = self.load_places().into_iter().map(|it| (it.key, it)).collect();
        let place_of = |file: &File| places.get(&key_of(file)?).copied();
        let mut wanted: Vec<_> =
            files.iter().enumerate().filter_map(|(at, file)| Some((at, place_of(file)?))).collect();
        wanted.sort_unstable_by_key(|(_, place)| place.start);
        let spans: Vec<_> = wanted.chunk_by(|a, b| a.1.start / SPAN_BYTES == b.1.start / SPAN_BYTES).collect();
        let turns: Vec<_> = spans.chunks(SPANS_PER_TURN).collect();
        let measured = parallel::map(&turns, 1, |spans| {
            let (mut bytes, mut measured) = (vec![0; (SPAN_BYTES + LONGEST_COPIED) as usize], Vec::new());
            let mut texts = fs::File::open(&self.texts).ok()?;
            for span in *spans {
                let (start, (_, last)) = (span.first()?.1.start, span.last()?);
                texts.seek(SeekFrom::Start(start)).ok()?;
                texts.read_exact(bytes.get_mut(..(last.start - start) as usize + last.length as usize)?).ok()?;
                for (at, place) in *span {
                    let copy = bytes.get((place.start - start) as usize..)?.get(..place.length as usize)?;
                    let text = str::from_utf8(copy).ok().filter(|_| crc32fast::hash(copy) == place.sum);
                    measured.extend(text.map(|text| (*at, measure(files[*at], text))));
                }
            }
            Some(measured)
        });
        let mut all: Vec<_> = files.iter().map(|_| None).collect();
        measured.into_iter().flatten().flatten().for_each(|(at, measure)| all[at] = Some(measure));
        all
    }

    /// Copies the notes anew.
    pub fn write(&self, view: &View, catalogue: &Catalogue) -> io::Result<()> {
        let _alone = self.writing.lock();
        self.texts.parent().map_or(Ok(()), files::create_private_dir)?;
        let mut texts = BufWriter::new(files::private_options().truncate(true).open(&self.texts)?);
        let (mut places, mut start) = (Vec::new(), 0);
        let mut copy_all = || {
            for (file, key) in catalogue.files().filter_map(|file| Some((file, key_of(file)?))) {
                let Ok(Some(bytes)) = view.read(&file.entry.path) else { continue };
                let Ok(text) = str::from_utf8(&bytes) else { continue };
                if file.version() == Some(version(&bytes).as_str()) {
                    let copy = text.strip_prefix(BOM).unwrap_or(text).as_bytes();
                    texts.write_all(copy)?;
                    places.push(Place { key, start, length: copy.len() as u32, sum: crc32fast::hash(copy) });
                    start += copy.len() as u64;
                }
            }
            texts.flush()?;
            self.save_places(&places)
        };
        copy_all().inspect_err(|_| self.remove())
    }

    /// Blanks the text of the notes that have changed or gone, so that what a person has deleted does not stay here.
    pub fn keep_only(&self, catalogue: &Catalogue) {
        let _alone = self.writing.lock();
        let blank = |places: Vec<Place>| {
            let keys: HashSet<_> = catalogue.files().filter_map(|file| key_of(file)).collect();
            let (kept, gone): (Vec<_>, Vec<_>) = places.into_iter().partition(|place| keys.contains(&place.key));
            let mut texts = fs::OpenOptions::new().write(true).open(&self.texts)?;
            for place in gone {
                texts.seek(SeekFrom::Start(place.start))?;
                texts.write_all(&vec![0; place.length as usize])?;
            }
            self.save_places(&kept)
        };
        let places = self.load_places();
        if places.is_empty() || blank(places).is_err() {
            self.remove();
        }
    }

    fn remove(&self) {
        let _ = (fs::remove_file(&self.places), fs::remove_file(&self.texts));
    }

    fn load_places(&self) -> Vec<Place> {
        let load = || rmp_serde::from_slice(&saved::Reader::open(&self.places)?.next()?).ok();
        load().unwrap_or_default()
    }

    fn save_places(&self, places: &[Place]) -> io::Result<()> {
        saved::write(&self.places, |writer| writer.put(&rmp_serde::to_vec(places).map_err(io::Error::other)?))
    }
}

/// Returns `None` for a file that is not copied.
fn key_of(file: &File) -> Option<u64> {
    let is_copied = file.entry.size <= LONGEST_COPIED && file.entry.path.is_note();
    u64::from_str_radix(file.version().filter(|_| is_copied)?, 16).ok()
}
