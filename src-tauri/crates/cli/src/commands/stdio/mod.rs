//! `salver stdio`: a thin relay between an AI app's pipes and the host's socket.
//!
//! Standard output carries protocol only. Two threads read; this one decides and writes.

mod ledger;
mod link;
mod message;

use std::io::{BufRead, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use salver_core::home::Home;
use salver_core::{Error, Result};
use salver_host::mcp::socket::{Hello, INPUT_ENDED};
use serde_json::json;

use self::ledger::Ledger;
use self::link::{Link, Unlinked};
use self::message::{Message, Request};
use crate::{Context, print};

/// While its host is down, the relay looks for a new one less and less often. It starts one only for a request.
const FIRST_LOOK: Duration = Duration::from_millis(100);
const RAREST_LOOK: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Stdio {
    /// Call as this client; by default as the built-in client `stdio`, which is granted every server
    #[arg(long, value_name = "NAME")]
    client: Option<String>,
    /// Offer only this server; repeat it for more
    #[arg(long = "server", value_name = "ID")]
    servers: Vec<String>,
}

impl Stdio {
    pub fn run(self, context: &Context) -> Result<()> {
        let (sender, inputs) = mpsc::channel();
        let mut relay = Relay {
            home: &context.home,
            hello: Hello {
                client: self.client,
                servers: self.servers,
                resumed: false,
                proof: salver_host::apps::is_proof(),
            },
            link: None,
            links: 0,
            ledger: Ledger::default(),
            sender: sender.clone(),
        };
        std::thread::spawn(move || {
            message::bounded_lines(std::io::stdin().lock()).try_for_each(|line| sender.send(Input::App(line)).ok())?;
            sender.send(Input::AppEnded).ok()
        });
        relay.look_for_host()?;

        let (mut app_ended, mut pause) = (false, FIRST_LOOK);
        while !app_ended || relay.ledger.awaits_answers() {
            let is_looking = relay.link.is_none() && relay.ledger.expects_news();
            match inputs.recv_timeout(if is_looking { pause } else { Duration::MAX }) {
                Ok(Input::App(line)) => relay.on_app_line(line)?,
                Ok(Input::AppEnded) => {
                    app_ended = true;
                    relay.send(json!({"jsonrpc": "2.0", "method": INPUT_ENDED}).to_string().as_bytes());
                }
                Ok(Input::Host(link, line)) if link == relay.links => relay.on_host_line(&line)?,
                Ok(Input::HostEnded(link)) if link == relay.links => {
                    pause = FIRST_LOOK;
                    relay.lose_host()?;
                }
                Ok(Input::Host(..) | Input::HostEnded(_)) => {}
                Err(RecvTimeoutError::Timeout) => {
                    pause = RAREST_LOOK.min(pause * 2);
                    relay.look_for_host()?;
                }
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(())
    }
}

/// What the reading threads report. The host's come with the number of their link, so that a dead one's are known.
enum Input {
    App(Vec<u8>),
    AppEnded,
    Host(u64, Vec<u8>),
    HostEnded(u64),
}

struct Relay<'a> {
    home: &'a Home,
    hello: Hello,
    link: Option<Link>,
    /// How many links have been lost, which numbers the present one.
    links: u64,
    ledger: Ledger,
    sender: Sender<Input>,
}

impl Relay<'_> {
    fn on_app_line(&mut self, line: Vec<u8>) -> Result<()> {
        match Message::parse(line) {
            Ok(Message::Request(request)) => return self.forward(request),
            Ok(Message::Notification(notification)) => {
                self.ledger.note_notification(&notification);
                self.send(&notification.line);
            }
            Ok(Message::Nothing) => {}
            Err(refusal) => answer(refusal.to_string().as_bytes())?,
        }
        Ok(())
    }

    fn forward(&mut self, request: Request) -> Result<()> {
        // A line that could not be written whole was not acted on, so the next host may have it.
        while !self.send(&request.line) {
            self.lose_host()?;
            // An app's keep-alive must not bring back a Salver that its owner has quit.
            if request.method == "ping" {
                return answer(json!({"jsonrpc": "2.0", "id": request.id, "result": {}}).to_string().as_bytes());
            }
            match Link::open_or_start(self.home, &self.hello, &self.ledger) {
                Ok(opened) => self.adopt(opened),
                Err(Unlinked::Absent(error)) => {
                    print::error(&error);
                    return self.fail(&request, error);
                }
                Err(Unlinked::Refused(error)) => return self.fail(&request, error.clone()).and(Err(error)),
            }
        }
        self.ledger.note_request(request);
        Ok(())
    }

    fn on_host_line(&mut self, line: &[u8]) -> Result<()> {
        if self.ledger.note_from_host(line) { answer(line) } else { Ok(()) }
    }

    fn look_for_host(&mut self) -> Result<()> {
        match Link::open(self.home, &self.hello, &self.ledger) {
            Ok(opened) => self.adopt(opened),
            Err(Unlinked::Absent(_)) => {}
            Err(Unlinked::Refused(error)) => return Err(error),
        }
        Ok(())
    }

    fn adopt(&mut self, (link, reader): link::Opened) {
        let (number, sender) = (self.links, self.sender.clone());
        std::thread::spawn(move || {
            lines(reader).try_for_each(|line| sender.send(Input::Host(number, line)).ok())?;
            sender.send(Input::HostEnded(number)).ok()
        });
        self.link = Some(link);
    }

    /// What was in flight is failed and never sent again: it may have taken effect.
    fn lose_host(&mut self) -> Result<()> {
        if self.link.take().is_some() {
            self.links += 1;
            self.hello.resumed = self.ledger.expects_news();
        }
        self.ledger.take_unanswered().iter().try_for_each(|request| self.fail(request, request.interrupted()))
    }

    /// Whether the line was written.
    fn send(&mut self, line: &[u8]) -> bool {
        self.link.as_mut().is_some_and(|link| link.send(line).is_ok())
    }

    fn fail(&self, request: &Request, error: Error) -> Result<()> {
        answer(request.failure(&error.public(), self.ledger.has_handshake()).to_string().as_bytes())
    }
}

fn lines(reader: impl BufRead) -> impl Iterator<Item = Vec<u8>> {
    reader.split(b'\n').map_while(std::result::Result::ok)
}

/// An app that has closed its end is gone. So then is the relay, which tells the host.
fn answer(line: &[u8]) -> Result<()> {
    match std::io::stdout().write_all(&[line, b"\n"].concat()) {
        Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => std::process::exit(0),
        written => Ok(written?),
    }
}
