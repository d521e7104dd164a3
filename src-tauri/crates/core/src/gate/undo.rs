//! Undoing a call or a chain: every step is checked first, then each is applied and journalled, newest first.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Gate, Origin, Subject};
use crate::approvals::{Authority, Request, State, store};
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::events::Event;
use crate::exports::undo::WithExports;
use crate::journal::{CallKind, ChainHint};
use crate::tool::{Applied, Call, Effect, Overlay, Progress, Settled, Tool, ToolSpec, Traits};
use crate::undo::{Reversal, StepState, UndoReport, UndoStep, Undoer, Undoing};
use crate::{Code, Error, Result};

/// The name under which a step is journalled. No caller can call it.
const UNDO: &str = "undo";

/// A change, with the result of checking whether it can be undone and the keys to lock for that.
struct CheckedStep {
    request: Request,
    step: UndoStep,
    keys: Vec<String>,
}

impl Gate {
    /// Says what [`Gate::undo`] would do, and changes nothing.
    pub async fn check_undo(&self, id: &str) -> Result<UndoReport> {
        Ok(report(id, self.check_steps(id, &Undoing::default()).await?))
    }

    /// Takes back a call's change, or all of a chain's. If any step conflicts, nothing is changed.
    pub async fn undo(&self, id: &str, by: &str) -> Result<UndoReport> {
        self.undo_chosen(id, by, Undoing::default()).await
    }

    /// As [`Gate::undo`], for only some of the changes.
    pub async fn undo_chosen(&self, id: &str, by: &str, choice: Undoing) -> Result<UndoReport> {
        let (gate, id, by) = (self.clone(), id.to_owned(), by.to_owned());
        self.run_to_the_end(async move { gate.undo_steps(&id, &by, &choice).await }).await
    }

    async fn undo_steps(&self, id: &str, by: &str, choice: &Undoing) -> Result<UndoReport> {
        let keys_of = |steps: &[CheckedStep]| steps.iter().flat_map(|step| step.keys.clone()).collect::<Vec<_>>();
        let mut keys = keys_of(&self.check_steps(id, choice).await?);
        let (_locked, mut steps) = loop {
            let locked = self.locks.acquire(keys.clone()).await;
            let steps = self.check_steps(id, choice).await?;
            let missing: Vec<_> = keys_of(&steps).into_iter().filter(|key| !keys.contains(key)).collect();
            if missing.is_empty() {
                break (locked, steps);
            }
            keys.extend(missing);
        };
        if choice.skip_conflicts || steps.iter().all(|checked| checked.step.state != StepState::Conflict) {
            for CheckedStep { request, step, .. } in
                steps.iter_mut().filter(|checked| checked.step.state == StepState::Ready)
            {
                match self.undo_step(id, request.clone(), by).await {
                    Ok(()) => step.state = StepState::Undone,
                    Err(error) => {
                        step.state = StepState::Failed;
                        step.message = Some(error.to_string());
                        break;
                    }
                }
            }
        }
        Ok(report(id, steps))
    }

    async fn check_steps(&self, id: &str, choice: &Undoing) -> Result<Vec<CheckedStep>> {
        Ok(self.simulate_undo(id, choice).await?.0)
    }

    /// What the targets would hold without a chain's changes, as far as those can be undone.
    pub(super) async fn overlay_without(&self, chain_id: &str) -> Result<Overlay> {
        Ok(self.simulate_undo(chain_id, &Undoing::default()).await?.1)
    }

    async fn simulate_undo(&self, id: &str, choice: &Undoing) -> Result<(Vec<CheckedStep>, Overlay)> {
        self.services.db.flush().await;
        let wanted = id.trim().to_owned();
        let changes = self.services.db.read(move |db| store::changes_of(db, &wanted)).await?;
        let (mut overlay, mut steps) = (Overlay::default(), Vec::new());
        for (request, is_undone) in changes {
            let mut keys = vec![format!("request:{}", request.id)];
            let call = Call { overlay: overlay.clone(), ..self.owners_call_for(&request) };
            let reversal = if is_undone { Ok(None) } else { self.reversal(&request, &call).await };
            let is_skipped = choice.skip_conflicts && matches!(reversal, Ok(Some(Reversal::Conflict { .. })) | Err(_));
            let is_unseen =
                !is_skipped && choice.previewed.as_ref().is_some_and(|calls| !calls.contains(&request.call_id));
            let (state, message, preview) = match reversal {
                Ok(None) if is_undone => (StepState::AlreadyUndone, None, None),
                Ok(None) => (StepState::Irreversible, Some(why_irreversible(&request).to_owned()), None),
                Ok(Some(Reversal::Ready(_) | Reversal::Conflict { .. })) | Err(_) if is_unseen => {
                    (StepState::NotPreviewed, Some("This was not in the preview, so it stays.".to_owned()), None)
                }
                Ok(Some(Reversal::Ready(plan))) => {
                    overlay.add(&plan.leaves);
                    keys.extend(plan.target_keys());
                    (StepState::Ready, None, Some(plan.preview))
                }
                Ok(Some(Reversal::Conflict { message, preview })) => {
                    (StepState::Conflict, Some(message), Some(preview))
                }
                Ok(Some(Reversal::Lasting { message })) => (StepState::Irreversible, Some(message), None),
                Err(error) => (StepState::Conflict, Some(error.to_string()), None),
            };
            let step = UndoStep {
                call_id: request.call_id.clone(),
                tool: request.tool.clone(),
                title: request.stored.plan.preview.headline(),
                state,
                message,
                preview,
                original: (state == StepState::Conflict).then(|| request.stored.plan.preview.clone()),
            };
            steps.push(CheckedStep { request, step, keys });
        }
        Ok((steps, overlay))
    }

