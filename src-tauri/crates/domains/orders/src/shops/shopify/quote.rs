//! Works out a refund: Shopify suggests the sums, and they are spread over the payments that the order was paid with.

use rust_decimal::Decimal;
use salver_core::{Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Shopify;
use super::order::{ForRefund, gone};
use super::wire::{Priced, Reference, Sum, Transaction, scaled, short_id, total};
use crate::order::money;
use crate::refund::portion::Basis;
use crate::shares::sum;
use crate::shops::{Payout, Quote, RefundRequest};
use crate::tickets::RefundLine;

#[derive(Deserialize)]
struct Data {
    order: Option<Books>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Books {
    taxes_included: bool,
    transactions: Vec<Entry>,
    suggested_refund: Option<Suggestion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: String,
    gateway: Option<String>,
    formatted_gateway: Option<String>,
    account_number: Option<String>,
    parent_transaction: Option<Reference>,
    #[serde(flatten)]
    transaction: Transaction,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Suggestion {
    amount_set: Sum,
    maximum_refundable_set: Sum,
    shipping: Priced,
    refund_line_items: Vec<SuggestedLine>,
    suggested_transactions: Vec<SuggestedTransaction>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SuggestedLine {
    line_item: Reference,
    subtotal_set: Sum,
    total_tax_set: Sum,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SuggestedTransaction {
    parent_transaction: Option<Reference>,
    amount_set: Sum,
    maximum_refundable_set: Option<Sum>,
}

/// A payment that a refund can go back to.
struct Payment<'a> {
    entry: &'a Entry,
    /// The most that it can still refund.
    room: Decimal,
    suggested: Decimal,
    share: Decimal,
}

impl Shopify {
    pub(super) async fn quote_refund(&self, request: RefundRequest<'_>) -> Result<Quote> {
        let ForRefund { id, mut cautions } = serde_json::from_value(request.order.details.for_refund.clone())?;
        let (mut portion, currency) = (request.portion.clone(), request.order.currency.as_deref());
        let shown = |sum| money(scaled(sum, currency), currency);
        let lines: Vec<_> = portion.lines.iter().map(line_input).collect();
        let variables = json!({"id": id, "lines": lines, "withShipping": portion.basis == Basis::Rest});
        let answer = self.client.read::<Data>(document!("suggestion", "sum"), variables).await?;
        let books = answer.data.order.ok_or_else(gone)?;
        let cannot = |what: &str| Error::conflict(format!("Shopify can refund {what} of order {}.", request.order.id));
        let suggestion = books.suggested_refund.as_ref().ok_or_else(|| cannot("nothing"))?;
        for line in &mut portion.lines {
            let paid = suggestion.paid_for(line, books.taxes_included);
            line.amount = paid.map(|paid| scaled(paid, currency)).or(line.amount);
        }

        let mut payments = payments(&books.transactions, suggestion);
        let room = sum(&Vec::from_iter(payments.iter().map(|it| it.room)));
        let room = room.min(suggestion.maximum_refundable_set.amount());
        let wanted = match portion.basis {
            Basis::Lines => suggestion.amount_set.amount().min(request.most),
            Basis::Amount | Basis::Rest => portion.amount,
        };
        if room <= Decimal::ZERO || wanted <= Decimal::ZERO {
            return Err(cannot(if wanted <= Decimal::ZERO { "nothing for these items" } else { "nothing" }));
        }
        if wanted > room {
            if portion.basis == Basis::Amount {
                return Err(cannot(&format!("only {}", shown(room))));
            }
            cautions.push(format!("Shopify can refund only {} of the {} that is due.", shown(room), shown(wanted)));
        }
        portion.amount = scaled(wanted.min(room), currency);
        spread(portion.amount, &mut payments);

        let by_hand = payments.iter().filter(|it| it.entry.transaction.manual_payment_gateway);
        let by_hand = sum(&Vec::from_iter(by_hand.map(|it| it.share)));
        let payout = if by_hand == portion.amount { Payout::Owner } else { Payout::Shop };
        if payout == Payout::Shop && !by_hand.is_zero() {
            cautions.push(format!("Shopify only records {} of this. You must pay that yourself.", shown(by_hand)));
        }
        let transaction = |Payment { entry, share, .. }: &Payment| {
            let amount = scaled(*share, currency);
            json!({"orderId": id, "parentId": entry.id, "gateway": entry.gateway, "kind": "REFUND", "amount": amount})
        };
        // The customer is not told of a refund that the owner has yet to pay.
        let notify = by_hand.is_zero();
        let mut input = json!({
            "orderId": id, "currency": currency, "note": request.reason, "notify": notify, "refundLineItems": lines,
            "transactions": Vec::from_iter(payments.iter().map(transaction)),
        });
        let shipping = suggestion.shipping.set.amount();
        if shipping > Decimal::ZERO {
            input["shipping"] = json!({"fullRefund": true});
            cautions.push(format!("This refunds the shipping of {} too.", shown(shipping)));
        }
        let named = |it: &Payment| match payments.len() {
            1 => it.entry.name(),
            _ => format!("{} to {}", shown(it.share), it.entry.name()),
        };
        let mail = if notify { ". Shopify mails the customer." } else { "" };
        let destination = format!("Shopify: {}{mail}", Vec::from_iter(payments.iter().map(named)).join(", and "));
        Ok(Quote { portion, destination, payout, cautions, request: input })
    }
}

/// Salver cannot know whether the goods have come back, or to which location, so it restocks nothing.
fn line_input(line: &RefundLine) -> Value {
    let id = format!("gid://shopify/LineItem/{}", line.line_id);
    json!({"lineItemId": id, "quantity": line.quantity, "restockType": "NO_RESTOCK"})
}

impl Suggestion {
    fn paid_for(&self, line: &RefundLine, taxes_included: bool) -> Option<Decimal> {
        let line = self.refund_line_items.iter().find(|it| short_id(&it.line_item.id) == line.line_id)?;
        Some(if taxes_included { line.subtotal_set.amount() } else { total([line.subtotal_set, line.total_tax_set]) })
    }
}

impl Entry {
    fn is_payment(&self) -> bool {
        matches!(self.transaction.kind.as_str(), "SALE" | "CAPTURE") && self.transaction.status == "SUCCESS"
    }

    fn is_parent(&self, parent: Option<&Reference>) -> bool {
        parent.is_some_and(|parent| parent.id == self.id)
    }

    fn name(&self) -> String {
        let gateway = self.formatted_gateway.as_deref().or(self.gateway.as_deref()).unwrap_or("the payment");
        format!("{gateway} {}", self.account_number.as_deref().unwrap_or_default()).trim().to_owned()
    }
}

/// Shopify suggests only the payments that its own sum needs, so the room of the others is worked out from the books.
fn payments<'a>(entries: &'a [Entry], suggestion: &Suggestion) -> Vec<Payment<'a>> {
    let payment = |entry: &'a Entry| {
        let children = entries.iter().filter(|it| entry.is_parent(it.parent_transaction.as_ref()));
        let given_back = children.map(|it| &it.transaction).filter(|it| it.kind == "REFUND" && !it.has_failed());
        let left = entry.transaction.amount_set.amount().saturating_sub(total(given_back.map(|it| it.amount_set)));
        let suggested =
            suggestion.suggested_transactions.iter().find(|it| entry.is_parent(it.parent_transaction.as_ref()));
        let most = suggested.and_then(|it| it.maximum_refundable_set).map_or(left, Sum::amount);
        Payment {
            entry,
            room: left.min(most).max(Decimal::ZERO),
            suggested: total(suggested.map(|it| it.amount_set)),
            share: Decimal::ZERO,
        }
    };
    entries.iter().filter(|entry| entry.is_payment()).map(payment).collect()
}

/// Follows Shopify's suggestion as far as the amount goes, and gives the rest to the first payments that have room.
/// The payments that get nothing are removed.
fn spread(mut rest: Decimal, payments: &mut Vec<Payment>) {
    for payment in payments.iter_mut() {
        payment.share = payment.suggested.clamp(Decimal::ZERO, payment.room).min(rest);
        rest -= payment.share;
    }
    for payment in payments.iter_mut() {
        let more = (payment.room - payment.share).min(rest);
        payment.share += more;
        rest -= more;
    }
    payments.retain(|payment| !payment.share.is_zero());
}
