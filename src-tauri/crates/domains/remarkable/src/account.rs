//! The owner's form for the tablet or the folder.

use std::path::{Path, PathBuf};

use salver_core::secrets::{Destination, Secret, SecretRef};
use salver_core::settings::{Edit, Values};
use salver_core::{Error, Result, files};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::library::{Library, Root};
use super::settings::{Section, Source};
use super::{ID, Remarkable};
use salver_remote::{CopyState, Fault, Finding};

/// The name under which a password that is typed in the window is kept.
const SECRET: &str = "remarkable-password";

/// Where the settings send the tablet's password.
pub fn secret_destinations(settings: &Values, home: &Path) -> Vec<Destination> {
    let Ok(Some(Source::Tablet(tablet))) = Source::of(settings, home) else { return Vec::new() };
    tablet.password.map(|password| (password, tablet.host)).into_iter().collect()
}

/// Either a folder, or the rest.
#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "TabletForm", optional_fields)]
pub struct Form {
    #[serde(skip_serializing_if = "Option::is_none")]
    folder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    username: Option<String>,
    /// Without it, the stored one stays.
    #[ts(type = "string", optional)]
    #[serde(skip_serializing)]
    password: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    library: Option<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "TabletAccount")]
pub struct Shown {
    form: Form,
    copy: CopyState,
    /// A changed host key that waits to be accepted.
    new_key: Option<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "TabletTest")]
pub struct Tested {
    findings: Vec<Finding>,
    new_key: Option<String>,
}

impl Remarkable {
    pub async fn account(&self) -> Result<Option<Shown>> {
        let Some(source) = self.source()? else { return Ok(None) };
        let Section { folder, port, username, key_file, library, .. } = section(&self.services.settings.current());
        let host = if let Source::Tablet(tablet) = source { Some(tablet.host) } else { None };
        let [folder, key_file] = [folder, key_file].map(|path| path.map(|path| path.display().to_string()));
        let new_key = self.standing().refusal.and_then(|refusal| refusal.new_key).filter(|_| host.is_some());
        let form = Form { folder, host, port, username, password: None, key_file, library };
        Ok(Some(Shown { form, copy: self.copy_state().await?, new_key }))
    }

    /// It pins nothing, since the form may never be saved.
    pub async fn test(&self, form: Form) -> Result<Tested> {
        let (outcome, new_key) = match self.draft(&form, section(&self.services.settings.current())).await?.1 {
            Source::Folder(folder) => {
                let library = Library { main: Some(Root::Folder(folder)), imports: PathBuf::new() };
                let listed = files::blocking(move || library.list()).await;
                (
                    listed.map(|(documents, _)| format!("Documents found: {}.", documents.len())).map_err(Fault::from),
                    None,
                )
            }
            Source::Tablet(tablet) => {
                let login = self.login(tablet, form.password).await?;
                match files::blocking(move || Ok(login.inspect())).await? {
                    Err(refusal) => (Err(refusal.fault), refusal.new_key),
                    Ok(device) => {
                        let model = device.model.map(|model| format!(" to {model}")).unwrap_or_default();
                        (Ok(format!("Signed in{model}. Documents and folders: {}.", device.items)), None)
                    }
                }
            }
        };
        Ok(Tested { findings: vec![Finding::of("reMarkable", outcome)], new_key })
    }

    pub async fn save(&self, form: Form) -> Result<()> {
        let mut saving = self.services.secrets.begin_save().await?;
        let old = section(&saving.settings);
        let (mut new, source) = self.draft(&form, old.clone()).await?;
        if let (Some(password), Source::Tablet(tablet)) = (form.password, &source) {
            saving.typed.rewrites(ID);
            new.password = Some(SecretRef::Stored(saving.typed.add(SECRET, password, &[&tablet.host])));
        }
        let (keys, before) = (serde_json::to_value(new)?, serde_json::to_value(old)?);
        let changed = keys.as_object().into_iter().flatten().filter(|(key, value)| before[key] != **value);
        let edits = changed.map(|(key, value)| Edit::set_json(&[ID, key], value)).collect();
        saving.replaces(ID, &[SECRET]);
        saving.finish(ID, edits).await?;
        if matches!(source, Source::Folder(_)) {
            self.forget_mirror().await?;
        }
        self.try_again();
        Ok(())
    }

    /// The mirror goes, with the pinned key and the password that the form stored. Imports and exports stay.
    pub async fn remove(&self) -> Result<()> {
        let mut saving = self.services.secrets.begin_save().await?;
        saving.replaces(ID, &[SECRET]);
        saving.finish(ID, vec![Edit::remove(&[ID])]).await?;
        self.forget_mirror().await?;
        self.announce();
        Ok(())
    }

    async fn draft(&self, form: &Form, old: Section) -> Result<(Section, Source)> {
        let path = |typed: &Option<String>| typed.as_ref().map(|path| PathBuf::from(path.trim().trim_matches('"')));
        let key_file = path(&form.key_file);
        // The pinned key guards a stored password at any address. Without a pin, only the address does.
        let may_keep = old.key_file == key_file
            && (old.host == form.host && old.port == form.port || self.pinned_key().await?.is_some());
        let typed = form.password.as_ref().map(|_| SecretRef::Stored(SECRET.into()));
        let section = match path(&form.folder) {
            Some(folder) => Section { folder: Some(folder), ..Section::default() },
            None => Section {
                folder: None,
                host: form.host.as_ref().map(|host| host.trim().to_owned()),
                port: form.port,
                username: form.username.clone(),
                password: typed.or(old.password.filter(|_| may_keep)),
                key_file,
                library: form.library.clone(),
                ..old
            },
        };
        let source = section.clone().source(self.services.home.root())?;
        Ok((section, source.ok_or_else(|| Error::invalid("Give the tablet's address and password, or a folder."))?))
    }
}

fn section(settings: &Values) -> Section {
    settings.section(ID).ok().flatten().unwrap_or_default()
}
