//! Taking back a call or a chain.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use salver_api::{Owner, Routes, endpoints};
use salver_core::Result;
use salver_core::undo::{StepState, UndoReport, Undoing};

use crate::App;

/// The calls that `salver undo --dry-run` last showed, by the id that it was given. The host remembers them because the
/// real `salver undo` is a separate process, which cannot know what was shown.
#[derive(Clone, Default)]
pub(crate) struct Previews(Arc<Mutex<HashMap<String, Vec<String>>>>);

endpoints! {
    CheckUndo = GET "/undo/{id}" (id: String) -> UndoReport;
    /// A conflict is not a failure of the request: the report shows it.
    Undo = POST "/undo/{id}" (id: String) body(Undoing) -> UndoReport;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app).serve_signed(check).serve_signed(undo).finish()
}

async fn check(app: App, owner: Owner, CheckUndo { id }: CheckUndo) -> Result<UndoReport> {
    let report = app.gate.check_undo(&id).await?;
    if owner == Owner::CommandLine {
        let shown = report.steps.iter().filter(|step| matches!(step.state, StepState::Ready | StepState::Conflict));
        app.undo_previews.0.lock().insert(id, shown.map(|step| step.call_id.clone()).collect());
    }
    Ok(report)
}

async fn undo(app: App, owner: Owner, Undo { id, body }: Undo) -> Result<UndoReport> {
    let previewed = body.previewed.or_else(|| app.undo_previews.0.lock().get(&id).cloned());
    let report = app.gate.undo_chosen(&id, &owner.signature(), Undoing { previewed, ..body }).await?;
    if report.count(StepState::Conflict) + report.count(StepState::Failed) == 0 {
        app.undo_previews.0.lock().remove(&id);
    }
    Ok(report)
}
