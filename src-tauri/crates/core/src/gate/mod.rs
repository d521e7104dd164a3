//! Every call, whoever makes it, passes through the gate: its grant is checked, its arguments are validated, policy and
//! rules are applied, and it is written to the journal.

mod access;
mod agent_tools;
mod amend;
mod apply;
mod decide;
mod finished_rehearsal;
mod harm;
mod hold;
mod judge;
mod library;
mod locks;
mod readings;
mod redirects;
mod renaming;
mod repeat;
mod route;
mod rulemaking;
mod running_rehearsal;
mod status_tool;
mod stored_rules;
#[cfg(test)]
mod tests;
mod throttle;
mod undo;
mod upkeep;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::decide::BatchItem;
pub use self::finished_rehearsal::{FinishedRehearsal, RehearsalApplication};
pub use self::rulemaking::Saving;
pub use self::running_rehearsal::{RehearsalGuard, RunningRehearsal};
pub use self::status_tool::STATUS_TOOL;
use crate::caller::{Access, Caller, Grant};
use crate::catalog::{Catalog, ListedTool};
use crate::clients::Clients;
use crate::events::Event;
use crate::inbox::Inbox;
use crate::journal::{CallKind, ChainHint, Chains, Entry, Journal};
use crate::rehearsal::Rehearsals;
use crate::rules::Rules;
use crate::server::Server;
use crate::tool::{Call, Effect, Output, Overlay, Progress, ProgressReport};
use crate::trust::losses::Losses;
use crate::trust::{Quotes, Trust};
use crate::{Code, Error, Result, Services, ids};

/// Where a call comes from, and how to reach its caller meanwhile.
#[derive(Clone)]
pub struct Origin {
    pub access: Access,
    pub chain: ChainHint,
    pub progress: Progress,
    /// Cancel this when the caller cancels or disconnects. Dropping the call's future does the same.
    pub cancel: CancellationToken,
    /// Cancel this when the caller still reads answers but will not wait for the owner. Only a held call is affected.
    pub leaving: CancellationToken,
    /// How long to wait for the owner. When set, it overrides the setting `hold_seconds`.
    pub hold: Option<Duration>,
    /// Set this when a person started the call by hand. It then runs again even if an identical one was decided a
    /// moment ago.
    pub afresh: bool,
}

impl Origin {
    pub fn new(access: impl Into<Access>, chain: ChainHint) -> Self {
        Self {
            access: access.into(),
            chain,
            progress: Progress::default(),
            cancel: CancellationToken::new(),
            leaving: CancellationToken::new(),
            hold: None,
            afresh: false,
        }
    }
}

/// What a caller gets. Its error holds no internal details, and holds advice only if the caller is not the owner.
#[derive(Debug, Clone)]
pub struct Answer {
    pub call_id: String,
    pub chain_id: String,
    pub result: Result<Output>,
}

#[derive(Clone)]
pub struct Gate(Arc<Parts>);

pub struct Parts {
    pub services: Services,
    pub catalog: Catalog,
    pub clients: Clients,
    pub journal: Journal,
    pub inbox: Inbox,
    pub rules: Rules,
    pub trust: Trust,
    pub rehearsals: Rehearsals,
    running_rehearsals: running_rehearsal::RunningRehearsals,
    agent_grants: Mutex<HashMap<String, Grant>>,
    /// What each caller has removed since it read outside text, by the caller's id.
    losses: Mutex<HashMap<String, Losses>>,
    chains: Chains,
    status_tool: Arc<ListedTool>,
    agent_tools: Mutex<Vec<Arc<ListedTool>>>,
    locks: locks::Locks,
    throttle: throttle::Throttle,
    waiters: hold::Waiters,
    /// Goes up whenever any request changes state, which wakes the calls that wait for one.
    state_changes: tokio::sync::watch::Sender<u64>,
    /// Carries the progress of approved requests, with their ids, to the calls that still wait for them.
    progress_reports: tokio::sync::broadcast::Sender<(String, ProgressReport)>,
    working: Mutex<usize>,
    tasks: TaskTracker,
    stopping: CancellationToken,
}

