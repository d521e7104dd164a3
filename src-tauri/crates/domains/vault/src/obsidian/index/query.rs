//! What is being looked for.

use salver_core::{Error, Result};

use super::forgiving::is_filler;
use super::pattern::Pattern;
use super::spelling::Spelling;
use super::words::{fold_text, is_letter, is_term};

/// No more than the bits of a `u32`.
const MOST_WORDS: usize = 32;
const SHORTEST_PIECE: usize = 3;
/// A sentence's punctuation, which is no part of the word beside it.
const OPENERS: [char; 4] = ['(', '\'', '¿', '¡'];
const CLOSERS: [char; 11] = ['?', '!', ',', '.', ';', ':', '(', ')', '\'', '。', '、'];

pub enum Query {
    Words(Vec<Word>),
    Pattern(Pattern),
}

/// A word, or a phrase that was in quotes.
pub struct Word {
    /// Folded.
    pub(super) text: String,
    pub(super) role: Role,
    /// Any of them counts as the word.
    pub(super) spellings: Vec<Spelling>,
    /// No note has the word as it was typed, so its spellings are the nearest words that some note has.
    pub(super) is_corrected: bool,
    /// How much it says about a note that has it. The search finds this out.
    pub(super) rarity: f32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// It was in quotes, and a note without it is no match.
    Required,
    /// A note without it comes after those that are about all such words.
    Wanted,
    /// It is a piece of a hyphenated word. It makes a note a match, and no note is said to lack it.
    Piece,
    /// It only sways the order of the notes that match anyway.
    Filler,
}

impl Query {
    pub fn words(typed: &str) -> Result<Self> {
        let (folded, mut words) = (fold_text(typed), Vec::new());
        for (index, part) in folded.split(['"', '“', '”']).map(str::trim).enumerate() {
            match index % 2 {
                0 => part.split_whitespace().for_each(|typed| read_word(typed, &mut words)),
                _ if part.is_empty() => {}
                _ => words.push((Role::Required, part)),
            }
        }
        if words.iter().all(|(role, _)| *role == Role::Filler) {
            words.iter_mut().for_each(|(role, _)| *role = Role::Wanted);
        }
        // A filler is not worth reading any note for.
        words.retain(|(role, text)| *role != Role::Filler || is_term(text));
        words.sort_by_key(|(role, _)| *role);
        let mut seen = std::collections::HashSet::new();
        words.retain(|(_, text)| seen.insert(*text));
        if words.get(MOST_WORDS).is_some_and(|(role, _)| *role <= Role::Wanted) {
            return Err(Error::invalid(format!("The query has over {MOST_WORDS} words. Give the most telling ones.")));
        }
        Ok(Self::Words(words.into_iter().take(MOST_WORDS).map(|(role, text)| Word::new(role, text)).collect()))
    }

    pub fn pattern(typed: &str) -> Result<Self> {
        Pattern::new(typed).map(Self::Pattern)
    }

    /// Each word that was taken for a typo, with the words that were looked for in its place.
    pub fn corrections(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        let words = if let Self::Words(words) = self { words.as_slice() } else { &[] };
        let corrected = words.iter().filter(|word| word.is_corrected);
        corrected.map(|word| (word.text.as_str(), word.spellings.iter().map(|it| it.text.as_str()).collect()))
    }
}

impl Word {
    fn new(role: Role, text: &str) -> Self {
        let spellings = match role {
            Role::Required => vec![Spelling::exact(text)],
            Role::Wanted if is_compound(text) => {
                let [apart, joined] = [" ", ""].map(|between| text.replace('-', between));
                vec![Spelling::exact(text), Spelling::exact(&apart), Spelling::whole(&joined)]
            }
            Role::Wanted => vec![Spelling::loose(text)],
            Role::Piece | Role::Filler => vec![Spelling::whole(text)],
        };
        Self { text: text.to_owned(), role, spellings, is_corrected: false, rarity: 1.0 }
    }

    pub(super) fn weight_in(&self, folded: &str) -> f32 {
        self.spellings.iter().map(|spelling| spelling.weight_in(folded)).sum()
    }
}

fn read_word<'a>(typed: &'a str, words: &mut Vec<(Role, &'a str)>) {
    let bare = typed.trim_start_matches(OPENERS).trim_end_matches(CLOSERS);
    let bare = bare.strip_suffix("'s").unwrap_or(bare);
    match bare {
        "" | "-" | "–" | "—" | "&" => words.push((Role::Filler, typed)),
        _ if is_filler(bare) => words.push((Role::Filler, bare)),
        _ => words.push((Role::Wanted, bare)),
    }
    if is_compound(bare) {
        let pieces = bare.split('-').filter(|piece| piece.chars().count() >= SHORTEST_PIECE && !is_filler(piece));
        words.extend(pieces.map(|piece| (Role::Piece, piece)));
    }
}

/// Such as "follow-up", but not a date or an invoice's number.
fn is_compound(word: &str) -> bool {
    let is_word = |piece: &str| !piece.is_empty() && piece.chars().all(|c| is_letter(c) && c.is_alphabetic());
    word.contains('-') && word.split('-').all(is_word)
}
