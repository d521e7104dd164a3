//! The `git` server: a vault's history. It sees and commits only what is inside the vault.

mod commit;
mod history;
mod patches;
mod program;
mod rehearsed;
mod repo;
mod stage;
mod status;
mod transition;

use std::path::PathBuf;
use std::sync::Arc;

use salver_core::files::blocking;
use salver_core::server::{About, Readiness, Server};
use salver_core::settings::Values;
use salver_core::tool::{Call, Content, Output, Query, Tool, Toolbox};
use salver_core::trust::Quotes;
use salver_core::undo::{Undoer, undoer};
use salver_core::{Result, Services};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(super) use self::repo::Repo;
use super::roots::{self, InVault};
use super::size;

#[derive(Clone)]
pub struct Git {
    services: Services,
}

impl Git {
    pub fn new(services: &Services) -> Self {
        Self { services: services.clone() }
    }

    /// Runs `work` off the async threads, on the repository that holds the vault which `root` names.
    async fn visit<T: Send + 'static>(
        &self,
        root: Option<String>,
        call: &Call,
        work: impl FnOnce(&Repo) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (services, call) = (self.services.clone(), call.clone());
        let open = move || Repo::open(roots::choose(&services, root.as_deref())?, &services);
        blocking(move || work(&open()?.under(call.overlay).quoting(call.quotes))).await
    }

    async fn visit_at<T: Send + 'static>(
        &self,
        root: PathBuf,
        call: &Call,
        work: impl FnOnce(&Repo) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (services, quotes) = (self.services.clone(), call.quotes.clone());
        blocking(move || work(&Repo::open(root, &services)?.quoting(quotes))).await
    }
}

/// A tool that only reads. It runs off the async threads.
trait Reader: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const TITLE: &str;

    fn read(self, repo: &Repo) -> Result<Output>;
}

impl<R: Reader> Query<Git> for InVault<R> {
    const NAME: &str = R::NAME;
    const TITLE: &str = R::TITLE;

    async fn run(self, git: &Git, call: &Call) -> Result<Output> {
        let read = move |repo: &Repo| {
            let output = self.arguments.read(repo)?;
            for text in output.content.iter().filter_map(Content::as_text) {
                quote(&repo.quotes, &serde_json::from_str(text).unwrap_or(text.into()));
            }
            size::fit(output)
        };
        git.visit(self.vault_root_path, call, read).await
    }
}

/// Patches, old versions, messages and names may all repeat what came from outside.
fn quote(quotes: &Quotes, answer: &Value) {
    match answer {
        Value::String(text) => {
            quotes.stored(None, text);
            text.lines().filter(|line| line.contains(['/', '.'])).for_each(|line| quotes.path(line));
        }
        Value::Array(items) => items.iter().for_each(|item| quote(quotes, item)),
        Value::Object(fields) => fields.values().for_each(|field| quote(quotes, field)),
        _ => {}
    }
}

impl Server for Git {
    fn about(&self) -> About {
        About {
            id: "git".into(),
            title: "Vault history (git)".into(),
            description: "Shows how your notes changed, and commits them. It never pushes.".into(),
            instructions: "The Git_ tools work on the vault's repository, with paths from the vault's root. To save \
                           your own edits, call Git_commit with their paths: what the user has staged then stays staged."
                .into(),
        }
    }

    fn readiness(&self, settings: &Values) -> Readiness {
        roots::readiness(settings)
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Toolbox::new(Arc::new(self.clone()))
            .query::<InVault<status::Status>>()
            .query::<InVault<history::Log>>()
            .query::<InVault<patches::Diff>>()
            .query::<InVault<history::Show>>()
            .action::<InVault<stage::Add>>()
            .action::<InVault<commit::Commit>>()
            .finish()
    }

    fn undoer(&self) -> Option<Arc<dyn Undoer>> {
        Some(undoer::<transition::Transition, _>(Arc::new(self.clone())))
    }
}
