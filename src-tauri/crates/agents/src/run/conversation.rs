//! The loop of a run: ask the model, make its calls through the gate, and ask again.

use std::time::Duration;

use futures::future::join_all;
use salver_core::Code;
use salver_core::Result;
use salver_core::events::Event;
use salver_core::gate::{Gate, Origin};
use salver_core::journal::ChainHint;
use salver_core::tool::Effect;
use serde_json::Value;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::caps::{Caps, Spent, Standing};
use super::ending::{Blame, Ending};
use super::request::{Request, text};
use super::results::Results;
use crate::model::{Client, FaultKind, Price, Reply, ToolUse};
use crate::settings::AgentSettings;
use crate::store::runs;
use crate::{Agents, Cause, Run, RunStatus, Turn};

/// How often the words of a reply are shown while it streams.
const LIVE_EVERY: Duration = Duration::from_millis(200);

pub(super) struct Conversation<'a> {
    agents: &'a Agents,
    gate: &'a Gate,
    run: &'a mut Run,
    client: Client,
    price: Option<Price>,
    caps: Caps,
    stop: &'a CancellationToken,
    /// Trips on a stop, and at the time limit.
    halt: CancellationToken,
    /// This clock stands still while a laptop sleeps, so a run goes on when it wakes.
    began: Instant,
    results: Results,
    has_made_progress: bool,
}

impl<'a> Conversation<'a> {
    pub fn new(
        agents: &'a Agents,
        gate: &'a Gate,
        run: &'a mut Run,
        (client, price): (Client, Option<Price>),
        caps: Caps,
        stop: &'a CancellationToken,
    ) -> Self {
        let (halt, began, results) = (stop.child_token(), Instant::now(), Results::default());
        Self { agents, gate, run, client, price, caps, stop, halt, began, results, has_made_progress: false }
    }

    pub async fn hold(mut self, request: Request) -> Result<Ending> {
        let (halt, limit) = (self.halt.clone(), self.caps.time);
        // The loop is never dropped halfway: it sees the halt, and lets a call that has begun finish.
        let timer = async {
            sleep(limit).await;
            halt.cancel();
            std::future::pending().await
        };
        tokio::select! {
            ending = self.turns(request) => ending,
            never = timer => never,
        }
    }

