//! What several files leave of an order, whichever comes first.

use rusqlite::Connection;
use rust_decimal::Decimal;

use super::*;
use crate::balance::Balance;
use crate::{SCHEMA, shop_refunds, store};

const PAYPAL: &str = "Date,Name,Type,Status,Currency,Gross,Transaction ID,Reference Txn ID,Invoice Number";
const SHOP: &str = "Order No,Customer,Status,Amount,Date";
const STRIPE: &str = "id,Created date (UTC),Amount,Amount Refunded,Currency,Status,Customer Email";
const STRIPE_BALANCE: &str = "id,Type,Source,Amount,Fee,Net,Currency,Created (UTC),Description";
const STRIPE_REFUNDS: &str = "id,Amount,Currency,Created (UTC),Charge ID,Status";
const STRIPE_DISPUTES: &str = "id,Dispute Created (UTC),Dispute Amount,Charge ID,Status";
const RETAIL: &str = "InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID";
const SALE: &str = "2026-10-02,Al,Website Payment,Completed,USD,80.00,S1,,A1";
const HOLD: &str = "Hold on Balance for Dispute Investigation";
const RELEASE: &str = "Cancellation of Hold for Dispute Resolution";

pub(super) struct Shop(pub Connection);

impl Shop {
    pub fn new() -> Self {
        let db = Connection::open_in_memory().unwrap();
        // One step rewrites the gate's requests.
        db.execute_batch("CREATE TABLE requests (tool, plan_json)").unwrap();
        SCHEMA.steps.iter().for_each(|step| db.execute_batch(step).unwrap());
        Self(db)
    }

    pub fn try_import(&self, text: &str, more: &[(Setting, &str)]) -> Report {
        let mut settings = vec![(Setting::Status, "Completed=PAID"), (Setting::Status, "PAID")];
        settings.extend(more);
        self.import_bytes(text.as_bytes(), &settings)
    }

    pub fn import_bytes(&self, bytes: &[u8], settings: &[(Setting, &str)]) -> Report {
        let settings: Vec<_> = settings.iter().map(|(name, value)| (*name, (*value).to_owned())).collect();
        let now = "2026-12-25T12:00Z".parse::<jiff::Timestamp>().unwrap().to_zoned_datetime(TimeZone::UTC);
        match read(bytes.to_vec(), &settings, Earlier::load(&self.0).unwrap(), &now).unwrap() {
            (Some(file), report) => merge::store(&self.0, file, 0, report).unwrap(),
            (None, report) => report,
        }
    }

    pub fn import(&self, text: &str) {
        let report = self.try_import(text, &[]);
        assert!(report.imported, "{:?} in\n{text}", report.problems);
    }

    fn refundable(&self, order_no: &str) -> Decimal {
        store::find(&self.0, order_no).unwrap().map(|order| Balance::of(&order, &[]).refundable).unwrap_or_default()
    }

    /// Each order with what can be refunded of it, and with the cause if it is held.
    pub fn summary(&self) -> String {
        let mut orders = store::all(&self.0);
        orders.sort_by(|a, b| a.id.cmp(&b.id));
        let line = |order: &crate::Order| match shop_refunds::why_held(&self.0, &order.id).unwrap() {
            Some(cause) => format!("{} {:.2} ({cause})", order.id, Balance::of(order, &[]).refundable),
            None => format!("{} {:.2}", order.id, Balance::of(order, &[]).refundable),
        };
        orders.iter().map(line).collect::<Vec<_>>().join(", ")
    }
}

pub(super) fn file(header: &str, rows: &str) -> String {
    format!("{header}\n{rows}")
}

pub(super) fn paypal(rows: &str) -> String {
    file(PAYPAL, rows)
}

/// Imports the files in every order, and then all of them again.
#[track_caller]
pub(super) fn check(files: &[&str], expected: &str) {
    let count = files.len();
    for mut number in 0..(1..=count).product() {
        let (mut left, mut sequence, shop) = (files.to_vec(), Vec::new(), Shop::new());
        for choices in (1..=count).rev() {
            sequence.push(left.remove(number % choices));
            number /= choices;
        }
        for _ in 0..2 {
            sequence.iter().for_each(|file| shop.import(file));
            assert_eq!(shop.summary(), expected, "{sequence:#?}");
        }
    }
}

