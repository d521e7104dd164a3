//! The journal: chains, calls, and a spreadsheet of them.

use axum::extract::{Path, Query, State};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use salver_core::clock::rfc3339;
use salver_core::db::variant_name;
use salver_core::journal::{CallDetail, CallSummary, ChainPage, ChainSummary, Filter};
use salver_core::{files, spreadsheet};

use super::reply::download;
use super::{Failure, Reply};
use crate::App;

const CSV_HEADER: [&str; 12] = [
    "Time (UTC)",
    "Caller",
    "Server",
    "Tool",
    "Status",
    "Milliseconds",
    "Arguments",
    "Result",
    "Call",
    "Chain",
    "Approval",
    "Rule",
];

/// Excel's limit is 32,767.
const LONGEST_CELL: usize = 32_000;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/chains", get(chains))
        .route("/chains/{id}", get(chain))
        .route("/calls", get(calls))
        .route("/calls.csv", get(csv))
        .route("/calls/{id}", get(call))
}

async fn chains(State(app): State<App>, Query(filter): Query<Filter>) -> Reply<ChainPage> {
    Ok(Json(app.gate.journal.chains(filter).await?))
}

async fn chain(State(app): State<App>, Path(id): Path<String>) -> Reply<ChainSummary> {
    Ok(Json(app.gate.journal.chain(&id).await?))
}

async fn calls(State(app): State<App>, Query(filter): Query<Filter>) -> Reply<Vec<CallSummary>> {
    Ok(Json(app.gate.journal.calls(filter).await?))
}

async fn call(State(app): State<App>, Path(id): Path<String>) -> Reply<CallDetail> {
    Ok(Json(app.gate.journal.call(&id).await?))
}

/// Every call that matches the filter, whatever its `limit`.
async fn csv(State(app): State<App>, Query(mut filter): Query<Filter>) -> Result<Response, Failure> {
    let mut rows = Vec::new();
    filter.limit = Some(u32::MAX);
    loop {
        let page = app.gate.journal.call_details(filter.clone()).await?;
        let Some(last) = page.last() else { break };
        filter.before = Some(last.summary.seq);
        rows.extend(page.into_iter().map(csv_row));
    }
    Ok(download("text/csv; charset=utf-8", files::blocking(|| spreadsheet::csv(&CSV_HEADER, rows)).await?))
}

fn csv_row(CallDetail { summary: call, arguments, output, error, .. }: CallDetail) -> [String; 12] {
    let result = output.map(|output| output.to_text()).or(error.map(|error| error.to_string())).unwrap_or_default();
    let cut = |text: String| match text.char_indices().nth(LONGEST_CELL) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    };
    [
        rfc3339(call.started_at),
        call.caller.name,
        call.server,
        call.tool,
        variant_name(call.status),
        call.duration_ms.map(|ms| format!("{ms:.1}")).unwrap_or_default(),
        cut(arguments.to_string()),
        cut(result),
        call.id,
        call.chain_id,
        call.approval_id.unwrap_or_default(),
        call.rule.map(|rule| rule.words).unwrap_or_default(),
    ]
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Filter>().add::<ChainPage>().add::<CallDetail>();
}
