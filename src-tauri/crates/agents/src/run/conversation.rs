//! The loop of a run: ask the model, make its calls through the gate, and ask again.

use std::time::Duration;

use futures::future::join_all;
use salver_core::gate::Origin;
use salver_core::journal::ChainHint;
use salver_core::tool::Effect;
use salver_core::{Code, Error, Result};
use serde_json::Value;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::caps::{Cap, Caps, Spent};
use super::context::Context;
use super::ending::Ending;
use super::request::Request;
use super::results::ResultBlocks;
use crate::model::{Session, ToolUse};
use crate::{Agents, Run};

pub(super) struct Conversation<'a> {
    pub agents: &'a Agents,
    pub run: &'a mut Run,
    pub session: Session,
    pub context: Context,
    pub caps: Caps,
    /// Cancelled when the owner stops the run or pauses agents, and when Salver closes.
    pub stop: &'a CancellationToken,
    pub stop_or_timeout: CancellationToken,
    /// This clock stands still while a laptop sleeps, so a run goes on when it wakes.
    pub began: Instant,
    /// Whether any change has been made or is waiting for approval.
    pub has_made_progress: bool,
    /// Whether a tool returned a picture that the model could not see.
    pub has_missed_pictures: bool,
    results: ResultBlocks,
}

impl<'a> Conversation<'a> {
    pub fn new(
        agents: &'a Agents,
        run: &'a mut Run,
        session: Session,
        caps: Caps,
        stop: &'a CancellationToken,
    ) -> Self {
        Self {
            agents,
            run,
            session,
            context: Context::default(),
            caps,
            stop,
            stop_or_timeout: stop.child_token(),
            began: Instant::now(),
            has_made_progress: false,
            has_missed_pictures: false,
            results: ResultBlocks::default(),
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
        let mut last_slip = None;
        // These are for the turn to come.
        let mut notes = Vec::new();
        loop {
            let answer = match self.ask(&mut request, std::mem::take(&mut notes)).await? {
                Ok(answer) => answer,
                Err(ending) => return Ok(ending),
            };
            let (reply, calls) = (&answer.reply, answer.reply.calls());
            let reason = reply.stop_reason.as_deref().unwrap_or_default();
            // Some gateways say `end_turn` even when there are calls.
            let has_calls = matches!(reason, "tool_use" | "end_turn") && !calls.is_empty();
            let lacked_room = reason == "model_context_window_exceeded"
                || reason == "max_tokens" && answer.limit < self.session.reply_limit(None);
            match reason {
                _ if has_calls => {
                    last_slip = None;
                    request.add("assistant", reply.content());
                    request.add("user", self.make_calls(&calls).await);
                }
                _ if lacked_room => {
                    notes.push("The last reply ran out of room, and was discarded.".into());
                    if !self.context.clear(&mut request, u64::MAX, &mut notes) {
                        return Ok(self.ended_full(""));
                    }
                }
                "end_turn" | "stop_sequence" | "tool_use" => {
                    let Some(slip) = self.slip_in(reply, &request).filter(|_| warned_of.is_none()) else {
                        return Ok(self.ended_by_model(warned_of));
                    };
                    if let Some(earlier) = last_slip.replace(slip) {
                        return Ok(self.ended_by_slips([earlier, slip]));
                    }
                    notes.push(slip.tell(reply, &mut request));
                }
                "pause_turn" | "compaction" => request.add("assistant", reply.content()),
                "schema_enforcement_failed" => {
                    notes.push("The last reply did not fit a tool's schema, and was discarded.".into());
                }
                _ => return Ok(self.ended_short(&answer)),
            }
            if self.stop_or_timeout.is_cancelled() {
                return Ok(self.ended_by_stop_or_timeout());
            }
            let spent = self.spent().await?;
            if let Some(cap) = self.caps.reached(&spent) {
                return Ok(self.ended_at(cap));
            }
            let fit = self.context.fit(&mut request, &self.session, &mut notes);
            let tight_window = fit.window.filter(|_| fit.is_tight).map(Cap::Context);
            if warned_of.is_none()
                && has_calls
                && let Some(cap) = self.caps.near(&spent, &spent_before).or(tight_window)
            {
                request.interject(format!(
                    "This run is near {cap}. Start nothing new. Save your progress now, in as few calls as you can, \
                     and end by saying what is done and what is left. The next run will be told."
                ));
                notes.push(format!("The model was told to save its progress, because the run is near {cap}."));
                warned_of = Some(cap);
            }
            spent_before = spent;
        }
    }

    /// Neighbouring reads run together. Changes keep the model's order, because one may build on the one before.
    async fn make_calls(&mut self, calls: &[ToolUse]) -> Vec<Value> {
        let gate = &self.agents.gate;
        let is_read =
            |call: &ToolUse| gate.catalog.tool(&call.name).is_none_or(|tool| tool.spec().traits.effect == Effect::Read);
        let origin = &Origin {
            hold: Some(Duration::ZERO),
            cancel: self.stop_or_timeout.clone(),
            ..Origin::new(self.run.caller(), ChainHint::Conversation(self.run.id.clone()))
        };
        let mut blocks = Vec::new();
        for group in calls.chunk_by(|one, next| is_read(one) && is_read(next)) {
            if self.stop_or_timeout.is_cancelled() {
                break;
            }
            let results = join_all(group.iter().map(|call| async move {
                let garbled = || Error::invalid("The arguments were not a JSON object, so the call was not made.");
                gate.call(origin.clone(), &call.name, call.input.clone().ok_or_else(garbled)?).await.result
            }));
            for (call, result) in group.iter().zip(results.await) {
                self.has_made_progress |= match &result {
                    Ok(_) => !is_read(call),
                    Err(error) => error.code == Code::PendingApproval,
                };
                blocks.push(self.results.block(&call.id, result));
            }
        }
        blocks
    }

    pub async fn spent(&self) -> Result<Spent> {
        Ok(Spent {
            turns: self.run.turn_count,
            tokens: self.run.usage.total(),
            time: self.began.elapsed(),
            cost: self.run.cost_usd.unwrap_or_default(),
            cost_today: self.agents.spend_on_day_of(self.run.started_or_created_at()).await?,
        })
    }
}
