//! Finding, reading and adding the messages of the open folder. They are only ever named by UID.

use std::collections::HashSet;

use imap_proto::rfc4315::UidSetMember;
use imap_proto::{AttributeValue, MailboxDatum, Response, ResponseCode};
use jiff::Timestamp;
use salver_core::clock::Millis;

use super::command::uid_sets;
use super::{Command, Session};
use salver_remote::{Fault, FaultKind};

#[derive(Clone, Copy)]
pub enum Wanted {
    /// Arrival, size and flags.
    Outline,
    /// Those, and this many of the first bytes.
    Start(usize),
    Whole,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flag {
    Seen,
    Flagged,
    Answered,
    Deleted,
    Draft,
}

#[derive(Debug, Default)]
pub struct Fetched {
    pub uid: u32,
    pub received_at: Millis,
    pub size: u32,
    pub bytes: Vec<u8>,
    /// In an outline from Gmail: its own number, which is the same under every label.
    pub server_id: Option<i64>,
    flags: Vec<String>,
}

impl Fetched {
    /// A message that is on no server.
    pub fn kept(bytes: Vec<u8>, received_at: Millis) -> Self {
        Self { bytes, received_at, ..Self::default() }
    }

    pub fn has(&self, flag: Flag) -> bool {
        let name = format!("\\{flag:?}");
        self.flags.iter().any(|set| set.eq_ignore_ascii_case(&name))
    }

    /// `None` for news of another client's change, which servers mix in.
    fn of(attributes: Vec<AttributeValue>, wanted: Wanted) -> Option<Self> {
        let (mut fetched, mut has_date, mut has_body) = (Self::default(), false, false);
        for attribute in attributes {
            match attribute {
                AttributeValue::Uid(uid) => fetched.uid = uid,
                AttributeValue::GmailMsgId(id) => fetched.server_id = Some(id as i64),
                AttributeValue::Rfc822Size(size) => fetched.size = size,
                AttributeValue::Flags(flags) => fetched.flags = flags.into_iter().map(Into::into).collect(),
                AttributeValue::InternalDate(date) => {
                    let at = Timestamp::strptime("%d-%b-%Y %H:%M:%S %z", date.trim());
                    (fetched.received_at, has_date) = (at.map_or(0, |at| at.as_millisecond()), true);
                }
                AttributeValue::BodySection { data: Some(bytes), .. } => {
                    (fetched.bytes, has_body) = (bytes.into(), true)
                }
                _ => {}
            }
        }
        let is_whole = if matches!(wanted, Wanted::Outline) { has_date } else { has_body };
        (fetched.uid != 0 && is_whole).then_some(fetched)
    }
}

impl Session {
    /// In rising order. iCloud sends no list at all when nothing matches.
    pub async fn search(&mut self, criteria: Command) -> Result<Vec<u32>, Fault> {
        let is_ascii = criteria.is_ascii();
        let command = Command::new(if is_ascii { "UID SEARCH" } else { "UID SEARCH CHARSET UTF-8" }).then(criteria);
        let mut uids = Vec::new();
        let note = |response: Response<'_>| {
            if let Response::MailboxData(MailboxDatum::Search(found)) = response {
                uids.extend(found);
            }
        };
        let reply = self.wire.attempt(command, note).await?;
        if !reply.is_ok && !is_ascii && reply.words.to_uppercase().contains("CHARSET") {
            return Err(Fault::new(FaultKind::Refused, "This server can search only for plain Latin letters."));
        }
        if !reply.is_ok {
            return Err(self.wire.refusal(&reply));
        }
        uids.sort_unstable();
        uids.dedup();
        Ok(uids)
    }

    /// Adds to `found` those that are still there, and marks none as read. After an error it holds those that came.
    pub(super) async fn fetch_into(
        &mut self,
        uids: &[u32],
        wanted: Wanted,
        found: &mut Vec<Fetched>,
    ) -> Result<(), Fault> {
        let body = match wanted {
            Wanted::Outline if self.is_gmail() => " X-GM-MSGID".to_owned(),
            Wanted::Outline => String::new(),
            Wanted::Start(bytes) => format!(" BODY.PEEK[]<0.{bytes}>"),
            Wanted::Whole => " BODY.PEEK[]".to_owned(),
        };
        let mut awaited: HashSet<_> = uids.iter().copied().collect();
        for set in uid_sets(uids) {
            let command = format!("UID FETCH {set} (UID FLAGS INTERNALDATE RFC822.SIZE{body})");
            let note = |response: Response<'_>| {
                if let Response::Fetch(_, attributes) = response {
                    found.extend(Fetched::of(attributes, wanted).filter(|fetched| awaited.remove(&fetched.uid)));
                }
            };
            self.wire.run(Command::new(command), note).await?;
        }
        Ok(())
    }

    /// Those of `uids` that the open folder still lists.
    pub(super) async fn still_there(&mut self, uids: &[u32]) -> Result<Vec<u32>, Fault> {
        let mut listed = HashSet::new();
        for set in uid_sets(uids) {
            listed.extend(self.search(Command::new(format!("UID {set}"))).await?);
        }
        Ok(uids.iter().copied().filter(|uid| listed.contains(uid)).collect())
    }

    /// The header is matched whole, with its brackets, since iCloud finds nothing by a part of it.
    pub async fn search_message_id(&mut self, id: &str) -> Result<Vec<u32>, Fault> {
        self.search(Command::new("HEADER Message-ID").text(&format!("<{id}>"))).await
    }

    pub async fn fetch(&mut self, uids: &[u32], wanted: Wanted) -> Result<Vec<Fetched>, Fault> {
        let mut found = Vec::new();
        self.fetch_into(uids, wanted, &mut found).await.map(|()| found)
    }

    /// Its UIDVALIDITY and UID, if the server tells.
    pub async fn append(&mut self, folder: &str, flags: &str, bytes: Vec<u8>) -> Result<Option<(u32, u32)>, Fault> {
        let command = Command::new("APPEND").text(folder).words(format!("({flags})")).literal(bytes);
        Ok(new_place(self.wire.run(command, |_| {}).await?.code()))
    }
}

fn new_place(code: Option<ResponseCode>) -> Option<(u32, u32)> {
    let ResponseCode::AppendUid(validity, uids) = code? else { return None };
    match uids.first()? {
        UidSetMember::Uid(uid) => Some((validity, *uid)),
        UidSetMember::UidRange(uids) => Some((validity, *uids.start())),
    }
}
