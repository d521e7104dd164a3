//! Laying a file's orders over the stored ones. A refund that Salver knows of outranks the file, which may be older.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rusqlite::Connection;
use salver_core::Result;
use salver_core::clock::Millis;

use super::ledger::{self, Tally};
use super::options::Setting;
use super::payments::Fate;
use super::repeats::Listed;
use super::report::{Choice, Picker, Report};
use super::{Contents, currencies, statuses};
use crate::balance::Balance;
use crate::order::fold;
use crate::shop_refunds::{self, ShopRefunds, Stated, Stop};
use crate::shop_total::{self, Change};
use crate::{Order, Status, Ticket, TicketStatus, money, store as orders, tickets};

const ORDERS_SHOWN: usize = 5;
const CAUSES_SHOWN: usize = 5;

pub(super) enum Write {
    Order(Order),
    /// Records which of an order's tickets its shop's total includes.
    Tickets(Vec<Ticket>),
    /// Sets the status that an order goes back to when its open tickets have ended.
    EarlierStatus {
        order_key: String,
        status: Status,
    },
    Refunds {
        order_key: String,
        refunds: ShopRefunds,
    },
    /// Removes a sample order and its tickets.
    RemoveSample(String),
    Ledger(ledger::store::Change),
}

pub(super) fn store(db: &Connection, file: Contents, now: Millis, report: Report) -> Result<Report> {
    let (writes, report) = compare(db, file, now, report)?;
    if !report.problems.is_empty() {
        return Ok(report);
    }
    for write in writes {
        match write {
            Write::Order(order) => orders::save(db, &order)?,
            Write::Tickets(tickets) => shop_total::save(db, &tickets)?,
            Write::EarlierStatus { order_key, status } => tickets::set_earlier_status(db, &order_key, status)?,
            Write::Refunds { order_key, refunds } => shop_refunds::save(db, &order_key, &refunds)?,
            Write::RemoveSample(key) => drop(db.execute("DELETE FROM orders WHERE key = ? AND sample", [key])?),
            Write::Ledger(change) => change.save(db)?,
        }
    }
    Ok(Report { imported: true, ..report })
}

/// Works out how the file would change the stored orders. Nothing is stored.
pub(super) fn compare(
    db: &Connection,
    file: Contents,
    now: Millis,
    mut report: Report,
) -> Result<(Vec<Write>, Report)> {
    let ledger::Entered { mut tallies, concerned, moved, change } = ledger::enter(db, &file, now, &mut report)?;
    let Contents { mut orders, as_of, is_own_export, replaces_refunds, .. } = file;
    let mut known_refunds = shop_refunds::all(db)?;

    // A row can change an order that the file does not list, if only by linking the rows of two earlier files.
    let (nothing_known, no_movements) = (ShopRefunds::default(), Tally::default());
    let has_changed = |key: &&String| {
        let (known, tally) =
            (known_refunds.get(*key).unwrap_or(&nothing_known), tallies.get(*key).unwrap_or(&no_movements));
        tally.total(known.stated) != known.total || tally.held(known.stated) != known.stops.held
    };
    let mut others: BTreeSet<_> =
        tallies.keys().chain(known_refunds.keys()).filter(has_changed).chain(&concerned).collect();
    for listed in &orders {
        others.remove(&fold(&listed.order_no));
    }
    for key in others {
        orders.extend(orders::find(db, key)?.filter(|stored| !stored.sample).map(Listed::unchanged));
    }

    let writes = vec![Write::Ledger(change)];
    let mut merge = Merge { replaces_refunds, as_of, moved, writes, remarks: Remarks::default(), report };
    for mut listed in orders {
        let order_key = fold(&listed.order_no);
        let known = known_refunds.remove(&order_key).unwrap_or_default();
        if is_own_export && !replaces_refunds {
            listed.forget_what_repeats(&known);
        }
        let is_replaced = replaces_refunds && concerned.contains(&order_key);
        let mut refunds = merge.refunds(&listed, &known, &tallies.remove(&order_key).unwrap_or_default(), is_replaced);
        merge.order(db, &listed, &mut refunds, now)?;
        if refunds != known {
            merge.writes.push(Write::Refunds { order_key, refunds });
        }
    }
    Ok(merge.finish())
}

