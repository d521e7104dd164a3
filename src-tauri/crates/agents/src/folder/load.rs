//! Reading every agent's file. One that is broken stops no other.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use salver_core::{Code, Error, Result, Services, files};

use crate::file::{self, Agent, Reading, Severity};

pub const LARGEST_FILE: u64 = 1 << 20;

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// Its `agent_id`. A file that has none of its own goes by its name.
    pub id: String,
    pub file: String,
    /// `None` when it cannot be read as text.
    pub text: Option<String>,
    pub version: String,
    pub reading: Reading,
}

impl Entry {
    /// A text that is in no file, under the id of the agent that it stands in for.
    pub fn unsaved(id: &str, text: &str) -> Self {
        let mut reading = file::read(text);
        reading.partial.iter_mut().for_each(|agent| agent.id = id.to_owned());
        Self {
            id: id.into(),
            file: "The unsaved text".into(),
            text: Some(text.into()),
            version: version_of(text),
            reading,
        }
    }

    pub fn agent(&self) -> Result<&Agent> {
        self.reading.agent().ok_or_else(|| {
            let fault = file::first_error(&self.reading.findings).map(ToString::to_string).unwrap_or_default();
            Error::conflict(format!("{}, {fault}", self.file))
        })
    }

    pub fn text(&self) -> Result<&str> {
        self.text
            .as_deref()
            .ok_or_else(|| self.agent().err().unwrap_or_else(|| Error::conflict("The file cannot be read.")))
    }

    /// Even in a header that cannot be read, so that a slip never hands the id to a copy of the file.
    fn written_id(&self) -> Option<String> {
        let on_its_line = || {
            let value = self.text.as_ref()?.lines().find_map(|line| line.strip_prefix("agent_id:"))?;
            file::valid_id(value.split_whitespace().next()?.trim_matches(['"', '\''])).ok()
        };
        self.reading.id().map(str::to_owned).or_else(on_its_line)
    }

    fn stem(&self) -> &str {
        &self.file[..self.file.len() - ".md".len()]
    }
}

/// The id that git gives this text.
pub fn version_of(text: &str) -> String {
    git2::Oid::hash_object(git2::ObjectType::Blob, text.as_bytes()).map(|id| id.to_string()).unwrap_or_default()
}

pub fn is_agent_name(name: &str) -> bool {
    let name = name.to_lowercase();
    name.ends_with(".md") && !name.starts_with('.') && name != "readme.md"
}

pub(super) fn load(services: &Services, known: &[Arc<Entry>]) -> Result<Vec<Arc<Entry>>> {
    let folder = services.agents_folder();
    // A folder that the settings name may be on a drive that is away, so it is not made again.
    if folder == services.home.agents() && !folder.exists() {
        files::private_dir(&folder)?;
    }
    if known.is_empty() {
        files::recover(&folder);
    }
    let listing = fs::read_dir(&folder).map_err(|cause| {
        Error::new(
            Code::NotSetUp,
            format!("The agents folder {} cannot be read: {cause}. No agent runs until it can.", folder.display()),
        )
    })?;
    let names =
        listing.flatten().filter(|item| !item.path().is_dir()).filter_map(|item| item.file_name().into_string().ok());
    let mut entries: Vec<_> = names.filter(|name| is_agent_name(name)).map(|name| read(&folder, name)).collect();

    // Of two files with one id, the copy is the one with the longer name.
    entries.sort_by_cached_key(|it| {
        (it.written_id().is_none(), it.written_id().as_deref() != Some(it.stem()), it.file.len(), it.file.clone())
    });
    let mut taken = HashSet::new();
    for entry in &mut entries {
        let earlier = known.iter().find(|old| old.file == entry.file).map(|old| old.id.as_str());
        let wanted = entry.written_id().unwrap_or_else(|| earlier.unwrap_or(entry.stem()).to_owned());
        let is_free = taken.insert(wanted.clone());
        if !is_free && entry.reading.id().is_some() {
            let line =
                entry.text.iter().flat_map(|text| text.lines()).position(|line| line.contains("agent_id")).unwrap_or(0);
            let message =
                format!("Another file has the agent_id {wanted} too, so this one does not run. Give it its own.");
            entry.reading.findings.insert(0, Severity::Error.at(line + 1, message));
        }
        entry.id = if is_free { wanted } else { entry.file.clone() };
    }
    entries.sort_by_cached_key(|entry| entry.id.to_lowercase());
    Ok(entries.into_iter().map(Arc::new).collect())
}

fn read(folder: &Path, file: String) -> Entry {
    let path = folder.join(&file);
    let text = match path.metadata() {
        Ok(found) if found.len() > LARGEST_FILE || !found.is_file() => {
            Err("An agent is a text file of at most 1 MiB.".to_owned())
        }
        _ => fs::read_to_string(&path)
            .map_err(|cause| format!("The file cannot be read: {cause}. Save it as UTF-8 text.")),
    };
    let reading =
        text.as_ref().map_or_else(|cause| Reading::failed(Severity::Error.at(1, cause)), |text| file::read(text));
    Entry {
        id: String::new(),
        file,
        version: text.as_deref().map(version_of).unwrap_or_default(),
        text: text.ok(),
        reading,
    }
}
