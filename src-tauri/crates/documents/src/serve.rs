//! The reader's side: doing one job after another, until the parent closes the pipe or dies.

use std::any::type_name;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::{env, fs, thread};

use crate::memory::{self, _exit};
use crate::wire::{self, Reply, Request};
use crate::{Job, Refusal};

/// The parsers recurse once for each level of a document.
const STACK: usize = 16 << 20;
/// Of what a reader may keep between jobs.
const MOST_KEPT: usize = 256 << 20;
/// For taking in a request, before its own cap is known.
const BETWEEN_JOBS: usize = 512 << 20;

/// A type of [`Job`] that readers can do.
pub struct Kind {
    name: fn() -> &'static str,
    answer: fn(Vec<u8>) -> io::Result<Vec<u8>>,
}

impl Kind {
    pub const fn of<J: Job>() -> Self {
        Self { name: type_name::<J>, answer: answer::<J> }
    }
}

fn answer<J: Job>(encoded: Vec<u8>) -> io::Result<Vec<u8>> {
    let job: J = wire::decode(&encoded)?;
    drop(encoded);
    let outcome = catch_unwind(AssertUnwindSafe(|| job.work().map_err(Refusal::Unreadable)));
    wire::encode(&outcome.unwrap_or(Err(Refusal::Crash)))
}

/// For the first line of `main`. In a process that was started as a reader, it never returns.
pub fn serve_if_asked(kinds: impl IntoIterator<Item = &'static Kind>) {
    if env::args_os().nth(1).is_none_or(|argument| argument != wire::ARGUMENT) {
        return;
    }
    if cfg!(target_os = "linux") {
        // Lists of processes would call it "exe".
        let _ = fs::write("/proc/self/comm", "salver-reader");
    }
    memory::allow(BETWEEN_JOBS);
    let (sender, requests) = mpsc::channel();
    let kinds: Vec<_> = kinds.into_iter().collect();
    let work = move || {
        let _ = serve(&kinds, &requests);
        _exit(1);
    };
    // This thread goes on listening during a job, so that the reader ends with its parent however that ends.
    if thread::Builder::new().stack_size(STACK).spawn(work).is_ok() {
        while wire::receive(&mut io::stdin(), usize::MAX).is_ok_and(|request| sender.send(request).is_ok()) {}
    }
    _exit(0);
}

fn serve(kinds: &[&Kind], requests: &mpsc::Receiver<Request>) -> io::Result<()> {
    let mut parent = io::stdout();
    parent.write_all(wire::GREETING.as_bytes())?;
    parent.flush()?;
    for Request { kind, memory_mib, job } in requests {
        memory::allow(memory_mib << 20);
        let answer = match kinds.iter().find(|known| (known.name)() == kind) {
            Some(known) => (known.answer)(job)?,
            None => wire::encode(&Err::<(), _>(Refusal::Unreadable(format!("{kind} is not in the list of readers"))))?,
        };
        let is_spent = memory::held().saturating_sub(answer.capacity()) > MOST_KEPT;
        memory::allow(BETWEEN_JOBS + answer.len());
        wire::send(&mut parent, &Reply { answer, is_spent })?;
    }
    Ok(())
}
