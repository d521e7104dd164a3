//! The text of every imported order in one buffer, newest first. Scanning it takes no index on disk, so imports stay fast.

use std::collections::HashSet;
use std::num::NonZero;
use std::ops::Range;
use std::thread;

use rusqlite::{Connection, Row};
use salver_core::Result;
use salver_core::clock::Millis;
use salver_core::db::{name_column, rows};

use super::terms::{Term, Terms};
use super::text::{self, Field, field};
use crate::details::Details;
use crate::{Filter, Status};

/// Fewer orders than these are scanned in less time than a thread takes to start.
const ORDERS_PER_THREAD: usize = 50_000;
const SAMPLE_BYTES: usize = 64 << 10;

/// An order is known by its place in the lists.
pub(super) struct Haystack {
    text: Vec<u8>,
    /// Where each order's text starts, and at last where the buffer ends.
    starts: Vec<usize>,
    times: Vec<Millis>,
    statuses: Vec<Status>,
}

impl Haystack {
    pub fn read(db: &Connection) -> Result<Self> {
        let sql = "SELECT key, customer_key, created_at, status, details_json
            FROM orders LEFT JOIN order_details ON order_key = key
            WHERE source IS NULL ORDER BY created_at DESC, key DESC";
        let mut all = Self { text: Vec::new(), starts: vec![0], times: Vec::new(), statuses: Vec::new() };
        let mut statement = db.prepare(sql)?;
        let mut orders = statement.query([])?;
        while let Some(row) = orders.next()? {
            let (key, customer, time, details): (String, String, _, Option<String>) =
                (row.get(0)?, row.get(1)?, row.get(2)?, row.get(4)?);
            let details: Option<Details> = details.as_deref().map(serde_json::from_str).transpose()?;
            text::write(&mut all.text, &key, &customer, &details.unwrap_or_default());
            all.starts.push(all.text.len());
            all.times.push(time);
            all.statuses.push(name_column(row, "status")?);
        }
        all.text.shrink_to_fit();
        Ok(all)
    }

    /// Returns the places of the matching orders, newest first. There must be at least one term.
    pub fn find(&mut self, db: &Connection, filter: &Filter, terms: &Terms) -> Result<Vec<usize>> {
        let first_before = |time: Millis| self.times.partition_point(|created_at| *created_at >= time);
        let period = filter.before.map_or(0, first_before)..filter.since.map_or(self.times.len(), first_before);
        let mut found = self.scan_in_parts(period, terms);
        if filter.status.is_some() || filter.without_open_ticket {
            let with_open_ticket = self.follow_tickets(db)?;
            found.retain(|place| {
                filter.status.is_none_or(|status| status == self.statuses[*place])
                    && !(filter.without_open_ticket && with_open_ticket.contains(place))
            });
        }
        Ok(found)
    }

    pub fn key(&self, place: usize) -> String {
        String::from_utf8_lossy(field(self.text_of(place), Field::Number)).into_owned()
    }

    fn text_of(&self, place: usize) -> &[u8] {
        &self.text[self.starts[place]..self.starts[place + 1]]
    }

    /// Reads again the statuses that tickets may have changed, and returns the orders that have an open ticket.
    fn follow_tickets(&mut self, db: &Connection) -> Result<HashSet<usize>> {
        let sql = "SELECT key, o.created_at, o.status, t.status = 'OPEN'
            FROM refund_tickets t CROSS JOIN orders o ON key = order_key WHERE source IS NULL";
        let read = |row: &Row| Ok((row.get::<_, String>(0)?, row.get(1)?, name_column(row, "status")?, row.get(3)?));
        let mut with_open_ticket = HashSet::new();
        for (key, time, status, is_open) in rows(db, sql, [], read)? {
            if let Some(place) = self.place_of(time, &key) {
                self.statuses[place] = status;
                if is_open {
                    with_open_ticket.insert(place);
                }
            }
        }
        Ok(with_open_ticket)
    }

    fn place_of(&self, time: Millis, key: &str) -> Option<usize> {
        let first = self.times.partition_point(|other| *other > time);
        let same_time = &self.starts[first..self.times.partition_point(|other| *other >= time)];
        let compare = |start: &usize| key.as_bytes().cmp(field(&self.text[*start..], Field::Number));
        same_time.binary_search_by(compare).ok().map(|offset| first + offset)
    }

    fn scan_in_parts(&self, places: Range<usize>, terms: &Terms) -> Vec<usize> {
        let sample = &self.text[..self.text.len().min(SAMPLE_BYTES)];
        let mut terms: Vec<_> = terms.0.iter().collect();
        terms.sort_by_cached_key(|term| term.needle.find_iter(sample).count());
        if places.len() <= ORDERS_PER_THREAD {
            return self.scan(places, &terms);
        }
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let (size, terms) = (places.len().div_ceil(cores).max(ORDERS_PER_THREAD), &terms);
        thread::scope(|scope| {
            let parts = places.clone().step_by(size).map(|start| start..places.end.min(start + size));
            let scans: Vec<_> = parts.map(|part| scope.spawn(move || self.scan(part, terms))).collect();
            let found = scans.into_iter().map(|scan| scan.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            found.collect::<Vec<_>>().concat()
        })
    }

    /// Looks for the first of `terms`, which should be the rarest, and tests the others where that is found.
    fn scan(&self, places: Range<usize>, terms: &[&Term]) -> Vec<usize> {
        let Some((rarest, others)) = terms.split_first() else { return places.collect() };
        let to_test = if rarest.is_only_its_needle() { others } else { terms };
        let (text, starts) = (&self.text[..self.starts[places.end]], self.starts.as_slice());
        let (mut place, mut found) = (places.start, Vec::new());
        while place < places.end
            && let Some(offset) = rarest.needle.find(&text[starts[place]..])
        {
            place = place_at(starts, starts[place] + offset, place);
            if to_test.iter().all(|term| term.is_in(self.text_of(place))) {
                found.push(place);
            }
            place += 1;
        }
        found
    }
}

/// Returns the order whose text has the byte `at`. It is `first` or a later one, and for a common word it is near.
fn place_at(starts: &[usize], at: usize, first: usize) -> usize {
    let mut place = first;
    for stride in [1024, 32, 1] {
        while place + stride < starts.len() && starts[place + stride] <= at {
            place += stride;
        }
    }
    place
}