    /// Plans how to undo a request's change. Returns `None` if its tool left nothing to undo it with.
    async fn reversal(&self, request: &Request, call: &Call) -> Result<Option<Reversal>> {
        let Some(undo) = &request.undo else { return Ok(None) };
        let reversal = self.run_tool_code(self.undoer(&request.server)?.plan(undo, call)).await??;
        if let Reversal::Ready(plan) = &reversal {
            self.ensure_unblocked(plan).await?;
        }
        Ok(Some(reversal))
    }

    /// Undoes one change as a journalled call. The steps of one undo share a chain, even when it is resumed.
    async fn undo_step(&self, id: &str, original: Request, by: &str) -> Result<()> {
        let origin = Origin::new(Caller::owner(), ChainHint::Conversation(format!("{UNDO} {id}")));
        let subject =
            Subject { kind: CallKind::Undo, server: original.server.clone(), name: UNDO.into(), effect: Effect::Write };
        let arguments = json!({"change": original.stored.plan.preview.headline(), "callId": original.call_id});
        let undone = Event::Call { id: original.call_id.clone(), chain_id: original.chain_id.clone() };
        let (gate, by, given) = (self.clone(), by.to_owned(), arguments.clone());
        let work = async move |_, call: Call| {
            let plan = match gate.reversal(&original, &call).await? {
                Some(Reversal::Ready(plan)) => plan,
                Some(Reversal::Conflict { message, .. } | Reversal::Lasting { message }) => {
                    return Err(Error::conflict(message));
                }
                None => return Err(Error::conflict(why_irreversible(&original))),
            };
            let tool = gate.undo_tool(&original.server)?;
            let request = gate.new_request(&call, &tool, given, plan);
            gate.apply_for_owner(&tool, request, Authority::Undo { request_id: original.id }, &by).await
        };
        let answer = self.journalled(origin, subject, arguments, work).await;
        self.services.events.emit(undone);
        match answer.result {
            Err(error) if error.code == Code::Internal => {
                Err(self.journal.call(&answer.call_id).await?.error.unwrap_or(error))
            }
            result => result.map(drop),
        }
    }

    fn owners_call_for(&self, request: &Request) -> Call {
        let caller = Caller::owner();
        Call { grant: self.grant(&caller).unwrap_or_default(), caller, ..self.call_for(request, Progress::default()) }
    }

    fn undoer(&self, server: &str) -> Result<Arc<dyn Undoer>> {
        let server = self.catalog.server(server)?.server.undoer();
        Ok(Arc::new(WithExports { exports: self.services.exports.clone(), server }))
    }

    /// Wraps a server's undoer as a tool, so that a step is applied and settled like any other change.
    pub(super) fn undo_tool(&self, server: &str) -> Result<Arc<ListedTool>> {
        let spec = ToolSpec {
            name: UNDO.into(),
            title: "Undo".into(),
            description: String::new(),
            input_schema: serde_json::Map::new(),
            traits: Traits { undoable: false, ..Traits::WRITE },
        };
        Ok(ListedTool::new(server, Arc::new(UndoTool { spec, undoer: self.undoer(server)? })))
    }
}

fn report(id: &str, steps: Vec<CheckedStep>) -> UndoReport {
    UndoReport { id: id.to_owned(), steps: steps.into_iter().map(|checked| checked.step).collect() }
}

fn why_irreversible(request: &Request) -> &'static str {
    match request.state() {
        State::Unknown => "It is not known whether this took effect.",
        _ if matches!(request.authority(), Authority::Undo { .. }) => "An undo cannot be undone.",
        _ => "Salver cannot take this back.",
    }
}

struct UndoTool {
    spec: ToolSpec,
    undoer: Arc<dyn Undoer>,
}

#[async_trait]
impl Tool for UndoTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn apply(&self, change: &Value, call: &Call) -> Result<Applied> {
        Ok(self.undoer.apply(change, call).await?.output.into())
    }

    async fn settle(&self, change: &Value, call: &Call) -> Result<Settled> {
        Ok(match self.undoer.settle(change, call).await? {
            Settled::Applied(applied) => Settled::Applied(applied.output.into()),
            other => other,
        })
    }
}
