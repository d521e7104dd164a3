//! An account as the owner's form has it: showing, testing, saving and removing.

use async_trait::async_trait;
use salver_core::secrets::{Destination, Secret, SecretRef, Typed};
use salver_core::settings::{Edit, Values};
use salver_core::tool::Progress;
use salver_core::{Error, Result, ids};
use salver_module::connection::{
    Account as Row, Connection, CopyWords, Finding, REMOVAL_OF_A_COPY, Words, password_needed,
};
use salver_remote::{CopyState, Fault, FaultKind};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::credential::Credential;
use super::imap::{Folder, Session};
use super::live::send::{sendgrid, smtp::Smtp};
use super::oauth::SignIns;
use super::settings::{Account, Endpoint, MailSettings, OAuth, Provider, SendGrid};
use super::{Mail, STORE};

const SECTION: &str = "mail";
/// How the names of the secrets that the form stores begin.
const OWN_SECRETS: [&str; 3] = ["mail-password-", "mail-client-", "mail-sendgrid-"];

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
    tenant: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ca_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    folders: Option<Vec<String>>,
}

/// A secret that is left out stays, as long as it would go to the same server.
#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "MailForm", optional_fields)]
pub struct Form {
    /// The name of the account that is being edited.
    replaces: Option<String>,
    fields: Fields,
    #[ts(type = "string", optional)]
    #[serde(skip_serializing)]
    password: Option<Secret>,
    #[ts(type = "string", optional)]
    #[serde(skip_serializing)]
    client_secret: Option<Secret>,
    #[ts(type = "string", optional)]
    #[serde(skip_serializing)]
    sendgrid_key: Option<Secret>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "MailDetails")]
pub struct Details {
    /// It has no OAuth sign-in, or one that is refused.
    needs_sign_in: bool,
}

/// The account that a form would make.
struct Draft {
    account: Account,
    position: usize,
}

#[async_trait]
impl Connection for Mail {
    const ID: &'static str = SECTION;
    type Form = Form;
    type Details = Details;

    fn words(&self) -> Words {
        Words {
            title: "Mail".into(),
            list: "Mail accounts".into(),
            noun: "account".into(),
            when_empty: "None yet. AI apps that you allow can then read your mail, and send what you approve.".into(),
            check: "mail".into(),
            has_many: true,
            server: Some(STORE.into()),
            copy: Some(CopyWords { item: "message".into(), fetched: None }),
        }
    }

