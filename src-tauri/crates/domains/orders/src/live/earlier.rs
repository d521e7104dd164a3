//! Notices when an API tells of an earlier refund whose amount Salver does not have.

use rust_decimal::Decimal;
use serde_json::Value;

use super::description::Description;
use super::place::{at, text_of};
use crate::import::statuses::says_partly_refunded;
use crate::shares::sum;
use crate::{Order, Ticket, TicketStatus};

impl Description {
    /// Returns the place and the value by which the API tells of such a refund. `tickets` are the order's.
    pub(super) fn unmeasured_refund<'a>(
        &'a self,
        order: &'a Order,
        tickets: &[Ticket],
    ) -> Option<(&'a str, &'a Value)> {
        if !order.refunded_in_shop.is_zero() {
            return None;
        }
        let raw = &order.details.for_refund;
        let status = (self.fields.status.as_str(), at(raw, &self.fields.status));
        let others = raw.as_object().into_iter().flatten().map(|(place, value)| (place.as_str(), value));
        let signs: Vec<_> = [status].into_iter().chain(others).filter(|sign| self.tells_of_refund(*sign)).collect();
        // A status reads the same after a further refund in the shop. Only a sum or a list shows whose the refunds are.
        let is_measure = |value: &Value| value.is_array() || text_of(value).parse::<Decimal>().is_ok();
        let measures: Vec<_> = signs.iter().filter(|(_, value)| is_measure(value)).collect();
        if !measures.is_empty() && measures.iter().all(|(_, value)| self.is_only_own(value, order, tickets)) {
            return None;
        }
        signs.first().copied()
    }

    fn tells_of_refund(&self, (place, value): (&str, &Value)) -> bool {
        let name = place.to_lowercase();
        let is_about_refunds = name.contains("refunded")
            || name.ends_with("refunds")
            || name.contains("refund")
                && !name.contains("refundable")
                && (name.contains("amount") || name.contains("total"));
        let has_any = match value {
            Value::Bool(is_refunded) => *is_refunded,
            Value::Array(refunds) => !refunds.is_empty(),
            other => text_of(other).parse::<Decimal>().is_ok_and(|sum| !sum.is_zero()),
        };
        says_partly_refunded(&text_of(value)) || self.fields.refunded.is_none() && is_about_refunds && has_any
    }

    /// Whether a list has only the refunds of tickets that are open or paid, or a sum is exactly theirs.
    fn is_only_own(&self, measure: &Value, order: &Order, tickets: &[Ticket]) -> bool {
        let own = || tickets.iter().filter(|ticket| ticket.status != TicketStatus::Cancelled);
        let Value::Array(refunds) = measure else {
            let total = sum(&own().map(|ticket| ticket.amount).collect::<Vec<_>>());
            return self.fields.amount_of(measure, order.currency.as_deref()).is_some_and(|it| it.abs() == total);
        };
        let mut ids = refunds.iter().map(|refund| text_of(refund.get("id").unwrap_or(refund)));
        ids.all(|id| own().any(|ticket| ticket.backend_id.as_ref() == Some(&id)))
    }
}
