//! What the owner does with a description: read it, try it, put it in force and take it away.

use std::collections::BTreeMap;

use async_trait::async_trait;
use salver_core::events::Event;
use salver_core::secrets::{Destination, Secret};
use salver_core::settings::{self, Edit};
use salver_core::{Error, Result, files};
use salver_module::connection::{Account, Connection, Finding, Words};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::description::Description;
use super::{Backend, file};
use crate::order::{grouped, grouped_money};
use crate::refund::portion::Wanted;
use crate::shops::account::in_form;
use crate::shops::{KnownTickets, RefundRequest, Shop};
use crate::{Balance, Filter, ID, Orders, Paging};

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "OrderBackend")]
pub struct Summary {
    pub name: String,
    pub url: String,
    /// The names of the secrets that go to it.
    pub secrets: Vec<String>,
    pub refunds: bool,
}

impl Summary {
    /// Summarises a description without contacting the API.
    pub fn of(text: &str) -> Result<Self> {
        Self::describing(&Description::parse(text)?)
    }

    fn describing(description: &Description) -> Result<Self> {
        let name = description.name.clone().unwrap_or(description.endpoint().base()?.authority().to_owned());
        let (url, secrets) = (description.source(), description.secret_names());
        Ok(Self { name, url, secrets, refunds: description.refund.is_some() })
    }
}

impl Orders {
    /// Describes the live shop that orders come from, of whichever kind.
    pub async fn backend_summary(&self) -> Result<Option<Summary>> {
        match self.shop_names()? {
            Some((name, url)) => Ok(Some(Summary { name: name.into(), url, secrets: Vec::new(), refunds: true })),
            None => self.description_summary().await,
        }
    }

    async fn description_summary(&self) -> Result<Option<Summary>> {
        self.description().await?.as_ref().map(Summary::describing).transpose()
    }

    async fn stored_secret_names(&self) -> Vec<String> {
        self.description().await.ok().flatten().map(|description| description.secret_names()).unwrap_or_default()
    }
}

#[derive(Default, Serialize, Deserialize, TS)]
#[ts(rename = "OrderSystemForm")]
pub struct Form {
    /// The whole file.
    text: String,
    /// What was typed for its secrets, by their names.
    #[serde(default, skip_serializing)]
    #[ts(type = "Record<string, string>")]
    keys: BTreeMap<String, Secret>,
}

impl Form {
    /// For a description whose secrets are stored already.
    pub fn without_keys(text: String) -> Self {
        Self { text, keys: BTreeMap::new() }
    }
}

#[async_trait]
impl Connection for Orders {
    const ID: &'static str = "order-system";
    type Form = Form;
    type Details = ();

    fn words(&self) -> Words {
        Words {
            title: "Order system".into(),
            list: "Order system".into(),
            noun: "order system".into(),
            when_empty: "None. Any other shop with an HTTP API can be described in a file, and added here.".into(),
            check: "order API".into(),
            has_many: false,
            server: Some(ID.into()),
            copy: None,
        }
    }

    /// A broken description has its row too, so that it can be replaced or removed.
    async fn list(&self) -> Result<Vec<Account<Form, ()>>> {
        const REMOVAL: &str = "Orders come from your imports again, and Salver forgets its keys. \
            Its refund tickets are kept, and come back if you connect it again.";
        let (name, summary) = match self.description_summary().await {
            Ok(None) => return Ok(Vec::new()),
            Ok(Some(Summary { name, url, .. })) => (name, url),
            Err(error) => (file::FILE.into(), format!("It needs mending: {error}")),
        };
        Ok(vec![Account { name, summary, ..Account::new(file::FILE, Form::default(), REMOVAL) }])
    }

    async fn test(&self, Form { text, keys }: Form) -> Result<Vec<Finding>> {
        let mut description = Description::parse(&text)?;
        keys.iter().for_each(|(name, key)| description.use_typed(name, key));
        Ok(vec![Finding::success(Backend::open(&self.services, description).await?.test().await.map_err(in_form)?)])
    }

