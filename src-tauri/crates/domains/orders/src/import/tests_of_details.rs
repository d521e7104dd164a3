//! Shops' usual exports, with their real headers, as whole orders.

use super::Setting;
use super::tests_across_files::{Shop, file};
use crate::balance::Balance;
use crate::{Order, export, money, store};

const SHOPIFY: &str = "Name,Email,Financial Status,Paid at,Fulfillment Status,Currency,Subtotal,Shipping,Taxes,Total,\
    Discount Amount,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Billing Name,Billing Street,\
    Billing Zip,Shipping Name,Shipping Address1,Shipping City,Shipping Zip,Shipping Country,Shipping Phone,Notes,\
    Refunded Amount,Outstanding Balance,Id,Lineitem discount
#1001,ann@example.test,paid,,fulfilled,USD,45.00,5.00,4.50,54.50,5.00,2026-10-27 09:00:00 -0400,3,Mug,10.00,M1,Ann Lee,\
    9 Oak Rd,'02110,Ann Lee,1 High St,Boston,'02118,US,+1 617 555 0100,Ring twice,0.00,0.00,55,0.00
#1001,ann@example.test,,,,,,,,,,2026-10-27 09:00:00 -0400,1,Lid,20.00,L1,,,,,,,,,,,,,,0.00
#1002,bo@example.test,pending,,unfulfilled,USD,9.00,0,0,9.00,0,2026-10-28 09:00:00 -0400,1,Cup,9.00,,Bo,,,,,,,,,,0,9,56,0";
const ITEMS: &str = "Order No,Customer,Status,Order Total,Date,Product,SKU,Quantity,Unit price";

fn order(shop: &Shop, number: &str) -> Order {
    store::get(&shop.0, number).unwrap()
}

/// The order on one line. Each item has its id, its quantity, how many are refunded, and what the rest cost.
fn whole(order: &Order) -> String {
    let (details, balance) = (&order.details, Balance::of(order, &[]));
    let items = details.items.iter().zip(&balance.lines).map(|(item, line)| {
        let rest = line.paid_for_rest.map_or("?".to_owned(), |sum| format!("{sum:.2}"));
        format!("{}: {}-{} {} {rest}", item.line_id, item.quantity, line.refunded_quantity, item.name)
    });
    let head = format!("{} {} {}", order.customer, order.status, money(order.amount, order.currency.as_deref()));
    let contact = [&details.email, &details.phone, &details.address, &details.tracking].into_iter().flatten().cloned();
    Vec::from_iter([head.trim().to_owned()].into_iter().chain(contact).chain(items)).join(" | ")
}

/// Imports with no option, twice, and then Salver's own export into an empty shop.
#[track_caller]
fn check(bytes: impl AsRef<[u8]>, recognised: &str, number: &str, expected: &str) -> Shop {
    let shop = Shop::new();
    let report = shop.import_bytes(bytes.as_ref(), &[]);
    assert!(report.imported, "{:?}", report.problems);
    assert_eq!(report.recognised.unwrap_or_default(), recognised);
    assert_eq!(whole(&order(&shop, number)), expected);
    assert_eq!(shop.import_bytes(bytes.as_ref(), &[]).updated, 0);

    let all = |shop: &Shop| store::all(&shop.0);
    let (exported, copy) = (export::to_csv(all(&shop), Default::default()).unwrap(), Shop::new());
    assert!(copy.import_bytes(&exported, &[]).imported);
    assert_eq!(all(&copy), all(&shop));
    assert_eq!(shop.import_bytes(&exported, &[]).updated, 0);
    shop
}

#[test]
fn shopify() {
    let expected = "Ann Lee SHIPPED 54.50 USD | ann@example.test | +1 617 555 0100 | 1 High St, Boston, 02118, US | \
                    1: 3-0 Mug 29.70 | 2: 1-0 Lid 19.80";
    let shop = check(SHOPIFY, "Shopify's orders", "1001", expected);
    let other = order(&shop, "1001").details.other;
    assert_eq!((&*other["Notes"], &*other["Billing address"]), ("Ring twice", "9 Oak Rd, 02110"));
    assert_eq!(shop.summary(), "#1001 54.50, #1002 0.00");

    let moved = Vec::from_iter(SHOPIFY.lines().map(|line| format!("x,{line}"))).join("\n");
    check(moved, "Shopify's orders", "1001", expected);

    shop.import("Order No,Customer,Status,Amount,Date,Country\n1001,Ann Lee,Shipped,54.50,2026-10-27,US");
    assert_eq!(
        (whole(&order(&shop, "#1001")).as_str(), shop.summary().as_str()),
        (expected, "#1001 54.50, #1002 0.00")
    );
}

