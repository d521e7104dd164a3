//! One config file of an app: read, backed up, written, and given back as it was.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use salver_core::{Error, Result, files};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::document::{self, Document};
use super::entry::ENTRY_NAME;
use super::known::Description;

/// What was there before Salver's entry.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Before {
    NoFolder,
    NoFile,
    Backup(PathBuf),
}

pub struct Config {
    pub path: PathBuf,
    app: &'static Description,
    /// `None` when the file does not exist.
    text: Option<String>,
    /// The server entry named `salver`, if there is one, whoever wrote it.
    pub entry: Option<Value>,
}

impl Config {
    /// Refuses a file that the app could not read either.
    pub fn read(app: &'static Description, path: &Path) -> Result<Self> {
        let text = match fs::read_to_string(path) {
            Ok(text) => Some(text),
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            Err(cause) if cause.kind() == ErrorKind::InvalidData => {
                return Err(refusal(path, "is not UTF-8 text", "Save it as UTF-8"));
            }
            Err(cause) => return Err(refusal(path, &format!("cannot be read: {cause}"), "Check its permissions")),
        };
        let config = Self { path: path.to_owned(), app, text, entry: None };
        let entry = config.document()?.server(ENTRY_NAME);
        Ok(Self { entry, ..config })
    }

    pub fn exists(&self) -> bool {
        self.text.is_some()
    }

    /// Refuses a read-only file. Replacing it by a rename would work, but its owner made it read-only for a reason.
    pub fn ensure_writable(&self) -> Result<()> {
        if fs::metadata(&self.path).is_ok_and(|file| file.permissions().readonly()) {
            return Err(refusal(&self.path, "is read-only", "Make it writable"));
        }
        Ok(())
    }

    pub fn servers(&self) -> Result<Map<String, Value>> {
        Ok(self.document()?.servers().unwrap_or_default())
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// Writes Salver's entry. An existing file is first backed up, to the path `backup` with a numbered suffix.
    pub fn write_entry(&self, entry: &Value, backup: &Path) -> Result<Before> {
        let text = self.edited(&[(ENTRY_NAME, Some(entry))], false)?;
        let folder = self.path.parent().unwrap_or(&self.path);
        let before = match &self.text {
            Some(_) => Before::Backup(self.back_up(backup)?),
            None if folder.exists() => Before::NoFile,
            None => files::private_dir(folder).map(|()| Before::NoFolder)?,
        };
        self.replace(Some(&text))?;
        Ok(before)
    }

    /// If nobody has edited the file since Salver wrote its entry, the original is restored byte for byte. Otherwise
    /// only the entry is removed.
    pub fn remove_entry(&self, before: Option<&Before>) -> Result<()> {
        self.ensure_writable()?;
        let original = before.and_then(|before| match before {
            Before::Backup(backup) => fs::read_to_string(backup).ok(),
            Before::NoFile | Before::NoFolder => Some(String::new()),
        });
        let earlier = original.as_deref().and_then(|text| self.parse(text).ok());
        let earlier = earlier.filter(|earlier| earlier.server(ENTRY_NAME).is_none());
        let written = earlier.as_ref().zip(self.entry.as_ref()).map(|(earlier, entry)| earlier.with(ENTRY_NAME, entry));
        if let (Some(original), Some(before), true) = (&original, before, written == self.text) {
            return self.restore(before, original);
        }
        let drop_section = earlier.is_some_and(|earlier| earlier.servers().is_none());
        self.replace(Some(&self.edited(&[(ENTRY_NAME, None)], drop_section)?))
    }

    /// `None` removes the file. What the app or a person has saved since it was read is never overwritten.
    pub fn replace(&self, text: Option<&str>) -> Result<()> {
        files::replace(&self.path, self.text.as_deref(), text)
    }

    /// The text with servers set or removed. It is read back, so that an odd layout is refused and never damaged.
    pub fn edited(&self, edits: &[(&str, Option<&Value>)], drop_section: bool) -> Result<String> {
        let (mut text, mut wanted) = (self.text().to_owned(), self.servers()?);
        let odd = || refusal(&self.path, "has a layout that Salver cannot edit", "Give each server its own lines");
        for (name, entry) in edits {
            let edit = |text: &str| {
                let document = self.parse(text).map_err(|_| odd())?;
                Ok::<_, Error>(
                    entry.map(|entry| document.with(name, entry)).or_else(|| document.without(name, drop_section)),
                )
            };
            // A key may repeat, and then an earlier one would take over from the one that is removed.
            while let Some(next) = edit(&text)? {
                text = next;
                if entry.is_some() {
                    break;
                }
            }
            wanted.remove(*name);
            wanted.extend(entry.map(|entry| (name.to_string(), entry.clone())));
        }
        let found = self.parse(&text).map_err(|_| odd())?.servers().unwrap_or_default();
        (found == wanted).then_some(text).ok_or_else(odd)
    }

    fn restore(&self, before: &Before, original: &str) -> Result<()> {
        if let Before::Backup(_) = before {
            return self.replace(Some(original));
        }
        self.replace(None)?;
        if let (Before::NoFolder, Some(folder)) = (before, self.path.parent()) {
            // The folder stays if the app has put anything in it.
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    /// Writes a backup that only its owner can read, since other entries may hold keys. No backup is ever overwritten.
    pub fn back_up(&self, named_after: &Path) -> Result<PathBuf> {
        let (text, mut number) = (self.text(), 1);
        loop {
            let backup = named_after.with_added_extension(format!("salver-{number}.bak"));
            match fs::read(&backup) {
                Ok(earlier) if earlier == text.as_bytes() => return Ok(backup),
                Ok(_) => number += 1,
                Err(cause) if cause.kind() == ErrorKind::NotFound => {
                    return files::write_atomic(&backup, text.as_bytes()).map(|()| backup);
                }
                Err(cause) => return Err(Error::io("read", &backup)(cause)),
            }
        }
    }

    fn document(&self) -> Result<Box<dyn Document + '_>> {
        self.parse(self.text())
    }

    fn parse<'a>(&self, text: &'a str) -> Result<Box<dyn Document + 'a>> {
        let remedy = format!("{} cannot use it as it is either. Correct it", self.app.name);
        document::parse(text, self.app.syntax, self.app.section)
            .map_err(|malformed| refusal(&self.path, &format!("has a mistake on {malformed}"), &remedy))
    }
}

fn refusal(path: &Path, fault: &str, remedy: &str) -> Error {
    Error::conflict(format!("{} {fault}. Salver has left it alone. {remedy}, then try again.", path.display()))
}
