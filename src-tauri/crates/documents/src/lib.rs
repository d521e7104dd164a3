//! Reading files from outside, within hard caps on time and memory.
//!
//! A parser cannot be stopped, and a failed allocation ends its process. So each reading is a [`Job`], which [`run`]
//! hands to a reader: a child process that is this same program, with nothing else to lose.
//!
//! To add a kind of file, implement [`Job`] and add [`Kind::of`] it to its module's readers.

pub mod document;
pub mod html;
mod memory;
pub mod pdf;
mod pool;
mod process;
mod serve;
#[cfg(test)]
mod tests;
mod wire;
pub mod workbook;

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::pool::{cores, run};
pub use self::serve::{Kind, serve_if_asked};

/// One reading. It is sent to a reader, and its answer is sent back.
pub trait Job: Serialize + DeserializeOwned {
    type Answer: Serialize + DeserializeOwned;

    fn limits(&self) -> Limits;

    /// Runs in the reader. An error is a clause that names the cause, such as "it is protected by a password".
    fn work(self) -> Result<Self::Answer, String>;
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// From when a reader is ready for the job.
    pub time: Duration,
    pub memory_mib: usize,
    /// Of the answer, which the caller must hold.
    pub answer_mib: usize,
}

impl Limits {
    /// With the memory and the answer that suit most jobs.
    pub const fn seconds(seconds: u64) -> Self {
        Self { time: Duration::from_secs(seconds), memory_mib: 1024, answer_mib: 64 }
    }
}

/// Why a file was not read. Each is a clause, to follow words such as "The file cannot be read:".
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Unreadable(String),
    #[error("it takes over {} seconds", .0.as_secs_f32())]
    Time(Duration),
    #[error("it needs over {0} MiB of memory")]
    Memory(usize),
    #[error("it holds over {0} MiB")]
    Answer(usize),
    #[error("it is damaged, or nested too deeply")]
    Crash,
}

impl Refusal {
    /// Whether the file was too much for its [`Limits`], rather than wrong.
    pub fn is_past_limits(&self) -> bool {
        matches!(self, Self::Time(_) | Self::Memory(_) | Self::Answer(_))
    }
}