#[test]
fn shopifys_lines_bear_only_their_own_tax_and_discounts() {
    let header = "Name,Financial Status,Currency,Billing Name,Created at,Subtotal,Shipping,Taxes,Total,Discount Amount,\
        Tax 1 Name,Lineitem quantity,Lineitem name,Lineitem price,Lineitem taxable";
    // Subtotal, shipping, taxes, total, discount and the tax's name; whether B is taxed; what A and B are worth.
    let cases = [
        ("100,10,0,100,10,", true, "60.00", "40.00"),
        ("90,10,0,100,10,", true, "54.00", "36.00"),
        ("90,10,0,90,20,", true, "54.00", "36.00"),
        ("100,0,12,112,0,", false, "72.00", "40.00"),
        ("100,0,10,100,0,VAT 20%", false, "60.00", "40.00"),
        ("100,10,22,132,0,VAT 20%", true, "72.00", "48.00"),
        ("100,10,20,130,0,VAT 20%", true, "72.00", "48.00"),
        ("100,10,14,124,0,VAT 20%", false, "72.00", "40.00"),
    ];
    for (sums, is_taxed, a, b) in cases {
        let rows = format!("#1,paid,USD,Al,2026-11-03,{sums},1,A,60,true\n#1,,,,2026-11-03,,,,,,,1,B,40,{is_taxed}");
        let total = sums.split(',').nth(3).unwrap();
        let expected = format!("Al PAID {total}.00 USD | 1: 1-0 A {a} | 2: 1-0 B {b}");
        check(file(header, &rows), "Shopify's orders", "1", &expected);
    }
}

#[test]
fn shopifys_lines_bear_the_rates_that_the_sums_show() {
    let header = "Name,Financial Status,Currency,Billing Name,Created at,Subtotal,Shipping,Taxes,Total,Tax 1 Name,\
        Tax 1 Value,Tax 2 Name,Tax 2 Value,Lineitem quantity,Lineitem name,Lineitem price,Lineitem taxable";
    // The sums and the taxes, the prices of A and B, and what they are worth.
    let cases = [
        ("100,0,14.20,114.20,MwSt 19%,11.40,MwSt 7%,2.80", [60, 40], ["71.40", "42.80"]),
        ("100,0,11.80,111.80,MwSt 19%,7.60,MwSt 7%,4.20", [60, 40], ["64.20", "47.60"]),
        // Shipping at the full rate, and at each line's own.
        ("100,10,16.10,126.10,MwSt 19%,13.30,MwSt 7%,2.80", [60, 40], ["71.40", "42.80"]),
        ("100,10,15.62,125.62,MwSt 19%,12.54,MwSt 7%,3.08", [60, 40], ["71.40", "42.80"]),
        ("100,0,8.50,108.50,NY State Tax 4%,4.00,New York City Tax 4.5%,4.50", [60, 40], ["65.10", "43.40"]),
        ("100,0,6.90,106.90,NY State Tax 4%,2.40,New York City Tax 4.5%,4.50", [60, 40], ["65.10", "41.80"]),
        ("100,0,8.00,108.00,VAT 20%,8.00,,", [60, 40], ["60.00", "48.00"]),
        // The full rate may be on the shipping alone, or on lines that cost as much.
        ("100,10,8.90,118.90,MwSt 19%,1.90,MwSt 7%,7.00", [10, 90], ["?", "?"]),
        ("100,100,26.00,226.00,MwSt 19%,19.00,MwSt 7%,7.00", [60, 40], ["?", "?"]),
        // Prices that include the tax.
        ("100,0,12.20,100.00,MwSt 19%,9.58,MwSt 7%,2.62", [60, 40], ["60.00", "40.00"]),
        // Either line may have either rate; no lines explain the tax; duties are in the total.
        ("100,0,13.00,113.00,MwSt 19%,9.50,MwSt 7%,3.50", [50, 50], ["?", "?"]),
        ("100,0,9.00,109.00,VAT 20%,9.00,,", [60, 40], ["?", "?"]),
        ("100,0,14.20,119.20,MwSt 19%,11.40,MwSt 7%,2.80", [60, 40], ["?", "?"]),
    ];
    for (sums, [price_a, price_b], [a, b]) in cases {
        let rows =
            format!("#1,paid,EUR,Al,2026-11-03,{sums},1,A,{price_a},true\n#1,,,,2026-11-03,,,,,,,,,1,B,{price_b},true");
        let total = sums.split(',').nth(3).unwrap();
        let expected = format!("Al PAID {total} EUR | 1: 1-0 A {a} | 2: 1-0 B {b}");
        check(file(header, &rows), "Shopify's orders", "1", &expected);
    }
}