impl std::ops::Deref for Gate {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Gate {
    /// Call [`Gate::start`] before any caller is let in.
    pub async fn new(services: Services, servers: Vec<Arc<dyn Server>>) -> Result<Self> {
        services.clock.load_history(&services.db).await?;
        let catalog = Catalog::new(services.events.clone());
        for server in servers {
            catalog.insert(server);
        }
        Ok(Self(Arc::new(Parts {
            clients: Clients::load(services.clone()).await?,
            journal: Journal::new(services.clone()),
            inbox: Inbox::new(services.clone(), catalog.clone()),
            rules: Rules::load(services.clone()).await?,
            trust: Trust::new(services.clone()),
            rehearsals: Rehearsals::new(services.clone()),
            running_rehearsals: running_rehearsal::RunningRehearsals::default(),
            status_tool: status_tool::new(services.clone()),
            agent_tools: Mutex::default(),
            catalog,
            services,
            agent_grants: Mutex::default(),
            losses: Mutex::default(),
            chains: Chains::default(),
            locks: locks::Locks::default(),
            throttle: throttle::Throttle::default(),
            waiters: hold::Waiters::default(),
            state_changes: tokio::sync::watch::Sender::new(0),
            progress_reports: tokio::sync::broadcast::Sender::new(64),
            working: Mutex::new(0),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
        })))
    }

    /// Answers held calls with "pending", lets effects that have begun finish, and writes the journal out.
    pub async fn close(&self) {
        const GRACE: Duration = Duration::from_secs(10);
        self.stopping.cancel();
        self.tasks.close();
        if tokio::time::timeout(GRACE, self.tasks.wait()).await.is_err() {
            tracing::warn!("stopping with calls still running; they are settled at the next start");
        }
        self.services.db.flush().await;
    }

    /// Whether a tool is at work. Waiting for the owner is not work.
    pub fn is_busy(&self) -> bool {
        *self.working.lock() > 0
    }

    /// Reports the gate as busy while `work` runs.
    pub async fn at_work<T>(&self, work: impl Future<Output = T>) -> T {
        let _working = Working::start(self);
        work.await
    }

    /// The chain that this caller's calls join when they name this conversation.
    pub fn chain_named(&self, caller: &Caller, conversation: &str) -> String {
        self.chains.assign(caller, &ChainHint::Conversation(conversation.to_owned()), self.services.clock.millis())
    }

    /// Puts the conversation's chain in the journal ahead of its first call.
    pub fn open_chain(&self, caller: &Caller, conversation: &str) {
        self.journal.open_chain(self.chain_named(caller, conversation), caller.clone());
    }

    pub async fn call(&self, origin: Origin, tool: &str, arguments: Value) -> Answer {
        if self.find_tool(tool).is_none() {
            self.await_server_of(tool).await;
        }
        let found = self.find_tool(tool);
        let subject = Subject {
            kind: CallKind::Tool,
            server: found.as_ref().map(|found| found.server.clone()).unwrap_or_default(),
            name: tool.to_owned(),
            effect: found.map_or(Effect::Read, |found| found.spec().traits.effect),
        };
        let (gate, name, given) = (self.clone(), tool.to_owned(), arguments.clone());
        self.journalled(origin, subject, arguments, async move |origin, call| {
            gate.route(&origin, call, &name, given).await
        })
        .await
    }

