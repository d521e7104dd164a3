//! `serve`, `status`, `stop` and `ui`.

use std::time::{Duration, Instant};

use salver_core::{Code, Error, Result};
use salver_host::api::auth::MakeSignInLink;
use salver_host::api::status::{GetStatus, Status, Stop};
use salver_host::{Host, Options, client, presence};
use serde_json::json;

use crate::{Context, print};

const STOP_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct Serve {
    /// The port on 127.0.0.1, in place of the one in the settings; 0 takes any free port
    #[arg(long)]
    port: Option<u16>,
}

impl Serve {
    pub fn run(self, context: &Context) -> Result<()> {
        salver_host::log::start(&context.home)?;
        let runtime = tokio::runtime::Runtime::new()?;
        let host =
            runtime.block_on(Host::start(context.home.clone(), Options { port: self.port, ..Options::default() }))?;
        let url = host.app.url();
        context.show(&json!({"url": url, "pid": std::process::id()}), |_| {
            format!("Salver is running at {url}\n`salver ui` opens it in a browser. Ctrl-C or `salver stop` stops it.")
        })?;
        runtime.block_on(host.run());
        // Blocking work that nobody waits for any more must not keep the process alive.
        runtime.shutdown_background();
        Ok(())
    }
}

pub fn status(context: &Context) -> Result<()> {
    context.show(&client::attach(&context.home)?.call(GetStatus {})?, |status: &Status| {
        let state = if status.paused { "paused" } else { "running" };
        let mut lines = vec![
            format!("Salver {} is {state} at {} (process {})", status.version, status.url, status.pid),
            format!("Home: {}", status.home.display()),
            format!("Waiting for you: {}", status.waiting),
        ];
        lines.extend(status.problems.iter().map(|problem| format!("Problem: {problem}")));
        lines.join("\n")
    })
}

pub fn stop(context: &Context) -> Result<()> {
    let was_running = halt(context)?;
    let text = if was_running { "Salver has stopped." } else { "Salver was not running." };
    context.show(&json!({"stopped": was_running}), |_| text.to_owned())
}

/// Returns once the home is free, with whether a host had it.
pub(super) fn halt(context: &Context) -> Result<bool> {
    let (was_running, deadline) = (presence::is_running(&context.home), Instant::now() + STOP_TIMEOUT);
    let mut asked = None;
    while presence::is_running(&context.home) {
        if Instant::now() > deadline {
            let process = asked.map(|pid| format!(" End process {pid} by hand.")).unwrap_or_default();
            return Err(Error::new(Code::Unavailable, format!("Salver did not stop in time.{process}")));
        }
        // A host that is still starting has no address yet. One that is already stopping may not answer.
        match (asked, presence::find(&context.home).map(|address| address.pid)) {
            (None, Some(pid)) => {
                asked = Some(pid);
                let _ = client::attach(&context.home).and_then(|api| api.call(Stop {}));
            }
            (Some(stopped), Some(started)) if stopped != started => break,
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    Ok(was_running)
}

#[derive(clap::Args)]
pub struct Ui {
    /// Print the one-time sign-in address, and open no browser
    #[arg(long)]
    print_url: bool,
}

impl Ui {
    pub fn run(self, context: &Context) -> Result<()> {
        let link = context.api()?.call(MakeSignInLink {})?;
        if self.print_url {
            return context.show(&link, |link| link.url.clone());
        }
        if let Err(cause) = open::that_detached(&link.url) {
            print::note(&format!("No browser could be opened ({cause}). Open this address yourself; it works once."));
            return context.show(&link, |link| link.url.clone());
        }
        context.show(&json!({"opened": true}), |_| "Opened Salver in your browser.".to_owned())
    }
}