#[test]
fn an_amazon_item_with_no_price_is_not_taken_for_free() {
    let header = "amazon-order-id,purchase-date,order-status,item-status,product-name,quantity,currency,item-price";
    let report = |second: &str| {
        file(header, &format!("1-1,2026-11-14,Shipped,Shipped,Mug,1,USD,10.00\n1-1,2026-11-14,Shipped,{second}"))
    };
    let problems = Shop::new().import_bytes(report("Shipped,Tea,2,USD,").as_bytes(), &[]).problems;
    assert_eq!(Vec::from_iter(problems.iter().map(|it| (it.row, it.message.contains("no price")))), [(Some(3), true)]);
    for second in ["Cancelled,Tea,2,,", "Unshipped,Tea,0,,", "Shipped,Tea,2,USD,0"] {
        let shop = Shop::new();
        assert!(shop.import_bytes(report(second).as_bytes(), &[]).imported, "{second}");
        assert_eq!(shop.summary(), "1-1 10.00");
    }
}

#[test]
fn shopifys_test_orders_are_no_sales() {
    let header = "Name,Financial Status,Billing Name,Created at,Total,Payment Method,Lineitem quantity,Lineitem name";
    let rows = "#1,paid,Al,2026-11-03,9.00,(for testing) Bogus Gateway,1,A\n#1,,,2026-11-03,,,1,B\n\
                #2,paid,Bo,2026-11-03,5.00,Shopify Payments,1,A";
    let shop = check(file(header, rows), "Shopify's orders", "2", "Bo PAID 5.00 | 1: 1-0 A 5.00");
    assert_eq!(shop.summary(), "#2 5.00");
}

#[test]
fn woocommerce() {
    let header = "Order Number,Order Status,Order Date,First Name (Billing),Last Name (Billing),Email (Billing),\
        Address 1&2 (Shipping),City (Shipping),Postcode (Shipping),Cart Discount Amount,Order Shipping Amount,\
        Order Refund Amount,Order Total Amount,Order Total Tax Amount,SKU,Item #,Item Name,Quantity (- Refund),Item Cost";
    let rows = |refunded, mugs| {
        let start =
            format!("812,Completed,2026-11-04 10:00,Ida,Moen,ida@example.test,1 Vei,Oslo,0150,5,4,{refunded},49,0");
        file(header, &format!("{start},M1,1,Mug,{mugs},9\n{start},L1,2,Lid,1,18"))
    };
    let start = "Ida Moen SHIPPED 49.00 | ida@example.test | 1 Vei, Oslo, 0150";
    let shop =
        check(rows(0, 3), "WooCommerce's orders", "812", &format!("{start} | 1: 3-0 Mug 27.00 | 2: 1-0 Lid 18.00"));
    shop.import_bytes(rows(9, 2).as_bytes(), &[]);
    assert_eq!(whole(&order(&shop, "812")), format!("{start} | 1: 3-1 Mug 18.00 | 2: 1-0 Lid 18.00"));

    let wide = "Order Number,Order Status,Order Date,Full Name (Billing),Order Total Amount,Item Name #1,Quantity #1,\
        Item Cost #1,Item Name #2,Quantity #2,Item Cost #2\n7,Processing,2026-11-04,Al,8,Mug,2,3,Lid,1,2";
    check(wide, "WooCommerce's orders", "7", "Al PAID 8.00 | 1: 2-0 Mug 6.00 | 2: 1-0 Lid 2.00");
    let analytics = "Date,Order #,Status,Customer,Customer type,Product(s),Items sold,Coupon(s),Net sales\n\
        2026-11-04 10:00:00,8,completed,Al,new,\"2× Scarf, red, 1× Hat\",3,,55";
    let name = "WooCommerce's analytics, whose amounts leave out shipping and tax";
    check(analytics, name, "8", "Al SHIPPED 55.00 | 1: 2-0 Scarf, red ? | 2: 1-0 Hat ?");
}

