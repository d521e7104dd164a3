//! An app as it is on this computer: its config files, and what Salver did to them. Everything here blocks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use salver_core::home::Home;
use salver_core::{Error, Result, files};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::config::{Before, Config};
use super::document;
use super::entry::{ENTRY_NAME, Entry};
use super::known::{self, Description, Folders};
use super::moves::Move;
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
    /// The entry in the file's own syntax.
    pub snippet: String,
    /// The JSON of the entry that gives way.
    pub replaces: Option<String>,
    /// Set once the change is made.
    pub backup: Option<PathBuf>,
}

/// Which of an app's configs are meant.
#[derive(Debug, Clone)]
pub enum Scope {
    /// The user's own, and those of the projects that are connected.
    User,
    /// The one in this folder.
    Project(PathBuf),
    /// Those that are connected, or the user's own if none is.
    Connected,
}

/// Kept in the home while an app is connected.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    command: Option<PathBuf>,
    files: BTreeMap<PathBuf, Option<Before>>,
    /// What each connected project's config was before Salver's entry, by the project's folder.
    #[serde(default)]
    projects: BTreeMap<PathBuf, Option<Before>>,
    /// Oldest first.
    #[serde(default)]
    pub moves: Vec<Move>,
}

pub struct Installation {
    pub(super) app: &'static Description,
    pub(super) home: Home,
    pub(super) record: Record,
    program: Program,
    /// Each config, with its project's folder if it is a project's.
    files: Vec<(PathBuf, Option<PathBuf>)>,
}

impl Installation {
    /// `locations`, if given, are the config paths as the calling process sees them. The host may have been started
    /// with a stripped environment, and so look in the wrong place.
    pub fn find(home: &Home, app: &'static Description, scope: Scope, locations: Option<Vec<PathBuf>>) -> Result<Self> {
        // A damaged record is ignored. Without it, a later disconnect just cannot restore the config byte for byte.
        let record = files::read_optional(&record_file(home, app))?.and_then(|text| serde_json::from_str(&text).ok());
        let mut record: Record = record.unwrap_or_default();
        record.projects.retain(|folder, _| folder.is_dir());
        let mut candidates = locations.map_or_else(|| Folders::here().map(|folders| (app.locations)(&folders)), Ok)?;
        candidates.retain(|file| !record.files.contains_key(file));
        candidates.splice(0..0, record.files.keys().cloned());
        let (mut own, mut projects) =
            (known::in_use(&candidates, Path::exists), Vec::from_iter(record.projects.keys().cloned()));
        match scope {
            Scope::Project(folder) => (own, projects) = (Vec::new(), vec![project_folder(app, &folder, &own)?]),
            Scope::Connected if record.files.is_empty() && !projects.is_empty() => own.clear(),
            Scope::Connected | Scope::User => {}
        }
        let projects = projects.into_iter().filter_map(|folder| Some((folder.join(app.project_file?), Some(folder))));
        let files = own.into_iter().map(|file| (file, None)).chain(projects).collect();
        Ok(Self { app, home: home.clone(), program: Program::locate(home)?, record, files })
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.files.iter().map(|(file, _)| file.clone()).collect()
    }

    pub fn projects(&self) -> Vec<PathBuf> {
        self.record.projects.keys().cloned().collect()
    }

    pub fn is_found(&self) -> bool {
        self.files.iter().any(|(file, _)| known::is_found(file))
    }

    pub fn seems_running(&self) -> bool {
        self.files.iter().any(|(file, _)| known::seems_running(file))
    }

    /// Whether Salver connected this app. A client with the app's name does not prove that, nor does just any entry,
    /// since the owner may have made those by hand.
    pub fn was_connected(&self) -> bool {
        self.record.command.is_some() || self.has_entry()
    }

    /// Whether any config leads to this home, as this app's client.
    pub fn has_entry(&self) -> bool {
        let entries = self.configs().flatten().filter_map(|config| Entry::read(config.entry.as_ref()?));
        entries.into_iter().any(|entry| entry.leads_to(&self.home) && entry.args == self.wanted().args)
    }

