//! Starting a host, detached, for a command or a relay that needs one: the desktop app where it has run and can run
//! again, otherwise headless.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io};

use salver_core::home::{HOME_VARIABLE, Home};
use salver_core::{Code, Error, Result, files};
use serde::{Deserialize, Serialize};

use crate::presence::{self, Address};

const START_TIMEOUT: Duration = Duration::from_secs(40);

/// How long one way of starting gets to take the home's lock before the next is tried. A dead display can hang.
const PATIENCE: Duration = Duration::from_secs(12);

const DISPLAY_VARIABLES: [&str; 2] = ["DISPLAY", "WAYLAND_DISPLAY"];

/// With the display, what a program needs to take part in a desktop session. None is a secret.
const SESSION_VARIABLES: [&str; 15] = [
    "DBUS_SESSION_BUS_ADDRESS",
    "GDK_BACKEND",
    "GDK_SCALE",
    "GTK_IM_MODULE",
    "GTK_THEME",
    "LANG",
    "WEBKIT_DISABLE_COMPOSITING_MODE",
    "WEBKIT_DISABLE_DMABUF_RENDERER",
    "XAUTHORITY",
    "XDG_CONFIG_HOME",
    "XDG_CURRENT_DESKTOP",
    "XDG_DATA_DIRS",
    "XDG_RUNTIME_DIR",
    "XDG_SESSION_TYPE",
    "XMODIFIERS",
];

/// How the desktop app last ran. AI apps strip the environment, so a relay cannot work this out for itself.
#[derive(Serialize, Deserialize)]
struct DesktopRecord {
    program: PathBuf,
    variables: BTreeMap<String, String>,
}

/// For the desktop app to call once it has reached its display.
pub fn record_desktop(home: &Home, program: &Path) -> Result<()> {
    let names = DISPLAY_VARIABLES.into_iter().chain(SESSION_VARIABLES);
    let variables = names.filter_map(|name| Some((name.to_owned(), env::var(name).ok()?))).collect();
    let record = DesktopRecord { program: program.to_owned(), variables };
    files::write_atomic(&record_file(home), &serde_json::to_vec_pretty(&record)?)
}

/// Whether this process was told of an X11 or Wayland display.
pub fn has_display() -> bool {
    DISPLAY_VARIABLES.iter().any(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// The running host, started first if there is none. Any number of callers may race: the home's lock picks one.
pub fn ensure_host(home: &Home) -> Result<Address> {
    let earlier = presence::last_published(home);
    if let Some(address) = presence::find(home) {
        return Ok(address);
    }
    let mut children = Vec::new();
    let started = start(home, earlier.as_ref(), &mut children);
    for mut child in children {
        std::thread::spawn(move || child.wait());
    }
    started
}

/// `dead` is the address that a killed host has left. A new host holds the lock for an instant before it removes that.
fn start(home: &Home, dead: Option<&Address>, children: &mut Vec<Child>) -> Result<Address> {
    let mut ways = desktop_commands(home).into_iter().chain([headless()?]).peekable();
    let began = Instant::now();
    let mut tried_at = began;
    while began.elapsed() < START_TIMEOUT {
        if let Some(address) = presence::find(home).filter(|address| Some(address) != dead) {
            return Ok(address);
        }
        // The child is checked before the lock. If it has ended because another host won the race, that host holds the
        // lock by now.
        let trying = children.last_mut().map(Child::try_wait).transpose()?.is_some_and(|exit| exit.is_none());
        if !presence::is_running(home) && (!trying || tried_at.elapsed() > PATIENCE) {
            match ways.next().map(|command| spawn_detached(home, command)) {
                Some(Ok(child)) => {
                    children.push(child);
                    tried_at = Instant::now();
                }
                Some(Err(error)) if ways.peek().is_none() => return Err(error),
                None if !trying => break,
                _ => {}
            }
        }
        std::thread::sleep(Duration::from_millis(3));
    }
    Err(start_failure(home))
}

/// Returns the commands that start the desktop app: first in the desktop session where it last ran, and then in the
/// caller's own, since the first may have ended.
fn desktop_commands(home: &Home) -> Vec<Command> {
    let record = std::fs::read(record_file(home)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let Some(DesktopRecord { program, variables }) = record else {
        return Vec::new();
    };
    let hidden = || {
        let mut command = Command::new(&program);
        command.arg("--hidden");
        command
    };
    let mut recorded = hidden();
    recorded.envs(variables);
    [recorded].into_iter().chain(has_display().then(hidden)).collect()
}

fn headless() -> Result<Command> {
    let program = env::current_exe()?;
    // Linux appends " (deleted)" to a running program's path once an upgrade has replaced the file.
    let mut command = Command::new(
        program.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or(&*program, AsRef::as_ref),
    );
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
    spawn_apart(&mut command).map_err(Error::io("start", command.get_program().as_ref()))
}

/// Starts the child in a session of its own, which no signal to the parent's terminal, session or process group
/// reaches.
#[cfg(unix)]
#[allow(unsafe_code)]
fn spawn_apart(command: &mut Command) -> io::Result<Child> {
    use std::os::unix::process::CommandExt;
    // SAFETY: between fork and exec this makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }.spawn()
}

/// Starts the child outside the parent's console, and outside the parent's job object if that allows it.
#[cfg(windows)]
#[allow(unsafe_code)]
fn spawn_apart(command: &mut Command) -> io::Result<Child> {
    use std::os::windows::io::{AsRawHandle, RawHandle};
    use std::os::windows::process::CommandExt;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    const HANDLE_FLAG_INHERIT: u32 = 1;
    // A child gets every inheritable handle, whatever its own standard streams are.
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: this changes one flag of a handle, and only fails for one that is not valid.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    const DETACHED_PROCESS: u32 = 0x8;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    const CREATE_BREAKAWAY_FROM_JOB: u32 = 0x100_0000;
    let apart = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
    command.creation_flags(apart | CREATE_BREAKAWAY_FROM_JOB).spawn().or_else(|_| command.creation_flags(apart).spawn())
}

fn record_file(home: &Home) -> PathBuf {
    home.run().join("desktop.json")
}

fn start_failure(home: &Home) -> Error {
    // On a full disk the log cannot say why.
    if let Err(cause) =
        tempfile::tempfile_in(home.run()).and_then(|mut file| std::io::Write::write_all(&mut file, b"?"))
    {
        let home = home.root().display();
        return Error::new(Code::Unavailable, format!("Salver did not start, and cannot write in {home}: {cause}."));
    }
    let log = crate::log::path(home);
    let text = std::fs::read_to_string(&log).unwrap_or_default();
    let last = text.lines().next_back().unwrap_or_default();
    Error::new(Code::Unavailable, format!("Salver did not start. The last line of {} is: {last}", log.display()))
}
