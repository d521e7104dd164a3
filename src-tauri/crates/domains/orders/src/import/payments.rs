//! What the columns beside an order's status say became of its payment.

use super::amounts::Written;
use super::columns::Layout;
use super::fields::Field;
use super::sums::{NO, YES};
use super::table::{Cell, Row};
use super::{roles, statuses};
use crate::Status;
use crate::order::fold;

/// The words in a refund's status that mean that nothing was refunded, as [`statuses::key`] spells them.
const NO_REFUND: [&str; 7] =
    ["notrefunded", "norefund", "unrefunded", "nichterstattet", "未退款", "无退款", "没有申请退款"];
const REFUSED: [&str; 3] = ["rejected", "退款关闭", "卖家拒绝退款"];
/// The words in an order's status that mean that only part of it was paid.
const PARTLY_PAID: [&str; 6] =
    ["partiallypaid", "partlypaid", "partpaid", "部分付款", "teilweisebezahlt", "partiellementpayé"];
const UNPAID: &str = "pending pendingpayment paymentpending awaitingpayment unpaid onhold authorized authorised uncaptured \
                      failed draft due expired held unclaimed uncleared processing paymentprocessing requirescapture \
                      pendingavailability enattente pendiente 待付款 待支付 未付款 等待买家付款 unbezahlt ausstehend";

/// What became of a payment. This decides whether a row's status lasts, or overrides what an earlier file said.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fate {
    /// A later file may well say that it is paid.
    Unpaid,
    Disputed,
    DisputeWon,
    RefundRefused,
}

/// The words that speak of a refund, to be read as statuses.
pub(super) fn refund_words(row: &Row, layout: &Layout) -> Vec<String> {
    let (payment, refund) = (layout.text(row, Field::Payment), layout.text(row, Field::RefundStatus));
    let mut words = Vec::from_iter(roles::mentions_refund(&fold(payment)).then(|| payment.to_owned()));
    let key = statuses::key(refund);
    let says_none = is_no(refund) || is_refused(&key) || NO_REFUND.contains(&key.as_str());
    // Taobao says the same of a refund of any size, so its amount decides what is left.
    let is_measured = layout.export.has_item_statuses
        && key == "退款成功"
        && layout.cell(row, Field::Refunded).is_some_and(|cell| !Written::new(cell).is_zero());
    if !refund.is_empty() && !says_none && !is_measured {
        // A refund's "Completed" is not an order's.
        words.push(if roles::mentions_refund(&key) { refund.to_owned() } else { format!("Refund {refund}") });
    }
    words
}

/// The row's status, which is CLOSED when the shop does not have the money: it was never captured, or the customer's bank
/// has taken it back. A dispute that was won has returned it, and an inquiry, which Stripe calls a warning, takes none.
pub(super) fn outcome(status: Status, row: &Row, layout: &Layout) -> (Status, Option<Fate>) {
    let key = |field| statuses::key(layout.text(row, field));
    if !matches!(status, Status::Paid | Status::Shipped) {
        let word = key(Field::Status);
        let is_unpaid = UNPAID.split_whitespace().chain(PARTLY_PAID).any(|unpaid| unpaid == word);
        return (status, is_unpaid.then_some(Fate::Unpaid));
    }
    let dispute = key(Field::DisputeStatus);
    let says_so = |cell: Cell| YES.contains(&fold(cell.text).as_str()) || !Written::new(cell).is_zero();
    let is_disputed = layout.cell(row, Field::Disputed).is_some_and(says_so)
        || !dispute.is_empty() && !is_no(layout.text(row, Field::DisputeStatus));
    if dispute == "won" {
        (status, Some(Fate::DisputeWon))
    } else if is_disputed && !dispute.starts_with("warning") {
        (Status::Closed, Some(Fate::Disputed))
    } else if key(Field::Captured) == "false" {
        (Status::Closed, Some(Fate::Unpaid))
    } else {
        (status, is_refused(&key(Field::RefundStatus)).then_some(Fate::RefundRefused))
    }
}

/// The word by which the row says that only part of its order was paid.
pub(super) fn partly_paid<'r>(row: &Row<'r>, layout: &Layout) -> Option<&'r str> {
    let mut words = [Field::Status, Field::Payment].into_iter().map(|field| layout.text(row, field));
    words.find(|word| PARTLY_PAID.contains(&statuses::key(word).as_str()))
}

fn is_refused(key: &str) -> bool {
    roles::NOT_MADE.contains(&key) || REFUSED.contains(&key)
}

fn is_no(text: &str) -> bool {
    NO.contains(&fold(text).as_str())
}
