//! Something that the owner sets up under Connections. One implementation gives its rows there, its checks in
//! `salver doctor` and its name in `salver sync`.

mod any;
mod finding;

use async_trait::async_trait;
use salver_core::secrets::Destination;
use salver_core::tool::Progress;
use salver_core::{Error, Result};
pub use salver_remote::CopyState;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::any::{AnyAccount, AnyConnection, AnyForm, describe};
pub use self::finding::Finding;

#[async_trait]
pub trait Connection: Send + Sync + 'static {
    /// The kind's name in routes and in `salver sync`, and the name of its dialog's folder in the page.
    const ID: &'static str;
    /// What its dialog sends. A secret in it is never serialised, and one that is left out stays as it is stored.
    type Form: Serialize + DeserializeOwned + TS + Send + 'static;
    /// What its own parts of the page must know beside the form.
    type Details: Serialize + TS + Send + 'static;

    fn words(&self) -> Words;

    /// What a new account's dialog starts from, if that is not empty.
    fn usual_form(&self) -> Option<Self::Form> {
        None
    }

    /// Contacts nothing.
    async fn list(&self) -> Result<Vec<Account<Self::Form, Self::Details>>>;

    /// Where the settings now send each of its secrets. The host holds a secret to the first servers that it is listed
    /// with, so that it does not follow an address that is edited later. Broken settings send none, and so list none.
    async fn secret_destinations(&self) -> Vec<Destination>;

    /// Tries a form against its servers, and stores and sends nothing.
    async fn test(&self, form: Self::Form) -> Result<Vec<Finding>>;

    /// Tries an account as it is stored.
    async fn check(&self, account: Account<Self::Form, Self::Details>) -> Result<Vec<Finding>> {
        self.test(account.form).await
    }

    /// Stores the settings and the secrets whole or not at all, which `Secrets::begin_save` sees to. A kind that
    /// saves only what passes its test answers with the findings.
    async fn save(&self, form: Self::Form) -> Result<Vec<Finding>>;

    /// Its secrets and its copy go too. Nothing changes on its server.
    async fn remove(&self, id: &str) -> Result<()>;

    /// Brings the copies of all its accounts up to date. Only a kind with [`Words::copy`] is asked to.
    async fn sync(&self, _progress: &Progress) -> Result<Vec<CopyState>> {
        Err(Error::internal(format!("{} keeps no copy", Self::ID)))
    }
}

/// How a kind of connection is spoken of.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ConnectionWords")]
pub struct Words {
    /// Its section's heading, such as "Mail".
    pub title: String,
    /// The name of its list, such as "Mail accounts".
    pub list: String,
    /// Follows "Add".
    pub noun: String,
    /// Shown while there is none.
    pub when_empty: String,
    /// How the names of its checks in `salver doctor` begin.
    pub check: String,
    /// Whether there can be more than one.
    pub has_many: bool,
    /// The server whose data events concern it.
    pub server: Option<String>,
    /// Set when it keeps a local copy.
    pub copy: Option<CopyWords>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct CopyWords {
    /// What a copy holds, such as "message".
    pub item: String,
    /// What a sync fetches, where that is something else, such as "file".
    pub fetched: Option<String>,
}

/// What removing an account with a sign-in and a copy does.
pub const REMOVAL_OF_A_COPY: &str =
    "Salver forgets the sign-in and deletes its own copy. Nothing changes on the server.";

/// One row under Connections.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Account<Form, Details> {
    /// Unique within its kind.
    pub id: String,
    pub name: String,
    /// A line under the name.
    pub summary: String,
    /// A word beside the name, such as "Default".
    pub badge: Option<String>,
    /// What removing it does, in a sentence or two.
    pub removal: String,
    pub copy: Option<CopyState>,
    /// Whether its kind's own part of the row explains the copy's problem, and offers the remedy.
    pub has_own_notice: bool,
    /// The form that would save it unchanged.
    pub form: Form,
    pub details: Details,
}

impl<Form> Account<Form, ()> {
    /// Named by its id, with nothing else to show.
    pub fn new(id: impl Into<String>, form: Form, removal: &str) -> Self {
        let id = id.into();
        let (name, removal) = (id.clone(), removal.to_owned());
        Self {
            id,
            name,
            summary: String::new(),
            badge: None,
            removal,
            copy: None,
            has_own_notice: false,
            form,
            details: (),
        }
    }
}

impl<Form, Details> Account<Form, Details> {
    pub fn with_details<Other>(self, details: Other) -> Account<Form, Other> {
        let Self { id, name, summary, badge, removal, copy, has_own_notice, form, .. } = self;
        Account { id, name, summary, badge, removal, copy, has_own_notice, form, details }
    }
}

/// The refusal of a form that has no password and can keep none.
pub fn password_needed(has_stored_one: bool) -> Error {
    Error::invalid(if has_stored_one {
        "Type the password again. The stored one goes only to the server that it was given for."
    } else {
        "Type the password."
    })
}