#[test]
fn a_paypal_row_finds_its_order_by_the_payment_that_it_names() {
    let sale = paypal(SALE);
    let refund = paypal("2026-10-05,Al,Payment Refund,Completed,USD,-30.00,F1,S1,");
    check(&[&sale, &refund], "A1 50.00");
    check(&[&sale, &refund, &refund.replace("F1", "F2")], "A1 20.00");
    check(&[&sale, &refund, &refund.replace("10-05", "10-06")], "A1 50.00");
    check(&[&sale, &refund, &refund.replace("Completed", "Denied")], "A1 80.00");
    check(&[&sale, &refund.replace("Payment Refund", "Payment Reversal")], "A1 50.00");
    check(&[&file(&format!("{SHOP},Transaction ID"), "7,Bo,Paid,80,2026-10-02,S1"), &refund], "7 50.00");

    let chargeback = paypal("2026-10-09,PayPal,Chargeback,Completed,USD,-80.00,C1,S1,");
    let won = paypal("2026-11-09,PayPal,Chargeback Reversal,Completed,USD,80.00,C2,C1,A1");
    check(&[&sale, &chargeback], "A1 0.00");
    check(&[&sale, &chargeback, &won, &refund], "A1 50.00");
}

#[test]
fn each_hold_needs_its_own_release() {
    const HELD: &str = "A1 0.00 (its payment is held for a dispute)";
    let languages = [
        (HOLD, RELEASE),
        ("Payment Review Hold", "Payment Review Release"),
        ("Guthabeneinbehaltung für Konfliktlösung", "Aufhebung der Guthabeneinbehaltung für Konfliktlösung"),
        ("Solde suspendu pour enquête sur un litige", "Annulation de la suspension pour résolution du litige"),
        ("Retención por disputa", "Cancelación de retención por disputa"),
    ];
    for (hold, release) in languages {
        let (sale, hold) = (paypal(SALE), paypal(&format!("2026-10-09,Al,{hold},Pending,USD,-77.38,H1,S1,")));
        let release = paypal(&format!("2026-10-20,Al,{release},Completed,USD,77.38,R1,H1,"));
        check(&[&sale, &hold], HELD);
        check(&[&sale, &hold, &release], "A1 80.00");
        check(&[&sale, &hold, &hold.replace("Pending", "Removed")], "A1 80.00");
        check(&[&sale, &hold, &hold.replace("H1", "H2"), &release.replace("H1", "S1")], HELD);
    }
}

#[test]
fn paypal_is_known_by_its_headers_in_other_languages() {
    let headers = [
        "Datum,Name,Typ,Status,Währung,Brutto,Transaktionscode,Zugehöriger Transaktionscode,Rechnungsnummer",
        "Date,Nom,Type,État,Devise,Avant commission,Numéro de transaction,Numéro de la transaction de référence,Numéro de facture",
        "Fecha,Nombre,Descripción,Estado,Divisa,Bruto,Id. de transacción,Id. de referencia de trans.,Id. de factura",
    ];
    for (header, refund) in headers.into_iter().zip(["Rückzahlung", "Remboursement de paiement", "Reembolso de pago"])
    {
        let rows = format!("2026-10-05,Al,{refund},,USD,-30.00,F1,S1,\n2026-10-06,Box Co,{refund},,USD,9.00,F2,P1,A1");
        check(&[&file(header, SALE), &file(header, &rows)], "A1 50.00");
    }
}

