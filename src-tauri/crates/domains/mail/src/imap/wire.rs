//! Commands out and responses in, with every tagged reply checked.

use std::time::Duration;

use imap_proto::{MailboxDatum, Response};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::time::timeout;

use super::command::{Command, Piece};
use super::throttle::Throttle;
use crate::link::Stream;
use salver_remote::tls::CONNECTING_TIME;
use salver_remote::{Fault, FaultKind};

/// A response with its literals. It holds the largest message that any provider takes.
const LARGEST_RESPONSE: usize = 160 << 20;
const WRITTEN_AT_ONCE: usize = 256 << 10;
/// Without these an answer would be incomplete, so one that cannot be parsed is an error. Others are passed over.
const ESSENTIAL: [&[u8]; 3] = [b"SEARCH", b"FETCH", b"EXISTS"];

pub(super) struct Wire {
    stream: BufReader<Stream>,
    pub server: String,
    /// The longest silence that is waited out.
    pub patience: Duration,
    tag: u32,
    /// A command was begun and not finished, so the connection is of no further use.
    pub is_midway: bool,
    /// The server has said that a message came into the open folder, or left it.
    pub heard_of_change: bool,
    /// The server has asked to be left alone.
    pub throttle: Option<Throttle>,
}

/// How the server ended a command.
pub(super) struct Reply {
    pub is_ok: bool,
    pub words: String,
    line: Vec<u8>,
}

impl Reply {
    pub fn code(&self) -> Option<imap_proto::ResponseCode<'_>> {
        match Response::parse(&self.line).ok()?.1 {
            Response::Done { outcome, .. } => outcome.code,
            _ => None,
        }
    }
}

pub(super) enum Heard {
    Untagged(Vec<u8>),
    GoAhead,
    Done(Reply),
}

impl Wire {
    pub fn new(stream: Stream, server: String) -> Self {
        let stream = BufReader::with_capacity(64 << 10, stream);
        Self {
            stream,
            server,
            patience: CONNECTING_TIME,
            tag: 0,
            is_midway: false,
            heard_of_change: false,
            throttle: None,
        }
    }

    /// What was read ahead is dropped, since it came before TLS.
    pub fn into_stream(self) -> Stream {
        self.stream.into_inner()
    }

