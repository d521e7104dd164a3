//! A connection of any kind, with its form as JSON, so that the host can keep all kinds in one list.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use async_trait::async_trait;
use salver_api::{TypeScript, from_json};
use salver_core::secrets::Destination;
use salver_core::tool::Progress;
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{Account, Connection, CopyState, Finding, Words};

/// Some kind's [`Connection::ID`].
#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(type = "keyof ConnectionTypes")]
pub struct KindId(String);

impl KindId {
    pub fn of<C: Connection>() -> Self {
        Self(C::ID.into())
    }
}

impl FromStr for KindId {
    type Err = Infallible;

    fn from_str(id: &str) -> Result<Self, Infallible> {
        Ok(Self(id.into()))
    }
}

impl fmt::Display for KindId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Some kind's [`Connection::Form`].
#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(type = "ConnectionTypes[keyof ConnectionTypes]['form']")]
pub struct AnyForm(Value);

impl AnyForm {
    pub fn of<C: Connection>(form: &C::Form) -> Result<Self> {
        Ok(Self(serde_json::to_value(form)?))
    }
}

pub type AnyAccount = Account<AnyForm, Value>;

#[derive(Clone)]
pub struct AnyConnection(Arc<dyn Untyped>);

impl<C: Connection> From<C> for AnyConnection {
    fn from(connection: C) -> Self {
        Self(Arc::new(connection))
    }
}

impl std::ops::Deref for AnyConnection {
    type Target = dyn Untyped;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// Each method is that of [`Connection`].
#[async_trait]
pub trait Untyped: Send + Sync + 'static {
    fn id(&self) -> KindId;
    fn words(&self) -> Words;
    /// This kind's entry in the page's `ConnectionTypes`.
    fn types(&self, typescript: &mut TypeScript) -> String;
    async fn list(&self) -> Result<Vec<AnyAccount>>;
    async fn secret_destinations(&self) -> Vec<Destination>;
    async fn test(&self, form: AnyForm) -> Result<Vec<Finding>>;
    async fn check(&self, id: &str) -> Result<Vec<Finding>>;
    async fn save(&self, form: AnyForm) -> Result<Vec<Finding>>;
    async fn remove(&self, id: &str) -> Result<()>;
    async fn sync(&self, progress: &Progress) -> Result<Vec<CopyState>>;
}

#[async_trait]
impl<C: Connection> Untyped for C {
    fn id(&self) -> KindId {
        KindId::of::<C>()
    }

    fn words(&self) -> Words {
        Connection::words(self)
    }

    fn types(&self, typescript: &mut TypeScript) -> String {
        let (form, details) = (typescript.name_of::<C::Form>(), typescript.name_of::<C::Details>());
        format!("  {:?}: {{ form: {form}, details: {details} }},\n", C::ID)
    }

    async fn list(&self) -> Result<Vec<AnyAccount>> {
        let untyped = |account| Ok(serde_json::from_value(serde_json::to_value(account)?)?);
        Connection::list(self).await?.into_iter().map(untyped).collect()
    }

    async fn secret_destinations(&self) -> Vec<Destination> {
        Connection::secret_destinations(self).await
    }

    async fn test(&self, form: AnyForm) -> Result<Vec<Finding>> {
        Connection::test(self, from_json(form.0)?).await
    }

    async fn check(&self, id: &str) -> Result<Vec<Finding>> {
        let account = Connection::list(self).await?.into_iter().find(|account| account.id == id);
        let account = account.ok_or_else(|| Error::not_found(format!("{id} is no longer set up.")))?;
        Connection::check(self, account).await
    }

    async fn save(&self, form: AnyForm) -> Result<Vec<Finding>> {
        Connection::save(self, from_json(form.0)?).await
    }

    async fn remove(&self, id: &str) -> Result<()> {
        Connection::remove(self, id).await
    }

    async fn sync(&self, progress: &Progress) -> Result<Vec<CopyState>> {
        Connection::sync(self, progress).await
    }
}

/// Declares `ConnectionTypes`, through which the page gives each kind's dialog its own form.
pub fn describe(connections: &[AnyConnection], typescript: &mut TypeScript) {
    let entries: String = connections.iter().map(|connection| connection.types(typescript)).collect();
    typescript.declare("ConnectionTypes", &format!("{{\n{entries}}}"));
}
