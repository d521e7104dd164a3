//! The calls of a rehearsal: reads are real, and changes are planned and kept, with later calls seeing what they leave.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::Gate;
use super::harm::Edits;
use super::repeat::fingerprint;
use crate::approvals::Grounds;
use crate::caller::{Caller, Grant};
use crate::catalog::ListedTool;
use crate::clock::Millis;
use crate::exports::drafts::Publication;
use crate::journal::CallDetail;
use crate::rehearsal::{Kept, Source};
use crate::rules::totals;
use crate::settings::Policy;
use crate::text::caseless;
use crate::tool::{Call, Effect, Output, Overlay, Plan, StoredPlan};
use crate::{Code, Error, Result};

const PLANNED: &str = "This run is a rehearsal, so this was planned and not done. Go on as if it had been done.";
const WOULD_ASK: &str = "This run is a rehearsal. In a real one this would wait for the owner's approval, so there is \
                         no result. Go on with the rest of your work.";

pub(super) struct Stage {
    /// Whose rules hold.
    agent: Caller,
    pub grant: Grant,
    overlay: Mutex<Overlay>,
    /// The labels of what has been changed.
    changed: Mutex<Vec<String>>,
    /// The answers to what a real run would have done only once, by fingerprint.
    given: Mutex<HashMap<String, Result<Output>>>,
    /// What rules would have let through so far: a rule's id, and the amount.
    pub uses: Mutex<Vec<(String, Decimal)>>,
    /// When the past run began.
    past_start: Option<Millis>,
    /// A past run's answers, by fingerprint, in their order.
    record: Option<Mutex<Vec<Answer>>>,
}

type Answer = (String, Result<Output>);

/// While this lasts, [`Caller::rehearsal`] can call.
pub struct Staged {
    gate: Gate,
    caller: Caller,
}

impl Drop for Staged {
    fn drop(&mut self) {
        self.gate.stages.lock().remove(&self.caller.id);
    }
}

impl Gate {
    /// `against` is the chain of a past run. The rehearsal sees things as they were before that run.
    pub async fn stage(&self, agent_id: &str, grant: Grant, against: Option<&str>) -> Result<Staged> {
        let (mut overlay, mut record, mut past_start) = (Overlay::default(), None, None);
        if let Some(chain_id) = against {
            overlay = self.world_without(chain_id).await?;
            let calls = self.journal.whole_chain(chain_id).await?;
            past_start = calls.first().map(|call| call.summary.started_at - 1);
            record = Some(Mutex::new(calls.into_iter().filter_map(|call| self.answer_in(call)).collect()));
        }
        let (agent, caller) = (Caller::agent(agent_id), Caller::rehearsal(agent_id));
        let stage = Stage {
            agent,
            grant,
            overlay: overlay.into(),
            changed: Mutex::default(),
            given: Mutex::default(),
            uses: Mutex::default(),
            past_start,
            record,
        };
        self.stages.lock().insert(caller.id.clone(), Arc::new(stage));
        Ok(Staged { gate: self.clone(), caller })
    }

    /// What its caller was told, if the journal still has that.
    fn answer_in(&self, call: CallDetail) -> Option<(String, Result<Output>)> {
        let arguments = self.find_tool(&call.summary.tool)?.validate(call.arguments).ok()?;
        let answer = call.told.or(call.error).map(|error| Err(error.public())).or(call.output.map(Ok))?;
        Some((fingerprint(&call.summary.tool, &arguments), answer))
    }

    pub(super) fn stage_of(&self, caller: &Caller) -> Result<Arc<Stage>> {
        let stage = self.stages.lock().get(&caller.id).cloned();
        stage.ok_or_else(|| Error::new(Code::Unauthorized, "The rehearsal has ended."))
    }

