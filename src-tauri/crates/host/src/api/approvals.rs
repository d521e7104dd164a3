//! The inbox, and the owner's decisions.

use std::collections::BTreeMap;

use salver_api::{Routes, endpoints};
use salver_core::approvals::{Approval, Shelf};
use salver_core::gate::BatchItem;
use salver_core::tool::Evidence;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;

#[derive(Serialize, Deserialize, TS)]
#[ts(rename = "ApprovalsWanted", optional_fields)]
pub struct Listing {
    pub shelf: Option<Shelf>,
    /// From 1.
    pub page: Option<u32>,
}

#[derive(Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Denial {
    pub reason: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Resolution {
    pub happened: bool,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Batch {
    pub ids: Vec<String>,
}

endpoints! {
    ListApprovals = GET "/approvals" query(Listing) -> Vec<Approval>;
    GetApproval = GET "/approvals/{id}" (id: String) -> Approval;
    /// Answers when the request has ended. Its state says how: `applied`, or perhaps `stale`.
    Approve = POST "/approvals/{id}/approve" (id: String) -> Approval;
    ApproveBatch = POST "/approvals/approve" body(Batch) -> Vec<BatchItem>;
    Deny = POST "/approvals/{id}/deny" (id: String) body(Denial) -> Approval;
    /// Takes new values by argument, and answers with the request planned again and still pending.
    EditApproval = POST "/approvals/{id}/edit" (id: String) body(BTreeMap<String, String>) -> Approval;
    /// Answers with the fresh request.
    RefreshApproval = POST "/approvals/{id}/refresh" (id: String) -> Approval;
    /// What the tool finds when it looks for an unknown outcome. Null if it has nowhere to look.
    LookIntoApproval = GET "/approvals/{id}/evidence" (id: String) -> Option<Evidence>;
    ResolveApproval = POST "/approvals/{id}/resolve" (id: String) body(Resolution) -> Approval;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app.gate)
        .serve(async |gate, ListApprovals { query }| {
            gate.inbox.list(query.shelf.unwrap_or_default(), query.page.unwrap_or(1)).await
        })
        .serve(async |gate, GetApproval { id }| gate.inbox.get(&id).await)
        .serve_signed(async |gate, owner, Approve { id }| gate.approve(&id, &owner.signature()).await)
        .serve_signed(async |gate, owner, ApproveBatch { body }| {
            Ok(gate.approve_batch(&body.ids, &owner.signature()).await)
        })
        .serve_signed(async |gate, owner, Deny { id, body }| gate.deny(&id, &owner.signature(), body.reason).await)
        .serve(async |gate, EditApproval { id, body }| gate.amend(&id, body).await)
        .serve(async |gate, LookIntoApproval { id }| gate.look_into(&id).await)
        .serve(async |gate, RefreshApproval { id }| gate.refresh(&id).await)
        .serve_signed(async |gate, owner, ResolveApproval { id, body }| {
            gate.resolve(&id, &owner.signature(), body.happened).await
        })
        .finish()
}
