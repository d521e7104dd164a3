//! Signed-in connections, kept for the next call: providers throttle those who sign in often.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Session;
use super::throttle::Throttle;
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
    /// It holds for the account, whichever connection was told.
    throttle: Mutex<Option<Throttle>>,
}

impl Shelf {
    fn ensure_not_throttled(&self) -> Result<(), Fault> {
        let server = self.account.imap.as_ref().map_or("", |imap| imap.host.as_str());
        self.throttle.lock().as_ref().and_then(|throttle| throttle.fault(server)).map_or(Ok(()), Err)
    }

    fn heed(&self, throttle: Option<Throttle>) {
        if throttle.is_some() {
            *self.throttle.lock() = throttle;
        }
    }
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
        let shelf =
            Arc::new(Shelf { account: account.clone(), resting: Mutex::default(), turns, throttle: Mutex::default() });
        shelves.insert(account.key(), shelf.clone());
        shelf
    }
}

impl Mail {
    pub(crate) async fn imap(&self, account: &Account) -> Result<Lease, Fault> {
        let shelf = self.pool.shelf(account);
        let turn = shelf.turns.clone().acquire_owned().await;
        let _turn = turn.map_err(|cause| Fault::new(FaultKind::Local, cause.to_string()))?;
        shelf.ensure_not_throttled()?;
        let rested = shelf.resting.lock().pop();
        if let Some(mut session) = rested {
            if session.is_alive().await {
                return Ok(Lease { session: Some(session), shelf, _turn });
            }
            shelf.heed(session.wire.throttle.take());
            shelf.resting.lock().clear();
        }
        Ok(Lease { session: Some(self.new_imap(account).await?), shelf, _turn })
    }

    pub(crate) async fn new_imap(&self, account: &Account) -> Result<Session, Fault> {
        let shelf = self.pool.shelf(account);
        shelf.ensure_not_throttled()?;
        let opened = self.signed_in(account, |credential| Session::open(&self.services, account, credential)).await;
        if let Err(fault) = &opened {
            shelf.heed(fault.message.split_once("It said: ").and_then(|(_, words)| Throttle::of(words)));
            shelf.ensure_not_throttled()?;
        }
        opened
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
        self.shelf.heed(self.session.as_mut().and_then(|session| session.wire.throttle.take()));
        let mut resting = self.shelf.resting.lock();
        if resting.len() < MOST_KEPT {
            resting.extend(self.session.take().filter(|session| !session.wire.is_midway));
        }
    }
}