impl Listed {
    /// Ignores a refund total or a CLOSED status that only repeats what is already `known`, as in Salver's own export.
    /// If it were taken as the shop's statement, a later file could not undo it.
    fn forget_what_repeats(&mut self, known: &ShopRefunds) {
        self.refunded.take_if(|sum| *sum == known.total);
        self.is_status_assumed |= self.status == Status::Closed && known.stops.status_if_reopened.is_some();
    }
}

struct Merge {
    replaces_refunds: bool,
    as_of: Option<Millis>,
    /// The keys of the orders that the file has a movement of.
    moved: HashSet<String>,
    writes: Vec<Write>,
    remarks: Remarks,
    report: Report,
}

/// The orders that the report's notes name.
#[derive(Default)]
struct Remarks {
    partly_refunded: Vec<String>,
    kept_refunds: Vec<String>,
    kept_stopped: Vec<String>,
    /// The orders that are held, grouped by the cause.
    held: BTreeMap<String, Vec<String>>,
    refunding: Vec<String>,
    tickets_too_high: Vec<String>,
    paid: Vec<String>,
    counted_apart: Vec<String>,
    samples: Vec<String>,
}

impl Merge {
    fn order(&mut self, db: &Connection, listed: &Listed, refunds: &mut ShopRefunds, now: Millis) -> Result<()> {
        let mut stored = orders::find(db, &listed.order_no)?;
        let mut order = laid_over(listed, stored.as_ref(), refunds, now);
        if stored.take_if(|stored| stored.sample && *stored != order).is_some() {
            self.writes.push(Write::RemoveSample(order.key()));
            self.remarks.samples.push(order.id.clone());
            order = laid_over(listed, None, refunds, now);
        }
        if !order.sample {
            self.yield_to_stops(db, listed, &mut order, refunds)?;
        }
        if matches!(order.status, Status::Paid | Status::Shipped) {
            if !refunds.total.is_zero() {
                self.remarks.partly_refunded.push(order.id.clone());
            } else if let Some((row, word)) = &listed.said_partly_refunded {
                self.report.problem_once(statuses::unknown_part("refunded", word, *row, &order.id));
            }
        }
        let has_ticket_changed = match &stored {
            Some(stored) => self.yield_to_tickets(db, stored, &mut order)?,
            None => false,
        };
        match stored {
            Some(stored) if stored == order && !has_ticket_changed => self.report.unchanged += 1,
            stored => {
                *if stored.is_some() { &mut self.report.updated } else { &mut self.report.added } += 1;
                self.writes.push(Write::Order(order.clone()));
            }
        }
        if self.report.first_orders.len() < ORDERS_SHOWN {
            self.report.first_orders.push(order);
        }
        Ok(())
    }

    /// What became of an order's payment, by the file, the ledger and what is `known` from earlier imports.
    fn refunds(&mut self, listed: &Listed, known: &ShopRefunds, tally: &Tally, is_replaced: bool) -> ShopRefunds {
        let said = listed.refunded.filter(|sum| !sum.is_zero()).map(|amount| Stated { amount, as_of: self.as_of });
        let mut refunds = known.clone();
        if is_replaced {
            (refunds.stated, refunds.stops.stop) = (Stated::default(), None);
        }
        refunds.stated = refunds.stated.max(said.unwrap_or_default());
        (refunds.total, refunds.stops.held) = (tally.total(refunds.stated), tally.held(refunds.stated));
        let is_silent = !is_replaced && !self.moved.contains(&fold(&listed.order_no));
        if is_silent && refunds.total > listed.refunded.unwrap_or_default() {
            self.remarks.kept_refunds.push(listed.order_no.clone());
        }
        let has_ended = |stop: &mut Stop| match stop {
            Stop::Refunding => {
                listed.fate == Some(Fate::RefundRefused) || listed.refunded.is_some_and(|sum| sum > known.total)
            }
            Stop::Disputed => listed.fate == Some(Fate::DisputeWon),
            Stop::Closed => false,
        };
        if !listed.is_status_assumed {
            refunds.stops.stop.take_if(has_ended);
        }
        refunds
    }

