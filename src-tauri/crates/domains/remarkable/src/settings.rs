//! `[remarkable]` in the settings: a tablet, or a folder.

use std::path::{Path, PathBuf};
use std::time::Duration;

use salver_core::secrets::SecretRef;
use salver_core::settings::Values;
use salver_core::{Code, Error, Result, files};
use serde::{Deserialize, Serialize};

use super::ID;

const USB_ADDRESS: &str = "10.11.99.1";
const LIBRARY: &str = "/home/root/.local/share/remarkable/xochitl";

/// As it is written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    pub folder: Option<PathBuf>,
    pub host: Option<String>,
    pub port: Option<u16>,
    pub username: Option<String>,
    pub password: Option<SecretRef>,
    pub key_file: Option<PathBuf>,
    pub library: Option<String>,
    pub sync_minutes: Option<f64>,
    pub timeout_seconds: Option<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Tablet(Tablet),
    Folder(PathBuf),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tablet {
    pub host: String,
    pub port: u16,
    pub username: String,
    /// With a key file, its passphrase.
    pub password: Option<SecretRef>,
    pub key_file: Option<PathBuf>,
    pub library: String,
    /// `None` syncs only on request.
    pub interval: Option<Duration>,
    pub timeout: Duration,
}

pub fn absent() -> Error {
    Error::new(Code::NotSetUp, "Add your tablet under Connections, or import a .rmdoc file in the Gallery.")
}

impl Source {
    /// Relative paths start at `home`.
    pub fn of(settings: &Values, home: &Path) -> Result<Option<Self>> {
        let source = settings.section::<Section>(ID)?.unwrap_or_default().source(home);
        source.map_err(|error| Error::new(Code::NotSetUp, format!("salver.toml, [{ID}]: {}", error.message)))
    }
}

impl Section {
    pub fn source(self, home: &Path) -> Result<Option<Source>> {
        let place = |path: PathBuf| home.join(files::expand_tilde(&path));
        let names_tablet = self.host.is_some() || self.password.is_some() || self.key_file.is_some();
        match (self.folder, names_tablet) {
            (Some(_), true) => return Err(Error::invalid("Give either a folder or a tablet, not both.")),
            (Some(folder), false) => return Ok(Some(Source::Folder(place(folder)))),
            (None, false) => return Ok(None),
            (None, true) if self.password.is_none() && self.key_file.is_none() => {
                return Err(Error::invalid("A tablet needs its password, or a key file (key_file)."));
            }
            (None, true) => {}
        }
        let host = self.host.as_deref().unwrap_or(USB_ADDRESS).trim().trim_matches(['[', ']']).to_owned();
        if host.is_empty() || host.contains(['/', '@', ' ']) || host.matches(':').count() == 1 {
            return Err(Error::invalid(format!(
                "The address must be a name or a number alone, such as {USB_ADDRESS}. The port and the user name have \
                 fields of their own."
            )));
        }
        let minutes = self.sync_minutes.unwrap_or(10.0);
        Ok(Some(Source::Tablet(Tablet {
            host,
            port: self.port.unwrap_or(22),
            username: self.username.unwrap_or_else(|| "root".into()),
            password: self.password,
            key_file: self.key_file.map(place),
            library: self.library.as_deref().unwrap_or(LIBRARY).trim().trim_end_matches('/').to_owned(),
            interval: (minutes != 0.0).then(|| duration("sync_minutes", minutes, 60.0)).transpose()?,
            timeout: duration("timeout_seconds", self.timeout_seconds.unwrap_or(15.0), 1.0)?,
        })))
    }
}

fn duration(key: &str, count: f64, unit_seconds: f64) -> Result<Duration> {
    let seconds = Some(count * unit_seconds).filter(|seconds| (0.5..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| {
        Error::invalid(format!("{key} is {count}, but must come to between half a second and eleven days."))
    })
}
