//! Keeping the messages on the phones in step with the Inbox. Each pass works from the records alone, so it catches up
//! after a crash or an outage as it does after an event.

use std::collections::BTreeMap;

use salver_core::approvals::{Approval, Shelf, State};
use salver_core::{Code, Result, ids};
use salver_remote::FaultKind;
use serde_json::json;

use crate::bot::{Button, Failure};
use crate::health::Part;
use crate::relay::Relay;
use crate::store::{self, Sent};
use crate::{card, taps};

/// For each person, so that a caller that loops cannot flood a phone.
const MOST_WAITING: usize = 20;
const MORE_ARE_WAITING: &str = "More requests are waiting in Salver's Inbox. They will come as you decide these.";
pub const TAKEN_BACK: &str = "This request is no longer decided from this message. See Salver's Inbox.";
pub const EDITED: &str = "This request was edited in Salver, so this message no longer decides it.";

/// The people whose messages wait for an edit because they have blocked the bot, each with Telegram's words.
type Blocked = BTreeMap<i64, String>;

/// What a message should show.
struct Look {
    words: String,
    buttons: Vec<Button>,
    /// It will never change again.
    is_final: bool,
}

impl Look {
    fn of(request: &Approval, key: &str) -> Self {
        let buttons = match request.state {
            State::Pending => taps::buttons(key, card::obstacle(request).is_none()),
            _ => Vec::new(),
        };
        let is_final = !matches!(request.state, State::Pending | State::Applying | State::Unknown);
        Self { words: card::message(request), buttons, is_final }
    }

    /// The card's details leave the phone along with its buttons.
    fn replaced_by(words: impl Into<String>) -> Self {
        Self { words: words.into(), buttons: Vec::new(), is_final: true }
    }

    fn digest(&self) -> String {
        ids::digest(json!([self.words, self.buttons]).to_string())
    }
}

impl Relay<'_> {
    pub fn is_chosen(&self, request: &Approval) -> bool {
        self.telegram.section().ok().flatten().is_some_and(|section| section.sends(&request.server, &request.facts))
    }

    /// `None` if it has been purged or pruned.
    pub async fn request(&self, id: &str) -> Result<Option<Approval>> {
        match self.gate.inbox.get(id).await {
            Err(error) if error.code == Code::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    pub async fn edit_messages(&self) -> Result<Blocked, Failure> {
        let (db, mut blocked) = (&self.telegram.services.db, Blocked::new());
        for sent in store::open_messages(db, self.bot.id).await? {
            let look = self.look_of(&sent).await?;
            let shown = look.digest();
            let Some(message_id) = sent.message_id else {
                // Its id may yet come with a tap, so it is closed like any other.
                if look.is_final {
                    store::close(db, sent.key, self.telegram.services.clock.millis()).await?;
                }
                continue;
            };
            if shown == sent.shown || blocked.contains_key(&sent.chat_id) {
                continue;
            }
            let is_paired = store::person(db, self.bot.id, sent.chat_id).await?.is_some();
            match self.bot.edit(sent.chat_id, message_id, &look.words, &look.buttons).await {
                Err(failure) if failure.is_blocked && is_paired => {
                    blocked.insert(sent.chat_id, failure.fault.message);
                }
                // Any other refusal is final: the message is deleted or already edited.
                Err(failure) if failure.fault.kind != FaultKind::Refused => return Err(failure),
                _ if look.is_final => store::close(db, sent.key, self.telegram.services.clock.millis()).await?,
                _ => store::set_shown(db, sent.key, shown).await?,
            }
        }
        Ok(blocked)
    }

    /// An edited request gets a new message, so that what a button does never changes under a thumb.
    async fn look_of(&self, sent: &Sent) -> Result<Look> {
        let request = if sent.is_void { None } else { self.request(&sent.request_id).await? };
        Ok(match request {
            None => Look::replaced_by(TAKEN_BACK),
            Some(request) if card::version(&request) != sent.version => Look::replaced_by(EDITED),
            Some(request) if request.state == State::Pending && !self.is_chosen(&request) => {
                Look::replaced_by(TAKEN_BACK)
            }
            Some(request) => Look::of(&request, &sent.key),
        })
    }

    /// `told_of_more` holds the people who have been told that more cards wait than they were sent.
    pub async fn send_cards(&self, mut blocked: Blocked, told_of_more: &mut Vec<i64>) -> Result<(), Failure> {
        let db = &self.telegram.services.db;
        let people = store::people(db, Some(self.bot.id)).await?;
        if people.is_empty() {
            return Ok(());
        }
        let mut pending = self.gate.inbox.list(Shelf::Pending, 1).await?;
        pending.retain(|request| self.is_chosen(request));
        let open = store::open_messages(db, self.bot.id).await?;
        for person in people {
            let was_sent = |request: &&Approval| {
                let shows_it = |sent: &Sent| sent.request_id == request.id && sent.message_id.is_some();
                open.iter().any(|sent| sent.chat_id == person.id && !sent.is_void && shows_it(sent))
            };
            let (sent, unsent): (Vec<_>, Vec<_>) = pending.iter().partition(was_sent);
            let (room, mut problem) = (MOST_WAITING.saturating_sub(sent.len()), blocked.remove(&person.id));
            for request in unsent.iter().take(room) {
                match self.send_card(person.id, request).await {
                    // One person who has blocked the bot must not keep cards from the others.
                    Err(failure) if failure.is_blocked => {
                        problem = Some(failure.fault.message);
                        break;
                    }
                    Err(failure) if failure.fault.kind == FaultKind::Refused => problem = Some(failure.fault.message),
                    outcome => outcome?,
                }
            }
            self.telegram.report(Part::Person(person.id), problem.as_deref());
            if unsent.len() <= room {
                told_of_more.retain(|id| *id != person.id);
            } else if problem.is_none() && !told_of_more.contains(&person.id) {
                told_of_more.push(person.id);
                self.bot.send(person.id, MORE_ARE_WAITING, &[]).await?;
            }
        }
        Ok(())
    }

    /// The record comes first, so that the buttons work even if Telegram's answer is lost. Such a card is sent again,
    /// since a card twice is better than none.
    async fn send_card(&self, chat_id: i64, request: &Approval) -> Result<(), Failure> {
        let (db, key) = (&self.telegram.services.db, ids::new_id("msg"));
        let look = Look::of(request, &key);
        let sent = Sent {
            key: key.clone(),
            chat_id,
            message_id: None,
            request_id: request.id.clone(),
            version: card::version(request),
            shown: look.digest(),
            is_void: false,
        };
        if !self.is_chosen(request) || !store::add_message(db, self.bot.id, sent).await? {
            return Ok(());
        }
        match self.bot.send(chat_id, &look.words, &look.buttons).await {
            Ok(message_id) => Ok(store::set_message_id(db, key, message_id).await?),
            Err(failure) if failure.may_have_worked => Err(failure),
            Err(failure) => {
                store::remove_message(db, key).await?;
                Err(failure)
            }
        }
    }
}
