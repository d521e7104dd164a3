//! What the columns beside an order's status say became of its payment.

use super::amounts::Written;
use super::columns::Layout;
use super::fields::Field;
use super::sums::{NO, YES};
use super::table::{Cell, Row};
use super::{refunds, statuses};
use crate::orders::order::fold;

/// In a refund's status, as [`statuses::key`] spells them.
const NO_REFUND: &str = "notrefunded norefund unrefunded rejected nichterstattet 未退款 无退款 没有申请退款 退款关闭";

/// The words that speak of a refund, to be read as statuses.
pub(super) fn refund_words(row: &Row, layout: &Layout) -> Vec<String> {
    let (payment, refund) = (layout.text(row, Field::Payment), layout.text(row, Field::RefundStatus));
    let mut words = Vec::from_iter(refunds::is_mentioned(&fold(payment)).then(|| payment.to_owned()));
    let key = statuses::key(refund);
    let says_none =
        is_no(refund) || refunds::NOT_MADE.contains(&key.as_str()) || NO_REFUND.split(' ').any(|word| word == key);
    if !refund.is_empty() && !says_none {
        // A refund's "Completed" is not an order's.
        words.push(if refunds::is_mentioned(&key) { refund.to_owned() } else { format!("Refund {refund}") });
    }
    words
}

/// Whether the shop does not have the money: it was never captured, or the customer's bank has taken it back. A dispute
/// that was won has returned it, and an inquiry, which Stripe calls a warning, takes none.
pub(super) fn is_withheld(row: &Row, layout: &Layout) -> bool {
    let outcome = statuses::key(layout.text(row, Field::DisputeStatus));
    let says_so = |cell: &Cell| YES.contains(&fold(&cell.text).as_str()) || !Written::new(cell).is_zero();
    let is_disputed = layout.cell(row, Field::Disputed).is_some_and(says_so)
        || !outcome.is_empty() && !is_no(layout.text(row, Field::DisputeStatus));
    is_disputed && outcome != "won" && !outcome.starts_with("warning")
        || fold(layout.text(row, Field::Captured)) == "false"
}

fn is_no(text: &str) -> bool {
    NO.contains(&fold(text).as_str())
}