    /// Records in `refunds` whether the file's status bars a refund, and gives the order the status that all such bars
    /// call for.
    fn yield_to_stops(
        &mut self,
        db: &Connection,
        listed: &Listed,
        order: &mut Order,
        refunds: &mut ShopRefunds,
    ) -> Result<()> {
        // A shop may be still paying out a refund that it already counts.
        let is_spent = !refunds.total.is_zero()
            && refunds.total >= order.amount
            && (order.status != Status::Refunding || listed.is_status_assumed);
        let stops = &mut refunds.stops;
        // REFUNDING for a ticket is Salver's own doing, and ends with the ticket.
        let ticket = match order.status {
            Status::Refunding => {
                tickets::of_order(db, order)?.into_iter().find(|ticket| ticket.status == TicketStatus::Open)
            }
            _ => None,
        };
        let said = match (listed.status, listed.fate) {
            _ if listed.is_status_assumed => None,
            (_, Some(Fate::Unpaid)) | (Status::Paid | Status::Shipped, _) => None,
            (_, Some(Fate::Disputed)) => Some(Stop::Disputed),
            (Status::Closed, _) => Some(Stop::Closed),
            (Status::Refunding, _) => ticket.is_none().then_some(Stop::Refunding),
        };
        stops.stop = stops.stop.max(said);
        let status = match stops.stop {
            Some(Stop::Closed | Stop::Disputed) => Status::Closed,
            Some(Stop::Refunding) if order.status != Status::Closed => Status::Refunding,
            _ => order.status,
        };
        if std::mem::replace(&mut order.status, status) != status && !is_spent {
            self.remarks.kept_stopped.push(order.id.clone());
        }
        let is_closed = is_spent || stops.held.is_some();
        stops.status_if_reopened = is_closed.then(|| ticket.map_or(status, |ticket| ticket.earlier_status));
        if is_closed {
            order.status = Status::Closed;
        }
        if let Some(cause) = &stops.held {
            self.remarks.held.entry(cause.clone()).or_default().push(order.id.clone());
        }
        Ok(())
    }

    /// Gives the order the status that its tickets call for, and says whether a ticket changes.
    fn yield_to_tickets(&mut self, db: &Connection, stored: &Order, order: &mut Order) -> Result<bool> {
        let mut tickets = tickets::of_order(db, stored)?;
        let change = if self.replaces_refunds { Change::Replaced } else { Change::From(stored.refunded_in_shop) };
        let mut has_changed = shop_total::recognise(order, &mut tickets, change);
        if has_changed {
            self.writes.push(Write::Tickets(tickets.clone()));
        }
        let paid = || tickets.iter().filter(|ticket| ticket.status == TicketStatus::Closed);
        if order.refunded_in_shop > stored.refunded_in_shop && paid().any(|ticket| !ticket.is_in_shop_total) {
            self.remarks.counted_apart.push(order.id.clone());
        }
        let Some(open) = tickets.iter().find(|ticket| ticket.is_open()) else {
            if paid().next().is_some() && order.status != Status::Closed && Balance::of(order, &tickets).is_spent(order)
            {
                self.remarks.paid.push(order.id.clone());
                order.status = Status::Closed;
            }
            return Ok(has_changed);
        };
        let status = std::mem::replace(&mut order.status, Status::Refunding);
        for ticket in tickets.iter().filter(|ticket| ticket.is_open()) {
            if let Some(left) = ticket.shortfall(order, &tickets, status) {
                let asked = money(ticket.amount, ticket.currency.as_deref());
                let left = money(left, order.currency.as_deref());
                self.remarks.tickets_too_high.push(format!("{} ({asked}, with {left} left)", order.id));
            }
        }
        if status != Status::Refunding {
            self.remarks.refunding.push(order.id.clone());
            has_changed |= status != open.earlier_status;
            self.writes.push(Write::EarlierStatus { order_key: order.key(), status });
        }
        Ok(has_changed)
    }

