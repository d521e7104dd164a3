//! A rehearsal while it runs. Its reads are real. Its changes are only planned and recorded, and its later calls see
//! things as those plans would leave them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::Gate;
use super::harm::Edits;
use super::repeat::fingerprint;
use crate::approvals::{Grounds, StoredPlan};
use crate::caller::{Caller, Grant};
use crate::catalog::ListedTool;
use crate::clock::Millis;
use crate::exports::drafts::Publication;
use crate::journal::CallDetail;
use crate::rehearsal::{Source, StoredEffect};
use crate::rules::totals;
use crate::settings::Policy;
use crate::text::caseless;
use crate::tool::{Call, Effect, Output, Overlay, Plan};
use crate::{Code, Error, Result};

const PLANNED: &str = "This run is a rehearsal, so this was planned and not done. Go on as if it had been done.";
const WOULD_ASK: &str = "This run is a rehearsal. In a real one this would wait for the owner's approval, so there is \
                         no result. Go on with the rest of your work.";

pub struct RunningRehearsal {
    /// The real agent, whose rules hold for the rehearsal.
    agent: Caller,
    pub(super) grant: Grant,
    /// What the plans so far would leave.
    overlay: Mutex<Overlay>,
    /// The names of the targets that those plans change, in lower case, with and without their optional suffixes. A
    /// call that names one is not answered from the past run.
    changed_names: Mutex<HashSet<String>>,
    /// The answers to calls that a real run would make only once, by fingerprint. A repeat gets the same answer.
    answers_to_repeats: Mutex<HashMap<String, Result<Output>>>,
    /// The rule's id and the amount for each call that a rule would have allowed. These count towards its totals.
    rule_uses: Mutex<Vec<(String, Decimal)>>,
    past_run: Option<PastRun>,
}

/// The run that a rehearsal is made against.
struct PastRun {
    /// The moment before its first call.
    started_at: Option<Millis>,
    /// The fingerprint and the answer of each call, in order.
    answers: Mutex<Vec<(String, Result<Output>)>>,
}

/// The rehearsals that are under way, by their callers' ids.
#[derive(Clone, Default)]
pub(super) struct RunningRehearsals(Arc<Mutex<HashMap<String, Arc<RunningRehearsal>>>>);

impl RunningRehearsals {
    pub fn of(&self, caller: &Caller) -> Result<Arc<RunningRehearsal>> {
        let found = self.0.lock().get(&caller.id).cloned();
        found.ok_or_else(|| Error::new(Code::Unauthorized, "The rehearsal has ended."))
    }
}

/// Keeps a rehearsal open. The gate accepts calls from its [`Caller::rehearsal`] until this guard is dropped.
pub struct RehearsalGuard {
    running: RunningRehearsals,
    caller_id: String,
}

impl Drop for RehearsalGuard {
    fn drop(&mut self) {
        self.running.0.lock().remove(&self.caller_id);
    }
}

impl RunningRehearsal {
    /// `against` is the chain of a past run. The rehearsal then sees things as they were before that run.
    pub async fn begin(gate: &Gate, agent_id: &str, grant: Grant, against: Option<&str>) -> Result<RehearsalGuard> {
        let (overlay, past_run) = match against {
            Some(chain_id) => (gate.overlay_without(chain_id).await?, Some(PastRun::load(gate, chain_id).await?)),
            None => (Overlay::default(), None),
        };
        let rehearsal = Self {
            agent: Caller::agent(agent_id),
            grant,
            overlay: Mutex::new(overlay),
            changed_names: Mutex::default(),
            answers_to_repeats: Mutex::default(),
            rule_uses: Mutex::default(),
            past_run,
        };
        let caller_id = Caller::rehearsal(agent_id).id;
        gate.running_rehearsals.0.lock().insert(caller_id.clone(), Arc::new(rehearsal));
        Ok(RehearsalGuard { running: gate.running_rehearsals.clone(), caller_id })
    }

    pub(super) fn rule_uses(&self) -> Vec<(String, Decimal)> {
        self.rule_uses.lock().clone()
    }

