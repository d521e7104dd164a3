//! Listing a shop's orders. The shop filters where it can, and Salver does the rest while reading page after page.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use salver_core::Result;

use super::KnownTickets;
use crate::{Filter, Order, Page, Paging};

/// AI apps give up on a call after a minute.
const PATIENCE: Duration = Duration::from_secs(20);
/// The first limit is for a list that someone waits for, and the second is for an export or a summary.
const MOST_PAGES: usize = 30;
const MOST_PAGES_OF_ALL: usize = 1000;
const PATIENCE_FOR_ALL: Duration = Duration::from_secs(45);

/// One of the shop's own pages.
#[derive(Default)]
pub(crate) struct Batch {
    /// Newest first. They may include orders that the filter does not match.
    pub orders: Vec<Order>,
    /// Where the next page starts. It is `None` on the last.
    pub next: Option<String>,
    /// How many orders match, if the shop says so and has applied the whole filter.
    pub total: Option<u32>,
    /// Whether the shop has matched the filter's `text` and `customer`, perhaps by fields that Salver does not see.
    pub has_matched_text: bool,
    /// What the shop leaves out, such as orders that its key may not read.
    pub note: Option<String>,
    /// What the listed orders lack. An export or a summary is not told, since it takes any note for missing orders.
    pub remark: Option<String>,
}

#[async_trait]
pub(crate) trait Pages: Sync {
    /// `cursor` is the `next` of the page before.
    async fn batch(&self, filter: &Filter, cursor: Option<&str>) -> Result<Batch>;

    /// How many pages are read in the hope of an exact count, when the shop gives no total.
    fn pages_worth_counting(&self) -> usize {
        1
    }

    /// If the shop's order is not known, it is kept: sorting a part of the list would make Salver's pages overlap.
    fn is_newest_first(&self) -> bool {
        true
    }
}

pub(crate) async fn search(
    shop: &impl Pages,
    filter: &Filter,
    paging: Paging,
    tickets: &KnownTickets,
) -> Result<Page<Order>> {
    let is_everything = paging.limit() == u32::MAX;
    let (most, patience) = if is_everything { (MOST_PAGES_OF_ALL, PATIENCE_FOR_ALL) } else { (MOST_PAGES, PATIENCE) };
    let skipped = usize::try_from(paging.offset()).unwrap_or(usize::MAX);
    let wanted = skipped.saturating_add(paging.limit() as usize);
    let without_text = Filter { text: String::new(), customer: String::new(), ..filter.clone() };
    let (began, mut seen, mut found, mut notes) = (Instant::now(), HashSet::new(), Vec::new(), Vec::new());
    let (mut cursor, mut total) = (None::<String>, None);
    for number in 1.. {
        let batch = shop.batch(filter, cursor.as_deref()).await?;
        let rest = if batch.has_matched_text { &without_text } else { filter };
        let fresh = batch.orders.into_iter().filter(|order| seen.insert(order.id.clone()));
        found.extend(fresh.map(|order| tickets.lay_over(order)).filter(|order| tickets.matches(order, rest)));
        for note in [batch.note, batch.remark.filter(|_| !is_everything)] {
            notes.extend(note.filter(|note| !notes.contains(note)));
        }
        cursor = batch.next;
        if cursor.is_none() {
            break;
        }
        // One order past the page shows that there is a next page.
        let has_next_page = found.len() > wanted && number >= shop.pages_worth_counting();
        if has_next_page || found.len() >= wanted && batch.total.is_some() {
            total = batch.total;
            if total.is_none() {
                notes.push(format!("There are at least {} such orders: the shop does not say how many.", found.len()));
            }
            break;
        }
        if number == most || began.elapsed() > patience {
            let which = if shop.is_newest_first() { "newest" } else { "first" };
            notes.push(format!("Only the shop's {which} {} orders were searched. Narrow the search.", seen.len()));
            break;
        }
    }
    // A shop may list what it has looked up before it lists the rest.
    if shop.is_newest_first() {
        found.sort_by_key(|order| std::cmp::Reverse(order.created_at));
    }
    let total = total.unwrap_or_default().max(u32::try_from(found.len()).unwrap_or(u32::MAX));
    let items = found.into_iter().skip(skipped).take(paging.limit() as usize).collect();
    Ok(Page { note: (!notes.is_empty()).then(|| notes.join(" ")), ..paging.of(items, total) })
}
