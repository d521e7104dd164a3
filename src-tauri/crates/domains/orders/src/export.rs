//! The tool that writes orders to a CSV file, which imports again as the same orders.

use std::collections::{BTreeMap, HashMap};

use rust_decimal::Decimal;
use salver_core::clock::{Millis, local_instant};
use salver_core::exports::Export;
use salver_core::tool::{Action, Applied, Call, Moment, Output, Plan, Preview, Settled, Traits};
use salver_core::{Error, Result, files, spreadsheet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::details::Details;
use super::filter::Period;
use super::order::{Order, Paging, Status, optional};
use super::{Balance, Filter, Orders, Ticket, tickets};

const HEADER: [&str; 17] = [
    "orderNo",
    "customer",
    "status",
    "amount",
    "currency",
    "createdAt",
    "refunded",
    "email",
    "phone",
    "address",
    "shipping",
    "tax",
    "discount",
    "tracking",
    "items",
    "other",
    "tickets",
];
/// Every release's export starts with this many of the headers.
const FIRST_HEADERS: usize = 6;

/// Writes orders to a new CSV file in Salver's exports folder, newest first, and returns its exportId, path and
/// number of rows, not the orders themselves. No order is changed. Use it when the user wants a spreadsheet or more
/// than a few pages of orders; to read orders yourself, use search_orders. Its `refunded` column is as in get_order.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ExportOrders {
    /// Only customers whose name contains this, in any case, such as 张 or smith. Leave it out for all.
    customer: Option<String>,
    /// Only orders with all these words, as in the query of search_orders.
    search: Option<String>,
    /// Only orders placed on this day or moment or later, such as 2026-05-01.
    since: Option<Moment>,
    /// Only orders placed before this day or moment, such as 2026-06-01 for up to the end of May.
    before: Option<Moment>,
    /// Only orders with this status: PAID, SHIPPED, REFUNDING or CLOSED, in any case.
    status: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Selection {
    customer: String,
    search: String,
    status: Option<Status>,
    since: Option<Millis>,
    before: Option<Millis>,
}

impl Selection {
    fn filter(&self) -> Filter {
        let Self { status, since, before, .. } = *self;
        let (customer, text) = (self.customer.clone(), self.search.clone());
        Filter { customer, text, status, since, before, ..Filter::default() }
    }
}

impl Action<Orders> for ExportOrders {
    const NAME: &str = "export_orders";
    const TITLE: &str = "Export orders";
    const TRAITS: Traits = Traits::EXPORT;
    type Change = Selection;

    async fn plan(self, orders: &Orders, _: &Call) -> Result<Plan<Selection>> {
        let [customer, search] = [self.customer, self.search].map(|text| text.unwrap_or_default().trim().to_owned());
        let Period { since, before } = Period::new(self.since, self.before)?;
        let selection = Selection { customer, search, status: optional(self.status.as_deref())?, since, before };
        let found = orders.search(selection.filter(), Paging::new(None, 0)).await?;
        let more = if found.note.is_some() { " or more" } else { "" };
        let mut preview = Preview::new("Export orders", format!("{}{more} to a CSV file", found.total))
            .text("Customer", if selection.customer.is_empty() { "Any" } else { &selection.customer })
            .text("Search", if selection.search.is_empty() { "Any" } else { &selection.search })
            .text("Status", selection.status.map_or("Any".to_owned(), |status| status.to_string()));
        for (label, time) in [("Since", since), ("Before", before)] {
            if let Some(time) = time {
                preview = preview.time(label, time);
            }
        }
        Ok(Plan::new(selection, preview))
    }

    async fn apply(selection: Selection, orders: &Orders, call: &Call) -> Result<Applied> {
        let found = orders.everything(selection.filter()).await?;
        if let Some(note) = found.note {
            let error = Error::conflict(format!("No file was written, since it would lack orders. {note}"));
            return Err(error.advise("A shorter or more recent period, with since and before, may be whole."));
        }
        let source = orders.source().await?;
        let tickets = orders.services.db.read(move |db| tickets::standing_by_order(db, source.as_deref())).await?;
        let bytes = files::blocking(move || to_csv(found.items, tickets)).await?;
        let today = call.clock.now().to_zoned_datetime(jiff::tz::TimeZone::system()).date();
        let export = orders.services.exports.create(call, &format!("orders-{today}.csv"), "text/csv", bytes).await?;
        exported(export, Some(found.total)).await
    }

    async fn settle(_: Selection, orders: &Orders, call: &Call) -> Result<Settled> {
        match orders.services.exports.made_by(&call.id).await?.pop() {
            Some(export) => exported(export, None).await.map(Settled::Applied),
            None => Ok(Settled::NotApplied),
        }
    }
}

/// What one ticket adds to the refunds in an export. An import takes this off again where it has the ticket itself.
#[derive(Serialize, Deserialize)]
pub(super) struct TicketShare {
    pub id: String,
    pub amount: Decimal,
    /// The units of each line, by its id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub units: BTreeMap<String, u32>,
}

impl TicketShare {
    /// `tickets` are newest first. One that the shop's own total holds adds no amount.
    fn of(order: &Order, tickets: &[Ticket]) -> Vec<Self> {
        let share = |(index, ticket): (usize, &Ticket)| {
            let [with, without] = [index, index + 1].map(|first| Balance::of(order, &tickets[first..]));
            let lines = with.lines.iter().zip(&without.lines);
            let added = lines.map(|(with, without)| with.refunded_quantity.saturating_sub(without.refunded_quantity));
            let units = order.details.items.iter().map(|item| item.line_id.clone()).zip(added);
            let units = units.filter(|(_, count)| *count > 0).collect();
            Self { id: ticket.id.clone(), amount: with.refunded - without.refunded, units }
        };
        tickets.iter().enumerate().map(share).collect()
    }
}

/// An order is one row, so that its amount is counted once. Its items, its other columns and its tickets are each a cell
/// of JSON.
pub(super) fn to_csv(orders: Vec<Order>, mut tickets: HashMap<String, Vec<Ticket>>) -> Result<Vec<u8>> {
    let row = |mut order: Order| {
        let tickets = tickets.remove(&order.key()).unwrap_or_default();
        let (balance, shares) = (Balance::of(&order, &tickets), TicketShare::of(&order, &tickets));
        for (item, line) in order.details.items.iter_mut().zip(balance.lines) {
            item.refunded_in_shop = line.refunded_quantity;
        }
        let Order { id, customer, status, amount, currency, created_at, details, .. } = order;
        let Details { email, phone, address, items, shipping, tax, discount, tracking, other, .. } = *details;
        let (currency, at) = (currency.unwrap_or_default(), local_instant(created_at));
        let [shipping, tax, discount] = [shipping, tax, discount].map(|sum| sum.map(|sum| sum.to_string()));
        let items = (!items.is_empty()).then(|| json!(items).to_string());
        let other = (!other.is_empty()).then(|| json!(other).to_string());
        let shares = (!shares.is_empty()).then(|| json!(shares).to_string());
        let details = [email, phone, address, shipping, tax, discount, tracking, items, other, shares];
        [id, customer, status.to_string(), amount.to_string(), currency, at, balance.refunded.to_string()]
            .into_iter()
            .chain(details.map(Option::unwrap_or_default))
    };
    spreadsheet::csv(&HEADER, orders.into_iter().map(row))
}

/// Whether Salver wrote the file.
pub(super) fn is_own(bytes: &[u8]) -> Result<bool> {
    let start = spreadsheet::csv::<[&str; 0], _>(&HEADER[..FIRST_HEADERS], [])?;
    Ok(bytes.starts_with(start.trim_ascii_end()))
}

async fn exported(export: Export, rows: Option<u32>) -> Result<Applied> {
    let output = Output::json(&json!({"exportId": export.id, "name": export.name, "path": export.path, "rows": rows}))?;
    export.undoable(output).await
}
