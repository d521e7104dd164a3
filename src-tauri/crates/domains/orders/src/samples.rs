//! Sample orders, for trying Salver with no shop at hand.

use async_trait::async_trait;
use rusqlite::Connection;
use rust_decimal::Decimal;
use salver_core::Result;
use salver_core::clock::{DAY, Millis};
use salver_module::{Samples, SamplesChange};

use super::details::{Details, Item};
use super::order::{Order, Status};
use super::{Orders, store};

struct Sample {
    number: &'static str,
    customer: &'static str,
    email: &'static str,
    status: Status,
    age_in_days: Millis,
    /// Each line's name, SKU, quantity and price in cents. They add up to the order's amount.
    lines: &'static [(&'static str, &'static str, u32, i64)],
}

const SAMPLES: [Sample; 5] = [
    Sample {
        number: "SO20261027001",
        customer: "张伟",
        email: "zhang.wei@example.com",
        status: Status::Paid,
        age_in_days: 2,
        lines: &[("Electric kettle", "KET-17", 1, 24900), ("Stoneware mug", "MUG-04", 3, 5000)],
    },
    Sample {
        number: "SO20261027002",
        customer: "张伟",
        email: "zhang.wei@example.com",
        status: Status::Shipped,
        age_in_days: 5,
        lines: &[("Espresso machine", "ESP-02", 1, 119900), ("Coffee beans, 500 g", "BEA-50", 2, 5000)],
    },
    Sample {
        number: "SO20261027003",
        customer: "李娜",
        email: "li.na@example.com",
        status: Status::Refunding,
        age_in_days: 1,
        lines: &[("Glass teapot", "TEA-08", 1, 8990)],
    },
    Sample {
        number: "SO20261027004",
        customer: "王强",
        email: "wang.qiang@example.com",
        status: Status::Paid,
        age_in_days: 9,
        lines: &[("Oak dining chair", "CHA-11", 4, 56000), ("Linen cushion", "CUS-03", 4, 6000)],
    },
    Sample {
        number: "SO20261027005",
        customer: "李娜",
        email: "li.na@example.com",
        status: Status::Closed,
        age_in_days: 20,
        lines: &[("Tea towel", "TOW-01", 2, 2950)],
    },
];

impl Sample {
    fn order(&self, now: Millis) -> Order {
        let item = |(&(name, sku, quantity, cents), line): (&(&str, &str, u32, i64), u32)| Item {
            line_id: line.to_string(),
            name: name.into(),
            sku: Some(sku.into()),
            quantity,
            unit_price: Some(Decimal::new(cents, 2)),
            ..Item::default()
        };
        let items = self.lines.iter().zip(1..).map(item).collect();
        Order {
            id: self.number.into(),
            customer: self.customer.into(),
            status: self.status,
            amount: Decimal::new(self.lines.iter().map(|(.., quantity, cents)| i64::from(*quantity) * cents).sum(), 2),
            refunded_in_shop: Decimal::ZERO,
            currency: None,
            created_at: now - self.age_in_days * DAY,
            sample: true,
            source: None,
            details: Box::new(Details { email: Some(self.email.into()), items, ..Details::default() }),
        }
    }
}

impl Orders {
    pub async fn has_samples(&self) -> Result<bool> {
        let any = |db: &Connection| db.query_row("SELECT EXISTS (SELECT 1 FROM orders WHERE sample)", [], |r| r.get(0));
        self.services.db.read(move |db| Ok(any(db)?)).await
    }

    /// Adds the sample orders whose numbers are free, and returns how many it added.
    pub async fn add_samples(&self) -> Result<usize> {
        let now = self.services.clock.now().as_second() * 1000;
        self.change(move |db| {
            let mut added = 0;
            for sample in SAMPLES {
                if store::find(db, sample.number)?.is_none() {
                    store::save(db, &sample.order(now))?;
                    added += 1;
                }
            }
            Ok(added)
        })
        .await
    }

    /// Removes the sample orders with their tickets, and returns how many orders it removed.
    pub async fn remove_samples(&self) -> Result<usize> {
        self.change(|db| Ok(db.execute("DELETE FROM orders WHERE sample", [])?)).await
    }
}

#[async_trait]
impl Samples for Orders {
    async fn add(&self) -> Result<SamplesChange> {
        let count = self.add_samples().await?;
        let note = format!("Sample orders added: {count}. `salver orders list` shows them.");
        Ok(SamplesChange::noting(note).with_fact("orders", count))
    }

    async fn remove(&self) -> Result<SamplesChange> {
        let count = self.remove_samples().await?;
        Ok(SamplesChange::noting(format!("Sample orders removed: {count}.")).with_fact("orders", count))
    }
}
