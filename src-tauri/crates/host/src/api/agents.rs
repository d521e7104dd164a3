//! Agents' files and their history.

use salver_agents::file::Report;
use salver_agents::{AgentDetail, AgentView, Draft, Drafts, Revision, Template};
use salver_api::{Routes, endpoints};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::tools::Switch;
use crate::App;

#[derive(Deserialize, TS)]
pub struct NewAgent {
    id: String,
    template: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct AgentDraft {
    pub text: String,
}

/// Refused as `stale` unless the file is still at the version that this is based on.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentSave {
    text: String,
    based_on: String,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentRestore {
    revision: String,
    based_on: String,
}

#[derive(Deserialize, TS)]
pub struct AgentName {
    id: String,
}

/// Without `edit`, the draft is discarded.
#[derive(Deserialize, TS)]
pub struct AgentEditing {
    edit: Option<Draft>,
}

endpoints! {
    ListAgents = GET "/agents" -> Vec<AgentView>;
    CreateAgent = POST "/agents" body(NewAgent) -> AgentDetail;
    /// It takes an id that the agent had before, too.
    GetAgent = GET "/agents/{id}" (id: String) -> AgentDetail;
    SaveAgent = PUT "/agents/{id}" (id: String) body(AgentSave) -> AgentDetail;
    /// For an agent whose file is gone, and of which a draft is left.
    SaveAgentAnew = POST "/agents/{id}/file" (id: String) body(AgentDraft) -> AgentDetail;
    RenameAgent = PUT "/agents/{id}/name" (id: String) body(AgentName) -> AgentDetail;
    CheckAgentEdit = POST "/agents/{id}/checks" (id: String) body(AgentDraft) -> Report;
    ListAgentEdits = GET "/agent-edits" -> Drafts;
    KeepAgentEdit = PUT "/agent-edits/{id}" (id: String) body(AgentEditing) -> Drafts;
    DeleteAgent = DELETE "/agents/{id}" (id: String) -> ();
    SwitchAgent = PUT "/agents/{id}/switch" (id: String) body(Switch) -> ();
    ListRevisions = GET "/agents/{id}/history" (id: String) -> Vec<Revision>;
    RestoreRevision = POST "/agents/{id}/history" (id: String) body(AgentRestore) -> AgentDetail;
    CheckAgent = POST "/agent-checks" body(AgentDraft) -> Report;
    ListAgentTemplates = GET "/agent-templates" -> Vec<Template>;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app.agents)
        .serve(async |agents, ListAgents {}| agents.list().await)
        .serve(async |agents, CreateAgent { body }| {
            agents.detail(&agents.create(&body.id, &body.template).await?).await
        })
        .serve(async |agents, GetAgent { id }| agents.detail_for_editor(&id).await)
        .serve(async |agents, SaveAgent { id, body }| {
            agents.detail(&agents.save(&id, &body.text, &body.based_on).await?).await
        })
        .serve(async |agents, SaveAgentAnew { id, body }| {
            agents.detail(&agents.save_anew(&id, &body.text).await?).await
        })
        .serve(async |agents, RenameAgent { id, body }| agents.detail(&agents.rename(&id, &body.id).await?).await)
        .serve(async |agents, CheckAgentEdit { id, body }| Ok(agents.check_edit(&id, &body.text)))
        .serve(async |agents, ListAgentEdits {}| agents.drafts().await)
        .serve(async |agents, KeepAgentEdit { id, body }| agents.keep_draft(&id, body.edit).await)
        .serve(async |agents, DeleteAgent { id }| agents.delete(&id).await)
        .serve(async |agents, SwitchAgent { id, body }| agents.switch(&id, body.on).await)
        .serve(async |agents, ListRevisions { id }| agents.history(&id).await)
        .serve(async |agents, RestoreRevision { id, body }| {
            agents.detail(&agents.restore(&id, &body.revision, &body.based_on).await?).await
        })
        .serve(async |agents, CheckAgent { body }| Ok(agents.check(&body.text)))
        .serve(async |agents, ListAgentTemplates {}| Ok(agents.templates()))
        .finish()
}
