//! How much text each caller has removed since it read outside text. Small edits add up, so they are weighed together.

use std::collections::HashMap;

use crate::clock::Millis;
use crate::tool::Wear;

/// After outside text, removing text from more notes than this asks.
pub(crate) const MOST_NOTES: usize = 20;
/// Fewer words than this may all be replaced, as a note that holds one cursor needs.
const FEW_WORDS: usize = 8;

/// A chain at a moment. A client names its own chains, so those that follow closely count as the same.
#[derive(Clone, Default)]
pub(crate) struct Stretch {
    pub chain_id: String,
    pub at: Millis,
}

/// What one caller has done in its latest stretch.
#[derive(Default)]
pub(crate) struct Losses {
    pub stretch: Stretch,
    /// By key: all of its edits as one.
    pub notes: HashMap<String, Wear>,
    /// The request that asks whether it may go on.
    pub asked: Option<String>,
    /// The stretch that has gone on by that approval.
    pub went_on: Option<Stretch>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    MostOfANote,
    OneNoteTooMany,
}

impl Losses {
    pub fn weigh(&self, key: &str, edit: &Wear) -> Option<Loss> {
        let lost_before = self.notes.get(key).map_or(0, lost);
        let all = self.with(key, edit);
        let lost_after = lost(&all);
        if lost_after <= lost_before {
            return None;
        }
        let has_shrunk = all.words_after * 2 < all.words_before;
        if lost_after * 2 > all.words_before && (lost_after >= FEW_WORDS || has_shrunk) {
            return Some(Loss::MostOfANote);
        }
        let others = self.notes.iter().filter(|(other, wear)| *other != key && lost(wear) > 0);
        (lost_before == 0 && others.take(MOST_NOTES).count() == MOST_NOTES).then_some(Loss::OneNoteTooMany)
    }

    pub fn add(&mut self, key: String, edit: &Wear) {
        let all = self.with(&key, edit);
        self.notes.insert(key, all);
    }

    pub fn moved(&mut self, from: &str, to: &str) {
        if let Some(wear) = self.notes.remove(from) {
            self.notes.insert(to.to_owned(), wear);
        }
    }

    fn with(&self, key: &str, edit: &Wear) -> Wear {
        let Some(mut all) = self.notes.get(key).cloned() else { return edit.clone() };
        edit.balance.iter().for_each(|(word, more)| *all.balance.entry(*word).or_default() += more);
        Wear { words_after: edit.words_after, ..all }
    }
}

/// Words that the chain had added itself are no loss.
fn lost(wear: &Wear) -> usize {
    wear.balance.values().map(|more| usize::try_from(-more).unwrap_or(0)).sum()
}