#[test]
fn what_is_not_understood_closes_the_order_and_says_why() {
    let sale = paypal(SALE);
    for amount in ["-77.38", "77.38"] {
        let row = paypal(&format!("2026-10-09,Al,Blokkering,Completed,USD,{amount},H1,S1,A1"));
        check(
            &[&sale, &row],
            "A1 0.00 (Salver cannot tell how much a row marked \"Blokkering\" took from its payment)",
        );
    }
    let refund = paypal("2026-10-05,Al,Payment Refund,Completed,EUR,-30.00,F1,S1,");
    check(&[&sale, &refund], "A1 0.00 (it was paid in USD and has a refund in EUR)");

    let without_ids = file(SHOP, "1,Al,Paid,80,2026-10-02\n2,Al,Paid,80,2026-11-02\n3,Bo,Paid,80,2026-10-02");
    let doubt = "a refund or dispute may be its own, and names no payment that is this order's alone";
    check(&[&without_ids, &refund], &format!("1 0.00 ({doubt}), 2 80.00, 3 80.00"));

    let shop = Shop::new();
    [&without_ids, &refund].into_iter().for_each(|file| shop.import(file));
    assert!(shop.try_import(&without_ids, &[(Setting::Refunds, "replace")]).imported);
    assert_eq!(shop.summary(), "1 80.00, 2 80.00, 3 80.00");
}

#[test]
fn a_suppliers_refund_lowers_no_order() {
    let purchase = "2026-10-03,Box Co,Express Checkout Payment,Completed,USD,-30.00,P1,,A1";
    let back = "2026-11-04,Box Co,Payment Refund,Completed,USD,30.00,F1,P1,A1";
    let hold = format!("2026-11-05,Box Co,{HOLD},Pending,USD,-30.00,H1,P1,A1");
    let next_month = paypal(&format!("{back}\n2026-11-06,Bo,Website Payment,Completed,USD,5.00,S2,,A2"));
    check(&[&paypal(SALE), &next_month], "A1 80.00, A2 5.00");
    check(&[&paypal(SALE), &paypal(purchase), &next_month, &paypal(&hold)], "A1 80.00, A2 5.00");
    check(&[&paypal(SALE), &paypal(&purchase.replace("Box Co", "Al"))], "A1 50.00");
    // Where a refund may be written without its sign, only the purchase tells.
    let other = |rows| paypal(rows).replace("Gross", "Amount");
    check(&[&other(SALE), &other(purchase), &other(back)], "A1 80.00");
}

#[test]
fn stripes_lists_count_for_the_payments_that_they_name() {
    let payments = file(STRIPE, "ch_1,2026-10-02 09:00:00,200.00,0.00,usd,Paid,al@example.test");
    let refund = file(STRIPE_REFUNDS, "re_1,30.00,usd,2026-10-05 10:00:07,ch_1,succeeded");
    let balance = file(
        STRIPE_BALANCE,
        "txn_1,charge,ch_1,200.00,6.10,193.90,usd,2026-10-02 09:00,Lamp\n\
         txn_2,refund,ch_1,-30.00,0.00,-30.00,usd,2026-10-05 10:00,REFUND FOR CHARGE (Lamp)\n\
         txn_3,payout,po_1,-163.90,0.00,-163.90,usd,2026-10-06 00:00,STRIPE PAYOUT",
    );
    let later = payments.replace("200.00,0.00", "200.00,30.00");
    check(&[&payments, &refund, &balance, &later], "ch_1 170.00");
    check(&[&payments, &refund, &refund.replace("succeeded", "failed")], "ch_1 200.00");

    let taken = file(
        STRIPE_BALANCE,
        "txn_4,adjustment,du_1,-70.00,15.00,-85.00,usd,2026-10-09 08:00,Chargeback withdrawal for ch_1",
    );
    let returned = file(
        STRIPE_BALANCE,
        "txn_5,adjustment,du_1,70.00,0.00,70.00,usd,2026-11-09 08:00,Chargeback reversal for ch_1",
    );
    check(&[&later, &taken], "ch_1 100.00");
    check(&[&later, &taken, &returned], "ch_1 170.00");

    let dispute = file(STRIPE_DISPUTES, "du_1,2026-10-09 08:00,200.00,ch_1,needs_response");
    check(&[&payments, &dispute], "ch_1 0.00 (its payment is held for a dispute)");
    check(&[&payments, &dispute, &dispute.replace("needs_response", "won")], "ch_1 200.00");

    let doubt = "one file has a total of refunds that may or may not include a refund in another";
    check(&[&later, &refund.replace("30.00", "20.00")], &format!("ch_1 0.00 ({doubt})"));
    let unplaced = Shop::new().try_import(&balance.replace("refund,ch_1", "refund,re_1"), &[]);
    assert!(unplaced.problems[0].message.contains("names no payment"));
}

