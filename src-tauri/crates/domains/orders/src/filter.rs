//! Which orders a list is for.

use salver_core::clock::Millis;

use super::order::{Order, Status, fold};

#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// Part of the customer's name.
    pub customer: String,
    /// Part of the number, the customer's name, mail address, phone or address, or an item's name or SKU.
    pub text: String,
    pub status: Option<Status>,
    /// The orders were created at this time or later.
    pub since: Option<Millis>,
    /// The orders were created before this time.
    pub before: Option<Millis>,
    /// For a live shop: only orders that were created or refunded at this time or later are needed. More may be listed.
    pub changed_since: Option<Millis>,
    pub without_open_ticket: bool,
}

impl Filter {
    /// Tests all but `changed_since` and `without_open_ticket`, which the order itself does not show.
    pub(crate) fn matches(&self, order: &Order) -> bool {
        let (details, text) = (&order.details, fold(&self.text));
        let items = details.items.iter().flat_map(|item| [Some(&item.name), item.sku.as_ref()]);
        let fields = [
            Some(&order.id),
            Some(&order.customer),
            details.email.as_ref(),
            details.phone.as_ref(),
            details.address.as_ref(),
        ];
        fold(&order.customer).contains(&fold(&self.customer))
            && fields.into_iter().chain(items).flatten().any(|field| fold(field).contains(&text))
            && self.status.is_none_or(|status| status == order.status)
            && self.since.is_none_or(|since| order.created_at >= since)
            && self.before.is_none_or(|before| order.created_at < before)
    }
}
