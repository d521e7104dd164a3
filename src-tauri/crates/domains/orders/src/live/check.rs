//! What makes a description wrong, as far as that can be told without asking its API.

use salver_core::secrets::{SecretRef, Supplied};
use salver_core::{Error, Result};
use salver_remote::endpoint::{fill, header};
use serde_json::Value;

use super::description::{BodyFormat, Description, OTHERS, Pages, Refund, RefundStatuses, Search, Spot};
use super::fields::{Decimals, Fields};
use super::place::Words;
use crate::Status;
use crate::reason::ReasonCode;

impl Description {
    pub(super) fn check(&self) -> Result<()> {
        self.endpoint().base()?;
        self.zone()?;
        for (name, words) in &self.statuses {
            let status: Status = name.parse()?;
            ensure(!words.has(OTHERS) || status == Status::Closed, "only CLOSED can take \"*\".")?;
        }
        ensure_distinct(self.statuses.values())?;
        // A file from someone else must not send this computer's files or variables away.
        let is_local = |it: &Supplied| matches!(it, Supplied::Secret { reference, .. } if !matches!(reference, SecretRef::Stored(_)));
        ensure(
            !self.supplies().any(is_local),
            "a key is written { secret = \"NAME\" } here, not as a file or variable.",
        )?;
        ensure(self.order.path.contains("{orderNo}"), "the path under [order] must hold {orderNo}.")?;
        fill(&self.order.path, |name| {
            ensure(name == "orderNo", &format!("[order] knows no {{{name}}}.")).map(|()| String::new())
        })?;
        check_search(&self.search)?;
        check_fields(&self.fields)?;
        self.refund.as_ref().map_or(Ok(()), |refund| check_refund(refund, &self.fields))
    }
}

fn check_search(search: &Search) -> Result<()> {
    let Pages { page, offset, cursor, next, link, none, .. } = &search.paging;
    let kinds = [page.is_some(), offset.is_some(), cursor.is_some(), *link, *none];
    let count = kinds.into_iter().filter(|is_named| *is_named).count();
    ensure(count <= 1, "paging takes one of page, offset, cursor, link and none.")?;
    ensure(cursor.is_some() == next.is_some(), "paging needs cursor and next together.")?;
    for spot in search.total.iter().chain(next) {
        if let Spot::Header { header: name } = spot {
            header(name, "")?;
        }
    }
    Ok(())
}

fn check_fields(fields: &Fields) -> Result<()> {
    match fields.amount_decimals {
        Some(Decimals::Fixed(places)) => ensure(places <= 8, "amount_decimals is at most 8.")?,
        Some(Decimals::OfCurrency) => {
            ensure(fields.currency.is_some(), "amount_decimals = \"currency\" needs `currency` under [fields].")?;
        }
        None => {}
    }
    let counts_refunds = fields.items.as_ref().is_some_and(|items| items.refunded_quantity.is_some());
    ensure(!counts_refunds || fields.refunded.is_some(), "refunded_quantity needs `refunded` under [fields].")
}

fn check_refund(refund: &Refund, fields: &Fields) -> Result<()> {
    let method = refund.method.as_deref().unwrap_or("POST").to_uppercase();
    ensure(["POST", "PUT", "PATCH"].contains(&method.as_str()), "a refund is a POST, PUT or PATCH.")?;
    let is_table = refund.body.as_ref().is_none_or(Value::is_object);
    ensure(refund.format != BodyFormat::Form || is_table, "the body of a form is a table of its fields.")?;

    let with_items: Vec<_> = refund.templates().into_iter().filter(|text| text.contains("{items}")).collect();
    ensure(with_items.iter().all(|text| *text == "{items}"), "{items} is a list, so it stands alone in the body.")?;
    ensure(with_items.is_empty() || fields.items.is_some(), "{items} needs [fields.items].")?;
    ensure(!with_items.is_empty() || refund.item.is_none(), "[refund] has an `item`, but no {items} in its body.")?;

    let codes = refund.reason_codes.keys().map(|name| name.parse()).collect::<Result<Vec<ReasonCode>>>()?;
    let has_fallback = codes.is_empty() || codes.contains(&ReasonCode::Other);
    ensure(has_fallback, "reason_codes needs a word for OTHER, which stands in for the codes that it lacks.")?;

    let RefundStatuses { paid, pending, failed } = &refund.statuses;
    let has_words = [paid, pending, failed].iter().any(|words| !words.0.is_empty());
    ensure(refund.status.is_some() == has_words, "[refund] needs status and statuses together.")?;
    ensure_distinct([paid, pending, failed])?;
    // A blank word would match every answer that lacks the place, such as a proxy's error page.
    ensure(![paid, pending, failed].iter().any(|words| words.has("")), "a refund's status cannot be blank.")?;
    ensure(
        refund
            .refusals
            .iter()
            .all(|it| !it.is_empty() && it.values().all(|words| !words.0.is_empty() && !words.has(""))),
        "each of the refusals names places and their values, as { \"error.code\" = \"declined\" } does.",
    )
}

fn ensure_distinct<'a>(statuses: impl IntoIterator<Item = &'a Words>) -> Result<()> {
    let mut seen = Vec::new();
    for word in statuses.into_iter().flat_map(|words| &words.0).map(|word| word.to_lowercase()) {
        ensure(!seen.contains(&word), &format!("the status \"{word}\" is listed twice."))?;
        seen.push(word);
    }
    Ok(())
}

fn ensure(holds: bool, otherwise: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| Error::invalid(otherwise))
}