    /// Records a call in the journal and runs `work` in a task of its own, so that a caller who leaves cannot cut it
    /// off halfway.
    async fn journalled<Work>(
        &self,
        mut origin: Origin,
        subject: Subject,
        mut arguments: Value,
        work: impl FnOnce(Origin, Call) -> Work,
    ) -> Answer
    where
        Work: Future<Output = Result<Output>> + Send + 'static,
    {
        origin.cancel = origin.cancel.child_token();
        let _cancel_when_dropped = origin.cancel.clone().drop_guard();
        let caller = origin.access.caller.clone();
        let (call_id, started) = (ids::new_id("call"), Instant::now());
        let chain_id = self.chains.assign(&caller, &origin.chain, self.services.clock.millis());
        let per_second = self.services.settings.current().limits.calls_per_second;
        // A throttled call is not journalled, or a flood of them would still fill the journal.
        if let Err(error) = self.throttle.take(&caller, per_second, self.services.clock.millis()) {
            return Answer { call_id, chain_id, result: Err(error_for(&caller, error)) };
        }
        let withheld = self.services.secrets.withheld().await;
        let screened = withheld.screen(&mut arguments);
        self.clients.record_seen(&caller.id);
        let redirects = self.redirects(&caller, &call_id, &subject.name);
        self.journal.begin(Entry {
            id: call_id.clone(),
            chain_id: chain_id.clone(),
            chain_inferred: matches!(origin.chain, ChainHint::Connection(_)),
            caller: caller.clone(),
            kind: subject.kind,
            server: subject.server.clone(),
            tool: subject.name,
            effect: subject.effect,
            arguments,
        });
        let call = Call {
            id: call_id.clone(),
            chain_id: chain_id.clone(),
            server: subject.server,
            grant: self.effective_grant(&origin.access),
            caller: caller.clone(),
            clock: self.services.clock.clone(),
            progress: origin.progress.clone(),
            cancel: origin.cancel.clone(),
            approver: None,
            idempotency_key: call_id.clone(),
            overlay: Overlay::default(),
            redirects,
            quotes: Quotes::default(),
            only_for: self.trust.confined_to(&caller, &chain_id),
        };
        let work = work(origin, call);
        let (journal, own_id, own_chain_id) = (self.journal.clone(), call_id.clone(), chain_id.clone());
        let task = self.tasks.spawn(async move {
            let mut result = match screened {
                Ok(()) => contain_panic(work).await.and_then(|result| result),
                Err(refusal) => Err(refusal),
            };
            match &mut result {
                Ok(output) => withheld.mask_output(output),
                Err(error) => withheld.mask_error(error),
            }
            journal.finish(&own_id, &own_chain_id, started.elapsed(), result.clone());
            result
        });
        let result = task.await.unwrap_or_else(|cause| Err(cause.into())).map_err(|error| error_for(&caller, error));
        Answer { call_id, chain_id, result }
    }

    /// Runs a tool's own code. The outer error is a panic, which ends this call and nothing else.
    async fn run_tool_code<T>(&self, work: impl Future<Output = Result<T>>) -> Result<Result<T>> {
        self.at_work(contain_panic(work)).await
    }

    /// Runs what the owner started in a task of its own, so that closing the window cannot stop it halfway.
    async fn run_to_the_end<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        if self.stopping.is_cancelled() {
            return Err(stopping());
        }
        self.tasks.spawn(work).await?
    }

    /// Runs a step that changes nothing, and so can be dropped when the caller leaves.
    async fn cancellable<T>(&self, call: &Call, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = call.cancel.cancelled() => Err(cancelled()),
            () = self.stopping.cancelled() => Err(stopping()),
            result = self.run_tool_code(work) => result?,
        }
    }
}

/// What is being called, for the journal.
struct Subject {
    kind: CallKind,
    server: String,
    name: String,
    effect: Effect,
}

struct Working<'a>(&'a Gate);

impl<'a> Working<'a> {
    fn start(gate: &'a Gate) -> Self {
        let mut count = gate.working.lock();
        *count += 1;
        if *count == 1 {
            gate.services.events.emit(Event::Busy { busy: true });
        }
        Self(gate)
    }
}

impl Drop for Working<'_> {
    fn drop(&mut self) {
        let mut count = self.0.working.lock();
        *count -= 1;
        if *count == 0 {
            self.0.services.events.emit(Event::Busy { busy: false });
        }
    }
}

async fn contain_panic<T>(work: impl Future<Output = T>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Error::internal(format!("The tool panicked: {}", text.unwrap_or("no message")))
    })
}

/// No caller is given internal details. Advice is written for a model, so everyone but the owner gets it.
fn error_for(caller: &Caller, mut error: Error) -> Error {
    if caller.is_owner() {
        error.advice = None;
    }
    error.public()
}

fn cancelled() -> Error {
    Error::new(Code::Cancelled, "The call was cancelled. Nothing was changed.")
}

fn stopping() -> Error {
    Error::new(Code::Interrupted, "Salver is stopping. Nothing was changed; try again once it is running.")
}
