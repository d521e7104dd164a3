//! `[contacts]` in the settings, and the owner's form for it.

use std::path::PathBuf;

use async_trait::async_trait;
use reqwest::Url;
use salver_core::secrets::{Destination, Secret, SecretRef};
use salver_core::settings::{Edit, Values};
use salver_core::tool::Progress;
use salver_core::{Code, Error, Result};
use salver_module::connection::{
    Account as Row, Connection, CopyWords, Finding, REMOVAL_OF_A_COPY, Words, password_needed,
};
use salver_remote::{CopyState, Fault, private_url};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use super::dav::Dav;
use super::{Contacts, ID, discover};

/// The name under which a password that is typed in the window is kept.
const SECRET: &str = "contacts-password";

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Account {
    url: String,
    pub username: Option<String>,
    pub password: Option<SecretRef>,
    pub ca_file: Option<PathBuf>,
}

impl Account {
    pub fn of(settings: &Values) -> Result<Self> {
        let absent = || Error::new(Code::NotSetUp, "Add your address book under Connections.");
        let account: Self = settings.section(ID)?.ok_or_else(absent)?;
        account
            .url()
            .map_err(|error| Error::new(Code::NotSetUp, format!("salver.toml, [contacts]: {}", error.message)))?;
        Ok(account)
    }

    pub fn url(&self) -> Result<Url> {
        private_url(&if self.url.contains("://") { self.url.clone() } else { format!("https://{}", self.url.trim()) })
    }

    /// Whose cards a copy holds.
    pub fn identity(&self) -> String {
        format!("{} {}", self.url, self.username.as_deref().unwrap_or_default())
    }
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ContactsForm", optional_fields)]
pub struct Form {
    url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    username: Option<String>,
    /// Without it, the stored one stays, unless the server changes.
    #[ts(type = "string", optional)]
    #[serde(skip_serializing)]
    password: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ca_file: Option<String>,
}

#[async_trait]
impl Connection for Contacts {
    const ID: &'static str = ID;
    type Form = Form;
    type Details = ();

    fn words(&self) -> Words {
        Words {
            title: "Contacts".into(),
            list: "Address book".into(),
            noun: "address book".into(),
            when_empty: "None yet. Add iCloud, Fastmail, Nextcloud or any other CardDAV or WebDAV address.".into(),
            check: "contacts".into(),
            has_many: false,
            server: Some(ID.into()),
            copy: Some(CopyWords { item: "contact".into(), fetched: None }),
        }
    }

    async fn list(&self) -> Result<Vec<Row<Form, ()>>> {
        let Some(account) = self.services.settings.current().section::<Account>(ID)? else { return Ok(Vec::new()) };
        let copy = Some(self.copy_state(&account).await);
        let Account { url, username, ca_file, .. } = account;
        let summary = username.clone().unwrap_or_else(|| "No sign-in".into());
        let ca_file = ca_file.map(|file| file.display().to_string());
        let form = Form { url: url.clone(), username, password: None, ca_file };
        Ok(vec![Row { summary, copy, ..Row::new(url, form, REMOVAL_OF_A_COPY) }])
    }

    async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        let account = form.draft(&self.services.settings.current())?;
        let look = async {
            let books = discover::books(&Dav::open(&self.services, &account, form.password).await?).await?;
            let names: Vec<_> = books.iter().map(|book| book.name.as_str()).collect();
            Ok::<_, Fault>(format!("Signed in. Address books: {}.", names.join(", ")))
        };
        Ok(vec![Finding::of("Contacts", look.await)])
    }

    async fn secret_destinations(&self) -> Vec<Destination> {
        let Ok(account) = Account::of(&self.services.settings.current()) else { return Vec::new() };
        account.password.clone().zip(account.url().ok().map(String::from)).into_iter().collect()
    }

    async fn save(&self, form: Form) -> Result<Vec<Finding>> {
        let mut saving = self.services.secrets.begin_save().await?;
        let mut account = form.draft(&saving.settings)?;
        if let Some(password) = form.password {
            saving.typed.rewrites(ID);
            account.password = Some(SecretRef::Stored(saving.typed.add(SECRET, password, &[account.url()?.as_str()])));
        }
        saving.replaces(ID, &[SECRET]);
        let Account { url, username, password, ca_file } = account;
        let keys = [
            ("url", json!(url)),
            ("username", json!(username)),
            ("password", json!(password)),
            ("ca_file", json!(ca_file)),
        ];
        saving.finish(ID, keys.iter().map(|(key, value)| Edit::set_json(&[ID, key], value)).collect()).await?;
        Ok(Vec::new())
    }

    async fn remove(&self, _: &str) -> Result<()> {
        let mut saving = self.services.secrets.begin_save().await?;
        saving.replaces(ID, &[SECRET]);
        saving.finish(ID, vec![Edit::remove(&[ID])]).await?;
        self.forget_copy().await;
        Ok(())
    }

    async fn sync(&self, progress: &Progress) -> Result<Vec<CopyState>> {
        Ok(vec![self.sync_copy(progress).await?])
    }
}

impl Form {
    /// The account that it would make, but for a password that is typed.
    fn draft(&self, settings: &Values) -> Result<Account> {
        let ca_file = self.ca_file.as_ref().map(|file| file.trim_matches('"').into());
        let account =
            Account { url: self.url.trim().to_owned(), username: self.username.clone(), password: None, ca_file };
        let origin = account.url()?.origin();
        let old = Account::of(settings).ok();
        let has_stored_one = old.as_ref().is_some_and(|old| old.password.is_some());
        let password = old.filter(|old| old.url().is_ok_and(|url| url.origin() == origin)).and_then(|old| old.password);
        if account.username.is_some() && password.is_none() && self.password.is_none() {
            return Err(password_needed(has_stored_one));
        }
        Ok(Account { password, ..account })
    }
}
