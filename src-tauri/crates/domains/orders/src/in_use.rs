//! The currencies that orders are in, from which a rule's amount takes its own.

use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::rows;
use salver_core::rules::{Currencies, NO_CURRENCY};

use super::Orders;

impl Orders {
    /// A live backend is not asked, since no page of its orders says what all the others have.
    pub(super) async fn currencies_in_use(&self) -> Result<Currencies> {
        let is_live = self.has_backend();
        if is_live && self.backend_names_no_currency().await {
            return Ok(Currencies { codes: vec![NO_CURRENCY.into()], is_complete: true, only_samples: false });
        }
        let read = move |db: &Connection| {
            let sql = "SELECT DISTINCT coalesce(upper(currency), ?1) FROM orders
                       WHERE NOT sample AND (source IS NOT NULL) = ?2 ORDER BY 1";
            rows(db, sql, (NO_CURRENCY, is_live), |row| row.get::<_, String>(0))
        };
        let codes = self.services.db.read(read).await?;
        let only_samples = !is_live && codes.is_empty() && self.has_samples().await?;
        Ok(Currencies { is_complete: !is_live && !codes.is_empty(), codes, only_samples })
    }
}
