//! The order of items that each know only their neighbours, as several devices may have inserted them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use crate::page::Id;

/// One item, or characters with consecutive ids from `first` to `last`.
#[derive(Clone, Copy)]
pub struct Link {
    pub first: Id,
    pub last: Id,
    pub left: Id,
    pub right: Id,
}

/// A neighbour that is not present imposes nothing. With a cycle, the file's order stands.
pub fn sort<T>(items: Vec<(Link, T)>) -> Vec<(Link, T)> {
    let index_by = |id: fn(&Link) -> Id| -> HashMap<Id, usize> {
        items.iter().enumerate().map(|(index, (link, _))| (id(link), index)).filter(|(id, _)| *id != Id::NONE).collect()
    };
    let (starts, ends) = (index_by(|link| link.first), index_by(|link| link.last));
    let (mut followers, mut waits_for) = (vec![Vec::new(); items.len()], vec![0usize; items.len()]);
    for (index, (link, _)) in items.iter().enumerate() {
        let left = ends.get(&link.left).map(|left| (*left, index));
        let right = starts.get(&link.right).map(|right| (index, *right));
        for (before, after) in left.into_iter().chain(right) {
            followers[before].push(after);
            waits_for[after] += 1;
        }
    }

    // Among those that are ready together, the higher author goes first, then the lower counter.
    let rank = |index: usize| (items[index].0.first.author, Reverse(items[index].0.first.counter), index);
    let mut ready: BinaryHeap<_> = (0..items.len()).filter(|index| waits_for[*index] == 0).map(rank).collect();
    let mut order = Vec::with_capacity(items.len());
    while let Some((.., index)) = ready.pop() {
        order.push(index);
        for &follower in &followers[index] {
            waits_for[follower] -= 1;
            if waits_for[follower] == 0 {
                ready.push(rank(follower));
            }
        }
    }
    if order.len() < items.len() {
        return items;
    }
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    order.into_iter().filter_map(|index| items[index].take()).collect()
}
