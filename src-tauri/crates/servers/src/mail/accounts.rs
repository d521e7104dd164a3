//! An account as the owner's form has it: showing, testing, saving and removing.

use salver_core::events::Event;
use salver_core::secrets::{Secret, SecretRef};
use salver_core::settings::Edit;
use salver_core::{Error, Result, ids};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::Mail;
use super::credential::Credential;
use super::imap::{Folder, Session};
use super::live::send::{sendgrid, smtp::Smtp};
use super::oauth::SignIns;
use super::settings::{Account, Endpoint, MailSettings, OAuth, Provider, SendGrid};
use crate::remote::{CopyState, Fault, FaultKind, Finding};

/// What the form shows. Settings that it has no field for stay as they are.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "MailFields", optional_fields)]
pub struct Fields {
    name: String,
    address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    display_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    username: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    imap: Option<Endpoint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    smtp: Option<Endpoint>,
    uses_sendgrid: bool,
    /// Set for OAuth.
    #[serde(skip_serializing_if = "Option::is_none")]
    client_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<Provider>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ca_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    folders: Option<Vec<String>>,
}

/// A secret that is left out stays, as long as it would go to the same server.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "MailForm", optional_fields)]
pub struct Form {
    /// The name of the account that is being edited.
    replaces: Option<String>,
    fields: Fields,
    #[ts(type = "string", optional)]
    password: Option<Secret>,
    #[ts(type = "string", optional)]
    client_secret: Option<Secret>,
    #[ts(type = "string", optional)]
    sendgrid_key: Option<Secret>,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "MailAccount")]
pub struct Shown {
    /// Its name.
    pub id: String,
    fields: Fields,
    /// With OAuth: when its refresh token was stored.
    pub signed_in_at: Option<i64>,
    /// It has no OAuth sign-in, or one that is refused.
    needs_sign_in: bool,
    copy: Option<CopyState>,
}

/// The account that a form would make.
struct Draft {
    account: Account,
    position: usize,
    /// What was typed, by the name that it would be stored under.
    typed: Vec<(String, Secret)>,
}

impl Mail {
    pub async fn accounts(&self) -> Result<Vec<Shown>> {
        let (copies, mut all) = (self.copy_states().await?, Vec::new());
        for account in self.settings()?.accounts {
            let signed_in_at = self.sign_ins.signed_in_at(&account).await?;
            let is_refused = self.sync_fault(&account) == Some(FaultKind::OauthNeeded);
            let needs_sign_in = account.oauth.is_some() && (signed_in_at.is_none() || is_refused);
            let Account {
                name, address, display_name, username, oauth, imap, smtp, sendgrid, ca_file, folders, ..
            } = account;
            let (id, copy) = (name.clone(), copies.iter().find(|copy| copy.id == name).cloned());
            let (client_id, provider) = oauth.map(|oauth| (oauth.client_id, oauth.provider)).unzip();
            let fields = Fields {
                name,
                address,
                display_name,
                username,
                imap,
                smtp,
                uses_sendgrid: sendgrid.is_some(),
                client_id,
                provider: provider.flatten(),
                ca_file: ca_file.map(|file| file.display().to_string()),
                folders,
            };
            all.push(Shown { id, fields, signed_in_at, needs_sign_in, copy });
        }
        Ok(all)
    }

