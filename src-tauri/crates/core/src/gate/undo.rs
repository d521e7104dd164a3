//! Undoing a call or a chain: every step is checked first, then each is applied and journalled, newest first.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::route::target_keys;
use super::{Gate, Origin, Subject, stopping};
use crate::approvals::{Request, State, store};
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::events::Event;
use crate::exports::undo::WithExports;
use crate::journal::{CallKind, ChainHint};
use crate::tool::{Applied, Call, Effect, Output, Overlay, Progress, Settled, Tool, ToolSpec, Traits};
use crate::undo::{Reversal, StepState, UndoReport, UndoStep, Undoer};
use crate::{Code, Error, Result};

/// The name under which a step is journalled. No caller can call it.
const UNDO: &str = "undo";

/// A change, and how taking it back stands.
struct Checked {
    request: Request,
    step: UndoStep,
    keys: Vec<String>,
}

impl Gate {
    /// What [`Gate::undo`] would do. Changes nothing.
    pub async fn check_undo(&self, id: &str) -> Result<UndoReport> {
        Ok(report(id, self.check_steps(id, None).await?))
    }

    /// Takes back a call's change, or all of a chain's. If any step conflicts, nothing is changed.
    pub async fn undo(&self, id: &str, by: &str) -> Result<UndoReport> {
        self.undo_previewed(id, by, None).await
    }

    /// As [`Gate::undo`], but with `previewed`, only the changes of those calls.
    pub async fn undo_previewed(&self, id: &str, by: &str, previewed: Option<Vec<String>>) -> Result<UndoReport> {
        if self.stopping.is_cancelled() {
            return Err(stopping());
        }
        let (gate, id, by) = (self.clone(), id.to_owned(), by.to_owned());
        // In a task of its own, so that closing the window cannot stop it halfway.
        self.tasks.spawn(async move { gate.undo_steps(&id, &by, previewed.as_deref()).await }).await?
    }

    async fn undo_steps(&self, id: &str, by: &str, previewed: Option<&[String]>) -> Result<UndoReport> {
        let keys_of = |steps: &[Checked]| steps.iter().flat_map(|step| step.keys.clone()).collect::<Vec<_>>();
        let mut keys = keys_of(&self.check_steps(id, previewed).await?);
        let (_locked, mut steps) = loop {
            let locked = self.locks.acquire(keys.clone()).await;
            let steps = self.check_steps(id, previewed).await?;
            let missing: Vec<_> = keys_of(&steps).into_iter().filter(|key| !keys.contains(key)).collect();
            if missing.is_empty() {
                break (locked, steps);
            }
            keys.extend(missing);
        };
        if steps.iter().all(|checked| checked.step.state != StepState::Conflict) {
            for Checked { request, step, .. } in
                steps.iter_mut().filter(|checked| checked.step.state == StepState::Ready)
            {
                match self.undo_step(id, request.clone(), by).await {
                    Ok(()) => step.state = StepState::Undone,
                    Err(error) => {
                        (step.state, step.message) = (StepState::Failed, Some(error.to_string()));
                        break;
                    }
                }
            }
        }
        Ok(report(id, steps))
    }

    async fn check_steps(&self, id: &str, previewed: Option<&[String]>) -> Result<Vec<Checked>> {
        Ok(self.simulate_undo(id, previewed).await?.0)
    }

    /// The world as it would be without a chain's changes, as far as they can be taken back.
    pub(super) async fn world_without(&self, chain_id: &str) -> Result<Overlay> {
        Ok(self.simulate_undo(chain_id, None).await?.1)
    }

    async fn simulate_undo(&self, id: &str, previewed: Option<&[String]>) -> Result<(Vec<Checked>, Overlay)> {
        self.services.db.flush().await;
        let wanted = id.trim().to_owned();
        let changes = self.services.db.read(move |db| store::changes_of(db, &wanted)).await?;
        let (mut overlay, mut steps) = (Overlay::default(), Vec::new());
        for (request, is_undone) in changes {
            let mut step = UndoStep {
                call_id: request.call_id.clone(),
                tool: request.tool.clone(),
                title: request.stored.plan.preview.headline(),
                state: StepState::AlreadyUndone,
                message: None,
                preview: None,
            };
            let mut keys = vec![format!("request:{}", request.id)];
            let call = Call { overlay: overlay.clone(), ..self.owners_call_for(&request) };
            let reversal = if is_undone { Ok(None) } else { self.reversal(&request, &call).await };
            let is_unseen = previewed.is_some_and(|calls| !calls.contains(&request.call_id));
            match reversal {
                Ok(None) if is_undone => {}
                Ok(None) => (step.state, step.message) = (StepState::Irreversible, Some(why_not(&request).to_owned())),
                Ok(Some(Reversal::Ready(_) | Reversal::Conflict { .. })) | Err(_) if is_unseen => {
                    let message = "This was not in the preview, so it stays.";
                    (step.state, step.message) = (StepState::NotPreviewed, Some(message.to_owned()));
                }
                Ok(Some(Reversal::Ready(plan))) => {
                    overlay.add(&plan.leaves);
                    keys.extend(target_keys(&plan));
                    (step.state, step.preview) = (StepState::Ready, Some(plan.preview));
                }
                Ok(Some(Reversal::Conflict { message, preview })) => {
                    (step.state, step.message, step.preview) = (StepState::Conflict, Some(message), Some(preview));
                }
                Ok(Some(Reversal::Lasting { message })) => {
                    (step.state, step.message) = (StepState::Irreversible, Some(message));
                }
                Err(error) => (step.state, step.message) = (StepState::Conflict, Some(error.to_string())),
            }
            steps.push(Checked { request, step, keys });
        }
        Ok((steps, overlay))
    }

    /// `None` when there is nothing that could be taken back.
    async fn reversal(&self, request: &Request, call: &Call) -> Result<Option<Reversal>> {
        let Some(undo) = &request.undo else { return Ok(None) };
        let reversal = self.work(self.undoer(&request.server)?.plan(undo, call)).await??;
        if let Reversal::Ready(plan) = &reversal {
            self.ensure_unblocked(plan).await?;
        }
        Ok(Some(reversal))
    }

    /// One journalled call. The steps of one undo share a chain, even when it is resumed.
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
                None => return Err(Error::conflict(why_not(&original))),
            };
            let tool = gate.undo_tool(&original.server)?;
            let mut request = gate.new_request(&call, &tool, given, plan);
            (request.state, request.asked, request.undoes) = (State::Applying, false, Some(original.id));
            request.decide(&by, request.created_at);
            let request = gate.open_request(request).await?;
            gate.carry_out(&tool, request, Progress::default()).await.outcome().unwrap_or(Ok(Output::default()))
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

    /// A server's undoer in the shape of a tool, so that a step is applied and settled like any change.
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

fn report(id: &str, steps: Vec<Checked>) -> UndoReport {
    UndoReport { id: id.to_owned(), steps: steps.into_iter().map(|checked| checked.step).collect() }
}

fn why_not(request: &Request) -> &'static str {
    match request.state {
        State::Unknown => "It is not known whether this took effect.",
        _ if request.undoes.is_some() => "An undo cannot be undone.",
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
