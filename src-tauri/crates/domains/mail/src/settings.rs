//! `[mail]` in the settings.

use std::path::PathBuf;

use salver_core::secrets::SecretRef;
use salver_core::settings::Values;
use salver_core::{Code, Error, Result, suggest};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::message::Mailbox;
use salver_remote::is_loopback;

pub(super) const HINT: &str = "Add a mail account under Connections.";

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MailSettings {
    pub accounts: Vec<Account>,
    pub inbound: Option<Inbound>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inbound {
    pub secret: SecretRef,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Account {
    pub name: String,
    pub address: String,
    /// The name that recipients see.
    pub display_name: Option<String>,
    pub username: Option<String>,
    pub password: Option<SecretRef>,
    pub oauth: Option<OAuth>,
    pub imap: Option<Endpoint>,
    pub smtp: Option<Endpoint>,
    pub sendgrid: Option<SendGrid>,
    pub ca_file: Option<PathBuf>,
    /// What the store copies, in place of every folder but Trash, Junk and Drafts.
    pub folders: Option<Vec<String>>,
    /// How much the store downloads in 24 hours before old mail has to wait. Only Gmail has a limit by default.
    pub daily_download_mb: Option<u32>,
    /// Whether the provider puts what is sent in Sent by itself.
    pub files_sent: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(rename = "MailEndpoint", optional_fields)]
pub struct Endpoint {
    pub host: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security: Option<Security>,
    /// In place of the account's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub username: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "MailSecurity")]
pub enum Security {
    Tls,
    Starttls,
    None,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SendGrid {
    pub api_key: SecretRef,
    pub base_url: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OAuth {
    pub provider: Option<Provider>,
    pub client_id: String,
    /// Microsoft's directory, for an app that is registered for one organisation only.
    pub tenant: Option<String>,
    pub client_secret: Option<SecretRef>,
    pub authorize_url: Option<String>,
    pub token_url: Option<String>,
    pub scope: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "OAuthProvider")]
pub enum Provider {
    Google,
    Microsoft,
}

impl MailSettings {
    /// As written, perhaps with no account or with a faulty one.
    pub fn written(settings: &Values) -> Result<Self> {
        Ok(settings.section("mail")?.unwrap_or_default())
    }

    pub fn of(settings: &Values) -> Result<Self> {
        let mail = Self::written(settings)?;
        let in_file = |error: Error| Error::new(Code::NotSetUp, format!("salver.toml, [mail]: {}", error.message));
        mail.validate().map_err(in_file)?;
        Ok(mail)
    }

    pub fn validate(&self) -> Result<()> {
        for (at, account) in self.accounts.iter().enumerate() {
            account.validate()?;
            for taken in [&account.address, &account.name] {
                if self.accounts[..at].iter().any(|other| other.is_called(taken)) {
                    return Err(Error::invalid(format!("Another account already has the name or address {taken}.")));
                }
            }
        }
        Ok(())
    }

    /// By name or address. The first is the default.
    pub fn account(&self, wanted: Option<&str>) -> Result<&Account> {
        let Some(wanted) = wanted.map(str::trim).filter(|wanted| !wanted.is_empty()) else {
            return self
                .accounts
                .first()
                .ok_or_else(|| Error::new(Code::NotSetUp, format!("There is no account. {HINT}")));
        };
        self.accounts.iter().find(|account| account.is_called(wanted)).ok_or_else(|| {
            let names: Vec<_> = self.accounts.iter().map(|account| account.name.as_str()).collect();
            let hint = suggest::hint(wanted, names.iter().copied());
            Error::not_found(format!(
                "There is no mail account {wanted}.{hint} The accounts are: {}.",
                names.join(", ")
            ))
        })
    }

    pub(super) fn is_own(&self, address: &str) -> bool {
        self.accounts.iter().any(|account| account.address.eq_ignore_ascii_case(address))
    }
}

impl Account {
    /// What its mail is stored under, so that renaming the account changes no id.
    pub(super) fn key(&self) -> String {
        self.address.to_lowercase()
    }

    /// `folders`, as the copy notes it.
    pub(super) fn folders_setting(&self) -> String {
        serde_json::json!(self.folders).to_string()
    }

    /// The servers that its password or token goes to.
    pub(super) fn hosts(&self) -> Vec<&str> {
        self.imap.iter().chain(&self.smtp).map(|endpoint| endpoint.host.as_str()).collect()
    }

    pub(super) fn mailbox(&self) -> Mailbox {
        Mailbox { name: self.display_name.clone(), address: self.address.clone() }
    }

    pub(super) fn username_at<'a>(&'a self, endpoint: &'a Endpoint) -> &'a str {
        endpoint.username.as_deref().or(self.username.as_deref()).unwrap_or(&self.address)
    }

    fn is_called(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase() || self.address.eq_ignore_ascii_case(name)
    }

    fn validate(&self) -> Result<()> {
        let wrong = |fault: &str| Err(Error::invalid(format!("The account {} {fault}.", self.name)));
        let mut endpoints = self.imap.iter().chain(&self.smtp);
        let tenant = self.oauth.as_ref().and_then(|oauth| oauth.tenant.as_deref());
        if !Mailbox::is_address(&self.address) {
            Err(Error::invalid(format!("\"{}\" is not a mail address such as me@example.com.", self.address)))
        } else if self.name.trim().is_empty() {
            Err(Error::invalid("A mail account needs a name, such as work."))
        } else if self.smtp.is_some() && self.sendgrid.is_some() {
            wrong("has both smtp and sendgrid. Keep one")
        } else if self.imap.is_none() && self.smtp.is_none() && self.sendgrid.is_none() {
            wrong("needs a server to read from (imap) or to send through (smtp or sendgrid)")
        } else if endpoints.any(|it| it.security == Some(Security::None) && !is_loopback(&it.host)) {
            wrong("would send its password in the clear. Security \"none\" is only for a server on this machine")
        } else if tenant.is_some_and(|tenant| !is_tenant(tenant)) {
            wrong("has a tenant that is neither a directory's id nor a domain such as example.com")
        } else {
            Ok(())
        }
    }
}

/// It becomes part of an address.
fn is_tenant(text: &str) -> bool {
    text.split(['.', '-']).all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// A protocol's usual ports.
pub(super) struct Ports {
    pub tls: u16,
    pub plain: &'static [u16],
}

impl Endpoint {
    /// Either follows from the other when it is left out.
    pub(super) fn port_and_security(&self, usual: &Ports) -> (u16, Security) {
        let is_plain = self.port.is_some_and(|port| usual.plain.contains(&port));
        let security = self.security.unwrap_or(if is_plain { Security::Starttls } else { Security::Tls });
        (self.port.unwrap_or(if security == Security::Tls { usual.tls } else { usual.plain[0] }), security)
    }
}