    fn finish(self) -> (Vec<Write>, Report) {
        let Self { writes, remarks, mut report, replaces_refunds, .. } = self;
        report.note("Partly refunded in the shop, so only the rest can be refunded", &remarks.partly_refunded);
        report.note("Kept with refunds from earlier imports, which this file lacks", &remarks.kept_refunds);
        report
            .note("Not reopened, since an earlier import has them refunded, disputed or closed", &remarks.kept_stopped);
        for (cause, orders) in remarks.held.iter().take(CAUSES_SHOWN) {
            report.note(&format!("Each CLOSED, because {cause}"), orders);
        }
        let others: Vec<_> = remarks.held.values().skip(CAUSES_SHOWN).flatten().collect();
        report.note("CLOSED for other such causes, which asking for a refund names", &others);
        report.note("Kept as REFUNDING, because their refund tickets are open", &remarks.refunding);
        report.note("Check these open tickets before paying: their orders have less left", &remarks.tickets_too_high);
        report.note("Kept as CLOSED, because their refunds were paid", &remarks.paid);
        report.note(
            "Their paid tickets count on top of this file's refunds, since the sums differ. If the file includes them, \
             take only this file's refunds",
            &remarks.counted_apart,
        );
        report.note("Yours in place of samples with the same numbers", &remarks.samples);
        if replaces_refunds
            || !remarks.kept_refunds.is_empty()
            || !remarks.kept_stopped.is_empty()
            || !remarks.held.is_empty()
            || !remarks.counted_apart.is_empty()
        {
            let choices = [("keep", "Keep them"), ("replace", "They were wrong: take only this file's")];
            report.columns.push(Picker {
                label: "Refunds and disputes from earlier imports".into(),
                choices: choices.map(|(value, label)| Choice::new(Setting::Refunds, value, label)).into(),
                chosen: Some(replaces_refunds.into()),
            });
        }
        (writes, report)
    }
}

/// Returns the stored order updated from the file. Whatever the file does not say keeps its stored value.
fn laid_over(listed: &Listed, stored: Option<&Order>, refunds: &ShopRefunds, now: Millis) -> Order {
    let refunded = refunds.total;
    let kept = || stored?.currency.clone().filter(|code| !currencies::rules_out(&listed.sign, code));
    let currency = listed.currency.clone().or_else(kept);
    let amount = listed.amount.or_else(|| Some(stored?.amount)).unwrap_or_default();
    let stored_status = stored.map(|stored| refunds.stops.status_if_reopened.unwrap_or(stored.status));
    let status = if listed.is_status_assumed { stored_status.unwrap_or(listed.status) } else { listed.status };
    Order {
        id: listed.order_no.clone(),
        customer: listed.customer.clone().or_else(|| Some(stored?.customer.clone())).unwrap_or_default(),
        status,
        amount: currencies::with_usual_scale(amount, currency.as_deref()),
        refunded_in_shop: currencies::with_usual_scale(refunded, currency.as_deref()),
        currency,
        created_at: listed.created_at.or_else(|| Some(stored?.created_at)).unwrap_or(now),
        sample: stored.is_some_and(|stored| stored.sample),
        source: None,
        details: stored.map(|stored| stored.details.clone()).unwrap_or_default(),
    }
}
