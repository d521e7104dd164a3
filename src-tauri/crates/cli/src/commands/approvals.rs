//! `approvals list`, `show`, `edit`, `approve`, `deny`, `refresh` and `resolve`.

use std::collections::BTreeMap;

use salver_core::approvals::{Approval, Shelf, State};
use salver_core::tool::Fact;
use salver_core::{Error, Result};
use salver_host::api::approvals::{
    Approve, Denial, Deny, EditApproval, GetApproval, ListApprovals, Listing, RefreshApproval, Resolution,
    ResolveApproval,
};
use salver_web::api::AllowHost;

use super::tools::readable;
use crate::Context;
use crate::preview::{self, field, warning};
use crate::print::{self, local_time, one_line};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the pending requests
    List {
        /// Also list those that are being applied, or whose outcome is unknown
        #[arg(long, conflicts_with = "decided")]
        open: bool,
        /// List the latest decided ones instead
        #[arg(long)]
        decided: bool,
    },
    /// Show what a request will do
    Show { id: String },
    /// Approve a request, and wait until it is applied
    Approve {
        id: String,
        /// For a fetch: from now on, fetch from its host without asking
        #[arg(long)]
        always_allow_host: bool,
    },
    /// Correct a pending request, such as a mail's body or a refund's reason. It stays pending
    Edit {
        id: String,
        #[arg(value_name = "NAME=TEXT", required = true, value_parser = |text: &str| text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write it as NAME=TEXT"))]
        edits: Vec<(String, String)>,
    },
    /// Deny a request
    Deny {
        id: String,
        /// Passed on to the caller
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Make a fresh preview of a stale, expired or failed request
    Refresh { id: String },
    /// Say whether a change with an unknown outcome took effect
    Resolve {
        id: String,
        #[arg(long, value_name = "yes|no", action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
        happened: bool,
    },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        let api = context.api()?;
        match self {
            Self::List { open, decided } => {
                let shelf = match (open, decided) {
                    (true, _) => Shelf::Open,
                    (_, true) => Shelf::Decided,
                    _ => Shelf::Pending,
                };
                context.show(
                    &api.call(ListApprovals { query: Listing { shelf: Some(shelf), page: None } })?,
                    |list: &Vec<_>| table(list),
                )
            }
            Self::Show { id } => context.show(&api.call(GetApproval { id })?, card),
            Self::Approve { id, always_allow_host } => {
                if always_allow_host {
                    let host = host_of(api.call(GetApproval { id: id.clone() })?)?;
                    api.call(AllowHost { host })?;
                }
                let spinner = print::spinner("Applying");
                let approval = api.call(Approve { id })?;
                drop(spinner);
                context.show(&approval, card)?;
                ensure_applied(approval)
            }
            Self::Deny { id, reason } => context.show(&api.call(Deny { id, body: Denial { reason } })?, card),
            Self::Edit { id, edits } => {
                context.show(&api.call(EditApproval { id, body: BTreeMap::from_iter(edits) })?, card)
            }
            Self::Refresh { id } => context.show(&api.call(RefreshApproval { id })?, card),
            Self::Resolve { id, happened } => {
                context.show(&api.call(ResolveApproval { id, body: Resolution { happened } })?, card)
            }
        }
    }
}

fn host_of(Approval { id, state, facts, .. }: Approval) -> Result<String> {
    let host = facts.into_iter().find_map(|fact| if let Fact::Host { host } = fact { Some(host) } else { None });
    match host {
        Some(host) if state == State::Pending => Ok(host),
        _ => Err(Error::invalid(format!("{id} is not a pending fetch."))),
    }
}

fn ensure_applied(Approval { id, state, error, reason, .. }: Approval) -> Result<()> {
    let next = match state {
        State::Applied => return Ok(()),
        State::Stale | State::Expired | State::Failed => {
            format!(" `salver approvals refresh {id}` makes a fresh preview.")
        }
        State::Unknown => format!(" Check, then run `salver approvals resolve {id} --happened yes` or `no`."),
        _ => String::new(),
    };
    let why = match reason {
        Some(what) if state == State::Stale => format!(" {}", one_line(&what)),
        _ => String::new(),
    };
    let outcome = if state == State::Unknown { "may or may not have been applied" } else { "was not applied" };
    let message = format!("{id} {outcome}: it is {state}.{why}{next}");
    Err(error.map_or_else(|| Error::conflict(&message), |error| Error::new(error.code, &message)))
}

fn table(approvals: &[Approval]) -> String {
    let row = |a: &Approval| {
        let warning = match a.grounds.doubt {
            _ if a.state != State::Pending || a.batchable => "",
            Some(_) => " (someone else may be asking)",
            None => " (may be a duplicate)",
        };
        [
            a.id.clone(),
            a.state.to_string(),
            local_time(a.created_at),
            a.caller.name.clone(),
            a.preview.headline() + warning,
        ]
    };
    print::table(["ID", "STATE", "ASKED", "BY", "WHAT"], approvals.iter().map(row), "Nothing here.")
}

fn card(approval: &Approval) -> String {
    let mut lines = vec![format!("{} ({})", one_line(&approval.preview.headline()), approval.state)];
    lines.extend(preview::lines(&approval.preview));
    lines.extend(approval.asks_because.as_deref().map(warning));
    lines.extend(preview::grounds(&approval.grounds));
    lines.extend(approval.overlaps.iter().map(|other| {
        warning(&format!(
            "Another request on {} is {}: {}, from {}.",
            other.target, other.state, other.id, other.caller_name
        ))
    }));
    if approval.caller_unaware {
        lines.push(warning(
            "Salver stopped before telling the caller that this is waiting. It may think that it failed.",
        ));
    }
    lines.push(field("Asked by", &format!("{}, {}", approval.caller.name, local_time(approval.created_at))));
    lines.push(field("Can be undone", if approval.undoable { "yes" } else { "no" }));
    lines.push(field("Request", &approval.id));
    lines.extend(approval.decided_by.as_ref().map(|by| field("Decided by", by)));
    lines.extend(approval.output.as_ref().map(|output| field("Result", &readable(output))));
    lines.extend(approval.error.as_ref().map(|error| field("Outcome", &error.to_string())));
    lines.join("\n")
}
