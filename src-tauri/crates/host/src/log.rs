//! The host's own log, `run/host.log`. Calls are in the journal, not here.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Mutex;

use salver_core::home::Home;
use salver_core::{Error, Result, files};
use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

const ROTATE_AT_BYTES: u64 = 2 << 20;

pub fn path(home: &Home) -> PathBuf {
    home.run().join("host.log")
}

/// Opens the log for appending. A long one is first set aside as `host.log.1`.
pub fn open(home: &Home) -> Result<File> {
    home.create()?;
    let path = path(home);
    if std::fs::metadata(&path).is_ok_and(|log| log.len() > ROTATE_AT_BYTES) {
        let _ = std::fs::rename(&path, path.with_extension("log.1"));
    }
    files::private_options().append(true).open(&path).map_err(Error::io("open", &path))
}

/// Sends this process's log there. Libraries get to report only errors: their other lines can quote requests.
pub fn start(home: &Home) -> Result<()> {
    let lines = tracing_subscriber::fmt::layer().with_ansi(false).with_writer(Mutex::new(open(home)?));
    let levels = Targets::new().with_default(Level::ERROR).with_target("salver", Level::INFO);
    // The errors of rmcp's transports quote a hosted server's address, with any key that is in it.
    let levels = levels.with_target("rmcp::transport", LevelFilter::OFF);
    tracing_subscriber::registry().with(lines).with(levels).try_init().map_err(Error::internal)
}
