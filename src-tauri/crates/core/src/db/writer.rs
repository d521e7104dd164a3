//! The thread that owns the writing connection.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread::{self, Thread};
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

#[derive(Clone)]
pub(super) struct Writer {
    jobs: mpsc::Sender<Job>,
    thread: Thread,
}

impl Writer {
    pub fn spawn(connection: Connection) -> Result<Self> {
        // The limit is in pages. SQLite's default lets the log grow to 4 MB, and it never shrinks while the host runs.
        connection.pragma_update(None, "wal_autocheckpoint", 400)?;
        let (sender, jobs) = mpsc::channel();
        let handle = thread::Builder::new().name("salver-db".into()).spawn(move || run(connection, &jobs))?;
        Ok(Self { jobs: sender, thread: handle.thread().clone() })
    }

    pub fn send(&self, job: Job) {
        let is_urgent = matches!(job, Job::Now(_));
        let _ = self.jobs.send(job);
        if is_urgent {
            self.thread.unpark();
        }
    }
}

/// Parks the thread instead of waiting on the channel. A record that joins a batch then wakes no thread, which keeps
/// its call fast.
fn next_job(jobs: &mpsc::Receiver<Job>, deadline: Instant) -> Option<Job> {
    loop {
        if let Ok(job) = jobs.try_recv() {
            return Some(job);
        }
        thread::park_timeout(deadline.checked_duration_since(Instant::now())?);
    }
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
            next = next_job(jobs, deadline);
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
