//! Checking a file against this Salver: its tools, its model and the calendar.

use salver_core::caller::Grant;
use salver_core::catalog::Catalog;
use salver_core::clock::{MINUTE, Millis};
use salver_core::gate::STATUS_TOOL;
use salver_core::server::Readiness;
use salver_core::settings::{Policy, Values};
use salver_core::suggest;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::header::Header;
use super::{Finding, Parsed, Severity, When};
use crate::model::ModelSettings;
use crate::notepad::NOTEPAD_TOOL;
use crate::schedule::Schedule;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "AgentReport")]
pub struct Report {
    /// Sorted by line.
    pub findings: Vec<Finding>,
    pub timetable: Option<Timetable>,
    /// What its `when` names, in words.
    #[serde(default, rename = "waitsFor")]
    pub waits_for: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Timetable {
    pub expression: String,
    pub words: String,
    /// The next five times, or as many as there are.
    pub next: Vec<Millis>,
}

impl Timetable {
    pub(crate) fn of(schedule: &Schedule, now: Millis) -> Self {
        Self {
            expression: schedule.expression.clone(),
            words: schedule.in_words(),
            next: schedule.times_after(now).take(5).collect(),
        }
    }
}

/// The tools that exist, and the settings that say which of them can be used.
pub struct Toolset<'a> {
    pub catalog: &'a Catalog,
    pub settings: &'a Values,
}

impl Toolset<'_> {
    fn server_of(&self, name: &str) -> Option<String> {
        self.catalog.tool(name).map(|tool| tool.server.clone())
    }

    pub fn grant(&self, tools: &[String]) -> Grant {
        let mut servers: Vec<_> = tools.iter().filter_map(|name| self.server_of(name)).collect();
        servers.sort();
        servers.dedup();
        Grant { servers, tools: Some(tools.to_vec()), ..Grant::default() }
    }

    /// Why a run with this tool cannot start, if anything prevents it.
    pub fn obstacle(&self, name: &str) -> Option<(Severity, String)> {
        if [STATUS_TOOL, NOTEPAD_TOOL].contains(&name) {
            return None;
        }
        let Some(server) = self.server_of(name) else {
            let listed = self.catalog.servers().into_iter().flat_map(|listed| listed.tools.clone());
            let known: Vec<_> = listed.map(|tool| tool.spec().name.clone()).collect();
            let hint = suggest::hint(name, known.iter().map(String::as_str).chain([NOTEPAD_TOOL]));
            return Some((Severity::Error, format!("There is no tool {name}.{hint}")));
        };
        self.readiness_warning(name, &server)
    }

    /// A warning that `what` cannot work, if its server is not ready.
    fn readiness_warning(&self, what: &str, server: &str) -> Option<(Severity, String)> {
        let state = match self.catalog.server(server).map(|listed| listed.readiness(self.settings)) {
            Ok(Readiness::Ready) => return None,
            Ok(Readiness::Off) => "is switched off. Switch it on under Tools.".to_owned(),
            Ok(Readiness::NotSetUp { hint }) => format!("is not set up. {hint}"),
            Err(_) => "is gone.".to_owned(),
        };
        Some((Severity::Warning, format!("{what} needs the {server} server, which {state}")))
    }

    fn policy_warning(&self, name: &str) -> Option<(Severity, String)> {
        let is_denied = self.catalog.tool(name)?.policy(self.settings) == Policy::Deny;
        is_denied.then(|| (Severity::Warning, format!("Your policy blocks {name}, so the agent runs without it.")))
    }
}

pub fn check(text: &str, parsed: &Parsed, toolset: &Toolset, now: Millis) -> Report {
    let mut findings = parsed.findings.clone();
    let (Ok(header), Some(agent)) = (Header::of(text), &parsed.partial) else {
        return Report { findings, timetable: None, waits_for: None };
    };
    for name in &agent.tools {
        let problem = toolset.obstacle(name).or_else(|| toolset.policy_warning(name));
        findings.extend(problem.map(|(severity, message)| severity.at(header.line_of_item("tools", name), message)));
    }
    let unready = agent
        .when
        .iter()
        .filter_map(|when| toolset.readiness_warning(&format!("Waiting for {}", when.in_words()), when.server()));
    findings.extend(unready.map(|(severity, message)| severity.at(header.line_of("when"), message)));
    if agent.tools.is_empty() {
        findings
            .push(Severity::Hint.at(header.line_of("tools"), "With no tools, the agent can read and change nothing."));
    }
    match ModelSettings::of(toolset.settings).map(|settings| settings.target(agent.model.as_deref())) {
        Ok(Ok(target)) => {
            findings.extend(target.price_hint().map(|hint| Severity::Hint.at(header.line_of("model"), hint)));
            let effort_hint = agent.effort.as_deref().and_then(|effort| target.effort_hint(effort));
            findings.extend(effort_hint.map(|hint| Severity::Warning.at(header.line_of("effort"), hint)));
        }
        Ok(Err(error)) => findings.push(Severity::Warning.at(header.line_of("model"), error.message)),
        // The screen says that no model is set up, which is no fault of this file.
        Err(_) => {}
    }
    let timetable = agent.schedule.as_ref().map(|schedule| Timetable::of(schedule, now));
    if timetable.as_ref().is_some_and(|timetable| timetable.next.is_empty()) {
        findings.push(Severity::Warning.at(header.line_of("schedule"), "No time to come matches this schedule."));
    }
    if timetable.iter().flat_map(|timetable| timetable.next.windows(2)).any(|pair| pair[1] - pair[0] < MINUTE) {
        let message = "This runs several times a minute. The first of six fields is the second, and is usually 0.";
        findings.push(Severity::Warning.at(header.line_of("schedule"), message));
    }
    findings.sort_by_key(|finding| finding.line);
    let waits_for = agent.when.iter().map(When::in_words).reduce(|all, next| format!("{all} or {next}"));
    Report { findings, timetable, waits_for }
}