#[test]
fn webtoffee_packs_items_and_refunds_into_cells() {
    let export = "order_id,order_number,order_date,status,shipping_total,tax_total,discount_total,order_total,order_key,\
        order_currency,billing_first_name,billing_last_name,billing_email,refund_items,line_item_1,line_item_2\n\
        9,9,2026-11-04 10:00:00,completed,4,4.50,3.00,53.50,wc_order_x,EUR,Ida,Moen,ida@example.test,\
        amount:9.90|reason:Chipped; sorry|date:2026-11-06 09:00:00;amount:4|reason:|date:2026-11-05 09:00:00,\
        name:Mug | Blue|product_id:7|sku:M1|quantity:3|total:27.00|sub_total:30.00|tax:2.70|refunded:9.00,\
        name:Lid|product_id:8|sku:|quantity:1|total:18.00|sub_total:18.00|tax:1.80";
    let expected = "Ida Moen SHIPPED 53.50 EUR | ida@example.test | 1: 3-1 Mug | Blue 19.80 | 2: 1-0 Lid 19.80";
    let shop = check(export, "WooCommerce's orders", "9", expected);
    assert_eq!(shop.summary(), "9 39.60");
    let (header, row) = export.split_once('\n').unwrap();
    let row_for_each = format!("{header},item_name,item_quantity\n{row},Mug | Blue,3\n{row},Lid,1");
    assert_eq!(check(row_for_each, "WooCommerce's orders", "9", expected).summary(), "9 39.60");
    assert_eq!(shop.import_bytes(export.as_bytes(), &[]).columns_left_out, ["order_key"]);
    assert!(!shop.import_bytes(export.replace("amount:4", "amount:four").as_bytes(), &[]).imported);
}

#[test]
fn stripe_keeps_no_card() {
    let payments = "id,Created date (UTC),Amount,Amount Refunded,Currency,Captured,Description,Status,Customer Email,\
        Card Last4,Card Fingerprint,Invoice Number,note (metadata),order_id (metadata)\n\
        ch_1,2026-11-02 09:15:00,12.500,0.000,kwd,true,Lamp,Paid,ida@example.test,4242,Xt5E,I-1,card 4242 4242 4242 4242,\n\
        ch_2,2026-11-02 09:10:00,12.500,0.000,kwd,false,Lamp,Failed,ida@example.test,4242,Xt5E,,,7\n\
        ,2026-11-02 09:10:00,12.500,,kwd,,,requires_payment_method,,,,,,";
    let shop = check(payments, "Stripe's payments", "ch_1", "ida@example.test PAID 12.500 KWD | ida@example.test");
    assert_eq!(Vec::from_iter(order(&shop, "ch_1").details.other.into_keys()), ["Description", "Invoice Number", "id"]);
    let left_out = shop.import_bytes(payments.as_bytes(), &[]).columns_left_out;
    assert_eq!(left_out, ["Card Last4", "Card Fingerprint", "note (metadata)"]);
}

#[test]
fn paypal() {
    let activity = "Date,Time,TimeZone,Name,Type,Status,Currency,Gross,Fee,Net,From Email Address,Transaction ID,\
        Item Title,Shipping and Handling Amount,Reference Txn ID,Invoice Number,Quantity,Balance,Address Line 1,Town/City,\
        Zip/Postal Code,Balance Impact\n\
        11/14/2026,10:00:00,PST,Al,Express Checkout Payment,Completed,USD,25.00,-1,24,al@example.test,5TY1,Mug,5.00,,,2,9,\
        1 Elm St,Reno,89501,Credit\n\
        11/15/2026,10:00:00,PST,,General Card Deposit,Completed,USD,7.00,0,7,,5TY2,,,,,,16,,,,Credit";
    let expected = "Al PAID 25.00 USD | al@example.test | 1 Elm St, Reno, 89501 | 1: 2-0 Mug 20.00";
    assert_eq!(check(activity, "PayPal's activity", "5TY1", expected).summary(), "5TY1 25.00");
}