    async fn turns(&mut self, mut request: Request) -> Result<Ending> {
        let (mut before, mut near, mut notes) = (Spent::default(), None::<String>, Vec::new());
        loop {
            let reply = match self.ask(&request, std::mem::take(&mut notes)).await? {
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
                    return Ok(near.map_or(Ending::SUCCEEDED, |cap| {
                        self.partial(&format!(
                            "came near {cap} and was told to wrap up, so it may have left work undone"
                        ))
                    }));
                }
                "pause_turn" | "compaction" => request.add("assistant", reply.content()),
                "schema_enforcement_failed" => {
                    notes.push("The last reply did not fit a tool's schema, and was discarded.".into())
                }
                other => return Ok(Ending::failed(why_it_stopped(other, &reply.stop_details))),
            }
            if self.halt.is_cancelled() {
                return Ok(self.halted());
            }
            let spent = self.spent().await?;
            match self.caps.standing(&spent, &std::mem::replace(&mut before, spent)) {
                Standing::Reached(cap) => return Ok(self.partial(&format!("reached {cap} before it was done"))),
                Standing::Near(cap) if near.is_none() && !answers.is_empty() => {
                    answers.push(text(format!(
                        "This run is near {cap}. Start nothing new. Save your progress now, in as few calls as you can, \
                         and end by saying what is done and what is left. The next run will be told."
                    )));
                    notes.push(format!("The model was told to save its progress, because the run is near {cap}."));
                    near = Some(cap);
                }
                _ => {}
            }
            request.add("user", answers);
        }
    }

    /// One turn. Sending a request again is safe, because calls are made only from a whole reply.
    async fn ask(&mut self, request: &Request, notes: Vec<String>) -> Result<Result<Reply, Ending>> {
        self.run.turn_count += 1;
        let mut turn = Turn { number: self.run.turn_count, started_at: self.agents.now(), notes, ..Turn::default() };
        let mut retries = 0;
        let outcome = loop {
            self.save(&turn).await?;
            let (mut reply, mut shown) = (Reply::default(), None::<Instant>);
            let show = |reply: &Reply| {
                if shown.is_none_or(|at| at.elapsed() >= LIVE_EVERY) && reply.has_words() {
                    shown = Some(Instant::now());
                    self.show(Turn { words: reply.said("text"), thinking: reply.said("thinking"), ..turn.clone() });
                }
            };
            let streamed = self.halt.run_until_cancelled(self.client.stream(&request.0, &mut reply, show)).await;
            self.count(&mut turn, &reply);
            let fault = match streamed {
                None => break Err(self.halted()),
                Some(Ok(())) => break Ok(reply),
                Some(Err(fault)) => fault,
            };
            // A try is no turn, but it is paid for.
            let spent = Spent { turns: 0, ..self.spent().await? };
            if let Standing::Reached(cap) = self.caps.standing(&spent, &spent) {
                break Err(self.partial(&format!("reached {cap} before it was done")));
            }
            let is_unattended = matches!(self.run.cause, Cause::Schedule | Cause::CatchUp | Cause::Event);
            let left = self.caps.time.saturating_sub(self.began.elapsed());
            let Some(wait) = fault.wait(retries, is_unattended).filter(|wait| *wait < left) else {
                let blame = match fault.kind {
                    FaultKind::Unreachable => Blame::Unreachable,
                    FaultKind::Passing if fault.is_overload() && self.run.usage.total() == 0 => Blame::Unreachable,
                    FaultKind::Account => Blame::Account,
                    FaultKind::Passing | FaultKind::Lasting => Blame::Failure,
                };
                break Err(Ending { blame, ..Ending::failed(fault.message) });
            };
            retries += 1;
            (turn.words, turn.thinking) = Default::default();
            turn.notes.retain(|note| !note.starts_with("Retry "));
            turn.notes.push(format!("Retry {retries}, after {:.1} s. {}", wait.as_secs_f64(), fault.message));
            self.save(&turn).await?;
            self.halt.run_until_cancelled(sleep(wait)).await;
        };
        turn.ended_at = Some(self.agents.now());
        if !turn.words.is_empty() {
            self.run.summary = turn.words.clone();
        }
        self.save(&turn).await.map(|()| outcome)
    }

    /// The tokens of a reply that broke off are paid for too.
    fn count(&mut self, turn: &mut Turn, reply: &Reply) {
        (turn.words, turn.thinking) = (reply.said("text"), reply.said("thinking"));
        turn.usage += reply.usage;
        self.run.usage += reply.usage;
        if let Some(cost) = self.price.as_ref().map(|price| price.cost(&reply.usage)) {
            *turn.cost_usd.get_or_insert_default() += cost;
            *self.run.cost_usd.get_or_insert_default() += cost;
        }
    }

    /// Neighbouring reads run together. Changes keep the order that the model gave them: a write, then its commit.
    async fn make_calls(&mut self, calls: &[ToolUse]) -> Vec<Value> {
        let gate = self.gate;
        let reads =
            |call: &ToolUse| gate.catalog.tool(&call.name).is_none_or(|tool| tool.spec().traits.effect == Effect::Read);
        let origin = Origin {
            hold: Some(Duration::ZERO),
            cancel: self.halt.clone(),
            ..Origin::new(self.run.caller(), ChainHint::Conversation(self.run.id.clone()))
        };
        let mut blocks = Vec::new();
        for group in calls.chunk_by(|one, next| reads(one) && reads(next)) {
            if self.halt.is_cancelled() {
                break;
            }
            let answers =
                join_all(group.iter().map(|call| gate.call(origin.clone(), &call.name, call.input.clone()))).await;
            for (call, answer) in group.iter().zip(answers) {
                let is_pending = answer.result.as_ref().is_err_and(|error| error.code == Code::PendingApproval);
                self.has_made_progress |= is_pending || answer.result.is_ok() && !reads(call);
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
            today: self.agents.spent_today(self.run).await?,
        })
    }

    /// A backlog takes several partial runs. One that changes nothing would only spend its cap again and again.
    fn partial(&self, what: &str) -> Ending {
        // So would one that cannot finish even a single item, which it will be given again.
        let has_least = self.run.cause == Cause::Event && self.run.news.iter().all(|told| told.items.len() == 1);
        let is_stuck = (!self.has_made_progress || has_least) && !what.contains("daily budget");
        let ending = Ending::new(RunStatus::Partial, format!("The run {what}."));
        Ending { blame: if is_stuck { Blame::Failure } else { Blame::None }, ..ending }
    }

    fn halted(&self) -> Ending {
        if self.agents.closing.is_cancelled() {
            Ending::new(RunStatus::Interrupted, "Salver stopped during this run.")
        } else if !self.stop.is_cancelled() {
            self.partial(&format!("reached {} before it was done", self.caps.time_in_words()))
        } else if AgentSettings::is_paused(&self.agents.services.settings.current()) {
            Ending::new(RunStatus::Stopped, "Agents were paused.")
        } else {
            Ending::new(RunStatus::Stopped, "It was stopped.")
        }
    }

    /// Synced, since what was spent must survive a crash.
    async fn save(&self, turn: &Turn) -> Result<()> {
        let (run, turn) = (self.run.clone(), turn.clone());
        let save =
            move |db: &rusqlite::Transaction| runs::update(db, &run).and_then(|()| runs::save_turn(db, &run.id, &turn));
        self.agents.services.db.write(save).await?;
        self.agents.services.events.emit(Event::Chain { chain_id: self.run.chain_id.clone() });
        Ok(())
    }

    fn show(&self, turn: Turn) {
        let (id, services) = (self.run.id.clone(), &self.agents.services);
        let (events, event) = (services.events.clone(), Event::Chain { chain_id: self.run.chain_id.clone() });
        services.db.record(move |db| runs::save_turn(db, &id, &turn), move || events.emit(event));
    }
}

fn why_it_stopped(reason: &str, details: &Value) -> String {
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
