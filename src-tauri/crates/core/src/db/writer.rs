//! The thread that owns the writing connection.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::Result;

/// How long a record may wait for others to share its commit.
const BATCH_WINDOW: Duration = Duration::from_millis(25);

type RecordWork = Box<dyn FnOnce(&Connection) -> Result<()> + Send>;

pub(super) struct Record {
    pub work: RecordWork,
    pub then: Box<dyn FnOnce() + Send>,
}

pub(super) enum Job {
    Now(Box<dyn FnOnce(&mut Connection) + Send>),
    Batched(Record),
}

pub(super) fn spawn(connection: Connection) -> Result<mpsc::Sender<Job>> {
    let (sender, jobs) = mpsc::channel();
    std::thread::Builder::new().name("salver-db".into()).spawn(move || run(connection, &jobs))?;
    Ok(sender)
}

fn run(mut connection: Connection, jobs: &mpsc::Receiver<Job>) {
    while let Ok(first) = jobs.recv() {
        let deadline = Instant::now() + BATCH_WINDOW;
        let (mut batch, mut next) = (Vec::new(), Some(first));
        let urgent = loop {
            match next {
                Some(Job::Batched(record)) => batch.push(record),
                Some(Job::Now(job)) => break Some(job),
                None => break None,
            }
            next = deadline.checked_duration_since(Instant::now()).and_then(|left| jobs.recv_timeout(left).ok());
        };
        // A panic ends one job, not every later write.
        if !batch.is_empty()
            && let Ok(Err(error)) = catch_unwind(AssertUnwindSafe(|| commit_batch(&mut connection, batch)))
        {
            tracing::error!("journal records were lost: {error}");
        }
        if let Some(job) = urgent {
            let _ = catch_unwind(AssertUnwindSafe(|| job(&mut connection)));
        }
    }
}

pub(super) fn transact<T>(connection: &mut Connection, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
    connection.pragma_update(None, "synchronous", "FULL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let value = work(&transaction)?;
    transaction.commit()?;
    Ok(value)
}

fn commit_batch(connection: &mut Connection, batch: Vec<Record>) -> Result<()> {
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let mut afterwards = Vec::with_capacity(batch.len());
    for Record { work, then } in batch {
        match work(&transaction) {
            Ok(()) => afterwards.push(then),
            Err(error) => tracing::error!("a journal record was lost: {error}"),
        }
    }
    transaction.commit()?;
    afterwards.into_iter().for_each(|then| then());
    Ok(())
}
