//! From an emailId to the message on the server, wherever it has gone, and never to another.

use salver_core::{Code, Error, Result, files};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::imap::{Command, Fetched, Flag, Folder, Lease, Role, Session, Wanted};
use crate::message::{Head, Parsed, START, is_id_of};
use crate::records::{self, Place, Record};
use crate::settings::Account;
use crate::view::View;
use crate::{Mail, given, inbound};
use salver_remote::{Fault, FaultKind};

/// In one folder, of those with the same Message-ID or size.
const MOST_CANDIDATES: usize = 200;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Handle {
    /// The message, as any Email_ or EmailStore_ tool gave it, such as em_3f9a1c07b2d45e68.
    pub email_id: String,
    /// Not needed: the id says which account it is in.
    pub account: Option<String>,
}

impl Handle {
    pub fn of(email_id: &str) -> Self {
        Self { email_id: email_id.to_owned(), account: None }
    }
}

/// Its folder is open on `imap`.
pub struct Located {
    pub imap: Lease,
    pub account: Account,
    pub record: Record,
    pub place: Place,
    pub message: Fetched,
}

impl Located {
    /// Opens its folder for writing.
    pub async fn select(&mut self) -> Result<()> {
        if self.imap.select(&self.place.folder).await?.validity == self.place.validity {
            return Ok(());
        }
        Err(Error::new(Code::Unavailable, "The server has just renumbered the folder. Nothing was changed; try again."))
    }
}

/// A whole message, from a server or from Inbound Parse.
pub struct Whole {
    pub view: View,
    pub head: Head,
    pub bytes: Vec<u8>,
}

impl Mail {
    pub(crate) async fn record(&self, handle: &Handle) -> Result<Record> {
        let id = handle.email_id.trim().to_owned();
        let unknown = Error::not_found(format!("There is no message {id}. Use an emailId from a list or a search."));
        let record = self.services.db.read(move |db| records::get(db, &id)).await?.ok_or(unknown)?;
        match given(&handle.account) {
            Some(named)
                if record.account != inbound::ACCOUNT
                    && self.settings()?.account(Some(named))?.key() != record.account =>
            {
                Err(Error::invalid(format!("That message is not in the account {named}. Leave account out.")))
            }
            _ => Ok(record),
        }
    }

    /// With its first bytes, which prove that it is the one.
    pub(crate) async fn locate(&self, handle: &Handle) -> Result<Located> {
        let record = self.record(handle).await?;
        if record.account == inbound::ACCOUNT {
            return Err(Error::invalid("That message came through Inbound Parse, so it has no folder and no flags."));
        }
        let removed =
            |_| Error::not_found(format!("The account of that message, {}, has been removed.", record.account));
        let account = self.settings()?.account(Some(&record.account)).map_err(removed)?.clone();
        let mut imap = self.imap(&account).await?;
        for place in self.likely_places(&record).await? {
            match imap.examine(&place.folder).await {
                Ok(marks) if marks.validity == place.validity => {}
                Err(fault) if fault.kind == FaultKind::Unreachable => return Err(fault.into()),
                // The folder may be gone. If it is not, the search below reports the refusal.
                _ => continue,
            }
            if let Some(message) = identify(&mut imap, &[place.uid], &record).await? {
                return Ok(Located { imap, account, record, place, message });
            }
        }
        let (place, message) = search(&mut imap, &record).await?.ok_or_else(|| {
            Error::not_found(format!("The message {} has been deleted on the server, or marked as deleted.", record.id))
        })?;
        self.remember(vec![Record { place: Some(place.clone()), ..record.clone() }]).await?;
        Ok(Located { imap, account, record, place, message })
    }

    /// Where a message was last seen: the Inbox, then where Salver itself put or found it, then other folders. Gmail
    /// shows it in All Mail too, wherever it has gone. So the copy's word for that counts only if nothing else is known.
    pub(super) async fn likely_places(&self, record: &Record) -> Result<Vec<Place>> {
        if record.stored.is_none() {
            return Ok(record.place.clone().into_iter().collect());
        }
        let (mut stored, views) = (self.copy.places(&record.id).await?, self.copy.views(&record.account).await?);
        if record.place.iter().chain(&stored).any(|place| !views.contains(&place.folder)) {
            stored.retain(|place| !views.contains(&place.folder));
        }
        let mut places: Vec<_> = record.place.clone().into_iter().chain(stored).collect();
        places.sort_by_key(|place| place.folder != Folder::inbox().raw);
        places.dedup();
        Ok(places)
    }

