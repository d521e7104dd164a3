//! What the owner has set in Obsidian and its plugins.

use salver_core::{Error, Result};
use serde_json::Value;

use super::files::{VaultPath, View};
use super::note::lines::BOM;
use crate::guard::settings_folders;

const DATE: &str = "YYYY-MM-DD";
const TIME: &str = "HH:mm";
const PERIODIC_NOTES: &str = "periodic-notes";
/// Where Obsidian and Templater keep the name of their folder, or of a single template.
const TEMPLATES: [(&str, &str); 4] = [
    ("templates.json", "folder"),
    ("plugins/templater-obsidian/data.json", "templates_folder"),
    ("daily-notes.json", "template"),
    ("zk-prefixer.json", "template"),
];

pub struct Config<'a> {
    view: &'a View,
    pub folder: VaultPath,
}

/// Formats are those of Moment.js.
pub struct DailyNotes {
    pub folder: String,
    pub format: String,
    pub template: Option<String>,
    /// What `{{date}}` and `{{time}}` give in that template.
    pub formats: [String; 2],
}

impl<'a> Config<'a> {
    /// Of several settings folders, the one that Obsidian has last used on a computer counts, and else the first.
    pub fn of(view: &'a View) -> Self {
        let folders = settings_folders(view.root()).into_iter().map(|name| VaultPath::default().join(&name));
        let use_of = |folder: &VaultPath| {
            let workspace = view.entry(&folder.join("workspace.json")).ok().flatten();
            (workspace.map(|file| file.modified), view.root().join(folder).is_dir())
        };
        let folder = folders.rev().max_by_key(use_of).unwrap_or_default();
        // Vaults often share one settings folder through a symlink.
        Self { view, folder: view.locate(folder.as_str()).unwrap_or(folder) }
    }

    /// A file that is missing or empty reads as null.
    pub fn read(&self, file: &str) -> Result<Value> {
        let path = self.folder.join(file);
        self.view.kind(&self.folder)?;
        match self.view.text(&path)?.as_deref().map(|text| text.trim_start_matches(BOM).trim()) {
            None | Some("") => Ok(Value::Null),
            Some(text) => serde_json::from_str(text)
                .map_err(|cause| Error::conflict(format!("Obsidian's settings in {path} cannot be read: {cause}."))),
        }
    }

    /// The Templates plugin's formats for `{{date}}` and `{{time}}`.
    pub fn formats(&self) -> Result<[String; 2]> {
        let templates = self.read("templates.json")?;
        Ok([("dateFormat", DATE), ("timeFormat", TIME)]
            .map(|(name, usual)| text(&templates[name]).unwrap_or(usual.into())))
    }

    /// Periodic Notes takes over from Obsidian's own plugin when its daily notes are switched on.
    pub fn daily_notes(&self) -> Result<DailyNotes> {
        if let Some(daily) = self.periodic_day()? {
            let format = text(&daily["format"]).unwrap_or(DATE.into());
            return Ok(DailyNotes {
                folder: text(&daily["folder"]).unwrap_or_default(),
                template: text(&daily["templatePath"]).or(text(&daily["template"])),
                formats: [format.clone(), TIME.into()],
                format,
            });
        }
        let daily = self.read("daily-notes.json")?;
        let folder = match text(&daily["folder"]) {
            Some(folder) => folder,
            None => {
                let app = self.read("app.json")?;
                text(&app["newFileFolderPath"]).filter(|_| app["newFileLocation"] == "folder").unwrap_or_default()
            }
        };
        let format = text(&daily["format"]).unwrap_or(DATE.into());
        Ok(DailyNotes { folder, format, template: text(&daily["template"]), formats: self.formats()? })
    }

    fn periodic_day(&self) -> Result<Option<Value>> {
        let plugins = self.read("community-plugins.json")?;
        if plugins.as_array().is_some_and(|on| !on.iter().any(|id| id == PERIODIC_NOTES)) {
            return Ok(None);
        }
        let data = self.read(&format!("plugins/{PERIODIC_NOTES}/data.json"))?;
        // From its version 1, the plugin keeps several sets of settings.
        let sets = data["calendarSets"].as_array().map(Vec::as_slice).unwrap_or_default();
        let set = sets.iter().find(|set| set["id"] == data["activeCalendarSet"]).or(sets.first());
        let day = set.map_or(&data["daily"], |set| &set["day"]);
        Ok((day["enabled"] == true).then(|| day.clone()))
    }

    fn templates(&self) -> impl Iterator<Item = String> {
        let named = TEMPLATES.into_iter().filter_map(|(file, field)| text(&self.read(file).ok()?[field]));
        named.chain(self.daily_notes().ok().and_then(|daily| daily.template))
    }

    /// The folders and templates that the settings name. Obsidian loses them when another program moves them.
    pub fn places(&self) -> Vec<VaultPath> {
        let daily = self.daily_notes().ok().map(|daily| daily.folder);
        let attachments = self.read("app.json").ok().and_then(|app| text(&app["attachmentFolderPath"]));
        parsed(self.view, self.templates().chain(daily).chain(attachments.filter(|it| !it.starts_with("./"))))
    }
}

/// Returns the template folders and the single template notes, whose paths may lack their `.md`.
pub fn template_places(view: &View) -> Vec<VaultPath> {
    parsed(view, Config::of(view).templates().chain(["Templates".to_owned()]))
}

fn parsed(view: &View, places: impl Iterator<Item = String>) -> Vec<VaultPath> {
    let paths = places.filter_map(|place| VaultPath::parse(place.trim_start_matches('/'), view.root()).ok());
    paths.filter(|place| !place.is_root()).collect()
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}
