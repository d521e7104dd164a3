//! Listing a backend's orders. It filters by the parameters that it has, and the shops' pager does the rest.

use async_trait::async_trait;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use reqwest::Url;
use salver_core::clock::{HOUR, Millis};
use salver_core::{Code, Error, Result};
use serde_json::Value;
use tokio::sync::Mutex;

use super::Backend;
use super::description::{OTHERS, TimeFormat};
use super::paging::{Next, Position};
use super::place::{all_at, at};
use crate::shops::KnownTickets;
use crate::shops::pages::{self, Batch, Pages};
use crate::{Filter, Order, Page, Paging, Status};

impl Backend {
    pub(super) async fn list(&self, filter: &Filter, paging: Paging, tickets: &KnownTickets) -> Result<Page<Order>> {
        let search = &self.description.search;
        let words = filter.status.map(|status| self.description.words_for(status));
        let by_status = match (search.status.as_deref(), words.as_deref()) {
            (_, Some([])) if filter.without_open_ticket => return Ok(paging.of(Vec::new(), 0)),
            (Some(parameter), Some([word])) if *word != OTHERS => Some((parameter, word.as_str())),
            _ => None,
        };
        let (mut list, mut rest) = self.filtered_list(filter)?;
        if let Some((parameter, word)) = by_status {
            list.query_pairs_mut().append_pair(parameter, word);
        }
        let (mut progress, mut notes) = (Progress::default(), Vec::new());
        // An API's search may not cover numbers, and an old order lies beyond the pages that are read.
        if !filter.text.trim().is_empty() {
            match self.find_any_spelling(&filter.text).await {
                Ok(Some(order)) => {
                    rest.text = rest.text.trim().trim_start_matches('#').to_owned();
                    let by_name = Filter { customer: filter.customer.clone(), ..Filter::default() };
                    progress.numbered = by_name.matches(&order).then_some(order);
                }
                Err(error) if filter.text.contains(|it: char| it.is_ascii_digit()) => {
                    notes.push(format!("An order of that number may be missing. {}", error.message));
                }
                Ok(None) | Err(_) => {}
            }
        }
        let is_delegated = progress.numbered.is_none()
            && [&rest.customer, &rest.text].iter().all(|text| text.trim().is_empty())
            && (rest.status.is_none() || by_status.is_some())
            && rest.since.or(rest.before).is_none()
            && !rest.without_open_ticket;
        let listing = Listing { backend: self, list, tickets, is_delegated, progress: Mutex::new(progress) };
        let page = pages::search(&listing, &rest, paging, tickets).await?;
        let Progress { orders, unfit, .. } = listing.progress.into_inner();
        notes.extend(page.note.clone());
        if let Some(first) = unfit.first() {
            if unfit.len() == orders {
                return Err(first.clone());
            }
            notes.push(format!(
                "Left out, as they could not be read: {} of the orders. {}",
                unfit.len(),
                first.message
            ));
        }
        let may_lag = by_status.is_some() && filter.status == Some(Status::Refunding) && !filter.without_open_ticket;
        if may_lag && tickets.has_open_one() {
            notes.push("The API may not show the newest refunds yet. The open refund tickets have them all.".into());
        }
        Ok(Page { note: (!notes.is_empty()).then(|| notes.join(" ")), ..page })
    }

    /// Returns the list's address with the texts and times that the API can filter by, and what is left for Salver to
    /// test. The API may match a text by an alias or a field that Salver does not see, so that is not tested again.
    fn filtered_list(&self, filter: &Filter) -> Result<(Url, Filter)> {
        let (search, mut rest) = (&self.description.search, filter.clone());
        let (mut pairs, customer, text) = (Vec::new(), filter.customer.trim(), filter.text.trim());
        // A search by name would miss the mail addresses and the items that a text can stand for.
        let has_only_names = !self.description.fields.has_searchable_details();
        let for_text = search.text.as_ref().or(if has_only_names { search.customer.as_ref() } else { None });
        if let Some(parameter) = &search.customer
            && !customer.is_empty()
        {
            pairs.push((parameter, customer.to_owned()));
            rest.customer.clear();
        }
        match for_text {
            Some(parameter) if pairs.iter().any(|(taken, _)| *taken == parameter) => {}
            Some(parameter) if !text.is_empty() => {
                pairs.push((parameter, text.to_owned()));
                rest.text.clear();
            }
            Some(parameter) if !rest.customer.trim().is_empty() => pairs.push((parameter, customer.to_owned())),
            _ => {}
        }
        // An API may or may not include the limits themselves, so it is asked for a little more than is wanted.
        let (format, zone) = (search.time_format, self.description.zone()?);
        let since = filter.since.and_then(|since| format.write(since.saturating_sub(format.margin()), &zone));
        let before = filter.before.and_then(|before| format.write(before.saturating_add(format.margin()), &zone));
        pairs.extend(search.since.as_ref().zip(since).into_iter().chain(search.before.as_ref().zip(before)));
        let mut list = self.description.endpoint().at(&search.path)?;
        for (parameter, value) in pairs {
            list.query_pairs_mut().append_pair(parameter, &value);
        }
        Ok((list, rest))
    }
}

