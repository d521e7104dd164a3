//! Trying a folder as a vault, for the owner who is about to choose it.

use salver_core::files::blocking;
use salver_core::tool::Overlay;
use salver_core::{Error, Result, Services};
use salver_module::connection::Finding;

use super::git::Repo;
use super::guard::settings_folders;
use super::obsidian::files::View;
use super::path::VaultPath;
use super::roots;

/// An error says why the folder cannot be a vault.
pub async fn inspect(services: &Services, root: String) -> Result<Finding> {
    let services = services.clone();
    blocking(move || {
        roots::forget_removed(&services)?;
        let folder = roots::real(&services, &root)?;
        let (view, top) = (View::open(folder.clone(), &services, Overlay::default())?, VaultPath::default());
        if view.is_private(&top) || services.home.root().canonicalize().is_ok_and(|home| home == folder) {
            return Err(Error::invalid(format!("{root} holds Salver's own files. Choose the folder of your notes.")));
        }
        let notes = view.walk(&top)?.iter().filter(|file| file.path.is_note()).count();
        let history = match Repo::open(folder.clone(), &services).and_then(|repo| repo.branch()) {
            Ok(Some(branch)) => format!("Git keeps its history, on {}.", branch.trim_start_matches("refs/heads/")),
            Ok(None) => "Git keeps its history, but no branch is checked out.".to_owned(),
            Err(error) => error.message,
        };
        let mut message =
            format!("Found {notes} note{} in {}. {history}", if notes == 1 { "" } else { "s" }, folder.display());
        if !settings_folders(&folder).iter().any(|name| folder.join(name).is_dir()) {
            message += " Obsidian has not opened this folder. AI apps would reach every file in it.";
        }
        Ok(Finding { is_warning: notes == 0, ..Finding::success(message) })
    })
    .await
}
