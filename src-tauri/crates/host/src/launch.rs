//! Starting a host, detached, for a command or a relay that needs one.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use salver_core::home::{HOME_VARIABLE, Home};
use salver_core::{Code, Error, Result};

use crate::presence::{self, Address};

const START_TIMEOUT: Duration = Duration::from_secs(30);

/// The running host, started first if there is none. Any number of callers may race: the home's lock picks one.
pub fn ensure_host(home: &Home) -> Result<Address> {
    let deadline = Instant::now() + START_TIMEOUT;
    let mut child: Option<Child> = None;
    while Instant::now() < deadline {
        if let Some(address) = presence::find(home) {
            if let Some(mut child) = child {
                std::thread::spawn(move || child.wait());
            }
            return Ok(address);
        }
        // In this order: a child that lost the race has ended, but then the winner holds the lock.
        let ended = child.as_mut().map(Child::try_wait).transpose()?.flatten().is_some();
        if !presence::is_running(home) {
            if ended {
                return Err(start_failure(home));
            }
            if child.is_none() {
                child = Some(spawn_detached(home, headless()?)?);
            }
        }
        std::thread::sleep(Duration::from_millis(3));
    }
    Err(start_failure(home))
}

fn headless() -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("serve");
    Ok(command)
}

/// The child outlives its parent, and holds none of the parent's pipes: an AI app waits for those to close.
fn spawn_detached(home: &Home, mut command: Command) -> Result<Child> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(crate::log::open(home)?);
    command.env(HOME_VARIABLE, home.root()).current_dir(home.root());
    if !home.is_chosen() {
        command.env_remove(HOME_VARIABLE);
    }
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 0x8;
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP,
        );
    }
    command.spawn().map_err(Error::io("start", command.get_program().as_ref()))
}

fn start_failure(home: &Home) -> Error {
    let log = crate::log::path(home);
    let text = std::fs::read_to_string(&log).unwrap_or_default();
    let last = text.lines().next_back().unwrap_or_default();
    Error::new(Code::Unavailable, format!("Salver did not start. The last line of {} is: {last}", log.display()))
}
