//! Applying what a rehearsal planned: every effect is checked first, then each is applied and journalled, in order.

use std::collections::HashMap;
use std::sync::Arc;

use super::route::target_keys;
use super::{Gate, Origin, Subject, stopping};
use crate::approvals::State;
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::events::Event;
use crate::journal::{CallKind, ChainHint};
use crate::rehearsal::{Effect, EffectState, Kept};
use crate::tool::{Call, Output, Overlay, Plan, Progress, StoredPlan, Target};
use crate::{Code, Error, Result};

/// The owner's wish to make a rehearsal come true.
#[derive(Clone)]
pub struct Performance {
    /// The rehearsal's.
    pub chain_id: String,
    /// In whose name the changes are recorded.
    pub agent: Caller,
    pub by: String,
    /// The effects to drop.
    pub without: Vec<String>,
    /// The effects to apply although they may be duplicates.
    pub despite: Vec<String>,
}

struct Step {
    effect: Effect,
    kept: Kept,
    foreseen: Vec<String>,
}

impl Gate {
    /// If any effect would no longer do what it showed, none is applied. Applying twice applies once.
    pub async fn perform(&self, wish: Performance) -> Result<Vec<Effect>> {
        if self.stopping.is_cancelled() {
            return Err(stopping());
        }
        let gate = self.clone();
        // In a task of its own, so that closing the window cannot stop it halfway.
        self.tasks.spawn(async move { gate.perform_all(wish).await }).await?
    }

    pub async fn drop_rehearsal(&self, chain_id: &str) -> Result<Vec<Effect>> {
        let _locked = self.locks.acquire(vec![format!("rehearsal:{chain_id}")]).await;
        let effects = self.rehearsals.effects(chain_id).await?;
        let open = effects.into_iter().filter(|effect| effect.state.is_open());
        self.rehearsals.drop_effects(chain_id, open.map(|effect| effect.id).collect()).await?;
        self.rehearsals.effects(chain_id).await
    }

    async fn perform_all(&self, wish: Performance) -> Result<Vec<Effect>> {
        let _locked = self.locks.acquire(vec![format!("rehearsal:{}", wish.chain_id)]).await;
        let all = self.rehearsals.with_plans(&wish.chain_id).await?;
        if let Some(odd) = wish.without.iter().find(|id| all.iter().all(|(effect, _)| effect.id != **id)) {
            return Err(Error::not_found(format!("This rehearsal has no effect {odd}. Nothing was applied.")));
        }
        if all.iter().any(|(effect, _)| effect.state == EffectState::Unknown) {
            return Err(Error::new(
                Code::Blocked,
                "It is not known whether one effect happened. Say so in the Inbox first.",
            ));
        }
        // By effect: the targets that earlier ones change, whose versions could only be foreseen.
        let (mut keys, mut foreseen) = (Vec::new(), HashMap::new());
        for (effect, kept) in
            all.iter().filter(|(it, _)| it.state != EffectState::Dropped && !wish.without.contains(&it.id))
        {
            foreseen.insert(effect.id.clone(), keys.clone());
            keys.extend(target_keys(&kept.stored.plan));
        }
        let open = all.into_iter().filter(|(effect, _)| effect.state.is_open());
        let (left_out, wanted): (Vec<_>, Vec<_>) = open.partition(|(effect, _)| wish.without.contains(&effect.id));
        let step = |(effect, kept): (Effect, Kept)| Step {
            foreseen: foreseen.remove(&effect.id).unwrap_or_default(),
            effect,
            kept,
        };
        let wanted: Vec<_> = wanted.into_iter().map(step).collect();
        let mut faults = self.stale_among(&wish, &wanted).await;
        if faults.is_empty() {
            self.rehearsals
                .drop_effects(&wish.chain_id, left_out.into_iter().map(|(effect, _)| effect.id).collect())
                .await?;
            for step in wanted {
                let id = step.effect.id.clone();
                if let Err(error) = self.perform_one(&wish, step).await {
                    faults.push((id, error));
                    break;
                }
            }
        }
        self.services.events.emit(Event::Chain { chain_id: wish.chain_id.clone() });
        let mut effects = self.rehearsals.effects(&wish.chain_id).await?;
        for (id, error) in faults {
            let faulty = effects.iter_mut().find(|effect| effect.id == id && effect.state == EffectState::Planned);
            faulty
                .into_iter()
                .for_each(|effect| (effect.state, effect.message) = (EffectState::Stale, Some(error.to_string())));
        }
        Ok(effects)
    }

