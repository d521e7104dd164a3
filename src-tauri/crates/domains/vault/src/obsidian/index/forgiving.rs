//! What a search forgives: word endings, small typos, and the little words of a question. All text here is folded.
//! Nothing here knows of notes.

use rust_stemmers::{Algorithm, Stemmer};

const FILLERS: &str = "a about after again all also am an and another any anything are aren't as at be because been \
                       before being between both but by can can't could did didn't do does doesn't doing don't each \
                       either else every for from get had has hasn't have haven't having he her here him his how i \
                       i'd i'll i'm i've if in instead into is isn't it its just many me might more most much must my \
                       need no not of on only or other our own please same shall she should so some someone something \
                       such than that the their them then there these they this those through to too until us very \
                       want was wasn't we were what when where which while who whom whose why will with without won't \
                       would you your";
/// Plurals of German, Dutch and Spanish, which the English stemmer does not all know.
const PLURALS: [&str; 3] = ["en", "es", "n"];
const SHORTEST_SINGULAR: usize = 6;
const SHORTEST_WITH_TYPO: usize = 4;
const SHORTEST_WITH_WRONG_START: usize = 6;
const SHORTEST_WITH_TWO_TYPOS: usize = 9;

/// Whether the word says nothing about what is looked for.
pub fn is_filler(word: &str) -> bool {
    FILLERS.split(' ').any(|filler| filler == word)
}

/// The forms of one word, such as "plan", "plans" and "planning".
pub struct Endings {
    stemmer: Stemmer,
    stem: String,
    singular: Option<String>,
    /// How many bytes at its start the word shares with all its forms.
    pub root_bytes: usize,
}

impl Endings {
    /// Returns `None` for a word that has no other forms, such as a number.
    pub fn of(word: &str) -> Option<Self> {
        let algorithm = match word {
            _ if word.chars().count() < 3 => return None,
            _ if word.chars().all(|c| c.is_ascii_lowercase()) => Algorithm::English,
            _ if word.chars().all(|c| ('а'..='я').contains(&c)) => Algorithm::Russian,
            _ => return None,
        };
        let stemmer = Stemmer::create(algorithm);
        let stem = stemmer.stem(word).into_owned();
        let singular = PLURALS.iter().find_map(|ending| word.strip_suffix(ending));
        let singular = singular.filter(|singular| singular.len() >= SHORTEST_SINGULAR);
        // A stem's last letter may be one that a form lacks: "making" has the stem "make", and "try" has "tri".
        let certain = stem.strip_suffix(['e', 'i', 'l']).unwrap_or(&stem);
        let shared: usize =
            word.chars().zip(certain.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
        let root_bytes = shared.min(singular.map_or(shared, str::len));
        (root_bytes > 1).then(|| Self { stemmer, stem, singular: singular.map(str::to_owned), root_bytes })
    }

    pub fn include(&self, word: &str) -> bool {
        self.singular.as_deref() == Some(word) || self.stemmer.stem(word) == self.stem.as_str()
    }
}

/// A word that may have been mistyped.
pub struct Typo<'a> {
    word: &'a str,
    length: usize,
    letters: u64,
    most: usize,
}

impl<'a> Typo<'a> {
    /// Returns `None` for a short word, and for one with a digit: near those lie other things, not other spellings.
    pub fn of(word: &'a str) -> Option<Self> {
        let length = word.chars().count();
        let most = if length < SHORTEST_WITH_TWO_TYPOS { 1 } else { 2 };
        let can_have_one = length >= SHORTEST_WITH_TYPO && word.chars().all(char::is_alphabetic);
        can_have_one.then(|| Self { word, length, letters: letters(word), most })
    }

    /// How many letters must be added, dropped, changed or swapped to reach `meant`, if those are few enough.
    pub fn distance(&self, meant: &str) -> Option<usize> {
        // These two checks cost little, and rule out nearly all of a dictionary.
        if meant.chars().count().abs_diff(self.length) > self.most
            || (letters(meant) ^ self.letters).count_ones() as usize > 2 * self.most
        {
            return None;
        }
        let [typed, other] = [self.word, meant].map(|word| [word.chars().next(), word.chars().nth(1)]);
        // People seldom miss the first letter, and a word that starts otherwise is mostly another word.
        let most = match typed[0] == other[0] || typed == [other[1], other[0]] {
            true => self.most,
            false => usize::from(self.length >= SHORTEST_WITH_WRONG_START),
        };
        let is_near = |distance: &usize| *distance <= most && meant.chars().all(char::is_alphabetic);
        Some(strsim::osa_distance(self.word, meant)).filter(is_near)
    }
}

fn letters(word: &str) -> u64 {
    word.chars().fold(0, |letters, c| letters | 1 << (c as u32 % 64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_share_its_root() {
        let forms = [
            ["retainers", "retainer"],
            ["make", "making"],
            ["used", "using"],
            ["company", "companies"],
            ["planned", "plans"],
            ["tried", "try"],
            ["задачами", "задачи"],
        ];
        let both_ways = forms.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]);
        for [word, form] in both_ways.chain([["rechnungen", "rechnung"]]) {
            let endings = Endings::of(word).unwrap();
            assert!(endings.include(form) && form.starts_with(&word[..endings.root_bytes]), "{word} {form}");
        }
        assert!(!Endings::of("daniela").unwrap().include("daniel"));
    }

    #[test]
    fn a_typo_is_small() {
        let cases = [
            ("retianer", "retainer", Some(1)),
            ("jhon", "john", Some(1)),
            ("erport", "report", Some(1)),
            ("exspensiv", "expensive", Some(2)),
            ("call", "ball", None),
            ("impossible", "possible", None),
            ("deadline", "dealing", None),
            ("inv2025", "inv2026", None),
            ("cat", "car", None),
        ];
        for (typed, meant, expected) in cases {
            assert_eq!(Typo::of(typed).and_then(|typo| typo.distance(meant)), expected, "{typed}");
        }
    }
}