#[test]
fn amazon() {
    let report = "order-id,order-item-id,purchase-date,buyer-email,buyer-name,sku,product-name,quantity-purchased,\
        currency,item-price,item-tax,shipping-price,shipping-tax,ship-address-1,ship-city,ship-postal-code\n\
        111-1,1,2026-11-14T10:00:00+00:00,x@example.test,Al,A,Mug,3,USD,10.00,0.80,5.00,0.40,1 Elm St,Reno,89501\n\
        111-1,2,2026-11-14T10:00:00+00:00,x@example.test,Al,B,Tea,1,USD,6.00,,1.00,0.00,1 Elm St,Reno,89501";
    let expected = "Al PAID 23.20 USD | x@example.test | 1 Elm St, Reno, 89501 | 1: 3-0 Mug 10.80 | 2: 1-0 Tea 6.00";
    check(report.replace(',', "\t"), "Amazon's orders", "111-1", expected);
}

#[test]
fn etsy() {
    let orders = "Sale Date,Order ID,Buyer User ID,Full Name,First Name,Last Name,Date Shipped,Street 1,Ship City,\
        Ship Zipcode,Currency,Order Value,Discount Amount,Shipping Discount,Shipping,Sales Tax,Order Total,Status,\
        Adjusted Order Total,Buyer,SKU\n03/04/26,35,u1,Jo Doe,Jo,Doe,03/05/26,1 Elm St,Reno,89501,USD,50,10,0,5,0,45,,0,jo,A";
    let start = "Jo Doe SHIPPED 45.00 USD | 1 Elm St, Reno, 89501";
    let shop = check(orders, "Etsy's orders", "35", start);
    assert!(salver_core::clock::rfc3339(order(&shop, "35").created_at).starts_with("2026-03-04"));
    let items = "Sale Date,Item Name,Buyer,Quantity,Price,Discount Amount,Shipping Discount,Order Shipping,\
        Order Sales Tax,Item Total,Currency,Transaction ID,Date Shipped,Ship Name,Ship Address1,Ship City,Ship Zipcode,\
        Order ID\n03/04/26,Mug,jo,2,15.00,10,0,5,0,30,USD,1,03/05/26,Jo Doe,1 Elm St,Reno,89501,35\n\
        03/04/26,Soap,jo,1,20.00,0,0,0,0,20,USD,2,03/05/26,Jo Doe,1 Elm St,Reno,89501,35";
    check(items, "Etsy's order items", "35", &format!("{start} | 1: 2-0 Mug 24.00 | 2: 1-0 Soap 16.00"));

    let british =
        items.replace("Date Shipped", "Date Posted").replace("Shipping", "Delivery").replace("Ship ", "Delivery ");
    let expected = "Jo O'Doe SHIPPED 45.00 USD | 1 Elm St, Reno, 89501 | 1: 2-0 Mug 24.00 | 2: 1-0 Soap 16.00";
    check(british.replace("Doe", "O&#39;Doe"), "Etsy's order items", "35", expected);
}

#[test]
fn taobao() {
    let report = "订单编号,买家会员名,买家支付宝账号,买家应付货款,买家应付邮费,总金额,买家实际支付金额,订单状态,收货人姓名,收货地址 ,\
        联系手机,订单创建时间,宝贝标题 ,宝贝种类 ,物流单号 ,宝贝总数量,退款金额\n\
        \"=\"\"2026102700000000001\"\"\",tb_zhang,z@example.test,90.00,10.00,100.00,70.00,交易成功,张伟,上海市 南京路1号(200001),\
        '13800000000,2026-10-27 09:00:00,茶杯,1,No:SF1,3,30.00";
    let expected = "tb_zhang SHIPPED 100.00 CNY | 13800000000 | 上海市 南京路1号(200001) | No:SF1 | 1: 3-0 茶杯 90.00";
    let shop = check(encoding_rs::GB18030.encode(report).0, "Taobao's orders", "2026102700000000001", expected);
    assert_eq!(shop.summary(), "2026102700000000001 70.00");
}

