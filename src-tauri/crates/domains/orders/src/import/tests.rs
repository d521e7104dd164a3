use super::*;
use crate::money;

const HEADER: &str = "Order No,Customer,Status,Amount,Date\n";
const CLEAN: &str = "A1|张伟|PAID|1299.00|2026-10-27T00:00:00Z";

/// One line for each order, or for each problem with the options that it offers.
fn outcome(file: impl AsRef<[u8]>, settings: &[(Setting, &str)]) -> String {
    let settings: Vec<_> = settings.iter().map(|(setting, value)| (*setting, (*value).to_owned())).collect();
    let now = "2026-12-25T12:00Z".parse::<jiff::Timestamp>().unwrap().to_zoned_datetime(TimeZone::UTC);
    let (file, report) = read(file.as_ref().to_vec(), &settings, Earlier::default(), &now).unwrap();
    let problem = |Problem { row, message, picker }: Problem| {
        let values: Vec<_> = picker.into_iter().flat_map(|picker| picker.choices).map(|choice| choice.value).collect();
        format!("row {}: {message} {values:?}", row.unwrap_or(0))
    };
    let order = |Listed { order_no, customer, status, amount, currency, created_at, .. }| {
        let (amount, at) =
            (money(amount.unwrap_or_default(), currency.as_deref()), created_at.map(salver_core::clock::rfc3339));
        format!("{order_no}|{}|{status}|{amount}|{}", customer.unwrap_or_default(), at.unwrap_or_default())
    };
    let refund = |MovementRow { movement, .. }: &MovementRow| {
        format!("{}||refund|{:.2}", movement.order_key.to_uppercase(), movement.amount)
    };
    let lines: Vec<_> = match file {
        Some(file) => file.orders().map(order).chain(file.movements.iter().map(refund)).collect(),
        None => report.problems.into_iter().map(problem).collect(),
    };
    lines.join("\n")
}