#[test]
fn an_amazon_refund_is_what_the_buyer_got_back() {
    let orders = file(SHOP, "111-1,Al,Shipped,108.00,2026-10-02");
    let range = "All amounts in USD\n\
        date/time,settlement id,type,order id,marketplace,product sales,product sales tax,promotional rebates,selling fees,total\n\
        \"Oct 3, 2026 1:05:33 PM PDT\",9,Order,111-1,amazon.com,110.00,8.00,-10.00,-15.00,93.00\n\
        \"Oct 4, 2026 1:05:33 PM PDT\",9,Shipping Services,111-1,amazon.com,0,0,0,0,-6.00\n\
        \"Oct 9, 2026 1:05:33 PM PDT\",9,Refund,111-1,amazon.com,-55.00,-4.00,5.00,6.00,-48.00";
    let settlement = "settlement-id,total-amount,transaction-type,order-id,amount-type,amount,posted-date-time\n\
        9,39.00,,,,,\n\
        9,,Order,111-1,ItemPrice,110.00,2026-10-03 20:05:33 UTC\n\
        9,,Order,111-1,Promotion,-10.00,2026-10-03 20:05:33 UTC\n\
        9,,Order,111-1,ItemFees,-15.00,2026-10-03 20:05:33 UTC\n\
        9,,Refund,111-1,ItemPrice,-55.00,2026-10-09 20:05:33 UTC\n\
        9,,Refund,111-1,ItemPrice,-4.00,2026-10-09 20:05:33 UTC\n\
        9,,Refund,111-1,Promotion,5.00,2026-10-09 20:05:33 UTC\n\
        9,,Refund,111-1,ItemFees,6.00,2026-10-09 20:05:33 UTC";
    check(&[&orders, range], "111-1 54.00");
    check(&[&orders, &settlement.replace("Refund", "A-to-z Guarantee Claim")], "111-1 54.00");
    check(&[&orders, range, settlement], "111-1 54.00");
    let net_of_fees = "Datum/Uhrzeit,Abrechnungsnummer,Typ,Bestellnummer,Marketplace,Gesamt\n2026-10-09,9,Erstattung,111-1,amazon.de,-48.00";
    let cause = "Salver cannot tell how much a row marked \"Erstattung\" took from its payment";
    check(&[&orders, net_of_fees], &format!("111-1 0.00 ({cause})"));
}

