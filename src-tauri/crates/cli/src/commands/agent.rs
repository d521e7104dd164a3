//! `agent list`, `check`, `next`, `models`, `run`, `runs`, `stop`, `notepad`, `on` and `off`.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use salver_agents::file::{self, Finding, Report};
use salver_agents::model::Offer;
use salver_agents::{AgentView, NotepadEdit, Run, RunStatus, Wish};
use salver_core::clock::rfc3339;
use salver_core::db::variant_name;
use salver_core::{Error, Result};
use salver_host::api::agent_memory::{EditNotepad, GetNotepad};
use salver_host::api::agent_settings::ListModels;
use salver_host::api::agents::{AgentDraft, CheckAgent, GetAgent, ListAgents, SwitchAgent};
use salver_host::api::rehearsals::{GetRehearsal, Rehearse};
use salver_host::api::runs::{AwaitRun, ListRuns, NewRun, RunsWanted, StartRun, StopRun};
use salver_host::api::tools::Switch;

use crate::{Context, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the agents, with the next and the last run of each
    List,
    /// Check a file. Warnings do not fail it
    Check { file: PathBuf },
    /// Print a file's next due times, in UTC
    Next {
        file: PathBuf,
        /// In place of now, such as 2027-03-14T05:50:00Z
        #[arg(long, value_name = "RFC3339")]
        after: Option<Timestamp>,
        #[arg(long, value_name = "N", default_value_t = 5)]
        count: u16,
    },
    /// List each provider's models, as an agent's `model` names them
    Models,
    /// Run an agent, and wait for the end. Anything but success exits with 1
    Run {
        id: String,
        /// Data for this run
        #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<serde_json::Value>(text))]
        input: Option<serde_json::Value>,
        /// Plan its changes and make none
        #[arg(long)]
        rehearse: bool,
        /// Rehearse this file in place of the saved one
        #[arg(long, value_name = "FILE", requires = "rehearse")]
        file: Option<PathBuf>,
        /// Answer its reads from this past run, and compare the two
        #[arg(long, value_name = "RUN", requires = "rehearse")]
        against: Option<String>,
    },
    /// List runs, newest first
    Runs {
        /// Only this agent's
        id: Option<String>,
        /// Only those that failed
        #[arg(long)]
        failed: bool,
        #[arg(long, value_name = "N")]
        page: Option<u32>,
    },
    /// Stop a run
    Stop { run: String },
    /// Print an agent's notepad, or replace it
    Notepad {
        id: String,
        /// The whole new text. An empty one clears it
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        set: Option<String>,
    },
    /// Switch an agent on, and end its pause
    On { id: String },
    /// Switch an agent off
    Off { id: String },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::List => context.show(&context.api()?.call(ListAgents {})?, |agents: &Vec<AgentView>| {
                let header = ["AGENT", "STATE", "SCHEDULE", "NEXT RUN", "LAST RUN", "30 DAYS"];
                print::table(
                    header,
                    agents.iter().map(agent_row),
                    "No agents yet. Make one in the window, under Agents.",
                )
            }),
            Self::Check { file } => check(context, &file),
            Self::Next { file, after, count } => next(context, &file, after.unwrap_or_else(Timestamp::now), count),
            Self::Models => models(context),
            Self::Run { id, input, rehearse: false, .. } => {
                follow(context, context.api()?.call(StartRun { id, body: NewRun { input } })?)
            }
            Self::Run { id, input, file, against, .. } => {
                let wish = Wish { text: file.as_deref().map(text_of).transpose()?, against, input };
                follow(context, context.api()?.call(Rehearse { id, body: wish })?)
            }
            Self::Runs { id, failed, page } => {
                let status = failed.then_some(RunStatus::Failed);
                let page = context.api()?.call(ListRuns { query: RunsWanted { agent_id: id, status, page } })?;
                let header = ["TIME", "RUN", "AGENT", "STATUS", "COST", "CHAIN"];
                context.show(&page.items, |runs| print::table(header, runs.iter().map(run_row), "No runs found."))
            }
            Self::Stop { run } => context.show(&context.api()?.call(StopRun { id: run })?, outcome),
            Self::Notepad { id, set } => notepad(context, id, set),
            Self::On { id } => switch(context, &id, true),
            Self::Off { id } => switch(context, &id, false),
        }
    }
}

fn text_of(file: &Path) -> Result<String> {
    std::fs::read_to_string(file).map_err(|cause| {
        Error::invalid(format!(
            "{} cannot be read: {cause}. Give the path of an agent's file, saved as UTF-8.",
            file.display()
        ))
    })
}

fn located(file: &Path, finding: &Finding) -> String {
    format!("{}, line {}: {}: {}", file.display(), finding.line, variant_name(finding.severity), finding.message)
}

fn check(context: &Context, file: &Path) -> Result<()> {
    let draft = AgentDraft { text: text_of(file)? };
    let report: Report = context.api()?.call(CheckAgent { body: draft })?;
    let (errors, remarks): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|finding| finding.severity == file::Severity::Error);
    context.show(&report, |report| {
        let when = start_in_words(report).unwrap_or("It runs on demand".into());
        let verdict = errors.is_empty().then(|| format!("{} is valid. {when}.", file.display()));
        remarks.iter().map(|finding| located(file, finding)).chain(verdict).collect::<Vec<_>>().join("\n")
    })?;
    let errors = errors.into_iter().map(|finding| located(file, finding)).reduce(|all, next| format!("{all}\n{next}"));
    errors.map_or(Ok(()), |errors| Err(Error::invalid(errors)))
}

