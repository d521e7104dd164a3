//! The orders that a run may see when it answers one sender. A model cannot be talked into telling what it never reads.

use salver_core::text::clip;
use salver_core::tool::Call;
use salver_core::{Code, Error, Result};

use super::order::{Page, Paging};
use super::{Filter, Order, OrderDetails, Orders};

/// How many orders that contain a sender's address are looked through.
const MOST_SEARCHED: u32 = 200;

impl Orders {
    /// Someone else's order gets the same answer as a missing one, whose usual hint would name other orders.
    pub(crate) async fn details_for(&self, call: &Call, order_no: &str) -> Result<OrderDetails> {
        let found = self.details(order_no.to_owned()).await;
        let Some(senders) = &call.only_for else { return found };
        match found {
            Ok(details) if senders.include(details.order.details.email.as_deref()) => Ok(details),
            Err(error) if error.code != Code::NotFound => Err(error),
            _ => {
                let message = format!("The sender has no order \"{}\".", clip(order_no.trim(), 80));
                Err(Error::not_found(message).advise("This run sees only orders with the address in its mail's From."))
            }
        }
    }

    pub(crate) async fn search_for(&self, call: &Call, filter: Filter, paging: Paging) -> Result<Page<Order>> {
        let Some(senders) = &call.only_for else { return self.search(filter, paging).await };
        let (mut theirs, mut notes) = (Vec::new(), vec!["Only the sender's own orders are searched.".to_owned()]);
        if let Some(address) = senders.only_one() {
            let by_address = Filter { text: address.to_owned(), customer: String::new(), ..filter.clone() };
            let found = self.search(by_address, Paging::new(None, MOST_SEARCHED)).await?;
            notes.extend(found.note);
            notes.extend((found.total > MOST_SEARCHED).then(|| "Older ones may be missing.".to_owned()));
            theirs = found.items;
        }
        theirs.retain(|order| senders.include(order.details.email.as_deref()) && filter.matches(order));
        let (total, skipped) = (theirs.len() as u32, usize::try_from(paging.offset()).unwrap_or(usize::MAX));
        let items: Vec<_> = theirs.into_iter().skip(skipped).take(paging.limit() as usize).collect();
        Ok(Page { note: Some(notes.join(" ")), ..paging.of(items, total) })
    }
}
