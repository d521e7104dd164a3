use rust_decimal::Decimal;

use super::*;
use crate::details::{Details, Item};
use crate::{SCHEMA, Status};

fn order(id: &str, customer: &str, created_at: i64, details: Details) -> Order {
    Order {
        id: id.into(),
        customer: customer.into(),
        status: Status::Paid,
        amount: Decimal::TEN,
        refunded_in_shop: Decimal::ZERO,
        currency: None,
        created_at,
        sample: false,
        source: None,
        details: Box::new(details),
    }
}

fn shop() -> Vec<Order> {
    let details = |email: &str, phone: &str, address: &str, name: &str, sku: &str| Details {
        email: Some(email.into()),
        phone: Some(phone.into()),
        address: Some(address.into()),
        items: vec![Item { name: name.into(), sku: Some(sku.into()), quantity: 1, ..Item::default() }],
        ..Details::default()
    };
    vec![
        order(
            "#1001",
            "Ann Smith",
            5,
            details("Ann@A.test", "+44 (0)7700 900123", "1 Mall, SW1A 1AA", "Kettle", "K-1"),
        ),
        order("1002", "Bo Smith", 4, details("bo@b.test", "(555) 010-4567", "Apt #4, M11AE", "Pencil  #2", "P-1001")),
        order("SO20261027003", "张伟", 3, details("z@c.test", "13800138000", "东京 100-0001", "电热水壶", "K-2")),
        order("A4", "Zoë Strauß", 3, details("kettle@d.test", "06 12 34 56 78", "1012 AB Amsterdam", "Mug", "M")),
        order("A5-0612-7856-34", "100% Cy", 1, Details::default()),
    ]
}

fn stored(orders: &[Order]) -> Connection {
    let db = Connection::open_in_memory().unwrap();
    db.execute_batch("CREATE TABLE requests (tool, plan_json)").unwrap();
    SCHEMA.steps.iter().for_each(|step| db.execute_batch(step).unwrap());
    orders.iter().for_each(|order| store::save(&db, order).unwrap());
    db
}

fn numbers<'a>(orders: impl IntoIterator<Item = &'a Order>) -> String {
    Vec::from_iter(orders.into_iter().map(|order| order.id.as_str())).join(" ")
}

/// The stored search and the test for a live shop's orders must both find `expected`.
#[track_caller]
fn check(filter: Filter, expected: &str) {
    let db = stored(&shop());
    store::save(&db, &Order { source: Some("shop".into()), ..shop().remove(0) }).unwrap();
    let found = search(&db, &tempfile::tempdir().unwrap().path().join(FILE), &filter, Paging::EVERYTHING).unwrap();
    assert_eq!(numbers(&found.items), expected, "{filter:?}");
    assert_eq!(found.total as usize, found.items.len(), "{filter:?}");
    assert_eq!(numbers(shop().iter().filter(|order| filter.matches(order))), expected, "{filter:?}");
}

fn words(text: &str) -> Filter {
    Filter { text: text.into(), ..Filter::default() }
}

#[test]
fn every_field_is_found_however_it_is_typed() {
    let cases = [
        ("1001", "#1001 1002"),
        ("#1001", "#1001"),
        ("#1002", "1002"),
        ("pencil #2", "1002"),
        ("20261027003", "SO20261027003"),
        ("SMITH", "#1001 1002"),
        ("Smith, Ann <ann@a.TEST>", "#1001"),
        ("o@b.t", "1002"),
        ("ann@b.test", ""),
        ("@c.test", "SO20261027003"),
        ("kettle@", "A4"),
        ("@", "#1001 1002 SO20261027003 A4"),
        ("smith kettle", "#1001"),
        ("smith mug", ""),
        ("ZOË STRAUSS", "A4"),
        ("张", "SO20261027003"),
        ("水壶", "SO20261027003"),
        ("ｋ-２", "SO20261027003"),
        ("%", "A5-0612-7856-34"),
        ("_", ""),
        (",", "#1001 1002"),
        ("07700 900123", "#1001"),
        ("0044 7700-900-123 smith", "#1001"),
        ("+447700900123", "#1001"),
        ("900123", "#1001"),
        ("07701 900123", ""),
        ("+1 555 010 4567", "1002"),
        ("555.010.4567", "1002"),
        ("+86 138 0013 8000", "SO20261027003"),
        ("+33 6 12 34 56 78", "A4"),
        ("06 12 34 56 78", "A4"),
        ("0612 7856", "A5-0612-7856-34"),
        ("sw1a1aa", "#1001"),
        ("SW1A 1AA", "#1001"),
        ("M1 1AE", "1002"),
        ("1012ab", "A4"),
        ("1000001", "SO20261027003"),
        ("100-0001", "SO20261027003"),
    ];
    for (text, expected) in cases {
        check(words(text), expected);
    }
}