    pub(super) async fn rehearse(&self, mut call: Call, tool: &Arc<ListedTool>, arguments: &Value) -> Result<Output> {
        let (stage, traits) = (self.stage_of(&call.caller)?, tool.spec().traits);
        call.overlay = stage.overlay.lock().clone();
        let sees_own_change = traits.runs_in_rehearsal && stage.has_changed(arguments);
        let fingerprint = fingerprint(&tool.spec().name, arguments);
        if let Some(answer) = stage.given.lock().get(&fingerprint) {
            return answer.clone();
        }
        let recorded = stage.recall(&fingerprint).filter(|_| !sees_own_change);
        if let Some(answer) = recorded.clone().filter(|_| traits.runs_in_rehearsal) {
            // A server notes what a chain has read, and plans later writes by it.
            if traits.effect == Effect::Read && !traits.returns_outside_text && !traits.sends_outside {
                let _ = self.run_unrecorded(&call, tool, arguments).await;
            }
            return self.rehearsals.keep(&call, Source::Record, None).await.and(answer);
        }
        let source = if stage.record.is_some() && !sees_own_change { Source::Unrecorded } else { Source::Live };
        let mut plan = match (self.cancellable(&call, tool.tool.plan(arguments, &call)).await, &recorded) {
            (Ok(plan), _) => plan,
            // The past run did just this, and it cannot be taken back: an order is refunded only once.
            (Err(_), Some(answer)) => {
                return self.rehearsals.keep(&call, Source::Record, None).await.and(answer.clone());
            }
            (Err(error), None) => return self.rehearsals.keep(&call, source, None).await.and(Err(error)),
        };
        let mut edits = Edits::begin(self, &call, &plan).await?;
        edits.weigh(&mut plan).await?;
        let ruling = self.judge(&stage.agent, &call, tool, &plan).await?;
        let would_ask = ruling.verdict == Policy::Ask;
        edits.prepare(&plan, would_ask).await?;
        edits.made();
        let allowing = ruling.grounds.rule.iter().filter(|_| !would_ask);
        stage.uses.lock().extend(allowing.map(|rule| (rule.id.clone(), totals::amount_of(&plan.facts))));
        if traits.runs_in_rehearsal && !would_ask {
            self.rehearsals.keep(&call, source, None).await?;
            return self.run_for_real(&stage, &call, tool, arguments, plan, ruling.grounds).await;
        }
        let after = stage.add(&plan);
        let foreseen = self.cancellable(&call, tool.tool.foresee(&plan.change, &after, &call)).await?;
        let kept = Kept {
            tool: tool.spec().name.clone(),
            undoable: traits.undoable && !plan.irreversible,
            would_ask,
            rivals_since: stage.rivals_since(&call),
            stored: StoredPlan { grounds: ruling.grounds, ..StoredPlan::new(arguments.clone(), plan) },
        };
        self.rehearsals.keep(&call, Source::Planned, Some(kept)).await?;
        let mark = json!({"rehearsed": true, "rehearsalNote": if would_ask { WOULD_ASK } else { PLANNED }});
        let answer = recorded.unwrap_or_else(|| Ok(foreseen.marked(&mark)));
        stage.given.lock().extend((would_ask || ruling.answers_repeats).then(|| (fingerprint, answer.clone())));
        answer
    }

    /// A read, a fetch or an export. Files that it makes are drafts, and publishing them becomes an effect.
    async fn run_for_real(
        &self,
        stage: &Stage,
        call: &Call,
        tool: &ListedTool,
        arguments: &Value,
        plan: Plan,
        grounds: Grounds,
    ) -> Result<Output> {
        let (traits, exports) = (tool.spec().traits, &self.services.exports);
        if traits.sends_outside {
            self.rehearsals.note_fetch(call, &plan.preview).await?;
        }
        let output = match self.cancellable(call, tool.tool.apply(&plan.change, call)).await {
            Ok(applied) => applied.output,
            Err(error) => return exports.delete_drafts_of(&call.id).await.and(Err(error)),
        };
        let drafts = exports.made_by(&call.id).await?;
        if !drafts.is_empty() {
            let plan = Publication::plan(&drafts, output.clone(), (traits.effect == Effect::Write).then_some(plan))?;
            stage.overlay.lock().add(&plan.leaves);
            let kept = Kept {
                tool: tool.spec().name.clone(),
                undoable: true,
                would_ask: false,
                rivals_since: stage.rivals_since(call),
                stored: StoredPlan { grounds, ..StoredPlan::new(arguments.clone(), plan) },
            };
            self.rehearsals.add_effect(call, &kept).await?;
        }
        Ok(output)
    }
}

impl Stage {
    fn rivals_since(&self, call: &Call) -> Millis {
        self.past_start.unwrap_or(call.clock.millis())
    }

    /// Each answer is given once, and the last of its kind again and again.
    fn recall(&self, fingerprint: &str) -> Option<Result<Output>> {
        let mut record = self.record.as_ref()?.lock();
        let first = record.iter().position(|(own, _)| own == fingerprint)?;
        let is_last = !record[first + 1..].iter().any(|(own, _)| own == fingerprint);
        Some(if is_last { record[first].1.clone() } else { record.remove(first).1 })
    }

    /// Whether an argument names something that this rehearsal has changed.
    fn has_changed(&self, arguments: &Value) -> bool {
        let given = arguments.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
        let changed = self.changed.lock();
        given.map(|name| label_of(name.trim().trim_start_matches('/'))).any(|name| changed.contains(&name))
    }

    fn add(&self, plan: &Plan) -> Overlay {
        self.changed.lock().extend(plan.targets.iter().map(|target| label_of(&target.label)));
        let mut overlay = self.overlay.lock();
        overlay.add(&plan.leaves);
        overlay.clone()
    }
}

/// A note may be named without its extension.
fn label_of(name: &str) -> String {
    caseless(name).trim_end_matches(".md").to_owned()
}
