//! What is kept of an edit in order to undo it: the differences, and a little of the text around each.
//!
//! A three-way merge needs the file as the edit left it. That is rebuilt from the file as it is now, by finding each
//! excerpt's place there and putting the excerpt in. What a person did elsewhere plays no part in the merge anyway.

use std::collections::HashMap;
use std::ops::Range;

use memchr::{memchr, memrchr};
use salver_core::undo::merge;
use salver_disk::Text;
use serde::{Deserialize, Serialize};

use super::splice::{Bytes, Splice, character_start};
use super::version;
use crate::obsidian::note::frontmatter::{is_sound_merge, with_shared_fences};

/// This much text is kept on each side of a difference, and then the rest of that line if it is no longer than this.
const CONTEXT_BYTES: usize = 1024;
/// A longer line is recognised by its sentences, since an edit anywhere in it would hide the whole.
const LONGEST_LANDMARK: usize = 256;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub(super) struct Patch {
    /// `before` and `after` are the file's versions. `before` is `None` if the edit created the file.
    pub before: Option<String>,
    pub after: String,
    excerpts: Vec<Excerpt>,
}

/// A stretch of the file as the edit left it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Excerpt {
    /// How many bytes of the file come before it, and after it.
    head: usize,
    tail: usize,
    text: Bytes,
    /// What turned the earlier stretch into `text`.
    splice: Splice,
    /// The start and end of each of its lines that stood only once in the whole file.
    landmarks: Vec<(usize, usize)>,
}

/// Version 0.1.0 stored the whole file, which is one excerpt.
#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    Excerpts { before: Option<String>, after: String, excerpts: Vec<Excerpt> },
    Whole { existed: bool, new: Bytes, splice: Splice },
}

impl TryFrom<Stored> for Patch {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        Ok(match stored {
            Stored::Excerpts { before, after, excerpts } => Self { before, after, excerpts },
            Stored::Whole { existed, new, splice } => {
                let before = version(&splice.unapply(&new.0).ok_or("the undo record is damaged")?);
                Self {
                    before: existed.then_some(before),
                    after: version(&new.0),
                    excerpts: vec![Excerpt { head: 0, tail: 0, text: new, splice, landmarks: Vec::new() }],
                }
            }
        })
    }
}

/// A part of an excerpt, and the bytes of a later text that stand for it.
struct Place<'a> {
    excerpt: &'a Excerpt,
    part: Range<usize>,
    found: Range<usize>,
}

impl Patch {
    pub fn between(old: Option<&Text>, new: &Text) -> Self {
        let bytes = &*new.bytes;
        let excerpt = |(changed, splice): (Range<usize>, Splice)| {
            let start = character_start(bytes, changed.start.saturating_sub(CONTEXT_BYTES));
            let end = character_start(bytes, (changed.end + CONTEXT_BYTES).min(bytes.len()));
            let near = start.saturating_sub(CONTEXT_BYTES);
            let start =
                memrchr(b'\n', &bytes[near..start]).map_or(if near == 0 { 0 } else { start }, |at| near + at + 1);
            let near = (end + CONTEXT_BYTES).min(bytes.len());
            let end = memchr(b'\n', &bytes[end..near])
                .map_or(if near == bytes.len() { near } else { end }, |at| end + at + 1);
            let (text, splice) = (Bytes(bytes[start..end].to_vec()), splice.starting_at(changed.start - start));
            Excerpt { head: start, tail: bytes.len() - end, text, splice, landmarks: Vec::new() }
        };
        // Further apart than this, two excerpts cannot overlap.
        let clusters = Splice::between(old.map_or(&[], |old| &old.bytes), bytes).clusters(4 * CONTEXT_BYTES + 8);
        let mut excerpts: Vec<_> = clusters.into_iter().map(excerpt).collect();
        if let Ok(text) = str::from_utf8(bytes)
            && excerpts.iter().any(|excerpt| excerpt.head + excerpt.tail > 0)
        {
            let within = |excerpt: &Excerpt| text.get(excerpt.head..text.len() - excerpt.tail).unwrap_or_default();
            let places = only_places(excerpts.iter().flat_map(|it| pieces(within(it))).map(|(_, piece)| piece), text);
            for excerpt in &mut excerpts {
                let is_only = |(at, piece): &(usize, &str)| places.get(piece) == Some(&(excerpt.head + at));
                let landmarks = pieces(within(excerpt)).filter(is_only).map(|(at, piece)| (at, at + piece.len()));
                excerpt.landmarks = landmarks.collect();
            }
        }
        Self { before: old.map(|old| old.version.clone()), after: new.version.clone(), excerpts }
    }

