//! Runs a filter over the index's blocks, on every core.

use std::fs::File;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use rusqlite::{Connection, Row};
use salver_core::Result;
use salver_core::clock::Millis;
use salver_core::db::{name_column, rows};

use super::block::{Block, Part};
use super::index::{Entry, Index};
use super::places::Places;
use super::terms::Terms;
use crate::filter::Period;
use crate::{Filter, Paging, Status};

/// Fewer blocks than these are scanned in less time than a thread takes to start.
const BLOCKS_PER_THREAD: usize = 8;

/// Returns the keys of the orders on the page, and how many match in all.
pub(super) fn find(db: &Connection, index: &Index, filter: &Filter, paging: Paging) -> Result<(Vec<String>, u32)> {
    if index.blocks.is_empty() {
        return Ok((Vec::new(), 0));
    }
    let found = Scan { index, filter, terms: Terms::of(filter), restated: restated(db, index, filter)? }.run()?;
    let (mut to_skip, limit) = (usize::try_from(paging.offset()).unwrap_or(usize::MAX), paging.limit() as usize);
    let (mut file, mut block, mut keys) = (index.file()?, Block::default(), Vec::new());
    for (entry, places) in index.blocks.iter().zip(&found) {
        if to_skip < places.count() && keys.len() < limit {
            entry.read(&mut file, Part::Numbers, &mut block)?;
            let matching = block.keys().enumerate().filter(|(place, _)| places.has(*place));
            let on_page = matching.skip(to_skip).take(limit - keys.len());
            keys.extend(on_page.map(|(_, key)| String::from_utf8_lossy(key).into_owned()));
        }
        to_skip = to_skip.saturating_sub(places.count());
    }
    Ok((keys, u32::try_from(found.iter().map(Places::count).sum::<usize>()).unwrap_or(u32::MAX)))
}

/// For each block, the keys of the orders that tickets have a say in, each with whether its status passes the filter.
fn restated(db: &Connection, index: &Index, filter: &Filter) -> Result<Vec<Vec<(String, bool)>>> {
    let mut by_block = vec![Vec::new(); index.blocks.len()];
    if filter.status.is_none() && !filter.without_open_ticket {
        return Ok(by_block);
    }
    let sql = "WITH waiting AS (SELECT order_key FROM refund_tickets WHERE ? AND status = 'OPEN')
        SELECT created_at, key, status, key IN waiting FROM orders
        WHERE key IN (SELECT order_key FROM restated_orders UNION ALL SELECT order_key FROM waiting) AND source IS NULL";
    let read = |row: &Row| -> rusqlite::Result<((Millis, String), Status, bool)> {
        Ok(((row.get(0)?, row.get(1)?), name_column(row, "status")?, row.get(3)?))
    };
    for (order, status, is_left_out) in rows(db, sql, [filter.without_open_ticket], read)? {
        if let Some(block) = by_block.get_mut(index.blocks.partition_point(|entry| entry.last > order)) {
            block.push((order.1, !is_left_out && filter.status.is_none_or(|wanted| wanted == status)));
        }
    }
    Ok(by_block)
}

struct Scan<'a> {
    index: &'a Index,
    filter: &'a Filter,
    terms: Terms,
    restated: Vec<Vec<(String, bool)>>,
}

impl Scan<'_> {
    /// Returns the matches in each block.
    fn run(&self) -> Result<Vec<Places>> {
        let (blocks, next) = (&self.index.blocks, AtomicUsize::new(0));
        let work = || -> Result<Vec<(usize, Places)>> {
            let (mut file, mut block, mut found) = (self.index.file()?, Block::default(), Vec::new());
            loop {
                let number = next.fetch_add(1, Ordering::Relaxed);
                let Some(entry) = blocks.get(number) else { return Ok(found) };
                found.push((number, self.matches(entry, &self.restated[number], &mut file, &mut block)?));
            }
        };
        let threads = match blocks.len() / BLOCKS_PER_THREAD {
            0 | 1 => 1,
            most => thread::available_parallelism().map_or(1, NonZero::get).min(most),
        };
        thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let own = work();
            let others = helpers.into_iter().map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            let mut by_block = vec![Places::NONE; blocks.len()];
            for found in others.chain([own]) {
                found?.into_iter().for_each(|(number, places)| by_block[number] = places);
            }
            Ok(by_block)
        })
    }

    fn matches(
        &self,
        entry: &Entry,
        restated: &[(String, bool)],
        file: &mut File,
        block: &mut Block,
    ) -> Result<Places> {
        let Filter { status, since, before, .. } = *self.filter;
        if since.is_some_and(|since| entry.newest < since) || before.is_some_and(|before| entry.last.0 >= before) {
            return Ok(Places::NONE);
        }
        let mut found = Places::first(entry.count());
        if let Some(status) = status {
            entry.read(file, Part::Statuses, block)?;
            found = Places::of(block.part(Part::Statuses), |byte| *byte == status as u8);
        }
        if !restated.is_empty() {
            entry.read(file, Part::Numbers, block)?;
            for (key, passes) in restated {
                found = if *passes { found | block.with_key(key) } else { found.without(block.with_key(key)) };
            }
        }
        let period = Period { since, before };
        if !period.contains(entry.newest) || !period.contains(entry.last.0) {
            entry.read(file, Part::Times, block)?;
            let times = block.part(Part::Times).as_chunks().0;
            found = found & Places::of(times, |time| period.contains(Millis::from_le_bytes(*time)));
        }
        if found.is_empty() {
            return Ok(found);
        }
        self.terms.parts().try_for_each(|part| entry.read(file, part, block))?;
        Ok(self.terms.narrow(found, block))
    }
}
