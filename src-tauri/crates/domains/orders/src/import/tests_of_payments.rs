//! Rows that look like an order or a refund and are not, and payments that several files list.

use super::Setting;
use super::tests_across_files::{Shop, check, file, paypal};

const SHOP: &str = "Order No,Customer,Status,Amount,Date,Transaction ID";
const STRIPE: &str = "id,Created date (UTC),Amount,Amount Refunded,Currency,Status,Description";
const BOOKS: &str = "Date,Transaction Type,No.,Name,Amount,Status";

#[test]
fn a_payment_that_a_shop_and_its_provider_both_list_is_one_order() {
    let shop = file(SHOP, "41,Al,Paid,100,2026-11-14,ch_1\n42,Bo,Paid,100,2026-11-14,ch_2\n43,Cy,Paid,100,2026-11-14,");
    let stripe = file(
        STRIPE,
        "ch_1,2026-11-14,100,100,usd,Refunded,\nch_2,2026-11-14,100,60,usd,Paid,\n\
         ch_3,2026-11-14,100,10,usd,Paid,Shop - Order 43\nch_4,2026-11-14,7,0,usd,Paid,Shop - Order 43",
    );
    let stripe = stripe.replace("Description", "Description,Customer Email");
    let refunded = "41 0.00 (its provider lists its payment as refunded or cancelled)";
    check(&[&shop, &stripe], &format!("{refunded}, 42 40.00, 43 90.00, ch_4 7.00"));
}

#[test]
fn paypals_invoice_number_is_the_shops_with_a_prefix() {
    let shop = file(SHOP, "1003,Cy,Paid,100,2026-11-14,\n1004,Di,Paid,100,2026-11-14,");
    let sales = paypal(
        "2026-11-14,Cy,Express Checkout Payment,Completed,USD,100.00,S3,,WC-1003\n\
         2026-11-14,Ed,Express Checkout Payment,Completed,USD,9.00,S4,,INV-1004",
    );
    let chargeback = paypal("2026-12-18,Cy,Chargeback,Completed,USD,-100.00,B3,S3,WC-1003");
    check(&[&shop, &sales, &chargeback], "1003 0.00, 1004 100.00, INV-1004 9.00");
}

#[test]
fn a_ticket_under_the_payments_number_closes_both() {
    let shop = Shop::new();
    shop.import(&file(&format!("{STRIPE},Customer"), "ch_1,2026-11-14,100,0,usd,Paid,,Al"));
    let ticket = "INSERT INTO refund_tickets (id, order_key, customer, amount, currency, reason, status, earlier_status,
        requested_by, idempotency_key, created_at) VALUES ('t', 'ch_1', 'Al', '30', 'USD', '', 'CLOSED', 'PAID', '', '', 0)";
    shop.0.execute(ticket, []).unwrap();
    shop.import(&file(SHOP, "41,Al,Paid,100,2026-11-14,ch_1"));
    let expected = "41 0.00 (its payment has a refund ticket under the number ch_1), \
                    ch_1 0.00 (it is the payment of order 41)";
    assert_eq!(shop.summary(), expected);
}

#[test]
fn an_accounting_row_counts_by_its_type_and_its_name() {
    let invoices = file(BOOKS, "2026-11-22,Invoice,1005,Cy,60.00,Paid\n2026-11-22,Invoice,2001,Ann,90.00,Paid");
    for row in ["Vendor Credit,1005,Box Co,-25", "Bill,1005,Box Co,400", "Payment,1005,Cy,-60", "Payment,1005,Cy,9"] {
        check(&[&format!("{invoices}\n2026-11-25,{row},Paid")], "1005 60.00, 2001 90.00");
    }
    let later = |row: &str| file(BOOKS, &format!("2026-11-25,{row},Closed"));
    for (kind, number) in [("Credit Memo", "1005"), ("Refund", "1009")] {
        let held = format!("its customer has the credit note \"{number}\", which names no order");
        check(&[&invoices, &later(&format!("{kind},{number},Ann,-25"))], &format!("1005 60.00, 2001 0.00 ({held})"));
    }
    check(&[&invoices, &later("Credit Memo,1005,Cy,-25")], "1005 35.00, 2001 90.00");
    let held = "the credit note \"1005\" has its number, but another customer's name";
    check(&[&invoices, &later("Credit Memo,1005,Cyril,-25")], &format!("1005 0.00 ({held}), 2001 90.00"));
    check(
        &[&file("InvoiceNumber,ContactName,InvoiceDate,Total,InvoiceAmountDue", "I3,Bo,2026-11-14,80,60")],
        "I3 20.00",
    );
}

