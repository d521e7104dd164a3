//! The loop of a run: ask the model, make its calls through the gate, and ask again.

use std::time::Duration;

use futures::future::join_all;
use salver_core::events::Event;
use salver_core::gate::Origin;
use salver_core::journal::ChainHint;
use salver_core::tool::Effect;
use salver_core::{Code, Result};
use serde_json::Value;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::caps::{Cap, Caps, Spent};
use super::ending::{Blame, Ending};
use super::request::{Request, text_block};
use super::results::ResultBlocks;
use crate::model::{Client, Fault, FaultKind, Price, Reply, ToolUse};
use crate::settings::AgentSettings;
use crate::store::runs;
use crate::{Agents, Cause, Run, RunStatus, Turn};

/// How often the words of a reply are shown while it streams.
const SHOW_EVERY: Duration = Duration::from_millis(200);

pub(super) struct Conversation<'a> {
    agents: &'a Agents,
    run: &'a mut Run,
    client: Client,
    price: Option<Price>,
    caps: Caps,
    /// Cancelled when the owner stops the run or pauses agents, and when Salver closes.
    stop: &'a CancellationToken,
    stop_or_timeout: CancellationToken,
    /// This clock stands still while a laptop sleeps, so a run goes on when it wakes.
    began: Instant,
    results: ResultBlocks,
    /// Whether any change has been made or is waiting for approval.
    has_made_progress: bool,
}

impl<'a> Conversation<'a> {
    pub fn new(
        agents: &'a Agents,
        run: &'a mut Run,
        client: Client,
        price: Option<Price>,
        caps: Caps,
        stop: &'a CancellationToken,
    ) -> Self {
        Self {
            agents,
            run,
            client,
            price,
            caps,
            stop,
            stop_or_timeout: stop.child_token(),
            began: Instant::now(),
            results: ResultBlocks::default(),
            has_made_progress: false,
        }
    }

    pub async fn run_to_end(mut self, request: Request) -> Result<Ending> {
        let (timeout, limit) = (self.stop_or_timeout.clone(), self.caps.time);
        // The timer cancels a token and does not drop the loop, so that a call that has begun can finish.
        let timer = async {
            sleep(limit).await;
            timeout.cancel();
            std::future::pending().await
        };
        tokio::select! {
            ending = self.take_turns(request) => ending,
            never = timer => never,
        }
    }

    async fn take_turns(&mut self, mut request: Request) -> Result<Ending> {
        let mut spent_before = Spent::default();
        let mut warned_of = None;
        let mut notes_for_next_turn = Vec::new();
        loop {
            let reply = match self.ask(&request, std::mem::take(&mut notes_for_next_turn)).await? {
                Ok(reply) => reply,
                Err(ending) => return Ok(ending),
            };
            let calls = reply.calls();
            let mut answers = Vec::new();
            match reply.stop_reason.as_deref().unwrap_or("none") {
                "tool_use" if !calls.is_empty() => {
                    request.add("assistant", reply.content());
                    answers = self.make_calls(&calls).await;
                }
                "end_turn" | "stop_sequence" | "tool_use" => {
                    return Ok(warned_of.map_or(Ending::SUCCEEDED, |cap| self.ended_near(cap)));
                }
                "pause_turn" | "compaction" => request.add("assistant", reply.content()),
                "schema_enforcement_failed" => {
                    notes_for_next_turn.push("The last reply did not fit a tool's schema, and was discarded.".into())
                }
                other => return Ok(Ending::failed(explain_stop_reason(other, &reply.stop_details))),
            }
            if self.stop_or_timeout.is_cancelled() {
                return Ok(self.ended_by_stop_or_timeout());
            }
            let spent = self.spent().await?;
            if let Some(cap) = self.caps.reached(&spent) {
                return Ok(self.ended_at(cap));
            }
            if warned_of.is_none()
                && !answers.is_empty()
                && let Some(cap) = self.caps.near(&spent, &spent_before)
            {
                answers.push(text_block(format!(
                    "This run is near {cap}. Start nothing new. Save your progress now, in as few calls as you can, \
                     and end by saying what is done and what is left. The next run will be told."
                )));
                notes_for_next_turn
                    .push(format!("The model was told to save its progress, because the run is near {cap}."));
                warned_of = Some(cap);
            }
            spent_before = spent;
            request.add("user", answers);
        }
    }

