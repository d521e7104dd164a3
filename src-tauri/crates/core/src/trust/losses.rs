//! How much text each caller has removed since it read outside text. Small edits add up, so they are weighed together.

use std::collections::HashMap;

use crate::clock::Millis;
use crate::tool::WordChanges;

/// After outside text, removing words from more texts than this asks the owner.
pub(crate) const MOST_TEXTS: usize = 20;
/// Replacing fewer words than this does not ask, unless the text also shrinks below half. An agent must be able to
/// overwrite a note that holds only its cursor.
const FEW_WORDS: usize = 8;

/// The chain in which a caller did something, and when.
#[derive(Clone, Default)]
pub(crate) struct ChainMoment {
    pub chain_id: String,
    pub at: Millis,
}

/// What one caller has removed in its current piece of work.
#[derive(Default)]
pub(crate) struct Losses {
    pub latest_edit: ChainMoment,
    /// For each text, by its key, all of the caller's edits added together.
    pub texts: HashMap<String, WordChanges>,
    /// The request that asks the owner whether the caller may go on to further texts.
    pub request_to_go_on: Option<String>,
    /// The chain and the time at which the caller first used that approval. The approval covers only that piece of
    /// work.
    pub went_on: Option<ChainMoment>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    MostOfOneText,
    TooManyTexts,
}

impl Losses {
    /// Says which limit this edit would pass, if any.
    pub fn weigh(&self, key: &str, edit: &WordChanges) -> Option<Loss> {
        let lost_before = self.texts.get(key).map_or(0, words_lost);
        let all = self.together_with(key, edit);
        let lost_after = words_lost(&all);
        if lost_after <= lost_before {
            return None;
        }
        let has_shrunk = all.words_after * 2 < all.words_before;
        if lost_after * 2 > all.words_before && (lost_after >= FEW_WORDS || has_shrunk) {
            return Some(Loss::MostOfOneText);
        }
        let others = self.texts.iter().filter(|(other, changes)| *other != key && words_lost(changes) > 0);
        (lost_before == 0 && others.take(MOST_TEXTS).count() == MOST_TEXTS).then_some(Loss::TooManyTexts)
    }

    pub fn add(&mut self, key: String, edit: &WordChanges) {
        let all = self.together_with(&key, edit);
        self.texts.insert(key, all);
    }

    pub fn moved(&mut self, from: &str, to: &str) {
        if let Some(changes) = self.texts.remove(from) {
            self.texts.insert(to.to_owned(), changes);
        }
    }

    fn together_with(&self, key: &str, edit: &WordChanges) -> WordChanges {
        let Some(mut all) = self.texts.get(key).cloned() else { return edit.clone() };
        for (word, more) in &edit.balance {
            *all.balance.entry(*word).or_default() += more;
        }
        WordChanges { words_after: edit.words_after, ..all }
    }
}

/// A word that the caller first added and then removed has a balance of zero, and so is no loss.
fn words_lost(changes: &WordChanges) -> usize {
    changes.balance.values().map(|more| usize::try_from(-more).unwrap_or(0)).sum()
}
