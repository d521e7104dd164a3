//! `[shop]` in the settings, and the owner's form for it.

use std::path::PathBuf;

use async_trait::async_trait;
use reqwest::Url;
use salver_core::events::Event;
use salver_core::secrets::{Destination, Secret, SecretRef};
use salver_core::settings::{Edit, Values};
use salver_core::{Code, Error, Result, Services};
use salver_module::connection::{Account as Row, Connection, Finding, Words};
use salver_remote::private_url;
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use super::{Shop, shopify, stripe, woocommerce};
use crate::{ID, Orders};

pub const SECTION: &str = "shop";
/// The name under which a key that is typed in the window is kept.
const SECRET: &str = "shop-key";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "ShopKind")]
pub enum Kind {
    Shopify,
    Stripe,
    WooCommerce,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Shopify => "Shopify",
            Self::Stripe => "Stripe",
            Self::WooCommerce => "WooCommerce",
        }
    }

    /// Turns the address as a person types or pastes it into the one that requests start from.
    fn base(self, typed: &str) -> Result<Url> {
        private_url(&match self {
            Self::Shopify => shopify::address(typed.trim())?,
            Self::Stripe => stripe::address(typed.trim())?,
            Self::WooCommerce => woocommerce::address(typed.trim())?,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Account {
    kind: Kind,
    #[serde(default)]
    url: String,
    /// Shopify's client id, or WooCommerce's consumer key.
    id: Option<String>,
    key: Option<SecretRef>,
    ca_file: Option<PathBuf>,
    timeout_seconds: Option<f64>,
}

/// What a shop's client is opened with.
pub(super) struct Access {
    pub base: Url,
    /// What [`Shop::source`] returns.
    pub source: String,
    pub id: Option<String>,
    pub key: Secret,
    pub ca_file: Option<PathBuf>,
    pub timeout_seconds: Option<f64>,
}

impl Account {
    fn of(settings: &Values) -> Result<Option<Self>> {
        settings.section(SECTION)
    }

    pub fn source(&self) -> Result<String> {
        Ok(self.kind.base(&self.url)?.as_str().trim_end_matches('/').to_owned())
    }

    /// `typed` is a key from a form, which takes the place of the stored one.
    pub async fn open(&self, services: &Services, typed: Option<Secret>) -> Result<Box<dyn Shop>> {
        let base = self.kind.base(&self.url)?;
        let key = match (typed, &self.key) {
            (Some(typed), _) => typed,
            (None, Some(stored)) => services.secrets.read_for(stored, &[base.as_str()]).await?,
            (None, None) => return Err(Error::new(Code::NotSetUp, "The shop has no key. Type it under Connections.")),
        };
        let Self { id, ca_file, timeout_seconds, .. } = self.clone();
        let access = Access { base, source: self.source()?, id, key, ca_file, timeout_seconds };
        match self.kind {
            Kind::Shopify => shopify::open(services, access).await,
            Kind::Stripe => stripe::open(services, access).await,
            Kind::WooCommerce => woocommerce::open(services, access).await,
        }
    }
}

impl Orders {
    pub(crate) fn shop_account(&self) -> Result<Option<Account>> {
        let account = Account::of(&self.services.settings.current())?;
        if account.is_some() && self.has_description() {
            let message = "A shop and an order system are both connected. Remove one of them, under Connections.";
            return Err(Error::new(Code::NotSetUp, message));
        }
        Ok(account)
    }

    /// The name and the address of the shop that is connected.
    pub(crate) fn shop_names(&self) -> Result<Option<(&'static str, String)>> {
        self.shop_account()?.map(|account| Ok((account.kind.name(), account.source()?))).transpose()
    }
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ShopForm", optional_fields)]
pub struct Form {
    kind: Kind,
    /// Stripe needs none.
    url: String,
    /// Shopify's client id, or WooCommerce's consumer key.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    /// Without it, the stored one stays, unless the shop changes.
    #[ts(type = "string", optional)]
    #[serde(skip_serializing)]
    key: Option<Secret>,
}

impl Form {
    /// The account that it would make, but for a key that is typed.
    fn draft(&self, settings: &Values) -> Result<Account> {
        let base = self.kind.base(&self.url)?;
        let is_same = |old: &Account| old.kind == self.kind && old.kind.base(&old.url).is_ok_and(|old| old == base);
        let old = Account::of(settings).ok().flatten().filter(is_same);
        let (key, ca_file, timeout_seconds) =
            old.map(|old| (old.key, old.ca_file, old.timeout_seconds)).unwrap_or_default();
        if key.is_none() && self.key.is_none() {
            return Err(Error::invalid(format!("Type the key that {} gave you.", self.kind.name())));
        }
        let id = self.id.as_deref().map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned);
        Ok(Account { kind: self.kind, url: self.url.trim().to_owned(), id, key, ca_file, timeout_seconds })
    }

    /// A key that is pasted often has a space at its end.
    fn typed_key(&self) -> Option<Secret> {
        self.key.as_ref().map(|key| key.expose().trim().to_owned().into())
    }
}

/// Errors send their reader to Connections, where one who is filling in the form is already.
pub(crate) fn in_form(error: Error) -> Error {
    const REWORDED: [(&str, &str); 3] = [
        ("It can be changed in Salver, under Connections", "Copy it again in full, or make a new one"),
        ("They can be changed in Salver, under Connections", "Copy both again from the app's Settings page"),
        (", under Connections", ""),
    ];
    let message = REWORDED.iter().fold(error.message, |message, (away, here)| message.replace(away, here));
    Error { message, ..error }
}

pub(crate) struct ShopConnection(pub Orders);

#[async_trait]
impl Connection for ShopConnection {
    const ID: &'static str = SECTION;
    type Form = Form;
    type Details = ();

    fn words(&self) -> Words {
        Words {
            title: "Shop".into(),
            list: "Shop".into(),
            noun: "shop".into(),
            when_empty: "None yet. Connect Shopify, Stripe or WooCommerce to look up and refund their orders.".into(),
            check: "shop".into(),
            has_many: false,
            server: Some(ID.into()),
            copy: None,
        }
    }

    async fn list(&self) -> Result<Vec<Row<Form, ()>>> {
        const REMOVAL: &str = "Salver forgets its key, and orders come from your imports again. Its refund tickets are \
                               kept, and come back if you connect it again.";
        let Some(Account { kind, url, id, .. }) = Account::of(&self.0.services.settings.current())? else {
            return Ok(Vec::new());
        };
        let summary = kind.base(&url).map_or_else(|error| error.message, String::from);
        Ok(vec![Row { summary, ..Row::new(kind.name(), Form { kind, url, id, key: None }, REMOVAL) }])
    }

    async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        let account = form.draft(&self.0.services.settings.current())?;
        Ok(vec![Finding::success(
            account.open(&self.0.services, form.typed_key()).await?.test().await.map_err(in_form)?,
        )])
    }

    async fn check(&self, _: Row<Form, ()>) -> Result<Vec<Finding>> {
        let shop = self.0.shop().await?.ok_or_else(|| Error::new(Code::NotSetUp, "No shop is connected."))?;
        Ok(vec![Finding::success(shop.test().await?)])
    }

    async fn secret_destinations(&self) -> Vec<Destination> {
        let Ok(Some(account)) = Account::of(&self.0.services.settings.current()) else { return Vec::new() };
        account.key.zip(account.kind.base(&account.url).ok().map(String::from)).into_iter().collect()
    }

    /// Only a shop that passes its test is put in force, since it takes the place of the imported orders.
    async fn save(&self, form: Form) -> Result<Vec<Finding>> {
        if self.0.has_description() {
            return Err(Error::conflict("Orders come from an order system's API. Remove that first."));
        }
        let services = &self.0.services;
        let mut saving = services.secrets.begin_save().await?;
        let mut account = form.draft(&saving.settings)?;
        let finding = account.open(services, form.typed_key()).await?.test().await.map_err(in_form)?;
        if let Some(key) = form.typed_key() {
            saving.typed.rewrites(SECTION);
            let name = saving.typed.add(SECRET, key, &[account.kind.base(&account.url)?.as_str()]);
            account.key = Some(SecretRef::Stored(name));
        }
        saving.replaces(SECTION, &[SECRET]);
        let Account { kind, url, id, key, ca_file, timeout_seconds } = account;
        let keys = json!({
            "kind": kind, "url": (!url.is_empty()).then_some(url), "id": id, "key": key,
            "ca_file": ca_file, "timeout_seconds": timeout_seconds,
        });
        let edits = keys.as_object().into_iter().flatten().map(|(key, value)| Edit::set_json(&[SECTION, key], value));
        saving.finish(SECTION, edits.collect()).await?;
        services.events.emit(Event::Data { server: ID.into() });
        self.0.follower.wake();
        Ok(vec![Finding::success(finding)])
    }

    async fn remove(&self, _: &str) -> Result<()> {
        let mut saving = self.0.services.secrets.begin_save().await?;
        saving.replaces(SECTION, &[SECRET]);
        saving.finish(SECTION, vec![Edit::remove(&[SECTION])]).await?;
        self.0.services.events.emit(Event::Data { server: ID.into() });
        Ok(())
    }
}