    /// Takes one turn, and gives the model's reply or else the run's ending. A request can safely be sent again,
    /// because calls are made only from a whole reply.
    async fn ask(&mut self, request: &Request, notes: Vec<String>) -> Result<Result<Reply, Ending>> {
        self.run.turn_count += 1;
        let notes_before_retries = notes.len();
        let mut turn = Turn { number: self.run.turn_count, started_at: self.agents.now(), notes, ..Turn::default() };
        let mut retries = 0;
        let outcome = loop {
            self.save(&turn).await?;
            let mut reply = Reply::default();
            let mut shown_at = None::<Instant>;
            let show = |reply: &Reply| {
                if shown_at.is_none_or(|at| at.elapsed() >= SHOW_EVERY) && reply.has_words() {
                    shown_at = Some(Instant::now());
                    self.show(Turn { words: reply.words(), thinking: reply.thinking(), ..turn.clone() });
                }
            };
            let stream = self.client.stream(&request.0, &mut reply, show);
            let streamed = self.stop_or_timeout.run_until_cancelled(stream).await;
            self.add_to_turn(&mut turn, &reply);
            let fault = match streamed {
                None => break Err(self.ended_by_stop_or_timeout()),
                Some(Ok(())) => break Ok(reply),
                Some(Err(fault)) => fault,
            };
            // A failed attempt counts towards every cap but the one on turns.
            if let Some(cap) = self.caps.reached(&Spent { turns: 0, ..self.spent().await? }) {
                break Err(self.ended_at(cap));
            }
            let is_unattended = matches!(self.run.cause, Cause::Schedule | Cause::CatchUp | Cause::Event);
            let time_left = self.caps.time.saturating_sub(self.began.elapsed());
            let Some(wait) = fault.retry_after(retries, is_unattended).filter(|wait| *wait < time_left) else {
                break Err(self.ended_by(fault));
            };
            retries += 1;
            turn.words.clear();
            turn.thinking.clear();
            // Only the latest retry is noted.
            turn.notes.truncate(notes_before_retries);
            turn.notes.push(format!("Retry {retries}, after {:.1} s. {}", wait.as_secs_f64(), fault.message));
            self.save(&turn).await?;
            self.stop_or_timeout.run_until_cancelled(sleep(wait)).await;
        };
        turn.ended_at = Some(self.agents.now());
        if !turn.words.is_empty() {
            self.run.summary = turn.words.clone();
        }
        self.save(&turn).await?;
        Ok(outcome)
    }

    /// This is also called for a reply that broke off, because its tokens are paid for too.
    fn add_to_turn(&mut self, turn: &mut Turn, reply: &Reply) {
        turn.words = reply.words();
        turn.thinking = reply.thinking();
        turn.usage += reply.usage;
        self.run.usage += reply.usage;
        if let Some(cost) = self.price.as_ref().map(|price| price.cost(&reply.usage)) {
            *turn.cost_usd.get_or_insert_default() += cost;
            *self.run.cost_usd.get_or_insert_default() += cost;
        }
    }

