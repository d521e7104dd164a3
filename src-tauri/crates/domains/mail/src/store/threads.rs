//! Conversations: which messages belong together, which were answered, and who owes the next reply.
//!
//! All of this is worked out when it is asked for, since any message that comes or goes can change it.

use std::collections::{BTreeSet, HashMap, HashSet};

use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::json_column;
use schemars::JsonSchema;
use serde::Deserialize;

use super::copy::{linked_names, received_at};
use super::rows::{Reader, Stored};
use crate::Mail;
use crate::message::{Head, Mailbox};
use crate::settings::MailSettings;
use crate::view::View;

const MEMBER: &str = "SELECT id, head,
        EXISTS (SELECT 1 FROM places JOIN folders USING (account, folder) WHERE key = ?1 AND role = 'sent')
    FROM messages JOIN contents USING (key) WHERE key = ?1";
/// In the part of an address before the @, without its signs. Many such senders do not mark their mail as automatic.
const MACHINES: [&str; 7] =
    ["noreply", "donotreply", "mailerdaemon", "postmaster", "notification", "alerts", "receipts"];

/// Who owes a reply.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Party {
    Me,
    Them,
}

/// What a conversation says about one of its messages.
#[derive(Debug, Clone, Default)]
pub struct Standing {
    pub thread_id: String,
    pub is_mine: bool,
    pub is_answered: bool,
    pub awaits: Option<Party>,
}

struct Member {
    key: i64,
    id: String,
    head: Head,
    is_mine: bool,
}

/// Remembers each conversation that it has looked at, for the length of one read.
pub struct Threads<'a> {
    reader: &'a Reader<'a>,
    known: HashMap<i64, Standing>,
}

impl<'a> Threads<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        Self { reader, known: HashMap::new() }
    }

    /// As [`Reader::message`], with what its conversation says about it.
    pub fn message(&mut self, key: i64) -> Result<Stored> {
        let mut stored = self.reader.message(key)?;
        self.describe(key, &mut stored.view)?;
        Ok(stored)
    }

    fn describe(&mut self, key: i64, view: &mut View) -> Result<()> {
        let Standing { thread_id, is_mine, is_answered, .. } = self.standing(key)?;
        view.thread_id = Some(thread_id);
        view.from_me = is_mine;
        view.answered = Some(is_answered || view.answered == Some(true));
        Ok(())
    }

    pub fn standing(&mut self, key: i64) -> Result<Standing> {
        if !self.known.contains_key(&key) {
            let members = self.members(key)?;
            let standings = standings(&members, &self.reader.settings);
            self.known.extend(members.iter().map(|member| member.key).zip(standings));
        }
        Ok(self.known.get(&key).cloned().unwrap_or_default())
    }

    /// Of the conversation that a message is in, oldest first.
    pub fn keys(&self, key: i64) -> Result<Vec<i64>> {
        Ok(self.members(key)?.iter().map(|member| member.key).collect())
    }

    /// Follows the links by plain look-ups. A recursive query's temporary tables cost more than a usual thread does.
    fn members(&self, key: i64) -> Result<Vec<Member>> {
        let mut member = self.reader.db.prepare_cached(MEMBER)?;
        let mut linked = self.reader.db.prepare_cached("SELECT key FROM links WHERE name = ?")?;
        let (mut members, mut waiting) = (Vec::new(), vec![key]);
        let (mut keys, mut names) = (BTreeSet::from([key]), BTreeSet::new());
        while let Some(key) = waiting.pop() {
            let (id, head, is_in_sent): (String, Head, bool) =
                member.query_row([key], |row| Ok((row.get(0)?, json_column(row, "head")?, row.get(2)?)))?;
            for name in linked_names(&head).filter(|name| names.insert((*name).clone())) {
                for other in linked.query_map([name], |row| row.get::<_, i64>(0))? {
                    waiting.extend(Some(other?).filter(|other| keys.insert(*other)));
                }
            }
            let is_mine = is_in_sent || head.from.iter().any(|one| self.reader.settings.is_own(&one.address));
            members.push(Member { key, id, head, is_mine });
        }
        // Servers give the time of arrival in seconds. Within one, a reply names more ancestors than what it answers.
        members.sort_by_key(|member| (received_at(member.key), member.head.references.len(), member.key));
        Ok(members)
    }
}

/// A thread is named after its first message, so this leads from either kind of id to a message.
pub fn email_id_in(id: &str) -> String {
    id.trim().replacen("th_", "em_", 1)
}

/// `members` are oldest first, and so is the result.
fn standings(members: &[Member], settings: &MailSettings) -> Vec<Standing> {
    let thread_id = members.first().map(|first| first.id.replacen("em_", "th_", 1)).unwrap_or_default();
    let is_own = |one: &Mailbox| settings.is_own(&one.address);
    // These three say what happened after the message that the loop is at.
    let (mut i_wrote_to, mut i_wrote, mut they_wrote) = (HashSet::new(), false, false);
    let mut all = Vec::new();
    for Member { head, is_mine, .. } in members.iter().rev() {
        // A forward to a colleague is in the thread too, but does not answer the sender.
        let is_answered = match is_mine {
            true => they_wrote,
            false => head.from.iter().chain(&head.reply_to).any(|one| i_wrote_to.contains(&one.key())),
        };
        let mut awaits = None;
        if is_by_a_person(head) && *is_mine {
            let others = head.to.iter().chain(&head.cc).chain(&head.bcc).filter(|one| !is_own(one));
            let others: Vec<_> = others.collect();
            if !i_wrote && !is_answered && others.iter().any(|one| !is_machine(one)) {
                awaits = Some(Party::Them);
            }
            i_wrote |= !others.is_empty();
            i_wrote_to.extend(others.into_iter().map(Mailbox::key));
        } else if is_by_a_person(head) {
            let is_only_copied = head.cc.iter().any(is_own) && !head.to.iter().any(is_own);
            if !they_wrote && !is_answered && !is_only_copied {
                awaits = Some(Party::Me);
            }
            they_wrote = true;
        }
        all.push(Standing { thread_id: thread_id.clone(), is_mine: *is_mine, is_answered, awaits });
    }
    all.reverse();
    all
}

/// A shop's contact form writes from a no-reply address, and names the customer in Reply-To.
fn is_by_a_person(head: &Head) -> bool {
    !head.is_automatic && head.from.iter().chain(&head.reply_to).any(|one| !is_machine(one))
}

fn is_machine(mailbox: &Mailbox) -> bool {
    let local: String = mailbox.key().chars().take_while(|c| *c != '@').filter(char::is_ascii_alphabetic).collect();
    MACHINES.iter().any(|name| local.contains(name))
}

impl Mail {
    /// Tells messages that were read from the server what the copy knows of their conversations. The live tools work
    /// without the copy, so its faults are not theirs.
    pub(crate) async fn add_threads(&self, views: &mut [View]) {
        let Ok(settings) = self.settings() else { return };
        if !self.copy.exists() {
            return;
        }
        let mut described = views.to_vec();
        let describe = move |db: &Connection| {
            let reader = Reader { db, settings };
            let mut threads = Threads::new(&reader);
            for view in &mut described {
                if let Some(key) = reader.key_of(&view.email_id)? {
                    threads.describe(key, view)?;
                }
            }
            Ok(described)
        };
        if let Ok(copy) = self.copy.db().await
            && let Ok(described) = copy.read(describe).await
        {
            views.clone_from_slice(&described);
        }
    }
}
