//! Deciding from the phone, through a Telegram bot of the owner's own.
//!
//! This module offers no tool. It polls, so it opens no port.

mod account;
pub mod api;
mod bot;
mod card;
mod health;
mod limit;
mod outgoing;
mod pairing;
mod relay;
mod settings;
mod store;
mod taps;
mod text;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use futures::future::join_all;
use parking_lot::Mutex;
use salver_core::catalog::Catalog;
use salver_core::db::Schema;
use salver_core::gate::Gate;
use salver_core::settings::Stricter::{Fewer, Gone, Lower};
use salver_core::text::one_line;
use salver_core::{Code, Error, Result, Services};
use salver_module::{Module, Parts, Phone};
use tokio::sync::Notify;

use self::bot::Bot;
use self::health::Health;
use self::settings::Section;

const ID: &str = "telegram";

pub const MODULE: Module = Module {
    schema: Some(Schema { owner: ID, steps: &[include_str!("001.sql")] }),
    never_restored: &["telegram_people", "telegram_messages"],
    carried: store::CARRIED,
    sections: &[ID],
    // The section's removal comes last, so that the other edits cannot bring a part of it back.
    stricter_edits: || vec![("telegram.servers", Fewer), ("telegram.max_amount", Lower(f64::INFINITY)), (ID, Gone)],
    ..Module::new(|services, _| {
        services.secrets.withhold_from_tools(ID, "token");
        let telegram = Telegram { services: services.clone(), state: Arc::default() };
        Ok(Parts {
            connections: vec![telegram.clone().into()],
            routes: api::routes(telegram.clone()),
            phone: Some(Arc::new(telegram)),
            ..Parts::default()
        })
    })
};

#[derive(Clone)]
struct Telegram {
    services: Services,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    health: Mutex<Health>,
    /// It is kept in memory alone, so that neither a restart nor a backup brings it back.
    invitation: Mutex<Option<pairing::Invitation>>,
    /// Signalled when the messages on the phones may be out of date.
    outdated: Notify,
    /// Signalled when the token has been read afresh. One that is replaced in a file or the keychain causes no event.
    token_read: Notify,
    catalog: OnceLock<Catalog>,
}

impl Telegram {
    fn section(&self) -> Result<Option<Section>> {
        self.services.settings.current().section(ID)
    }

    /// The bot that the settings name. This contacts nothing.
    async fn bot(&self) -> Result<Option<Bot>> {
        let Some(section) = self.section()? else { return Ok(None) };
        let base = section.base()?;
        let token = self.services.secrets.read_for(&section.token, &[base.as_str()]).await?;
        Ok(Some(Bot::new(&self.services, base, &token, section.ca_file).await?))
    }

    async fn required_bot(&self) -> Result<Bot> {
        let absent = || Error::new(Code::NotSetUp, "There is no Telegram bot yet. Add one under Connections.");
        self.bot().await?.ok_or_else(absent).inspect(|_| self.state.token_read.notify_one())
    }
}

#[async_trait]
impl Phone for Telegram {
    async fn relay_cards(&self, gate: Gate) {
        self.state.catalog.get_or_init(|| gate.catalog.clone());
        relay::run(self, &gate).await
    }

    async fn notify(&self, title: &str, body: &str) -> Result<bool> {
        if !self.section().ok().flatten().is_some_and(|section| section.notifications) {
            return Ok(false);
        }
        let nobody = || Error::new(Code::NotSetUp, "Nobody is paired with the Telegram bot.");
        // A reminder asks again and again, which should not wake the keychain for nothing.
        if store::people(&self.services.db, None).await?.is_empty() {
            return Err(nobody());
        }
        let bot = self.required_bot().await?;
        // The body is set apart, so that it cannot pass for a card or for Salver's own words.
        let words = format!("Notification from {}\n{}", one_line(title), text::quoted(body));
        let people = store::people(&self.services.db, Some(bot.id)).await?;
        let sent = join_all(people.iter().map(|person| bot.send(person.id, &words, &[]))).await;
        // A failure that may pass comes before one that will not, so one blocked chat ends nobody else's retries.
        let outcomes = sent.into_iter().map(|outcome| outcome.map(|_| true).map_err(Error::from));
        let best = outcomes.min_by_key(|outcome| outcome.as_ref().err().map(|error| !error.retryable));
        best.unwrap_or_else(|| Err(nobody()))
    }
}
