//! Finding the notes that answer a query: from the index where it can tell, and otherwise by reading them.

use std::borrow::Borrow;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use salver_core::Result;

use super::Index;
use super::catalogue::Catalogue;
use super::file::{File, text_of};
use super::postings::Postings;
use super::query::{Query, Word, saturated};
use crate::obsidian::files::{Entry, VaultPath, View, Walk};
use crate::obsidian::note::{Structure, frontmatter};

pub struct Scope {
    pub folder: VaultPath,
    /// The tag, folded and without its `#`.
    pub tag: Option<String>,
}

impl Scope {
    fn holds(&self, file: &File) -> bool {
        let path = &file.entry.path;
        path.is_note() && path.below(&self.folder).is_some() && self.tag.as_ref().is_none_or(|tag| file.has_tag(tag))
    }
}

pub struct Found {
    /// The best matches, best first.
    pub best: Vec<Arc<File>>,
    pub total: usize,
    /// The notes and folders that could not be read, and so may match too.
    pub unread: Vec<VaultPath>,
}

/// A note's score, and the note.
type Hit<Note = Arc<File>> = (f32, Note);

impl Index {
    /// The best `most` matches.
    pub fn search(self: &Arc<Self>, view: &View, query: &Query, scope: &Scope, most: usize) -> Result<Found> {
        let mut unread = Vec::new();
        let can_answer = self.is_built.load(Ordering::Acquire) && view.planned_files().next().is_none();
        let (hits, passed_over) = match query {
            Query::Words(words) if can_answer => {
                let catalogue = self.current(view)?;
                let (sure, unsure) = look_up(&catalogue, query, words, scope);
                let passed_over = sure.len().saturating_sub(most);
                let mut hits: Vec<_> =
                    best(sure, most).into_iter().map(|(score, file)| (score, file.clone())).collect();
                unread.extend(catalogue.unread.iter().filter(|path| path.below(&scope.folder).is_some()).cloned());
                drop(catalogue);
                let read = |file: Arc<File>| hit(query, &text_noting_gaps(view, &file.entry, &mut unread), file);
                hits.extend(unsure.into_iter().filter_map(read));
                (hits, passed_over)
            }
            _ => (scan(view, query, scope, &mut unread)?, 0),
        };
        let total = hits.len() + passed_over;
        unread.sort();
        unread.dedup();
        Ok(Found { best: best(hits, most).into_iter().map(|(_, file)| file).collect(), total, unread })
    }
}

/// Among notes with equal scores, the newest comes first.
fn best<Note: Borrow<Arc<File>>>(mut hits: Vec<Hit<Note>>, most: usize) -> Vec<Hit<Note>> {
    let order = |(a_score, a): &Hit<Note>, (b_score, b): &Hit<Note>| {
        b_score.total_cmp(a_score).then_with(|| {
            let (a, b) = (&a.borrow().entry, &b.borrow().entry);
            (b.modified, &a.path).cmp(&(a.modified, &b.path))
        })
    };
    if most < hits.len() {
        hits.select_nth_unstable_by(most, order);
        hits.truncate(most);
    }
    hits.sort_by(order);
    hits
}

/// Returns the certain hits, and the notes that must be read to decide, since the index holds no phrases.
fn look_up<'a>(
    catalogue: &'a Catalogue,
    query: &Query,
    words: &[Word],
    scope: &Scope,
) -> (Vec<Hit<&'a Arc<File>>>, Vec<Arc<File>>) {
    let count = catalogue.slots.len();
    let weigh = |postings: &Postings, word: &Word| {
        let least = |a: Vec<u32>, b: Vec<u32>| a.into_iter().zip(b).map(|(a, b)| a.min(b)).collect();
        let tallies = word.terms().into_iter().map(|term| postings.tally(term, count));
        tallies.reduce(least).unwrap_or_else(|| vec![1; count])
    };
    let weights: Vec<_> =
        words.iter().map(|word| [&catalogue.texts, &catalogue.names].map(|it| weigh(it, word))).collect();
    let is_exact = words.iter().all(|word| word.terms() == [&word.text]);
    let is_everywhere = scope.folder.is_root() && scope.tag.is_none() && !words.is_empty();

    // Most notes are passed over or scored from these flat lists alone. Following each one's pointers costs more.
    let (mut hits, mut unsure) = (Vec::new(), Vec::new());
    for (number, file) in catalogue.slots.iter().enumerate().filter_map(|(number, slot)| Some((number, slot.as_ref()?)))
    {
        let is_whole = catalogue.texts.is_whole(number as u32) && catalogue.names.is_whole(number as u32);
        let in_text = || weights.iter().map(|[in_text, _]| in_text[number]);
        if is_whole && weights.iter().any(|[in_text, in_name]| in_text[number] + in_name[number] == 0) {
            continue;
        }
        if is_whole && is_exact && is_everywhere && weights.iter().all(|[_, in_name]| in_name[number] == 0) {
            hits.push((in_text().map(|weight| saturated(weight, catalogue.sizes[number])).sum(), file));
        } else if is_whole && is_exact {
            if let Some(score) = query.score(file, in_text())
                && scope.holds(file)
            {
                hits.push((score, file));
            }
        } else if scope.holds(file) {
            unsure.push(file.clone());
        }
    }
    (hits, unsure)
}