#[test]
fn a_credit_note_is_no_order_and_closes_those_that_it_may_belong_to() {
    let invoices = file(
        RETAIL,
        "700001,M1,Mug,6,2026-10-01 08:26,2.50,11\n700001,L1,Lid,2,2026-10-01 08:26,1.00,11\n\
         700002,M1,Mug,4,2026-10-01 09:00,2.50,12\n700009,M1,Mug,2,2026-10-08 09:00,2.50,11\n\
         700010,M1,,-10,2026-10-08 10:00,0,\nA700011,B,Adjust bad debt,1,2026-10-08 11:00,900.00,",
    );
    let note = file(RETAIL, "C700005,M1,Mug,-2,2026-10-05 09:41,2.50,11");
    let held =
        "700001 0.00 (its customer has the credit note \"C700005\", which names no order), 700002 10.00, 700009 5.00";
    check(&[&invoices, &note], "700001 12.00, 700002 10.00, 700009 5.00");
    check(&[&invoices, &format!("{note}.0")], "700001 12.00, 700002 10.00, 700009 5.00");
    check(&[&invoices, &note.replace("-2", "-7")], held);
    let cause = "(its customer has the credit note \"C700005\", which names no order)";
    check(
        &[&invoices, &note.replace("10-05", "10-09")],
        &format!("700001 0.00 {cause}, 700002 10.00, 700009 0.00 {cause}"),
    );
    check(&[&format!("{invoices}\nC700005,M,Manual,1,2026-10-05 09:41,5.00,11")], held);
    check(&[&invoices, &note.replace("C700005", "C700001")], "700001 12.00, 700002 10.00, 700009 5.00");

    let order = file(SHOP, "A1,Al,Paid,80,2026-10-02");
    check(&[&order, &file(&format!("{SHOP},Quantity"), "A1,Al,Paid,30,2026-10-05,-1")], "A1 50.00");
    check(
        &[&order, &file(&format!("{SHOP},Type,Original invoice"), "9,Al,Paid,30,2026-10-05,Credit Note,A1")],
        "A1 50.00",
    );
    check(&[&order, &file(&format!("{SHOP},Type"), "A1,Al,Paid,-30,2026-10-05,Refund by bank transfer")], "A1 50.00");
    let cause = "Salver cannot tell how much a row marked \"Cancelled\" took from its payment";
    check(&[&order, &file(SHOP, "A1,Al,Cancelled,-80,2026-10-05")], &format!("A1 0.00 ({cause})"));
    check(&[&file(SHOP, "C10001,Al,Paid,80,2026-10-02\nC10000,Al,Paid,-5,2026-10-05")], "C10001 80.00");
}

/// A linear congruential generator, so that every run tries the same cases.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

/// A row of a made-up history, with what it truly does to its order.
struct Event {
    order: usize,
    header: &'static str,
    row: String,
    /// What it adds to the amount that is left.
    money: i64,
    holds: i64,
    /// The event without which nothing ties this one to its order, or there is nothing for it to undo.
    needs: Option<usize>,
}

/// Even orders are paid through PayPal, and odd ones through Stripe.
fn history(dice: &mut Dice, orders: usize) -> Vec<Event> {
    let mut events = Vec::<Event>::new();
    for order in 0..orders {
        let (is_paypal, sale) = (order.is_multiple_of(2), events.len());
        let mut add = |header, row: String, money, holds, needs| {
            events.push(Event { order, header, row, money, holds, needs });
            events.len() - 1
        };
        if is_paypal {
            add(
                PAYPAL,
                format!("2026-10-01,N{order},Website Payment,Completed,USD,100.00,S{order},,A{order}"),
                100,
                0,
                None,
            );
        } else {
            add(STRIPE, format!("ch_{order},2026-10-01,100.00,0.00,usd,Paid,N{order}"), 100, 0, None);
        }
        for step in 0..dice.below(5) {
            // Few days and few amounts, so that different rows often look alike.
            let (id, day, sum) =
                (format!("{order}x{step}"), format!("2026-10-1{}", dice.below(2)), 10 + 15 * dice.below(2) as i64);
            let invoice = if dice.below(2) == 0 { format!("A{order}") } else { String::new() };
            let is_undone = dice.below(2) == 0;
            let paypal_row = |name: &str, kind: &str, sum: i64, id: &str, reference: &str| {
                format!("{day},{name},{kind},Completed,USD,{sum}.00,{id},{reference},{invoice}")
            };
            let (name, payment) = (format!("N{order}"), format!("S{order}"));
            match (is_paypal, dice.below(4)) {
                (true, 0) => {
                    _ = add(PAYPAL, paypal_row(&name, "Payment Refund", -sum, &id, &payment), -sum, 0, Some(sale))
                }
                (true, 1) => {
                    let hold = add(PAYPAL, paypal_row(&name, HOLD, -97, &id, &payment), 0, 1, Some(sale));
                    if is_undone {
                        add(PAYPAL, paypal_row(&name, RELEASE, 97, &format!("U{id}"), &id), 0, -1, Some(hold));
                    }
                }
                (true, 2) => {
                    let taken =
                        add(PAYPAL, paypal_row("PayPal", "Chargeback", -sum, &id, &payment), -sum, 0, Some(sale));
                    if is_undone {
                        add(
                            PAYPAL,
                            paypal_row("PayPal", "Chargeback Reversal", sum, &format!("U{id}"), &id),
                            sum,
                            0,
                            Some(taken),
                        );
                    }
                }
                (true, _) => {
                    add(PAYPAL, paypal_row("Box Co", "Express Checkout Payment", -sum, &id, ""), 0, 0, None);
                    add(PAYPAL, paypal_row("Box Co", "Payment Refund", sum, &format!("U{id}"), &id), 0, 0, None);
                }
                (false, 0) => {
                    let row = |status| format!("du_{id},{day},100.00,ch_{order},{status}");
                    let dispute = add(STRIPE_DISPUTES, row("under_review"), 0, 1, Some(sale));
                    if is_undone {
                        add(STRIPE_DISPUTES, row("won"), 0, -1, Some(dispute));
                    }
                }
                (false, 1) => {
                    let row = format!(
                        "txn_{id},adjustment,du_b{id},-{sum}.00,0,-{sum}.00,usd,{day},Chargeback withdrawal for ch_{order}"
                    );
                    add(STRIPE_BALANCE, row, -sum, 0, Some(sale));
                }
                (false, _) => {
                    _ = add(
                        STRIPE_REFUNDS,
                        format!("re_{id},{sum}.00,usd,{day},ch_{order},succeeded"),
                        -sum,
                        0,
                        Some(sale),
                    )
                }
            }
        }
    }
    events
}

