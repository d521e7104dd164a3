//! A small vault under git, inside the home, for trying Salver with no notes at hand.

use std::path::Path;

use async_trait::async_trait;
use git2::{IndexAddOption, Repository, RepositoryInitOptions, StatusOptions};
use salver_core::files::{self, blocking};
use salver_core::{Error, Result, Services};
use salver_module::{Samples, SamplesChange};

use super::roots;

/// The sample vault's path as it stands in the settings, where a relative root starts at the home.
pub const ROOT: &str = "sample-vault";
/// Its folder, while that exists.
const FOLDER_FACT: &str = "vaultFolder";

macro_rules! notes {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("sample/", $path)))),*] };
}

const NOTES: [(&str, &str); 5] = notes![
    "Start here.md",
    "Customers/张伟.md",
    "Customers/李娜.md",
    "Projects/Kettle packaging.md",
    "Daily/2026-10-27.md"
];

const DAILY_NOTES: (&str, &str) = (".obsidian/daily-notes.json", r#"{"folder": "Daily"}"#);

pub struct SampleVault(pub Services);

#[async_trait]
impl Samples for SampleVault {
    /// It comes last among the vaults, so that the owner's own stays the default.
    async fn add(&self) -> Result<SamplesChange> {
        let folder = self.0.home.root().join(ROOT);
        let shown = folder.display().to_string();
        blocking(move || if folder.exists() { Ok(()) } else { create(&folder) }).await?;
        if !is_present(&self.0) {
            roots::edit(&self.0, |roots| roots.push(ROOT.into())).await?;
        }
        Ok(SamplesChange::noting(format!("The sample vault is {shown}.")).with_fact(FOLDER_FACT, shown))
    }

    async fn remove(&self) -> Result<SamplesChange> {
        if !remove(&self.0).await? {
            return Ok(SamplesChange::default().with_fact(FOLDER_FACT, ()));
        }
        let kept = self.0.home.root().join(ROOT).display().to_string();
        Ok(SamplesChange::noting(format!("{kept} has been changed, so its files stay.")).with_fact(FOLDER_FACT, kept))
    }
}

fn is_present(services: &Services) -> bool {
    roots::written(&services.settings.current()).is_ok_and(|roots| roots.iter().any(|root| root == ROOT))
}

/// Returns whether the folder was kept, which it is if anything in it has changed.
pub async fn remove(services: &Services) -> Result<bool> {
    if is_present(services) {
        roots::edit(services, |roots| roots.retain(|root| root != ROOT)).await?;
    }
    let folder = services.home.root().join(ROOT);
    blocking(move || {
        if is_untouched(&folder) == Ok(true) {
            std::fs::remove_dir_all(&folder).map_err(Error::io("delete", &folder))?;
        }
        Ok(folder.exists())
    })
    .await
}

/// Builds the vault in a temporary folder and then renames it into place, so that a crash leaves no partial vault.
fn create(folder: &Path) -> Result<()> {
    let scratch = tempfile::Builder::new().prefix(".sample-").tempdir_in(folder.parent().unwrap_or(folder))?;
    let work = scratch.path().join("vault");
    for (name, text) in NOTES.into_iter().chain([DAILY_NOTES]) {
        let file = work.join(name);
        files::private_dir(file.parent().unwrap_or(&file))?;
        std::fs::write(&file, text).map_err(Error::io("write", &file))?;
    }
    let commit = || {
        let mut options = RepositoryInitOptions::new();
        let git = Repository::init_opts(&work, options.initial_head("main").external_template(false))?;
        let mut config = git.config()?;
        config.set_str("user.name", "Salver sample")?;
        config.set_str("user.email", "sample@salver.invalid")?;
        config.set_bool("commit.gpgsign", false)?;
        let mut index = git.index()?;
        index.add_all(["*"], IndexAddOption::FORCE, None).and_then(|()| index.write())?;
        let (author, tree) = (git.signature()?, git.find_tree(index.write_tree()?)?);
        git.commit(Some("HEAD"), &author, &author, "Add the sample notes\n", &tree, &[]).map(drop)
    };
    commit().map_err(Error::internal)?;
    std::fs::rename(&work, folder).map_err(Error::io("create", folder))
}

fn is_untouched(folder: &Path) -> Result<bool, git2::Error> {
    let git = Repository::open(folder)?;
    let is_clean = git.statuses(Some(StatusOptions::new().include_untracked(true).include_ignored(true)))?.is_empty();
    Ok(is_clean && git.references()?.count() == 1 && git.head()?.peel_to_commit()?.parent_count() == 0)
}
