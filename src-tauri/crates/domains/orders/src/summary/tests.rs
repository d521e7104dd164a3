use rusqlite::Connection;
use rust_decimal::Decimal;
use salver_core::clock::{DAY, Millis};

use super::answer::{CurrencySummary, Group};
use super::*;
use crate::details::{Details, Item, RefundState, ShopRefund};
use crate::tickets::{NewTicket, RefundLine};
use crate::{Order, SCHEMA, Status, Ticket, TicketStatus, store};

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

/// It has two kettles and a mug, less a discount of 10.00, and 5.00 for shipping.
fn order() -> Order {
    let item = |name: &str, quantity, price| Item {
        line_id: name.into(),
        name: name.into(),
        quantity,
        unit_price: Some(decimal(price)),
        ..Item::default()
    };
    let (items, shipping) = (vec![item("Kettle", 2, "40"), item("Mug", 1, "10")], Some(decimal("5")));
    Order {
        id: "A1".into(),
        customer: "Ann".into(),
        status: Status::Paid,
        amount: decimal("85.00"),
        refunded_in_shop: Decimal::ZERO,
        currency: Some("EUR".into()),
        created_at: 0,
        sample: false,
        source: None,
        details: Box::new(Details { items, shipping, discount: Some(decimal("10")), ..Details::default() }),
    }
}

fn ticket(amount: &str, now: Millis, status: TicketStatus) -> Ticket {
    let new = NewTicket {
        order: &order(),
        earlier: &[],
        amount: decimal(amount),
        lines: &[],
        reason: "Broken",
        reason_code: None,
        backend_id: Some(format!("re_{now}")),
        requested_by: "app",
        approved_by: None,
        idempotency_key: "",
        now,
    };
    Ticket { status, ..new.into_ticket() }
}

fn listed(order: &Order, tickets: &[Ticket], rows: &[(Millis, &str)]) -> Vec<String> {
    let refunds = refunds::of(order, tickets, rows.iter().map(|(at, amount)| (*at, decimal(amount))).collect());
    let line = |it: &refunds::Refund| format!("{} {:?} {}", it.amount, it.at, if it.is_open { "open" } else { "paid" });
    refunds.iter().map(line).collect()
}

fn lines(groups: &[Group]) -> Vec<String> {
    let line = |it: &Group| format!("{} {} {}", it.name, it.sales.unwrap().amount, it.refunds.together.amount);
    groups.iter().map(line).collect()
}

#[test]
fn a_ticket_that_an_import_shows_again_counts_once() {
    let order = Order { refunded_in_shop: decimal("37"), ..order() };
    let tickets = [
        ticket("1", 4, TicketStatus::Cancelled),
        ticket("3", 3, TicketStatus::Open),
        Ticket { is_in_shop_total: true, ..ticket("20", 2, TicketStatus::Closed) },
    ];
    let expected = ["20 Some(2) paid", "3 Some(3) open", "10 Some(9) paid", "7 None paid"];
    assert_eq!(listed(&order, &tickets, &[(8, "20"), (9, "10")]), expected);

    let order = Order { refunded_in_shop: order.amount, ..order };
    assert_eq!(listed(&order, &[ticket("85", 2, TicketStatus::Open)], &[]), ["85 Some(2) open"]);
}

#[test]
fn a_live_shops_refunds_have_their_own_dates_and_states() {
    let refund = |at: Millis, amount, state| ShopRefund {
        id: Some(format!("re_{at}")),
        amount: decimal(amount),
        state,
        at: Some(at),
        reason: None,
        key: None,
        failure: None,
    };
    let mut order = Order { refunded_in_shop: decimal("31"), source: Some("shop".into()), ..order() };
    order.details.refunds = Some(vec![
        refund(2, "20", RefundState::Paid),
        refund(3, "9", RefundState::Failed),
        refund(4, "5", RefundState::Pending),
        refund(5, "6", RefundState::Recorded),
    ]);
    let found = listed(&order, &[ticket("20", 2, TicketStatus::Closed)], &[]);
    assert_eq!(found, ["20 Some(2) paid", "5 Some(4) open", "6 Some(5) paid"]);
}

#[test]
fn products_get_their_share_of_discounts_and_the_rest_has_a_group() {
    let mut order = Order { refunded_in_shop: decimal("9.89"), ..order() };
    order.details.items[1].refunded_in_shop = 1;
    let amount = Some(decimal("35.55"));
    let line = RefundLine { line_id: "Kettle".into(), name: "Kettle".into(), sku: None, quantity: 1, amount };
    let tickets = [Ticket { lines: vec![line], ..ticket("30", 2, TicketStatus::Open) }];
    let mut tally = tally::Tally::new(Period::default(), Grouping::Product);
    tally.add(&order, &refunds::of(&order, &tickets, Vec::new()));
    let groups = tally.finish().currencies.remove(0).groups;
    let rest = "(shipping, and amounts of no known item) 5.00 1.00";
    assert_eq!(lines(&groups), ["Kettle 71.11 30.00", "Mug 8.89 8.89", rest]);
    assert_eq!((groups[0].units_sold, groups[0].units_refunded), (Some(2), Some(1)));
}

#[test]
fn thousands_of_groups_are_cut_to_the_largest_and_still_add_up() {
    let db = Connection::open_in_memory().unwrap();
    db.execute_batch("CREATE TABLE requests (tool, plan_json)").unwrap();
    SCHEMA.steps.iter().for_each(|step| db.execute_batch(step).unwrap());
    // Each of 2,500 customers has two orders that lie far apart, and only the smallest customer has a refund.
    for number in 0..5000 {
        let customer = number % 2500 + 1;
        let email = Some(format!("{}{customer}@a.test", if number < 2500 { "c" } else { "C" }));
        let details = Box::new(Details { email, ..Details::default() });
        let (id, amount, created_at) = (number.to_string(), Decimal::new(customer, 2), number * DAY / 10);
        store::save(&db, &Order { id, amount, created_at, details, ..order() }).unwrap();
    }
    db.execute("INSERT INTO shop_refunds (order_key, amount, stated_json) VALUES ('0', '0.01', '{}')", []).unwrap();
    let summary = |grouping| sources::of_imports(&db, Period::default(), grouping).unwrap().currencies.remove(0);

    for grouping in [Grouping::Day, Grouping::Month, Grouping::Status, Grouping::Product, Grouping::Customer] {
        let CurrencySummary { sales, refunds, groups, .. } = summary(grouping);
        assert_eq!((sales.count, sales.amount), (5000, decimal("62525.00")));
        assert_eq!(groups.iter().map(|group| group.sales.unwrap().amount).sum::<Decimal>(), sales.amount);
        assert_eq!(groups.iter().map(|group| group.sales.unwrap().count).sum::<u32>(), sales.count);
        assert_eq!(groups.iter().map(|group| group.refunds.paid.amount).sum::<Decimal>(), refunds.together.amount);
        assert!(groups.len() <= 101);
    }
    let customers = lines(&summary(Grouping::Customer).groups);
    assert_eq!(customers[..2], ["Ann 50.00 0.00", "Ann 49.98 0.00"]);
    assert_eq!(customers[20..], ["Ann 0.02 0.01", "(2479 more) 61528.78 0.00"]);
}
