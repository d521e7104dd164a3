//! A hosted server as the owner sees it.

use salver_openapi::{Document, Operation, Place};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::record::Held;
use super::spec::{Kind, Spec};
use super::upstream::Upstream;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "HostedState")]
pub enum State {
    /// It starts at its next use.
    Idle,
    Starting,
    Running,
    Failed,
    Off,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "HostedServer")]
pub struct View {
    pub id: String,
    pub title: String,
    pub state: State,
    pub pid: Option<u32>,
    pub problem: Option<String>,
    /// The problem is that its address answered 401: it has no key, or a wrong one.
    pub needs_key: bool,
    pub tools: usize,
    pub held: Vec<Held>,
    /// What was left out, and why.
    pub notes: Vec<String>,
    /// These are `null` while its settings are wrong.
    pub kind: Option<Kind>,
    pub launch: Option<String>,
    pub settings: Option<Spec>,
}

impl Upstream {
    pub fn view(&self) -> View {
        let (health, record, spec) = (self.health.lock().clone(), self.record.lock().clone(), self.spec().ok());
        // A key that was written into the address by hand stays in the settings until the next start.
        let launch = spec.cloned().map(|mut spec| {
            spec.mark_keys_in_url();
            spec.launch_line()
        });
        let (session, problem) = (health.session.filter(|it| !it.is_over()), self.spec().err().or(health.problem));
        let state = match () {
            () if self.is_off() => State::Off,
            () if health.is_starting => State::Starting,
            () if problem.is_some() => State::Failed,
            () if session.is_some() => State::Running,
            () => State::Idle,
        };
        View {
            id: self.id.clone(),
            title: self.title(),
            state,
            pid: session.and_then(|session| session.pid),
            problem: problem.map(|problem| problem.to_string()).or(health.unread),
            needs_key: health.needs_key,
            tools: self.catalog.server(&self.id).map_or(0, |listed| listed.tools.len()),
            held: record.held(),
            notes: record.offer.notes.clone(),
            kind: spec.map(Spec::kind),
            launch,
            settings: spec.cloned(),
        }
    }
}

/// What the owner picks from.
#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ApiOutline {
    pub title: String,
    pub base_url: Option<String>,
    pub operations: Vec<OperationOutline>,
    /// Where the document says that its key goes.
    pub credential: Option<CredentialOutline>,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OperationOutline {
    pub id: String,
    pub route: String,
    pub summary: String,
    pub only_reads: bool,
    pub obstacle: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CredentialOutline {
    pub is_in_query: bool,
    pub name: String,
    pub prefix: Option<String>,
}

impl From<Document> for ApiOutline {
    fn from(Document { title, server, operations, credentials }: Document) -> Self {
        let outline = |it: Operation| {
            let (route, only_reads) = (it.route(), it.only_reads());
            OperationOutline { id: it.name, route, summary: it.summary, only_reads, obstacle: it.obstacle }
        };
        let credential = credentials.into_iter().find(|(place, ..)| matches!(place, Place::Header | Place::Query));
        let credential = credential.map(|(place, name, prefix)| CredentialOutline {
            is_in_query: place == Place::Query,
            name,
            prefix,
        });
        Self { title, base_url: server, operations: operations.into_iter().map(outline).collect(), credential }
    }
}
