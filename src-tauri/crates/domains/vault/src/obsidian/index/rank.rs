//! Scoring notes by a query's words: BM25, in which names, aliases, headings and folders count for more than text.
//!
//! The constants were chosen on the tuning questions in `tests/fixtures/questions`, which
//! `npm run bench -- vault-questions` measures.

use std::collections::BTreeMap;

use super::catalogue::Catalogue;
use super::forgiving::Typo;
use super::narrow::{Need, having_terms};
use super::postings::Postings;
use super::query::{Role, Word};
use super::search::{Scored, Search, Tier};
use super::spelling::Spelling;
use super::words::fold_text;

/// With this many occurrences a word gives half of what it can.
const SATURATION: f32 = 3.0;
/// How far an occurrence counts for less in a long note.
const LENGTH_SHARE: f32 = 0.75;
/// What one occurrence counts as, where one in the text is 1.
const IN_HEADING: f32 = 2.0;
const IN_TITLE: f32 = 4.0;
const IN_PATH: f32 = 1.0;
/// This is added for a word in a title, so that no number of occurrences in another note's text outweighs it.
const TITLE_BONUS: f32 = 0.5;
/// And this, as far as the query's words make up the note's whole name.
const WHOLE_NAME_BONUS: f32 = 0.5;
const FILLER_SHARE: f32 = 0.3;
/// Below 1, so that one odd word of a question does not decide everything.
const RARITY_POWER: f32 = 0.5;
/// A long note has every word of a sentence somewhere. It has one only in passing if that comes less than once in
/// `BYTES_PER_MENTION`.
const LONG_NOTE_BYTES: u32 = 5000;
const BYTES_PER_MENTION: f32 = 2000.0;
/// Words that stand within this many bytes are together, however rare they are in the note.
const PASSAGE_BYTES: usize = 500;
/// Up to this many words are taken to be all meant, so even a passing mention of each counts in full.
const FEW_WORDS: usize = 2;
/// Past this, no note is read to see whether its words are together, and all those with every word come first.
const MOST_DOUBTED: usize = 200;
/// A word counts as part of a name or a path from this weight, which a match within another word does not reach.
const NAMED: f32 = 0.5;
const MOST_CORRECTIONS: usize = 3;

/// What is usual among all that search covers.
pub(super) struct Shelf {
    files: f32,
    pub usual_bytes: f32,
}

impl Shelf {
    pub fn of(catalogue: &Catalogue) -> Self {
        let (mut files, mut bytes) = (0_u32, 0);
        for size in &catalogue.sizes {
            files += u32::from(size.bytes > 0);
            bytes += u64::from(size.bytes);
        }
        Self { files: files as f32, usual_bytes: bytes.max(1) as f32 / files.max(1) as f32 }
    }
}

/// The weight of one word's occurrences, for each note's number.
struct Weights {
    text: Vec<f32>,
    headings: Vec<f32>,
    titles: Vec<f32>,
    path: Vec<f32>,
}

/// What the words so far have given one note.
#[derive(Clone, Copy, Default)]
struct Sum {
    score: f32,
    title_score: f32,
    title_words: f32,
    missing: u32,
    is_match: bool,
    has_word_in_passing: bool,
}

