//! Reads WooCommerce's orders and refunds.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rust_decimal::{Decimal, RoundingStrategy};
use salver_core::clock::Millis;
use salver_core::{Code, Error, Result};
use serde_json::{Value, json};

use super::api::WooCommerce;
use crate::details::{Details, Item, RefundState, ShopRefund};
use crate::import::currencies::decimals;
use crate::shares::{fraction, share_out, sum};
use crate::shops::rest::{each, joined, text};
use crate::{Order, Status, money};

/// The name under which a refund's meta data keeps Salver's key. WordPress's screens hide names that start so.
pub(super) const KEY: &str = "_salver_key";
const MOST_PAGES_OF_REFUNDS: u32 = 20;

impl WooCommerce {
    /// An order has only the sums of its refunds. This reads their dates, items and keys too.
    pub async fn whole_order(&self, order: Value) -> Result<Order> {
        let has_none = each(&order["refunds"]).is_empty();
        let refunds = if has_none { Vec::new() } else { self.refunds_of(&order["id"]).await? };
        self.order_in(&order, Some(&refunds))
    }

    pub async fn refunds_of(&self, order_id: &Value) -> Result<Vec<Value>> {
        let (path, mut refunds) = (refunds_path(order_id)?, Vec::new());
        for number in 1..=MOST_PAGES_OF_REFUNDS {
            let page = self.page(&path, Vec::new(), number).await?;
            refunds.extend(page.entries);
            if !page.has_more {
                return Ok(refunds);
            }
        }
        Err(Error::new(Code::TooLarge, format!("This order has over {} refunds.", refunds.len())))
    }

    pub fn order_in(&self, order: &Value, refunds: Option<&[Value]>) -> Result<Order> {
        read(order, refunds.unwrap_or(each(&order["refunds"])), &self.source).ok_or_else(unreadable)
    }
}

fn unreadable() -> Error {
    Error::new(Code::UpstreamError, "WooCommerce sent an order or a refund without its number, total or date.")
}

pub(super) fn refunds_path(order_id: &Value) -> Result<String> {
    Ok(format!("orders/{}/refunds", order_id.as_u64().ok_or_else(unreadable)?))
}

/// Plugins that number orders may give a text or a number.
pub(super) fn number_of(order: &Value) -> Option<String> {
    text(&order["number"]).or_else(|| order["number"].as_u64().or(order["id"].as_u64()).map(|it| it.to_string()))
}

fn read(order: &Value, refunds: &[Value], source: &str) -> Option<Order> {
    let currency = text(&order["currency"]).map(|code| code.to_uppercase());
    let total = decimal(&order["total"])?;
    let places = decimals(currency.as_deref()).max(total.normalize().scale());
    let (total, status) = (rounded(total, places), status(order)?);
    let was_paid = status != Status::Closed || order["status"] == "refunded" || !order["date_paid_gmt"].is_null();
    let amount = if was_paid { total } else { Decimal::new(0, places) };
    let sum_at = |field: &str| decimal(&order[field]).map(|sum| rounded(sum, places));
    let shipping = sum_at("shipping_total").map(|net| net.saturating_add(sum_at("shipping_tax").unwrap_or_default()));
    let listed: Vec<_> = refunds.iter().map(|refund| refund_in(refund, places)).collect::<Option<_>>()?;
    let (billing, delivery) = (&order["billing"], &order["shipping"]);
    let address = |it| joined(it, &["address_1", "address_2", "city", "state", "postcode", "country"], ", ");
    let name = |it| joined(it, &["first_name", "last_name"], " ").or_else(|| text(&it["company"]));
    let other = [
        ("Status in WooCommerce", text(&order["status"])),
        ("Payment method", text(&order["payment_method_title"])),
        ("Unpaid total", (!was_paid).then(|| money(total, currency.as_deref()))),
        ("Customer's note", text(&order["customer_note"])),
    ];
    let refunded_in_shop = sum(&Vec::from_iter(listed.iter().map(|refund| refund.amount)));
    let details = Details {
        email_digest: None,
        email: text(&billing["email"]),
        phone: text(&billing["phone"]).or_else(|| text(&delivery["phone"])),
        address: address(if text(&delivery["address_1"]).is_some() { delivery } else { billing }),
        items: items(order, refunds, total.saturating_sub(shipping.unwrap_or_default()), places)?,
        shipping,
        tax: sum_at("total_tax"),
        discount: sum_at("discount_total"),
        tracking: tracking(order),
        other: BTreeMap::from_iter(other.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)))),
        refunds: Some(listed),
        for_refund: json!({
            "id": order["id"],
            "gateway": order["payment_method"],
            "gatewayName": order["payment_method_title"],
            "isPaid": !order["date_paid_gmt"].is_null(),
            "items": order["line_items"],
            "charges": ([each(&order["shipping_lines"]), each(&order["fee_lines"])].concat()),
        }),
        is_test: false,
    };
    Some(Order {
        id: number_of(order)?,
        customer: name(billing).or_else(|| name(delivery)).unwrap_or_default(),
        status,
        amount,
        refunded_in_shop,
        currency,
        created_at: time(&order["date_created_gmt"]).or_else(|| time(&order["date_modified_gmt"]))?,
        sample: false,
        source: Some(source.to_owned()),
        details: Box::new(details),
    })
}

