//! What is stored: backing it up, holding it to its limits, and purging a customer from it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use salver_api::{Routes, endpoints};
use salver_core::journal::Mentions;
use salver_core::{Error, Result, files};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::desktop::Request;
use crate::App;
use crate::backup::{self, Backup};

#[derive(Serialize, Deserialize, TS)]
#[ts(rename = "BackupDestination", optional_fields)]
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
    /// By sort, such as "orders". These lose the name, and keep their amounts.
    pub records: BTreeMap<String, usize>,
    /// Calls that stay, because they are running or their requests are still in the Inbox.
    pub kept: usize,
    /// Other customers whose names hold this one. They stay.
    pub namesakes: Vec<String>,
}

endpoints! {
    /// Null when the owner cancels the dialog.
    BackUp = POST "/backups" body(Destination) -> Option<Backup>;
    Tidy = POST "/tidy" -> ();
    PurgeCustomer = POST "/purge" body(Purge) -> Purged;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app).serve(back_up).serve(tidy).serve(purge).finish()
}

async fn back_up(app: App, BackUp { body: Destination { path } }: BackUp) -> Result<Option<Backup>> {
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
    let Some(path) = path else { return Ok(None) };
    backup::make(app.services(), path).await.map(Some)
}

async fn tidy(app: App, _: Tidy) -> Result<()> {
    salver_remote::captures::trim(app.services()).await?;
    app.gate.tidy().await
}

async fn purge(app: App, PurgeCustomer { body: Purge { customer, dry_run } }: PurgeCustomer) -> Result<Purged> {
    let customer = customer.trim();
    if customer.chars().count() < 2 {
        return Err(Error::invalid("Give the customer's whole name, or their address."));
    }
    let (mut records, mut texts, mut namesakes) = (BTreeMap::new(), vec![customer.to_owned()], Vec::new());
    for people in &app.modules.people {
        let traces = people.find(customer).await?;
        records.extend(traces.counts.into_iter().map(|(sort, count)| (sort.to_owned(), count)));
        texts.extend(traces.mentions);
        namesakes.extend(traces.namesakes);
    }
    let mentions = Mentions::of(texts).apart_from(namesakes.clone());
    let journal = app.gate.journal.purge(mentions.clone(), dry_run).await?;
    let captures = salver_remote::captures::purge(app.services(), mentions.clone(), dry_run).await?;
    if !dry_run {
        app.services().db.write(move |db| salver_agents::purge(db, &mentions)).await?;
        // The modules' records are purged last, so that an interrupted purge can still find their numbers when it is
        // run again.
        for people in &app.modules.people {
            people.forget(customer).await?;
        }
        app.services().db.scrub().await?;
    }
    Ok(Purged { calls: journal.calls, exports: journal.exports, captures, records, kept: journal.kept, namesakes })
}
