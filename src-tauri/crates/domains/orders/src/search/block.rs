//! Some thousand orders in the form that searches scan. Each distinct text is there once, with the orders that have it.
//!
//! An entry is its text, a line break, and two bytes for each place. Those are of the kind that only continues a
//! character in UTF-8, so no needle is found in them, and the next entry shows where they end.

use std::collections::HashMap;

use memchr::memchr;
use memchr::memmem::Finder;

use super::places::Places;
use super::text;
use crate::Order;
use crate::order::fold;

/// A block is stored in parts, so that a search reads only those that it needs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// One entry for each order, in their order.
    Numbers,
    Customers,
    /// Only their digits.
    Phones,
    /// The words of addresses and items.
    Words,
    /// Mail addresses from their last `@`. Many orders share each, so they are kept apart from the rest.
    Domains,
    /// Mail addresses up to their last `@`, and with it.
    Mailboxes,
    /// A byte for each order.
    Statuses,
    /// Eight bytes for each order.
    Times,
}

pub(super) const PARTS: usize = 8;

#[derive(Default)]
pub(super) struct Block(pub [Vec<u8>; PARTS]);

impl Block {
    pub fn part(&self, part: Part) -> &[u8] {
        &self.0[part as usize]
    }

    /// The orders that have the needle in `part`, where `accepts` the text before it and the text after it.
    pub fn find(&self, part: Part, needle: &Finder, accepts: impl Fn(&[u8], &[u8]) -> bool) -> Places {
        let (text, mut from, mut found) = (self.part(part), 0, Places::NONE);
        while let Some(offset) = needle.find(&text[from..]) {
            let (start, end) = (from + offset, from + offset + needle.needle().len());
            if !accepts(&text[..start], &text[end..]) {
                from = start + 1;
                continue;
            }
            let Some(rest) = memchr(b'\n', &text[end..]) else { break };
            from = end + rest + 1;
            while let Some(&[high, low]) = text.get(from..from + 2)
                && is_place(high)
            {
                found.insert(usize::from(high & 0x3f) << 6 | usize::from(low & 0x3f));
                from += 2;
            }
        }
        found
    }

    fn write(&mut self, part: Part, text: &str, places: &[u8]) {
        for bytes in [text.as_bytes(), b"\n", places] {
            self.0[part as usize].extend_from_slice(bytes);
        }
    }

    /// The place of the order with this key, if it is here.
    pub fn with_key(&self, key: &str) -> Places {
        // The entry before ends in a line break and one place.
        let is_whole =
            |before: &[u8], after: &[u8]| matches!(before, [] | [.., b'\n', _, _]) && after.starts_with(b"\n");
        self.find(Part::Numbers, &Finder::new(key), is_whole)
    }

    /// The orders' keys, in their order.
    pub fn keys(&self) -> impl Iterator<Item = &[u8]> {
        let lines = self.part(Part::Numbers).split(|byte| *byte == b'\n');
        lines.map(|line| &line[line.iter().take_while(|byte| is_place(**byte)).count()..])
    }
}

fn is_place(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// A block that orders are being added to.
#[derive(Default)]
pub(super) struct Builder {
    block: Block,
    customers: Entries,
    words: Entries,
    domains: Entries,
}

#[derive(Default)]
struct Entries(HashMap<String, Vec<u8>>);

impl Entries {
    fn add(&mut self, text: &str, place: [u8; 2]) {
        match self.0.get_mut(text) {
            Some(places) if places.ends_with(&place) => {}
            Some(places) => places.extend(place),
            None => drop(self.0.insert(text.to_owned(), place.into())),
        }
    }
}

impl Builder {
    pub fn count(&self) -> usize {
        self.block.part(Part::Statuses).len()
    }

    /// There must be room for another place.
    pub fn add(&mut self, order: &Order) {
        let place = [self.count() >> 6, self.count()].map(|bits| 0x80 | (bits & 0x3f) as u8);
        self.block.write(Part::Numbers, &fold(&order.id), &place);
        if let Some(phone) = &order.details.phone {
            self.block.write(Part::Phones, &text::phone_digits(&fold(phone)), &place);
        }
        if let Some(email) = order.details.email.as_deref().map(fold) {
            let (mailbox, domain) = text::halves_of_email(&email).unwrap_or((&email, ""));
            self.block.write(Part::Mailboxes, mailbox, &place);
            self.domains.add(domain, place);
        }
        self.customers.add(&fold(&order.customer), place);
        text::for_each_word(&order.details, |word| self.words.add(word, place));
        self.block.0[Part::Statuses as usize].push(order.status as u8);
        self.block.0[Part::Times as usize].extend(order.created_at.to_le_bytes());
    }

    pub fn finish(self) -> Block {
        let Self { mut block, customers, words, domains } = self;
        for (part, entries) in [(Part::Customers, customers), (Part::Words, words), (Part::Domains, domains)] {
            entries.0.iter().for_each(|(text, places)| block.write(part, text, places));
        }
        block
    }
}
