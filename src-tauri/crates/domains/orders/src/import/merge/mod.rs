//! Laying a file's orders over the stored ones. A refund that Salver knows of outranks the file, which may be older.

mod bars;
mod exported;
mod twinned;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rusqlite::Connection;
use salver_core::Result;
use salver_core::clock::Millis;

use super::ledger::{self, Returned, Tally};
use super::payments::Fate;
use super::remarks::Remarks;
use super::repeats::Listed;
use super::report::Report;
use super::twins::{self, Twins};
use super::{Contents, currencies, details, statuses};
use crate::details::Details;
use crate::export::TicketShare;
use crate::order::fold;
use crate::shop_refunds::{self, ShopRefunds, Stated, Stop};
use crate::{Order, Status, store as orders};

const ORDERS_SHOWN: usize = 5;

/// Writes each order as it is worked out, so that none waits in memory, and takes all back if a problem turns up.
pub(super) fn store(db: &Connection, mut file: Contents, now: Millis, report: Report) -> Result<Report> {
    db.execute_batch("SAVEPOINT import")?;
    let report = run(db, &mut file, now, report, false)?;
    file.choices.save(db)?;
    let imported = report.problems.is_empty();
    db.execute_batch(if imported { "RELEASE import" } else { "ROLLBACK TO import; RELEASE import" })?;
    Ok(Report { imported, ..report })
}

/// Works out how the file would change the stored orders. Nothing is stored.
pub(super) fn compare(db: &Connection, mut file: Contents, now: Millis, report: Report) -> Result<Report> {
    run(db, &mut file, now, report, true)
}

fn run(db: &Connection, file: &mut Contents, now: Millis, mut report: Report, is_dry_run: bool) -> Result<Report> {
    file.match_spellings(db)?;
    let file = &*file;
    let twins = &Twins::find(db, file)?;
    let ledger::Entered { tallies, moved, change } = ledger::enter(db, file, twins, now, &mut report)?;

    // A row can change an order that the file does not list, if only by linking the rows of two earlier files.
    let no_movements = Tally::default();
    let has_changed = |key: &str, known: &ShopRefunds| {
        let tally = tallies.get(key).unwrap_or(&no_movements);
        tally.total(known.stated) != known.total || tally.held(known.stated) != known.stops.held
    };
    let mut others: BTreeSet<_> = shop_refunds::keys_where(db, has_changed)?.into_iter().collect();
    others.extend(tallies.keys().cloned());

    let (remarks, twin_refunds) = (Remarks::default(), HashMap::new());
    let mut merge = Merge { db, file, twins, now, is_dry_run, tallies, moved, twin_refunds, remarks, report };
    merge.write(|db| change.save(db).and_then(|()| twins.save(db)))?;
    let mut touched = twins.found.clone();
    if !twins.is_empty() {
        for listed in file.orders().filter(|listed| twins.get(&fold(&listed.order_no)).is_some()) {
            merge.record_twin(&listed)?;
            merge.moved.extend(twins.resolve(&fold(&listed.order_no)));
            touched.insert(fold(&listed.order_no));
        }
    }
    for key in &touched {
        merge.retire_twin(key)?;
        merge.remarks.twins.push(twins.resolve(key).join(" and ").to_uppercase());
        others.extend(twins.resolve(key));
    }
    for listed in file.orders() {
        let key = fold(&listed.order_no);
        merge.write(|db| ledger::store::save_payment_ids(db, &key, &listed.payment_ids))?;
        others.remove(&key);
        if twins.get(&key).is_none() {
            merge.update(listed, orders::find(db, &key)?, true)?;
        }
    }
    for key in others.iter().filter(|key| twins.get(key).is_none()) {
        if let Some(stored) = orders::find(db, key)?.filter(|stored| !stored.sample) {
            merge.update(Listed::unchanged(stored.clone()), Some(stored), false)?;
        }
    }
    let Merge { remarks, mut report, .. } = merge;
    remarks.add_to(&mut report, file.options.replaces_refunds);
    Ok(report)
}

impl Listed {
    /// Ignores a refund total or a CLOSED status that only repeats what is already `known`, as in Salver's own export.
    /// If it were taken as the shop's statement, a later file could not undo it.
    fn forget_what_repeats(&mut self, known: &ShopRefunds) {
        self.refunded.take_if(|sum| *sum == known.total);
        self.is_status_assumed |= self.status == Status::Closed && known.stops.status_if_reopened.is_some();
    }
}

struct Merge<'a> {
    db: &'a Connection,
    file: &'a Contents,
    twins: &'a Twins,
    now: Millis,
    is_dry_run: bool,
    tallies: BTreeMap<String, Tally>,
    /// The keys of the orders that the file has a movement or a twin of.
    moved: HashSet<String>,
    /// What the file's twins come to, which a dry run cannot read back.
    twin_refunds: HashMap<String, ShopRefunds>,
    remarks: Remarks,
    report: Report,
}

