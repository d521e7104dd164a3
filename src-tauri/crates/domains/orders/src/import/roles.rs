//! What a row is: a sale, money that moves after one, or neither. Its type, its sign and its number tell.

use std::collections::HashSet;

use super::columns::Layout;
use super::fields::{Field, key};
use super::ledger::Kind;
use super::source::{STRIPE_DISPUTES, STRIPE_REFUNDS, Source, is_stripe_id};
use super::table::Row;
use super::{amounts, ids, statuses};
use crate::order::fold;

// The words of a row's type. One with `*` matches any part of the type, and the others only whole words.
const REFUND: &str = "*refund *erstatt *rückzahl *rembours *reembols *退款 *返金 *退还";
const CHARGEBACK: &str = "chargeback dispute *rückbuchung *rétrofactur contracargo *退单";
const CREDIT_NOTE: &str = "creditnote creditmemo *stornorechnung *rechnungskorrektur avoir *红字";
/// These words mean a credit note in a list of invoices, but incoming money on a bank statement.
const CREDIT: &str = "gutschrift abono";
const HOLD: &str = "hold paymentreview *einbehalt suspension suspendu retención retenido *冻结";
const DISPUTE: &str = "dispute temporary chargeback paymentreview *konflikt *vorübergehend litige temporaire disputa \
                       reclamación temporal *争议 *补偿申请";
/// A hold for one of these only delays the shop's money.
const ROUTINE: &str = "payment reserve authorization general available tax ach *zahlung *autoris *allgemein paiement \
                       standard virement pago autorización";
const REVERSAL: &str = "reversal reversed failure *撤销";
const CANCELLATION: &str = "*cancel *storn *aufhebung annulation anulación *取消";
const RELEASE: &str = "release *freigabe déblocage liberación *解除";
const FEE: &str = "fee fees commission *gebühr frais comisión *手续费";
/// Money that moves, but neither to nor from a customer.
const BOOKKEEPING: &str = "label postage withdrawal payout conversion abbuchung *umrechnung retirada conversión *提现";
/// A transfer may go to the shop's bank or to a customer.
const TRANSFER: &str = "transfer virement transferencia *überweisung";
const DEPOSIT: &str = "deposit *gutschrift depósito";
const PAYMENT: &str =
    "*payment purchase authorization debitcard *zahlung *autorisierung paiement autorisation pago *付款";
const SALE: &str = "sale order checkout charge return credit discount";
/// Whole types, as [`key`] spells them, that show a file to be from an accounting program.
const OF_ACCOUNTS: &str = "invoice salesinvoice salesreceipt creditmemo refundreceipt";
/// Whole types that are about the shop's suppliers or its books. Their numbers may be the same as an order's.
const NOT_WITH_CUSTOMERS: &str = "bill billpayment billcreditnote vendorcredit suppliercredit purchaseorder \
                                  purchaseinvoice expense creditcardexpense creditcardcredit journal journalentry \
                                  estimate quote";
/// In an accounting program, these move money for a sale or a purchase that has a row of its own.
const SETTLEMENTS: &str = "payment deposit check cheque transfer";
/// The words in a row's status that mean that the money did not move, as [`statuses::key`] spells them.
pub(super) const NOT_MADE: [&str; 9] =
    ["failed", "denied", "declined", "cancelled", "canceled", "voided", "abgelehnt", "refusé", "denegado"];
/// What shops put before the number of a credit note.
const CREDIT_PREFIXES: [&str; 5] = ["c", "cn", "cm", "cr", "gs"];
/// Shorter numbers are too often alike by chance.
const FEWEST_SERIAL_DIGITS: usize = 5;

pub(super) fn mentions_refund(folded: &str) -> bool {
    REFUND.split(' ').any(|stem| folded.contains(stem.trim_start_matches('*')))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    Sale,
    Moves(Kind),
    /// A refund that failed or a hold that was removed, which an older file may list as standing.
    Voids(Kind),
    /// A fee, a payout, or money that a supplier gave back.
    Nothing,
}

/// A row's type, folded.
struct Type {
    text: String,
    /// Each word, and each pair of neighbours as one.
    words: Vec<String>,
}

impl Type {
    fn new(text: &str) -> Self {
        let text = fold(text);
        let single: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let words = single.iter().map(|word| (*word).to_owned()).chain(single.windows(2).map(<[_]>::concat)).collect();
        Self { text, words }
    }

