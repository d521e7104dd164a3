//! A set of the orders in one block, each known by its place there.

use std::ops::{BitAnd, BitOr};

pub(super) const MOST_PLACES: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Places([u64; MOST_PLACES / 64]);

impl Places {
    pub const NONE: Self = Self([0; MOST_PLACES / 64]);

    pub fn first(count: usize) -> Self {
        Self(std::array::from_fn(|word| match count.saturating_sub(word * 64) {
            64.. => u64::MAX,
            bits => (1 << bits) - 1,
        }))
    }

    /// The places of the `values` that pass the test.
    pub fn of<T>(values: &[T], test: impl Fn(&T) -> bool) -> Self {
        let mut places = Self::NONE;
        for (word, values) in places.0.iter_mut().zip(values.chunks(64)) {
            *word = values.iter().rev().fold(0, |bits, value| bits << 1 | u64::from(test(value)));
        }
        places
    }

    pub fn insert(&mut self, place: usize) {
        self.0[place / 64] |= 1 << (place % 64);
    }

    pub fn without(self, other: Self) -> Self {
        self & Self(other.0.map(|word| !word))
    }

    pub fn has(&self, place: usize) -> bool {
        self.0.get(place / 64).is_some_and(|word| word >> (place % 64) & 1 == 1)
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|word| *word == 0)
    }
}

impl BitAnd for Places {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for Places {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}