impl Merge<'_> {
    fn write(&self, change: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        if self.is_dry_run { Ok(()) } else { change(self.db) }
    }

    fn update(&mut self, mut listed: Listed, stored: Option<Order>, is_in_file: bool) -> Result<()> {
        let (file, key) = (self.file, fold(&listed.order_no));
        let known = shop_refunds::of_order(self.db, &key)?;
        let exported = self.take_off_own_tickets(&mut listed, stored.as_ref())?;
        if file.is_own_export && !file.options.replaces_refunds {
            listed.forget_what_repeats(&known);
        }
        let is_concerned = is_in_file || self.moved.contains(&key);
        let tally = self.tallies.remove(&key).unwrap_or_default();
        let currency = listed.currency.as_ref().or_else(|| stored.as_ref()?.currency.as_ref());
        let inherited = self.inherited(&key, currency)?;
        let mut refunds = self.refunds(&listed, &known, &tally, file.options.replaces_refunds && is_concerned);
        if inherited.stated.amount > refunds.stated.amount {
            refunds.stated = inherited.stated;
            (refunds.total, refunds.stops.held) = (tally.total(refunds.stated), tally.held(refunds.stated));
        }
        refunds.stops.held = refunds.stops.held.or(inherited.held);
        if !is_concerned && refunds == known {
            return Ok(());
        }
        let is_silent = is_in_file && !file.options.replaces_refunds && !self.moved.contains(&key);
        if is_silent && refunds.total > listed.refunded.unwrap_or_default() {
            self.remarks.kept_refunds.push(&listed.order_no);
        }
        // A provider's file brings only orders that are new, and a shop's file claims those that are not.
        if is_in_file && !file.is_own_export && file.layout.is_providers == stored.is_none() {
            self.write(|db| twins::set_origin(db, &listed, file.layout.is_providers))?;
        }
        self.order(&listed, stored, &mut refunds, &tally.returns, &exported)?;
        if refunds != known {
            self.write(|db| shop_refunds::save(db, &key, &refunds))?;
        }
        Ok(())
    }

    fn order(
        &mut self,
        listed: &Listed,
        mut stored: Option<Order>,
        refunds: &mut ShopRefunds,
        returns: &[Returned],
        exported: &[TicketShare],
    ) -> Result<()> {
        let (file, key, now) = (self.file, fold(&listed.order_no), self.now);
        let mut said = match listed.lines.is_empty() {
            true => Details::default(),
            false => {
                file.columns.read(listed, file).map_err(|problem| self.report.problem(*problem)).unwrap_or_default()
            }
        };
        exported::take_off_units(&mut said.items, exported);
        let has_lines = stored.is_some() && !said.items.is_empty();
        let dropped_before = if has_lines { details::stored::dropped(self.db, &key)? } else { Vec::new() };
        let mut dropped = dropped_before.clone();
        let is_replaced = file.options.replaces_refunds && (!listed.lines.is_empty() || self.moved.contains(&key));
        let mut lay_over = |stored: Option<&Order>| {
            let mut earlier = stored.map(|stored| *stored.details.clone()).unwrap_or_default();
            if is_replaced {
                earlier.items.iter_mut().for_each(|item| item.refunded_in_shop = 0);
            }
            if stored.is_none() {
                dropped.clear();
            }
            let mut details = details::stored::laid_over(said.clone(), earlier, &mut dropped, file);
            details::stored::mark_returned(&mut details.items, returns);
            laid_over(listed, stored, refunds, details, now)
        };
        let mut order = lay_over(stored.as_ref());
        if stored.take_if(|stored| stored.sample && *stored != order).is_some() {
            self.write(|db| Ok(db.execute("DELETE FROM orders WHERE key = ? AND sample", [order.key()]).map(drop)?))?;
            self.remarks.samples.push(&order.id);
            order = lay_over(None);
        }
        if !order.sample {
            self.yield_to_stops(listed, &mut order, refunds)?;
        }
        if matches!(order.status, Status::Paid | Status::Shipped) {
            if !refunds.total.is_zero() {
                self.remarks.partly_refunded.push(&order.id);
            } else if let Some((row, word)) = &listed.said_partly_refunded {
                self.report.problem_once(statuses::unknown_part("refunded", word, *row, &order.id));
            }
        }
        let mut has_ticket_changed = false;
        if let Some(stored) = &stored {
            has_ticket_changed = self.yield_to_tickets(stored, &mut order)?;
            if order.amount > stored.amount {
                self.remarks.raised.push(format!("{} (from {} to {})", order.id, stored.amount, order.amount));
            }
        }
        match stored {
            Some(stored) if stored == order && !has_ticket_changed => self.report.unchanged += 1,
            stored => {
                *if stored.is_some() { &mut self.report.updated } else { &mut self.report.added } += 1;
                self.write(|db| orders::save(db, &order))?;
            }
        }
        if dropped != dropped_before {
            self.write(|db| details::stored::save_dropped(db, &key, &dropped))?;
        }
        if self.report.first_orders.len() < ORDERS_SHOWN {
            self.report.first_orders.push(order);
        }
        Ok(())
    }

    /// What became of an order's payment, by the file, the ledger and what is `known` from earlier imports.
    fn refunds(&self, listed: &Listed, known: &ShopRefunds, tally: &Tally, is_replaced: bool) -> ShopRefunds {
        let said = listed.refunded.filter(|sum| !sum.is_zero()).map(|amount| Stated { amount, as_of: self.file.as_of });
        let mut refunds = known.clone();
        if is_replaced {
            (refunds.stated, refunds.stops.stop) = (Stated::default(), None);
        }
        refunds.stated = refunds.stated.max(said.unwrap_or_default());
        (refunds.total, refunds.stops.held) = (tally.total(refunds.stated), tally.held(refunds.stated));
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
}

/// Returns the stored order updated from the file. Whatever the file does not say keeps its stored value.
fn laid_over(listed: &Listed, stored: Option<&Order>, refunds: &ShopRefunds, details: Details, now: Millis) -> Order {
    let refunded = refunds.total;
    let kept = || stored?.currency.clone().filter(|code| !currencies::rules_out(&listed.sign, code));
    let currency = listed.currency.clone().or_else(kept);
    let stored_amount = stored.map(|stored| stored.amount);
    let amount =
        if listed.is_amount_derived { stored_amount.or(listed.amount) } else { listed.amount.or(stored_amount) };
    let amount = amount.unwrap_or_default();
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
        details: Box::new(details),
    }
}