#[test]
fn a_customer_is_looked_for_only_in_names() {
    check(Filter { customer: "n smi".into(), ..Filter::default() }, "#1001");
    check(Filter { customer: "kettle".into(), ..Filter::default() }, "");
    check(Filter { customer: "smith".into(), ..words("kettle") }, "#1001");
}

#[test]
fn a_period_has_its_start_and_not_its_end() {
    for text in ["", ".test"] {
        check(Filter { since: Some(3), before: Some(5), ..words(text) }, "1002 SO20261027003 A4");
        check(Filter { since: Some(5), before: Some(3), ..words(text) }, "");
        check(Filter { since: Some(5), status: Some(Status::Paid), ..words(text) }, "#1001");
        check(Filter { status: Some(Status::Closed), ..words(text) }, "");
    }
}

#[test]
fn a_scan_of_many_blocks_misses_no_order_and_counts_none_twice() {
    let (db, cache) = (stored(&[]), tempfile::tempdir().unwrap());
    // Orders share their time in runs that cross the ends of blocks.
    let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 70001)
        INSERT INTO orders SELECT 'n' || i, 'N' || i, iif(i % 7000, 'Ann Ann', 'Ann Rare'), '',
        iif(i % 2, 'PAID', 'SHIPPED'), '1', NULL, i / 5000, 0, NULL FROM n";
    db.execute(fill, []).unwrap();
    let find = |filter: Filter, page| {
        let found = search(&db, &cache.path().join(FILE), &filter, Paging::new(Some(page), 3)).unwrap();
        format!("{}: {}", found.total, numbers(&found.items))
    };
    assert_eq!(find(words("ann"), 23_334), "70001: N10 N1");
    assert_eq!(find(Filter::default(), 1366), "70001: N65906 N65905 N65904");
    assert_eq!(find(words("rare ann"), 2), "10: N49000 N42000 N35000");
    assert_eq!(find(Filter { since: Some(2), before: Some(4), ..words("rare") }, 1), "1: N14000");

    for key in ["n1", "n7", "n65906", "n65905"] {
        store::set_status(&db, key, Status::Refunding).unwrap();
    }
    let with = |status| Filter { status: Some(status), ..Filter::default() };
    assert_eq!(find(with(Status::Refunding), 1), "4: N65906 N65905 N7");
    assert_eq!(find(with(Status::Paid), 1), "34998: N70001 N69999 N69997");
}

#[test]
fn an_index_that_is_damaged_or_out_of_date_is_made_anew() {
    let (db, cache) = (stored(&shop()), tempfile::tempdir().unwrap());
    let path = cache.path().join(FILE);
    let smiths = || numbers(&search(&db, &path, &words("smith"), Paging::EVERYTHING).unwrap().items);
    assert_eq!(smiths(), "#1001 1002");
    let whole = std::fs::read(&path).unwrap();
    let garbled = [&b"?"[..], &whole[1..]].concat();
    for damaged in [&whole[..0], &whole[..whole.len() / 2], &whole[40..], &garbled[..]] {
        std::fs::write(&path, damaged).unwrap();
        assert_eq!(smiths(), "#1001 1002");
    }
    store::save(&db, &order("1002", "Bo Ray", 4, Details::default())).unwrap();
    db.execute_batch(OUTDATE_INDEX).unwrap();
    assert_eq!(smiths(), "#1001");
}