/// What is left of `order` by the events that were `seen`, worked out from the history and not from its rows.
fn truly_left(events: &[Event], seen: &[bool], order: usize) -> Decimal {
    let counts = |(index, event): &(usize, &Event)| {
        event.order == order
            && std::iter::successors(Some(*index), |index| events[*index].needs).all(|index| seen[index])
    };
    let (money, holds) =
        events.iter().enumerate().filter(counts).fold((0, 0), |sums, (_, it)| (sums.0 + it.money, sums.1 + it.holds));
    if holds > 0 { Decimal::ZERO } else { money.max(0).into() }
}

#[test]
fn any_order_of_importing_leaves_exactly_what_the_files_say() {
    const ORDERS: usize = 4;
    for seed in 0..25 {
        let mut dice = Dice(seed);
        let events = history(&mut dice, ORDERS);
        // Each event is in one or two of the files that have its header, as when date ranges overlap.
        let mut files = std::collections::BTreeMap::<_, std::collections::BTreeSet<usize>>::new();
        for (index, event) in events.iter().enumerate() {
            for _ in 0..=dice.below(2) {
                files.entry((event.header, dice.below(4))).or_default().insert(index);
            }
        }
        // A file is refused if all of its rows are left out.
        let matters = |index: &usize| !events[*index].row.contains("Box Co");
        let files: Vec<_> = files.into_iter().filter(|(_, rows)| rows.iter().any(matters)).collect();
        for _ in 0..2 {
            let mut sequence: Vec<_> = files.iter().chain((0..3).map(|_| &files[dice.below(files.len())])).collect();
            (1..sequence.len()).rev().for_each(|last| sequence.swap(last, dice.below(last + 1)));
            let (shop, mut seen, mut texts) = (Shop::new(), vec![false; events.len()], Vec::new());
            for ((header, _), rows) in sequence {
                let text =
                    file(header, &rows.iter().map(|index| events[*index].row.as_str()).collect::<Vec<_>>().join("\n"));
                shop.import(&text);
                texts.push(text);
                rows.iter().for_each(|index| seen[*index] = true);
                for order in 0..ORDERS {
                    let order_no = format!("{}{order}", if order.is_multiple_of(2) { "A" } else { "ch_" });
                    let (found, truth) = (shop.refundable(&order_no), truly_left(&events, &seen, order));
                    assert_eq!(found, truth, "seed {seed}, order {order}, after\n{}", texts.join("\n\n"));
                }
            }
        }
    }
}
