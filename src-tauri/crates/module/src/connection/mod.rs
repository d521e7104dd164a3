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

pub use self::any::{AnyAccount, AnyConnection, AnyForm, KindId, describe};
pub use self::finding::Finding;

#[async_trait]
pub trait Connection: Send + Sync + 'static {
    /// The kind's name in routes and in `salver sync`, and the name of its dialog's folder in the page.
    const ID: &'static str;
    /// The form that this kind's dialog sends. A secret in the form is never serialised, and a secret that is left out
    /// keeps its stored value.
    type Form: Serialize + DeserializeOwned + TS + Send + 'static;
    /// Anything beyond the form that this kind's components in the page need to know about an account.
    type Details: Serialize + TS + Send + 'static;

    fn words(&self) -> Words;

    /// Lists the accounts that are set up. This must not contact any server.
    async fn list(&self) -> Result<Vec<Account<Self::Form, Self::Details>>>;

    /// Returns each of this kind's secrets with the server that the settings send it to. The host binds a secret to the
    /// servers that it is first listed with, so that it does not follow an address that is edited later. If the
    /// settings are broken, nothing is sent, so the list is empty.
    async fn secret_destinations(&self) -> Vec<Destination>;

    /// Tests a form against its servers. This stores nothing and sends no message.
    async fn test(&self, form: Self::Form) -> Result<Vec<Finding>>;

    /// Tries an account as it is stored.
    async fn check(&self, account: Account<Self::Form, Self::Details>) -> Result<Vec<Finding>> {
        self.test(account.form).await
    }

    /// Stores the settings and the secrets together or not at all; use `Secrets::begin_save` for that. A kind that
    /// tests a form before saving it returns the test's findings.
    async fn save(&self, form: Self::Form) -> Result<Vec<Finding>>;

    /// Removes an account, with its secrets and its local copy. Nothing changes on its server.
    async fn remove(&self, id: &str) -> Result<()>;

    /// Brings the local copies of all accounts up to date. This is called only for a kind that sets [`Words::copy`].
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
    /// Makes an account that is named after its id, and has no summary, badge or details.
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

/// The error for a form that gives no password, when no stored one can be used.
pub fn password_needed(has_stored_one: bool) -> Error {
    Error::invalid(if has_stored_one {
        "Type the password again. The stored one goes only to the server that it was given for."
    } else {
        "Type the password."
    })
}