    /// `current` without the edit. When later edits touch the same words, the error is the file without those, as far
    /// as that is known.
    pub fn revert(&self, current: &[u8]) -> Result<Vec<u8>, Option<Vec<u8>>> {
        let found = version(current);
        if self.before.as_ref() == Some(&found) {
            return Ok(current.to_vec());
        }
        if self.after == found {
            let places = self.excerpts.iter().map(|excerpt| excerpt.whole_at(excerpt.head)).collect();
            return rebuild(current, places).map(|[old, _]| old).ok_or(None);
        }
        let text = str::from_utf8(current).map_err(|_| None)?;
        let places = only_places(self.excerpts.iter().flat_map(Excerpt::landmarks).map(|(_, piece)| piece), text);
        let places: Option<_> = self.excerpts.iter().map(|excerpt| excerpt.place_in(current, &places)).collect();
        let [old, new] = places.and_then(|places| rebuild(current, places)).ok_or(None)?;
        let merged = str::from_utf8(&old).ok().zip(str::from_utf8(&new).ok()).and_then(|(old, new)| {
            let framed = with_shared_fences(old, new, text);
            let old = framed.as_deref().unwrap_or(old);
            merge::revert(old, new, text).filter(|merged| is_sound_merge(old, new, text, merged))
        });
        merged.map(String::into_bytes).ok_or(Some(new))
    }
}

impl Excerpt {
    fn landmarks(&self) -> impl Iterator<Item = (usize, &str)> {
        let piece = |&(start, end): &(usize, usize)| Some((start, str::from_utf8(self.text.0.get(start..end)?).ok()?));
        self.landmarks.iter().filter_map(piece)
    }

    fn whole_at(&self, at: usize) -> Place<'_> {
        Place { excerpt: self, part: 0..self.text.0.len(), found: at..at + self.text.0.len() }
    }

    /// Locates the excerpt in `current`, from its first landmark that is still there to its last. The file's start and
    /// end count as landmarks.
    fn place_in(&self, current: &[u8], places: &HashMap<&str, usize>) -> Option<Place<'_>> {
        let (length, changed) = (self.text.0.len(), self.splice.changed());
        // Each is where a byte stood in the excerpt, and where it stands now.
        let ends = |(at, piece): (usize, &str)| {
            places.get(piece).map(|now| [(at, *now), (at + piece.len(), now + piece.len())])
        };
        let mut marks: Vec<_> = self.landmarks().filter_map(ends).flatten().collect();
        if marks.is_empty() && self.head + self.tail > 0 {
            // In repetitive text there are no landmarks, so the excerpt can be recognised only if it is untouched.
            let starts = [Some(self.head), current.len().checked_sub(self.tail + length)].into_iter().flatten();
            let mut untouched = starts.filter(|at| current.get(*at..at + length) == Some(&self.text.0));
            return untouched.next().map(|at| self.whole_at(at));
        }
        marks.extend((self.head == 0).then_some((0, 0)));
        marks.extend((self.tail == 0).then_some((length, current.len())));
        let (mut first, mut last) = (*marks.iter().min()?, *marks.iter().max()?);
        // A side with no landmark is taken to be as long as it was. The merge makes up for the difference.
        if first.0 >= changed.start && self.head > 0 {
            first = (0, character_start(current, first.1.saturating_sub(first.0)));
        }
        if last.0 <= changed.end && self.tail > 0 {
            last = (length, character_start(current, (last.1 + length - last.0).min(current.len())));
        }
        // Lines may have changed places.
        let now = || marks.iter().chain([&first, &last]).map(|(_, now)| *now);
        Some(Place { excerpt: self, part: first.0..last.0, found: now().min()?..now().max()? })
    }
}

/// The file before and after the edit, with all else as it is in `current`. `None` when places overlap.
fn rebuild(current: &[u8], mut places: Vec<Place>) -> Option<[Vec<u8>; 2]> {
    places.sort_by_key(|place| place.found.start);
    let (mut old, mut new, mut copied) = (Vec::new(), Vec::new(), 0);
    for Place { excerpt, part, found } in places {
        let (between, text) = (current.get(copied..found.start)?, &excerpt.text.0);
        let earlier = excerpt.splice.unapply(text)?;
        old.extend_from_slice(between);
        old.extend_from_slice(earlier.get(part.start..earlier.len().checked_sub(text.len() - part.end)?)?);
        new.extend_from_slice(between);
        new.extend_from_slice(text.get(part)?);
        copied = found.end;
    }
    let rest = current.get(copied..)?;
    Some([[&old, rest].concat(), [&new, rest].concat()])
}

/// The lines, or the sentences of a long one, each with its start and without its line ending.
fn pieces(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let all = text.split_inclusive('\n').flat_map(|line| {
        let is_long = line.len() > LONGEST_LANDMARK;
        let sentences = is_long.then(|| line.split_inclusive(['.', ',', '。', '，']));
        sentences.into_iter().flatten().chain((!is_long).then_some(line))
    });
    let placed = all.scan(0, |at, piece| {
        *at += piece.len();
        Some((*at - piece.len(), piece.trim_end_matches(['\r', '\n'])))
    });
    placed.filter(|(_, piece)| !piece.is_empty())
}

