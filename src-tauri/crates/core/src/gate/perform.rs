//! Applying what a rehearsal planned: every effect is checked first, then each is applied and journalled, in order.

use std::sync::Arc;

use super::route::target_keys;
use super::{Gate, Origin, Subject, stopping};
use crate::approvals::State;
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::events::Event;
use crate::exports::drafts::Publication;
use crate::journal::{CallKind, ChainHint};
use crate::rehearsal::likeness::{self, Likeness};
use crate::rehearsal::{Effect, EffectState, Kept};
use crate::tool::{Call, Output, Overlay, Plan, Progress, StoredPlan, Target, Traits};
use crate::{Code, Error, Result};

/// The owner's wish to make a rehearsal come true.
#[derive(Clone)]
pub struct Performance {
    /// The rehearsal's.
    pub chain_id: String,
    /// In whose name the changes are recorded.
    pub agent: Caller,
    pub by: String,
    /// The effects to drop, beside those that the owner has unticked.
    pub without: Vec<String>,
    /// The effects to apply although they may be duplicates.
    pub despite: Vec<String>,
}

struct Step {
    effect: Effect,
    kept: Kept,
    /// The targets that earlier effects change, whose versions could only be foreseen.
    foreseen: Vec<String>,
    /// The headline of an earlier effect that it was planned on top of, and that is left out.
    misses: Option<String>,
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
        let (wanted, unwanted) = choose(all, &wish);
        let mut faults = self.stale_among(&wish, &wanted).await;
        if faults.is_empty() {
            self.rehearsals.drop_effects(&wish.chain_id, unwanted).await?;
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
        for step @ Step { effect, misses, .. } in wanted {
            match self.plan_as_shown(wish, step, &overlay).await {
                Ok(_) if effect.may_repeat && effect.tick != Some(true) && !wish.despite.contains(&effect.id) => {
                    faults.push((effect.id.clone(), Error::conflict(effect.message.clone().unwrap_or_default())));
                }
                Ok((_, plan)) => overlay.add(&plan.leaves),
                Err(error) => {
                    let builds_on =
                        |what| Error::new(Code::Stale, format!("It builds on “{what}”, which is left out."));
                    faults.push((effect.id.clone(), misses.as_ref().map_or(error, builds_on)));
                }
            }
        }
        faults
    }

    /// A plan that does what the rehearsal showed. A commit after a commit has another parent than was foreseen, and
    /// a server may rewrite a card, so where an earlier effect has been, the same preview is as good as the same version.
    async fn plan_as_shown(
        &self,
        wish: &Performance,
        Step { effect, kept, foreseen, .. }: &Step,
        overlay: &Overlay,
    ) -> Result<(Arc<ListedTool>, Plan)> {
        let (owner, shown) = (Caller::owner(), &kept.stored.plan);
        let tool = self.admit(&owner.clone().into(), &kept.tool)?;
        if let Some(publication) = Publication::of(&shown.change) {
            let plan = publication.plan_again(shown, &self.services.exports).await?;
            return Ok((self.services.exports.publisher(&tool), plan));
        }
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
            // An append has no version to go by, so its diff must say whether it still does the same.
            None if kept.stored.format == StoredPlan::FORMAT => match likeness::compare(&shown.preview, &fresh.preview)
            {
                Likeness::SameChange => Ok((tool, fresh)),
                Likeness::SameDiffs => Ok((tool, Plan { leaves: fresh.leaves, ..shown.clone() })),
                Likeness::OtherDiffs => Err(Error::new(Code::Stale, "Since then, what it adds to has changed.")),
            },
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
            effect: Publication::of(&kept.stored.plan.change)
                .map_or(tool.spec().traits.effect, |_| Traits::WRITE.effect),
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

/// The open effects that are wanted, and the ids of those that are to be dropped.
fn choose(all: Vec<(Effect, Kept)>, wish: &Performance) -> (Vec<Step>, Vec<String>) {
    let (mut wanted, mut foreseen, mut left_out) = (Vec::new(), Vec::new(), Vec::<(Effect, Kept)>::new());
    for (effect, kept) in all {
        let is_unticked = effect.tick == Some(false) && !wish.despite.contains(&effect.id);
        let is_unwanted = effect.state.is_open() && (is_unticked || wish.without.contains(&effect.id));
        if is_unwanted || effect.state == EffectState::Dropped {
            left_out.push((effect, kept));
            continue;
        }
        let keys = target_keys(&kept.stored.plan);
        if effect.state.is_open() {
            let missed = left_out.iter().rfind(|(_, earlier)| builds_on(&kept.stored, &earlier.stored.plan));
            let misses = missed.map(|(earlier, _)| earlier.preview.headline());
            wanted.push(Step { effect, kept, foreseen: foreseen.clone(), misses });
        }
        foreseen.extend(keys);
    }
    (wanted, left_out.into_iter().filter(|(effect, _)| effect.state.is_open()).map(|(effect, _)| effect.id).collect())
}

fn builds_on(later: &StoredPlan, earlier: &Plan) -> bool {
    let drafts = Publication::of(&earlier.change).map(|publication| publication.draft_ids).unwrap_or_default();
    let keys = target_keys(earlier);
    later.plan.targets.iter().any(|target| keys.contains(&target.key))
        || drafts.iter().any(|id| later.arguments.to_string().contains(id))
}

impl Performance {
    fn conversation(&self) -> String {
        format!("apply {}", self.chain_id)
    }
}
