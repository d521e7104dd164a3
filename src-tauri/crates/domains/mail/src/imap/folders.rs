//! Listing, naming and opening folders.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use imap_proto::{MailboxDatum, MailboxListData, NameAttribute, Response, ResponseCode, StatusAttribute};
use salver_core::{Error, Result, suggest};
use serde::{Deserialize, Serialize};

use super::{Command, Session, utf7};
use salver_core::fold::fold_text;
use salver_remote::{Fault, FaultKind};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Inbox,
    Sent,
    Drafts,
    Archive,
    Junk,
    Trash,
    /// Gmail's view of every message.
    All,
    /// A view of the starred ones.
    Flagged,
    /// Gmail's view of those that it takes for important.
    Important,
}

/// For servers that mark no folder, and for callers who do not know the server's language. Folded.
const USUAL_NAMES: [(Role, &str); 7] = [
    (Role::Inbox, "inbox"),
    (Role::Sent, "sent|sent items|sent messages|sent mail|gesendet|gesendete elemente|envoyes|enviados|已发送"),
    (Role::Drafts, "drafts|draft|entwurfe|brouillons|borradores|草稿箱"),
    (Role::Archive, "archive|archives|archiv"),
    (Role::Junk, "junk|spam|junk email|junk e-mail|bulk|bulk mail|垃圾邮件"),
    (Role::Trash, "trash|bin|deleted items|deleted messages|papierkorb|corbeille|papelera|已删除"),
    (Role::All, "all|all mail"),
];

impl Role {
    pub(super) fn called(name: &str) -> Option<Self> {
        let name = fold_text(name);
        USUAL_NAMES.iter().find(|(_, names)| names.split('|').any(|usual| usual == name)).map(|(role, _)| *role)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    /// As the server writes it, for commands.
    pub raw: String,
    pub role: Option<Role>,
}

impl Folder {
    pub fn inbox() -> Self {
        Self { raw: "INBOX".into(), role: Some(Role::Inbox) }
    }

    /// It only shows mail that is elsewhere too, as All Mail and Starred do.
    pub fn is_view(&self) -> bool {
        matches!(self.role, Some(Role::All | Role::Flagged | Role::Important))
    }

    /// Whether it is All Mail, and `wanted` asks for that part of it which is archived.
    pub fn stands_in_for_archive(&self, wanted: &str) -> bool {
        self.role == Some(Role::All) && Role::called(wanted.trim()) == Some(Role::Archive)
    }

    pub fn name(&self) -> String {
        Self::name_of(&self.raw)
    }

    pub fn name_of(raw: &str) -> String {
        utf7::decode(raw)
    }

    /// With the role that its name suggests. `None` for one that holds no mail.
    fn listed(data: &MailboxListData) -> Option<(Self, Option<Role>)> {
        let mut role = (data.name == "INBOX").then_some(Role::Inbox);
        for attribute in &data.name_attributes {
            role = Some(match attribute {
                NameAttribute::NoSelect => return None,
                NameAttribute::Extension(name) if name.eq_ignore_ascii_case("\\NonExistent") => return None,
                NameAttribute::Sent => Role::Sent,
                NameAttribute::Drafts => Role::Drafts,
                NameAttribute::Archive => Role::Archive,
                NameAttribute::Junk => Role::Junk,
                NameAttribute::Trash => Role::Trash,
                NameAttribute::All => Role::All,
                NameAttribute::Flagged => Role::Flagged,
                NameAttribute::Extension(name) if name.eq_ignore_ascii_case("\\Important") => Role::Important,
                _ => continue,
            });
        }
        // The parser leaves a quoted name's escapes in.
        let folder = Self { raw: data.name.replace("\\\"", "\"").replace("\\\\", "\\"), role };
        let (name, below_inbox) = (folder.name(), format!("INBOX{}", data.delimiter.as_deref().unwrap_or("/")));
        Some((folder, Role::called(name.strip_prefix(&below_inbox).unwrap_or(&name))))
    }
}

pub struct Folders(pub Vec<Folder>);

impl Folders {
    pub fn with_role(&self, role: Role) -> Option<&Folder> {
        self.0.iter().find(|folder| folder.role == Some(role))
    }

