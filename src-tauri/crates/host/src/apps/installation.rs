//! An app as it is on this computer: its config files, and what Salver did to them. Everything here blocks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use salver_core::home::Home;
use salver_core::{Result, files};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::config::{Before, Config};
use super::entry::{ENTRY_NAME, Entry};
use super::known::{self, Description, Folders};
use super::program::Program;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ConfigAction {
    Create,
    Add,
    Replace,
    Keep,
}

/// What connecting does to one file. It shows no other entry, since those may hold keys.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct ConfigChange {
    pub file: PathBuf,
    pub action: ConfigAction,
    pub entry: Entry,
    /// The JSON of the entry that gives way.
    pub replaces: Option<String>,
    /// Set once the change is made.
    pub backup: Option<PathBuf>,
}

/// Kept in the home while an app is connected.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    command: Option<PathBuf>,
    files: BTreeMap<PathBuf, Option<Before>>,
}

pub struct Installation {
    app: &'static Description,
    home: Home,
    program: Program,
    record: Record,
    files: Vec<PathBuf>,
}

impl Installation {
    /// `locations` are where another process would look. The host's own environment may have been stripped.
    pub fn find(home: &Home, app: &'static Description, locations: Option<Vec<PathBuf>>) -> Result<Self> {
        // A lost record costs only the exactness of a later disconnect.
        let record = files::read_optional(&record_file(home, app))?.and_then(|text| serde_json::from_str(&text).ok());
        let record: Record = record.unwrap_or_default();
        let mut candidates = locations.map_or_else(|| Folders::here().map(|folders| (app.locations)(&folders)), Ok)?;
        candidates.retain(|file| !record.files.contains_key(file));
        candidates.splice(0..0, record.files.keys().cloned());
        let files = known::in_use(&candidates, Path::exists);
        Ok(Self { app, home: home.clone(), program: Program::locate(home)?, record, files })
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn is_found(&self) -> bool {
        self.files.iter().any(|file| file.parent().is_some_and(Path::exists))
    }

    pub fn seems_running(&self) -> bool {
        self.files.iter().any(|file| known::seems_running(file))
    }

    /// Whether any config leads to this home.
    pub fn has_entry(&self) -> bool {
        self.configs().flatten().any(|config| self.own_entry(&config).is_some())
    }

    /// Each file's entry, or the first reason why the app cannot reach Salver.
    pub fn sound_entries(&self) -> Result<Vec<Entry>, String> {
        let (name, wanted) = (self.app.name, self.wanted());
        let check = |config: Result<Config>| {
            let config = config.map_err(|refusal| refusal.to_string())?;
            let Some(value) = &config.entry else {
                return Err(format!("Salver's entry is gone from the config. {name} can overwrite it while it runs."));
            };
            let is_ours = |path: &PathBuf| *path == wanted.command || Some(path) == self.record.command.as_ref();
            match Entry::read(value) {
                Some(entry) if !entry.leads_to(&self.home) => {
                    Err(format!("The {ENTRY_NAME} entry in the config now leads to another Salver home."))
                }
                Some(entry) if entry.args == wanted.args && is_ours(&entry.command) => {
                    let gone = || format!("The program that {name} launches is gone: {}.", entry.command.display());
                    entry.command.is_file().then(|| entry.clone()).ok_or_else(gone)
                }
                _ => Err("Salver's entry in the config has been changed.".to_owned()),
            }
        };
        self.configs().map(check).collect()
    }

    /// Changes nothing. One file that cannot be edited refuses them all.
    pub fn preview(&self) -> Result<Vec<ConfigChange>> {
        Ok(self.plan()?.into_iter().map(|(_, change)| change).collect())
    }

    pub fn connect(mut self) -> Result<Vec<ConfigChange>> {
        let command = self.program.install()?.to_owned();
        // Read after the copy, which takes a while, so that no edit made meanwhile is lost.
        let plan = self.plan()?;
        self.record.command = Some(command);
        let mut changes = Vec::new();
        for (config, mut change) in plan {
            let recorded = self.record.files.entry(config.path.clone()).or_default();
            if change.action != ConfigAction::Keep {
                let before = config.write_entry(&serde_json::to_value(&change.entry)?)?;
                if let Before::Backup(backup) = &before {
                    change.backup = Some(backup.clone());
                }
                if change.action != ConfigAction::Replace {
                    *recorded = Some(before);
                }
            }
            self.save_record()?;
            changes.push(change);
        }
        Ok(changes)
    }

    /// Returns the files that changed. An entry that leads to another home is not Salver's to remove here.
    pub fn disconnect(self) -> Result<Vec<PathBuf>> {
        let mut changed = Vec::new();
        for config in self.configs().collect::<Result<Vec<_>>>()? {
            let Some(value) = &config.entry else { continue };
            if Entry::read(value).is_none_or(|entry| entry.leads_to(&self.home)) {
                config.remove_entry(self.record.files.get(&config.path).and_then(Option::as_ref))?;
                changed.push(config.path);
            }
        }
        let _ = std::fs::remove_file(record_file(&self.home, self.app));
        Ok(changed)
    }

    fn plan(&self) -> Result<Vec<(Config, ConfigChange)>> {
        let plan = |config: Result<Config>| {
            let config = config?;
            let current = config.entry.as_ref().and_then(Entry::read);
            let entry = self.wanted().keeping_variables_of(current.clone());
            let action = match &config.entry {
                Some(_) if current.as_ref() == Some(&entry) => ConfigAction::Keep,
                Some(_) => ConfigAction::Replace,
                None if config.exists() => ConfigAction::Add,
                None => ConfigAction::Create,
            };
            if action != ConfigAction::Keep {
                config.ensure_writable()?;
            }
            let replaced = config.entry.as_ref().filter(|_| action == ConfigAction::Replace);
            let replaces = replaced.map(|old: &Value| format!("{old:#}"));
            let change = ConfigChange { file: config.path.clone(), action, entry, replaces, backup: None };
            Ok((config, change))
        };
        self.configs().map(plan).collect()
    }

    fn configs(&self) -> impl Iterator<Item = Result<Config>> {
        self.files.iter().map(|file| Config::read(self.app, file))
    }

    fn own_entry(&self, config: &Config) -> Option<Entry> {
        Entry::read(config.entry.as_ref()?).filter(|entry| entry.leads_to(&self.home))
    }

    fn wanted(&self) -> Entry {
        Entry::new(&self.home, self.program.lasting_path().to_owned(), Some(self.app.id))
    }

    fn save_record(&self) -> Result<()> {
        let (file, text) = (record_file(&self.home, self.app), serde_json::to_string_pretty(&self.record)?);
        if files::read_optional(&file)?.as_ref() == Some(&text) {
            return Ok(());
        }
        files::write_atomic(&file, text.as_bytes())
    }
}

fn record_file(home: &Home, app: &Description) -> PathBuf {
    home.data().join(format!("app-{}.json", app.id))
}