/// Where each of the wanted pieces starts, for those that stand in `text` exactly once.
fn only_places<'a>(wanted: impl Iterator<Item = &'a str>, text: &str) -> HashMap<&'a str, usize> {
    let mut found: HashMap<_, _> = wanted.map(|piece| (piece, (0_usize, 0))).collect();
    for (at, piece) in pieces(text) {
        if let Some((count, place)) = found.get_mut(piece) {
            (*count, *place) = (*count + 1, at);
        }
    }
    found.into_iter().filter(|(_, (count, _))| *count == 1).map(|(piece, (_, at))| (piece, at)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Through JSON, as the journal keeps it.
    fn stored(old: &str, new: &str) -> (Patch, usize) {
        let patch = Patch::between(Some(&Text::new(old.as_bytes())), &Text::new(new.as_bytes()));
        let json = serde_json::to_string(&patch).unwrap();
        (serde_json::from_str(&json).unwrap(), json.len())
    }

    fn undo(old: &str, new: &str, current: &str) -> Option<String> {
        stored(old, new).0.revert(current.as_bytes()).ok().map(|bytes| String::from_utf8(bytes).unwrap())
    }

    fn numbered(lines: Range<usize>) -> String {
        lines.map(|number| format!("第 {number} line of the note\n")).collect()
    }

    #[test]
    fn edits_far_apart_keep_only_their_surroundings() {
        for filler in [numbered(0..9000), "The same line.\n".repeat(15_000)] {
            let [old, new] = ["Old", "New"].map(|name| format!("[[{name}]]\n{filler}See [[{name}]]"));
            assert!(stored(&old, &new).1 < 5000);
            assert_eq!(undo(&old, &new, &new), Some(old.clone()));
            assert_eq!(undo(&old, &new, &format!("Top\n{new}\nEnd")), Some(format!("Top\n{old}\nEnd")));
        }
    }

    #[test]
    fn an_edit_is_found_again_wherever_later_edits_have_put_it() {
        let (above, below, same) = (numbered(0..300), numbered(300..600), "Same\n".repeat(900));
        let prose: String = (0..900).map(|number| format!("Sentence {number} goes on. ")).collect();
        // Salver's edit is to the `@`.
        let cases = [
            (format!("{above}@\n{below}"), format!("{below}{above}@\n"), true),
            (format!("{above}@\n{below}"), format!("@\n{above}{below}"), true),
            (format!("{above}@\n{below}"), format!("{above}{}@\n{below}", numbered(700..999)), true),
            (format!("{same}@\n{same}"), format!("Top\n{same}Near\n@\n{same}End"), true),
            (format!("{prose}@ and so on"), format!("First. {prose}@ and so forth"), true),
            (format!("{above}@\n{below}"), format!("{above}mine\n{below}"), false),
            (format!("{above}@\n{below}"), "All new".to_owned(), false),
            (format!("{above}@\n{below}done\n"), format!("{above}{below}done\n"), false),
            (format!("{same}@\n{same}done\n{same}"), format!("{same}{same}done\n{same}"), false),
        ];
        for (number, (note, later, merges)) in cases.into_iter().enumerate() {
            let [old, new] = ["open", "done"].map(|word| note.replace('@', word));
            let undone = undo(&old, &new, &later.replace('@', "done"));
            assert!(undone == merges.then(|| later.replace('@', "open")), "case {number}");
        }
    }

    #[test]
    fn a_property_of_ones_own_keeps_the_header_that_the_edit_made() {
        let cases = [
            ("Text\n", "k: v\nmine: 1\n", Some("mine: 1\n")),
            ("Text", "mine: 1\nk: v\n", Some("mine: 1\n")),
            ("", "k: v\n# mine\n", Some("# mine\n")),
            ("Text\n", "k: mine\n", None),
        ];
        for (body, later, left) in cases {
            let note = |yaml: &str| format!("---\n{yaml}---\n{body}");
            assert_eq!(undo(body, &note("k: v\n"), &note(later)), left.map(note), "{later:?}");
        }
        assert_eq!(undo("a\n", "---\nk: v\n---\na\n", "---\nk: v\n---\na\nb\n").as_deref(), Some("a\nb\n"));
    }

    #[test]
    fn a_record_that_holds_the_whole_file_is_still_undone() {
        let json = r#"{"existed":true,"new":"a\nb\n","splice":{"at":2,"removed":"","inserted":"b\n"}}"#;
        let patch: Patch = serde_json::from_str(json).unwrap();
        assert_eq!(patch.before, Some(version(b"a\n")));
        assert_eq!(patch.revert(b"top\na\nb\nend\n"), Ok(b"top\na\nend\n".to_vec()));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        #[test]
        fn excerpts_merge_as_the_whole_file_would(edits in prop::collection::vec((0..500_usize, 0..3_usize), 2..9)) {
            let mut lines: Vec<_> = (0..500).map(|number| numbered(number..number + 1)).collect();
            let mut texts = vec![lines.concat()];
            for half in edits.chunks(edits.len().div_ceil(2)) {
                for (at, kind) in half {
                    let changed = lines[*at].replace("note", &format!("draft {}", texts.len()));
                    let added = format!("{}Added {at} {}\n", lines[*at], texts.len());
                    lines[*at] = [String::new(), changed, added][*kind].clone();
                }
                texts.push(lines.concat());
            }
            prop_assert!(undo(&texts[0], &texts[1], &texts[2]) == merge::revert(&texts[0], &texts[1], &texts[2]));
        }
    }
}