    /// By its name, by a usual name of its role, or by its path with slashes, whichever way the server writes that.
    pub fn find(&self, wanted: &str) -> Result<&Folder> {
        let wanted = wanted.trim();
        let by_role = || match Role::called(wanted)? {
            Role::Archive => self.with_role(Role::Archive).or(self.with_role(Role::All)),
            role => self.with_role(role),
        };
        let exact = self.0.iter().find(|folder| folder.name() == wanted);
        let loose = || self.0.iter().find(|folder| fold_text(&folder.name()) == fold_text(wanted));
        let by_path = || {
            let path = |name: &str| fold_text(name).replace('/', ".").trim_start_matches("inbox.").to_owned();
            self.0.iter().find(|folder| path(&folder.name()) == path(wanted))
        };
        exact.or_else(loose).or_else(by_role).or_else(by_path).ok_or_else(|| {
            let names: Vec<_> = self.0.iter().map(Folder::name).collect();
            let hint = suggest::hint(wanted, names.iter().map(String::as_str));
            Error::not_found(format!("There is no folder {wanted}.{hint}")).advise("Email_listFolders lists them.")
        })
    }
}

/// What changes whenever a message comes or goes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Marks {
    /// UIDs mean the same messages only while this stays.
    pub validity: u32,
    pub next_uid: Option<u32>,
    pub count: u32,
}

/// The open folder, as it was when it was opened.
pub(super) struct Opened {
    folder: String,
    marks: Marks,
    at: Instant,
}

/// For servers that are slow to report changes in an open folder.
const OPENING_LASTS: Duration = Duration::from_secs(5 * 60);