    /// Runs a command that must succeed, and hands each untagged response to `seen`.
    pub async fn run(&mut self, command: Command, seen: impl FnMut(Response<'_>) + Send) -> Result<Reply, Fault> {
        let reply = self.attempt(command, seen).await?;
        if reply.is_ok { Ok(reply) } else { Err(self.refusal(&reply)) }
    }

    pub fn throttled(&self) -> Option<Fault> {
        self.throttle.as_ref()?.fault(&self.server)
    }

    pub fn refusal(&self, reply: &Reply) -> Fault {
        if let Some(throttled) = self.throttled() {
            return throttled;
        }
        let upper = reply.words.to_uppercase();
        let is_lasting =
            ["[NONEXISTENT]", "[TRYCREATE]", "[NOPERM]", "[CANNOT]", "[OVERQUOTA]", "[READ-ONLY]", "[TOOBIG]"];
        let kind =
            if is_lasting.iter().any(|code| upper.contains(code)) { FaultKind::Refused } else { FaultKind::Busy };
        Fault::said(kind, &format!("{} refused the request.", self.server), &reply.words)
    }

    /// As [`Self::run`], for a caller that looks at the reply itself.
    pub async fn attempt(
        &mut self,
        command: Command,
        mut seen: impl FnMut(Response<'_>) + Send,
    ) -> Result<Reply, Fault> {
        if let Some(throttled) = self.throttled() {
            return Err(throttled);
        }
        let mut line = self.begin();
        for piece in command.0 {
            match piece {
                Piece::Words(words) => line.extend(format!(" {words}").bytes()),
                Piece::Literal(bytes) => {
                    line.extend(format!(" {{{}}}", bytes.len()).bytes());
                    self.send(std::mem::replace(&mut line, bytes)).await?;
                    if let Some(refusal) = self.until_reply(&mut seen).await? {
                        return Ok(refusal);
                    }
                }
            }
        }
        self.send(line).await?;
        self.finish(&mut seen).await
    }

    /// A new command's tag.
    pub fn begin(&mut self) -> Vec<u8> {
        (self.tag, self.is_midway) = (self.tag.wrapping_add(1), true);
        format!("A{}", self.tag).into_bytes()
    }

    pub async fn finish(&mut self, seen: &mut (impl FnMut(Response<'_>) + Send)) -> Result<Reply, Fault> {
        loop {
            match self.until_reply(seen).await? {
                Some(reply) => return Ok(reply),
                // XOAUTH2 explains a refusal in a challenge, and waits for an empty line.
                None => self.send(Vec::new()).await?,
            }
        }
    }

    /// `None` when the server asks for more.
    pub async fn until_reply(&mut self, seen: &mut (impl FnMut(Response<'_>) + Send)) -> Result<Option<Reply>, Fault> {
        loop {
            match self.hear().await? {
                Heard::GoAhead => return Ok(None),
                Heard::Done(reply) => return Ok(Some(reply)),
                Heard::Untagged(bytes) => match Response::parse(&bytes) {
                    Ok((_, response)) => {
                        self.heard_of_change |= is_change(&response);
                        seen(response);
                    }
                    Err(_) if is_essential(&bytes) => {
                        let message = format!("{} sent an answer that Salver cannot read.", self.server);
                        return Err(Fault::new(FaultKind::Unreachable, message));
                    }
                    Err(_) => {}
                },
            }
        }
    }

    /// Adds the line ending.
    pub async fn send(&mut self, mut line: Vec<u8>) -> Result<(), Fault> {
        line.extend(b"\r\n");
        for part in line.chunks(WRITTEN_AT_ONCE) {
            in_time(&self.server, self.patience, self.stream.write_all(part)).await?;
        }
        in_time(&self.server, self.patience, self.stream.flush()).await
    }

    /// Whether the server said something within `time`. Nothing is consumed, so it is safe to cancel.
    pub async fn speaks_within(&mut self, time: Duration) -> bool {
        timeout(time, self.stream.fill_buf()).await.is_ok()
    }

    pub async fn hear(&mut self) -> Result<Heard, Fault> {
        let line = self.read_response().await?;
        if line.starts_with(b"+") {
            return Ok(Heard::GoAhead);
        }
        // By hand, since the parser takes only ASCII, and some servers answer in their own language.
        let Some(rest) = line.strip_prefix(format!("A{} ", self.tag).as_bytes()) else {
            if line.starts_with(b"* BYE") {
                self.note_throttle(&String::from_utf8_lossy(&line));
            }
            return Ok(Heard::Untagged(line));
        };
        let words = String::from_utf8_lossy(rest).trim().to_owned();
        self.is_midway = false;
        let is_ok = words.get(..2).is_some_and(|it| it.eq_ignore_ascii_case("OK"));
        if !is_ok {
            self.note_throttle(&words);
        }
        Ok(Heard::Done(Reply { is_ok, words, line }))
    }

    fn note_throttle(&mut self, words: &str) {
        self.throttle = Throttle::of(words).or(self.throttle.take());
    }

    async fn read_response(&mut self) -> Result<Vec<u8>, Fault> {
        let mut response = Vec::new();
        loop {
            let (start, room) = (response.len(), (LARGEST_RESPONSE - response.len()) as u64);
            in_time(&self.server, self.patience, (&mut self.stream).take(room).read_until(b'\n', &mut response))
                .await?;
            if !response[start..].ends_with(b"\n") {
                return Err(self.cut_off());
            }
            if is_essential(&response) {
                blank_missing_date(&mut response[start..]);
            }
            let Some(length) = literal_length(&response[start..]) else { return Ok(response) };
            let end = response.len().saturating_add(length);
            if end > LARGEST_RESPONSE {
                let message = format!("A message on {} is over {} MiB.", self.server, LARGEST_RESPONSE >> 20);
                return Err(Fault::new(FaultKind::Refused, message));
            }
            response.reserve(length + 64);
            while response.len() < end {
                let mut rest = (&mut self.stream).take((end - response.len()) as u64);
                if in_time(&self.server, self.patience, rest.read_buf(&mut response)).await? == 0 {
                    return Err(self.cut_off());
                }
            }
        }
    }

    fn cut_off(&self) -> Fault {
        Fault::new(FaultKind::Unreachable, format!("{} closed the connection.", self.server))
    }
}

pub(super) fn is_change(response: &Response) -> bool {
    matches!(
        response,
        Response::Expunge(_) | Response::Vanished { .. } | Response::MailboxData(MailboxDatum::Exists(_))
    )
}

async fn in_time<T>(server: &str, time: Duration, step: impl Future<Output = std::io::Result<T>>) -> Result<T, Fault> {
    timeout(time, step).await.map_err(|_| Fault::silent(server))?.map_err(|cause| Fault::of_connection(server, &cause))
}

/// The parser panics at a date that is NIL. This is for the parts of a response that are no literal.
fn blank_missing_date(line: &mut [u8]) {
    const MISSING: &[u8] = b"INTERNALDATE NIL";
    if let Some(at) = line.windows(MISSING.len()).position(|words| words.eq_ignore_ascii_case(MISSING)) {
        line[at..at + MISSING.len()].copy_from_slice(b"INTERNALDATE \" \"");
    }
}

/// `{42}` at the end of a line announces that many bytes.
fn literal_length(line: &[u8]) -> Option<usize> {
    let line = line.strip_suffix(b"}\r\n")?;
    str::from_utf8(&line[line.iter().rposition(|byte| *byte == b'{')? + 1..]).ok()?.parse().ok()
}

fn is_essential(response: &[u8]) -> bool {
    let mut words = response.split(u8::is_ascii_whitespace).skip(1).take(2);
    words.any(|word| ESSENTIAL.iter().any(|name| word.eq_ignore_ascii_case(name)))
}