#[test]
fn taobaos_items_each_have_a_status() {
    let header = "子订单编号,主订单编号,商品标题,商品价格,购买数量,订单状态,买家应付货款,买家实际支付金额,退款状态,退款金额,订单创建时间";
    let rows = [
        "11,1,茶杯,15.00,2,交易关闭,30.00,0.00,退款成功,30.00",
        "12,1,茶壶,60.00,1,交易成功,60.00,60.00,没有申请退款,无退款申请",
        "2,2,茶壶,60.00,1,交易成功,60.00,55.00,退款成功,5.00",
        "31,3,茶杯,15.00,1,交易成功,15.00,15.00,卖家拒绝退款,无退款申请",
        "32,3,茶壶,60.00,1,交易成功,60.00,60.00,买家已经退货，等待卖家确认收货,无退款申请",
    ];
    let report = file(header, &rows.map(|row| format!("{row},2026-10-27 09:00:00")).join("\n"));
    let shop = check(report, "Taobao's order items", "1", "SHIPPED 90.00 CNY | 1: 2-2 茶杯 0.00 | 2: 1-0 茶壶 60.00");
    assert_eq!(shop.summary(), "1 60.00, 2 55.00, 3 0.00");
}

#[test]
fn invoice_lines_and_their_returns() {
    let lines = "InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country\n\
        700001,M1,MUG,6,12/13/2010 8:26,2.55,11,France\n700001,L1,LID,2,12/13/2010 8:27,1.00,11,France\n\
        700001,M1,MUG,2,12/13/2010 8:27,2.55,11,France\nC700005,M1,MUG,-3,12/14/2010 9:41,2.55,11,France";
    let expected = "11 PAID 22.40 | France | 1: 8-3 MUG 12.75 | 2: 2-0 LID 2.00";
    assert_eq!(check(lines, "a list of invoice lines", "700001", expected).summary(), "700001 14.75");
}

#[test]
fn a_line_keeps_its_id_and_no_other_product_gets_it() {
    let shop = Shop::new();
    let ids = |products: &[&str]| {
        let rows = Vec::from_iter(products.iter().map(|product| format!("A1,Al,Paid,30,2026-10-02,{product},1,10")));
        shop.import(&file(ITEMS, &rows.join("\n")));
        Vec::from_iter(order(&shop, "A1").details.items.into_iter().map(|item| item.line_id)).join(" ")
    };
    assert_eq!(ids(&["Mug,M", "Lid,L", "Cup,"]), "1 2 3");
    assert_eq!(ids(&["Cup,C", "Mug (blue),M", "Lid,L"]), "3 1 2");
    assert_eq!(ids(&["Lid,L"]), "2");
    assert_eq!(ids(&["Pan,P", "Lid,L"]), "4 2");
    assert_eq!(ids(&["Cup,C", "Lid,L2", "Mug,M"]), "3 5 1");
}

#[test]
fn a_choice_is_remembered_for_files_with_the_same_headers() {
    let shop = Shop::new();
    let import = |row: &str, settings: &[(Setting, &str)]| {
        let text = file("Order No,Customer,Status,Amount,Date", row);
        shop.import_bytes(&encoding_rs::WINDOWS_1252.encode(&text).0, settings)
    };
    let choices = [
        (Setting::Encoding, "windows-1252"),
        (Setting::Status, "Done=SHIPPED"),
        (Setting::DateFormat, "dmy"),
        (Setting::Refunds, "replace"),
    ];
    assert!(import("1,Zoë,Done,5,03/04/2026", &choices).imported);
    let report = import("2,Zoë,Done,5,04/05/2026", &[]);
    assert_eq!(report.remembered, ["encoding windows-1252", "status Done=SHIPPED", "date-format dmy"]);
    assert_eq!(whole(&order(&shop, "2")), "Zoë SHIPPED 5.00");

    assert!(import("3,Al,Done,5,04/25/2026", &[(Setting::Status, "done=PAID")]).imported);
    assert!(import("4,Al,Done,5,2026-04-05", &[]).imported);
    assert_eq!(whole(&order(&shop, "4")), "Al PAID 5.00");
    assert!(!shop.import_bytes(b"Order No,Customer,Status,Total,Date\n5,Al,Done,5,2026-04-05", &[]).imported);
    assert!(!import("5,Al,Done,5,2026-04-05", &[(Setting::Remembered, "forget")]).imported);
}
