//! `[remarkable]` in the settings: a tablet, or a folder.

use std::path::{Path, PathBuf};
use std::time::Duration;

use salver_core::secrets::SecretRef;
use salver_core::settings::Values;
use salver_core::{Code, Error, Result, files};
use serde::{Deserialize, Serialize};

use super::ID;

pub const USB_ADDRESS: &str = "10.11.99.1";
const LIBRARY: &str = "/home/root/.local/share/remarkable/xochitl";

/// As it is written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    pub folder: Option<PathBuf>,
    pub web_interface: Option<bool>,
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
    /// Otherwise SSH, which alone uses the sign-in and `library`.
    pub is_web_interface: bool,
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
        let is_web_interface = self.web_interface == Some(true);
        let has_sign_in = self.password.is_some() || self.key_file.is_some();
        let names_tablet = is_web_interface || self.host.is_some() || has_sign_in;
        match (self.folder, names_tablet) {
            (Some(_), true) => return Err(Error::invalid("Give either a folder or a tablet, not both.")),
            (Some(folder), false) => return Ok(Some(Source::Folder(place(folder)))),
            (None, false) => return Ok(None),
            (None, true) if is_web_interface && has_sign_in => {
                return Err(Error::invalid("The USB web interface (web_interface) takes no password or key_file."));
            }
            (None, true) if !is_web_interface && !has_sign_in => {
                return Err(Error::invalid(
                    "A tablet needs its password, or a key file (key_file). Only its USB web interface \
                     (web_interface) needs neither.",
                ));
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
            is_web_interface,
            host,
            port: self.port.unwrap_or(if is_web_interface { 80 } else { 22 }),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_the_tablet_has_its_own_port_at_the_cables_address() {
        let web = Section { web_interface: Some(true), ..Section::default() };
        let ssh = Section { key_file: Some("id".into()), ..Section::default() };
        for (section, is_web_interface, port) in [(web, true, 80), (ssh, false, 22)] {
            let Ok(Some(Source::Tablet(tablet))) = section.source(Path::new("home")) else { panic!("no tablet") };
            assert_eq!((tablet.is_web_interface, &tablet.host[..], tablet.port), (is_web_interface, USB_ADDRESS, port));
        }
    }
}