impl Session {
    pub async fn folders(&mut self) -> Result<Folders, Fault> {
        let mut listed = Vec::new();
        let note = |response: Response<'_>| {
            if let Response::MailboxData(MailboxDatum::List(data)) = response {
                listed.extend(Folder::listed(&data));
            }
        };
        self.wire.run(Command::new("LIST \"\" \"*\""), note).await?;
        let marked: Vec<_> = listed.iter().filter_map(|(folder, _)| folder.role).collect();
        let guessed = |(folder, guess): (Folder, Option<Role>)| Folder {
            role: folder.role.or(guess.filter(|guess| !marked.contains(guess) && *guess != Role::All)),
            ..folder
        };
        let mut folders: Vec<_> = listed.into_iter().map(guessed).collect();
        if !marked.contains(&Role::Inbox) {
            folders.push(Folder::inbox());
        }
        folders.sort_by_cached_key(|folder| (folder.role.map_or(u8::MAX, |role| role as u8), folder.name()));
        Ok(Folders(folders))
    }

    /// The folder for sent mail or drafts, made under `name` when the account has none.
    pub async fn folder_for(&mut self, role: Role, name: &str) -> Result<Folder, Fault> {
        if let Some(folder) = self.folders().await?.with_role(role) {
            return Ok(folder.clone());
        }
        self.wire.run(Command::new("CREATE").text(name), |_| {}).await?;
        Ok(Folder { raw: name.to_owned(), role: Some(role) })
    }

    /// How many messages a folder holds, and how many of them are unread.
    pub async fn counts(&mut self, folder: &Folder) -> Result<[Option<u32>; 2], Fault> {
        let [all, unread, ..] = self.status(&folder.raw, "(MESSAGES UNSEEN)").await?;
        Ok([all, unread])
    }

    /// A folder's marks, the cheapest way: a server takes long to open a large folder, so the Inbox stays open, where
    /// the NOOP that begins each lease would have told of any change.
    pub async fn marks(&mut self, folder: &str) -> Result<Marks, Fault> {
        match self.opened.as_ref().filter(|opened| opened.folder == folder) {
            Some(opened) if !self.wire.heard_of_change && opened.at.elapsed() < OPENING_LASTS => {
                return Ok(opened.marks);
            }
            None if folder != Folder::inbox().raw => {
                if let [Some(count), _, Some(validity), next_uid] =
                    self.status(folder, "(MESSAGES UIDVALIDITY UIDNEXT)").await?
                {
                    return Ok(Marks { validity, next_uid, count });
                }
            }
            _ => {}
        }
        self.examine(folder).await
    }

    /// The marks of every folder at once, by their raw names. Empty if the server cannot do that.
    pub async fn all_marks(&mut self) -> Result<HashMap<String, Marks>, Fault> {
        let mut all = HashMap::new();
        if self.offers("LIST-STATUS") {
            let note = |response: Response<'_>| {
                if let Response::MailboxData(MailboxDatum::Status { mailbox, status }) = response
                    && let [Some(count), _, Some(validity), next_uid] = numbers_of(status)
                {
                    all.insert(mailbox.to_string(), Marks { validity, next_uid, count });
                }
            };
            let command = Command::new("LIST \"\" \"*\" RETURN (STATUS (MESSAGES UIDVALIDITY UIDNEXT))");
            self.wire.attempt(command, note).await?;
        }
        Ok(all)
    }

    /// Messages, unseen, UIDVALIDITY and the next UID, as far as they were asked for and told.
    async fn status(&mut self, folder: &str, wanted: &str) -> Result<[Option<u32>; 4], Fault> {
        let mut told = [None; 4];
        let note = |response: Response<'_>| {
            if let Response::MailboxData(MailboxDatum::Status { status, .. }) = response {
                told = numbers_of(status);
            }
        };
        self.wire.attempt(Command::new("STATUS").text(folder).words(wanted), note).await?;
        Ok(told)
    }

    /// Opens a folder so that nothing in it can change.
    pub async fn examine(&mut self, folder: &str) -> Result<Marks, Fault> {
        self.open_folder("EXAMINE", folder).await
    }

    pub async fn select(&mut self, folder: &str) -> Result<Marks, Fault> {
        self.open_folder("SELECT", folder).await
    }

    async fn open_folder(&mut self, verb: &str, folder: &str) -> Result<Marks, Fault> {
        let (mut validity, mut next_uid, mut count) = (None, None, None);
        let note = |response: Response<'_>| match response {
            Response::MailboxData(MailboxDatum::Exists(exists)) => count = Some(exists),
            Response::Data { outcome, .. } => match outcome.code {
                Some(ResponseCode::UidValidity(number)) => validity = Some(number),
                Some(ResponseCode::UidNext(number)) => next_uid = Some(number),
                _ => {}
            },
            _ => {}
        };
        self.opened = None;
        self.wire.run(Command::new(verb).text(folder), note).await?;
        let (validity, count) = validity.zip(count).ok_or_else(|| {
            let message = format!("{} does not number the messages of {}.", self.wire.server, Folder::name_of(folder));
            Fault::new(FaultKind::Refused, message)
        })?;
        let marks = Marks { validity, next_uid, count };
        self.opened = Some(Opened { folder: folder.to_owned(), marks, at: Instant::now() });
        self.wire.heard_of_change = false;
        Ok(marks)
    }
}

fn numbers_of(status: Vec<StatusAttribute>) -> [Option<u32>; 4] {
    let mut told = [None; 4];
    for attribute in status {
        match attribute {
            StatusAttribute::Messages(count) => told[0] = Some(count),
            StatusAttribute::Unseen(count) => told[1] = Some(count),
            StatusAttribute::UidValidity(number) => told[2] = Some(number),
            StatusAttribute::UidNext(number) => told[3] = Some(number),
            _ => {}
        }
    }
    told
}
