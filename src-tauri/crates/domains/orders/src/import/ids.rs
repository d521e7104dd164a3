//! The numbers and ids by which rows name orders, payments and each other.

use super::columns::Layout;
use super::fields::Field;
use super::source::{STRIPE_DISPUTES, STRIPE_PAYMENTS, STRIPE_REFUNDS, Source, is_stripe_id};
use super::sums::NO;
use super::table::Row;
use crate::order::fold;

/// Returns the row's order number, which is empty if it has none. The id that Stripe gives a refund or a dispute is not
/// an order number.
pub(super) fn order_no<'r>(row: &Row<'r>, layout: &Layout) -> &'r str {
    let number = layout.text(row, Field::OrderNo).trim_start_matches(['\'', '`']);
    if layout.source == Source::Stripe && number == stripe_row(row, layout) { "" } else { number }
}

/// A provider's sale that names no order goes by the id of its payment.
pub(super) fn sale_no<'r>(row: &Row<'r>, layout: &Layout) -> &'r str {
    match order_no(row, layout) {
        "" if layout.source == Source::PayPal => layout.text(row, Field::PaymentId),
        "" if layout.is_providers => stripe_row(row, layout),
        number => number,
    }
}

/// What a row of one of Stripe's lists is about: a refund, a dispute or a change of the balance.
pub(super) fn stripe_row<'r>(row: &Row<'r>, layout: &Layout) -> &'r str {
    row.text(layout.stripe_id)
}

/// The folded id of a row that is no sale, or nothing. Stripe's `txn_` ids are passed over, since the same refund has
/// another id in its list of refunds.
pub(super) fn own(row: &Row, layout: &Layout) -> String {
    let is_own = |text: &&str| is_stripe_id(text, &STRIPE_REFUNDS) || is_stripe_id(text, &STRIPE_DISPUTES);
    match layout.source {
        Source::Stripe => row.filled().find(is_own).map(fold).unwrap_or_default(),
        _ => usable(layout.text(row, Field::PaymentId)).unwrap_or_default(),
    }
}

/// The folded ids of a sale's payment. A shop's export may have Stripe's under any header.
pub(super) fn of_payment(row: &Row, layout: &Layout) -> Vec<String> {
    let stripes = row.filled().filter(|text| is_stripe_id(text, &STRIPE_PAYMENTS));
    stripes.chain([layout.text(row, Field::PaymentId)]).filter_map(usable).collect()
}

/// The id of a row of Stripe's balance, which is the same in each of its reports. It is empty for any other row.
pub(super) fn balance_entry(row: &Row, layout: &Layout) -> String {
    let id = stripe_row(row, layout);
    if layout.source == Source::Stripe && is_stripe_id(id, &["txn_"]) { fold(id) } else { String::new() }
}

/// The shop's number in a provider's row: 1003 in the invoice `WC-1003`, or in the description "Shop - Order 1003".
pub(super) fn shop_number(row: &Row, layout: &Layout) -> Option<String> {
    let number = order_no(row, layout);
    let found = if number.is_empty() || is_stripe_id(number, &STRIPE_PAYMENTS) {
        let description = fold(row.text(layout.headed("description")));
        description.rsplit_once("order ")?.1.trim_start_matches('#').split(' ').next()?.to_owned()
    } else {
        fold(split_prefix(number).1)
    };
    Some(found).filter(|number| !number.is_empty())
}

/// The folded ids or numbers of what the row follows from. Stripe may give one only in words, as in "Chargeback
/// withdrawal for ch_1".
pub(super) fn references(row: &Row, layout: &Layout) -> Vec<String> {
    let words = row.filled().flat_map(|text| text.split([' ', '(', ')']));
    let stripes = words.filter(|word| is_stripe_id(word, &STRIPE_PAYMENTS));
    let mut all: Vec<_> = stripes.chain([layout.text(row, Field::RefundOf)]).filter_map(usable).collect();
    all.sort();
    all.dedup();
    all
}

/// Splits a number into its prefix and the rest: `CN-0012` gives `CN` and `0012`.
pub(super) fn split_prefix(number: &str) -> (&str, &str) {
    let (prefix, serial) = number.split_at(number.find(|c: char| c.is_ascii_digit()).unwrap_or(number.len()));
    (prefix.trim_end_matches(['-', '/', ' ']), serial)
}

/// Rejects the placeholders, such as `0` or `N/A`, that exports write where there is no id.
fn usable(text: &str) -> Option<String> {
    Some(fold(text)).filter(|id| !id.is_empty() && id != "0" && !NO.contains(&id.as_str()))
}
