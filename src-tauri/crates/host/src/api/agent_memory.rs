//! What carries an agent's work from one run to the next: its notepad and its follow-ups.

use salver_agents::{FollowUpView, NotepadEdit, NotepadView};
use salver_api::{Routes, endpoints};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::tools::Switch;
use crate::App;

/// Refused as `stale` unless the notepad still has the text that this is based on.
#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NotepadRevert {
    pub based_on: String,
}

endpoints! {
    GetNotepad = GET "/agents/{id}/notepad" (id: String) -> NotepadView;
    EditNotepad = PUT "/agents/{id}/notepad" (id: String) body(NotepadEdit) -> NotepadView;
    /// Exchanges the text with the previous one.
    RevertNotepad = POST "/agents/{id}/notepad/revert" (id: String) body(NotepadRevert) -> NotepadView;
    GetFollowUp = GET "/agents/{id}/follow-up" (id: String) -> FollowUpView;
    SwitchFollowUp = PUT "/agents/{id}/follow-up" (id: String) body(Switch) -> ();
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app.agents)
        .serve(async |agents, GetNotepad { id }| agents.notepad(&id).await)
        .serve(async |agents, EditNotepad { id, body }| agents.edit_notepad(&id, body).await)
        .serve(async |agents, RevertNotepad { id, body }| agents.revert_notepad(&id, body.based_on).await)
        .serve(async |agents, GetFollowUp { id }| agents.follow_up_view(&id).await)
        .serve(async |agents, SwitchFollowUp { id, body }| agents.switch_follow_up(&id, body.on).await)
        .finish()
}
