//! Other systems behind the gate: MCP servers by command or URL, and APIs by their OpenAPI documents. This keeps the
//! catalog in step with `[servers]` in the settings.

mod connect;
mod content;
mod keys;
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
use salver_openapi::Api;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::connect::Connector;
pub use self::keys::secret_destinations;
use self::log::Log;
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
    /// A server is started here only if its tools are not known yet. The others start on first use.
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

    /// Restarts a server, or reads an API's document again. A failure is reported in the view, and not as an error.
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

    /// Whether the server would ask an app for its open folders, which then replace the folders in its arguments. The
    /// server is started once to find out, and nothing is stored.
    pub async fn asks_for_roots(&self, spec: &Spec) -> Result<bool> {
        let (services, spec) = (&self.gate.services, &Spec { timeout_seconds: None, ..spec.clone() });
        let (log, stop) = (&Log::default(), &self.closing);
        Connector { services, spec, log, stop, tasks: &self.tasks, offers_roots: true }.asks_for_roots().await
    }

    /// Writes a server into the settings, stores the keys that were typed, and starts it. A failure to start is
    /// reported in the view, and not as an error.
    pub async fn save(&self, id: &str, mut spec: Spec, is_new: bool) -> Result<View> {
        spec.mark_keys_in_url();
        spec.check()?;
        let mut saving = self.gate.services.secrets.begin_save().await?;
        self.follow_settings().await;
        let old = sections(&saving.settings)?.remove(id).unwrap_or_default();
        if is_new {
            self.ensure_free(id)?;
            self.forget(id).await?;
        } else if let Ok(old) = self.get(id)?.spec() {
            spec.refuse_carried_keys(old)?;
            saving.replaced = old.clone().own_secrets(id);
        }
        // The names of the server's secrets are generated, so they must not collide with a secret that is stored for
        // something else.
        let stored = self.gate.services.secrets.list().await?.into_iter().map(|secret| secret.id);
        saving.typed.rewrites(&format!("{SECTION}.{id}"));
        saving.typed.reserve_names(stored.filter(|name| !saving.replaced.contains(name)));
        spec.mark_keys_in_arguments();
        spec.store_keys(id, &mut saving.typed);
        let keys = serde_json::to_value(spec)?;
        let changed = keys.as_object().into_iter().flatten().filter(|(key, value)| old[key] != **value);
        let edits = changed.map(|(key, value)| Edit::set_json(&[SECTION, id, key], value)).collect();
        saving.finish(SECTION, edits).await?;
        self.follow_settings().await;
        let upstream = self.get(id)?;
        // An existing server is restarted even if its settings are the same, because a secret may have a new value
        // under its old name.
        let _ = if is_new { upstream.ready().await } else { upstream.restart().await };
        Ok(upstream.view())
    }

    /// Removes a server, with its grants, its tools' policies and the secrets that were stored for it.
    pub async fn remove(&self, id: &str) -> Result<()> {
        let mut saving = self.gate.services.secrets.begin_save().await?;
        saving.replaced = self.get(id)?.spec().map(|spec| spec.clone().own_secrets(id)).unwrap_or_default();
        let tools = self.gate.catalog.server(id)?.tools.clone();
        let name = id.to_owned();
        let edits = move |values: &Values| {
            let mut edits: Vec<_> = tools.iter().map(|tool| Edit::remove(&["policy", &tool.spec().name])).collect();
            let off: Vec<_> = values.disabled_servers.iter().filter(|other| **other != name).cloned().collect();
            edits.extend((off != values.disabled_servers).then(|| Edit::set_list(&["disabled_servers"], &off)));
            edits.into_iter().chain([Edit::remove(&[SECTION, &name])]).collect()
        };
        let settings = self.gate.services.settings.clone();
        saving.finish_with(async move { settings.edit(edits).await }).await?;
        self.follow_settings().await;
        // The server's working directory is removed only if it is empty.
        let _ = tokio::fs::remove_dir(self.gate.services.home.server_folders().join(id)).await;
        self.forget(id).await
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
                    upstream.discover_tools();
                    upstream.publish();
                    upstream
                }
            };
            upstream.discover_tools();
            now.push(upstream);
        }
        (*self.upstreams.lock(), *self.refused.lock()) = (now, refused);
        services.events.emit(Event::Data { server: SECTION.into() });
    }
}

fn sections(settings: &Values) -> Result<Map<String, Value>> {
    Ok(settings.section(SECTION)?.unwrap_or_default())
}
