//! Sample orders, for trying Salver with no shop at hand.

use async_trait::async_trait;
use rusqlite::Connection;
use rust_decimal::Decimal;
use salver_core::Result;
use salver_core::clock::{DAY, Millis};
use salver_module::{Samples, SamplesChange};

use super::order::{Order, Status};
use super::{Orders, store};

/// Number, customer, status, cents and age in days.
const SAMPLES: [(&str, &str, Status, i64, Millis); 5] = [
    ("SO20261027001", "张伟", Status::Paid, 39900, 2),
    ("SO20261027002", "张伟", Status::Shipped, 129900, 5),
    ("SO20261027003", "李娜", Status::Refunding, 8990, 1),
    ("SO20261027004", "王强", Status::Paid, 248000, 9),
    ("SO20261027005", "李娜", Status::Closed, 5900, 20),
];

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
            for (number, customer, status, cents, age) in SAMPLES {
                if store::find(db, number)?.is_none() {
                    let (id, customer, amount) = (number.to_owned(), customer.to_owned(), Decimal::new(cents, 2));
                    let created_at = now - age * DAY;
                    store::save(
                        db,
                        &Order {
                            id,
                            customer,
                            status,
                            amount,
                            refunded_in_shop: Decimal::ZERO,
                            currency: None,
                            created_at,
                            sample: true,
                            source: None,
                        },
                    )?;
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
