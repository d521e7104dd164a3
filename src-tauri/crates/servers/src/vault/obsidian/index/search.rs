//! Finding the notes that answer a query: from the index where it can tell, and otherwise by reading them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use salver_core::Result;

use super::Index;
use super::catalogue::Catalogue;
use super::file::{File, text_of};
use super::query::{Query, Word};
use crate::vault::obsidian::files::{VaultPath, View};
use crate::vault::obsidian::note::{Structure, frontmatter};

pub struct Scope {
    pub folder: VaultPath,
    /// Folded, without its `#`.
    pub tag: Option<String>,
}

impl Scope {
    fn holds(&self, file: &File) -> bool {
        let path = &file.entry.path;
        path.is_note() && path.below(&self.folder).is_some() && self.tag.as_ref().is_none_or(|tag| file.has_tag(tag))
    }
}

pub struct Hit {
    pub file: Arc<File>,
    score: f32,
}

impl Hit {
    pub fn text(&self, view: &View) -> String {
        text_of(view, &self.file.entry)
    }
}

impl Index {
    /// Every match. The first `ranked` are the best, in order.
    pub fn search(self: &Arc<Self>, view: &View, query: &Query, scope: &Scope, ranked: usize) -> Result<Vec<Hit>> {
        let can_answer = self.is_built.load(Ordering::Acquire) && view.planned_files().next().is_none();
        let mut hits = match query {
            Query::Words(words) if can_answer => {
                let (mut hits, unsure) = look_up(&*self.current(view)?, query, words, scope);
                hits.extend(unsure.into_iter().filter_map(|file| hit(query, &text_of(view, &file.entry), file)));
                hits
            }
            _ => scan(view, query, scope)?,
        };
        let order = |a: &Hit, b: &Hit| {
            let (first, second) = (&a.file.entry, &b.file.entry);
            b.score
                .total_cmp(&a.score)
                .then_with(|| (second.modified, &first.path).cmp(&(first.modified, &second.path)))
        };
        if ranked < hits.len() {
            hits.select_nth_unstable_by(ranked, order);
        }
        let ranked = ranked.min(hits.len());
        hits[..ranked].sort_by(order);
        Ok(hits)
    }
}

/// The sure hits, and the notes that must be read to tell: the index knows no phrases.
fn look_up(catalogue: &Catalogue, query: &Query, words: &[Word], scope: &Scope) -> (Vec<Hit>, Vec<Arc<File>>) {
    let tally = |term: &str| {
        let mut weights = vec![0; catalogue.slots.len()];
        catalogue.postings.tally(term, &mut weights);
        weights
    };
    let least = |a: Vec<u32>, b: Vec<u32>| a.into_iter().zip(b).map(|(a, b)| a.min(b)).collect();
    let of_word = |word: &Word| word.terms().into_iter().map(tally).reduce(least);
    let weights: Vec<_> =
        words.iter().map(|word| of_word(word).unwrap_or_else(|| vec![1; catalogue.slots.len()])).collect();
    let is_exact = words.iter().all(|word| word.terms() == [&word.text]);

    let (mut hits, mut unsure) = (Vec::new(), Vec::new());
    for (number, file) in catalogue.slots.iter().enumerate() {
        let Some(file) = file.as_ref().filter(|file| scope.holds(file)) else { continue };
        let is_whole = catalogue.postings.incomplete.binary_search(&(number as u32)).is_err();
        match query.score(file, weights.iter().map(|weights| weights[number])) {
            Some(score) if is_exact && is_whole => hits.push(Hit { file: file.clone(), score }),
            None if is_whole => {}
            _ => unsure.push(file.clone()),
        }
    }
    (hits, unsure)
}

fn scan(view: &View, query: &Query, scope: &Scope) -> Result<Vec<Hit>> {
    let notes = view.walk(&scope.folder)?.into_iter().filter(|entry| entry.path.is_note());
    let hits = notes.filter_map(|entry| {
        let text = text_of(view, &entry);
        // Parsing is most of the cost, and only tags and aliases need it.
        let has_aliases = text[..frontmatter::body_start(&text)].to_ascii_lowercase().contains("aliases");
        let structure = match scope.tag {
            Some(_) => Structure::of(&text),
            None if has_aliases => {
                Structure { properties: frontmatter::read(&text).unwrap_or_default(), ..Structure::default() }
            }
            None => Structure::default(),
        };
        hit(query, &text, Arc::new(File::new(entry, structure))).filter(|hit| scope.holds(&hit.file))
    });
    Ok(hits.collect())
}

fn hit(query: &Query, text: &str, file: Arc<File>) -> Option<Hit> {
    Some(Hit { score: query.score(&file, query.measure(text).into_iter())?, file })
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
        let view = View::open(scratch.path().canonicalize().unwrap(), home, Default::default()).unwrap();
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
                let hits = index.search(&view, &Query::words(typed).unwrap(), &scope, 10).unwrap();
                let names: Vec<_> = hits.iter().map(|hit| hit.file.entry.path.stem()).collect();
                assert_eq!(names.join(" "), expected, "{typed}");
            }
        }
    }
}