    fn has(&self, list: &str) -> bool {
        !self.text.is_empty()
            && list.split_whitespace().any(|entry| match entry.strip_prefix('*') {
                Some(part) => self.text.contains(part),
                None => self.words.iter().any(|word| word == entry),
            })
    }

    fn is(&self, list: &str) -> bool {
        !self.text.is_empty() && {
            let whole = key(&self.text);
            list.split_whitespace().any(|entry| entry == whole)
        }
    }

    fn has_any(&self, lists: &[&str]) -> bool {
        lists.iter().any(|list| self.has(list))
    }

    fn says_refund(&self) -> bool {
        self.has(REFUND) && !self.has("no non not *refundable *remboursable *reembolsable")
    }
}

pub(super) struct Reader<'a> {
    layout: &'a Layout,
    /// A negative quantity marks a return even where the amount is not multiplied by it.
    quantity: Option<usize>,
    description: Option<usize>,
    amount_type: Option<usize>,
    /// The lengths of the order numbers that are digits alone.
    serial_lengths: HashSet<usize>,
    has_invoices: bool,
    /// PayPal's column that says `Memo` where no money moved.
    balance_impact: Option<usize>,
    /// Whether the file is an accounting program's, in which every row has a number of its own.
    is_accounts: bool,
}

impl<'a> Reader<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let numbers = || layout.body().map(|row| layout.text(&row, Field::OrderNo));
        let serials = numbers().filter(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
        let types: HashSet<_> = layout.body().map(|row| layout.text(&row, Field::Kind)).collect();
        let has_own_numbers = ["no", "num"].contains(&key(layout.heading(Field::OrderNo)).as_str())
            && layout.headed("transactiontype").is_some();
        Self {
            layout,
            balance_impact: layout
                .headed("balanceimpact auswirkungaufguthaben impactsurlesolde repercusionesenelsaldo"),
            is_accounts: layout.source == Source::Shop
                && (has_own_numbers || types.iter().any(|kind| Type::new(kind).is(OF_ACCOUNTS))),
            quantity: layout.column(Field::Quantity).or_else(|| layout.headed("quantity qty menge 数量")),
            description: layout.headed("description"),
            amount_type: layout.headed("amounttype"),
            serial_lengths: serials.map(str::len).filter(|length| *length >= FEWEST_SERIAL_DIGITS).collect(),
            has_invoices: numbers()
                .any(|number| number.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("inv"))),
        }
    }

    pub fn role(&self, row: &Row) -> Role {
        let layout = self.layout;
        let (kind, status) = (self.type_of(row), statuses::key(layout.text(row, Field::Status)));
        let factors = [layout.column(Field::Amount), self.quantity];
        let is_negative = factors.into_iter().filter_map(|column| row.cell(column?)).any(amounts::is_negative);
        let role = match layout.source {
            Source::Amazon => return self.on_amazon(row, &kind, is_negative),
            Source::Shop if kind.is(NOT_WITH_CUSTOMERS) || self.is_accounts && kind.is(SETTLEMENTS) => Role::Nothing,
            Source::Shop if self.is_accounts && kind.is("refund refundreceipt") => Role::Moves(Kind::CreditNote),
            Source::Stripe if is_stripe_id(ids::stripe_row(row, layout), &STRIPE_DISPUTES) => {
                return match status.as_str() {
                    "won" => Role::Voids(Kind::Hold),
                    inquiry if inquiry.starts_with("warning") => Role::Nothing,
                    _ => Role::Moves(Kind::Hold),
                };
            }
            Source::Stripe if is_stripe_id(ids::stripe_row(row, layout), &STRIPE_REFUNDS) => Role::Moves(Kind::Refund),
            _ => match self.about_hold(row, &kind, is_negative) {
                Some(role) => role,
                None if is_negative => self.going_out(row, &kind),
                None => self.coming_in(row, &kind),
            },
        };
        let is_void = NOT_MADE.contains(&status.as_str()) || ["removed", "entfernt"].contains(&status.as_str());
        match role {
            Role::Moves(moved) if is_void => match moved {
                Kind::Hold | Kind::Refund | Kind::Chargeback if layout.source.is_account() => Role::Voids(moved),
                Kind::Hold | Kind::Release => Role::Moves(Kind::Release),
                // Some lists give every credit note this status. On other rows it may be the order's or the refund's.
                Kind::CreditNote if status.starts_with("cancel") && kind.text.is_empty() => role,
                Kind::Refund if status.starts_with("cancel") && kind.text.is_empty() => Role::Moves(Kind::Unclear),
                _ => Role::Nothing,
            },
            role => role,
        }
    }

    /// Stripe calls both a chargeback and its reversal an adjustment.
    fn type_of(&self, row: &Row) -> Type {
        let description = row.text(self.description);
        match self.layout.source {
            Source::Stripe if description.starts_with("Chargeback withdrawal") => Type::new("chargeback"),
            Source::Stripe if description.starts_with("Chargeback reversal") => Type::new("chargeback reversal"),
            _ => Type::new(self.layout.text(row, Field::Kind)),
        }
    }

    fn on_amazon(&self, row: &Row, kind: &Type, is_negative: bool) -> Role {
        let amount = key(self.layout.heading(Field::Amount));
        let is_taken_back = kind.says_refund() || kind.has(CHARGEBACK) || kind.has("*guarantee *garant");
        let is_buyers_money = ["itemprice", "promotion"].contains(&key(row.text(self.amount_type)).as_str());
        match amount.as_str() {
            _ if self.layout.cell(row, Field::OrderNo).is_none() => Role::Nothing,
            "productsales" if is_taken_back || is_negative => Role::Moves(Kind::Refund),
            "amount" if self.amount_type.is_some() && !is_buyers_money => Role::Nothing,
            "amount" if self.amount_type.is_some() && is_taken_back => Role::Moves(Kind::Refund),
            // Any other amount is net of Amazon's fees, so the buyer got more than it says.
            _ if is_taken_back && is_negative => Role::Moves(Kind::Unclear),
            _ => Role::Nothing,
        }
    }

    /// Returns `None` for a row that is neither a hold nor its release.
    fn about_hold(&self, row: &Row, kind: &Type, is_negative: bool) -> Option<Role> {
        if !kind.has(HOLD) {
            return (kind.has(RELEASE) && kind.has(PAYMENT)).then_some(Role::Nothing);
        }
        let is_release = !is_negative && kind.has_any(&[REVERSAL, CANCELLATION, RELEASE, "*rückbuchung"]);
        if !kind.has(DISPUTE) && !is_negative && !is_release {
            return None;
        }
        Some(if kind.has(ROUTINE) && !kind.has(DISPUTE) || !self.names_order(row) {
            Role::Nothing
        } else {
            Role::Moves(if is_release { Kind::Release } else { Kind::Hold })
        })
    }

    fn going_out(&self, row: &Row, kind: &Type) -> Role {
        let layout = self.layout;
        let has_id = layout.cell(row, Field::PaymentId).is_some();
        let is_taken_back = kind.has_any(&[CHARGEBACK, REVERSAL, CANCELLATION]);
        // A shop may refund by bank transfer, but Stripe's refund of a transfer is not to a customer.
        let is_bookkeeping = if layout.source.is_account() {
            kind.has(BOOKKEEPING) || kind.has(TRANSFER)
        } else {
            kind.has(BOOKKEEPING) && !kind.says_refund() && !kind.has("chargeback")
        };
        let is_statement = layout.source.is_account() || has_id && layout.has(Field::RefundOf);
        if kind.has(FEE) || is_bookkeeping {
            Role::Nothing
        } else if self.is_credit_note(row, kind, true) {
            Role::Moves(Kind::CreditNote)
        } else if kind.says_refund() && !kind.has(CHARGEBACK) {
            Role::Moves(Kind::Refund)
        } else if kind.has(PAYMENT) && has_id && !is_taken_back && !kind.has("return") {
            Role::Moves(Kind::Payment)
        } else if !kind.text.is_empty() && !self.names_order(row) && !kind.has("chargeback") {
            Role::Nothing
        } else if kind.has(CHARGEBACK) || is_taken_back && is_statement {
            Role::Moves(Kind::Chargeback)
        } else if kind.has(TRANSFER) || is_statement && !kind.text.is_empty() && !kind.has(SALE) {
            Role::Moves(Kind::Unclear)
        } else {
            Role::Moves(Kind::Refund)
        }
    }

    /// Finds the role of a row whose amount is not negative. It may still be a refund, since some files write those
    /// without a sign.
    fn coming_in(&self, row: &Row, kind: &Type) -> Role {
        let layout = self.layout;
        let is_account = layout.source.is_account();
        // Under a bare "Type", a return may be a kind of ticket.
        let is_return = kind.text == "return" && fold(layout.heading(Field::Kind)) != "type";
        let is_chargeback = kind.has("chargeback") || is_account && kind.has(CHARGEBACK);
        if !is_chargeback && !kind.says_refund() && !is_return {
            self.sale_or_not(row, kind)
        } else if kind.has(FEE) || is_account && (kind.has(TRANSFER) || !self.names_order(row)) {
            Role::Nothing
        } else if kind.has(REVERSAL) || is_chargeback && kind.has("won") || is_account && kind.has(CANCELLATION) {
            Role::Moves(if is_chargeback { Kind::ChargebackUndone } else { Kind::RefundUndone })
        } else if is_account {
            // What comes into the account as a refund is a supplier's, whatever invoice number it has.
            Role::Nothing
        } else if kind.has(CANCELLATION) {
            // It may be the refund of a cancellation, or the cancellation of a refund.
            Role::Moves(Kind::Unclear)
        } else {
            Role::Moves(if is_chargeback { Kind::Chargeback } else { Kind::Refund })
        }
    }

    fn sale_or_not(&self, row: &Row, kind: &Type) -> Role {
        let is_payment = kind.text.is_empty() || kind.has(PAYMENT) || kind.has("sale order checkout");
        let has = |field| self.layout.cell(row, field).is_some();
        match self.layout.source {
            Source::Shop if self.is_credit_note(row, kind, false) => Role::Moves(Kind::CreditNote),
            Source::Shop if row.text(self.description).eq_ignore_ascii_case("adjust bad debt") => Role::Nothing,
            Source::Shop if kind.has(CREDIT) => Role::Moves(Kind::Unclear),
            Source::Shop if self.layout.export.is_statement => Role::Nothing,
            Source::Shop => Role::Sale,
            Source::Stripe | Source::Amazon => Role::Nothing,
            Source::PayPal if kind.has_any(&[REVERSAL, CANCELLATION, FEE, "void"]) => Role::Nothing,
            // An authorization brings no money. If it is captured, that payment has a row of its own.
            Source::PayPal if kind.has("authorization *autoris autorización cartitem warenkorbartikel") => {
                Role::Nothing
            }
            Source::PayPal if row.text(self.balance_impact).eq_ignore_ascii_case("memo") => Role::Nothing,
            // Money from the owner's own card, which pays for a purchase.
            Source::PayPal if !has(Field::OrderNo) && kind.has_any(&[BOOKKEEPING, TRANSFER, DEPOSIT]) => Role::Nothing,
            Source::PayPal if is_payment => Role::Sale,
            Source::PayPal if kind.has_any(&[BOOKKEEPING, TRANSFER, DEPOSIT]) => Role::Nothing,
            // It follows from another transaction, so it must not replace the order that has its invoice number.
            Source::PayPal if has(Field::RefundOf) => Role::Moves(Kind::Unclear),
            Source::PayPal if has(Field::OrderNo) => Role::Sale,
            Source::PayPal => Role::Nothing,
        }
    }

    /// `C536379` with a positive amount is a credit note only among invoices such as `536378` or `INV-7`.
    fn is_credit_note(&self, row: &Row, kind: &Type, is_negative: bool) -> bool {
        let number = self.layout.text(row, Field::OrderNo);
        let (prefix, serial) = ids::split_prefix(number);
        let has_prefix = !serial.is_empty() && CREDIT_PREFIXES.iter().any(|known| known.eq_ignore_ascii_case(prefix));
        let stands_out = self.has_invoices && prefix.len() > 1 || self.serial_lengths.contains(&serial.len());
        let says_so = kind.has(CREDIT_NOTE) || is_negative && kind.has(CREDIT);
        self.layout.source == Source::Shop && (says_so || has_prefix && (is_negative || stands_out))
    }

    fn names_order(&self, row: &Row) -> bool {
        !ids::order_no(row, self.layout).is_empty() || !ids::references(row, self.layout).is_empty()
    }
}