    pub(crate) async fn whole(&self, handle: &Handle) -> Result<Whole> {
        let Record { id, account, .. } = self.record(handle).await?;
        let (name, folder, message) = if account == inbound::ACCOUNT {
            let (bytes, received_at) = self.read_inbound(&id).await?;
            (account, inbound::FOLDER.to_owned(), Fetched::kept(bytes, received_at))
        } else {
            let Located { mut imap, account, place, mut message, .. } = self.locate(handle).await?;
            if message.bytes.len() >= START {
                let gone = || Error::new(Code::Unavailable, "The message moved while it was being read. Try again.");
                message = imap.fetch(&[place.uid], Wanted::Whole).await?.pop().ok_or_else(gone)?;
            }
            (account.name, Folder::name_of(&place.folder), message)
        };
        let read = move || {
            let head = Parsed::of(&message.bytes).head();
            Ok(Whole { view: view(&id, &name, folder, &message, &head), head, bytes: message.bytes })
        };
        let mut whole = files::blocking(read).await?;
        self.add_threads(std::slice::from_mut(&mut whole.view)).await;
        Ok(whole)
    }

    pub(crate) async fn remember(&self, records: Vec<Record>) -> Result<()> {
        self.services.db.write(move |db| records::save(db, &records)).await
    }
}

pub fn view(id: &str, account: &str, folder: String, message: &Fetched, head: &Head) -> View {
    let mut view = View::new(id, account, folder, message.received_at, head);
    (view.seen, view.flagged) = (Some(message.has(Flag::Seen)), Some(message.has(Flag::Flagged)));
    view.answered = message.has(Flag::Answered).then_some(true);
    view
}

/// One that is marked as deleted is what a move on a server without MOVE leaves behind.
async fn identify(imap: &mut Session, uids: &[u32], record: &Record) -> Result<Option<Fetched>, Fault> {
    let mut candidates = imap.fetch(uids, Wanted::Start(START)).await?.into_iter();
    Ok(candidates.find(|it| !it.has(Flag::Deleted) && is_id_of(&record.id, &record.account, &it.bytes)))
}

async fn search(imap: &mut Session, record: &Record) -> Result<Option<(Place, Fetched)>, Fault> {
    let (mut folders, mut refusal) = (imap.folders().await?.0, None);
    // A view says least about where a message is, and a move out of Starred would take its star.
    folders.sort_by_key(|folder| (folder.is_view(), folder.is_view() && folder.role != Some(Role::All)));
    // By its size too, since some servers ignore a search for a header, and some senders leave out the brackets.
    let message_id = record.message_id.as_deref().filter(|id| id.is_ascii());
    let ways = if message_id.is_some() { vec![message_id, None] } else { vec![None] };
    for message_id in ways {
        for Folder { raw: folder, .. } in &folders {
            let validity = match imap.examine(folder).await {
                Ok(marks) => marks.validity,
                Err(fault) if !imap.is_usable() => return Err(fault),
                Err(fault) => {
                    refusal = Some(fault);
                    continue;
                }
            };
            let found = match message_id {
                Some(id) => imap.search_message_id(id).await?,
                None => of_size(imap, record.size).await?,
            };
            let newest = &found[found.len().saturating_sub(MOST_CANDIDATES)..];
            if let Some(message) = identify(imap, newest, record).await? {
                return Ok(Some((Place { folder: folder.clone(), validity, uid: message.uid }, message)));
            }
        }
    }
    refusal.map_or(Ok(None), Err)
}

async fn of_size(imap: &mut Session, size: u32) -> Result<Vec<u32>, Fault> {
    let criteria = format!("LARGER {} SMALLER {}", size.saturating_sub(1), size.saturating_add(1));
    let found = imap.search(Command::new(criteria)).await?;
    if found.len() <= MOST_CANDIDATES {
        return Ok(found);
    }
    // The server may have listed everything.
    Ok(imap.fetch(&found, Wanted::Outline).await?.iter().filter(|it| it.size == size).map(|it| it.uid).collect())
}
