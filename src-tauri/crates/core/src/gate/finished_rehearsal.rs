//! Applying what a rehearsal planned. Every effect is checked first, and then each is applied and journalled in order.

use std::sync::Arc;

use super::locks::Locked;
use super::{Gate, Origin, Subject};
use crate::approvals::{Authority, StoredPlan};
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::events::Event;
use crate::exports::drafts::Publication;
use crate::journal::{CallKind, ChainHint};
use crate::rehearsal::likeness::{self, Likeness};
use crate::rehearsal::{Effect, EffectState, StoredEffect};
use crate::tool::{Call, Overlay, Plan, Progress, Target, Traits};
use crate::{Code, Error, Result};

/// A rehearsal that has ended, whose effects the owner can apply or drop.
#[derive(Clone)]
pub struct FinishedRehearsal {
    gate: Gate,
    chain_id: String,
}

/// What the owner chose when applying a rehearsal.
#[derive(Clone)]
pub struct RehearsalApplication {
    /// The changes are recorded in this agent's name.
    pub agent: Caller,
    /// The owner, as the records should name them.
    pub by: String,
    /// The effects to drop, beside those that the owner has unticked.
    pub without: Vec<String>,
    /// The effects to apply although they are unticked or may be duplicates.
    pub despite: Vec<String>,
}

/// One effect that is to be applied.
struct Step {
    effect: Effect,
    saved: StoredEffect,
    /// The keys of the targets that earlier effects change. The rehearsal could only predict their versions.
    changed_earlier: Vec<String>,
    /// The headline of an earlier effect that this one was planned on top of, but that is left out.
    missing_basis: Option<String>,
}

impl FinishedRehearsal {
    pub fn new(gate: &Gate, chain_id: &str) -> Self {
        Self { gate: gate.clone(), chain_id: chain_id.to_owned() }
    }

    /// If any effect would no longer do what it showed, none is applied. Applying twice applies once.
    pub async fn apply(self, application: RehearsalApplication) -> Result<Vec<Effect>> {
        let gate = self.gate.clone();
        gate.run_to_the_end(async move { self.apply_all(&application).await }).await
    }

    /// Drops every effect that has not been applied.
    pub async fn discard(self) -> Result<Vec<Effect>> {
        let _locked = self.lock().await;
        let records = &self.gate.rehearsals;
        let open = records.effects(&self.chain_id).await?.into_iter().filter(|effect| effect.state.is_open());
        records.drop_effects(&self.chain_id, open.map(|effect| effect.id).collect()).await?;
        records.effects(&self.chain_id).await
    }

