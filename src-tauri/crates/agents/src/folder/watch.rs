//! Noticing edits that are made outside Salver.

use std::path::{Path, PathBuf};
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use salver_core::events::Event;
use salver_core::files::{self, blocking};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::load::is_agent_name;
use crate::Agents;

/// Editors save in several steps, and a half-written file must not be read as the agent.
const QUIET_TIME: Duration = Duration::from_millis(100);
/// Some editors save every two seconds while a person types, and that should become one commit.
const COMMIT_AFTER: Duration = Duration::from_millis(2500);
const RETRY_AFTER: Duration = Duration::from_secs(15);

impl Agents {
    pub(crate) async fn follow_folder(self) {
        let mut events = self.services.events.subscribe(None);
        let (changed, mut changes) = mpsc::unbounded_channel();
        loop {
            // The watcher is set up afresh each time, because the folder itself may have been replaced.
            let (folder, sender) = (self.services.agents_folder(), changed.clone());
            let watcher = blocking(move || Ok(watch(&folder, sender))).await.ok().and_then(Result::ok);
            let is_watched = self.reload().await.problem.is_none() && watcher.is_some();
            let commit = async {
                tokio::time::sleep(COMMIT_AFTER).await;
                // The commit runs in a task of its own, so that the next edit cannot cut it off.
                let agents = self.clone();
                drop(self.tasks.spawn(async move { agents.commit_outside_edits().await }).await);
                if is_watched { std::future::pending().await } else { tokio::time::sleep(RETRY_AFTER).await }
            };
            let settings_change =
                async { while !matches!(events.next().await.event, Event::Settings | Event::Reset) {} };
            tokio::select! {
                () = commit => {}
                () = settings_change => {}
                _ = changes.recv() => while timeout(QUIET_TIME, changes.recv()).await.is_ok() {},
            }
        }
    }
}

fn watch(folder: &Path, changed: mpsc::UnboundedSender<()>) -> notify::Result<RecommendedWatcher> {
    let links = std::fs::read_dir(folder)?.flatten().map(|item| item.path()).filter(|path| path.is_symlink());
    let linked: Vec<_> = links.filter_map(|link| files::link_target(&link).parent().map(ToOwned::to_owned)).collect();
    let own_name = folder.file_name().map(ToOwned::to_owned);
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let matters = |path: &PathBuf| {
            path.file_name()
                .is_some_and(|name| is_agent_name(&name.to_string_lossy()) || Some(name) == own_name.as_deref())
        };
        if event.is_ok_and(|event| event.need_rescan() || !event.kind.is_access() && event.paths.iter().any(matters)) {
            let _ = changed.send(());
        }
    })?;
    watcher.watch(folder, RecursiveMode::NonRecursive)?;
    for other in linked {
        let _ = watcher.watch(&other, RecursiveMode::NonRecursive);
    }
    Ok(watcher)
}
