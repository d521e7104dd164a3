//! Laying a file's orders over the stored ones. A refund that Salver knows of outranks the file, which may be older.

use rusqlite::Connection;
use salver_core::Result;
use salver_core::clock::Millis;

use super::currencies;
use super::repeats::Listed;
use super::report::Report;
use crate::orders::{Order, Status, TicketStatus, store as orders, tickets};

const ORDERS_SHOWN: usize = 5;

pub(super) enum Write {
    Order(Order),
    /// What an open ticket's order goes back to if it is cancelled.
    EarlierStatus {
        ticket_id: String,
        status: Status,
    },
}

pub(super) fn store(db: &Connection, file: Vec<Listed>, now: Millis, report: Report) -> Result<Report> {
    let (writes, report) = compare(db, file, now, report)?;
    for write in writes {
        match write {
            Write::Order(order) => orders::save(db, &order)?,
            Write::EarlierStatus { ticket_id, status } => tickets::set_earlier_status(db, &ticket_id, status)?,
        }
    }
    Ok(Report { imported: true, ..report })
}

/// Changes nothing.
pub(super) fn compare(
    db: &Connection,
    file: Vec<Listed>,
    now: Millis,
    mut report: Report,
) -> Result<(Vec<Write>, Report)> {
    let (mut writes, mut refunding, mut refunded, mut samples) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for listed in file {
        let stored = orders::find(db, &listed.order_no)?;
        let mut order = laid_over(listed, stored.as_ref(), now);
        let ticket = if stored.is_some() { tickets::of_order(db, &order)?.into_iter().next() } else { None };
        match ticket {
            Some(ticket) if ticket.status == TicketStatus::Open && order.status != Status::Refunding => {
                writes.push(Write::EarlierStatus { ticket_id: ticket.id, status: order.status });
                refunding.push(order.id.clone());
                order.status = Status::Refunding;
            }
            Some(ticket) if ticket.status == TicketStatus::Closed && order.status != Status::Closed => {
                refunded.push(order.id.clone());
                order.status = Status::Closed;
            }
            _ => {}
        }
        match stored {
            Some(stored) if stored == order => report.unchanged += 1,
            stored => {
                *if stored.is_some() { &mut report.updated } else { &mut report.added } += 1;
                if std::mem::take(&mut order.sample) {
                    samples.push(order.id.clone());
                }
                writes.push(Write::Order(order.clone()));
            }
        }
        if report.first_orders.len() < ORDERS_SHOWN {
            report.first_orders.push(order);
        }
    }
    report.note("Kept as REFUNDING, because their refund tickets are open", &refunding);
    report.note("Kept as CLOSED, because their refunds were paid", &refunded);
    report.note("Yours in place of samples with the same numbers", &samples);
    Ok((writes, report))
}

/// What the file does not say stays as it is stored.
fn laid_over(listed: Listed, stored: Option<&Order>, now: Millis) -> Order {
    let kept = || stored?.currency.clone().filter(|code| !currencies::rules_out(&listed.sign, code));
    let currency = listed.currency.clone().or_else(kept);
    // A spreadsheet saves 399.00 as 399.
    let mut amount = listed.amount;
    amount.rescale(amount.scale().max(currencies::usual_scale(currency.as_deref())));
    Order {
        id: listed.order_no,
        customer: listed.customer.or_else(|| Some(stored?.customer.clone())).unwrap_or_default(),
        status: stored.filter(|_| listed.is_status_assumed).map_or(listed.status, |stored| stored.status),
        amount,
        currency,
        created_at: listed.created_at.or_else(|| Some(stored?.created_at)).unwrap_or(now),
        sample: stored.is_some_and(|stored| stored.sample),
        source: None,
    }
}
