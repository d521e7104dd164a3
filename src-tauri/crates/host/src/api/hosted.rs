//! Hosted MCP servers and imported APIs.

use salver_api::{Routes, endpoints};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;
use crate::hosted::spec::Spec;
use crate::hosted::{ApiOutline, View};

#[derive(Serialize, Deserialize, TS)]
pub struct Acceptance {
    /// The `id` and the `version` of a held tool.
    pub id: String,
    pub version: String,
}

endpoints! {
    ListHosted = GET "/hosted" -> Vec<View>;
    AddHosted = POST "/hosted/{id}" (id: String) body(Spec) -> View;
    ChangeHosted = PUT "/hosted/{id}" (id: String) body(Spec) -> View;
    RemoveHosted = DELETE "/hosted/{id}" (id: String) -> ();
    /// Fails unless a new server can have this id.
    CheckHostedId = GET "/hosted/{id}/free" (id: String) -> ();
    GetHostedLog = GET "/hosted/{id}/log" (id: String) -> Vec<String>;
    RestartHosted = POST "/hosted/{id}/restart" (id: String) -> View;
    AcceptHeldTool = POST "/hosted/{id}/accept" (id: String) body(Acceptance) -> View;
    OutlineApi = POST "/openapi-outline" body(Spec) -> ApiOutline;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app.hosted)
        .serve(async |hosted, ListHosted {}| Ok(hosted.list()))
        .serve(async |hosted, AddHosted { id, body }| hosted.save(&id, body, true).await)
        .serve(async |hosted, ChangeHosted { id, body }| hosted.save(&id, body, false).await)
        .serve(async |hosted, RemoveHosted { id }| hosted.remove(&id).await)
        .serve(async |hosted, CheckHostedId { id }| hosted.ensure_free(&id))
        .serve(async |hosted, GetHostedLog { id }| hosted.log(&id))
        .serve(async |hosted, RestartHosted { id }| hosted.restart(&id).await)
        .serve(async |hosted, AcceptHeldTool { id, body }| hosted.accept(&id, &body.id, &body.version).await)
        .serve(async |hosted, OutlineApi { body }| hosted.outline(&body).await)
        .finish()
}