/// A note that cannot be read is added to `unread`, and can still match by its name.
fn text_noting_gaps(view: &View, entry: &Entry, unread: &mut Vec<VaultPath>) -> String {
    text_of(view, entry).inspect_err(|_| unread.push(entry.path.clone())).unwrap_or_default()
}

fn scan(view: &View, query: &Query, scope: &Scope, unread: &mut Vec<VaultPath>) -> Result<Vec<Hit>> {
    let Walk { files, unlisted } = view.walk_noting_gaps(&scope.folder)?;
    unread.extend(unlisted);
    let hits = files.into_iter().filter(|entry| entry.path.is_note()).filter_map(|entry| {
        let text = text_noting_gaps(view, &entry, unread);
        // Parsing is most of the cost, and only tags and aliases need it.
        let has_aliases = text[..frontmatter::body_start(&text)].to_ascii_lowercase().contains("aliases");
        let structure = match scope.tag {
            Some(_) => Structure::of(&text),
            None if has_aliases => {
                Structure { properties: frontmatter::read(&text).unwrap_or_default(), ..Structure::default() }
            }
            None => Structure::default(),
        };
        hit(query, &text, Arc::new(File::new(entry, structure))).filter(|(_, file)| scope.holds(file))
    });
    Ok(hits.collect())
}

fn hit(query: &Query, text: &str, file: Arc<File>) -> Option<Hit> {
    Some((query.score(&file, query.measure(text).into_iter())?, file))
}

#[cfg(test)]
mod tests {
    use salver_core::home::Home;

    use super::*;

    #[test]
    fn the_index_and_a_scan_give_the_same_ranked_answers() {
        let scratch = tempfile::tempdir().unwrap();
        let blob = format!("{}needle", "A".repeat(200));
        let notes = [
            ("Ann.md", "Met at the CAFÉ."),
            ("Robert.md", "---\naliases: [Bob]\ntags: [crm/lead]\n---\nmail ann@example.test"),
            ("Plans.md", "planning with Ann and Bob. Ann agreed, Bob too. budget ok #crm"),
            ("Other.md", "planning: budget only, ok? Straße, cafe\u{301}"),
            ("会议.md", "今天的会议记录"),
            ("Meeting.md", "议会和记录，会议 → ✓"),
            ("Drawing.md", &blob),
        ];
        notes.iter().for_each(|(name, text)| std::fs::write(scratch.path().join(name), text).unwrap());
        let home = Home::at(&scratch.path().join(".home")).unwrap();
        let view = View::open(scratch.path().canonicalize().unwrap(), home.clone(), home.agents(), Default::default())
            .unwrap();
        let (cold, warm) = (Arc::new(Index::default()), Arc::new(Index::default()));
        warm.files(&view).unwrap();

        let cases = [
            ("ann", None, "Ann Plans Robert Other"),
            ("bob", None, "Robert Plans"),
            ("cafe", None, "Ann Other"),
            ("STRASSE", None, "Other"),
            ("\"budget ok\"", None, "Plans"),
            ("ann@example.test", None, "Robert"),
            ("ann met", None, "Ann"),
            ("会议", None, "会议 Meeting"),
            ("会议记录", None, "会议"),
            ("今", None, "会议"),
            ("✓", None, "Meeting"),
            ("needle", None, "Drawing"),
            ("bob", Some("crm/lead"), "Robert"),
            ("bob", Some("crm"), "Robert Plans"),
            ("md", None, ""),
        ];
        for (typed, tag, expected) in cases {
            for index in [&cold, &warm] {
                let scope = Scope { folder: VaultPath::default(), tag: tag.map(str::to_owned) };
                let hits = index.search(&view, &Query::words(typed).unwrap(), &scope, 10).unwrap().best;
                let names: Vec<_> = hits.iter().map(|file| file.entry.path.stem()).collect();
                assert_eq!(names.join(" "), expected, "{typed}");
            }
        }
    }
}
