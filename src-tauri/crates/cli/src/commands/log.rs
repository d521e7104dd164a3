//! `log`: the journal.

use std::collections::HashMap;

use salver_api::ApiClient;
use salver_core::db::variant_name;
use salver_core::events::{Event, Numbered};
use salver_core::journal::{CallDetail, CallStatus, CallSummary, Filter};
use salver_core::{Code, Error, Result};
use salver_host::api::activity::{GetCall, ListCalls};
use salver_host::api::events::{FollowEvents, Resume};

use super::tools::readable;
use crate::{Context, print};

#[derive(clap::Args)]
pub struct Log {
    /// One call to show whole, with its arguments and result
    #[arg(conflicts_with_all = ["search", "follow", "chain"])]
    id: Option<String>,
    /// Only calls with all of these words in their name, arguments or result
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only the calls of this chain
    #[arg(long, value_name = "ID")]
    chain: Option<String>,
    /// How many calls to show
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: u32,
    /// Keep printing calls as they end, oldest first; with --json, one object a line
    #[arg(long)]
    follow: bool,
}

impl Log {
    pub fn run(self, context: &Context) -> Result<()> {
        let api = context.api()?;
        if let Some(id) = self.id {
            return context.show(&api.call(GetCall { id })?, whole);
        }
        let filter = Filter { search: self.search, chain_id: self.chain, ..Filter::default() };
        if self.follow {
            return follow(context, &api, &filter, self.limit);
        }
        context.show(&latest(&api, &filter, self.limit)?, |calls| {
            let header = ["TIME", "CALL", "CHAIN", "CALLER", "TOOL", "STATUS", "ARGUMENTS"];
            print::table(header, calls.iter().map(row), "No calls found.")
        })
    }
}

fn latest(api: &ApiClient, filter: &Filter, limit: u32) -> Result<Vec<CallSummary>> {
    let mut calls: Vec<CallSummary> = Vec::new();
    while calls.len() < limit as usize {
        let (before, left) = (calls.last().map(|call| call.seq), limit - calls.len() as u32);
        let page = api.call(ListCalls { query: Filter { before, limit: Some(left), ..filter.clone() } })?;
        if page.is_empty() {
            break;
        }
        calls.extend(page);
    }
    Ok(calls)
}

/// Prints a call when it ends, and again when its request moves on.
fn follow(context: &Context, api: &ApiClient, filter: &Filter, limit: u32) -> Result<()> {
    let mut printed: HashMap<String, CallStatus> = HashMap::new();
    for Numbered { event, .. } in api.follow(FollowEvents { query: Resume::default() })? {
        let calls = match event {
            Event::Reset => latest(api, filter, limit)?,
            Event::Call { id, chain_id } if filter.chain_id.as_ref().is_none_or(|wanted| *wanted == chain_id) => {
                // A call's id is part of its searchable text, so this asks whether that one call matches.
                let search = Some(format!("{id} {}", filter.search.as_deref().unwrap_or_default()));
                let found = api.call(ListCalls { query: Filter { search, ..Filter::default() } })?;
                found.into_iter().filter(|call| call.id == id).collect()
            }
            _ => continue,
        };
        for call in calls.into_iter().rev().filter(|call| call.status != CallStatus::Running) {
            if printed.insert(call.id.clone(), call.status) != Some(call.status) {
                context.show(&call, |call| row(call).join("  "))?;
            }
        }
    }
    Err(Error::new(Code::Unavailable, "Salver has stopped."))
}

fn row(call: &CallSummary) -> [String; 7] {
    let CallSummary { id, chain_id, caller, tool, gist, .. } = call.clone();
    [print::local_time(call.started_at), id, chain_id, caller.name, tool, variant_name(call.status), gist]
}

fn whole(call: &CallDetail) -> String {
    let mut lines = vec![row(&call.summary)[..6].join("  "), format!("Arguments: {}", call.arguments)];
    lines.extend(call.summary.rule.as_ref().map(|rule| format!("Rule {}: {}", rule.id, rule.words)));
    lines.extend(call.told.as_ref().map(|told| format!("Answered at the time: {}", variant_name(told.code))));
    lines.extend(call.output.as_ref().map(|output| format!("Result: {}", readable(output))));
    lines.extend(call.error.as_ref().map(|error| format!("Error: {}: {error}", variant_name(error.code))));
    lines.join("\n")
}
