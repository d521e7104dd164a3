//! What a run is told of the agent's earlier calls, so that it repeats none.

use std::collections::BTreeSet;

use rusqlite::Connection;
use salver_core::Result;
use salver_core::approvals::{Approval, State};
use salver_core::caller::Caller;
use salver_core::clock::Millis;
use salver_core::db::variant_name;
use salver_core::gate::STATUS_TOOL;
use salver_core::text::clip;
use serde_json::{Value, json};

use super::as_data;
use crate::file::Agent;
use crate::store::states::Success;
use crate::store::{follow_ups, runs};
use crate::{Agents, Cause, Run, RunStatus};

/// The most calls that one section of the message lists.
const MOST_LISTED: usize = 100;
const LONGEST_ARGUMENT: usize = 200;

/// Requests by whose business they are.
#[derive(Default)]
struct Sorted {
    own: Vec<Approval>,
    left_to_follow_up: Vec<Approval>,
    followed_up: Vec<Approval>,
}

impl Agents {
    /// Describes what has become of the agent's calls since its last successful run started. So each run is told of them
    /// again, until one has succeeded. A follow-up has work of its own, and is told only of those that are still open.
    pub(super) async fn earlier_work(
        &self,
        agent: &Agent,
        run: &Run,
        last_success: Option<&Success>,
    ) -> Result<Option<String>> {
        let (caller, now, is_followed) = (Caller::agent(&run.agent_id), self.now(), agent.follow_up);
        let (since, success_chain) = match last_success {
            _ if run.cause == Cause::FollowUp => (Millis::MAX, ""),
            Some(success) => (success.started_at, &*success.chain_id),
            None => (0, ""),
        };
        let mut requests = self.gate.inbox.history_of(&caller, since, success_chain).await?;
        let in_story: Vec<_> = run.follows.iter().flat_map(|followed| &followed.outcomes).collect();
        requests.retain(|request| in_story.iter().all(|outcome| outcome.approval_id != request.id));
        let condition = format!(
            "agent_id = ? AND started_at BETWEEN ? AND ? AND chain_id != ? AND ended_at IS NOT NULL AND summary != ''
             AND status != 'succeeded' AND {} ORDER BY seq DESC LIMIT 1",
            runs::IS_REAL
        );
        let params = (run.agent_id.clone(), since, now, success_chain.to_owned());
        let mut unfinished = self.services.db.read(move |db| runs::select(db, &condition, params)).await?.pop();
        if agent.per_sender {
            let mut chains: BTreeSet<String> = requests.iter().map(source_chain).cloned().collect();
            chains.extend(unfinished.as_ref().map(|earlier| earlier.chain_id.clone()));
            let same = self.chains_of_same_sender(run, chains).await?;
            requests.retain(|request| same.contains(source_chain(request)));
            unfinished = unfinished.filter(|earlier| same.contains(&earlier.chain_id));
        }

        // Arguments and last words may repeat outside text that those runs read, so this run counts as having read it.
        let chains = requests.iter().map(source_chain);
        for chain in chains.chain(unfinished.iter().map(|earlier| &earlier.chain_id)).collect::<BTreeSet<_>>() {
            self.gate.trust.pass_on((&caller, chain), (&run.caller(), &run.chain_id)).await?;
        }
        let agent_id = run.agent_id.clone();
        let sorted = match is_followed {
            true => self.services.db.read(move |db| sort(db, &agent_id, requests, now)).await?,
            false => Sorted { own: requests, ..Sorted::default() },
        };
        let mut sections = request_sections(&sorted.own);
        sections.extend(section(
            "These calls of yours have ended, and a follow-up run will act on that. Leave them to it.",
            &Vec::from_iter(&sorted.left_to_follow_up),
        ));
        sections.extend(section(
            "Follow-up runs have acted on these outcomes, or made these changes. Do not do that work again.",
            &Vec::from_iter(&sorted.followed_up),
        ));
        if let Some(earlier) = unfinished {
            let status = variant_name(earlier.status);
            let words = as_data(&clip(&earlier.summary, 4000).into());
            sections.push(format!("An earlier run ended {status} and did not finish. Its last words were: {words}"));
        }
        Ok((!sections.is_empty()).then(|| sections.join("\n\n")))
    }
}

