//! Taobao gives each item of an order a status of its own, and closes only the one that was refunded.

use rust_decimal::Decimal;

use super::lines::Line;
use super::payments::Fate;
use crate::Status;

/// Gives an order's lines one status, and leaves nothing to refund of those that were closed. The lines of each order
/// must be together.
pub(super) fn join_statuses(lines: &mut [Line]) {
    for group in lines.chunk_by_mut(|one, other| one.order == other.order) {
        let has = |status: &Status| group.iter().any(|line| line.status == Some(*status));
        let Some(status) = [Status::Refunding, Status::Shipped, Status::Paid].into_iter().find(has) else { continue };
        let is_refused = group.iter().any(|line| line.fate == Some(Fate::RefundRefused));
        let fate = (is_refused && status != Status::Refunding).then_some(Fate::RefundRefused);
        for line in group.iter_mut() {
            if line.status == Some(Status::Closed) {
                let refunded = line.refunded.filter(|sum| !sum.is_zero());
                line.refunded = refunded.map(|sum| sum.max(line.amount.unwrap_or_default()));
                line.amount = Some(line.refunded.unwrap_or(Decimal::ZERO));
            }
            (line.status, line.fate) = (Some(status), fate);
        }
    }
}