/// Without words, every note matches. This corrects the words' typos, and sets their rarity.
pub(super) fn by_words(search: &mut Search, words: &mut [Word]) -> Vec<Scored> {
    let (catalogue, measured) = (search.catalogue, measure_unsure(search, words));
    let shelf = Shelf::of(catalogue);
    let mut sums = vec![Sum { is_match: words.is_empty(), ..Sum::default() }; catalogue.sizes.len()];
    let mut required = 0;
    for (bit, word) in words.iter_mut().enumerate() {
        let mut weights = Weights::tally(word, catalogue);
        for (number, of_words) in &measured {
            let [text, titles, path] = of_words[bit];
            weights.text[*number] = text.max(weights.text[*number]);
            weights.titles[*number] = titles.max(weights.titles[*number]);
            weights.path[*number] = path.max(weights.path[*number]);
        }
        let mut holders = weights.holders(catalogue);
        if holders == 0.0 && word.role == Role::Wanted && correct(word, catalogue) {
            weights = Weights::tally(word, catalogue);
            holders = weights.holders(catalogue);
        }
        let rarity = (1.0 + (shelf.files - holders + 0.5) / (holders + 0.5)).ln().powf(RARITY_POWER);
        word.rarity = rarity * if word.role == Role::Filler { FILLER_SHARE } else { 1.0 };
        required |= u32::from(word.role == Role::Required) << bit;

        for (number, (sum, size)) in sums.iter_mut().zip(&catalogue.sizes).enumerate() {
            let (text, title, path) = (weights.text[number], weights.titles[number].min(1.0), weights.path[number]);
            if text + title + path == 0.0 {
                sum.missing |= u32::from(word.role <= Role::Wanted) << bit;
                continue;
            }
            let in_body =
                per_length(text + IN_HEADING * weights.headings[number], size.bytes as f32 / shelf.usual_bytes);
            sum.score += word.rarity * saturated(in_body + IN_TITLE * title + IN_PATH * path.min(1.0));
            sum.title_score += word.rarity * title;
            sum.title_words += title;
            sum.is_match |= word.role != Role::Filler;
            sum.has_word_in_passing |=
                word.role == Role::Wanted && title.max(path) < NAMED && text * BYTES_PER_MENTION < size.bytes as f32;
        }
    }
    let has_few_words = words.iter().filter(|word| word.role <= Role::Wanted).count() <= FEW_WORDS;
    let mut scored = Vec::with_capacity(sums.len());
    for (number, (sum, size)) in sums.iter().zip(&catalogue.sizes).enumerate() {
        if sum.is_match && size.bytes > 0 && sum.missing & required == 0 {
            let share_of_name = (sum.title_words / size.name_terms.max(1) as f32).min(1.0);
            let score = sum.score + sum.title_score * (TITLE_BONUS + WHOLE_NAME_BONUS * share_of_name);
            let tier = match sum.missing {
                0 if has_few_words || !sum.has_word_in_passing => Tier::AllWords,
                0 => Tier::AllInPassing,
                _ => Tier::Rest,
            };
            scored.push(Scored { number, score, missing: sum.missing, tier });
        }
    }
    if words.iter().any(|word| word.role == Role::Filler) {
        demote_scattered(search, words, &mut scored);
    }
    scored
}

/// Ranks a long note with the rest if it has a word of a sentence only in passing, and no passage with them all. `scored`
/// is in the order of numbers.
fn demote_scattered(search: &mut Search, words: &[Word], scored: &mut [Scored]) {
    let numbers = scored.iter().filter(|it| it.tier == Tier::AllInPassing).map(|it| it.number);
    let numbers: Vec<_> = numbers.filter(|number| search.catalogue.sizes[*number].bytes > LONG_NOTE_BYTES).collect();
    if numbers.is_empty() || numbers.len() > MOST_DOUBTED {
        return;
    }
    let mut doubted = vec![false; search.catalogue.sizes.len()];
    numbers.into_iter().for_each(|number| doubted[number] = true);
    let together = search.read(&doubted, |file, text| {
        let names = format!("{}\n{}", file.titles, file.folded_path());
        let unnamed = words.iter().filter(|word| word.role <= Role::Wanted && word.weight_in(&names) < NAMED);
        are_together(&unnamed.collect::<Vec<_>>(), &fold_text(text))
    });
    for (number, _) in together.into_iter().filter(|(_, are_together)| !are_together) {
        if let Ok(at) = scored.binary_search_by_key(&number, |it| it.number) {
            scored[at].tier = Tier::Rest;
        }
    }
}

fn are_together(words: &[&Word], folded: &str) -> bool {
    let (mut found, mut latest) = (Vec::new(), vec![None; words.len()]);
    for (index, word) in words.iter().enumerate() {
        word.spellings.iter().for_each(|spelling| spelling.find(folded, |at, _| found.push((at, index))));
    }
    found.sort_unstable();
    words.is_empty()
        || found.into_iter().any(|(at, index)| {
            latest[index] = Some(at);
            latest.iter().all(|start| start.is_some_and(|start| at - start <= PASSAGE_BYTES))
        })
}