#[test]
fn an_authorization_is_no_sale() {
    let rows = "2026-11-14,Al,General Authorization,Completed,USD,100.00,AU1,,A1\n\
                2026-11-14,Bo,General Authorization,Completed,USD,100.00,AU2,,A2\n\
                2026-11-15,Bo,Express Checkout Payment,Completed,USD,60.00,S2,AU2,A2\n\
                2026-11-16,Al,Void of Authorization,Completed,USD,100.00,V1,AU1,A1";
    check(&[&paypal(rows)], "A2 60.00");

    let header = "Date,Name,Type,Status,Currency,Gross,Transaction ID,Reference Txn ID,Invoice Number,Balance Impact";
    let rows = "2026-11-14,Al,Order,Completed,USD,100.00,O1,,A1,Memo\n\
                2026-11-15,Bo,Express Checkout Payment,Completed,USD,60.00,S2,,A2,Credit";
    check(&[&file(header, rows)], "A2 60.00");
}

#[test]
fn amazons_goodwill_is_a_refund() {
    let range = "date/time,settlement id,type,order id,marketplace,product sales,other,total\n\
                 2026-12-14,9,Refund,111-1,amazon.com,0,-15.00,-15.00";
    check(&[&file(SHOP, "111-1,Al,Shipped,48.60,2026-11-14,"), range], "111-1 33.60");
}

#[test]
fn skipping_a_failed_attempt_keeps_the_payment() {
    let header = "id,Created date (UTC),Amount,Amount Refunded,Status,Customer Email,order_id (metadata)";
    let (paid, failed) = ("ch_1,2026-11-14,100,60,Paid,al,31", "ch_2,2026-11-13,100,0,Failed,al,31");
    for rows in [format!("{paid}\n{failed}"), format!("{failed}\n{paid}")] {
        let shop = Shop::new();
        shop.import(&file(SHOP, "31,Al,Paid,100,2026-11-14,"));
        assert!(shop.try_import(&file(header, &rows), &[(Setting::Status, "Failed=skip")]).imported);
        assert_eq!(shop.summary(), "31 40.00");
    }
}

#[test]
fn a_refund_or_a_dispute_counts_once_and_as_what_it_is() {
    let order = file(SHOP, "#1,Al,Paid,100,2026-11-14,ch_1");
    let balance = "id,Type,Source,Amount,Net,Created (UTC)\ntxn_1,refund,ch_1,-35.00,-35.00,2026-12-14 10:00";
    let itemized = "balance_transaction_id,created,gross,net,reporting_category,source_id,charge_id\n\
                    txn_1,2026-12-14 05:00:00,-35.00,-35.00,refund,re_1,ch_1";
    check(&[&order, balance, itemized], "#1 65.00");
    check(&[&order, balance, &balance.replace("txn_1", "txn_2")], "#1 30.00");

    let dispute =
        |status| format!("id,Dispute Created (UTC),Dispute Amount,Charge ID,Status\ndp_1,2026-12-14,100,ch_1,{status}");
    let lost = "#1 0.00 (a dispute was lost, and the customer's bank took its payment back)";
    check(&[&order, &dispute("under_review"), &dispute("lost")], lost);

    let payouts = "Transaction Date,Type,Order,Amount,Customer\n2026-12-14,chargeback,1,-100.00,";
    check(&[&order, payouts], "#1 0.00");
    check(&[&order, &format!("{payouts}\n2026-12-24,chargeback won,#1,100.00,")], "#1 100.00");
}

#[test]
fn a_file_that_raises_an_amount_says_so() {
    let shop = Shop::new();
    shop.import(&file(SHOP, "1,Al,Paid,100,2026-11-14,"));
    let notes = shop.try_import(&file(SHOP, "1,Al,Paid,150,2026-11-14,"), &[]).notes;
    assert!(notes[0].starts_with("Raised") && notes[0].ends_with("1 (from 100.00 to 150.00)."), "{notes:?}");
}