    async fn check(&self, _: Account<Form, ()>) -> Result<Vec<Finding>> {
        let none = || Error::not_found("Orders come from Salver's own table, not from an API.");
        Ok(vec![Finding::success(self.backend().await?.ok_or_else(none)?.test().await?)])
    }

    async fn secret_destinations(&self) -> Vec<Destination> {
        let text = tokio::fs::read_to_string(file::file_in(&self.services.home)).await.unwrap_or_default();
        Description::parse(&text).map(|description| description.endpoint().secret_destinations()).unwrap_or_default()
    }

    /// Only a description that passes its test is put in force.
    async fn save(&self, Form { text, keys }: Form) -> Result<Vec<Finding>> {
        if self.services.settings.current().has_section(crate::shops::account::SECTION) {
            return Err(Error::conflict("Orders come from a shop that is connected. Remove that first."));
        }
        let (mut new, mut saving) = (Description::parse(&text)?, self.services.secrets.begin_save().await?);
        let (endpoint, mut edits) = (new.endpoint(), Vec::new());
        saving.replaced = self.stored_secret_names().await;
        saving.typed.rewrites("order-backend");
        for (name, key) in keys {
            new.use_typed(&name, &key);
            let stored = saving.typed.add(&name, key, &[endpoint.base()?.as_str()]);
            for (table, supplies) in [("headers", &endpoint.headers), ("query", &endpoint.query)] {
                let users =
                    supplies.iter().filter(|(_, it)| stored != name && it.stored_name().as_ref() == Some(&name));
                edits.extend(users.map(|(user, _)| Edit::set(&[table, user, "secret"], stored.as_str())));
            }
        }
        let findings = Backend::open(&self.services, new).await?.test().await.map_err(in_form)?;
        let (text, home) = (settings::edited(&text, edits)?, self.services.home.clone());
        saving.finish_with(files::blocking(move || file::write(&home, &text))).await?;
        self.services.events.emit(Event::Data { server: ID.into() });
        Ok(vec![Finding::success(findings)])
    }

    /// The backend's tickets are kept, and show again if the backend is added again.
    async fn remove(&self, _: &str) -> Result<()> {
        let (mut saving, home) = (self.services.secrets.begin_save().await?, self.services.home.clone());
        saving.replaced = self.stored_secret_names().await;
        saving.finish_with(files::blocking(move || file::remove(&home))).await?;
        self.services.events.emit(Event::Data { server: ID.into() });
        Ok(())
    }
}

impl Backend {
    /// The test sends no refund.
    pub(super) async fn try_reading(&self) -> Result<String> {
        let page = self.list(&Filter::default(), Paging::new(None, 1), &KnownTickets::default()).await?;
        let Some(first) = page.items.first() else { return Ok(format!("{} answers, and has no orders.", self.name())) };
        let found = self.get(&first.id).await.map_err(|error| Error {
            message: format!("The list works, but [order] does not. {}", error.message),
            ..error
        })?;
        let (order, mut notes) = (&found, Vec::from_iter(page.note));
        if let Some(refund) = &self.description.refund {
            let (portion, most) = (&Wanted::default().of(order, &Balance::of(order, &[]))?, order.amount);
            self.refund_request(RefundRequest { order, portion, most, reason: "reason", code: None, key: "key" })?;
            if !refund.carries_amount(&self.description.fields) {
                notes.push("[refund] sends no {amount}, so only whole orders can be refunded.".into());
            }
        }
        let absent = self.description.fields.absent_from(&order.details.for_refund);
        if !absent.is_empty() {
            notes.push(format!("That order has nothing at \"{}\". Check the spelling.", absent.join("\", \"")));
        }
        let note = notes.join(" ");
        let amount = grouped_money(order.amount, order.currency.as_deref());
        let example = format!("{} for {}, {amount}, {}", order.id, order.customer, order.status);
        Ok(format!("{} answers. Orders: {}, such as {example}. {note}", self.name(), grouped(page.total))
            .trim_end()
            .to_owned())
    }
}
