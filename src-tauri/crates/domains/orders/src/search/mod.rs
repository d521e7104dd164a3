//! Finding imported orders, by scanning an index in the cache. Nothing stays in memory between searches.

mod block;
mod index;
mod places;
mod scan;
mod terms;
#[cfg(test)]
mod tests;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::Db;
use tokio::sync::Mutex;

use self::index::Index;
pub(crate) use self::terms::Terms;
use super::order::{Order, Page, Paging};
use super::{Filter, store};

const FILE: &str = "orders.index";

/// This SQL goes with every change to imported orders, other than one that [`note_new_status`] is told of.
pub(crate) const OUTDATE_INDEX: &str = "UPDATE main.order_stamp SET stamp = random(); DELETE FROM main.restated_orders";

/// Lets searches see a status that a ticket has changed, without a new index.
pub(crate) fn note_new_status(db: &Connection, order_key: &str) -> Result<()> {
    db.prepare_cached("REPLACE INTO restated_orders VALUES (?)")?.execute([order_key])?;
    Ok(())
}

/// Holds the index's path. Whoever reads or writes the file has the lock.
#[derive(Clone)]
pub(crate) struct Searcher(Arc<Mutex<PathBuf>>);

impl Searcher {
    pub fn new(cache: &Path) -> Self {
        Self(Arc::new(Mutex::new(cache.join(FILE))))
    }

    /// Returns a page of the matching orders, newest first.
    pub async fn search(&self, db: &Db, filter: Filter, paging: Paging) -> Result<Page<Order>> {
        let path = self.0.clone().lock_owned().await;
        db.read(move |db| search(db, &path, &filter, paging)).await
    }

    /// Replaces an index that is out of date, so that it keeps no deleted text and the next search need not wait.
    pub async fn refresh(&self, db: &Db) -> Result<()> {
        let path = self.0.clone().lock_owned().await;
        db.read(move |db| Index::open(db, &path).or_else(|_| Index::write(db, &path)).map(drop)).await
    }
}

/// An index that is missing, out of date or damaged is made anew.
fn search(db: &Connection, path: &Path, filter: &Filter, paging: Paging) -> Result<Page<Order>> {
    let find = |index: Index| {
        let (keys, total) = scan::find(db, &index, filter, paging)?;
        let mut by_key = db.prepare_cached(&format!("{} WHERE key = ?", store::ORDERS))?;
        let orders = keys.iter().map(|key| by_key.query_row([key], store::read));
        Ok(paging.of(orders.collect::<rusqlite::Result<_>>()?, total))
    };
    Index::open(db, path).and_then(&find).or_else(|_| Index::write(db, path).and_then(&find))
}
