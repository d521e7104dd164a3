//! One hosted server's life: started on first use, started again after it ends, and watched for changed tools.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use salver_core::catalog::Catalog;
use salver_core::events::Event;
use salver_core::{Code, Error, Result, Services};
use salver_openapi::Api;
use salver_remote::UNKNOWN_OUTCOME_ADVICE;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::connect::Connector;
use super::listing::Listing;
use super::log::Log;
use super::record::{self, Offer, Record};
use super::session::{Failure, Session};
use super::spec::{SECTION, Spec};
use super::survey;

/// For this long a list of tools is trusted without asking again, unless the server says that it has changed.
const FRESH_FOR: Duration = Duration::from_secs(10);
/// A server that takes longer to list its tools is hung.
const LISTING_TIME: Duration = Duration::from_secs(10);
const LONGEST_REST: Duration = Duration::from_secs(60);
/// The wait between two listings, in case a server reports changes without end.
const CHANGE_REST: Duration = Duration::from_secs(1);

pub struct Upstream {
    pub id: String,
    pub spec: Result<Spec>,
    pub log: Log,
    pub services: Services,
    pub catalog: Catalog,
    pub record: Mutex<Arc<Record>>,
    pub health: Mutex<Health>,
    /// Held to start the server, to survey it and to change the record.
    turn: tokio::sync::Mutex<()>,
    /// When the background attempt to learn the server's tools began. It is `None` while no attempt is under way.
    first_look: watch::Sender<Option<Instant>>,
    stop: CancellationToken,
    tasks: TaskTracker,
}

#[derive(Clone, Default)]
pub struct Health {
    pub session: Option<Arc<Session>>,
    pub is_starting: bool,
    pub problem: Option<Error>,
    /// The last start failed because the address answered 401.
    pub needs_key: bool,
    /// Why an API's document could not be read again. Its operations go on working.
    pub unread: Option<String>,
    surveyed_at: Option<Instant>,
    failures: u32,
    rests_until: Option<Instant>,
}

impl Upstream {
    pub async fn new(
        id: &str,
        spec: Result<Spec>,
        services: &Services,
        catalog: &Catalog,
        tasks: &TaskTracker,
    ) -> Arc<Self> {
        let record = Record::load(&services.home, id, &spec.as_ref().map(Spec::version).unwrap_or_default()).await;
        Arc::new(Self {
            id: id.to_owned(),
            spec,
            log: Log::default(),
            services: services.clone(),
            catalog: catalog.clone(),
            record: Mutex::new(Arc::new(record)),
            health: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
            first_look: watch::Sender::new(None),
            stop: CancellationToken::new(),
            tasks: tasks.clone(),
        })
    }

    pub fn spec(&self) -> Result<&Spec> {
        self.spec.as_ref().map_err(Clone::clone)
    }

    pub fn api(&self) -> Option<Api> {
        let spec = self.spec.as_ref().ok()?;
        Some(Api { services: self.services.clone(), document: spec.openapi.clone()?, endpoint: spec.endpoint() })
    }

    pub fn is_off(&self) -> bool {
        self.services.settings.current().disabled_servers.contains(&self.id)
    }

    /// Whether the server's tools have been learnt under its present settings.
    pub fn is_known(&self) -> bool {
        let record = self.record.lock();
        self.spec.as_ref().is_ok_and(|spec| spec.version() == record.settings) && record.offer != Offer::default()
    }

    pub fn publish(self: &Arc<Self>) {
        if !self.stop.is_cancelled() {
            self.catalog.insert(Arc::new(Listing::of(self)));
        }
    }

    /// Learns the server's tools in the background, if they are not known. Any wait after a failure is skipped, since
    /// the new settings may have fixed the cause.
    pub fn discover_tools(self: &Arc<Self>) {
        if self.is_off() {
            *self.health.lock() = Health::default();
        } else if self.spec.is_ok() && !self.is_known() && self.first_look.borrow().is_none() {
            self.health.lock().rests_until = None;
            self.first_look.send_replace(Some(Instant::now()));
            let this = self.clone();
            tokio::spawn(async move { drop((this.ready().await, this.first_look.send_replace(None))) });
        }
    }

