//! Agents and runs as the owner sees them.

use std::ops::Range;
use std::sync::Arc;

use rusqlite::Connection;
use rust_decimal::Decimal;
use salver_core::clock::{DAY, Millis};
use salver_core::db::variant_name;
use salver_core::{Code, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::file::{self, Report, Toolset};
use crate::folder::Entry;
use crate::run::start_of_day;
use crate::settings::AgentSettings;
use crate::store::{runs, states};
use crate::{Agents, Run, RunStatus, TopicView, Turn};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum AgentState {
    On,
    /// Its file says `enabled: false`.
    Off,
    /// A caller or its own failures paused it.
    Paused,
    /// Its file has an error.
    Broken,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentView {
    pub id: String,
    pub file: String,
    pub description: String,
    pub state: AgentState,
    /// Why it is paused or broken.
    pub reason: Option<String>,
    /// How its switch stands. A broken agent has one too, for when its file is mended.
    pub is_switched_on: bool,
    /// The day's budget is spent, and its model is not free.
    pub is_out_of_budget: bool,
    /// The id of its rehearsal that is under way.
    pub rehearsing: Option<String>,
    pub tools: Vec<String>,
    #[serde(flatten)]
    pub report: Report,
    /// Absent while nothing would start it.
    pub next_run_at: Option<Millis>,
    pub last_run: Option<Run>,
    /// When a scheduled run was last left out, because nothing was new.
    pub last_idle_at: Option<Millis>,
    /// Why Salver cannot look for what it waits for.
    pub news_problem: Option<String>,
    /// The cost of its runs in the last 30 days.
    #[ts(type = "string")]
    pub spend_usd: Decimal,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentDetail {
    #[serde(flatten)]
    pub view: AgentView,
    /// The text with plain line feeds and no byte order mark. It is absent when the file is not text.
    pub text: Option<String>,
    /// A save names the version that it is based on.
    pub version: String,
    /// Its file is gone, and only the editor's draft is left.
    pub is_removed: bool,
    pub history_problem: Option<String>,
    /// What the editor offers after `when:`.
    pub topics: Vec<TopicView>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct RunDetail {
    #[serde(flatten)]
    pub run: Run,
    pub turns: Vec<Turn>,
}

fn day_of(at: Millis) -> Range<Millis> {
    let midnight = start_of_day(at);
    // A day has 23 to 25 hours, so 36 hours after midnight always falls in the next day.
    midnight..start_of_day(midnight + DAY + DAY / 2)
}

impl Agents {
    pub async fn list(&self) -> Result<Vec<AgentView>> {
        let mut views = Vec::new();
        for entry in self.reload().await.entries {
            let (agents, is_out_of_budget) = (self.clone(), self.is_out_of_budget(&entry).await);
            views.push(self.services.db.read(move |db| agents.view(db, &entry, is_out_of_budget)).await?);
        }
        Ok(views)
    }

    pub async fn detail(&self, id: &str) -> Result<AgentDetail> {
        self.detail_of(self.entry(id).await?).await
    }

    pub(crate) async fn detail_of(&self, entry: Arc<Entry>) -> Result<AgentDetail> {
        let (agents, is_out_of_budget) = (self.clone(), self.is_out_of_budget(&entry).await);
        let detail = move |db: &Connection| {
            Ok(AgentDetail {
                view: agents.view(db, &entry, is_out_of_budget)?,
                is_removed: false,
                text: entry.text.as_ref().map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n")),
                version: entry.version.clone(),
                history_problem: agents.history_problem.lock().clone(),
                topics: agents.topic_views(),
            })
        };
        self.services.db.read(detail).await
    }

    async fn is_out_of_budget(&self, entry: &Entry) -> bool {
        let Some(agent) = entry.parsed.agent() else { return false };
        self.ensure_budget(agent).await.is_err_and(|refusal| refusal.code == Code::Unavailable)
    }

    fn view(&self, db: &Connection, entry: &Entry, is_out_of_budget: bool) -> Result<AgentView> {
        let settings = self.services.settings.current();
        let now = self.now();
        let stored = states::get(db, &entry.id)?;
        let toolset = Toolset { catalog: &self.gate.catalog, settings: &settings };
        let report = file::check(entry.text.as_deref().unwrap_or_default(), &entry.parsed, &toolset, now);
        let agent = entry.parsed.partial.as_ref();
        let is_switched_on = entry.is_enabled() && stored.pause.is_none();
        let rehearsal = format!("{} AND +agent_id = ? AND NOT {}", runs::IS_OPEN, runs::IS_REAL);
        let rehearsing = runs::select(db, &rehearsal, [&entry.id])?.pop().map(|run| self.with_unsaved_ending(run));
        let (state, reason) = match (file::first_error(&report.findings), stored.pause) {
            (Some(fault), _) => (AgentState::Broken, Some(format!("{}, {fault}", entry.file))),
            _ if agent.is_some_and(|agent| !agent.enabled) => (AgentState::Off, None),
            (_, Some(pause)) => (AgentState::Paused, Some(pause.reason)),
            (None, None) => (AgentState::On, None),
        };
        let is_on = state == AgentState::On && !AgentSettings::is_paused(&settings);
        let latest = format!("agent_id = ? AND status != 'queued' AND {} ORDER BY seq DESC LIMIT 1", runs::IS_REAL);
        Ok(AgentView {
            id: entry.id.clone(),
            file: entry.file.clone(),
            description: agent.map(|agent| agent.description.clone()).unwrap_or_default(),
            state,
            reason,
            is_switched_on,
            is_out_of_budget,
            rehearsing: rehearsing.filter(|run| run.status.is_open()).map(|run| run.id),
            tools: agent.map(|agent| agent.tools.clone()).unwrap_or_default(),
            next_run_at: match &report.timetable {
                Some(_) if is_on && is_out_of_budget => {
                    let schedule = agent.and_then(|agent| agent.schedule.as_ref());
                    schedule.and_then(|schedule| schedule.times_after(day_of(now).end - 1).next())
                }
                Some(timetable) if is_on => timetable.next.first().copied(),
                _ => None,
            },
            news_problem: if report.waits_for.is_some() { self.news_watch.problem(&entry.id) } else { None },
            last_idle_at: stored.last_idle_at,
            report,
            last_run: runs::select(db, &latest, [&entry.id])?.pop().map(|run| self.with_unsaved_ending(run)),
            spend_usd: runs::spend(db, now - 30 * DAY..now + DAY, Some(&entry.id))?,
        })
    }

    /// Checks a text that need not be saved.
    pub fn check(&self, text: &str) -> Report {
        let toolset = Toolset { catalog: &self.gate.catalog, settings: &self.services.settings.current() };
        file::check(text, &file::read(text, &self.vocabulary.topics), &toolset, self.now())
    }

    /// A page of one agent's runs or of everyone's, newest first, and how many there are in all.
    pub async fn runs(
        &self,
        agent_id: Option<String>,
        status: Option<RunStatus>,
        skip: u32,
        take: u32,
    ) -> Result<(Vec<Run>, u32)> {
        let whose = if agent_id.is_some() { "agent_id = ?" } else { "? IS NULL" };
        let whose = status.map_or(whose.to_owned(), |it| format!("{whose} AND status = '{}'", variant_name(it)));
        let page = format!("{whose} ORDER BY seq DESC LIMIT ? OFFSET ?");
        let read = move |db: &Connection| {
            Ok((runs::select(db, &page, (&agent_id, take, skip))?, runs::count(db, &whose, [&agent_id])?))
        };
        let (page, total) = self.services.db.read(read).await?;
        Ok((page.into_iter().map(|run| self.with_unsaved_ending(run)).collect(), total))
    }

    /// Finds a run by its own id or its chain's.
    pub async fn run_detail(&self, id: &str) -> Result<RunDetail> {
        let id = id.to_owned();
        let read = move |db: &Connection| {
            runs::get(db, &id).and_then(|run| Ok(RunDetail { turns: runs::turns(db, &run.id)?, run }))
        };
        let detail = self.services.db.read(read).await?;
        Ok(RunDetail { run: self.with_unsaved_ending(detail.run), ..detail })
    }

    /// What all agents have spent since this machine's midnight.
    pub async fn spend_today(&self) -> Result<Decimal> {
        self.spend_on_day_of(self.now()).await
    }

    /// Runs that a wrong clock dated later do not count.
    pub(crate) async fn spend_on_day_of(&self, at: Millis) -> Result<Decimal> {
        let day = day_of(at);
        self.services.db.read(move |db| runs::spend(db, day, None)).await
    }

    /// The problems that keep every agent from running.
    pub fn problems(&self) -> Vec<String> {
        let settings = AgentSettings::of(&self.services.settings.current()).err();
        let settings = settings.map(|error| format!("{error}. No agent runs until it is mended."));
        self.contents.read().problem.clone().into_iter().chain(settings).collect()
    }
}