    async fn list(&self) -> Result<Vec<Row<Form, Details>>> {
        let (copies, mut all) = (self.copy_states().await?, Vec::new());
        for account in self.settings()?.accounts {
            let signed_in_at = self.sign_ins.signed_in_at(&account).await?;
            let is_refused = self.sync_fault(&account) == Some(FaultKind::OauthNeeded);
            let needs_sign_in = account.oauth.is_some() && (signed_in_at.is_none() || is_refused);
            let Account {
                name, address, display_name, username, oauth, imap, smtp, sendgrid, ca_file, folders, ..
            } = account;
            let (id, copy) = (name.clone(), copies.iter().find(|copy| copy.id == name).cloned());
            let tenant = oauth.as_ref().and_then(|oauth| oauth.tenant.clone());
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
                tenant,
                ca_file: ca_file.map(|file| file.display().to_string()),
                folders,
            };
            let (summary, replaces) = (fields.address.clone(), Some(id.clone()));
            let form = Form { replaces, fields, password: None, client_secret: None, sendgrid_key: None };
            let row = Row { summary, copy, has_own_notice: needs_sign_in, ..Row::new(id, form, REMOVAL_OF_A_COPY) };
            all.push(row.with_details(Details { needs_sign_in }));
        }
        Ok(all)
    }

    async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        let mut typed = Typed::default();
        let account = &form.draft(&self.services.settings.current(), &mut typed)?.account;
        let credential = async || match account.password.as_ref().and_then(|reference| typed.get(reference)) {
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
                let key = match typed.get(&service.api_key) {
                    Some(key) => key,
                    None => {
                        let address = sendgrid::address(service.base_url.as_deref());
                        self.services.secrets.read_for(&service.api_key, &[address]).await?
                    }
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

    async fn secret_destinations(&self) -> Vec<Destination> {
        let mut all = Vec::new();
        for account in MailSettings::written(&self.services.settings.current()).unwrap_or_default().accounts {
            for secret in
                account.password.clone().into_iter().chain(SignIns::secret_of(&account).map(SecretRef::Stored))
            {
                all.extend(account.hosts().into_iter().map(|host| (secret.clone(), host.to_owned())));
            }
            all.extend(SignIns::client_secret_destination(&account));
            all.extend(account.sendgrid.map(|it| (it.api_key, sendgrid::address(it.base_url.as_deref()).to_owned())));
        }
        all
    }

    async fn save(&self, form: Form) -> Result<Vec<Finding>> {
        let mut saving = self.services.secrets.begin_save().await?;
        let Draft { account, position } = form.draft(&saving.settings, &mut saving.typed)?;
        let at = position.to_string();
        let edit = |(key, value): (&'static str, Value)| Edit::set_json(&[SECTION, "accounts", &at, key], &value);
        let edits = as_written(&account).into_iter().map(edit).collect();
        saving.replaces(SECTION, &OWN_SECRETS);
        saving.finish(SECTION, edits).await?;
        Ok(Vec::new())
    }

    async fn remove(&self, name: &str) -> Result<()> {
        let mut saving = self.services.secrets.begin_save().await?;
        let settings = MailSettings::of(&saving.settings)?;
        let account = settings.account(Some(name))?;
        let at = settings.accounts.iter().take_while(|other| *other != account).count().to_string();
        saving.replaces(SECTION, &OWN_SECRETS);
        saving.replaced.extend(SignIns::secret_of(account));
        saving.finish(SECTION, vec![Edit::remove(&[SECTION, "accounts", &at])]).await
    }

    async fn sync(&self, progress: &Progress) -> Result<Vec<CopyState>> {
        self.settings()?.account(None)?;
        self.sync_copy(progress).await?;
        self.copy_states().await
    }
}

impl Form {
    /// The passwords in it go to `typed`.
    fn draft(self, settings: &Values, typed: &mut Typed) -> Result<Draft> {
        let Self { replaces, fields, password, client_secret, sendgrid_key } = self;
        let mut settings = MailSettings::written(settings)?;
        let old = replaces.as_deref().map(|name| settings.account(Some(name)).cloned()).transpose()?;
        let position = settings.accounts.iter().take_while(|other| Some(*other) != old.as_ref()).count();
        typed.rewrites(&format!("{SECTION}.accounts[{position}]"));
        let address = fields.address.trim().to_owned();
        let hosts: Vec<_> = fields.imap.iter().chain(&fields.smtp).map(|endpoint| endpoint.host.as_str()).collect();
        let mut stored = |kind: &str, secret: Option<Secret>, servers: &[&str]| {
            Some(SecretRef::Stored(typed.add(&secret_name(kind, &address), secret?, servers)))
        };
        let oauth = fields.client_id.map(|client_id| {
            let same = old.as_ref().and_then(|old| old.oauth.clone()).filter(|old| old.provider == fields.provider);
            let OAuth { client_secret: kept, authorize_url, token_url, scope, .. } = same.unwrap_or_default();
            let client_secret = stored("client", client_secret, &[]).or(kept);
            let (provider, tenant) = (fields.provider, fields.tenant);
            OAuth { provider, client_id, tenant, client_secret, authorize_url, token_url, scope }
        });
        let was_given_for = |endpoint: &Endpoint| {
            old.iter().flat_map(|old| old.imap.iter().chain(&old.smtp)).any(|it| it.host == endpoint.host)
        };
        let has_same_hosts = fields.imap.iter().chain(&fields.smtp).all(was_given_for);
        let kept = if has_same_hosts { old.as_ref().and_then(|old| old.password.clone()) } else { None };
        let password = if oauth.is_some() { None } else { stored("password", password, &hosts).or(kept) };
        if oauth.is_none() && password.is_none() && fields.imap.is_some() {
            return Err(password_needed(old.is_some_and(|old| old.password.is_some())));
        }
        let service = fields.uses_sendgrid.then(|| {
            let (kept, base_url) =
                old.as_ref().and_then(|old| old.sendgrid.clone()).map(|it| (it.api_key, it.base_url)).unzip();
            let base_url = base_url.flatten();
            let api_key = stored("sendgrid", sendgrid_key, &[sendgrid::address(base_url.as_deref())])
                .or(kept)
                .ok_or_else(|| Error::invalid("Type the SendGrid API key."))?;
            Ok::<_, Error>(SendGrid { api_key, base_url })
        });
        let account = Account {
            name: fields.name.trim().to_owned(),
            display_name: fields.display_name,
            username: fields.username,
            password,
            oauth,
            imap: fields.imap,
            smtp: fields.smtp,
            sendgrid: service.transpose()?,
            ca_file: fields.ca_file.map(|file| file.trim_matches('"').into()),
            folders: fields.folders,
            daily_download_mb: old.as_ref().and_then(|old| old.daily_download_mb),
            files_sent: old.as_ref().and_then(|old| old.files_sent),
            address,
        };
        settings.accounts.retain(|other| Some(other) != old.as_ref());
        settings.accounts.push(account.clone());
        settings.validate().map(|()| Draft { account, position })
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
