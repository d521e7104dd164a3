//! Finding imported orders. SQLite's indexes answer a list by status and date, and a [`Haystack`] answers words.

mod haystack;
mod terms;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};
use salver_core::Result;
use salver_core::db::{Db, rows};
use tokio::sync::{Mutex, OwnedMutexGuard};

use self::haystack::Haystack;
pub(crate) use self::terms::Terms;
use super::order::{Order, Page, Paging};
use super::{Filter, store};

/// Keeps the haystack from the first search for words until the orders change. It is not dropped when idle: a small one
/// frees little, and a large one takes seconds to read again.
#[derive(Clone, Default)]
pub(crate) struct Searcher(Arc<Mutex<Kept>>);

#[derive(Default)]
pub(crate) struct Kept {
    haystack: Option<Haystack>,
}

impl Searcher {
    /// Returns a page of the matching orders, newest first.
    pub async fn search(&self, db: &Db, filter: Filter, paging: Paging) -> Result<Page<Order>> {
        if Terms::of(&filter).is_empty() {
            return db.read(move |db| list(db, &filter, paging)).await;
        }
        let mut kept = self.0.clone().lock_owned().await;
        db.read(move |db| {
            let haystack = kept.haystack.take().map_or_else(|| Haystack::read(db), Ok)?;
            find(db, kept.haystack.insert(haystack), &filter, paging)
        })
        .await
    }

    /// Frees the haystack. No other is built until the returned guard is dropped.
    pub async fn forget(&self) -> OwnedMutexGuard<Kept> {
        let mut kept = self.0.clone().lock_owned().await;
        kept.haystack = None;
        kept
    }
}

fn find(db: &Connection, haystack: &mut Haystack, filter: &Filter, paging: Paging) -> Result<Page<Order>> {
    let found = haystack.find(db, filter, &Terms::of(filter))?;
    let on_page = found.iter().skip(usize::try_from(paging.offset()).unwrap_or(usize::MAX));
    let mut by_key = db.prepare_cached(&format!("{} WHERE key = ?", store::ORDERS))?;
    let orders = on_page.take(paging.limit() as usize).map(|at| by_key.query_row([haystack.key(*at)], store::read));
    Ok(paging.of(orders.collect::<rusqlite::Result<_>>()?, u32::try_from(found.len()).unwrap_or(u32::MAX)))
}

/// Returns a page of orders, newest first, for a filter that has no words.
pub(super) fn list(db: &Connection, filter: &Filter, paging: Paging) -> Result<Page<Order>> {
    // SQLite uses no index for a condition that a parameter can switch off, so only those that apply are written.
    let given = [
        ("status = ?", filter.status.map(|status| Value::from(status.to_string()))),
        ("created_at >= ?", filter.since.map(Value::from)),
        ("created_at < ?", filter.before.map(Value::from)),
    ];
    let (mut conditions, values): (Vec<_>, Vec<_>) =
        given.into_iter().filter_map(|(condition, value)| Some((condition, value?))).unzip();
    if filter.without_open_ticket {
        conditions.push("key NOT IN (SELECT order_key FROM refund_tickets WHERE status = 'OPEN')");
    }
    let matching = |also: &[&str]| match [also, &conditions].concat().join(" AND ") {
        all if all.is_empty() => all,
        all => format!("WHERE {all}"),
    };
    let count = |orders: &str, also: &[&str]| -> Result<u32> {
        let sql = format!("SELECT count(*) FROM {orders} {}", matching(also));
        Ok(db.prepare_cached(&sql)?.query_row(params_from_iter(&values), |row| row.get(0))?)
    };
    // Taking away the few orders of live shops lets both counts read nothing but an index.
    let total = count("orders", &[])? - count("orders INDEXED BY orders_of_shops", &["source IS NOT NULL"])?;
    let (orders, imported) = (store::ORDERS, matching(&["source IS NULL"]));
    let sql = format!("{orders} {imported} ORDER BY created_at DESC, key DESC LIMIT ? OFFSET ?");
    let paged = values.iter().cloned().chain([paging.limit().into(), paging.offset().into()]);
    Ok(paging.of(rows(db, &sql, params_from_iter(paged), store::read)?, total))
}
