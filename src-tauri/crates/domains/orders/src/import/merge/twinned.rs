//! Passing what a provider says of a payment on to the shop's order, so that the payment is refundable only once.

use rust_decimal::Decimal;
use salver_core::Result;

use super::Merge;
use crate::import::ledger::Tally;
use crate::import::repeats::Listed;
use crate::order::fold;
use crate::shop_refunds::{self, ShopRefunds, Stated, Stop};
use crate::{TicketStatus, store, tickets};

/// What an order's twins say of its payments.
#[derive(Default)]
pub(super) struct Inherited {
    pub stated: Stated,
    /// Why nothing may be refunded, as a clause.
    pub held: Option<String>,
}

impl Merge<'_> {
    /// Keeps what the file says of a twin under the twin's own key.
    pub(super) fn record_twin(&mut self, listed: &Listed) -> Result<()> {
        let key = fold(&listed.order_no);
        let known = shop_refunds::of_order(self.db, &key)?;
        let mut refunds = self.refunds(listed, &known, &Tally::default(), self.file.options.replaces_refunds);
        (refunds.stops.stop, refunds.stops.held) = (refunds.stops.stop.max(listed.stop()), known.stops.held);
        self.write(|db| shop_refunds::save(db, &key, &refunds))?;
        self.twin_refunds.insert(key, refunds);
        Ok(())
    }

    /// Removes the order that an earlier import made of a twin. If it has tickets, it stays for them and is closed.
    pub(super) fn retire_twin(&mut self, key: &str) -> Result<()> {
        let orders = self.twins.resolve(key).join(" and ").to_uppercase();
        let Some(stored) = store::find(self.db, key)?.filter(|stored| !stored.sample) else { return Ok(()) };
        if tickets::of_order(self.db, &stored)?.is_empty() {
            return self.write(|db| Ok(db.execute("DELETE FROM orders WHERE key = ?", [key]).map(drop)?));
        }
        let mut refunds = self.refunds_of_twin(key)?;
        refunds.stops.held = Some(format!("it is the payment of order {orders}"));
        self.order(&Listed::unchanged(stored.clone()), Some(stored), &mut refunds, &[], &[])?;
        self.write(|db| shop_refunds::save(db, key, &refunds))
    }

    fn refunds_of_twin(&self, key: &str) -> Result<ShopRefunds> {
        self.twin_refunds.get(key).cloned().map_or_else(|| shop_refunds::of_order(self.db, key), Ok)
    }

    pub(super) fn inherited(&self, order_key: &str, currency: Option<&String>) -> Result<Inherited> {
        let mut inherited = Inherited::default();
        for (key, twin) in self.twins.of_order(order_key) {
            let ShopRefunds { stated, stops, .. } = self.refunds_of_twin(key)?;
            let is_measurable =
                twin.orders.len() == 1 && twin.currency.as_ref().zip(currency).is_none_or(|(one, other)| one == other);
            if is_measurable {
                inherited.stated.amount = inherited.stated.amount.saturating_add(stated.amount);
                inherited.stated.as_of = inherited.stated.as_of.max(stated.as_of);
            }
            let tickets = match store::find(self.db, key)? {
                Some(stored) => tickets::of_order(self.db, &stored)?,
                None => Vec::new(),
            };
            let cause = match (tickets.iter().find(|ticket| ticket.status != TicketStatus::Cancelled), stops.stop) {
                (Some(ticket), _) => format!("its payment has a refund ticket under the number {}", ticket.order_no),
                (None, Some(Stop::Disputed)) => "its payment is disputed".to_owned(),
                (None, Some(_)) => "its provider lists its payment as refunded or cancelled".to_owned(),
                (None, None) if !is_measurable && stated.amount > Decimal::ZERO => {
                    "its payment has a refund that is in another currency, or may be another order's".to_owned()
                }
                (None, None) => continue,
            };
            inherited.held = Some(cause);
        }
        Ok(inherited)
    }
}
