//! The folder that holds everything Salver stores.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Code, Error, Result, files};

pub const HOME_VARIABLE: &str = "SALVER_HOME";

#[derive(Debug, Clone)]
pub struct Home {
    root: PathBuf,
    chosen: bool,
    files: Arc<[OwnFile]>,
}

/// A file or folder that a module keeps in the home's root. No tool may write there.
#[derive(Debug, Clone, Copy)]
pub struct OwnFile {
    pub name: &'static str,
    /// Whether it is a TOML file of settings. Such a file may point to secrets, and no tool may read it either.
    pub is_settings: bool,
}

impl Home {
    /// `SALVER_HOME`, or the platform's usual data folder. Creates nothing.
    pub fn locate() -> Result<Self> {
        if let Some(root) = std::env::var_os(HOME_VARIABLE).filter(|value| !value.is_empty()) {
            return Self::at(Path::new(&root));
        }
        let data = dirs::data_local_dir().ok_or_else(|| {
            Error::new(Code::NotSetUp, "This user has no home folder. Set SALVER_HOME to a folder for Salver's data.")
        })?;
        Ok(Self { root: data.join("salver"), chosen: false, files: Arc::default() })
    }

    pub fn at(root: &Path) -> Result<Self> {
        let root = files::expand_tilde(root);
        Ok(Self {
            root: std::path::absolute(&root).map_err(Error::io("resolve", &root))?,
            chosen: true,
            files: Arc::default(),
        })
    }

    pub fn with_files(self, files: Arc<[OwnFile]>) -> Self {
        Self { files, ..self }
    }

    pub fn files(&self) -> &[OwnFile] {
        &self.files
    }

    /// The modules' files of settings, beside `salver.toml`.
    pub fn other_settings_files(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().filter(|file| file.is_settings).map(|file| self.root.join(file.name))
    }

    /// Creates the folders that the host needs, for their owner only.
    pub fn create(&self) -> Result<()> {
        [self.root.clone(), self.data(), self.run(), self.cache()].iter().try_for_each(|dir| files::private_dir(dir))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether the user named this home, so that programs launched elsewhere must be told about it.
    pub fn is_chosen(&self) -> bool {
        self.chosen
    }

    pub fn settings_file(&self) -> PathBuf {
        self.root.join("salver.toml")
    }

    /// The settings that were last in force.
    pub fn last_good_settings(&self) -> PathBuf {
        self.data().join("settings.last-good.toml")
    }

    /// The folder for records. They are kept out of the root, so that database writes do not wake the settings watcher.
    pub fn data(&self) -> PathBuf {
        self.root.join("data")
    }

    pub fn database(&self) -> PathBuf {
        self.data().join("salver.db")
    }

    /// The lock, socket, address and log of the running host.
    pub fn run(&self) -> PathBuf {
        self.root.join("run")
    }

    /// Whatever can be deleted and rebuilt.
    pub fn cache(&self) -> PathBuf {
        self.root.join("cache")
    }

    pub fn exports(&self) -> PathBuf {
        self.root.join("exports")
    }

    pub fn agents(&self) -> PathBuf {
        self.root.join("agents")
    }

    /// The default folder for backups. It also keeps the files that a restore has replaced.
    pub fn backups(&self) -> PathBuf {
        self.root.join("backups")
    }

    /// Holds a working directory for each MCP server that was moved into Salver from another app.
    pub fn server_folders(&self) -> PathBuf {
        self.root.join("servers")
    }

    /// The copy of `salver` that AI apps launch.
    pub fn programs(&self) -> PathBuf {
        self.root.join("bin")
    }

    /// The files and folders that only Salver and its owner may see, even when the home lies inside a vault.
    pub fn own_places(&self) -> Vec<PathBuf> {
        let own = [
            self.settings_file(),
            self.data(),
            self.run(),
            self.cache(),
            self.exports(),
            self.programs(),
            self.backups(),
            self.server_folders(),
        ];
        own.into_iter().chain(self.other_settings_files()).collect()
    }
}
