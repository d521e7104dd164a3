//! Who wrote a file. A payment provider's statement means other things by its columns than a shop's list of orders.

use super::fields::{Field, MEANINGS};
use super::table::Row;

/// Headers, as [`super::fields::key`] spells them.
const GROSS: &str = "gross brutto brut avantcommission bruto 总额";
const SETTLEMENT: &str = "settlementid abrechnungsnummer numérodeversement identificadordepago";
const MARKETPLACE: &str = "marketplace marketplacename webdeamazon productsales amounttype";
const STRIPE_ROW_ID: &str = "id balancetransactionid";
/// How Stripe's ids start.
pub(super) const STRIPE_PAYMENTS: [&str; 3] = ["ch_", "py_", "pi_"];
pub(super) const STRIPE_REFUNDS: [&str; 2] = ["re_", "pyr_"];
pub(super) const STRIPE_DISPUTES: [&str; 2] = ["du_", "dp_"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Source {
    Shop,
    /// PayPal's activity download or statement, which has sales, the shop's own purchases and all that follows either.
    PayPal,
    /// Stripe's balance history, or its list of refunds or of disputes. Its list of payments is read as a shop's file.
    Stripe,
    /// Amazon's date range or settlement report. Its order reports are read as a shop's files.
    Amazon,
}

impl Source {
    /// `keys` are the file's headers.
    pub fn of<'t>(keys: &[String], body: impl Iterator<Item = Row<'t>>) -> Self {
        let has = |wanted| find_column(keys, wanted).is_some();
        let meanings: Vec<_> = keys.iter().filter_map(|key| MEANINGS.get(key.as_str())).flatten().collect();
        let knows = |field| meanings.iter().any(|(meant, _)| *meant == field);
        let first_id = find_column(keys, STRIPE_ROW_ID)
            .and_then(|column| body.map(|row| row.text(Some(column))).find(|id| id.contains('_')));
        let is_stripes = |id: &str| {
            is_stripe_id(id, &STRIPE_REFUNDS)
                || is_stripe_id(id, &STRIPE_DISPUTES)
                || is_stripe_id(id, &["txn_"]) && has("source sourceid reportingcategory") && has("net")
        };
        if first_id.is_some_and(is_stripes) {
            Self::Stripe
        } else if has(SETTLEMENT) && has(MARKETPLACE) && knows(Field::Kind) {
            Self::Amazon
        } else if has(GROSS) && knows(Field::PaymentId) && (knows(Field::RefundOf) || knows(Field::Zone)) {
            Self::PayPal
        } else {
            Self::Shop
        }
    }

    /// Whether the file's sales are imported as orders. The other sources list a sale in parts, net of fees or in
    /// another currency, so only the movements that follow a sale are read from them.
    pub fn lists_orders(self) -> bool {
        matches!(self, Self::Shop | Self::PayPal)
    }

    /// Whether each row has an id of its own, and money that leaves the account is always negative.
    pub fn is_account(self) -> bool {
        matches!(self, Self::PayPal | Self::Stripe)
    }

    /// The headers that hold `field` in this source's files, surest first.
    pub fn headers(self, field: Field) -> &'static str {
        match (self, field) {
            (Self::PayPal, Field::Amount) => GROSS,
            (Self::PayPal, Field::Kind) => "type typ tipo 类型 description beschreibung descripción",
            (Self::PayPal, Field::Customer) => "name nom nombre 名称",
            (Self::PayPal, Field::Status) => "status état estado 状态",
            (Self::PayPal, Field::PaymentId) => "transactionid transaktionscode numérodetransaction iddetransacción",
            (Self::Stripe, Field::OrderNo) => STRIPE_ROW_ID,
            (Self::Stripe, Field::Amount) => "amount gross disputeamount refundamount",
            (Self::Stripe, Field::Kind) => "reportingcategory type",
            (Self::Stripe, Field::CreatedAt) => "createdutc created createddate disputecreated",
            (Self::Amazon, Field::Amount) => "productsales amount",
            (Self::Amazon, Field::CreatedAt) => "datetime posteddatetime posteddate datumuhrzeit dateheure fechayhora",
            _ => "",
        }
    }
}

/// The column of the first of the `wanted` headers that is among a file's `keys`.
pub(super) fn find_column(keys: &[String], wanted: &str) -> Option<usize> {
    wanted.split_whitespace().find_map(|wanted| keys.iter().position(|key| key == wanted))
}

pub(super) fn is_stripe_id(text: &str, prefixes: &[&str]) -> bool {
    let rest = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix));
    rest.is_some_and(|rest| !rest.is_empty() && rest.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}
