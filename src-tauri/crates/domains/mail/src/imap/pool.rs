//! Signed-in connections, kept for the next call: providers throttle those who sign in often.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Session;
use crate::Mail;
use crate::settings::Account;
use salver_remote::{Fault, FaultKind};

/// For each account, beside the one that idles. Servers allow about ten, and the owner's mail app needs some.
const MOST_AT_ONCE: usize = 4;
const MOST_KEPT: usize = 2;

#[derive(Clone, Default)]
pub struct Pool(Arc<Mutex<HashMap<String, Arc<Shelf>>>>);

struct Shelf {
    account: Account,
    resting: Mutex<Vec<Session>>,
    turns: Arc<Semaphore>,
}

/// Goes back when it is dropped, unless a command was cut short.
pub struct Lease {
    session: Option<Session>,
    shelf: Arc<Shelf>,
    _turn: OwnedSemaphorePermit,
}

impl Pool {
    /// Closes the connections of accounts that were changed or removed.
    pub fn keep_only(&self, accounts: &[Account]) {
        self.0.lock().retain(|_, shelf| accounts.contains(&shelf.account));
    }

    /// Closes the idle connections, so that the next call signs in again.
    pub fn close_idle(&self) {
        self.0.lock().values().for_each(|shelf| shelf.resting.lock().clear());
    }

    fn shelf(&self, account: &Account) -> Arc<Shelf> {
        let mut shelves = self.0.lock();
        if let Some(shelf) = shelves.get(&account.key()).filter(|shelf| shelf.account == *account) {
            return shelf.clone();
        }
        let turns = Arc::new(Semaphore::new(MOST_AT_ONCE));
        let shelf = Arc::new(Shelf { account: account.clone(), resting: Mutex::default(), turns });
        shelves.insert(account.key(), shelf.clone());
        shelf
    }
}

impl Mail {
    pub(crate) async fn imap(&self, account: &Account) -> Result<Lease, Fault> {
        let shelf = self.pool.shelf(account);
        let turn = shelf.turns.clone().acquire_owned().await;
        let _turn = turn.map_err(|cause| Fault::new(FaultKind::Local, cause.to_string()))?;
        let rested = shelf.resting.lock().pop();
        if let Some(mut session) = rested {
            if session.is_alive().await {
                return Ok(Lease { session: Some(session), shelf, _turn });
            }
            shelf.resting.lock().clear();
        }
        Ok(Lease { session: Some(self.new_imap(account).await?), shelf, _turn })
    }

    pub(crate) async fn new_imap(&self, account: &Account) -> Result<Session, Fault> {
        self.signed_in(account, |credential| Session::open(&self.services, account, credential)).await
    }
}

impl Deref for Lease {
    type Target = Session;

    fn deref(&self) -> &Session {
        self.session.as_ref().expect("a lease holds its session until it is dropped")
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Session {
        self.session.as_mut().expect("a lease holds its session until it is dropped")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut resting = self.shelf.resting.lock();
        if resting.len() < MOST_KEPT {
            resting.extend(self.session.take().filter(|session| !session.wire.is_midway));
        }
    }
}
