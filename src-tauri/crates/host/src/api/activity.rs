//! The journal: chains, calls, and a spreadsheet of them.

use salver_agents::ChainListing;
use salver_api::{Download, Routes, endpoints};
use salver_core::approvals::{Approval, State};
use salver_core::clock::rfc3339;
use salver_core::db::variant_name;
use salver_core::journal::{CallDetail, CallSummary, ChainSummary, Filter};
use salver_core::tool::Fact;
use salver_core::{Code, Result, files, spreadsheet};

use crate::App;

const CSV_HEADER: [&str; 15] = [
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
    "Approver",
    "Amount",
    "Currency",
];

/// Excel allows 32,767 characters in a cell.
const LONGEST_CELL: usize = 32_000;

endpoints! {
    ListChains = GET "/chains" query(Filter) -> ChainListing;
    GetChain = GET "/chains/{id}" (id: String) -> ChainSummary;
    ListCalls = GET "/calls" query(Filter) -> Vec<CallSummary>;
    /// Every call that matches the filter, whatever its `limit`.
    DownloadCalls = GET "/calls.csv" query(Filter) -> Download;
    GetCall = GET "/calls/{id}" (id: String) -> CallDetail;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(async |app, ListChains { query }| app.agents.chains(query).await)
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
        for call in page {
            let request = own_request(&app, &call.summary).await?;
            rows.push(csv_row(call, request));
        }
    }
    let bytes = files::blocking(|| spreadsheet::csv(&CSV_HEADER, rows)).await?;
    Ok(Download { media_type: "text/csv; charset=utf-8".into(), bytes })
}

/// A call that only repeated an earlier one has no request of its own, so that no amount is in the file twice.
async fn own_request(app: &App, call: &CallSummary) -> Result<Option<Approval>> {
    let Some(id) = &call.approval_id else { return Ok(None) };
    match app.gate.inbox.get(id).await {
        Ok(request) => Ok((request.call_id == call.id).then_some(request)),
        Err(error) if error.code == Code::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn csv_row(call: CallDetail, request: Option<Approval>) -> [String; 15] {
    let CallDetail { summary: call, arguments, output, error, .. } = call;
    let amount_of = |fact: &Fact| match fact {
        Fact::Amount { amount, currency } => Some((amount.to_string(), currency.clone().unwrap_or_default())),
        _ => None,
    };
    let (amount, currency) = request.iter().flat_map(|request| &request.facts).find_map(amount_of).unwrap_or_default();
    let approver = request.filter(|request| request.state != State::Denied).and_then(|request| request.decided_by);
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
        approver.unwrap_or_default(),
        amount,
        currency,
    ]
}
