//! The tools. Each writing tool only drafts its change: applying and settling are the same for all.

mod attachments;
mod daily;
mod edit;
mod find;
mod hits;
mod inspect;
mod query;
mod read;
mod read_document;
mod relocate;
mod retag;
mod search;
mod survey;
mod tasks;
mod write;

use std::sync::Arc;

use salver_core::Result;
use salver_core::tool::{Action, Applied, Call, Limit, Output, Overlay, Plan, Query, Settled, Tool, Toolbox, Traits};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::files::{Change, Draft};
use super::vet::vet;
use super::{Obsidian, Visit};
use crate::roots::InVault;
use crate::size;

const PAGE_SIZE: usize = 20;

pub(super) fn all(obsidian: &Obsidian) -> Vec<Arc<dyn Tool>> {
    Toolbox::new(Arc::new(obsidian.clone()))
        .query::<InVault<read::ReadTextFile>>()
        .query::<InVault<find::ListFiles>>()
        .query::<InVault<search::SearchNotes>>()
        .query::<InVault<find::FindNotesByProperty>>()
        .query::<InVault<query::QueryNotes>>()
        .query::<InVault<tasks::ListTasks>>()
        .query::<InVault<survey::ListTags>>()
        .query::<InVault<survey::FindBrokenLinks>>()
        .query::<InVault<inspect::GetOutline>>()
        .query::<InVault<inspect::ReadFrontmatterProperties>>()
        .query::<InVault<inspect::GetLinks>>()
        .action::<InVault<write::WriteTextFile>>()
        .action::<InVault<write::AppendToFile>>()
        .action::<InVault<daily::AppendToDailyNote>>()
        .action::<InVault<edit::ReplaceText>>()
        .action::<InVault<edit::EditSection>>()
        .action::<InVault<edit::UpdateFrontmatterProperties>>()
        .action::<InVault<retag::RenameTag>>()
        .action::<InVault<relocate::MoveFile>>()
        .action::<InVault<attachments::AttachExport>>()
        .action::<InVault<attachments::ExportFile>>()
        .action::<InVault<relocate::DeleteFile>>()
        .finish()
}

/// A tool that only reads. It runs off the async threads.
trait Reader: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const TITLE: &str;

    fn read(self, vault: &Visit) -> Result<Output>;
}

/// A tool that changes files. It plans off the async threads.
trait Writer: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const TITLE: &str;
    const TRAITS: Traits = Traits::WRITE;

    fn draft(self, vault: &Visit, draft: Draft) -> Result<Plan<Change>>;
}

impl<R: Reader> Query<Obsidian> for InVault<R> {
    const NAME: &str = R::NAME;
    const TITLE: &str = R::TITLE;

    async fn run(self, obsidian: &Obsidian, call: &Call) -> Result<Output> {
        obsidian.visit(self.vault_root_path, call, move |vault| size::fit(self.arguments.read(&vault)?)).await
    }
}

impl<W: Writer> Action<Obsidian> for InVault<W> {
    const NAME: &str = W::NAME;
    const TITLE: &str = W::TITLE;
    const TRAITS: Traits = W::TRAITS.limited_by(Limit::Folders);
    type Change = Change;

    async fn plan(self, obsidian: &Obsidian, call: &Call) -> Result<Plan<Change>> {
        let settings = obsidian.services.settings.current();
        let draft =
            move |vault: Visit| vet(self.arguments.draft(&vault, Draft::new(vault.view.clone()))?, &vault, &settings);
        obsidian.visit(self.vault_root_path, call, draft).await
    }

    async fn apply(change: Change, obsidian: &Obsidian, call: &Call) -> Result<Applied> {
        change.apply(obsidian, call).await
    }

    async fn foresee(change: Change, after: &Overlay, obsidian: &Obsidian, call: &Call) -> Result<Output> {
        change.foresee(after, obsidian, call).await
    }

    async fn ended(change: Change, obsidian: &Obsidian, call: &Call) -> Result<Option<String>> {
        change.ended(obsidian, call).await
    }

    async fn settle(change: Change, obsidian: &Obsidian, call: &Call) -> Result<Settled> {
        change.settle(obsidian, call).await
    }
}