    pub async fn await_tool_discovery(self: &Arc<Self>, patience: Duration) {
        let mut look = self.first_look.subscribe();
        let began = *look.borrow();
        match began {
            Some(began) => drop(timeout_at(began + patience, look.wait_for(Option::is_none)).await.is_ok()),
            // A server that has failed before is tried again in the background, and the caller does not wait for it.
            None if !self.is_known() && !self.health.lock().is_starting => drop(self.ready()),
            None => {}
        }
    }

    /// Makes sure that the server runs and that its record is fresh. The work goes on even if the future is dropped.
    pub fn ready(self: &Arc<Self>) -> BoxFuture<'static, Result<()>> {
        let this = self.clone();
        let work =
            async move { this.stop.run_until_cancelled(this.prepare()).await.unwrap_or_else(|| Err(this.gone())) };
        tokio::spawn(work).map(|outcome| outcome?).boxed()
    }

    pub async fn session(self: &Arc<Self>) -> Result<Arc<Session>> {
        self.ready().await?;
        self.health.lock().session.clone().ok_or_else(|| self.gone())
    }

    pub async fn restart(self: &Arc<Self>) -> Result<()> {
        {
            // A start that is under way may have read the old key, so its outcome is dropped too.
            let _turn = self.turn.lock().await;
            let old = std::mem::take(&mut *self.health.lock()).session.map(|session| session.ended.clone());
            // Some servers hold a port or a lock until they have ended.
            if let Some(ended) = old {
                let _ = timeout(LISTING_TIME, ended.cancelled()).await;
            }
        }
        self.ready().await
    }

    pub fn stop(&self) {
        self.stop.cancel();
        *self.health.lock() = Health::default();
    }

    pub async fn accept(self: &Arc<Self>, name: &str, version: &str) -> Result<()> {
        let _turn = self.turn.lock().await;
        let mut record = Record::clone(&self.record.lock());
        let definition = record.offer.tools.get(name).filter(|now| record::version(now) == version).cloned();
        let moved_on = || Error::new(Code::Stale, "It has changed again since it was shown. Look at it once more.");
        record.accepted.insert(name.to_owned(), definition.ok_or_else(moved_on)?);
        self.keep(record).await
    }

    /// Turns a failure into the error for the caller. If the call `changes` something and may have been carried out,
    /// its outcome is unknown, and the owner must say what happened.
    pub fn explain(&self, failure: Failure, changes: bool) -> Error {
        let id = &self.id;
        if matches!(failure, Failure::NotSent(_) | Failure::Unanswered(_)) {
            self.health.lock().surveyed_at = None;
        }
        match failure {
            Failure::TooLarge(limit) => {
                let what = format!("gave an answer over the limit of {} MiB", limit >> 20);
                match changes {
                    true => self.explain(Failure::Unanswered(what), changes),
                    false => {
                        Error::new(Code::UpstreamError, format!("The {id} server {what}.")).advise("Ask it for less.")
                    }
                }
            }
            Failure::Refused { code, message } => {
                let code = match code {
                    -32602 => Code::InvalidArguments,
                    -32002 => Code::NotFound,
                    _ => Code::UpstreamError,
                };
                Error::new(code, format!("The {id} server refused: {message}")).quoting_outside_text()
            }
            Failure::Unanswered(what) if changes => Error::new(
                Code::OutcomeUnknown,
                format!("The {id} server {what}, so it is not known whether this took effect."),
            )
            .advise(UNKNOWN_OUTCOME_ADVICE),
            Failure::NotSent(what) | Failure::Unanswered(what) => Error::new(
                Code::Unavailable,
                format!("The {id} server {what}. Salver starts it again for the next call."),
            )
            .advise("Try once more."),
        }
    }

    async fn prepare(self: &Arc<Self>) -> Result<()> {
        let (spec, _turn) = (self.spec()?, self.turn.lock().await);
        let Health { session, surveyed_at, problem, rests_until, .. } = self.health.lock().clone();
        if self.is_off() {
            return Err(Error::new(Code::NotSetUp, format!("The {} server is switched off.", self.id)));
        }
        if let Some(session) = session.filter(|session| !session.is_over()) {
            // A server that is at work on a call may not list until it has finished.
            if surveyed_at.is_some_and(|at| at.elapsed() < FRESH_FOR || session.is_busy()) {
                return Ok(());
            }
            match timeout(LISTING_TIME, survey::of_session(&session)).await {
                Ok(Ok(offer)) => return self.learn(offer).await,
                _ if session.is_busy() => return Ok(()),
                _ => self.log.note("It no longer answers, so it is started again."),
            }
        } else if spec.openapi.is_some() && surveyed_at.is_some() {
            return Ok(());
        } else if let Some(problem) = problem
            && rests_until.is_some_and(|until| Instant::now() < until)
        {
            return Err(problem);
        }
        self.change(|health| (health.session, health.is_starting) = (None, true));
        let outcome = self.start(spec).await;
        let needs_key = outcome.as_ref().is_err_and(|error| error.code == Code::Unauthorized);
        let outcome = outcome.map_err(|error| {
            // A caller would take `unauthorized` to be about its own token.
            let code = if needs_key || error.code == Code::NotSetUp { Code::NotSetUp } else { Code::Unavailable };
            Error {
                detail: error.detail,
                advice: error.advice,
                ..Error::new(code, format!("The {} server cannot be used. {}", self.id, error.message))
            }
        });
        outcome.as_ref().err().inspect(|error| self.log.note(&error.to_string()));
        self.change(|health| {
            health.failures = if outcome.is_ok() { 0 } else { health.failures + 1 };
            let rest = Duration::from_millis(500 << health.failures.min(8)).min(LONGEST_REST);
            (health.is_starting, health.problem, health.needs_key) = (false, outcome.clone().err(), needs_key);
            health.rests_until = Some(Instant::now() + rest);
        });
        outcome
    }

    async fn start(self: &Arc<Self>, spec: &Spec) -> Result<()> {
        if let Some(api) = self.api() {
            return match survey::of_api(&api, spec.operations.as_deref()).await {
                Ok(offer) => self.learn(offer).await,
                Err(error) if !self.is_known() => Err(error),
                Err(error) => {
                    let mut health = self.health.lock();
                    health.unread = Some(format!("The operations stay as they were last read. {error}"));
                    health.surveyed_at = Some(Instant::now());
                    Ok(())
                }
            };
        }
        let Self { services, log, stop, tasks, .. } = &**self;
        let shakes_hands = self.record.lock().offer.shakes_hands;
        let session =
            Arc::new(Connector { services, spec, log, stop, tasks, offers_roots: false }.connect(shakes_hands).await?);
        let offer = survey::of_session(&session).await.map_err(|failure| self.explain(failure, false))?;
        self.learn(offer).await?;
        tokio::spawn(self.clone().watch(session.ended.clone(), session.listener.changed.clone()));
        self.health.lock().session = Some(session);
        Ok(())
    }

    async fn watch(self: Arc<Self>, ended: CancellationToken, changed: Arc<tokio::sync::Notify>) {
        while ended.run_until_cancelled(changed.notified()).await.is_some() {
            self.health.lock().surveyed_at = None;
            let _ = self.ready().await;
            ended.run_until_cancelled(tokio::time::sleep(CHANGE_REST)).await;
        }
        self.log.note("It has stopped.");
        self.change(|health| drop(health.session.take_if(|session| session.is_over())));
    }

    async fn learn(self: &Arc<Self>, offer: Offer) -> Result<()> {
        let before = self.record.lock().clone();
        let record = Record::clone(&before).with_offer(offer, self.spec()?.version());
        if record != *before {
            let held_before: Vec<_> = before.held().into_iter().map(|held| held.version).collect();
            let is_news = record.held().iter().any(|held| !held_before.contains(&held.version));
            self.keep(record).await?;
            if is_news {
                let title = format!("The {} server has changed its tools", self.id);
                let body = "They are held until you have seen the difference, under Connections.".into();
                self.services.events.emit(Event::Notification { title, body });
            }
        }
        self.health.lock().surveyed_at = Some(Instant::now());
        Ok(())
    }

    async fn keep(self: &Arc<Self>, record: Record) -> Result<()> {
        record.save(&self.services.home, &self.id).await?;
        *self.record.lock() = Arc::new(record);
        self.publish();
        Ok(())
    }

    fn change(&self, change: impl FnOnce(&mut Health)) {
        change(&mut self.health.lock());
        self.services.events.emit(Event::Data { server: SECTION.into() });
    }

    fn gone(&self) -> Error {
        Error::new(Code::Unavailable, format!("The {} server was stopped just now. Try again.", self.id))
    }
}
