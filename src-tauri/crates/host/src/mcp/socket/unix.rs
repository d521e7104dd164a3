//! A Unix socket, `run/mcp.sock` in the home.

use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::PathBuf;
use std::{fs, io};

use salver_core::home::Home;
use salver_core::{Error, Result};
use tokio::net::UnixListener;

const NAME: &str = "mcp.sock";

pub type Reader = UnixStream;
pub type Writer = UnixStream;

/// The relay's end, which blocks.
pub fn connect(home: &Home) -> io::Result<(Reader, Writer)> {
    let stream = at_socket(home, UnixStream::connect)?;
    Ok((stream.try_clone()?, stream))
}

pub struct Listener {
    socket: UnixListener,
    user: u32,
}

impl Listener {
    /// The caller holds the home's lock, so a socket that is there is a dead host's.
    pub fn bind(home: &Home) -> Result<Self> {
        let path = home.run().join(NAME);
        let bind = || {
            let _ = fs::remove_file(&path);
            let socket = at_socket(home, UnixListener::bind)?;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
            Ok(Self { socket, user: fs::metadata(&path)?.uid() })
        };
        bind().map_err(Error::io("listen on", &path))
    }

    /// The peer is checked too, since the socket's mode is set only after it exists.
    pub async fn accept(&mut self) -> io::Result<tokio::net::UnixStream> {
        loop {
            let (stream, _) = self.socket.accept().await?;
            if stream.peer_cred().is_ok_and(|peer| peer.uid() == self.user) {
                return Ok(stream);
            }
        }
    }
}

/// A socket's address holds about 100 bytes. In a deeper home it is reached through a short-lived, short link.
fn at_socket<T>(home: &Home, act: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let path = home.run().join(NAME);
    if SocketAddr::from_pathname(&path).is_ok() {
        return act(path);
    }
    let private = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir_in("/tmp")?;
    let link = private.path().join("run");
    symlink(home.run(), &link)?;
    act(link.join(NAME))
}
