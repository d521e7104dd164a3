//! The tool through which a caller learns what came of a call that was answered "pending".

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::error_for;
use super::hold::still_open;
use crate::approvals::{Request, State, store};
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::tool::{Call, Output, Query, Toolbox};
use crate::{Code, Error, Result, Services};

pub const STATUS_TOOL: &str = "Salver_getApprovalStatus";

/// Tells what came of an earlier call that was answered pending_approval or in_progress. Use it instead of repeating
/// that call, when the user asks about it or says that they have decided. It changes nothing and cannot approve: only
/// the owner can, who is the person that runs the Salver app, in its Inbox. The status is pending, applying, applied
/// (with the call's result), denied (with the owner's reason), failed, expired, withdrawn, stale (its target changed:
/// read that again before you ask anew) or unknown (it may have happened: do not repeat it). The result is
/// from when the call was applied: if the answer has `since`, that has ended, because it was cancelled, closed or undone.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetApprovalStatus {
    /// The approvalId from that answer, such as apr_7k2m9x4qtb3c.
    approval_id: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    approval_id: String,
    tool: String,
    status: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<Code>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

pub(super) fn new(services: Services) -> Arc<ListedTool> {
    ListedTool::new("salver", Toolbox::new(Arc::new(services)).query::<GetApprovalStatus>().finish().remove(0))
}

impl Query<Services> for GetApprovalStatus {
    const NAME: &str = STATUS_TOOL;
    const TITLE: &str = "Check an approval";

    async fn run(self, services: &Services, call: &Call) -> Result<Output> {
        let (caller, now) = (call.caller.clone(), call.clock.millis());
        let deliver = move |db: &rusqlite::Transaction| {
            let id = self.approval_id.trim();
            // Another caller's request is answered exactly as one that does not exist.
            let missing = || {
                Error::not_found(format!("You have no approval request {id}."))
                    .advise("Use the approvalId that you were given.")
            };
            let mut request =
                store::select(db, "id = ? AND caller_id = ?", (id, &caller.id))?.pop().ok_or_else(missing)?;
            while let Some(newer) = &request.superseded_by {
                request = store::get(db, newer)?;
            }
            request.record_told(now);
            store::update(db, &request)?;
            Ok(request)
        };
        report(services.db.write(deliver).await?, &call.caller)
    }
}

fn report(request: Request, caller: &Caller) -> Result<Output> {
    let status = request.state();
    let error = if status.is_open() { Some(still_open(&request)) } else { request.error };
    let error = error.map(|error| error_for(caller, error));
    // The result is embedded as it was written, so that 399.00 does not become 399.0.
    let embed = |text: String| RawValue::from_string(text.clone()).or_else(|_| serde_json::value::to_raw_value(&text));
    let mut output = Output::json(&Status {
        approval_id: request.id,
        tool: request.tool,
        status,
        result: request.output.as_ref().map(|output| embed(output.to_text())).transpose()?,
        reason: request.reason,
        code: error.as_ref().map(|error| error.code),
        message: error.map(|error| error.message),
    })?;
    let media = request.output.into_iter().flat_map(|output| output.content).filter(|part| part.as_text().is_none());
    output.content.extend(media);
    Ok(output)
}
