//! Other systems behind the gate: MCP servers by command or URL, and APIs by their OpenAPI documents. This keeps the
//! catalog in step with `[servers]` in the settings.

mod connect;
mod content;
mod listing;
mod log;
mod record;
mod session;
pub mod spec;
mod survey;
mod tools;
mod upstream;
mod view;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use salver_core::events::Event;
use salver_core::gate::Gate;
use salver_core::settings::{Edit, Values};
use salver_core::{Error, Result, suggest};
use salver_servers::openapi::Api;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::record::Held;
use self::record::Record;
use self::spec::{SECTION, Spec, check_id};
use self::upstream::Upstream;
pub use self::view::{ApiOutline, State, View};

/// A process gets three seconds after its input is closed, and three more after a signal.
const STOPPING_TIME: Duration = Duration::from_secs(8);

#[derive(Clone)]
pub struct Hosted {
    gate: Gate,
    upstreams: Arc<Mutex<Vec<Arc<Upstream>>>>,
    /// Sections that make no server, each with the cause.
    refused: Arc<Mutex<Vec<String>>>,
    /// Held from reading the settings until the catalog follows them.
    turn: Arc<tokio::sync::Mutex<()>>,
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl Hosted {
    /// Starts no server whose tools are known.
    pub async fn open(gate: &Gate) -> Self {
        let (upstreams, refused, turn, closing, tasks) = Default::default();
        let hosted = Self { gate: gate.clone(), upstreams, refused, turn, closing, tasks };
        let (mut events, follower) = (gate.services.events.subscribe(None), hosted.clone());
        hosted.follow_settings().await;
        tokio::spawn(hosted.closing.clone().run_until_cancelled_owned(async move {
            loop {
                if matches!(events.next().await.event, Event::Settings | Event::Reset) {
                    follower.follow_settings().await;
                }
            }
        }));
        hosted
    }

    pub async fn close(&self) {
        self.closing.cancel();
        self.upstreams.lock().iter().for_each(|upstream| upstream.stop());
        self.tasks.close();
        let _ = tokio::time::timeout(STOPPING_TIME, self.tasks.wait()).await;
    }

    pub fn list(&self) -> Vec<View> {
        self.upstreams.lock().iter().map(|upstream| upstream.view()).collect()
    }

    /// What the owner should look at, in sentences.
    pub fn problems(&self) -> Vec<String> {
        let upstreams = self.upstreams.lock().clone();
        let problem = |upstream: &Arc<Upstream>| match upstream.spec() {
            Err(error) => Some(error.message),
            Ok(_) if upstream.is_off() || upstream.record.lock().held().is_empty() => None,
            Ok(_) => Some(format!("The {} server has changed its tools. See how under Connections.", upstream.id)),
        };
        self.refused.lock().iter().cloned().chain(upstreams.iter().filter_map(problem)).collect()
    }

    pub fn log(&self, id: &str) -> Result<Vec<String>> {
        Ok(self.get(id)?.log.lines())
    }

    /// Starts it afresh, or reads its document again. A failure is in the view.
    pub async fn restart(&self, id: &str) -> Result<View> {
        let upstream = self.get(id)?;
        let _ = upstream.restart().await;
        Ok(upstream.view())
    }

    pub async fn accept(&self, id: &str, tool: &str, version: &str) -> Result<View> {
        let upstream = self.get(id)?;
        upstream.accept(tool, version).await.map(|()| upstream.view())
    }

    /// Reads a document for the owner to pick from, and changes nothing.
    pub async fn outline(&self, spec: &Spec) -> Result<ApiOutline> {
        let document = spec.openapi.clone().ok_or_else(|| Error::invalid("Name the document, as openapi."))?;
        Ok(Api { services: self.gate.services.clone(), document, endpoint: spec.endpoint() }.read().await?.into())
    }

    /// Whether a new server could have this id.
    pub fn ensure_free(&self, id: &str) -> Result<()> {
        check_id(id)?;
        // Records are files, and some file systems ignore case.
        if self.gate.catalog.servers().iter().any(|listed| listed.about.id.eq_ignore_ascii_case(id)) {
            return Err(Error::conflict(format!("There is a server named {id} already. Pick another name.")));
        }
        Ok(())
    }

    /// Writes it into the settings and starts it. A failure to start is in the view.
    pub async fn save(&self, id: &str, spec: Spec, is_new: bool) -> Result<View> {
        spec.check()?;
        if is_new {
            self.ensure_free(id)?;
            self.forget(id).await?;
        } else {
            self.get(id)?;
        }
        let (name, keys) = (id.to_owned(), serde_json::to_value(spec)?);
        let edits = move |values: &Values| {
            let old = sections(values).ok().and_then(|mut all| all.remove(&name)).unwrap_or_default();
            let changed = keys.as_object().into_iter().flatten().filter(|(key, value)| old[key] != **value);
            changed.map(|(key, value)| Edit::set_json(&[SECTION, &name, key], value)).collect()
        };
        self.gate.services.settings.edit(edits).await?;
        self.follow_settings().await;
        let upstream = self.get(id)?;
        // A key that it is given may have changed under the same name.
        let _ = if is_new { upstream.ready().await } else { upstream.restart().await };
        Ok(upstream.view())
    }

    /// With its grants, its tools' policies and the secrets that were stored for it.
    pub async fn remove(&self, id: &str) -> Result<()> {
        let secrets = self.get(id)?.spec().map(Spec::secret_names).unwrap_or_default();
        let tools = self.gate.catalog.server(id)?.tools.clone();
        let name = id.to_owned();
        let edits = move |values: &Values| {
            let mut edits: Vec<_> = tools.iter().map(|tool| Edit::remove(&["policy", &tool.spec().name])).collect();
            let off: Vec<_> = values.disabled_servers.iter().filter(|other| **other != name).cloned().collect();
            edits.extend((off != values.disabled_servers).then(|| Edit::set_list(&["disabled_servers"], &off)));
            edits.into_iter().chain([Edit::remove(&[SECTION, &name])]).collect()
        };
        self.gate.services.settings.edit(edits).await?;
        self.follow_settings().await;
        self.forget(id).await?;
        let own = secrets.into_iter().filter(|secret| secret.starts_with(&format!("{id}-")));
        self.gate.services.secrets.remove_unused(own.collect::<Vec<_>>()).await
    }

    async fn forget(&self, id: &str) -> Result<()> {
        Record::forget(&self.gate.services.home, id).await;
        self.gate.forget_server(id).await
    }

    fn get(&self, id: &str) -> Result<Arc<Upstream>> {
        let upstreams = self.upstreams.lock();
        upstreams.iter().find(|upstream| upstream.id == id).cloned().ok_or_else(|| {
            let hint = suggest::hint(id, upstreams.iter().map(|upstream| upstream.id.as_str()));
            Error::not_found(format!("There is no hosted server {id}.{hint} `salver server list` shows them all."))
        })
    }

    async fn follow_settings(&self) {
        let (_turn, services, catalog) = (self.turn.lock().await, &self.gate.services, &self.gate.catalog);
        let sections = sections(&services.settings.current());
        let mut refused: Vec<_> = sections.as_ref().err().map(|error| error.message.clone()).into_iter().collect();
        let (sections, before, mut now) = (sections.unwrap_or_default(), self.upstreams.lock().clone(), Vec::new());
        for gone in before.iter().filter(|upstream| !sections.contains_key(&upstream.id)) {
            gone.stop();
            catalog.remove(&gone.id);
        }
        for (id, table) in &sections {
            let (spec, old) = (Spec::read(id, table), before.iter().find(|upstream| upstream.id == *id));
            let upstream = match (old, self.ensure_free(id)) {
                (Some(old), _) if old.spec == spec => old.clone(),
                (None, Err(error)) => {
                    refused.push(format!("salver.toml, [{SECTION}.{id}]: {}", error.message));
                    continue;
                }
                _ => {
                    old.inspect(|old| old.stop());
                    let upstream = Upstream::new(id, spec, services, catalog, &self.tasks).await;
                    upstream.introduce();
                    upstream.publish();
                    upstream
                }
            };
            upstream.introduce();
            now.push(upstream);
        }
        (*self.upstreams.lock(), *self.refused.lock()) = (now, refused);
        services.events.emit(Event::Data { server: SECTION.into() });
    }
}

fn sections(settings: &Values) -> Result<Map<String, Value>> {
    Ok(settings.section(SECTION)?.unwrap_or_default())
}
