//! The journal: chains, calls, and a spreadsheet of them.

use salver_api::{Download, Routes, endpoints};
use salver_core::clock::rfc3339;
use salver_core::db::variant_name;
use salver_core::journal::{CallDetail, CallSummary, ChainPage, ChainSummary, Filter};
use salver_core::{Result, files, spreadsheet};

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

/// Excel allows 32,767 characters in a cell.
const LONGEST_CELL: usize = 32_000;

endpoints! {
    ListChains = GET "/chains" query(Filter) -> ChainPage;
    GetChain = GET "/chains/{id}" (id: String) -> ChainSummary;
    ListCalls = GET "/calls" query(Filter) -> Vec<CallSummary>;
    /// Every call that matches the filter, whatever its `limit`.
    DownloadCalls = GET "/calls.csv" query(Filter) -> Download;
    GetCall = GET "/calls/{id}" (id: String) -> CallDetail;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(async |app, ListChains { query }| app.gate.journal.chains(query).await)
        .serve(async |app, GetChain { id }| app.gate.journal.chain(&id).await)
        .serve(async |app, ListCalls { query }| app.gate.journal.calls(query).await)
        .serve(csv)
        .serve(async |app, GetCall { id }| app.gate.journal.call(&id).await)
        .finish()
}

async fn csv(app: App, DownloadCalls { query: mut filter }: DownloadCalls) -> Result<Download> {
    let mut rows = Vec::new();
    filter.limit = Some(u32::MAX);
    loop {
        let page = app.gate.journal.call_details(filter.clone()).await?;
        let Some(last) = page.last() else { break };
        filter.before = Some(last.summary.seq);
        rows.extend(page.into_iter().map(csv_row));
    }
    let bytes = files::blocking(|| spreadsheet::csv(&CSV_HEADER, rows)).await?;
    Ok(Download { media_type: "text/csv; charset=utf-8".into(), bytes })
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
