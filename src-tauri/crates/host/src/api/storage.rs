//! What is stored: backing it up, holding it to its limits, and purging a customer from it.

use std::path::PathBuf;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use salver_core::journal::Mentions;
use salver_core::{Error, files};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use super::desktop::Request;
use crate::App;
use crate::backup::{self, Backup};

#[derive(Serialize, Deserialize)]
pub struct Destination {
    /// Without it the desktop app asks, or else it goes among the home's backups.
    pub path: Option<PathBuf>,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Purge {
    pub customer: String,
    /// Only counts.
    pub dry_run: bool,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Purged {
    pub calls: usize,
    pub exports: usize,
    /// Fetched pages and responses.
    pub captures: usize,
    /// These lose the name, and keep their amounts.
    pub orders: usize,
    /// These lose the name and their reasons, and keep their amounts.
    pub tickets: usize,
    /// Calls that stay, because they are running or their requests are still in the Inbox.
    pub kept: usize,
    /// Other customers whose names hold this one. They stay.
    pub namesakes: Vec<String>,
}

pub(super) fn routes() -> Router<App> {
    Router::new().route("/backups", post(back_up)).route("/tidy", post(tidy)).route("/purge", post(purge))
}

/// `null` when the owner cancels the dialog.
async fn back_up(State(app): State<App>, Json(Destination { path }): Json<Destination>) -> Reply<Option<Backup>> {
    let suggested_name = jiff::Timestamp::now()
        .to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("salver-%Y-%m-%d-%H%M%S.zip")
        .to_string();
    let path = match path {
        Some(path) => Some(path),
        None if app.shell.attached().is_some() => app.shell.ask(Request::PickSavePath { suggested_name }).await?,
        None => {
            let folder = app.services().home.backups();
            files::private_dir(&folder).map(|()| Some(folder.join(suggested_name)))?
        }
    };
    let Some(path) = path else { return Ok(Json(None)) };
    Ok(Json(Some(backup::make(app.services(), path).await?)))
}

async fn tidy(State(app): State<App>) -> Reply<()> {
    salver_remote::captures::trim(app.services()).await?;
    Ok(Json(app.gate.tidy().await?))
}

async fn purge(State(app): State<App>, Json(Purge { customer, dry_run }): Json<Purge>) -> Reply<Purged> {
    let customer = customer.trim().to_owned();
    if customer.chars().count() < 2 {
        return Err(Error::invalid("Give the customer's whole name, or their address.").into());
    }
    let records = app.built_in.orders.records_of(customer.clone()).await?;
    let (orders, tickets) = (records.order_count(), records.ticket_count());
    // Bare digits are also someone else's amount, or a year.
    let telling = |number: String| match number.contains(char::is_alphabetic) {
        true => vec![number],
        false => vec![format!(r#""orderNo":"{number}""#), format!(r#""orderNo":{number}"#)],
    };
    let namesakes = Vec::from_iter(records.namesakes);
    let mentions = Mentions::of(records.order_numbers.into_iter().flat_map(telling).chain(records.spellings))
        .apart_from(namesakes.clone());
    let journal = app.gate.journal.purge(mentions.clone(), dry_run).await?;
    let captures = salver_remote::captures::purge(app.services(), mentions.clone(), dry_run).await?;
    if !dry_run {
        app.services().db.write(move |db| salver_agents::purge(db, &mentions)).await?;
        // Last, so that a purge that is cut short still finds their order numbers when it is run again.
        app.built_in.orders.purge(customer).await?;
        app.services().db.scrub().await?;
    }
    Ok(Json(Purged {
        calls: journal.calls,
        exports: journal.exports,
        captures,
        orders,
        tickets,
        kept: journal.kept,
        namesakes,
    }))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Backup>().add::<Purge>().add::<Purged>();
}
