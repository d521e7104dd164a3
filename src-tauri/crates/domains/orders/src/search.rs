//! Finding imported orders.

use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::rows;

use super::order::{Order, Page, Paging, fold};
use super::{Filter, store};

/// Returns a page of the matching orders, newest first.
pub(super) fn search(db: &Connection, filter: &Filter, paging: Paging) -> Result<Page<Order>> {
    // `instr` rather than LIKE, so that % and _ are ordinary characters.
    const MATCHING: &str = "WHERE source IS NULL
        AND instr(customer_key, ?1) AND (instr(customer_key, ?2) OR instr(key, ?2))
        AND (?3 IS NULL OR status = ?3) AND (?4 IS NULL OR created_at < ?4)
        AND NOT (?5 AND key IN (SELECT order_key FROM refund_tickets WHERE status = 'OPEN'))";
    let (customer, text) = (fold(&filter.customer), fold(&filter.text));
    let status = filter.status.map(|status| status.to_string());
    let wanted = (&customer, &text, &status, filter.before, filter.without_open_ticket);
    let total =
        db.prepare_cached(&format!("SELECT count(*) FROM orders {MATCHING}"))?.query_row(wanted, |row| row.get(0))?;
    let paged = (wanted.0, wanted.1, wanted.2, wanted.3, wanted.4, paging.limit(), paging.offset());
    let sql = format!("{} {MATCHING} ORDER BY created_at DESC, key DESC LIMIT ?6 OFFSET ?7", store::ORDERS);
    Ok(paging.of(rows(db, &sql, paged, store::read)?, total))
}