impl TimeFormat {
    fn margin(self) -> Millis {
        match self {
            Self::Iso | Self::Seconds | Self::Milliseconds => 1000,
            // An hour comes twice when summer time ends.
            Self::Local => HOUR + 1000,
            Self::Date => 25 * HOUR,
        }
    }

    fn write(self, time: Millis, zone: &TimeZone) -> Option<String> {
        let second = Timestamp::from_second(time.div_euclid(1000)).ok()?;
        Some(match self {
            Self::Iso => second.to_string(),
            Self::Local => zone.to_datetime(second).to_string(),
            Self::Date => zone.to_datetime(second).date().to_string(),
            Self::Seconds => second.as_second().to_string(),
            Self::Milliseconds => time.to_string(),
        })
    }
}

/// One reading of a list. Its cursors are the pages' addresses.
struct Listing<'a> {
    backend: &'a Backend,
    list: Url,
    tickets: &'a KnownTickets,
    /// Whether the API applies the whole filter, so that its own total holds.
    is_delegated: bool,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The order whose number was searched for, which goes before the first page.
    numbered: Option<Order>,
    pages: usize,
    orders: usize,
    /// How many of those orders passed the filter.
    matching: usize,
    /// The first entry of the page before, or null if that page was empty.
    previous: Option<Value>,
    unfit: Vec<Error>,
}

#[async_trait]
impl Pages for Listing<'_> {
    fn pages_worth_counting(&self) -> usize {
        4
    }

    fn is_newest_first(&self) -> bool {
        false
    }

    async fn batch(&self, filter: &Filter, cursor: Option<&str>) -> Result<Batch> {
        let (description, mut progress) = (&self.backend.description, self.progress.lock().await);
        let search = &description.search;
        let first_page = || Ok(search.paging.url(self.list.clone(), 0, 0, ""));
        let url = cursor.map_or_else(first_page, Url::parse).map_err(Error::internal)?;
        let answer = self.backend.read_list(&url).await?;
        let entries = at(&answer.json, &search.items).as_array().ok_or_else(|| {
            let message =
                format!("The API's answer has no list at \"{}\". Mend `items` in its description.", search.items);
            Error::new(Code::UpstreamError, message)
        })?;
        let (first, stated) = (entries.first().cloned().unwrap_or_default(), description.stated_total(&answer));
        if progress.previous.replace(first.clone()) == Some(first) {
            // Some APIs give a cursor after their last order too, and then only empty pages.
            let has_ended = entries.is_empty() && stated.is_none();
            let note = "The API gave the same page twice, so its paging may be described wrongly.";
            return Ok(Batch { note: (!has_ended).then(|| note.to_owned()), ..Batch::default() });
        }
        let mut orders = Vec::from_iter(progress.numbered.take());
        for entry in entries {
            match description.order_in(entry) {
                Ok(order) => orders.push(order),
                Err(error) => progress.unfit.push(error),
            }
        }
        let matches = |order: &&Order| self.tickets.matches(&self.tickets.lay_over((*order).clone()), filter);
        progress.matching += orders.iter().filter(matches).count();
        progress.pages += 1;
        progress.orders += entries.len();
        let total = match stated {
            Some(stated) if self.is_delegated => stated.saturating_sub(progress.orders).checked_add(progress.matching),
            _ => None,
        };
        let mut batch = Batch { orders, total: total.and_then(|total| u32::try_from(total).ok()), ..Batch::default() };
        if let Some(items) = &description.fields.items
            && !filter.text.trim().is_empty()
            && entries.iter().any(|entry| all_at(entry, &items.at).is_none())
        {
            batch.note = Some("The API lists orders without their items, so those were not searched.".into());
        }
        let (length, pages, orders) = (entries.len(), progress.pages, progress.orders);
        match description.next_page(&Position { list: &self.list, url: &url, answer: &answer, length, pages, orders }) {
            Next::Page(url) => batch.next = Some(url.into()),
            Next::Doubt(doubt) => batch.note = Some(batch.note.map_or(doubt.clone(), |note| format!("{note} {doubt}"))),
            Next::End => {}
        }
        Ok(batch)
    }
}
