//! Reading every agent's file. One that is broken stops no other.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use salver_core::feed::Topic;
use salver_core::{Code, Error, Result, Services, files};

use crate::file::{self, Agent, Finding, Parsed, Severity};

pub const LARGEST_FILE: u64 = 1 << 20;

/// One file in the agents folder, which may be broken.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// Its `agent_id`. A file that has none of its own goes by its name.
    pub id: String,
    pub file: String,
    /// `None` when it cannot be read as text.
    pub text: Option<String>,
    pub version: String,
    pub parsed: Parsed,
}

impl Entry {
    /// An entry for a text that is rehearsed before it is saved. `id` replaces the id in the text.
    pub fn unsaved(id: &str, text: &str, topics: &[Topic]) -> Self {
        let mut parsed = file::read(text, topics);
        if let Some(agent) = &mut parsed.partial {
            agent.id = id.to_owned();
        }
        Self {
            id: id.into(),
            file: "The unsaved text".into(),
            text: Some(text.into()),
            version: version_of(text),
            parsed,
        }
    }

    pub fn agent(&self) -> Result<&Agent> {
        self.parsed.agent().ok_or_else(|| {
            let fault = file::first_error(&self.parsed.findings).map(ToString::to_string).unwrap_or_default();
            Error::conflict(format!("{}, {fault}", self.file))
        })
    }

    pub fn text(&self) -> Result<&str> {
        self.text
            .as_deref()
            .ok_or_else(|| self.agent().err().unwrap_or_else(|| Error::conflict("The file cannot be read.")))
    }

    /// The `agent_id` in the text. It is found even in a broken header, so that a typing mistake never hands the id to a
    /// copy of the file.
    pub(super) fn written_id(&self) -> Option<String> {
        self.parsed.id().map(str::to_owned).or_else(|| id_on_its_line(self.text.as_ref()?))
    }

    /// Whether it goes by the id that was read from its header.
    pub(super) fn holds_its_id(&self) -> bool {
        self.parsed.id() == Some(&self.id)
    }

    pub(super) fn line_of_id(&self) -> usize {
        self.text.iter().flat_map(|text| text.lines()).position(|line| line.contains("agent_id")).unwrap_or(0) + 1
    }

    /// Whether the file leaves the agent switched on, even if its header is broken.
    pub fn is_enabled(&self) -> bool {
        let on_its_line = || {
            let line = self.text.as_ref()?.lines().find(|line| line.starts_with("enabled:"))?;
            Some(file::read(&format!("---\n{line}\n---\n"), &[]).partial?.enabled)
        };
        self.parsed.partial.as_ref().map(|agent| agent.enabled).or_else(on_its_line).unwrap_or(true)
    }

    /// The same file, going by the id that it had before.
    pub(super) fn under(&self, id: &str, finding: Option<Finding>) -> Arc<Self> {
        let mut entry = Self { id: id.to_owned(), ..self.clone() };
        if let Some(agent) = entry.parsed.partial.as_mut().filter(|_| self.holds_its_id()) {
            agent.id = id.to_owned();
        }
        entry.parsed.findings.extend(finding);
        Arc::new(entry)
    }

    fn stem(&self) -> &str {
        &self.file[..self.file.len() - ".md".len()]
    }
}

/// The value on a text's `agent_id` line, whatever the rest of its header is like.
pub(super) fn id_on_its_line(text: &str) -> Option<String> {
    let value = text.lines().find_map(|line| line.strip_prefix("agent_id:"))?;
    file::valid_id(value.split_whitespace().next()?.trim_matches(['"', '\''])).ok()
}

/// The id that git gives this text.
pub fn version_of(text: &str) -> String {
    git2::Oid::hash_object(git2::ObjectType::Blob, text.as_bytes()).map(|id| id.to_string()).unwrap_or_default()
}

pub fn is_agent_name(name: &str) -> bool {
    let name = name.to_lowercase();
    name.ends_with(".md") && !name.starts_with('.') && name != "readme.md"
}

/// `known` are the entries of the last load. A file whose id cannot be read keeps the one that it had there.
pub(super) fn load(services: &Services, known: &[Arc<Entry>], topics: &[Topic]) -> Result<Vec<Arc<Entry>>> {
    let folder = services.agents_folder();
    // Only the default folder is created. One that the settings name may be on a drive that is not mounted.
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
    let mut entries: Vec<_> =
        names.filter(|name| is_agent_name(name)).map(|name| read(&folder, name, topics)).collect();

    // Of two files with one id, the first in this order keeps it: the one named after the id, or else the shorter name.
    entries.sort_by_cached_key(|it| {
        (it.written_id().is_none(), it.written_id().as_deref() != Some(it.stem()), it.file.len(), it.file.clone())
    });
    let mut taken = HashSet::new();
    for entry in &mut entries {
        let earlier = known.iter().find(|old| old.file == entry.file).map(|old| old.id.as_str());
        let wanted = entry.written_id().unwrap_or_else(|| earlier.unwrap_or(entry.stem()).to_owned());
        let is_free = taken.insert(wanted.clone());
        if !is_free && entry.parsed.id().is_some() {
            let line = entry.line_of_id();
            let message =
                format!("Another file has the agent_id {wanted} too, so this one does not run. Give it its own.");
            entry.parsed.findings.insert(0, Severity::Error.at(line, message));
        }
        entry.id = if is_free { wanted } else { entry.file.clone() };
    }
    entries.sort_by_cached_key(|entry| entry.id.to_lowercase());
    Ok(entries.into_iter().map(Arc::new).collect())
}

fn read(folder: &Path, file: String, topics: &[Topic]) -> Entry {
    let path = folder.join(&file);
    let text = match path.metadata() {
        Ok(found) if found.len() > LARGEST_FILE || !found.is_file() => {
            Err("An agent is a text file of at most 1 MiB.".to_owned())
        }
        _ => fs::read_to_string(&path)
            .map_err(|cause| format!("The file cannot be read: {cause}. Save it as UTF-8 text.")),
    };
    let parsed = text
        .as_ref()
        .map_or_else(|cause| Parsed::failed(Severity::Error.at(1, cause)), |text| file::read(text, topics));
    Entry {
        id: String::new(),
        file,
        version: text.as_deref().map(version_of).unwrap_or_default(),
        text: text.ok(),
        parsed,
    }
}