    /// Signs in to each of its servers, and stores and sends nothing.
    pub async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        let draft = self.draft(form)?;
        let account = &draft.account;
        let typed = |reference: Option<&SecretRef>| {
            let is_meant = |name: &String| reference == Some(&SecretRef::Stored(name.clone()));
            draft.typed.iter().find(|(name, _)| is_meant(name)).map(|(_, secret)| secret.clone())
        };
        let credential = async || match typed(account.password.as_ref()) {
            Some(password) => Ok(Credential::Password(password)),
            None => self.credential(account).await,
        };
        let reading = async {
            let mut imap = Session::open(&self.services, account, credential().await?).await?;
            let folders = imap.folders().await?;
            account.folders.iter().flatten().try_for_each(|name| folders.find(name).map(drop))?;
            let count = imap.examine(&Folder::inbox().raw).await?.count;
            Ok::<_, Fault>(format!("Signed in. Messages in the inbox: {count}. Folders: {}.", folders.0.len()))
        };
        let mut findings = Vec::new();
        if account.imap.is_some() {
            findings.push(Finding::of("Reading", reading.await));
        }
        if let Some(service) = &account.sendgrid {
            let check = async {
                let key = match typed(Some(&service.api_key)) {
                    Some(key) => key,
                    None => self.services.secrets.read(&service.api_key).await?,
                };
                sendgrid::check(self, service, &key).await
            };
            findings.push(Finding::of("Sending", check.await));
        } else if account.smtp.is_some() {
            let check = async { Smtp::open(self, account, credential().await?).await?.check(&account.address).await };
            findings.push(Finding::of("Sending", check.await));
        }
        // Before a first sign-in, both would say the same.
        findings.dedup_by(|a, b| a.fault == Some(FaultKind::OauthNeeded) && a.message == b.message);
        Ok(findings)
    }

    pub async fn save(&self, form: Form) -> Result<()> {
        let Draft { account, position, typed } = self.draft(form)?;
        for (name, secret) in typed {
            self.services.secrets.set(&name, secret, false).await?;
        }
        let at = position.to_string();
        let edit = |(key, value): (&'static str, Value)| Edit::set_json(&["mail", "accounts", &at, key], &value);
        let edits = as_written(&account).into_iter().map(edit).collect();
        self.services.settings.edit(|_| edits).await?;
        self.services.events.emit(Event::Settings);
        Ok(())
    }

    /// Its copy goes, and so do the secrets that the form stored for it. Nothing changes on its server.
    pub async fn remove(&self, name: &str) -> Result<()> {
        let settings = self.settings()?;
        let account = settings.account(Some(name))?;
        let at = settings.accounts.iter().take_while(|other| *other != account).count().to_string();
        self.services.settings.edit(move |_| vec![Edit::remove(&["mail", "accounts", &at])]).await?;
        let own = ["password", "client", "sendgrid"].map(|kind| secret_name(kind, &account.address));
        self.services.secrets.remove_unused(own.into_iter().chain(SignIns::secret_of(account))).await
    }

    fn draft(&self, Form { replaces, fields, password, client_secret, sendgrid_key }: Form) -> Result<Draft> {
        let mut settings = MailSettings::written(&self.services.settings.current())?;
        let old = replaces.as_deref().map(|name| settings.account(Some(name)).cloned()).transpose()?;
        let position = settings.accounts.iter().take_while(|other| Some(*other) != old.as_ref()).count();
        let (address, mut typed) = (fields.address.trim().to_owned(), Vec::new());
        let mut stored = |kind: &str, secret: Option<Secret>| {
            let name = secret_name(kind, &address);
            typed.push((name.clone(), secret?));
            Some(SecretRef::Stored(name))
        };
        let oauth = fields.client_id.map(|client_id| {
            let same = old.as_ref().and_then(|old| old.oauth.clone()).filter(|old| old.provider == fields.provider);
            let OAuth { client_secret: kept, authorize_url, token_url, scope, .. } = same.unwrap_or_default();
            let client_secret = stored("client", client_secret).or(kept);
            OAuth { provider: fields.provider, client_id, client_secret, authorize_url, token_url, scope }
        });
        let was_given_for = |endpoint: &Endpoint| {
            old.iter().flat_map(|old| old.imap.iter().chain(&old.smtp)).any(|it| it.host == endpoint.host)
        };
        let kept = old
            .as_ref()
            .and_then(|old| old.password.clone())
            .filter(|_| fields.imap.iter().chain(&fields.smtp).all(was_given_for));
        let password = if oauth.is_some() { None } else { stored("password", password).or(kept) };
        if oauth.is_none() && password.is_none() && fields.imap.is_some() {
            return Err(Error::invalid(
                "Type the password. A stored one goes only to the server that it was given for.",
            ));
        }
        let sendgrid = fields.uses_sendgrid.then(|| {
            let (kept, base_url) =
                old.as_ref().and_then(|old| old.sendgrid.clone()).map(|it| (it.api_key, it.base_url)).unzip();
            let api_key = stored("sendgrid", sendgrid_key)
                .or(kept)
                .ok_or_else(|| Error::invalid("Type the SendGrid API key."))?;
            Ok::<_, Error>(SendGrid { api_key, base_url: base_url.flatten() })
        });
        let account = Account {
            name: fields.name.trim().to_owned(),
            display_name: fields.display_name,
            username: fields.username,
            password,
            oauth,
            imap: fields.imap,
            smtp: fields.smtp,
            sendgrid: sendgrid.transpose()?,
            ca_file: fields.ca_file.map(|file| file.trim_matches('"').into()),
            folders: fields.folders,
            files_sent: old.as_ref().and_then(|old| old.files_sent),
            address,
        };
        settings.accounts.retain(|other| Some(other) != old.as_ref());
        settings.accounts.push(account.clone());
        settings.validate().map(|()| Draft { account, position, typed })
    }
}

fn secret_name(kind: &str, address: &str) -> String {
    format!("mail-{kind}-{:.12}", ids::digest(address.to_lowercase()))
}

/// Null removes a key.
fn as_written(account: &Account) -> [(&'static str, Value); 11] {
    [
        ("name", json!(account.name)),
        ("address", json!(account.address)),
        ("display_name", json!(account.display_name)),
        ("username", json!(account.username)),
        ("password", json!(account.password)),
        ("oauth", json!(account.oauth)),
        ("imap", json!(account.imap)),
        ("smtp", json!(account.smtp)),
        ("sendgrid", json!(account.sendgrid)),
        ("ca_file", json!(account.ca_file)),
        ("folders", json!(account.folders)),
    ]
}
