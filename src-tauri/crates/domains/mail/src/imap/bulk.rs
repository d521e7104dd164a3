//! Changing messages of the open folder, many with one command, and making a folder for them.

use std::collections::HashMap;

use imap_proto::rfc4315::UidSetMember;
use imap_proto::{MailboxDatum, Response, ResponseCode};
use salver_core::{Error, Result};

use super::command::uid_sets;
use super::{Command, Flag, Folder, Role, Session, utf7};
use salver_remote::{Fault, FaultKind};

const LONGEST_NAME: usize = 200;

/// The new UIDVALIDITY and UID of each old UID, as far as the server tells.
pub type NewNumbers = HashMap<u32, (u32, u32)>;

impl Session {
    pub async fn set_flag(&mut self, uids: &[u32], flag: Flag, on: bool) -> Result<(), Fault> {
        for set in uid_sets(uids) {
            self.store_flag(&set, flag, on).await?;
        }
        Ok(())
    }

    async fn store_flag(&mut self, set: &str, flag: Flag, on: bool) -> Result<(), Fault> {
        let command = format!("UID STORE {set} {}FLAGS.SILENT (\\{flag:?})", if on { '+' } else { '-' });
        self.wire.run(Command::new(command), |_| {}).await.map(drop)
    }

    pub async fn move_to(&mut self, uids: &[u32], folder: &str) -> Result<NewNumbers, Fault> {
        let (can_move, mut told) = (self.offers("MOVE"), NewNumbers::new());
        for set in uid_sets(uids) {
            let command = Command::new(format!("UID {} {set}", if can_move { "MOVE" } else { "COPY" })).text(folder);
            let note = |response: Response<'_>| {
                if let Response::Data { outcome, .. } = response {
                    told.extend(new_numbers(outcome.code, uids.len()));
                }
            };
            let reply = self.wire.run(command, note).await?;
            told.extend(new_numbers(reply.code(), uids.len()));
            if !can_move {
                // The copies are made, so a refusal from here on leaves the move half done.
                self.delete_set(&set).await.map_err(|fault| Fault { kind: FaultKind::Unreachable, ..fault })?;
            }
        }
        Ok(told)
    }

    pub async fn delete(&mut self, uid: u32) -> Result<(), Fault> {
        self.delete_set(&uid.to_string()).await
    }

    /// A plain EXPUNGE would also remove what another client has only marked, so without UIDPLUS they stay marked.
    async fn delete_set(&mut self, set: &str) -> Result<(), Fault> {
        self.store_flag(set, Flag::Deleted, true).await?;
        if self.offers("UIDPLUS") {
            self.wire.run(Command::new(format!("UID EXPUNGE {set}")), |_| {}).await?;
        }
        Ok(())
    }

    /// What a folder with this path, such as `Clients/Acme`, is called on this server, whether or not it exists.
    pub async fn folder_at(&mut self, path: &str, existing: &[Folder]) -> Result<Folder> {
        let mut delimiter = None;
        let note = |response: Response<'_>| {
            if let Response::MailboxData(MailboxDatum::List(data)) = response {
                delimiter = data.delimiter.as_deref().map(str::to_owned);
            }
        };
        self.wire.run(Command::new("LIST \"\" \"INBOX\""), note).await?;
        folder_at(path, delimiter.as_deref().unwrap_or("/"), existing)
    }

    /// It is no fault if the folder has been made meanwhile.
    pub async fn create_folder(&mut self, raw: &str) -> Result<(), Fault> {
        let reply = self.wire.attempt(Command::new("CREATE").text(raw), |_| {}).await?;
        if !reply.is_ok && !self.folders().await?.0.iter().any(|folder| folder.raw == raw) {
            return Err(self.wire.refusal(&reply));
        }
        // Many mail apps show only the folders that are subscribed to.
        self.wire.attempt(Command::new("SUBSCRIBE").text(raw), |_| {}).await.map(drop)
    }
}

fn folder_at(path: &str, delimiter: &str, existing: &[Folder]) -> Result<Folder> {
    let parts: Vec<_> = path.split('/').map(str::trim).collect();
    let is_odd = |c: char| c.is_control() || matches!(c, '*' | '%');
    if parts.contains(&"") || path.contains(is_odd) || path.chars().count() > LONGEST_NAME {
        return Err(Error::invalid(format!(
            "A folder's name has 1 to {LONGEST_NAME} characters on one line, and no * or %, such as Clients/Acme."
        )));
    }
    let (name, below_inbox) = (parts.join(delimiter), format!("INBOX{delimiter}"));
    // Some servers keep every folder below the Inbox, and take no other.
    let others: Vec<_> = existing.iter().filter(|folder| folder.role != Some(Role::Inbox)).collect();
    let nests = !others.is_empty() && others.iter().all(|folder| folder.raw.starts_with(&below_inbox));
    let own_name = name.strip_prefix(&below_inbox);
    let prefix = if nests && own_name.is_none() { below_inbox.as_str() } else { "" };
    Ok(Folder { raw: utf7::encode(&format!("{prefix}{name}")), role: Role::called(own_name.unwrap_or(&name)) })
}

fn new_numbers(code: Option<ResponseCode>, most: usize) -> Vec<(u32, (u32, u32))> {
    let Some(ResponseCode::CopyUid(validity, old, new)) = code else { return Vec::new() };
    let each = |set: Vec<UidSetMember>| {
        set.into_iter().flat_map(|member| match member {
            UidSetMember::Uid(uid) => uid..=uid,
            UidSetMember::UidRange(uids) => uids,
        })
    };
    each(old).zip(each(new)).take(most).map(|(old, new)| (old, (validity, new))).collect()
}

#[test]
fn a_new_folder_is_named_as_its_server_needs() {
    let named = |path, delimiter, other: &str| {
        folder_at(path, delimiter, &[Folder::inbox(), Folder { raw: other.into(), role: None }]).map(|it| it.raw)
    };
    assert_eq!(named("Clients / Müller & Co", "/", "Sent").unwrap(), "Clients/M&APw-ller &- Co");
    assert_eq!(named("Clients/Acme", ".", "INBOX.Sent").unwrap(), "INBOX.Clients.Acme");
    assert_eq!(named("INBOX/已发送", ".", "INBOX.Sent").unwrap(), "INBOX.&XfJT0ZAB-");
    for path in ["", "a//b", "a\r\nb", "*"] {
        assert!(named(path, "/", "Sent").is_err(), "{path}");
    }
}
