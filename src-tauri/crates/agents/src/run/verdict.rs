//! Which ending a conversation gets, in words that the owner can act on, and what is to blame for it.

use std::time::Duration;

use super::caps::Cap;
use super::conversation::Conversation;
use super::ending::{Blame, Ending};
use super::turn::Answer;
use crate::model::{Fault, FaultKind};
use crate::settings::AgentSettings;
use crate::store::runs::STOPPED;
use crate::{Agents, Cause, RunStatus};

impl Ending {
    pub(super) fn of_fault(fault: &Fault) -> Self {
        let blame = match fault.kind {
            FaultKind::Unreachable | FaultKind::Outage => Blame::Connection,
            FaultKind::Account => Blame::Account,
            FaultKind::Overflow | FaultKind::Permanent => Blame::Agent,
        };
        Self { blame, ..Self::failed(fault.explained()) }
    }
}

impl Agents {
    pub(super) fn ended_by_stop(&self) -> Ending {
        if self.closing.is_cancelled() {
            Ending::new(RunStatus::Interrupted, STOPPED)
        } else if AgentSettings::is_paused(&self.services.settings.current()) {
            Ending::new(RunStatus::Stopped, "Agents were paused.")
        } else {
            Ending::new(RunStatus::Stopped, "It was stopped.")
        }
    }
}

impl Conversation<'_> {
    /// The model has ended its turn. A success passes the run's news for good, so it needs the model to have seen them.
    pub(super) fn ended_by_model(&self, warned_of: Option<Cap>) -> Ending {
        let has_news = !self.run.news.is_empty();
        match warned_of {
            Some(cap) => self.partial(
                cap,
                format!("The run came near {cap} and was told to wrap up, so it may have left work undone."),
            ),
            None if has_news && self.has_missed_pictures => Ending::failed(
                "The model cannot see the pictures that its tools returned, so its news is kept for another run. Give \
                 the agent a model that can.",
            ),
            None => Ending::SUCCEEDED,
        }
    }

    pub(super) fn ended_at(&self, cap: Cap) -> Ending {
        self.partial(cap, format!("The run reached {cap} before it was done."))
    }

    /// A backlog may take several partial runs, so a partial run is usually no failure. It counts as one if the next run
    /// would get no further: when it changed nothing, or could not finish even a single item of news. The daily budget
    /// is never the agent's fault, because other agents spend it too. A full window is not while there is news to halve.
    fn partial(&self, cap: Cap, message: String) -> Ending {
        let had_single_items = self.run.cause == Cause::Event && !self.has_news_to_halve();
        let is_stuck = match cap {
            Cap::DailyBudget(_) => false,
            Cap::Context(_) if self.has_news_to_halve() => false,
            _ => !self.has_made_progress || had_single_items,
        };
        let blame = if is_stuck { Blame::Agent } else { Blame::Nobody };
        Ending { blame, ..Ending::new(RunStatus::Partial, message) }
    }

    fn has_news_to_halve(&self) -> bool {
        self.run.news.iter().any(|news| news.items.len() > 1)
    }

    /// `said` is the server's refusal, if there was one.
    pub(super) fn ended_full(&self, said: &str) -> Ending {
        let size = self.session.window().map(|tokens| format!(" of {tokens} tokens")).unwrap_or_default();
        let said = if said.is_empty() { String::new() } else { format!(" {said}") };
        self.out_of_room(format!("The conversation does not fit the model's context window{size}.{said}"))
    }

    pub(super) fn ended_unread(&self, read: u64, sent: u64) -> Ending {
        self.out_of_room(format!(
            "The model's server dropped the start of the conversation, which does not fit its context window: it read \
             {read} of about {sent} tokens. None of that reply's calls was made."
        ))
    }

    /// A run that has no room even for its first turn fails, unless the next one will be given less news.
    fn out_of_room(&self, cause: String) -> Ending {
        let advice = match self.session.is_self_hosted() {
            true => "Raise the context length in the model's server, or give the agent fewer tools and less to read.",
            false => "Give the agent less to read in one run, or a model with a larger window.",
        };
        let message = format!("{cause} {advice}");
        if self.run.turn_count == 1 && !self.has_news_to_halve() {
            return Ending::failed(message);
        }
        self.partial(Cap::Context(self.context.window(&self.session).unwrap_or_default()), message)
    }

    pub(super) fn ended_by_stop_or_timeout(&self) -> Ending {
        if self.stop.is_cancelled() { self.agents.ended_by_stop() } else { self.ended_at(Cap::Time(self.caps.time)) }
    }

    /// The run was stopped or timed out while the server gave nothing. It is the server's doing if that took most of
    /// the run's time.
    pub(super) fn ended_waiting(&self, waited: Duration) -> Ending {
        if self.stop.is_cancelled() || waited < self.caps.time / 2 {
            return self.ended_by_stop_or_timeout();
        }
        let advice = match self.session.is_self_hosted() {
            true => "If the model is only slow, raise timeout_minutes or choose a smaller one.",
            false => "If this lasts, look at the provider's status page, or give the agent another model.",
        };
        let cap = Cap::Time(self.caps.time);
        let message = format!("The run reached {cap} while it waited for the model's server. It stays on. {advice}");
        // Without a first answer, no part of the work was done.
        let status = if self.run.turn_count > 1 { RunStatus::Partial } else { RunStatus::Failed };
        Ending { blame: Blame::Connection, ..Ending::new(status, message) }
    }

    /// The model stopped for a reason that allows no going on.
    pub(super) fn ended_short(&self, Answer { reply, limit }: &Answer) -> Ending {
        Ending::failed(match reply.stop_reason.as_deref().unwrap_or("none") {
            "max_tokens" => format!(
                "The model's reply was truncated at its limit of {limit} tokens, so none of its calls was made. Have it \
                 do less in each step, lower its effort, or raise the longest reply under Connections."
            ),
            "refusal" => {
                let said = ["category", "explanation"].iter().filter_map(|key| reply.stop_details[key].as_str());
                format!("The model refused. {}", said.collect::<Vec<_>>().join(": ")).trim_end().to_owned()
            }
            other => format!("The model stopped before it was done, with the stop reason {other}."),
        })
    }
}
