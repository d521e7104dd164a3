//! What passes between a program and its reader: a greeting, and then frames of MessagePack.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The one argument of a reader. A test program takes it for a filter, and runs the test of this name.
pub const ARGUMENT: &str = "document_reader_process";
/// It has the version, because the program's file may have been replaced since the caller started.
pub const GREETING: &str = concat!("Salver reader ", env!("CARGO_PKG_VERSION"), "\n");

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub kind: String,
    pub memory_mib: usize,
    #[serde(with = "serde_bytes")]
    pub job: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    /// A `Result` of the job's answer.
    #[serde(with = "serde_bytes")]
    pub answer: Vec<u8>,
    /// The reader keeps so much in its caches that it should get no more jobs.
    pub is_spent: bool,
}

/// With the names of fields, so that a type may leave some out.
pub fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    rmp_serde::to_vec_named(value).map_err(io::Error::other)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    rmp_serde::from_slice(bytes).map_err(io::Error::other)
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let frame = encode(message)?;
    pipe.write_all(&(frame.len() as u64).to_le_bytes())?;
    pipe.write_all(&frame)?;
    pipe.flush()
}

/// A frame of over `most` bytes is `FileTooLarge`, and is not read.
pub fn receive<T: DeserializeOwned>(pipe: &mut impl Read, most: usize) -> io::Result<T> {
    let mut length = [0; 8];
    pipe.read_exact(&mut length)?;
    let length = usize::try_from(u64::from_le_bytes(length)).ok().filter(|length| *length <= most);
    let mut frame = vec![0; length.ok_or(io::ErrorKind::FileTooLarge)?];
    pipe.read_exact(&mut frame)?;
    decode(&frame)
}
