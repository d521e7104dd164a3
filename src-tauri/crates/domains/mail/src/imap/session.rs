//! Connecting, signing in, and waiting for news.

use std::time::Duration;

use imap_proto::{Capability, Response};
use salver_core::Services;
use tokio::time::Instant;

use super::command::Command;
use super::folders::Opened;
use super::wire::{Heard, Reply, Wire, is_change};
use crate::credential::{Credential, xoauth2};
use crate::link::Link;
use crate::settings::{Account, Ports, Security};
use salver_remote::{Fault, FaultKind};

const PORTS: Ports = Ports { tls: 993, plain: &[143, 1143] };
/// A search of a large folder can take a server this long.
const PATIENCE: Duration = Duration::from_secs(40);
const PULSE_TIME: Duration = Duration::from_secs(3);

pub struct Session {
    pub(super) wire: Wire,
    pub(super) opened: Option<Opened>,
    /// In upper case.
    capabilities: Vec<String>,
}

impl Session {
    pub async fn open(services: &Services, account: &Account, credential: Credential) -> Result<Self, Fault> {
        let endpoint = account.imap.as_ref().ok_or_else(|| {
            Fault::new(FaultKind::Settings, format!("The account {} only sends: it has no IMAP server.", account.name))
        })?;
        let link = Link::to(services, account, endpoint, &PORTS);
        let mut wire = Wire::new(link.open().await?, link.name());
        let greeting = match wire.hear().await? {
            Heard::Untagged(line) => String::from_utf8_lossy(&line).into_owned(),
            Heard::GoAhead | Heard::Done(_) => String::new(),
        };
        if !greeting.to_uppercase().starts_with("* OK") {
            let kind = if greeting.starts_with("* BYE") { FaultKind::Busy } else { FaultKind::Settings };
            return Err(Fault::said(
                kind,
                &format!("{} did not greet as an IMAP server does.", link.name()),
                &greeting,
            ));
        }
        if link.security == Security::Starttls {
            if !wire.attempt(Command::new("STARTTLS"), |_| {}).await?.is_ok {
                return Err(link.lacks_starttls());
            }
            wire = Wire::new(link.secure(wire.into_stream()).await?, link.name());
        }
        let mut session = Self { wire, opened: None, capabilities: Vec::new() };
        session.learn_capabilities().await?;
        session.wire.patience = PATIENCE;
        let reply = session.sign_in(account.username_at(endpoint), &credential).await?;
        if !reply.is_ok {
            return Err(credential.refused(&link.name(), &reply.words));
        }
        session.learn_capabilities().await?;
        // 163.com opens no folder for a client that has not named itself.
        if session.offers("ID") {
            let id = concat!("ID (\"name\" \"Salver\" \"version\" \"", env!("CARGO_PKG_VERSION"), "\")");
            session.wire.attempt(Command::new(id), |_| {}).await?;
        }
        Ok(session)
    }

    async fn sign_in(&mut self, username: &str, credential: &Credential) -> Result<Reply, Fault> {
        match credential {
            Credential::Token(token) => {
                let line = [self.wire.begin(), b" AUTHENTICATE XOAUTH2".to_vec()].concat();
                self.wire.send(line).await?;
                if let Some(refusal) = self.wire.until_reply(&mut |_| {}).await? {
                    return Ok(refusal);
                }
                self.wire.send(xoauth2(username, token).into_bytes()).await?;
                self.wire.finish(&mut |_| {}).await
            }
            Credential::Password(_) if self.offers("LOGINDISABLED") => Err(match self.offers("AUTH=XOAUTH2") {
                true => credential.refused(&self.wire.server, "LOGINDISABLED AUTH=XOAUTH2"),
                false => {
                    Fault::new(FaultKind::Settings, format!("{} takes passwords only over TLS.", self.wire.server))
                }
            }),
            Credential::Password(password) => {
                self.wire.attempt(Command::new("LOGIN").text(username).text(password.expose()), |_| {}).await
            }
            Credential::Absent => Err(credential.refused(&self.wire.server, "")),
        }
    }

    async fn learn_capabilities(&mut self) -> Result<(), Fault> {
        let mut offered = Vec::new();
        let note = |response: Response<'_>| {
            let Response::Capabilities(all) = response else { return };
            offered.extend(all.iter().filter_map(|capability| match capability {
                Capability::Auth(name) => Some(format!("AUTH={}", name.to_uppercase())),
                Capability::Atom(name) => Some(name.to_uppercase()),
                Capability::Imap4rev1 => None,
            }));
        };
        self.wire.run(Command::new("CAPABILITY"), note).await?;
        self.capabilities = offered;
        Ok(())
    }

    pub fn offers(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|offered| offered == capability)
    }

    pub fn is_gmail(&self) -> bool {
        self.offers("X-GM-EXT-1")
    }

    /// No command was cut short, and the server has not asked to be left alone.
    pub fn is_usable(&self) -> bool {
        !self.wire.is_midway && self.wire.throttled().is_none()
    }

    /// A connection that has rested may have died in silence, as after a laptop's sleep.
    pub(super) async fn is_alive(&mut self) -> bool {
        matches!(tokio::time::timeout(PULSE_TIME, self.wire.run(Command::new("NOOP"), |_| {})).await, Ok(Ok(_)))
    }

    /// Waits in the open folder for `time`, and calls `changed` whenever a message comes or goes.
    pub async fn idle(&mut self, time: Duration, changed: impl Fn() + Send + Sync) -> Result<(), Fault> {
        let mut note = |response: Response<'_>| {
            if is_change(&response) {
                changed();
            }
        };
        let line = [self.wire.begin(), b" IDLE".to_vec()].concat();
        self.wire.send(line).await?;
        if let Some(refusal) = self.wire.until_reply(&mut note).await? {
            return Err(self.wire.refusal(&refusal));
        }
        let end = Instant::now() + time;
        while self.wire.speaks_within(end.saturating_duration_since(Instant::now())).await {
            match self.wire.hear().await? {
                Heard::Untagged(line) => Response::parse(&line).into_iter().for_each(|(_, response)| note(response)),
                Heard::GoAhead => {}
                Heard::Done(reply) => return Err(self.wire.refusal(&reply)),
            }
        }
        self.wire.send(b"DONE".to_vec()).await?;
        self.wire.finish(&mut note).await.map(drop)
    }
}