    async fn lock(&self) -> Locked<'_> {
        self.gate.locks.acquire(vec![format!("rehearsal:{}", self.chain_id)]).await
    }

    /// The applied changes share one chain, even when applying is resumed.
    fn conversation(&self) -> String {
        format!("apply {}", self.chain_id)
    }

    async fn apply_all(&self, application: &RehearsalApplication) -> Result<Vec<Effect>> {
        let _locked = self.lock().await;
        let records = &self.gate.rehearsals;
        let all = records.with_plans(&self.chain_id).await?;
        if let Some(unknown) = application.without.iter().find(|id| all.iter().all(|(effect, _)| effect.id != **id)) {
            return Err(Error::not_found(format!("This rehearsal has no effect {unknown}. Nothing was applied.")));
        }
        if all.iter().any(|(effect, _)| effect.state == EffectState::Unknown) {
            let message = "It is not known whether one effect happened. Say so in the Inbox first.";
            return Err(Error::new(Code::Blocked, message));
        }
        let (steps, ids_to_drop) = choose(all, application);
        let mut problems = self.check_steps(application, &steps).await;
        if problems.is_empty() {
            records.drop_effects(&self.chain_id, ids_to_drop).await?;
            for step in steps {
                let id = step.effect.id.clone();
                if let Err(error) = self.apply_step(application, step).await {
                    problems.push((id, error));
                    break;
                }
            }
        }
        self.gate.services.events.emit(Event::Chain { chain_id: self.chain_id.clone() });
        let mut effects = records.effects(&self.chain_id).await?;
        for (id, error) in problems {
            if let Some(effect) = effects.iter_mut().find(|it| it.id == id && it.state == EffectState::Planned) {
                effect.state = EffectState::Stale;
                effect.message = Some(error.to_string());
            }
        }
        Ok(effects)
    }

    /// Returns the id of each effect that cannot be applied as it was shown, with the reason.
    async fn check_steps(&self, application: &RehearsalApplication, steps: &[Step]) -> Vec<(String, Error)> {
        let mut overlay = Overlay::default();
        let mut problems = Vec::new();
        for step in steps {
            let effect = &step.effect;
            let owner_insists = effect.tick == Some(true) || application.despite.contains(&effect.id);
            let problem = match (self.plan_as_shown(&application.agent, step, &overlay).await, &step.missing_basis) {
                (Ok(_), _) if effect.may_repeat && !owner_insists => {
                    Error::conflict(effect.message.clone().unwrap_or_default())
                }
                (Ok((_, plan)), _) => {
                    overlay.add(&plan.leaves);
                    continue;
                }
                (Err(_), Some(basis)) => Error::new(Code::Stale, format!("It builds on “{basis}”, which is left out.")),
                (Err(error), None) => error,
            };
            problems.push((effect.id.clone(), problem));
        }
        problems
    }

    /// Plans the effect again, and returns a plan that does what the rehearsal showed, with the tool that applies it.
    async fn plan_as_shown(&self, agent: &Caller, step: &Step, overlay: &Overlay) -> Result<(Arc<ListedTool>, Plan)> {
        let (gate, owner) = (&self.gate, Caller::owner());
        let Step { effect, saved, changed_earlier, .. } = step;
        let shown = &saved.stored.plan;
        let tool = gate.admit(&owner.clone().into(), &saved.tool)?;
        if let Some(publication) = Publication::of(&shown.change) {
            let plan = publication.plan_again(shown, &gate.services.exports).await?;
            return Ok((publisher(gate, &tool), plan));
        }
        // The call keeps the id that it had in the rehearsal, since a tool may derive the ids of what it makes from that.
        let call = Call {
            id: effect.id.clone(),
            chain_id: gate.chain_named(agent, &self.conversation()),
            server: tool.server.clone(),
            grant: gate.grant(&owner)?,
            caller: owner,
            clock: gate.services.clock.clone(),
            progress: Progress::default(),
            cancel: gate.stopping.child_token(),
            approver: None,
            idempotency_key: effect.id.clone(),
            overlay: overlay.clone(),
            redirects: gate.redirects(agent, &effect.id, &saved.tool),
            quotes: Default::default(),
            only_for: None,
        };
        let fresh = gate.run_tool_code(tool.tool.plan(&saved.stored.arguments, &call)).await??;
        gate.ensure_not_forbidden(agent, &tool, &fresh)?;
        gate.ensure_unblocked(&fresh).await?;

        // The version that an earlier effect really leaves can differ from the predicted one, because a server may add
        // ids or times of its own. For such a target, an unchanged preview is as good as an unchanged version.
        let is_as_expected = |target: &Target| {
            changed_earlier.contains(&target.key) || shown.targets.iter().any(|other| other.has_same_version(target))
        };
        let became_irreversible = fresh.irreversible && !shown.irreversible;
        if fresh.preview == shown.preview && !became_irreversible && fresh.targets.iter().all(is_as_expected) {
            return Ok((tool, fresh));
        }
        if let Some(what_changed) = shown.outdated_by(&fresh) {
            return Err(Error::new(Code::Stale, what_changed));
        }
        if saved.stored.format != StoredPlan::FORMAT {
            return Err(Error::new(Code::Stale, "It was planned by another version of Salver."));
        }
        // An append has no version to compare, so the diffs are compared to see whether it still makes the same change.
        match likeness::compare(&shown.preview, &fresh.preview) {
            Likeness::SameChange => Ok((tool, fresh)),
            Likeness::SameDiffs => Ok((tool, Plan { leaves: fresh.leaves, ..shown.clone() })),
            Likeness::OtherDiffs => Err(Error::new(Code::Stale, "Since then, what it adds to has changed.")),
        }
    }

    /// Applies one effect as a journalled call in the agent's name.
    async fn apply_step(&self, application: &RehearsalApplication, step: Step) -> Result<()> {
        let tool = self.gate.admit(&Caller::owner().into(), &step.saved.tool)?;
        let publishes_drafts = Publication::of(&step.saved.stored.plan.change).is_some();
        let subject = Subject {
            kind: CallKind::Tool,
            server: tool.server.clone(),
            name: step.saved.tool.clone(),
            effect: if publishes_drafts { Traits::WRITE.effect } else { tool.spec().traits.effect },
        };
        let origin = Origin::new(application.agent.clone(), ChainHint::Conversation(self.conversation()));
        let arguments = step.saved.stored.arguments.clone();
        let (rehearsal, application) = (self.clone(), application.clone());
        let work = async move |_, call: Call| {
            let gate = &rehearsal.gate;
            let _locked = gate.locks.acquire(step.saved.stored.plan.target_keys()).await;
            let (tool, plan) = rehearsal.plan_as_shown(&application.agent, &step, &Overlay::default()).await?;
            let request = gate.new_request(&call, &tool, step.saved.stored.arguments.clone(), plan);
            // The effect is linked to its request before that is applied. Otherwise a crash could leave a change that
            // was made, but is still shown as only planned.
            gate.rehearsals.link(&step.effect.id, &request.id).await?;
            let authority = Authority::Rehearsal { chain_id: rehearsal.chain_id.clone() };
            gate.apply_for_owner(&tool, request, authority, &application.by).await
        };
        self.gate.journalled(origin, subject, arguments, work).await.result.map(drop)
    }
}

