//! Listing a backend's orders. It filters where it can, and Salver does the rest while reading page after page.

use std::collections::HashSet;

use reqwest::Url;
use salver_core::{Code, Error, Result};

use super::Backend;
use super::description::{OTHERS, at, text_of};
use crate::shops::KnownTickets;
use crate::{Filter, Order, Page, Paging, Status};

const PER_PAGE: usize = 100;
/// The first limit is for a list that someone waits for, and the second is for an export.
const MOST_PAGES: usize = 30;
const MOST_PAGES_OF_ALL: usize = 1000;

impl Backend {
    pub(super) async fn list(&self, filter: &Filter, paging: Paging, tickets: &KnownTickets) -> Result<Page<Order>> {
        let (search, mut url) =
            (&self.description.search, self.description.endpoint().at(&self.description.search.path)?);
        let name = [&filter.customer, &filter.text].into_iter().map(|it| it.trim()).find(|it| !it.is_empty());
        let by_name = search.customer.as_deref().zip(name);
        let words = filter.status.map(|status| self.description.words_for(status));
        let by_status = match (search.status.as_deref(), words.as_deref()) {
            (_, Some([])) if filter.without_open_ticket => return Ok(paging.of(Vec::new(), 0)),
            (Some(parameter), Some([word])) if *word != OTHERS => Some((parameter, word.as_str())),
            _ => None,
        };
        for (parameter, value) in by_name.into_iter().chain(by_status) {
            url.query_pairs_mut().append_pair(parameter, value);
        }
        // What the backend matched by name may be matched by an address or an alias, which Salver does not see.
        let mut rest = filter.clone();
        let mut found = Vec::new();
        if by_name.is_some() && std::mem::take(&mut rest.customer).trim().is_empty() {
            let numbered = self
                .find_any_spelling(&std::mem::take(&mut rest.text))
                .await
                .ok()
                .flatten()
                .map(|it| tickets.lay_over(it));
            found.extend(numbered.filter(|order| tickets.matches(order, &rest)));
        }
        let is_delegated = found.is_empty()
            && [&rest.customer, &rest.text].iter().all(|text| text.trim().is_empty())
            && (rest.status.is_none() || by_status.is_some())
            && !rest.without_open_ticket;
        let mut page = self.read_pages(url, &rest, paging, found, is_delegated, tickets).await?;
        let may_lag = by_status.is_some() && filter.status == Some(Status::Refunding) && !filter.without_open_ticket;
        if may_lag && tickets.has_open_one() {
            let lag = "The API may not show the newest refunds yet. The open refund tickets have them all.";
            page.note = Some(format!("{} {lag}", page.note.unwrap_or_default()).trim().to_owned());
        }
        Ok(page)
    }

    /// With `is_delegated` the backend's own total holds, so reading stops at the wanted page.
    async fn read_pages(
        &self,
        url: Url,
        filter: &Filter,
        paging: Paging,
        mut found: Vec<Order>,
        is_delegated: bool,
        tickets: &KnownTickets,
    ) -> Result<Page<Order>> {
        let (search, skipped) = (&self.description.search, usize::try_from(paging.offset()).unwrap_or(usize::MAX));
        let most = if paging.limit() == u32::MAX { MOST_PAGES_OF_ALL } else { MOST_PAGES };
        let mut seen: HashSet<_> = found.iter().map(|order| order.id.clone()).collect();
        let (mut read, mut cursor, mut notes, mut unfit, mut total) = (0, String::new(), Vec::new(), Vec::new(), None);
        let mut previous = None;
        for page in 0.. {
            let answer = self.read_list(&self.page_url(url.clone(), page, read, &cursor)).await?;
            let items = at(&answer, &search.items).as_array().ok_or_else(|| {
                let message =
                    format!("The API's answer has no list at \"{}\". Mend `items` in its description.", search.items);
                Error::new(Code::UpstreamError, message)
            })?;
            if items.is_empty() {
                break;
            }
            if previous.replace(items[0].clone()).as_ref() == Some(&items[0]) {
                notes.push("The API gave the same page twice, so its paging may be described wrongly.".to_owned());
                break;
            }
            read += items.len();
            for order in items.iter().map(|item| self.description.order_in(item).map(|order| tickets.lay_over(order))) {
                match order {
                    Ok(order) if seen.insert(order.id.clone()) && tickets.matches(&order, filter) => found.push(order),
                    Ok(_) => {}
                    Err(error) => unfit.push(error),
                }
            }
            let stated = search.total.as_ref().and_then(|place| text_of(at(&answer, place)).parse::<usize>().ok());
            cursor = search.paging.next.as_ref().map(|place| text_of(at(&answer, place))).unwrap_or_default();
            let goes_on = search.paging.page.is_some() || search.paging.offset.is_some() || !cursor.is_empty();
            if !goes_on || stated.is_some_and(|stated| read >= stated) {
                break;
            }
            if is_delegated && stated.is_some() && found.len() >= skipped.saturating_add(paging.limit() as usize) {
                total = stated.map(|stated| stated - read + found.len());
                break;
            }
            if page + 1 == most {
                notes.push(format!("Only the API's first {read} orders were searched. Narrow the search."));
                break;
            }
        }
        if let Some(first) = unfit.first() {
            if unfit.len() == read {
                return Err(first.clone());
            }
            notes.push(format!(
                "Left out, as they could not be read: {} of the orders. {}",
                unfit.len(),
                first.message
            ));
        }
        let total = u32::try_from(total.unwrap_or(found.len())).unwrap_or(u32::MAX);
        let items = found.into_iter().skip(skipped).take(paging.limit() as usize).collect();
        Ok(Page { note: Some(notes.join(" ")).filter(|note| !note.is_empty()), ..paging.of(items, total) })
    }

    /// `page` counts from 0, and `read` is how many orders came before it.
    pub(super) fn page_url(&self, mut url: Url, page: usize, read: usize, cursor: &str) -> Url {
        let paging = &self.description.search.paging;
        let pairs = [
            (&paging.page, (paging.first.unwrap_or(1) + page).to_string()),
            (&paging.offset, read.to_string()),
            (&paging.cursor, cursor.to_owned()),
            (&paging.size, paging.per_page.unwrap_or(PER_PAGE).to_string()),
        ];
        for (parameter, value) in pairs.iter().filter_map(|(name, value)| Some((name.as_ref()?, value))) {
            if !value.is_empty() {
                url.query_pairs_mut().append_pair(parameter, value);
            }
        }
        url
    }
}