    /// Each file's entry, or the first reason why the app cannot reach Salver.
    pub fn sound_entries(&self) -> Result<Vec<Entry>, String> {
        let (name, wanted) = (self.app.name, self.wanted());
        let check = |config: Result<Config>| {
            let config = config.map_err(|refusal| refusal.to_string())?;
            let Some(value) = &config.entry else {
                let cause = if self.app.overwrites {
                    format!(" {name} can overwrite it while it runs.")
                } else {
                    String::new()
                };
                return Err(format!("Salver's entry is gone from {}.{cause}", config.path.display()));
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

    /// Shows what connecting would do, and changes nothing. It fails if any one of the files cannot be edited.
    pub fn preview(&self) -> Result<Vec<ConfigChange>> {
        Ok(self.plan()?.into_iter().map(|(_, change)| change).collect())
    }

    pub fn connect(mut self) -> Result<Vec<ConfigChange>> {
        let command = self.program.install()?.to_owned();
        // The configs are read after the program is copied, which takes a while, so that no edit made meanwhile is
        // lost.
        let plan = self.plan()?;
        self.record.command = Some(command);
        let mut changes = Vec::new();
        for ((config, mut change), (_, project)) in plan.into_iter().zip(self.files.clone()) {
            // A backup in a project could be committed, with the keys that it holds.
            let backup = if project.is_some() { self.backup_in_home() } else { config.path.clone() };
            let recorded = match project {
                Some(folder) => self.record.projects.entry(folder).or_default(),
                None => self.record.files.entry(config.path.clone()).or_default(),
            };
            if change.action != ConfigAction::Keep {
                let before = config.write_entry(&serde_json::to_value(&change.entry)?, &backup)?;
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

    /// Whether it would still be connected without these configs.
    pub fn has_others(&self) -> bool {
        let is_meant = |folder: &PathBuf| self.files.iter().any(|(_, project)| project.as_ref() == Some(folder));
        let has_own = !self.record.files.is_empty() && self.files.iter().all(|(_, project)| project.is_some());
        has_own || !self.record.projects.keys().all(is_meant)
    }

    /// Returns the files that changed. An entry that leads to another home is not Salver's to remove here.
    pub fn disconnect(mut self) -> Result<Vec<PathBuf>> {
        let (mut changed, has_others) = (Vec::new(), self.has_others());
        for (config, (_, project)) in self.configs().collect::<Result<Vec<_>>>()?.into_iter().zip(&self.files) {
            let before = match project {
                Some(folder) => self.record.projects.remove(folder),
                None => self.record.files.remove(&config.path),
            };
            let Some(value) = &config.entry else { continue };
            if Entry::read(value).is_none_or(|entry| entry.leads_to(&self.home)) {
                config.remove_entry(before.flatten().as_ref())?;
                changed.push(config.path);
            }
        }
        if has_others {
            self.save_record()?;
        } else {
            let _ = std::fs::remove_file(record_file(&self.home, self.app));
        }
        Ok(changed)
    }

    /// The user's own configs that Salver has connected.
    pub(super) fn own_configs(&self) -> Result<Vec<Config>> {
        self.record.files.keys().map(|file| Config::read(self.app, file)).collect()
    }

    pub(super) fn backup_in_home(&self) -> PathBuf {
        self.home.data().join(format!("app-{}-config", self.app.id))
    }

    fn plan(&self) -> Result<Vec<(Config, ConfigChange)>> {
        let plan = |config: Result<Config>| {
            let config = config?;
            let current = config.entry.as_ref().and_then(Entry::read);
            let entry = self.wanted().keeping_additions_to(current.clone());
            let action = match &config.entry {
                Some(_) if current.as_ref() == Some(&entry) => ConfigAction::Keep,
                Some(_) => ConfigAction::Replace,
                None if config.exists() => ConfigAction::Add,
                None => ConfigAction::Create,
            };
            if action != ConfigAction::Keep {
                config.ensure_writable()?;
            }
            let replaced = if action == ConfigAction::Replace { config.entry.as_ref() } else { None };
            let replaces = replaced.map(|old: &Value| format!("{old:#}"));
            let blank = document::parse("", self.app.syntax, self.app.section).map_err(Error::internal)?;
            let snippet = blank.with(ENTRY_NAME, &serde_json::to_value(&entry)?).trim_end().to_owned();
            let change = ConfigChange { file: config.path.clone(), action, entry, snippet, replaces, backup: None };
            Ok((config, change))
        };
        self.configs().map(plan).collect()
    }

    fn configs(&self) -> impl Iterator<Item = Result<Config>> {
        self.files.iter().map(|(file, _)| Config::read(self.app, file))
    }

    fn wanted(&self) -> Entry {
        let others = self.app.names_transport.then(|| ("type".to_owned(), "stdio".into())).into_iter().collect();
        Entry { others, ..Entry::new(&self.home, self.program.lasting_path().to_owned(), Some(self.app.id)) }
    }

    pub(super) fn save_record(&self) -> Result<()> {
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

fn project_folder(app: &Description, folder: &Path, own: &[PathBuf]) -> Result<PathBuf> {
    let file = app
        .project_file
        .ok_or_else(|| Error::invalid(format!("Salver connects {} for all projects at once.", app.name)))?;
    let found = Some(files::expand_tilde(folder)).filter(|folder| folder.is_absolute() && folder.is_dir());
    let missing = || Error::invalid(format!("There is no folder {}. Give the project's whole path.", folder.display()));
    let found: PathBuf = found.ok_or_else(missing)?.components().collect();
    if own.contains(&found.join(file)) {
        return Err(Error::invalid(format!("That is {}'s config for all projects. Name no project for it.", app.name)));
    }
    Ok(found)
}
