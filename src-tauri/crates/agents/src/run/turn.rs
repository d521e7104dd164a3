//! One turn of a run: a request to the model, sent again until there is a whole reply or no hope of one. That is safe,
//! because calls are made only from a whole reply.

use std::time::Duration;

use salver_core::Result;
use salver_core::events::Event;
use tokio::time::{Instant, sleep};

use super::caps::Spent;
use super::context::Fit;
use super::conversation::Conversation;
use super::ending::{Blame, Ending};
use super::request::Request;
use crate::model::{FaultKind, Reply};
use crate::store::runs;
use crate::{Cause, Turn};

/// How often the words of a reply are shown while it streams.
const SHOW_EVERY: Duration = Duration::from_millis(200);
const MOST_OVERFLOWS: u32 = 5;

pub(super) struct Answer {
    pub reply: Reply,
    /// The most tokens that the reply was allowed.
    pub limit: u64,
}

impl Conversation<'_> {
    /// Gives the model's answer, or else the run's ending.
    pub(super) async fn ask(&mut self, request: &mut Request, notes: Vec<String>) -> Result<Result<Answer, Ending>> {
        self.run.turn_count += 1;
        let mut turn = Turn { number: self.run.turn_count, started_at: self.agents.now(), notes, ..Turn::default() };
        let outcome = self.attempt_until_answered(request, &mut turn).await?;
        turn.ended_at = Some(self.agents.now());
        if !turn.words.is_empty() {
            self.run.summary = turn.words.clone();
        }
        self.save(&turn).await?;
        Ok(outcome)
    }

    async fn attempt_until_answered(
        &mut self,
        request: &mut Request,
        turn: &mut Turn,
    ) -> Result<Result<Answer, Ending>> {
        let began = Instant::now();
        let (mut retries, mut overflows, mut overflow) = (0, 0, String::new());
        loop {
            let looked_up = self.stop_or_timeout.run_until_cancelled(self.session.look_up(&mut turn.notes)).await;
            let fit = self.context.fit(request, &self.session, &mut turn.notes);
            if fit.is_full() || overflows > MOST_OVERFLOWS {
                return Ok(Err(self.ended_full(&overflow)));
            }
            self.save(turn).await?;
            let (mut reply, limit) = (Reply::default(), self.session.reply_limit(self.context.room(&fit)));
            let mut shown_at = None::<Instant>;
            let show = |reply: &Reply| {
                if shown_at.is_none_or(|at| at.elapsed() >= SHOW_EVERY) && reply.has_words() {
                    shown_at = Some(Instant::now());
                    self.show(Turn { words: reply.words(), thinking: reply.thinking(), ..turn.clone() });
                }
            };
            let streamed = match looked_up {
                Some(Ok(())) => {
                    let stream = self.session.stream(&request.0, limit, &mut reply, show);
                    self.stop_or_timeout.run_until_cancelled(stream).await
                }
                other => other,
            };
            let fault = streamed.as_ref().and_then(|streamed| streamed.as_ref().err());
            self.session.estimate_missing_usage(&mut reply, &fit.size, fault);
            self.add_to_turn(turn, &reply);
            let fault = match streamed {
                None if retries > 0 || !reply.has_begun => return Ok(Err(self.ended_waiting(began.elapsed()))),
                None => return Ok(Err(self.ended_by_stop_or_timeout())),
                Some(Ok(())) => return Ok(self.accept(Answer { reply, limit }, &fit, turn).await),
                Some(Err(fault)) => fault,
            };
            if let Some(note) = self.session.concede(&fault, limit, &fit.size) {
                turn.notes.push(note);
                continue;
            }
            if fault.kind == FaultKind::Overflow {
                self.context.learn_from(&fault, &fit, limit);
                (overflows, overflow) = (overflows + 1, fault.message);
                continue;
            }
            let is_unattended = !matches!(self.run.cause, Cause::Owner | Cause::Rehearsal | Cause::Trigger);
            let time_left = self.caps.time.saturating_sub(self.began.elapsed());
            let Some(wait) = fault.retry_after(retries, is_unattended).filter(|wait| *wait < time_left) else {
                return Ok(Err(Ending::of_fault(&fault)));
            };
            // A failed attempt counts towards every cap but the one on turns.
            if let Some(cap) = self.caps.reached(&Spent { turns: 0, ..self.spent().await? }) {
                let ending = self.ended_at(cap);
                let message = ending.message.map(|message| format!("{message} {}", fault.explained()));
                return Ok(Err(Ending { blame: Blame::Connection, message, status: ending.status }));
            }
            retries += 1;
            turn.words.clear();
            turn.thinking.clear();
            // Only the latest retry is noted.
            turn.notes.retain(|note| !note.starts_with("Retry "));
            turn.notes.push(format!("Retry {retries}, after {:.1} s. {}", wait.as_secs_f64(), fault.message));
            self.save(turn).await?;
            self.stop_or_timeout.run_until_cancelled(sleep(wait)).await;
        }
    }

    /// A reply to a conversation that the model saw only in part is not acted on.
    async fn accept(&mut self, answer: Answer, fit: &Fit, turn: &mut Turn) -> Result<Answer, Ending> {
        self.stop_or_timeout.run_until_cancelled(self.session.ask_for_loaded_window()).await;
        if self.context.was_cut(&answer.reply, fit, &self.session) {
            // Its words would otherwise pass for the run's report, and be told to the next run.
            turn.words.clear();
            return Err(self.ended_unread(answer.reply.usage.prompt(), fit.estimate));
        }
        if answer.reply.is_usage_estimated && turn.number == 1 {
            turn.notes.push("The server gives no count of tokens, so they are estimated.".into());
        }
        if fit.size.pictures > 0 && !self.session.sees_pictures() && !self.has_missed_pictures {
            self.has_missed_pictures = true;
            turn.notes.push("The model cannot see pictures, so they were left out.".into());
        }
        Ok(answer)
    }

    /// This is also called for a reply that broke off, because its tokens are paid for too.
    fn add_to_turn(&mut self, turn: &mut Turn, reply: &Reply) {
        turn.words = reply.words();
        turn.thinking = reply.thinking();
        turn.usage += reply.usage;
        self.run.usage += reply.usage;
        if let Some(cost) = self.session.cost(reply) {
            *turn.cost_usd.get_or_insert_default() += cost;
            *self.run.cost_usd.get_or_insert_default() += cost;
        }
    }

    /// Waits for the disk, because what was spent must survive a crash.
    async fn save(&self, turn: &Turn) -> Result<()> {
        let (run, turn) = (self.run.clone(), turn.clone());
        let save =
            move |db: &rusqlite::Transaction| runs::update(db, &run).and_then(|()| runs::save_turn(db, &run.id, &turn));
        self.agents.services.db.write(save).await?;
        self.agents.services.events.emit(Event::Chain { chain_id: self.run.chain_id.clone() });
        Ok(())
    }

    /// Stores a turn that is still streaming for the window to show, and does not wait for the disk.
    fn show(&self, turn: Turn) {
        let services = &self.agents.services;
        let (run_id, events) = (self.run.id.clone(), services.events.clone());
        let event = Event::Chain { chain_id: self.run.chain_id.clone() };
        services.db.record(move |db| runs::save_turn(db, &run_id, &turn), move || events.emit(event));
    }
}