    async fn stale_among(&self, wish: &Performance, wanted: &[Step]) -> Vec<(String, Error)> {
        let (mut overlay, mut faults) = (Overlay::default(), Vec::new());
        for step @ Step { effect, .. } in wanted {
            match self.plan_as_shown(wish, step, &overlay).await {
                Ok(_) if effect.may_repeat && !wish.despite.contains(&effect.id) => {
                    faults.push((effect.id.clone(), Error::conflict(effect.message.clone().unwrap_or_default())));
                }
                Ok((_, plan)) => overlay.add(&plan.leaves),
                Err(error) => faults.push((effect.id.clone(), error)),
            }
        }
        faults
    }

    /// A plan that does what the rehearsal showed. A commit after a commit has another parent than was foreseen, and
    /// a server may rewrite a card, so where an earlier effect has been, the same preview is as good as the same version.
    async fn plan_as_shown(
        &self,
        wish: &Performance,
        Step { effect, kept, foreseen }: &Step,
        overlay: &Overlay,
    ) -> Result<(Arc<ListedTool>, Plan)> {
        let (owner, shown) = (Caller::owner(), &kept.stored.plan);
        let tool = self.admit(&owner.clone().into(), &kept.tool)?;
        // Under its own id, from which a tool may derive the ids of what it makes.
        let call = Call {
            id: effect.id.clone(),
            chain_id: self.chain_named(&wish.agent, &wish.conversation()),
            server: tool.server.clone(),
            grant: self.grant(&owner)?,
            caller: owner,
            clock: self.services.clock.clone(),
            progress: Progress::default(),
            cancel: self.stopping.child_token(),
            approver: None,
            idempotency_key: effect.id.clone(),
            overlay: overlay.clone(),
            redirects: self.redirects(&wish.agent, &effect.id, &kept.tool),
            quotes: Default::default(),
        };
        let fresh = self.work(tool.tool.plan(&kept.stored.arguments, &call)).await??;
        self.ensure_not_forbidden(&wish.agent, &tool, &fresh)?;
        self.ensure_unblocked(&fresh).await?;
        let is_as_it_was = |target: &Target| foreseen.contains(&target.key) || shown.targets.contains(target);
        let is_same = fresh.preview == shown.preview
            && fresh.irreversible <= shown.irreversible
            && fresh.targets.iter().all(is_as_it_was);
        match shown.outdated_by(&fresh) {
            _ if is_same => Ok((tool, fresh)),
            None if kept.stored.format == StoredPlan::FORMAT => {
                Ok((tool, Plan { leaves: fresh.leaves, ..shown.clone() }))
            }
            what => Err(Error::new(Code::Stale, what.unwrap_or("It was planned by another version of Salver.".into()))),
        }
    }

    async fn perform_one(&self, wish: &Performance, step: Step) -> Result<()> {
        let kept = step.kept.clone();
        let tool = self.admit(&Caller::owner().into(), &kept.tool)?;
        let origin = Origin::new(wish.agent.clone(), ChainHint::Conversation(wish.conversation()));
        let subject = Subject {
            kind: CallKind::Tool,
            server: tool.server.clone(),
            name: kept.tool.clone(),
            effect: tool.spec().traits.effect,
        };
        let (gate, wish, arguments) = (self.clone(), wish.clone(), kept.stored.arguments.clone());
        let work = async move |_, call: Call| {
            let _locked = gate.locks.acquire(target_keys(&kept.stored.plan)).await;
            let (tool, plan) = gate.plan_as_shown(&wish, &step, &Overlay::default()).await?;
            let mut request = gate.new_request(&call, &tool, kept.stored.arguments, plan);
            (request.state, request.asked, request.stored.grounds.rehearsal) =
                (State::Applying, false, Some(wish.chain_id));
            request.decide(&wish.by, request.created_at);
            // First, so that no crash leaves a change that its effect does not know of.
            gate.rehearsals.link(&step.effect.id, &request.id).await?;
            let request = gate.open_request(request).await?;
            gate.carry_out(&tool, request, Progress::default()).await.outcome().unwrap_or(Ok(Output::default()))
        };
        self.journalled(origin, subject, arguments, work).await.result.map(drop)
    }
}

impl Performance {
    fn conversation(&self) -> String {
        format!("apply {}", self.chain_id)
    }
}
