//! A connection to the host, brought to where the app believes its session to be.

use std::io::{self, BufRead, BufReader, Write};
use std::time::{Duration, Instant};

use salver_core::home::Home;
use salver_core::{Code, Error};
use salver_host::launch::ensure_host;
use salver_host::mcp::socket::{self, Hello, Reader, Writer};

use super::ledger::Ledger;

/// Long enough for a host that is stopping to finish its calls and free the home.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Link(Writer);

pub type Opened = (Link, BufReader<Reader>);

pub enum Unlinked {
    /// No host answers. A later request may find one.
    Absent(Error),
    /// The host does not know this client or these servers.
    Refused(Error),
}

impl From<io::Error> for Unlinked {
    fn from(cause: io::Error) -> Self {
        let message = "Salver could not be reached, so nothing was done. `salver doctor` checks the set-up.";
        Self::Absent(Error::new(Code::Unavailable, message).with_detail(cause))
    }
}

impl Link {
    /// Never starts a host.
    pub fn open(home: &Home, hello: &Hello, ledger: &Ledger) -> Result<Opened, Unlinked> {
        let (reader, writer) = socket::connect(home)?;
        let (mut link, mut reader) = (Self(writer), BufReader::new(reader));
        link.send(&serde_json::to_vec(hello).map_err(io::Error::from)?)?;
        if let Some(refusal) = serde_json::from_str(&next_line(&mut reader)?).map_err(io::Error::from)? {
            return Err(Unlinked::Refused(refusal));
        }
        if let Some(initialize) = ledger.initialize() {
            link.send(initialize)?;
            // The app has had its answer.
            next_line(&mut reader)?;
        }
        ledger.standing().try_for_each(|line| link.send(line))?;
        Ok((link, reader))
    }

    pub fn open_or_start(home: &Home, hello: &Hello, ledger: &Ledger) -> Result<Opened, Unlinked> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            ensure_host(home).map_err(Unlinked::Absent)?;
            match Self::open(home, hello, ledger) {
                Err(Unlinked::Absent(_)) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(10)),
                opened => return opened,
            }
        }
    }

    pub fn send(&mut self, line: &[u8]) -> io::Result<()> {
        self.0.write_all(&[line, b"\n"].concat())
    }
}

fn next_line(reader: &mut impl BufRead) -> io::Result<String> {
    reader.lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
}
