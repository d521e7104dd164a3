//! What was bought. A payment does not say, but its Checkout Session or its invoice does.

use rust_decimal::Decimal;
use salver_core::Result;
use salver_remote::endpoint::segment;
use serde_json::Value;

use super::api::Stripe;
use super::payment::address;
use super::units::Units;
use crate::Order;
use crate::details::{Details, Item};
use crate::shares::fraction;
use crate::shops::rest::{each, text};

impl Stripe {
    pub async fn add_items(&self, order: &mut Order, charge: &Value) -> Result<()> {
        let (units, places) = (Units::of(order.currency.as_deref()), order.decimals());
        let item = |(line, (discount, paid), number): (&Value, (i64, i64), u32)| {
            let quantity =
                line["quantity"].as_u64().and_then(|it| it.try_into().ok()).filter(|it| *it > 0).unwrap_or(1);
            let listed = units.amount_in(line.get("amount_subtotal").unwrap_or(&line["amount"]));
            Item {
                is_tax_unknown: false,
                // The lines of a paid session or invoice never change, and Stripe's own ids for them are long.
                line_id: number.to_string(),
                name: text(&line["description"]).unwrap_or_else(|| "Item".into()),
                sku: text(&line["price"]["metadata"]["sku"]).or_else(|| text(&line["price"]["lookup_key"])),
                quantity,
                unit_price: listed.map(|listed| fraction(listed, Decimal::ONE, quantity.into(), places)),
                discount: (discount > 0).then(|| units.amount(discount)),
                paid: Some(units.amount(paid)),
                refunded_in_shop: 0,
            }
        };
        let items = |lines: Vec<Value>, sums: fn(&Value) -> (i64, i64)| {
            lines.iter().zip(1..).map(|(line, number)| item((line, sums(line), number))).collect()
        };
        let details = &mut *order.details;
        let session = match text(&charge["payment_intent"]) {
            Some(intent) => self.read_if_allowed("checkout/sessions", vec![("payment_intent", intent)]).await?,
            None => Some(Value::Null),
        };
        let mut is_denied = session.is_none();
        let session = &session.unwrap_or_default()["data"][0];
        if let Some(id) = text(&session["id"])
            && session["currency"] == charge["currency"]
        {
            let path = format!("checkout/sessions/{}/line_items", segment("The session's id", &id)?);
            details.items = items(self.read_all(&path, Vec::new()).await?, sums_of_session_line);
            add_session(details, session, units);
            return Ok(());
        }
        if let Some(id) = text(&charge["invoice"]) {
            let path = format!("invoices/{}", segment("The invoice's id", &id)?);
            let invoice = self.read_if_allowed(&path, Vec::new()).await?;
            is_denied = invoice.is_none();
            if let Some(invoice) = invoice {
                let lines = if invoice["lines"]["has_more"] == true {
                    self.read_all(&format!("{path}/lines"), Vec::new()).await?
                } else {
                    each(&invoice["lines"]["data"]).to_vec()
                };
                details.items = items(lines, sums_of_invoice_line);
                add_invoice(details, &invoice, units);
            }
        }
        if is_denied {
            details.other.insert("Items".into(), "The key may not read Checkout Sessions or Invoices.".into());
        }
        Ok(())
    }
}

/// Returns a line's discount, and what was paid for it.
fn sums_of_session_line(line: &Value) -> (i64, i64) {
    (minor(&line["amount_discount"]), minor(&line["amount_total"]))
}

fn sums_of_invoice_line(line: &Value) -> (i64, i64) {
    let discount = total(each(&line["discount_amounts"]));
    let added_tax = total(each(&line["tax_amounts"]).iter().filter(|tax| tax["inclusive"] == false));
    (discount, minor(&line["amount"]).saturating_sub(discount).saturating_add(added_tax))
}

fn add_session(details: &mut Details, session: &Value, units: Units) {
    let totals = &session["total_details"];
    details.shipping = units.amount_in(&session["shipping_cost"]["amount_total"]);
    details.tax = units.amount_in(&totals["amount_tax"]);
    details.discount = units.amount_in(&totals["amount_discount"]);
    details.address = address(&session["shipping_details"]["address"]).or(details.address.take());
    details.email = details.email.take().or_else(|| text(&session["customer_details"]["email"]));
    details.phone = details.phone.take().or_else(|| text(&session["customer_details"]["phone"]));
}

fn add_invoice(details: &mut Details, invoice: &Value, units: Units) {
    details.shipping = units.amount_in(&invoice["shipping_cost"]["amount_total"]);
    details.tax = units.amount_in(&invoice["tax"]);
    details.discount = Some(units.amount(total(each(&invoice["total_discount_amounts"]))));
    details.email = details.email.take().or_else(|| text(&invoice["customer_email"]));
    details.other.extend(text(&invoice["number"]).map(|number| ("Invoice".to_owned(), number)));
}

fn minor(amount: &Value) -> i64 {
    amount.as_i64().unwrap_or_default()
}

fn total<'a>(parts: impl IntoIterator<Item = &'a Value>) -> i64 {
    parts.into_iter().fold(0, |sum, part| sum.saturating_add(minor(&part["amount"])))
}