/// The chain of the run that made the call.
fn source_chain(request: &Approval) -> &String {
    request.grounds.rehearsal.as_ref().unwrap_or(&request.chain_id)
}

fn sort(db: &Connection, agent_id: &str, requests: Vec<Approval>, now: Millis) -> Result<Sorted> {
    let untold = follow_ups::owed(db, agent_id, now)?.untold;
    let mut sorted = Sorted::default();
    for request in requests {
        let is_untold = untold.iter().flat_map(|it| &it.outcomes).any(|outcome| outcome.approval_id == request.id);
        let responsible = match request.asked {
            true => follow_ups::run_told_of(db, &request.id, request.state)?,
            false => runs::select(db, "chain_id = ?", [&request.chain_id])?.pop(),
        };
        let is_dealt_with = responsible.is_some_and(|run| {
            // Past the limit on follow-ups, an outcome is marked with the run that asked, which was never told of it.
            let has_acted = !request.asked || run.chain_id != request.chain_id;
            has_acted && run.cause == Cause::FollowUp && run.status == RunStatus::Succeeded
        });
        if is_untold {
            sorted.left_to_follow_up.push(request);
        } else if is_dealt_with && request.state != State::Unknown {
            sorted.followed_up.push(request);
        } else {
            sorted.own.push(request);
        }
    }
    Ok(sorted)
}

/// Groups the requests by what the agent should do about them.
fn request_sections(requests: &[Approval]) -> Vec<String> {
    let (waiting, ended): (Vec<_>, Vec<_>) = requests.iter().partition(|request| request.state.is_open());
    let has_lapsed =
        |request: &&Approval| matches!(request.state, State::Stale | State::Expired | State::Failed | State::Withdrawn);
    let (lapsed, ended): (Vec<_>, Vec<_>) = ended.into_iter().partition(has_lapsed);
    let (decided, applied): (Vec<_>, Vec<_>) =
        ended.into_iter().partition(|request| request.asked || request.state == State::Unknown);
    let sections = [
        section(
            "These calls of yours are still pending. They happen if the owner approves, so do not repeat them.",
            &waiting,
        ),
        section(
            &format!(
                "These calls of yours have been decided. Do not repeat them. {STATUS_TOOL} gives a result in full."
            ),
            &decided,
        ),
        section(
            "These calls of yours did not happen. If one is still needed, read its target again and ask anew.",
            &lapsed,
        ),
        section(
            "Earlier runs that did not finish had already applied these changes, or the owner has from a rehearsal. Do not make them again.",
            &applied,
        ),
    ];
    sections.into_iter().flatten().collect()
}

/// `requests` come newest first, and are listed oldest first.
fn section(heading: &str, requests: &[&Approval]) -> Option<String> {
    let line = |request: &&Approval| {
        let arguments = shortened(&request.arguments, LONGEST_ARGUMENT);
        let mut line = json!({"tool": request.tool, "arguments": arguments, "status": request.state});
        if request.asked || request.state == State::Unknown {
            line["approvalId"] = request.id.as_str().into();
        }
        if !request.grounds.edits.is_empty() {
            line["editedByOwner"] = request.grounds.edits.keys().cloned().collect();
        }
        if let Some(reason) = &request.reason {
            line["reason"] = reason.as_str().into();
        }
        as_data(&line)
    };
    let mut lines: Vec<_> = requests.iter().take(MOST_LISTED).rev().map(line).collect();
    if requests.len() > MOST_LISTED {
        lines.push("There are older ones too. Look before you change anything.".into());
    }
    (!lines.is_empty()).then(|| format!("{heading}\n{}", lines.join("\n")))
}

/// Cuts each argument to this many characters.
pub(crate) fn shortened(arguments: &Value, longest: usize) -> Value {
    let short = |value: &Value| match value {
        Value::String(text) => clip(text, longest).into(),
        other if other.to_string().len() > longest => clip(&other.to_string(), longest).into(),
        other => other.clone(),
    };
    Value::Object(
        arguments.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), short(value))).collect(),
    )
}