/// It needs no host.
fn next(context: &Context, file: &Path, after: Timestamp, count: u16) -> Result<()> {
    // `when` has no bearing on the times, so its topics need not be known.
    let reading = file::read(&text_of(file)?, &[]);
    if let Some(fault) = file::first_error(&reading.findings) {
        return Err(Error::invalid(located(file, fault)));
    }
    let schedule = reading.agent().and_then(|agent| agent.schedule.as_ref());
    let times = schedule.iter().flat_map(|schedule| schedule.times_after(after.as_millisecond()));
    let times: Vec<_> = times.take(count.into()).map(rfc3339).collect();
    if times.is_empty() && !context.json {
        print::note(if schedule.is_some() {
            "No time to come matches its schedule."
        } else {
            "It has no schedule, and runs on demand or on its `when`."
        });
        return Ok(());
    }
    context.show(&times, |times| times.join("\n"))
}

fn models(context: &Context) -> Result<()> {
    let offers = context.api()?.call(ListModels {})?;
    for Offer { address, problem, .. } in offers.iter().filter(|_| !context.json) {
        if let Some(problem) = problem {
            print::note(&format!("The models of {address} could not be listed. {problem}"));
        }
    }
    let rows = offers.iter().flat_map(|offer| offer.models.iter().map(|model| [model.clone(), offer.address.clone()]));
    let table = print::table(["MODEL", "SERVER"], rows, "No provider lists a model.");
    context.show(&offers, |_| table.clone())
}

fn follow(context: &Context, run: Run) -> Result<()> {
    let api = context.api()?;
    let spinner = print::spinner(&format!("Running {}. `salver agent stop {}` stops it.", run.agent_id, run.id));
    let run = api.call(AwaitRun { id: run.id })?;
    drop(spinner);
    match run.is_rehearsal() {
        true => context.show(&api.call(GetRehearsal { id: run.id.clone() })?, super::rehearsal::report)?,
        false => context.show(&run, outcome)?,
    }
    match run.status {
        RunStatus::Succeeded => Ok(()),
        status => Err(Error::conflict(format!("{}: {}", variant_name(status), run.message.unwrap_or_default()))),
    }
}

fn notepad(context: &Context, id: String, new_text: Option<String>) -> Result<()> {
    let api = context.api()?;
    let mut view = api.call(GetNotepad { id: id.clone() })?;
    if let Some(text) = new_text {
        view =
            api.call(EditNotepad { id, body: NotepadEdit { text, based_on: view.notepad.text, is_checked: false } })?;
    }
    if view.notepad.is_outside_text && !context.json {
        print::note("A run wrote in this after reading text from outside. Runs that are given it ask more often.");
    }
    context.show(&view, |view| view.notepad.text.clone())
}

fn switch(context: &Context, id: &str, on: bool) -> Result<()> {
    let api = context.api()?;
    api.call(SwitchAgent { id: id.into(), body: Switch { on } })?;
    context.show(&api.call(GetAgent { id: id.into() })?.view, |agent| format!("{id} is {}.", variant_name(agent.state)))
}

pub(super) fn outcome(run: &Run) -> String {
    let Run { id, chain_id, summary, turn_count, usage, .. } = run;
    let (status, tokens, cost) = (variant_name(run.status), usage.total(), cost(run));
    let figures = format!(
        "{id} {status}. Turns: {turn_count}. Tokens: {tokens}, of which {} from the cache. Cost: {cost}.",
        usage.cache_read
    );
    format!("{summary}\n\n{figures}\n`salver log --chain {chain_id}` lists its calls.").trim_start().to_owned()
}

fn cost(run: &Run) -> String {
    let unknown = if run.usage.total() > 0 { "unpriced" } else { "none" };
    run.cost_usd.map_or(unknown.to_owned(), |cost| format!("${}", cost.round_dp(4)))
}

fn start_in_words(report: &Report) -> Option<String> {
    match (&report.timetable, &report.waits_for) {
        (Some(timetable), Some(news)) => Some(format!("{}, on {news}", timetable.words)),
        (Some(timetable), None) => Some(timetable.words.clone()),
        (None, news) => news.as_ref().map(|news| format!("On {news}")),
    }
}

fn agent_row(agent: &AgentView) -> [String; 6] {
    [
        agent.id.clone(),
        variant_name(agent.state),
        start_in_words(&agent.report).unwrap_or("On demand".into()),
        agent.next_run_at.map(print::local_time).unwrap_or_default(),
        agent.last_run.as_ref().map(|run| variant_name(run.status)).unwrap_or_default(),
        format!("${}", agent.spend_usd.round_dp(2)),
    ]
}

fn run_row(run: &Run) -> [String; 6] {
    let time = print::local_time(run.started_at.unwrap_or(run.created_at));
    let agent = format!("{}{}", run.agent_id, if run.is_rehearsal() { " (rehearsal)" } else { "" });
    [time, run.id.clone(), agent, variant_name(run.status), cost(run), run.chain_id.clone()]
}
