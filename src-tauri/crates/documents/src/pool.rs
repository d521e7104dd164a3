//! The caller's side: a few readers, which are started when needed and ended when idle.

use std::any::type_name;
use std::io;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use crate::process::Reader;
use crate::wire::{self, Request};
use crate::{Job, Refusal};

/// Each may hold a gigabyte.
const MOST_CORES: usize = 6;
/// Readers beyond one for each core, so that mail is still read while a document is drawn on all of them.
const SPARE: usize = 2;

/// The one that was used last is last.
static IDLE: Mutex<Vec<Reader>> = Mutex::new(Vec::new());
static BUSY: Mutex<usize> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

/// How many jobs one task should run at once.
pub fn cores() -> usize {
    static CORES: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    MOST_CORES.min(*CORES)
}

/// Blocks. A [`Refusal`] is the file's fault. An `io::Error` is not: no reader could be started.
pub fn run<J: Job>(job: J) -> io::Result<Result<J::Answer, Refusal>> {
    let limits = job.limits();
    let request = Request { kind: type_name::<J>().into(), memory_mib: limits.memory_mib, job: wire::encode(&job)? };
    drop(job);
    let (request, _turn) = (Arc::new(request), Turn::wait());
    let idle = IDLE.lock().pop();
    let mut reader = idle.map_or_else(start, Ok)?;
    let began = Instant::now();
    let mut reply = reader.ask(request.clone(), limits, limits.time);
    // Something else may have ended the reader, so only a second crash is blamed on the file.
    if let (Err(Refusal::Crash), Some(left)) = (&reply, limits.time.checked_sub(began.elapsed())) {
        reader = start()?;
        reply = reader.ask(request, limits, left);
    }
    match reply {
        Ok(reply) => {
            if !reply.is_spent {
                IDLE.lock().push(reader);
            }
            wire::decode(&reply.answer)
        }
        Err(refusal) => Ok(Err(refusal)),
    }
}

fn start() -> io::Result<Reader> {
    Reader::start(end_if_idle).map_err(|cause| io::Error::other(format!("no reader of documents started: {cause}")))
}

fn end_if_idle(id: u32) {
    // It is dropped, and so waited for, outside the lock.
    let _ended = IDLE.lock().extract_if(.., |reader| reader.id() == id).next();
}

/// The right to use a reader.
struct Turn;

impl Turn {
    fn wait() -> Self {
        let mut busy = BUSY.lock();
        FREED.wait_while(&mut busy, |busy| *busy >= cores() + SPARE);
        *busy += 1;
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *BUSY.lock() -= 1;
        FREED.notify_one();
    }
}
