//! The tools that reach the tablet itself.

use std::time::Duration;

use salver_core::tool::{Call, Output, Query};
use salver_core::{Result, files};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Remarkable;
use crate::settings::{Source, Tablet};
use crate::tablet::Refusal;
use salver_remote::FaultKind;

/// Most clients drop a call after 60 seconds.
const LONGEST_WAIT: Duration = Duration::from_secs(40);

/// Says whether the reMarkable tablet can be reached right now, with its model and firmware, or else what the owner
/// must change, and how old the local copy is. Copies and changes nothing. Use it only to troubleshoot: every tool that
/// reads documents works from the copy while the tablet sleeps.
#[derive(Deserialize, JsonSchema)]
pub struct CheckConnection {}

impl Query<Remarkable> for CheckConnection {
    const NAME: &str = "Remarkable_checkConnection";
    const TITLE: &str = "Check the tablet's connection";

    async fn run(self, server: &Remarkable, _: &Call) -> Result<Output> {
        let mut answer = match server.source()? {
            Some(Source::Tablet(tablet)) => match reach(server, tablet).await? {
                Ok(mut answer) => {
                    match server.standing().refusal.map(|refusal| refusal.fault) {
                        // An answer does not show that the copying would work.
                        Some(fault) if fault.kind == FaultKind::Refused => {
                            answer["lastSyncProblem"] = fault.message.into();
                        }
                        Some(_) => server.try_again(),
                        None => {}
                    }
                    answer
                }
                Err(refusal) => {
                    let answer =
                        json!({"connected": false, "cause": refusal.fault.kind, "problem": refusal.fault.message});
                    server.note_refusal(Some(refusal));
                    server.announce();
                    answer
                }
            },
            _ => match server.catalogue().await {
                Ok(_) => {
                    json!({"connected": true, "note": "No tablet is set up: documents are read from local files."})
                }
                Err(error) => json!({"connected": false, "problem": error.message}),
            },
        };
        answer["documents"] = server.copy_state().await?.items.into();
        answer["copy"] = serde_json::to_value(server.freshness_now().await?)?;
        Output::json(&answer)
    }
}

/// What the tablet tells of itself.
async fn reach(server: &Remarkable, tablet: Tablet) -> Result<Result<Value, Refusal>> {
    if tablet.is_web_interface {
        let answer = json!({"connected": true, "note": "The USB web interface tells no model or firmware."});
        return Ok(server.inspect_web(tablet).await?.map(|_| answer).map_err(Refusal::from));
    }
    let login = server.login(tablet, None).await?;
    let device = match files::blocking(move || Ok(login.inspect())).await? {
        Ok(device) => device,
        Err(refusal) => return Ok(Err(refusal)),
    };
    server.pin_first(device.fingerprint.clone()).await?;
    Ok(Ok(
        json!({"connected": true, "model": device.model, "firmware": device.firmware, "hostKey": device.fingerprint}),
    ))
}

/// Copies what has changed on the reMarkable tablet into the local copy now, and says how many files came. Changes
/// nothing on the tablet, which must be awake. The copy syncs by itself every few minutes, so use this when the user
/// has just written something, or when a document or page that they expect is missing. A long first sync goes on after
/// the answer, which then says complete: false: call again for the rest.
#[derive(Deserialize, JsonSchema)]
pub struct SyncNow {}

impl Query<Remarkable> for SyncNow {
    const NAME: &str = "Remarkable_sync";
    const TITLE: &str = "Sync the tablet's copy";

    async fn run(self, server: &Remarkable, call: &Call) -> Result<Output> {
        let standing = match server.source()? {
            Some(Source::Tablet(_)) => {
                let ended = tokio::time::timeout(LONGEST_WAIT, server.sync_tablet(&call.progress)).await;
                ended.unwrap_or_else(|_| Ok(server.standing()))?
            }
            _ => Default::default(),
        };
        if let Some(refusal) = standing.refusal {
            return Err(refusal.fault.into());
        }
        let documents = server.catalogue().await?.documents;
        let mut answer = serde_json::to_value(standing.tally)?;
        answer["complete"] = (!standing.is_syncing).into();
        answer["documents"] = documents.iter().filter(|document| !document.is_trashed).count().into();
        answer["copy"] = serde_json::to_value(server.freshness_now().await?)?;
        Output::json(&answer)
    }
}
