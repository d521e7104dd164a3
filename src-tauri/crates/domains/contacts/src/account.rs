//! `[contacts]` in the settings, and the owner's form for it.

use std::path::PathBuf;

use reqwest::Url;
use salver_core::secrets::{Destination, Secret, SecretRef};
use salver_core::settings::{Edit, Values};
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use super::dav::Dav;
use super::{Contacts, ID, discover};
use salver_remote::{CopyState, Fault, Finding, private_url};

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

/// Where the settings send the password.
pub fn secret_destinations(settings: &Values) -> Vec<Destination> {
    let Ok(account) = Account::of(settings) else { return Vec::new() };
    account.password.clone().zip(account.url().ok().map(String::from)).into_iter().collect()
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ContactsForm", optional_fields)]
pub struct Form {
    url: String,
    username: Option<String>,
    /// Without it, the stored one stays, unless the server changes.
    #[ts(type = "string", optional)]
    #[serde(skip_serializing)]
    password: Option<Secret>,
    ca_file: Option<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ContactsAccount")]
pub struct Shown {
    url: String,
    username: Option<String>,
    ca_file: Option<PathBuf>,
    copy: CopyState,
}

impl Contacts {
    pub async fn account(&self) -> Result<Option<Shown>> {
        let Some(account) = self.services.settings.current().section::<Account>(ID)? else { return Ok(None) };
        let copy = self.copy_state(&account).await;
        Ok(Some(Shown { url: account.url, username: account.username, ca_file: account.ca_file, copy }))
    }

    pub async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        let account = form.draft(&self.services.settings.current())?;
        let look = async {
            let books = discover::books(&Dav::open(&self.services, &account, form.password).await?).await?;
            let names: Vec<_> = books.iter().map(|book| book.name.as_str()).collect();
            Ok::<_, Fault>(format!("Signed in. Address books: {}.", names.join(", ")))
        };
        Ok(vec![Finding::of("Contacts", look.await)])
    }

    pub async fn save(&self, form: Form) -> Result<()> {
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
        saving.finish(ID, keys.iter().map(|(key, value)| Edit::set_json(&[ID, key], value)).collect()).await
    }

    /// Its copy goes, and the password that the form stored. Nothing changes on its server.
    pub async fn remove(&self) -> Result<()> {
        let mut saving = self.services.secrets.begin_save().await?;
        saving.replaces(ID, &[SECRET]);
        saving.finish(ID, vec![Edit::remove(&[ID])]).await?;
        self.forget_copy().await;
        Ok(())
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
        let password = old.filter(|old| old.url().is_ok_and(|url| url.origin() == origin)).and_then(|old| old.password);
        if account.username.is_some() && password.is_none() && self.password.is_none() {
            return Err(Error::invalid(
                "Type the password. A stored one goes only to the server that it was given for.",
            ));
        }
        Ok(Account { password, ..account })
    }
}
