//! One reader, as its parent sees it.

use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, thread};

use crate::memory::EXIT_OVER_CAP;
use crate::wire::{self, Reply, Request};
use crate::{Limits, Refusal};

/// A virus scanner can hold up a launch for long, and that is not the fault of any file.
const START_TIME: Duration = Duration::from_secs(30);
/// Long enough to span the gaps of a sync.
const IDLE_TIME: Duration = Duration::from_secs(3);
/// What loading the program and finding fonts need. None is a secret.
const INHERITED: [&str; 7] =
    ["FONTCONFIG_FILE", "HOME", "LD_LIBRARY_PATH", "PATH", "SYSTEMROOT", "USERPROFILE", "XDG_CONFIG_HOME"];

/// With the most bytes that its reply may have.
type Order = (Arc<Request>, usize);

/// It is ended when this is dropped.
pub struct Reader {
    child: Child,
    orders: Sender<Order>,
    replies: Receiver<io::Result<Reply>>,
}

impl Reader {
    /// `on_idle` is given the reader's id whenever it has had no job for a while.
    pub fn start(on_idle: fn(u32)) -> io::Result<Self> {
        let mut child = command()?.spawn()?;
        let (pipes, id) = (child.stdin.take().zip(child.stdout.take()), child.id());
        let ((orders, ordered), (replied, replies)) = (mpsc::channel(), mpsc::channel());
        let (greeted, greeting) = mpsc::channel();
        let reader = Self { child, orders, replies };
        let (stdin, stdout) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        // Pipes have no timeouts, so a thread waits on them in the caller's place.
        thread::Builder::new().name("salver-reader".into()).spawn(move || {
            let mut stdout = BufReader::new(stdout);
            // A test program prints other words first.
            let has_greeted = (&mut stdout).lines().map_while(Result::ok).any(|it| it.ends_with(wire::GREETING.trim()));
            if has_greeted && greeted.send(()).is_ok() {
                relay((stdin, stdout), &ordered, &replied, || on_idle(id));
            }
        })?;
        let silent = |_| io::Error::other("it did not answer; if Salver has just been updated, restart it");
        greeting.recv_timeout(START_TIME).map(|()| reader).map_err(silent)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// `time` is what is left of the limit. After a refusal the reader is of no more use.
    pub fn ask(&mut self, request: Arc<Request>, limits: Limits, time: Duration) -> Result<Reply, Refusal> {
        let _ = self.orders.send((request, limits.answer_mib << 20));
        match self.replies.recv_timeout(time) {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(cause)) if cause.kind() == io::ErrorKind::FileTooLarge => Err(Refusal::Answer(limits.answer_mib)),
            Err(RecvTimeoutError::Timeout) => Err(Refusal::Time(limits.time)),
            _ if self.end() == Some(EXIT_OVER_CAP) => Err(Refusal::Memory(limits.memory_mib)),
            _ => Err(Refusal::Crash),
        }
    }

    /// Its exit code. One that has closed its pipes is already exiting, and keeps its own.
    fn end(&mut self) -> Option<i32> {
        let _ = self.child.kill();
        self.child.wait().ok()?.code()
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.end();
    }
}

fn relay(
    (mut stdin, mut stdout): (ChildStdin, BufReader<ChildStdout>),
    orders: &Receiver<Order>,
    replies: &Sender<io::Result<Reply>>,
    on_idle: impl Fn(),
) {
    loop {
        match orders.recv_timeout(IDLE_TIME) {
            Ok((request, most)) => {
                let reply = wire::send(&mut stdin, &*request).and_then(|()| wire::receive(&mut stdout, most));
                let _ = replies.send(reply);
            }
            Err(RecvTimeoutError::Timeout) => on_idle(),
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

fn command() -> io::Result<Command> {
    // On Linux that is the program which runs, even after an update has replaced its file.
    let program = if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { env::current_exe()? };
    let mut command = Command::new(program);
    command.arg(wire::ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))));
    // Both keep a Ctrl-C that is meant for the parent from ending a job, which would be blamed on its file.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    Ok(command)
}