    /// Answers a call that the gate has admitted and validated.
    pub(super) async fn call(
        &self,
        gate: &Gate,
        mut call: Call,
        tool: &Arc<ListedTool>,
        arguments: &Value,
    ) -> Result<Output> {
        let (traits, records) = (tool.spec().traits, &gate.rehearsals);
        call.overlay = self.overlay.lock().clone();
        let fingerprint = fingerprint(&tool.spec().name, arguments);
        if let Some(answer) = self.answers_to_repeats.lock().get(&fingerprint) {
            return answer.clone();
        }

        let mut past_answer = self.past_run.as_ref().and_then(|run| run.take_answer(&fingerprint));
        let mut source = if self.past_run.is_some() { Source::Unrecorded } else { Source::Live };
        if traits.runs_in_rehearsal && self.names_something_changed(arguments) {
            // The past run's answer would not show the rehearsal's own change.
            past_answer = None;
            source = Source::Live;
        }
        if traits.runs_in_rehearsal
            && let Some(answer) = past_answer.clone()
        {
            // A server may remember what a chain has read and plan later writes by that, so a local read still runs.
            if traits.effect == Effect::Read && !traits.returns_outside_text && !traits.sends_outside {
                let _ = gate.run_unrecorded(&call, tool, arguments).await;
            }
            return records.record_call(&call, Source::Record, None).await.and(answer);
        }

        let mut plan = match (gate.cancellable(&call, tool.tool.plan(arguments, &call)).await, &past_answer) {
            (Ok(plan), _) => plan,
            // Planning probably failed because the past run already made this change and it cannot be undone. So the
            // past run's answer is used.
            (Err(_), Some(answer)) => {
                return records.record_call(&call, Source::Record, None).await.and(answer.clone());
            }
            (Err(error), None) => return records.record_call(&call, source, None).await.and(Err(error)),
        };
        let mut edits = Edits::begin(gate, &call, &plan).await?;
        edits.weigh(&mut plan).await?;
        let ruling = gate.judge(&self.agent, &call, tool, &plan).await?;
        let would_ask = ruling.verdict == Policy::Ask;
        edits.prepare(&plan, would_ask).await?;
        edits.record_made();
        if !would_ask && let Some(rule) = &ruling.grounds.rule {
            self.rule_uses.lock().push((rule.id.clone(), totals::amount_of(&plan.facts)));
        }
        if traits.runs_in_rehearsal && !would_ask {
            records.record_call(&call, source, None).await?;
            return self.run_for_real(gate, &call, tool, arguments, plan, ruling.grounds).await;
        }

        let overlay_after = self.add_plan(&plan);
        let foreseen = gate.cancellable(&call, tool.tool.foresee(&plan.change, &overlay_after, &call)).await?;
        let effect = StoredEffect {
            tool: tool.spec().name.clone(),
            undoable: traits.undoable && !plan.irreversible,
            would_ask,
            duplicates_since: self.duplicates_since(&call),
            stored: StoredPlan { grounds: ruling.grounds, ..StoredPlan::new(arguments.clone(), plan) },
        };
        records.record_call(&call, Source::Planned, Some(effect)).await?;
        let note = json!({"rehearsed": true, "rehearsalNote": if would_ask { WOULD_ASK } else { PLANNED }});
        let answer = past_answer.unwrap_or_else(|| Ok(foreseen.with_fields(&note)));
        if would_ask || ruling.answers_repeats {
            self.answers_to_repeats.lock().insert(fingerprint, answer.clone());
        }
        answer
    }

    /// Runs a read, a fetch or an export. The files that it makes are drafts, and publishing them becomes an effect.
    async fn run_for_real(
        &self,
        gate: &Gate,
        call: &Call,
        tool: &ListedTool,
        arguments: &Value,
        plan: Plan,
        grounds: Grounds,
    ) -> Result<Output> {
        let (traits, exports) = (tool.spec().traits, &gate.services.exports);
        if traits.sends_outside {
            gate.rehearsals.note_fetch(call, &plan.preview).await?;
        }
        let output = match gate.cancellable(call, tool.tool.apply(&plan.change, call)).await {
            Ok(applied) => applied.output,
            Err(error) => return exports.delete_drafts_of(&call.id).await.and(Err(error)),
        };
        let drafts = exports.made_by(&call.id).await?;
        if !drafts.is_empty() {
            let plan = Publication::plan(&drafts, output.clone(), (traits.effect == Effect::Write).then_some(plan))?;
            self.overlay.lock().add(&plan.leaves);
            let effect = StoredEffect {
                tool: tool.spec().name.clone(),
                undoable: true,
                would_ask: false,
                duplicates_since: self.duplicates_since(call),
                stored: StoredPlan { grounds, ..StoredPlan::new(arguments.clone(), plan) },
            };
            gate.rehearsals.add_effect(call, &effect).await?;
        }
        Ok(output)
    }

    /// The time from which other changes count as possible duplicates. In a rehearsal against a past run, that is the
    /// run's start, so that the run's own changes count too.
    fn duplicates_since(&self, call: &Call) -> Millis {
        self.past_run.as_ref().and_then(|run| run.started_at).unwrap_or(call.clock.millis())
    }

    fn names_something_changed(&self, arguments: &Value) -> bool {
        let mut texts = arguments.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
        let changed = self.changed_names.lock();
        texts.any(|text| changed.contains(&caseless(text.trim().trim_start_matches('/'))))
    }

    /// Returns the overlay with this plan in it.
    fn add_plan(&self, plan: &Plan) -> Overlay {
        for target in &plan.targets {
            let label = caseless(&target.label);
            let suffix = caseless(target.optional_suffix.as_deref().unwrap_or_default());
            let short_label = label.strip_suffix(&suffix).unwrap_or(&label).to_owned();
            self.changed_names.lock().extend([label, short_label]);
        }
        let mut overlay = self.overlay.lock();
        overlay.add(&plan.leaves);
        overlay.clone()
    }
}

impl PastRun {
    async fn load(gate: &Gate, chain_id: &str) -> Result<Self> {
        let calls = gate.journal.whole_chain(chain_id).await?;
        let started_at = calls.first().map(|call| call.summary.started_at - 1);
        let answers = calls.into_iter().filter_map(|call| Self::answer_of(gate, call)).collect();
        Ok(Self { started_at, answers: Mutex::new(answers) })
    }

    /// The call's fingerprint and what its caller was told at the time, if the journal still has that.
    fn answer_of(gate: &Gate, call: CallDetail) -> Option<(String, Result<Output>)> {
        let arguments = gate.find_tool(&call.summary.tool)?.validate(call.arguments).ok()?;
        let answer = match call.told.or(call.error) {
            Some(error) => Err(Error { detail: None, ..error }),
            None => Ok(call.output?),
        };
        Some((fingerprint(&call.summary.tool, &arguments), answer))
    }

    /// Identical calls get their recorded answers in order. The last one stays, and answers all further repeats.
    fn take_answer(&self, fingerprint: &str) -> Option<Result<Output>> {
        let mut answers = self.answers.lock();
        let first = answers.iter().position(|(own, _)| own == fingerprint)?;
        let is_last = !answers[first + 1..].iter().any(|(own, _)| own == fingerprint);
        Some(if is_last { answers[first].1.clone() } else { answers.remove(first).1 })
    }
}
