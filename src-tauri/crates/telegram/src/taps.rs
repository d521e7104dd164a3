//! A tap on a button. Nothing that it says is trusted but who tapped, and on which message.

use std::pin::pin;
use std::time::Duration;

use salver_core::approvals::{Approval, State};
use salver_core::text::one_line;
use salver_core::{Error, Result};

use crate::bot::{Button, Tap};
use crate::card;
use crate::outgoing::{EDITED, TAKEN_BACK};
use crate::relay::Relay;
use crate::store::{self, Sent};

const APPROVE: &str = "a:";
const DENY: &str = "d:";
/// Telegram takes an answer only for a few seconds, and a shop may take longer than that.
const ANSWER_WITHIN: Duration = Duration::from_secs(5);
const NOT_PAIRED: &str = "You are not paired with this Salver, so nothing was decided.";

pub fn buttons(key: &str, can_approve: bool) -> Vec<Button> {
    let button = |text, verb| Button { text, callback_data: format!("{verb}{key}") };
    can_approve.then(|| button("Approve", APPROVE)).into_iter().chain([button("Deny", DENY)]).collect()
}

pub fn is_denial(tap: &Tap) -> bool {
    tap.data.as_ref().is_some_and(|data| data.starts_with(DENY))
}

/// What the person who tapped is told.
enum Answer {
    Decided(String),
    /// The tap did nothing, for a reason that the message shows or soon will.
    Idle(String),
    /// The request is still waiting, and only this answer says why.
    Refused(String),
}

impl Relay<'_> {
    pub async fn handle_tap(&self, tap: &Tap) {
        let mut deciding = pin!(self.decide(tap));
        let (answer, is_late) = match tokio::time::timeout(ANSWER_WITHIN, &mut deciding).await {
            Ok(answer) => (answer, false),
            Err(_) => (tokio::join!(deciding, self.bot.answer(tap, "Working on it…", false)).0, true),
        };
        // Even a tap that did nothing may have given a message its id.
        self.telegram.state.outdated.notify_one();
        let answer = answer.unwrap_or_else(|error| {
            tracing::warn!("a tap in Telegram was not handled: {error}");
            Answer::Idle("Salver could not handle this. Try again, or use its Inbox.".into())
        });
        let (Answer::Decided(words) | Answer::Idle(words) | Answer::Refused(words)) = &answer;
        let is_told = !is_late && self.bot.answer(tap, words, !matches!(answer, Answer::Decided(_))).await.is_ok();
        if !is_told
            && matches!(answer, Answer::Refused(_))
            && let Err(failure) = self.bot.send(tap.from.id, words, &[]).await
        {
            tracing::warn!("a tap in Telegram was not answered: {}", failure.fault);
        }
    }

    async fn decide(&self, tap: &Tap) -> Result<Answer> {
        let Some(person) = store::person(&self.telegram.services.db, self.bot.id, tap.from.id).await? else {
            return Ok(Answer::Idle(NOT_PAIRED.into()));
        };
        let Some(sent) = self.record_of(tap).await? else { return Ok(Answer::Idle(TAKEN_BACK.into())) };
        let request = match self.request(&sent.request_id).await? {
            Some(request) if card::version(&request) != sent.version => return Ok(Answer::Idle(EDITED.into())),
            Some(request) if request.state != State::Pending => {
                return Ok(Answer::Idle(format!("Already settled. {}", card::outcome(&request))));
            }
            Some(request) if !sent.is_void && self.is_chosen(&request) => request,
            _ => return Ok(Answer::Idle(TAKEN_BACK.into())),
        };
        let decided = if is_denial(tap) {
            self.gate.deny(&request.id, &person.signature(), None).await
        } else {
            self.approve(&request, &person.signature()).await
        };
        Ok(match decided {
            Ok(now) if matches!(now.state, State::Applied | State::Denied) => Answer::Decided(card::outcome(&now)),
            Ok(now) => Answer::Idle(card::outcome(&now)),
            Err(error) => {
                Answer::Refused(one_line(&format!("Not decided. {} ({})", error.message, request.preview.headline())))
            }
        })
    }

    /// The record of the tapped message, if that is in the person's own chat and the button is one of its own.
    async fn record_of(&self, tap: &Tap) -> Result<Option<Sent>> {
        let message = tap.message.as_ref().filter(|message| message.chat.id == tap.from.id);
        let key = tap.data.as_ref().and_then(|data| data.strip_prefix(APPROVE).or(data.strip_prefix(DENY)));
        let Some((message, key)) = message.zip(key) else { return Ok(None) };
        let (chat_id, db) = (message.chat.id, &self.telegram.services.db);
        let sent = store::tapped(db, self.bot.id, chat_id, message.message_id, key.to_owned()).await?;
        if sent.is_none() {
            // No other edit will reach a message that has no record, as after a move to another computer.
            let _ = self.bot.remove_buttons(chat_id, message.message_id).await;
        }
        Ok(sent.filter(|sent| sent.key == key))
    }

    /// The gate plans the request again, so a tap that arrives hours late applies nothing that is stale or expired.
    async fn approve(&self, seen: &Approval, by: &str) -> Result<Approval> {
        let (version, settings) = (card::version(seen), self.telegram.services.settings.clone());
        let check = move |now: &Approval| {
            if card::version(now) != version {
                return Err(Error::conflict(EDITED));
            }
            if settings.current().paused {
                return Err(Error::conflict("Salver is paused, so nothing is approved from a phone."));
            }
            card::obstacle(now).map_or(Ok(()), |obstacle| Err(Error::conflict(card::only_deniable(obstacle))))
        };
        self.gate.approve_if(&seen.id, by, check).await
    }
}
