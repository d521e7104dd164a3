//! What a plan does to stored text after outside text: its lines are marked, and removing too much asks.

use super::Gate;
use super::locks::Locked;
use crate::approvals::{Request, State};
use crate::tool::{Call, Plan, Rewrite, Wear};
use crate::trust::losses::{Loss, Losses, MOST_NOTES, Stretch};
use crate::trust::marks;
use crate::{Code, Error, Result, files};

/// One call's edits, from their first plan until they are made or asked about.
pub(super) struct Edits<'a> {
    gate: &'a Gate,
    call: &'a Call,
    /// Held after outside text, so that calls which race cannot all be the twentieth.
    turn: Option<Locked<'a>>,
    /// By key.
    wear: Vec<(String, Wear)>,
    /// Old and new keys. What a note has lost goes with it.
    moves: Vec<(String, String)>,
    asks_to_go_on: bool,
    /// Why it gets no card of its own.
    refusal: Option<Error>,
}

impl<'a> Edits<'a> {
    /// Before any target is locked.
    pub async fn begin(gate: &'a Gate, call: &'a Call, plan: &Plan) -> Result<Self> {
        let mut turn = None;
        if !plan.rewrites.is_empty() && !gate.trust.read_by(&call.caller, &call.chain_id, "").await?.is_empty() {
            turn = Some(gate.locks.acquire(vec![format!("losses:{}", call.caller.id)]).await);
        }
        Ok(Self { gate, call, turn, wear: Vec::new(), moves: Vec::new(), asks_to_go_on: false, refusal: None })
    }

    /// Gives the plan its `harm`, if it removes too much.
    pub async fn weigh(&mut self, plan: &mut Plan) -> Result<()> {
        if self.turn.is_none() {
            return Ok(());
        }
        let rewrites = plan.rewrites.clone();
        self.moves = rewrites.iter().filter_map(|it| Some((it.moved_from.clone()?, it.key.clone()))).collect();
        self.wear = files::blocking(move || Ok(rewrites.iter().filter_map(measured).collect())).await?;
        let weigh = |losses: &mut Losses| self.wear.iter().find_map(|(key, it)| Some((key, losses.weigh(key, it)?)));
        let loss = self.losses(weigh).map(|(key, loss)| (key.clone(), loss));
        (self.asks_to_go_on, self.refusal) = (false, None);
        match loss {
            Some((key, Loss::MostOfANote)) => {
                let label = plan.rewrites.iter().find(|it| it.key == key).map_or(&key, |it| &it.label);
                plan.harm = Some(format!("It removes most of the text of {label}."));
            }
            Some((_, Loss::OneNoteTooMany)) if !self.may_go_on().await? => {
                self.asks_to_go_on = true;
                let when = if self.call.caller.is_agent() { ", in this run or else in the next" } else { "" };
                plan.harm = Some(format!(
                    "It has removed text from {MOST_NOTES} notes already. If you approve, it may go on to others{when}."
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// Before the request is stored. While the owner has not said whether it may go on, there is no second card.
    pub async fn prepare(&mut self, plan: &Plan, asks: bool) -> Result<()> {
        if let Some(refusal) = self.refusal.take().filter(|_| asks) {
            return Err(refusal);
        }
        marks::mark(&self.gate.services, plan.rewrites.clone(), self.turn.is_some()).await
    }

    pub fn asked(&self, request: &Request) {
        if self.asks_to_go_on {
            self.losses(|losses| (losses.asked, losses.went_on) = (Some(request.id.clone()), None));
        }
    }

    pub fn made(&self) {
        for (from, to) in &self.moves {
            self.losses(|losses| losses.moved(from, to));
        }
        for (key, wear) in &self.wear {
            self.losses(|losses| losses.add(key.clone(), wear));
        }
    }

    async fn may_go_on(&mut self) -> Result<bool> {
        let Some(id) = self.losses(|losses| losses.asked.clone()) else { return Ok(false) };
        let request = match self.gate.request(&id).await {
            Err(error) if error.code == Code::NotFound => return Ok(false),
            found => found?,
        };
        let limit = format!("Nothing was changed. After outside text, you have removed text from {MOST_NOTES} notes");
        let Some(at) = request.decided_at else {
            let wait = format!(
                "{limit}, and the owner has been asked whether you may go on ({id}). Until that is approved, leave \
                 other removals, and say that they remain. Adding text still works."
            );
            self.refusal = request.state.is_open().then(|| Error::new(Code::Blocked, wait));
            return Ok(false);
        };
        if request.state == State::Denied {
            let denied = Error::new(Code::Denied, format!("{limit}, and the owner has denied going on. Do not retry."));
            self.refusal = self.continues(&Stretch { chain_id: request.chain_id, at }).then_some(denied);
            return Ok(false);
        }
        let (now, lifetime) = (self.now(), self.gate.services.settings.current().approvals.lifetime());
        let is_recent = now.at - at < lifetime;
        Ok(is_recent && self.continues(&self.losses(|losses| losses.went_on.get_or_insert(now).clone())))
    }

    fn losses<T>(&self, with: impl FnOnce(&mut Losses) -> T) -> T {
        let mut all = self.gate.losses.lock();
        let losses = all.entry(self.call.caller.id.clone()).or_default();
        if !self.continues(&losses.stretch) {
            losses.notes.clear();
        }
        losses.stretch = self.now();
        with(losses)
    }

    fn continues(&self, earlier: &Stretch) -> bool {
        let lately = self.call.clock.millis() - self.gate.services.settings.current().approvals.distrust();
        earlier.chain_id == self.call.chain_id || !self.call.caller.is_agent() && earlier.at > lately
    }

    fn now(&self) -> Stretch {
        Stretch { chain_id: self.call.chain_id.clone(), at: self.call.clock.millis() }
    }
}

fn measured(rewrite: &Rewrite) -> Option<(String, Wear)> {
    let [before, after] = rewrite.texts();
    Some((rewrite.key.clone(), rewrite.measure?(before, after)))
}
