//! The owner's form for the tablet or the folder.

use std::path::PathBuf;

use async_trait::async_trait;
use salver_core::secrets::{Destination, Secret, SecretRef};
use salver_core::settings::{Edit, Values};
use salver_core::tool::Progress;
use salver_core::{Error, Result, files};
use salver_module::connection::{Account, Connection, CopyWords, Finding, Words};
use salver_remote::{CopyState, Fault, FaultKind};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::library::{Library, Root};
use super::settings::{Section, Source};
use super::{ID, Remarkable};

/// The name under which a password that is typed in the window is kept.
const SECRET: &str = "remarkable-password";

/// Either a folder, or the rest.
#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "TabletForm", optional_fields)]
pub struct Form {
    #[serde(skip_serializing_if = "Option::is_none")]
    folder: Option<String>,
    /// In place of SSH. It takes only the host and the port.
    #[serde(skip_serializing_if = "Option::is_none")]
    web_interface: Option<bool>,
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
#[ts(rename = "TabletDetails")]
pub struct Details {
    /// A changed host key that waits to be accepted.
    new_key: Option<String>,
}

#[async_trait]
impl Connection for Remarkable {
    const ID: &'static str = ID;
    type Form = Form;
    type Details = Details;

    fn words(&self) -> Words {
        Words {
            title: "reMarkable".into(),
            list: "reMarkable".into(),
            noun: "tablet".into(),
            when_empty: "None yet. Add your tablet, or import files in the Gallery.".into(),
            check: "tablet".into(),
            has_many: false,
            server: Some(ID.into()),
            copy: Some(CopyWords { item: "document".into(), fetched: Some("file".into()) }),
        }
    }

    async fn list(&self) -> Result<Vec<Account<Form, Details>>> {
        const REMOVAL: &str =
            "Salver forgets the sign-in and deletes its own copy. Nothing changes on the tablet or in the folder.";
        let Some(source) = self.source()? else { return Ok(Vec::new()) };
        let Section { folder, web_interface, port, username, key_file, library, .. } =
            section(&self.services.settings.current());
        let host = if let Source::Tablet(tablet) = source { Some(tablet.host) } else { None };
        let [folder, key_file] = [folder, key_file].map(|path| path.map(|path| path.display().to_string()));
        let new_key = if host.is_some() { self.standing().refusal.and_then(|refusal| refusal.new_key) } else { None };
        let summary = if host.is_some() { "Tablet" } else { "Folder" }.into();
        let name = host.clone().or_else(|| folder.clone()).unwrap_or_default();
        let form = Form { folder, web_interface, host, port, username, password: None, key_file, library };
        let account = Account {
            summary,
            copy: Some(self.copy_state().await?),
            has_own_notice: new_key.is_some(),
            ..Account::new(name, form, REMOVAL)
        };
        Ok(vec![account.with_details(Details { new_key })])
    }

    /// It pins nothing, since the form may never be saved.
    async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        let (outcome, new_key) = match self.draft(&form, section(&self.services.settings.current())).await?.1 {
            Source::Folder(folder) => {
                let library = Library { main: Some(Root::Folder(folder)), imports: PathBuf::new() };
                let listed = files::blocking(move || library.list()).await;
                (
                    listed.map(|(documents, _)| format!("Documents found: {}.", documents.len())).map_err(Fault::from),
                    None,
                )
            }
            Source::Tablet(tablet) if tablet.is_web_interface => {
                let listed = self.inspect_web(tablet).await?;
                (listed.map(|items| format!("Connected. Documents and folders at the top level: {items}.")), None)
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
        // A tablet is asleep most of the time.
        let is_warning = outcome.as_ref().is_err_and(|fault| fault.kind == FaultKind::Unreachable);
        Ok(vec![Finding { is_warning, offers: Vec::from_iter(new_key), ..Finding::of("reMarkable", outcome) }])
    }

    async fn secret_destinations(&self) -> Vec<Destination> {
        let Ok(Some(Source::Tablet(tablet))) = self.source() else { return Vec::new() };
        tablet.password.map(|password| (password, tablet.host)).into_iter().collect()
    }

    async fn save(&self, form: Form) -> Result<Vec<Finding>> {
        let mut saving = self.services.secrets.begin_save().await?;
        let old = section(&saving.settings);
        let (mut new, source) = self.draft(&form, old.clone()).await?;
        if let (Some(password), Source::Tablet(tablet)) = (form.password, &source)
            && !tablet.is_web_interface
        {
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
        Ok(Vec::new())
    }

    /// The mirror goes, with the pinned key and the password that the form stored. Imports and exports stay.
    async fn remove(&self, _: &str) -> Result<()> {
        let mut saving = self.services.secrets.begin_save().await?;
        saving.replaces(ID, &[SECRET]);
        saving.finish(ID, vec![Edit::remove(&[ID])]).await?;
        self.forget_mirror().await?;
        self.announce();
        Ok(())
    }

    async fn sync(&self, progress: &Progress) -> Result<Vec<CopyState>> {
        Ok(vec![self.sync_copy(progress).await?])
    }
}

impl Remarkable {
    async fn draft(&self, form: &Form, old: Section) -> Result<(Section, Source)> {
        let path = |typed: &Option<String>| typed.as_ref().map(|path| PathBuf::from(path.trim().trim_matches('"')));
        let key_file = path(&form.key_file);
        // The pinned key guards a stored password at any address. Without a pin, only the address does.
        let may_keep = old.key_file == key_file
            && (old.host == form.host && old.port == form.port || self.pinned_key().await?.is_some());
        let typed = form.password.as_ref().map(|_| SecretRef::Stored(SECRET.into()));
        let host = form.host.as_ref().map(|host| host.trim().to_owned());
        let section = match path(&form.folder) {
            Some(folder) => Section { folder: Some(folder), ..Section::default() },
            None if form.web_interface == Some(true) => Section {
                web_interface: Some(true),
                host,
                port: form.port,
                sync_minutes: old.sync_minutes,
                timeout_seconds: old.timeout_seconds,
                ..Section::default()
            },
            None => Section {
                folder: None,
                web_interface: None,
                host,
                port: form.port,
                username: form.username.clone(),
                password: if may_keep { typed.or(old.password) } else { typed },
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
