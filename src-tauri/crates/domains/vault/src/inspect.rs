//! Trying a folder as a vault, for the owner who is about to choose it.

use std::path::PathBuf;

use salver_core::files::blocking;
use salver_core::tool::Overlay;
use salver_core::{Error, Result, Services};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::git::Repo;
use super::obsidian::files::{Kind, View};
use super::path::VaultPath;
use super::roots;

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "VaultFindings")]
pub struct Findings {
    pub folder: PathBuf,
    pub notes: usize,
    /// Whether Obsidian has ever opened it.
    pub is_obsidian: bool,
    /// How its history stands, in a sentence.
    pub history: String,
}

/// An error says why it cannot be a vault.
pub async fn inspect(services: &Services, root: String) -> Result<Findings> {
    let services = services.clone();
    blocking(move || {
        roots::forget_removed(&services)?;
        let folder = roots::real(&services, &root)?;
        let (view, top) = (
            View::open(folder.clone(), services.home.clone(), services.agents_folder(), Overlay::default())?,
            VaultPath::default(),
        );
        if view.is_private(&top) || services.home.root().canonicalize().is_ok_and(|home| home == folder) {
            return Err(Error::invalid(format!("{root} holds Salver's own files. Choose the folder of your notes.")));
        }
        let notes = view.walk(&top)?.iter().filter(|file| file.path.is_note()).count();
        let history = match Repo::open(folder.clone(), &services.home).and_then(|repo| repo.branch()) {
            Ok(Some(branch)) => format!("Git keeps its history, on {}.", branch.trim_start_matches("refs/heads/")),
            Ok(None) => "Git keeps its history, but no branch is checked out.".to_owned(),
            Err(error) => error.message,
        };
        Ok(Findings { folder, notes, is_obsidian: view.kind(&top.join(".obsidian"))? == Some(Kind::Folder), history })
    })
    .await
}