/// The tool that publishes the drafts which `maker` made in a rehearsal.
pub(super) fn publisher(gate: &Gate, maker: &ListedTool) -> Arc<ListedTool> {
    ListedTool::new(&maker.server, gate.services.exports.publisher(maker.spec()))
}

/// Splits the open effects into the steps to apply and the ids to drop.
fn choose(all: Vec<(Effect, StoredEffect)>, application: &RehearsalApplication) -> (Vec<Step>, Vec<String>) {
    let mut steps = Vec::new();
    let mut changed_earlier = Vec::new();
    let mut left_out = Vec::<(Effect, StoredEffect)>::new();
    for (effect, saved) in all {
        let is_unticked = effect.tick == Some(false) && !application.despite.contains(&effect.id);
        let is_unwanted = effect.state.is_open() && (is_unticked || application.without.contains(&effect.id));
        if is_unwanted || matches!(effect.state, EffectState::Dropped | EffectState::Undone) {
            left_out.push((effect, saved));
            continue;
        }
        let keys = saved.stored.plan.target_keys();
        if effect.state.is_open() {
            let basis = left_out.iter().rfind(|(_, earlier)| builds_on(&saved.stored, &earlier.stored.plan));
            let missing_basis = basis.map(|(earlier, _)| earlier.preview.headline());
            steps.push(Step { effect, saved, changed_earlier: changed_earlier.clone(), missing_basis });
        }
        changed_earlier.extend(keys);
    }
    (steps, left_out.into_iter().filter(|(effect, _)| effect.state.is_open()).map(|(effect, _)| effect.id).collect())
}

/// Whether the later plan changes a target of the earlier one, or uses a draft that it made.
fn builds_on(later: &StoredPlan, earlier: &Plan) -> bool {
    let drafts = Publication::of(&earlier.change).map(|publication| publication.draft_ids).unwrap_or_default();
    let keys = earlier.target_keys();
    later.plan.targets.iter().any(|target| keys.contains(&target.key))
        || drafts.iter().any(|id| later.arguments.to_string().contains(id))
}
