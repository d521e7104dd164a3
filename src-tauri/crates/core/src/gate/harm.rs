//! What the gate does about a plan that rewrites stored text after its caller has read outside text: it marks the new
//! lines as outside text too, and asks the owner if too much would be removed.

use super::Gate;
use super::locks::Locked;
use crate::approvals::{Request, State};
use crate::tool::{Call, Plan, Rewrite, WordChanges};
use crate::trust::losses::{ChainMoment, Loss, Losses, MOST_TEXTS};
use crate::trust::marks;
use crate::{Code, Error, Result, files};

/// Follows one call's edits from their first plan until they are made or the owner is asked.
pub(super) struct Edits<'a> {
    gate: &'a Gate,
    call: &'a Call,
    /// This lock is held only if the caller has read outside text. It makes concurrent calls count their removals one
    /// at a time, so that together they cannot exceed a limit.
    counting_lock: Option<Locked<'a>>,
    /// What the plan does to the words of each text, by the text's key.
    changes: Vec<(String, WordChanges)>,
    /// The old and new keys of texts that move. The count of a text's removed words follows it to its new key.
    moves: Vec<(String, String)>,
    /// Whether this call's card asks the owner to let the caller go on past the limit.
    asks_to_go_on: bool,
    /// The error to return instead of a second card, when the owner has already been asked whether the caller may go
    /// on.
    refusal: Option<Error>,
}

impl<'a> Edits<'a> {
    /// Call this before any target is locked, so that locks are always taken in the same order.
    pub async fn begin(gate: &'a Gate, call: &'a Call, plan: &Plan) -> Result<Self> {
        let mut counting_lock = None;
        if !plan.rewrites.is_empty() && !gate.trust.read_by(&call.caller, &call.chain_id, "").await?.is_empty() {
            counting_lock = Some(gate.locks.acquire(vec![format!("losses:{}", call.caller.id)]).await);
        }
        Ok(Self {
            gate,
            call,
            counting_lock,
            changes: Vec::new(),
            moves: Vec::new(),
            asks_to_go_on: false,
            refusal: None,
        })
    }

    fn is_after_outside_text(&self) -> bool {
        self.counting_lock.is_some()
    }

    /// Sets the plan's `harm` if it removes too much.
    pub async fn weigh(&mut self, plan: &mut Plan) -> Result<()> {
        if !self.is_after_outside_text() {
            return Ok(());
        }
        let rewrites = plan.rewrites.clone();
        self.moves = rewrites.iter().filter_map(|it| Some((it.moved_from.clone()?, it.key.clone()))).collect();
        self.changes = files::blocking(move || Ok(rewrites.iter().filter_map(measure).collect())).await?;
        self.asks_to_go_on = false;
        self.refusal = None;
        let first_loss = self.with_losses(|losses| {
            self.changes.iter().find_map(|(key, changes)| {
                let rewrite = plan.rewrites.iter().find(|rewrite| rewrite.key == *key)?;
                Some((losses.weigh(key, changes)?, rewrite.label.clone(), rewrite.plural))
            })
        });
        match first_loss {
            Some((Loss::MostOfOneText, label, _)) => {
                plan.harm = Some(format!("It removes most of the text of {label}."))
            }
            Some((Loss::TooManyTexts, _, plural)) if !self.may_go_on(plural).await? => {
                self.asks_to_go_on = true;
                let when = if self.call.caller.is_agent() { ", in this run or else in the next" } else { "" };
                plan.harm = Some(format!(
                    "It has removed text from {MOST_TEXTS} {plural} already. If you approve, it may go on to others{when}."
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// Call this before the request is stored. It marks the new lines that count as outside text. It fails instead if
    /// the call needs a card and `refusal` is set.
    pub async fn prepare(&mut self, plan: &Plan, asks_owner: bool) -> Result<()> {
        if asks_owner && let Some(refusal) = self.refusal.take() {
            return Err(refusal);
        }
        marks::mark(&self.gate.services, plan.rewrites.clone(), self.is_after_outside_text()).await
    }

    pub fn record_asked(&self, request: &Request) {
        if self.asks_to_go_on {
            self.with_losses(|losses| {
                losses.request_to_go_on = Some(request.id.clone());
                losses.went_on = None;
            });
        }
    }

    pub fn record_made(&self) {
        for (from, to) in &self.moves {
            self.with_losses(|losses| losses.moved(from, to));
        }
        for (key, changes) in &self.changes {
            self.with_losses(|losses| losses.add(key.clone(), changes));
        }
    }

    /// Whether the owner has allowed the caller to go past the limit on texts. Sets `refusal` while that request is
    /// undecided, or if it was denied in this piece of work.
    async fn may_go_on(&mut self, plural: &str) -> Result<bool> {
        let Some(id) = self.with_losses(|losses| losses.request_to_go_on.clone()) else { return Ok(false) };
        let request = match self.gate.request(&id).await {
            Err(error) if error.code == Code::NotFound => return Ok(false),
            found => found?,
        };
        let limit =
            format!("Nothing was changed. After outside text, this caller has removed text from {MOST_TEXTS} {plural}");
        let Some(decided_at) = request.decided_at else {
            if request.state().is_open() {
                let message = format!("{limit}, and the owner has been asked whether it may go on ({id}).");
                let advice =
                    "Until that is approved, leave other removals, and say that they remain. Adding text still works.";
                self.refusal = Some(Error::new(Code::Blocked, message).advise(advice));
            }
            return Ok(false);
        };
        if request.state() == State::Denied {
            if self.is_same_work(&ChainMoment { chain_id: request.chain_id, at: decided_at }) {
                let message = format!("{limit}, and the owner has denied going on.");
                self.refusal = Some(Error::new(Code::Denied, message).advise("Do not retry."));
            }
            return Ok(false);
        }
        let now = self.now();
        let is_recent = now.at - decided_at < self.gate.services.settings.current().approvals.lifetime();
        Ok(is_recent && self.is_same_work(&self.with_losses(|losses| losses.went_on.get_or_insert(now).clone())))
    }

    /// Runs `use_them` on the record of what the caller has removed. The counts are reset when a new piece of work
    /// begins.
    fn with_losses<T>(&self, use_them: impl FnOnce(&mut Losses) -> T) -> T {
        let mut all = self.gate.losses.lock();
        let losses = all.entry(self.call.caller.id.clone()).or_default();
        if !self.is_same_work(&losses.latest_edit) {
            losses.texts.clear();
        }
        losses.latest_edit = self.now();
        use_them(losses)
    }

    /// Whether this call belongs to the same piece of work as `earlier`. Calls in one chain always do. A client can
    /// start a new chain at will, so its calls also do if `earlier` was within `distrust_minutes`.
    fn is_same_work(&self, earlier: &ChainMoment) -> bool {
        let lately = self.call.clock.millis() - self.gate.services.settings.current().approvals.distrust();
        earlier.chain_id == self.call.chain_id || !self.call.caller.is_agent() && earlier.at > lately
    }

    fn now(&self) -> ChainMoment {
        ChainMoment { chain_id: self.call.chain_id.clone(), at: self.call.clock.millis() }
    }
}

fn measure(rewrite: &Rewrite) -> Option<(String, WordChanges)> {
    let [before, after] = rewrite.texts();
    Some((rewrite.key.clone(), rewrite.measure?(before, after)))
}