#[test]
fn a_file_as_people_save_it_reads_as_the_clean_one() {
    let row = "A1,张伟,PAID,1299.00,2026-10-27";
    let files = [
        format!("{HEADER}{row}"),
        format!("\u{feff}{HEADER}{row}\n").replace('\n', "\r\n"),
        format!("{HEADER}{row}\n").replace('\n', "\r"),
        format!("{HEADER}{row}").replace(',', "\t"),
        format!("sep=;\n{HEADER}{row}").replace(',', ";"),
        format!("Orders, October\nExported by the shop,,,,\n\n{HEADER},,,,\n{row}\n\nTotal,,,1299.00,\n"),
        format!("{HEADER}{row},\n"),
        "Status,Amount,Customer,Date,Order No\nPAID,1299.00,张伟,2026-10-27,A1\n,1299.00,,,Total".to_owned(),
        format!("{HEADER}{row}\n{HEADER}{row}\n"),
        format!("{HEADER} A1 , 张伟 , paid ,\"1,299.00\", 27 Oct 2026 "),
        format!("{HEADER}\"=\"\"A1\"\"\",张伟,Paid,1299.00,10/27/2026"),
        "Date;Amount;Status;Customer;Order #\n27.10.2026;1.299,00;bezahlt;张伟;A1".to_owned(),
        "订单号,客户,状态,金额,下单时间\nA1,张伟,已支付,１２９９.００,2026年10月27日".to_owned(),
    ];
    for file in files {
        assert_eq!(outcome(&file, &[]), CLEAN, "{file:?}");
    }
    let utf16 = format!("\u{feff}{HEADER}{row}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(outcome(utf16, &[]), CLEAN);
}

#[test]
fn amounts_keep_their_value_and_currency() {
    let cases = [
        ("$1,299.00", "1299.00"),
        ("1 299,00 €", "1299.00 EUR"),
        ("CHF 1'299.50", "1299.50 CHF"),
        ("₹1,29,900.00", "129900.00 INR"),
        ("7.10E+00", "7.1"),
        ("1,29905e3", "1299.05"),
        ("0,125", "0.125"),
        ("19.989999999999998", "19.99"),
    ];
    for (written, amount) in cases {
        let found = outcome(format!("{HEADER}A1,Ann,PAID,\"{written}\",2026-10-27"), &[]);
        assert_eq!(found.split('|').nth(3), Some(amount), "{found}");
    }
}

#[test]
fn dates_keep_their_instant() {
    let cases = [
        ("2026-10-27T14:30:00+08:00", "2026-10-27T06:30:00Z"),
        ("2026-10-27 14:30:00 -0500", "2026-10-27T19:30:00Z"),
        ("Oct 27, 2026 2:30 PM", "2026-10-27T14:30:00Z"),
        ("27-Oct-26", "2026-10-27T00:00:00Z"),
        ("27/10/26", "2026-10-27T00:00:00Z"),
        ("03.04.2026", "2026-04-03T00:00:00Z"),
        ("20261027", "2026-10-27T00:00:00Z"),
        ("46322", "2026-10-27T00:00:00Z"),
        ("46322 14:30:00", "2026-10-27T14:30:00Z"),
    ];
    for (written, instant) in cases {
        let found = outcome(format!("{HEADER}A1,Ann,PAID,1.00,\"{written}\""), &[]);
        assert_eq!(found.split('|').nth(4), Some(instant), "{found}");
    }
}

#[test]
fn what_is_ambiguous_names_its_row_and_is_settled_by_an_option() {
    let of = |rows: &str| format!("{HEADER}{rows}").into_bytes();
    let gbk = encoding_rs::GB18030.encode(&format!("{HEADER}A1,张伟,PAID,1299.00,2026-10-27")).0.into_owned();
    let two_amounts = "Order No,Customer,Status,Total,Amount,Date\nA1,张伟,PAID,1.00,1299.00,2026-10-27".into();
    let items = of("A1,张伟,PAID,1000.00,2026-10-27\nA1,张伟,PAID,299.00,2026-10-27");
    let cases = [
        (gbk, 2, Setting::Encoding, "gb18030", CLEAN),
        (of("A1,张伟,Completed,1299.00,2026-10-27"), 2, Setting::Status, "Completed=PAID", CLEAN),
        (two_amounts, 1, Setting::Column, "amount=Amount", CLEAN),
        (items, 3, Setting::Repeats, "sum", CLEAN),
        (of("A1,Bo,PAID,\"1,299\",2026-10-27"), 2, Setting::Decimal, "point", "A1|Bo|PAID|1299|2026-10-27T00:00:00Z"),
        (of("\nA1,Bo,PAID,1,03/04/2026"), 3, Setting::DateFormat, "mdy", "A1|Bo|PAID|1|2026-03-04T00:00:00Z"),
    ];
    for (file, row, setting, value, settled) in cases {
        let asked = outcome(&file, &[]);
        assert!(asked.starts_with(&format!("row {row}: ")) && asked.contains(&format!("{value:?}")), "{asked}");
        assert_eq!(outcome(&file, &[(setting, value)]), settled);
    }
}

#[test]
fn a_header_can_name_the_unit_and_the_zone() {
    let file = "Order No,Customer,Status,Amount (cents),Created (UTC+8)\nA1,张伟,PAID,129900,2026-10-27 08:00";
    assert_eq!(outcome(file, &[]), CLEAN);
    let file = "Order No,Customer,Status,Amount,Currency,Date\nA1,Bo,PAID,$9.00,EUR,2026-10-27";
    assert!(outcome(file, &[]).starts_with("row 2: The amount is in $, but the currency is EUR."));
}

#[test]
fn one_plain_row_settles_the_others() {
    let found = outcome(format!("{HEADER}A1,Bo,PAID,\"1,299\",03/04/2026\nA2,Bo,PAID,5.50,27/04/2026"), &[]);
    assert_eq!(found, "A1|Bo|PAID|1299|2026-04-03T00:00:00Z\nA2|Bo|PAID|5.50|2026-04-27T00:00:00Z");
}

#[test]
fn a_fault_names_its_row_and_cause() {
    let cases = [
        ("A1,Bo,PAID,1,299.00,2026-10-27", "row 2: It has 6 cells"),
        (",Bo,PAID,1.00,2026-10-27", "row 2: It has no order number"),
        ("2.0261E+17,Bo,PAID,1.00,2026-10-27", "row 2: \"2.0261E+17\" is not a whole order number"),
        ("A1,Bo,PAID,,2026-10-27", "row 2: Order \"A1\" has no amount"),
        ("A1,Bo,PAID,1.00,2026-02-30", "row 2: \"2026-02-30\" is not a date"),
        ("A1,\"Bo,PAID,1.00,2026-10-27\nA2,Al,PAID,1.00,2026-10-27", "row 2: A quotation mark opens here"),
        ("A1,Bo,PAID,1.00,27/10/2026\nA2,Al,PAID,1.00,10/28/2026", "row 3: \"10/28/2026\" is written month first"),
        (
            "A1,\"Bo,PAID,1.00,2026-10-27\nA2,Al 12\",PAID,9.00,2026-10-27",
            "row 2: A quotation mark opens here and takes",
        ),
        (
            "A1,\"Bo,PAID,1.00,2026-10-27\nA2,Al,PAID,\"1,299.00\",2026-10-27",
            "row 2: A quotation mark opens here and takes",
        ),
        ("A1,\"Bo,12\" PAID,1.00,2026-10-27", "row 2: A quotation mark opens here and takes"),
        ("A1,Bo,PAID,1.30E+03,2026-10-27", "row 2: \"1.30E+03\" does not show its cents"),
        (
            "A1,\"Bo\tPAID\t1.00\t2026-10-27\nA2\tAl\t12\",PAID,9.00,2026-10-27",
            "row 2: One of its cells holds whole rows",
        ),
        ("", "row 0: The file has no orders"),
    ];
    for (rows, fault) in cases {
        let found = outcome(format!("{HEADER}{rows}"), &[]);
        assert!(found.starts_with(fault), "{found}");
    }
}

#[test]
fn a_shopify_export_gives_one_order_for_its_line_items() {
    let file = "Name,Email,Financial Status,Fulfillment Status,Currency,Subtotal,Total,Created at,Lineitem name,Billing Name\n\
                #1001,a@example.test,paid,fulfilled,USD,20.00,25.00,2026-10-27 09:00:00 -0400,Mug,Ann Lee\n\
                #1001,a@example.test,,,,,,2026-10-27 09:00:00 -0400,Lid,\n";
    assert_eq!(outcome(file, &[]), "#1001|Ann Lee|SHIPPED|25.00 USD|2026-10-27T13:00:00Z");
}

#[test]
fn a_quotation_mark_joins_cells_only_where_it_quotes_them() {
    let amounts = |separator: &str, notes: [&str; 3]| {
        let row = |(n, note)| format!("A{n}|{note}|{n}.00|Bo|PAID|2026-10-27|{note}\n");
        let rows: String = (1..).zip(notes).map(row).collect();
        let found =
            outcome(format!("Order No|Item|Amount|Customer|Status|Date|Note\n{rows}").replace('|', separator), &[]);
        found.lines().map(|line| line.split('|').nth(3).unwrap_or(line)).collect::<Vec<_>>().join(" ")
    };
    let plain = [["\"Best mug", "Towel", "12\" pan"], ["\"Best mug", "Towel", "Pan 12\""], ["Mug", "Towel", "\"Pan"]];
    for notes in plain {
        assert_eq!(amounts("\t", notes), "1.00 2.00 3.00", "{notes:?}");
    }
    for separator in ["\t", ",", ";"] {
        let quoted = ["\"1 High St| Flat 2|\nLeeds| UK\"", "\"A|B\" ", "\"12\"\" pan\n\nblack\""];
        assert_eq!(amounts(separator, quoted), "1.00 2.00 3.00", "{separator:?}");
    }
}

#[test]
fn a_column_can_name_the_zone() {
    let file = |zone: &str| {
        format!("Order No,Customer,Status,Amount,Date,Time,TimeZone\nA1,Bo,PAID,1,30/06/2026,21:30:00,{zone}")
    };
    let cases = [
        ("PDT", "2026-07-01T04:30:00Z"),
        ("AEST", "2026-06-30T11:30:00Z"),
        ("GMT+02:00", "2026-06-30T19:30:00Z"),
        ("America/New_York", "2026-07-01T01:30:00Z"),
        ("", "2026-06-30T21:30:00Z"),
    ];
    for (zone, instant) in cases {
        assert_eq!(outcome(file(zone), &[]), format!("A1|Bo|PAID|1|{instant}"));
    }
    assert!(outcome(file("IST"), &[]).starts_with(r#"row 2: "IST" stands for several time zones. ["IST=+05:30""#));
    assert_eq!(outcome(file("IST"), &[(Setting::Zone, "IST=+05:30")]), "A1|Bo|PAID|1|2026-06-30T16:00:00Z");
}

#[test]
fn a_negative_row_is_a_refund_unless_it_is_summed_as_a_discount() {
    let file = |date: &str| format!("{HEADER}A1,Bo,PAID,(12.50),{date}\nA1,Bo,PAID,50.00,2026-10-27");
    let (sum, refunded) = ([(Setting::Repeats, "sum")], "A1|Bo|PAID|50.00|2026-10-27T00:00:00Z\nA1||refund|12.50");
    assert_eq!(outcome(file("2026-10-27"), &[]), refunded);
    assert_eq!(outcome(file("2026-10-29"), &sum), refunded);
    assert_eq!(outcome(file("2026-10-27"), &sum), "A1|Bo|PAID|37.50|2026-10-27T00:00:00Z");
    assert!(outcome(file("2026-10-27").replace("50.00", "5.00"), &sum).contains("adds up to -7.50"));
}

#[test]
fn the_price_of_one_item_is_multiplied_by_the_quantity() {
    let file = |price: &str| format!("Order No,Customer,Status,{price},Qty,Date\nA1,张伟,PAID,433.00,3,2026-10-27");
    assert_eq!(outcome(file("Unit price"), &[(Setting::Column, "amount=Unit price")]), CLEAN);
    assert!(outcome(file("Price"), &[]).ends_with(r#"["quantity=Qty", "quantity=none"]"#));
    assert_eq!(outcome(file("Price"), &[(Setting::Column, "quantity=Qty")]), CLEAN);
    let blank = outcome(file("Price").replace("433.00", ""), &[(Setting::Column, "quantity=Qty")]);
    assert!(blank.starts_with("row 2: It has a quantity, but no price."), "{blank}");
    assert_eq!(outcome(file("Total"), &[]), CLEAN.replace("1299", "433"));
}
