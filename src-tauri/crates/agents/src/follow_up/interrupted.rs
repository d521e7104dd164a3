//! A follow-up that Salver's end cut off is not repeated once it has done something, so the owner must hear of it.

use std::time::Duration;

use rusqlite::Transaction;
use salver_core::Result;

use super::log_failure;
use crate::store::{follow_ups, runs};
use crate::{Agents, Cause, Run};

/// The desktop app follows the events only once the host is up, and shows none from before.
const DESKTOP_ATTACHES: Duration = Duration::from_secs(3);
/// It takes the place of the usual message, so that each run is reported once.
const NOT_REPEATED: &str =
    "Salver stopped during this follow-up. It had begun its work, so it is not repeated. Check what is left to do.";

impl Agents {
    pub(crate) async fn report_interrupted_follow_ups(self) {
        tokio::time::sleep(DESKTOP_ATTACHES).await;
        for agent_id in log_failure(self.services.db.write(mark_unrepeated).await).unwrap_or_default() {
            self.notify(unfinished_title(&agent_id), NOT_REPEATED.into());
            self.announce_change();
        }
    }
}

pub(crate) fn unfinished_title(agent_id: &str) -> String {
    format!("{agent_id} did not finish after your decision")
}

/// Returns the id of each one's agent.
fn mark_unrepeated(db: &Transaction) -> Result<Vec<String>> {
    let mut agent_ids = Vec::new();
    for run in runs::select(db, "status = 'interrupted' AND message = ?", [runs::STOPPED])? {
        if run.cause == Cause::FollowUp && !follow_ups::may_be_repeated(db, &run)? {
            agent_ids.push(run.agent_id.clone());
            runs::update(db, &Run { message: Some(NOT_REPEATED.into()), ..run })?;
        }
    }
    Ok(agent_ids)
}