    /// Neighbouring reads run together. Changes keep the model's order, because one may build on the one before.
    async fn make_calls(&mut self, calls: &[ToolUse]) -> Vec<Value> {
        let gate = &self.agents.gate;
        let is_read =
            |call: &ToolUse| gate.catalog.tool(&call.name).is_none_or(|tool| tool.spec().traits.effect == Effect::Read);
        let origin = Origin {
            hold: Some(Duration::ZERO),
            cancel: self.stop_or_timeout.clone(),
            ..Origin::new(self.run.caller(), ChainHint::Conversation(self.run.id.clone()))
        };
        let mut blocks = Vec::new();
        for group in calls.chunk_by(|one, next| is_read(one) && is_read(next)) {
            if self.stop_or_timeout.is_cancelled() {
                break;
            }
            let answers =
                join_all(group.iter().map(|call| gate.call(origin.clone(), &call.name, call.input.clone()))).await;
            for (call, answer) in group.iter().zip(answers) {
                self.has_made_progress |= match &answer.result {
                    Ok(_) => !is_read(call),
                    Err(error) => error.code == Code::PendingApproval,
                };
                blocks.push(self.results.block(&call.id, answer.result));
            }
        }
        blocks
    }

    async fn spent(&self) -> Result<Spent> {
        Ok(Spent {
            turns: self.run.turn_count,
            tokens: self.run.usage.total(),
            time: self.began.elapsed(),
            cost: self.run.cost_usd.unwrap_or_default(),
            cost_today: self.agents.spend_on_day_of(self.run.started_or_created_at()).await?,
        })
    }

    fn ended_at(&self, cap: Cap) -> Ending {
        self.partial(cap, format!("The run reached {cap} before it was done."))
    }

    fn ended_near(&self, cap: Cap) -> Ending {
        self.partial(cap, format!("The run came near {cap} and was told to wrap up, so it may have left work undone."))
    }

    /// A backlog may take several partial runs, so a partial run is usually no failure. It counts as one if the next run
    /// would get no further: when it changed nothing, or could not finish even a single item of news. The daily budget
    /// is never the agent's fault, because other agents spend it too.
    fn partial(&self, cap: Cap, message: String) -> Ending {
        let had_single_items = self.run.cause == Cause::Event && self.run.news.iter().all(|news| news.items.len() == 1);
        let is_stuck = (!self.has_made_progress || had_single_items) && !matches!(cap, Cap::DailyBudget(_));
        let blame = if is_stuck { Blame::Agent } else { Blame::Nobody };
        Ending { blame, ..Ending::new(RunStatus::Partial, message) }
    }

    fn ended_by(&self, fault: Fault) -> Ending {
        let blame = match fault.kind {
            FaultKind::Unreachable => Blame::Connection,
            FaultKind::Temporary if fault.is_overload() && self.run.usage.total() == 0 => Blame::Connection,
            FaultKind::Account => Blame::Account,
            FaultKind::Temporary | FaultKind::Permanent => Blame::Agent,
        };
        Ending { blame, ..Ending::failed(fault.message) }
    }

    fn ended_by_stop_or_timeout(&self) -> Ending {
        if self.agents.closing.is_cancelled() {
            Ending::new(RunStatus::Interrupted, "Salver stopped during this run.")
        } else if !self.stop.is_cancelled() {
            self.ended_at(Cap::Time(self.caps.time))
        } else if AgentSettings::is_paused(&self.agents.services.settings.current()) {
            Ending::new(RunStatus::Stopped, "Agents were paused.")
        } else {
            Ending::new(RunStatus::Stopped, "It was stopped.")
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

fn explain_stop_reason(reason: &str, details: &Value) -> String {
    match reason {
        "max_tokens" => "The model's reply was truncated at its length limit, so none of its calls was made. Have it do less in each step.".into(),
        "model_context_window_exceeded" => "The reply was truncated, because the conversation no longer fits the model's context window. Have it read less in one run.".into(),
        "refusal" => {
            let said: Vec<_> = ["category", "explanation"].iter().filter_map(|key| details[key].as_str()).collect();
            format!("The model refused. {}", said.join(": ")).trim_end().to_owned()
        }
        other => format!("The model stopped before it was done, with the stop reason {other}."),
    }
}