/// `length` is 1 for a note of the usual length.
pub(super) fn per_length(weight: f32, length: f32) -> f32 {
    weight / (1.0 - LENGTH_SHARE + LENGTH_SHARE * length)
}

/// Scales a weight to between 0 and 1. Each further occurrence adds less.
pub(super) fn saturated(weight: f32) -> f32 {
    weight / (weight + SATURATION)
}

impl Weights {
    /// Counts those of the word's spellings that are terms.
    fn tally(word: &Word, catalogue: &Catalogue) -> Self {
        let tally = |postings: &Postings| {
            let mut weights = vec![0.0; catalogue.sizes.len()];
            word.spellings.iter().filter(|it| it.is_term).for_each(|it| it.tally(postings, &mut weights));
            weights
        };
        let Catalogue { texts, headings, titles, paths, .. } = catalogue;
        Self { text: tally(texts), headings: tally(headings), titles: tally(titles), path: tally(paths) }
    }

    /// How many notes have the word. One that has it only within other words counts for less than one.
    fn holders(&self, catalogue: &Catalogue) -> f32 {
        let mut holders = 0.0;
        for (number, size) in catalogue.sizes.iter().enumerate() {
            if size.bytes > 0 {
                holders += (self.text[number] + self.titles[number] + self.path[number]).min(1.0);
            }
        }
        holders
    }
}

/// Reads the notes that the index cannot speak for: those that may have a phrase, and those with terms that it lacks.
/// Returns each one's number, with each word's weight in its text, its titles and its path.
fn measure_unsure(search: &mut Search, words: &[Word]) -> Vec<(usize, Vec<[f32; 3]>)> {
    let (catalogue, count) = (search.catalogue, search.catalogue.sizes.len());
    let mut unsure = vec![false; count];
    for Spelling { text, .. } in words.iter().flat_map(|word| &word.spellings).filter(|it| !it.is_term) {
        let by_text = Need::Literal(text.clone()).candidates(catalogue);
        let by_path = having_terms(text, &catalogue.paths, count);
        for (number, unsure) in unsure.iter_mut().enumerate() {
            let is_in_path = || catalogue.slots[number].as_ref().is_some_and(|file| file.folded_path().contains(text));
            *unsure = *unsure || by_text[number] || by_path[number] && is_in_path();
        }
    }
    if !words.is_empty() {
        let incomplete = catalogue.texts.incomplete.iter().chain(&catalogue.paths.incomplete);
        incomplete.for_each(|number| unsure[*number as usize] = true);
    }
    search.read(&unsure, |file, text| {
        let (text, path) = (fold_text(text), file.folded_path());
        words.iter().map(|word| [&*text, &*file.titles, &*path].map(|place| word.weight_in(place))).collect()
    })
}

/// Puts the nearest words that notes have in place of the word's spellings, the commonest first. Returns whether there
/// are any.
fn correct(word: &mut Word, catalogue: &Catalogue) -> bool {
    let Some(typo) = Typo::of(&word.text).filter(|_| word.text.chars().all(super::words::is_letter)) else {
        return false;
    };
    let mut holders = BTreeMap::<(usize, String), usize>::new();
    for postings in [&catalogue.texts, &catalogue.paths] {
        postings.each(|term, notes| {
            let Some(distance) = typo.distance(term) else { return };
            let mut live = 0;
            notes.each(|note, _| live += usize::from(catalogue.sizes[note].bytes > 0));
            if live > 0 {
                *holders.entry((distance, term.to_owned())).or_default() += live;
            }
        });
    }
    let Some(least) = holders.keys().next().map(|(distance, _)| *distance) else { return false };
    let mut nearest: Vec<_> = holders.into_iter().filter(|((distance, _), _)| *distance == least).collect();
    nearest.sort_by_key(|(_, holders)| std::cmp::Reverse(*holders));
    word.spellings.clear();
    for ((_, term), _) in nearest {
        // One that is another's form would be counted twice.
        if word.spellings.len() < MOST_CORRECTIONS && word.weight_in(&term) == 0.0 {
            word.spellings.push(Spelling::whole(&term));
        }
    }
    word.is_corrected = true;
    true
}
