//! Files between the vault and Salver's exports.

use salver_core::tool::{Action, Applied, Call, Limit, Output, Overlay, Plan, Preview, Settled, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Map;

use crate::obsidian::files::{Change, Draft, Kind, VaultPath, version};
use crate::obsidian::vet::vet;
use crate::obsidian::{Obsidian, Visit, names};
use crate::roots::{InVault, facts_of};

/// Copies a file that another tool has exported, such as a download or an order list, into the vault, and returns the
/// embed link to put in a note. It edits no note, never overwrites a file, and the owner can undo it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AttachExport {
    /// The exportId that the other tool returned, such as exp_7k2m9x4qtb3c.
    export_id: String,
    /// Where the copy goes, such as Attachments/offer.pdf. A folder, such as Attachments/, keeps the export's name.
    vault_sub_path: String,
}

impl Action<Obsidian> for InVault<AttachExport> {
    const NAME: &str = "Obsidian_attachExport";
    const TITLE: &str = "Put an export in the vault";
    const TRAITS: Traits = Traits::WRITE.limited_by(Limit::Folders);
    type Change = Change;

    async fn plan(self, obsidian: &Obsidian, call: &Call) -> Result<Plan<Change>> {
        let AttachExport { export_id, vault_sub_path: typed } = self.arguments;
        let export = obsidian.services.exports.get_for(call, export_id.trim()).await?;
        let settings = obsidian.services.settings.current();
        let draft = move |vault: Visit| {
            let view = vault.view.clone();
            let gone =
                |_| Error::not_found(format!("The file of export {} has been deleted. Export it again.", export.id));
            let bytes = std::fs::read(&export.path).map_err(gone)?;
            let mut path = view.locate(&typed)?;
            if typed.trim_end().ends_with(['/', '\\']) || view.kind(&path)? == Some(Kind::Folder) {
                path = view.locate(path.join(&export.name).as_str())?;
            } else if !names::has_extension(path.name())
                && let Some((_, extension)) = export.name.rsplit_once('.')
            {
                path = view.locate(&format!("{path}.{extension}"))?;
            }
            names::ensure_linkable(&view, &path)?;
            let mut draft = Draft::new(view);
            draft.copy_in(&path, export.path, &bytes)?;
            let answer = Map::from_iter([("embed".to_owned(), format!("![[{path}]]").into())]);
            vet(draft.finish(Self::TITLE, &path, answer), &vault, &settings)
        };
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

/// Copies a note or an attachment out of the vault into Salver's exports, and returns its exportId and path, not its
/// content. The vault is not changed. Use it to hand a file to the user or to attach it with Email_sendMessage; to read a
/// note, use Obsidian_readTextFile.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ExportFile {
    /// The file's path, such as Attachments/offer.pdf.
    vault_sub_path: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Source {
    root: std::path::PathBuf,
    path: VaultPath,
}

impl Action<Obsidian> for InVault<ExportFile> {
    const NAME: &str = "Obsidian_exportFile";
    const TITLE: &str = "Export a file";
    const TRAITS: Traits = Traits::EXPORT.limited_by(Limit::Folders);
    type Change = Source;

    async fn plan(self, obsidian: &Obsidian, call: &Call) -> Result<Plan<Source>> {
        let plan = move |Visit { view, .. }| {
            let path = names::existing(&view, &self.arguments.vault_sub_path)?;
            let bytes = view.read(&path)?.unwrap_or_default();
            let preview = Preview::new(Self::TITLE, path.as_str()).text("Size", format!("{} bytes", bytes.len()));
            let plan = Plan::new(Source { root: view.root().to_owned(), path: path.clone() }, preview);
            let plan = plan.source(format!("copy-of-{}", view.key(&path)), path.as_str(), version(&bytes));
            Ok(Plan { facts: facts_of(view.root(), [&path]), ..plan })
        };
        obsidian.visit(self.vault_root_path, call, plan).await
    }

    async fn apply(Source { root, path }: Source, obsidian: &Obsidian, call: &Call) -> Result<Applied> {
        let name = path.name().to_owned();
        let read = move |Visit { view, .. }| view.read(&path)?.ok_or_else(|| names::missing(&view, &path));
        let bytes = obsidian.visit_at(root, call, read).await?;
        let media_type = mime_guess::from_path(&name).first_or_octet_stream();
        obsidian.services.exports.create(call, &name, media_type.as_ref(), bytes.to_vec()).await?.as_result().await
    }

    async fn settle(_: Source, obsidian: &Obsidian, call: &Call) -> Result<Settled> {
        obsidian.services.exports.settle(call).await
    }
}
