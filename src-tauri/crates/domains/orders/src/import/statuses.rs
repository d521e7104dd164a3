//! Shops' words for a status.

use std::collections::HashMap;

use super::columns::Layout;
use super::fields::Field;
use super::options::{Options, Setting};
use super::payments;
use super::report::{Choice, Problem, Report, quote};
use super::table::Row;
use crate::Status;
use crate::order::fold;

pub(super) const ALL: [Status; 4] = [Status::Paid, Status::Shipped, Status::Refunding, Status::Closed];
pub(super) const SKIP: &str = "skip";
/// Such an order is PAID, once it is known how much was refunded.
const PARTLY_REFUNDED: [&str; 10] = [
    "partiallyrefunded",
    "partlyrefunded",
    "partialrefund",
    "refundpartial",
    "partialrefunded",
    "部分退款",
    "teilweiseerstattet",
    "teilerstattet",
    "partiellementremboursé",
    "parcialmentereembolsado",
];

/// Returns the words for `status`, as [`key`] spells them. "Completed" is not among them: some shops mean shipped by
/// it, and others closed.
fn words(status: Status) -> &'static str {
    match status {
        Status::Paid => {
            "paid processing unshipped unfulfilled awaitingshipment awaitingfulfillment readytoship 已支付 已付款 待发货 \
             等待发货 买家已付款 买家已付款等待卖家发货 支付成功 待出貨 bezahlt payé payée pagado"
        }
        Status::Shipped => {
            "shipped dispatched despatched sent fulfilled intransit delivered partiallyshipped partiallyfulfilled 已发货 \
             待收货 已签收 运输中 部分发货 卖家已发货 卖家已发货等待买家确认 已出貨 已發貨 versandt versendet geliefert \
             expédié expédiée livré livrée enviado entregado"
        }
        Status::Refunding => "refunding refundpending pendingrefund refundinprogress 退款中 退款处理中 待退款",
        Status::Closed => {
            "closed cancelled canceled refunded fullyrefunded voided 已关闭 交易关闭 关闭 已取消 已退款 退款成功 已關閉 storniert \
             erstattet geschlossen annulé annulée remboursé remboursée cancelado reembolsado"
        }
    }
}

/// Normalises a status word for comparing. WooCommerce puts `wc-` before its statuses.
pub(super) fn key(word: &str) -> String {
    let folded = fold(word);
    let plain: String = folded.trim_start_matches("wc-").chars().filter(|c| c.is_alphanumeric()).collect();
    if plain.is_empty() { folded } else { plain }
}

fn known(key: &str) -> Option<Status> {
    let listed = ALL.into_iter().find(|status| words(*status).split_whitespace().any(|word| word == key));
    listed.or_else(|| PARTLY_REFUNDED.contains(&key).then_some(Status::Paid))
}

/// Etsy leaves the status blank, and gives the day on which an order was sent.
pub(super) fn has_shipping_date(row: &Row, layout: &Layout) -> bool {
    row.text(layout.headed(layout.export.shipping_date)).contains(|c: char| c.is_ascii_digit())
}

/// The word by which the row says that part of its order was refunded.
pub(super) fn partly_refunded(row: &Row, layout: &Layout) -> Option<String> {
    let mut words = [layout.text(row, Field::Status).to_owned()].into_iter().chain(payments::refund_words(row, layout));
    words.find(|word| says_partly_refunded(word))
}

pub(crate) fn says_partly_refunded(word: &str) -> bool {
    PARTLY_REFUNDED.contains(&key(word).as_str())
}

/// Builds the problem for an order whose status `word` says that it was partly `what` (paid or refunded), when nothing
/// says by how much.
pub(super) fn unknown_part(what: &str, word: &str, row: usize, order_no: &str) -> Problem {
    let message = format!(
        "Order {} is {}, but the file does not say how much was {what}. Export it with that column, or keep such \
         orders from being refunded here.",
        quote(order_no),
        quote(word)
    );
    let choices = [("CLOSED", "CLOSED"), (SKIP, "Leave these orders out")];
    let choices = choices.map(|(value, label)| Choice::new(Setting::Status, format!("{word}={value}"), label));
    Problem::at(row, message).ask(format!("Status {}", quote(word)), choices)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Is(Status),
    Skip,
    /// The status is not known yet: either the owner is asked, or another row of the order gives it.
    Open,
}

/// Asks once for each word that it does not know.
pub(super) struct Reader<'a> {
    options: &'a Options,
    met: HashMap<String, Meaning>,
    asked: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, met: HashMap::new(), asked: Vec::new() }
    }

    pub fn read(&mut self, row: &Row, layout: &Layout, report: &mut Report) -> Meaning {
        let meaning = self.meaning(layout.text(row, Field::Status), row.number, report);
        if matches!(meaning, Meaning::Is(Status::Paid | Status::Shipped)) {
            let is_settled = |word: &&str| self.options.statuses.contains_key(&key(word));
            let partly_paid = payments::partly_paid(row, layout).filter(is_settled).map(str::to_owned);
            for word in payments::refund_words(row, layout).into_iter().chain(partly_paid) {
                let of_payment = self.meaning(&word, row.number, report);
                if of_payment != Meaning::Is(Status::Paid) {
                    return of_payment;
                }
            }
        }
        let shipped = || match key(layout.text(row, Field::Fulfillment)).as_str() {
            "" => has_shipping_date(row, layout),
            key => key == "partial" || known(key) == Some(Status::Shipped),
        };
        if meaning == Meaning::Is(Status::Paid) && shipped() { Meaning::Is(Status::Shipped) } else { meaning }
    }

    fn meaning(&mut self, word: &str, row: usize, report: &mut Report) -> Meaning {
        if let Some(meaning) = self.met.get(word) {
            return *meaning;
        }
        let meaning = self.look_up(word, row, report);
        self.met.insert(word.to_owned(), meaning);
        meaning
    }

    fn look_up(&mut self, word: &str, row: usize, report: &mut Report) -> Meaning {
        let key = key(word);
        if let Some(given) = self.options.statuses.get(&key).copied().or_else(|| known(&key).map(Some)) {
            return given.map_or(Meaning::Skip, Meaning::Is);
        }
        if !self.asked.contains(&key) {
            self.asked.push(key);
            report.problem(question(word, row));
        }
        Meaning::Open
    }
}

fn question(word: &str, row: usize) -> Problem {
    let (message, label, prefix) = match word {
        "" => ("The order has no status.".to_owned(), "Orders with no status".to_owned(), String::new()),
        _ => (
            format!("{} is not a status that Salver knows.", quote(word)),
            format!("Status {}", quote(word)),
            format!("{word}="),
        ),
    };
    let choice = |value: &str, label: &str| Choice::new(Setting::Status, format!("{prefix}{value}"), label);
    let statuses = ALL.map(|status| choice(&status.to_string(), &status.to_string()));
    Problem::at(row, message).ask(label, statuses.into_iter().chain([choice(SKIP, "Leave these orders out")]))
}
