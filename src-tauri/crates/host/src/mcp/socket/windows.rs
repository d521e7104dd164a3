//! A named pipe, named after the home. By default only its creator's account and administrators may write to it.

use std::io;
use std::sync::Arc;

use salver_core::home::Home;
use salver_core::{Error, Result, ids};
use tokio::io::{AsyncReadExt, AsyncWriteExt, ReadHalf, WriteHalf};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions};
use tokio::runtime::Runtime;

use crate::presence;

/// On a plain handle a waiting read holds up every write, so the relay's end runs on a small runtime.
pub struct Blocking<Half> {
    half: Half,
    runtime: Arc<Runtime>,
}

pub type Reader = Blocking<ReadHalf<NamedPipeClient>>;
pub type Writer = Blocking<WriteHalf<NamedPipeClient>>;

impl io::Read for Reader {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.runtime.block_on(self.half.read(bytes))
    }
}

impl io::Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.runtime.block_on(self.half.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.runtime.block_on(self.half.flush())
    }
}

/// The relay's end, which blocks.
pub fn connect(home: &Home) -> io::Result<(Reader, Writer)> {
    // Any program can create a pipe with this name while it is free, so the relay connects only once a host is known to
    // hold it.
    presence::find(home).ok_or(io::ErrorKind::NotFound)?;
    let runtime = Arc::new(tokio::runtime::Builder::new_current_thread().enable_io().build()?);
    let open = || runtime.block_on(async { ClientOptions::new().open(name(home)?) });
    // The host has one pipe free at a time, and relays may start together.
    const ERROR_PIPE_BUSY: i32 = 231;
    let mut pipe = open();
    for _ in 0..200 {
        if !pipe.as_ref().is_err_and(|cause| cause.raw_os_error() == Some(ERROR_PIPE_BUSY)) {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
        pipe = open();
    }
    let (reader, writer) = tokio::io::split(pipe?);
    Ok((Blocking { half: reader, runtime: runtime.clone() }, Blocking { half: writer, runtime }))
}

pub struct Listener {
    name: String,
    next: NamedPipeServer,
}

impl Listener {
    pub fn bind(home: &Home) -> Result<Self> {
        let name = name(home)?;
        let first = ServerOptions::new().first_pipe_instance(true).create(&name);
        Ok(Self { next: first.map_err(Error::io("listen on", name.as_ref()))?, name })
    }

    pub async fn accept(&mut self) -> io::Result<NamedPipeServer> {
        let connected = self.next.connect().await;
        let pipe = std::mem::replace(&mut self.next, ServerOptions::new().create(&self.name)?);
        connected.map(|()| pipe)
    }
}

fn name(home: &Home) -> io::Result<String> {
    let root = std::fs::canonicalize(home.root())?;
    Ok(format!(r"\\.\pipe\salver-{}", &ids::digest(root.as_os_str().as_encoded_bytes())[..32]))
}