fn status(order: &Value) -> Option<Status> {
    Some(match order["status"].as_str()? {
        "processing" => Status::Paid,
        "completed" => Status::Shipped,
        "pending" | "on-hold" | "failed" | "cancelled" | "refunded" | "trash" => Status::Closed,
        // Plugins add statuses of their own, and only the date of payment says whether there is money to refund.
        _ if order["date_paid_gmt"].is_null() => Status::Closed,
        own if own.contains("shipped") || own.contains("delivered") => Status::Shipped,
        _ => Status::Paid,
    })
}

/// `goods` is the total without shipping. It is less than the lines when a gift card or a negative fee lowers it.
fn items(order: &Value, refunds: &[Value], goods: Decimal, places: u32) -> Option<Vec<Item>> {
    let lines = each(&order["line_items"]);
    let stated: Vec<_> = lines.iter().map(|line| with_tax(line, places)).collect::<Option<_>>()?;
    let paid = share_out(sum(&stated).min(goods), &stated, places);
    let refunded_lines: Vec<_> = refunds.iter().flat_map(|refund| each(&refund["line_items"])).collect();
    let item = |(line, paid): (&Value, Decimal)| {
        let line_id = line["id"].as_u64()?.to_string();
        // A quantity that is not whole, such as 1.5 metres, is refunded as one piece.
        let quantity = count(&line["quantity"]).filter(|quantity| *quantity > 0).unwrap_or(1);
        let (listed, total) = (decimal(&line["subtotal"])?, decimal(&line["total"])?);
        let is_this = |it: &&&Value| decimal(meta(it, "_refunded_item_id")).is_some_and(|id| id.to_string() == line_id);
        let refunded = refunded_lines.iter().filter(is_this).map(|it| count(&it["quantity"]).unwrap_or(1));
        Some(Item {
            is_tax_unknown: false,
            name: text(&line["name"]).unwrap_or_else(|| "Item".into()),
            sku: text(&line["sku"]),
            quantity,
            unit_price: Some(fraction(listed, Decimal::ONE, quantity.into(), places)),
            discount: (listed > total).then(|| rounded(listed.saturating_sub(total), places)),
            paid: Some(paid),
            refunded_in_shop: refunded.fold(0, u32::saturating_add),
            line_id,
        })
    };
    lines.iter().zip(paid).map(item).collect()
}

/// What a line of items, shipping or fees came to.
pub(super) fn with_tax(line: &Value, places: u32) -> Option<Decimal> {
    Some(rounded(decimal(&line["total"])?.saturating_add(decimal(&line["total_tax"]).unwrap_or_default()), places))
}

/// The usual plugins for tracking all keep it here.
fn tracking(order: &Value) -> Option<String> {
    let parcels = each(meta(order, "_wc_shipment_tracking_items")).iter();
    let parcels: Vec<_> = parcels.filter_map(|it| joined(it, &["tracking_provider", "tracking_number"], " ")).collect();
    (!parcels.is_empty()).then(|| parcels.join(", "))
}

/// Reads a whole refund, or the short form with a negative total that an order lists.
pub(super) fn refund_in(refund: &Value, places: u32) -> Option<ShopRefund> {
    let amount = decimal(&refund["amount"]).or_else(|| decimal(&refund["total"]))?.abs();
    Some(ShopRefund {
        id: Some(refund["id"].as_u64()?.to_string()),
        amount: rounded(amount, places),
        state: if refund["refunded_payment"] == true { RefundState::Paid } else { RefundState::Recorded },
        at: time(&refund["date_created_gmt"]),
        reason: text(&refund["reason"]),
        key: text(meta(refund, KEY)),
        failure: None,
    })
}

fn meta<'a>(object: &'a Value, key: &str) -> &'a Value {
    each(&object["meta_data"]).iter().find(|entry| entry["key"] == key).map_or(&Value::Null, |entry| &entry["value"])
}

pub(super) fn decimal(value: &Value) -> Option<Decimal> {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned).trim().parse().ok()
}

/// A refund's quantities are negative.
fn count(value: &Value) -> Option<u32> {
    decimal(value).filter(Decimal::is_integer)?.abs().try_into().ok()
}

fn rounded(sum: Decimal, places: u32) -> Decimal {
    let mut sum = sum.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
    sum.rescale(places);
    sum
}

/// The `_gmt` times are in UTC, and do not say so.
fn time(value: &Value) -> Option<Millis> {
    let time: Timestamp = format!("{}Z", value.as_str()?.trim_end_matches('Z')).parse().ok()?;
    Some(time.as_millisecond())
}
