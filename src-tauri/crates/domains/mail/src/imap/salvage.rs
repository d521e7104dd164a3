//! Fetching from a folder in which some messages are damaged. A server refuses the whole command for one of those, or
//! hangs up, and that must not keep every other message from being read.

use std::collections::HashSet;

use super::{Fetched, Folder, Session, Wanted};
use crate::Mail;
use crate::settings::Account;
use salver_remote::{Fault, FaultKind};

/// With more, it is the server that is at fault.
const MOST_UNREADABLE: usize = 20;

pub struct Salvage<'a> {
    pub mail: &'a Mail,
    pub account: &'a Account,
    /// The one that is open.
    pub folder: &'a str,
    pub validity: u32,
    /// With how the server failed at each.
    pub unreadable: Vec<(u32, Fault)>,
}

impl Salvage<'_> {
    pub async fn fetch(&mut self, imap: &mut Session, uids: &[u32], wanted: Wanted) -> Result<Vec<Fetched>, Fault> {
        let (mut found, mut waiting) = (Vec::<Fetched>::new(), vec![uids.to_vec()]);
        while let Some(mut uids) = waiting.pop() {
            let (asked, before) = (uids.len(), found.len());
            let outcome = imap.fetch_into(&uids, wanted, &mut found).await;
            let came: HashSet<_> = found[before..].iter().map(|fetched| fetched.uid).collect();
            uids.retain(|uid| !came.contains(uid));
            let Err(fault) = outcome else {
                // Exchange says OK, and sends nothing, for a message that it cannot convert.
                let silence = Fault::new(FaultKind::Refused, "It lists the message, and sends nothing for it.");
                self.unreadable.extend(imap.still_there(&uids).await?.into_iter().map(|uid| (uid, silence.clone())));
                continue;
            };
            if let Some(throttled) = imap.wire.throttled() {
                return Err(throttled);
            }
            if imap.wire.is_midway {
                *imap = self.mail.new_imap(self.account).await?;
                if imap.examine(self.folder).await?.validity != self.validity {
                    return Err(fault);
                }
            }
            match uids[..] {
                [] => {}
                [_] if asked == 1 && self.unreadable.len() >= MOST_UNREADABLE => return Err(fault),
                [uid] if asked == 1 => self.unreadable.push((uid, fault)),
                _ => waiting.extend([uids.split_off(uids.len() / 2), uids]),
            }
        }
        Ok(found)
    }

    /// Says what was left out.
    pub fn shortfall(&self) -> Option<String> {
        shortfall(self.folder, &self.unreadable)
    }
}

pub fn shortfall(folder: &str, unreadable: &[(u32, Fault)]) -> Option<String> {
    let (count, (uid, fault), folder) = (unreadable.len(), unreadable.first()?, Folder::name_of(folder));
    Some(format!("The server could not deliver {count} of the messages in {folder}, such as UID {uid}. {fault}"))
}
