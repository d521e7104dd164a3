//! How closely a few notes follow a question's wording. The word index cannot tell, since it keeps no positions.
//!
//! Rarity is counted among these notes alone, so the words that set them apart weigh most.

use rust_stemmers::{Algorithm, Stemmer};

use crate::obsidian::index::fold_text;

/// BM25's usual constants.
const SATURATION: f32 = 1.2;
const LENGTH_SHARE: f32 = 0.75;

/// Each score is between 0 and 1.
pub(super) struct Wording {
    /// For each of the note's pieces, how well it has the question's words.
    pub words: Vec<f32>,
    /// How well the note has those words side by side as the question does.
    pub pairs: f32,
}

/// A text's words, each as its place among the question's stems if it has one.
type Places = Vec<Option<usize>>;

/// `notes` has the texts of each note's pieces.
pub(super) fn compare(question: &str, notes: &[&[String]]) -> Vec<Wording> {
    let stemmer = Stemmer::create(Algorithm::English);
    let stems = distinct(words_of(&fold_text(question)).map(|word| stemmer.stem(word).into_owned()));
    let place = |word: &str| {
        // Stemming is slow, and seldom changes how a word starts.
        let may_be_one = stems.iter().any(|stem| stem.bytes().zip(word.bytes()).take(3).all(|(a, b)| a == b));
        let stemmed = may_be_one.then(|| stemmer.stem(word))?;
        stems.iter().position(|stem| *stem == stemmed)
    };
    let places = |text: &str| -> Places { words_of(&fold_text(text)).map(place).collect() };
    let notes: Vec<Vec<Places>> = notes.iter().map(|texts| texts.iter().map(|text| places(text)).collect()).collect();

    let mut words = by_words(stems.len(), &notes.iter().flatten().collect::<Vec<_>>()).into_iter();
    let wording = |(pieces, pairs): (&Vec<Places>, f32)| {
        let words = words.by_ref().take(pieces.len()).collect();
        Wording { words, pairs }
    };
    notes.iter().zip(by_pairs(&places(question), &notes)).map(wording).collect()
}

fn words_of(folded: &str) -> impl Iterator<Item = &str> {
    folded.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items.dedup();
    items
}

fn by_words(stem_count: usize, pieces: &[&Places]) -> Vec<f32> {
    let usual_length = pieces.iter().map(|piece| piece.len()).sum::<usize>().max(1) as f32 / pieces.len() as f32;
    let mut counts = vec![vec![0; pieces.len()]; stem_count];
    for (number, piece) in pieces.iter().enumerate() {
        piece.iter().flatten().for_each(|stem| counts[*stem][number] += 1);
    }
    let half_at = |number: usize| {
        let length = pieces[number].len() as f32 / usual_length;
        SATURATION * (1.0 - LENGTH_SHARE + LENGTH_SHARE * length)
    };
    bm25(&counts, pieces.len(), half_at)
}

fn by_pairs(question: &Places, notes: &[Vec<Places>]) -> Vec<f32> {
    let pairs = distinct(question.windows(2).filter(|pair| !pair.contains(&None)));
    let mut counts = vec![vec![0; notes.len()]; pairs.len()];
    for (number, pieces) in notes.iter().enumerate() {
        let met = pieces.iter().flat_map(|piece| piece.windows(2)).filter(|pair| !pair.contains(&None));
        met.filter_map(|pair| pairs.binary_search(&pair).ok()).for_each(|pair| counts[pair][number] += 1);
    }
    bm25(&counts, notes.len(), |_| 1.0)
}

/// `counts` says for each term how often each text has it. `half_at` is the count that gives a text half of what a term
/// can. The best text gets 1, unless it has only what nearly all have.
fn bm25(counts: &[Vec<u32>], texts: usize, half_at: impl Fn(usize) -> f32) -> Vec<f32> {
    let mut scores = vec![0.0; texts];
    for of_term in counts {
        let holders = of_term.iter().filter(|count| **count > 0).count() as f32;
        let rarity = (1.0 + (texts as f32 - holders + 0.5) / (holders + 0.5)).ln();
        for (number, (score, count)) in scores.iter_mut().zip(of_term).enumerate() {
            *score += rarity * *count as f32 / (*count as f32 + half_at(number));
        }
    }
    let best = scores.iter().copied().fold(1.0, f32::max);
    scores.into_iter().map(|score| score / best).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of<const N: usize>(question: &str, notes: [&[&str]; N]) -> Vec<Wording> {
        let notes = notes.map(|texts| texts.iter().map(|text| (*text).to_owned()).collect::<Vec<_>>());
        compare(question, &notes.each_ref().map(Vec::as_slice))
    }

    #[test]
    fn words_side_by_side_count_with_any_ending_case_or_accent() {
        let found = of("cafe meetings", [&["the Café meeting"], &["meeting the cafe"], &["cafe", "meetings"]]);
        assert_eq!(found.iter().map(|note| note.pairs > 0.0).collect::<Vec<_>>(), [true, false, false]);
    }

    #[test]
    fn a_piece_with_more_of_the_words_scores_higher() {
        let found = of("late invoice", [&["rent paid", "invoice paid"], &["invoice late"]]);
        assert_eq!(found[0].words[0], 0.0);
        assert!(0.0 < found[0].words[1] && found[0].words[1] < found[1].words[0]);
    }

    #[test]
    fn a_text_without_words_scores_nothing() {
        assert!(of("anything", []).is_empty());
        let found = of("anything at all", [&["…"]]);
        assert_eq!((found[0].words.as_slice(), found[0].pairs), ([0.0].as_slice(), 0.0));
    }
}
