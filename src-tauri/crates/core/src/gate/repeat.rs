//! Repeated calls. A repeat joins the earlier request, or gets its outcome for as long as that is still true.

use rusqlite::Connection;
use serde_json::Value;

use super::Gate;
use crate::approvals::{Request, State, store};
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::clock::Millis;
use crate::tool::{Call, Progress};
use crate::{Result, ids, journal};

/// The search for an earlier request that was made by an identical call.
#[derive(Clone, Default)]
pub(super) struct Repeat {
    pub fingerprint: String,
    /// The call must not be answered with a recorded outcome. It still joins a request that is open or unknown.
    pub afresh: bool,
    /// An earlier request whose effect has since ended, so that its outcome is no longer true.
    pub ended: Option<String>,
}

impl Repeat {
    pub fn identical_request(&self, db: &Connection, caller: &Caller, now: Millis) -> Result<Option<Request>> {
        let Some(earlier) = store::identical_request(db, caller, &self.fingerprint, now)? else { return Ok(None) };
        let has_known_outcome = !earlier.state().is_open() && earlier.state() != State::Unknown;
        if self.ended.as_ref() == Some(&earlier.id) || self.afresh && has_known_outcome {
            return Ok(None);
        }
        Ok(Some(earlier))
    }
}

impl Gate {
    pub(super) async fn join_earlier(
        &self,
        call: &Call,
        tool: &ListedTool,
        repeat: &mut Repeat,
    ) -> Result<Option<Request>> {
        let (search, caller, now) = (repeat.clone(), call.caller.clone(), call.clock.millis());
        let Some(earlier) = self.services.db.read(move |db| search.identical_request(db, &caller, now)).await? else {
            return Ok(None);
        };
        if self.ending_of(tool, &earlier).await?.is_some() {
            repeat.ended = Some(earlier.id);
            return Ok(None);
        }
        let (search, call) = (repeat.clone(), call.clone());
        // The request is looked up again, since it may have been decided meanwhile.
        let join = move |db: &rusqlite::Transaction| {
            let earlier = search.identical_request(db, &call.caller, call.clock.millis())?;
            if let Some(earlier) = &earlier {
                journal::link_request(db, &call.id, earlier)?;
            }
            Ok(earlier)
        };
        self.services.db.write(join).await
    }

    /// Says, in words for a model, how the effect of an applied request has since ended, if it has.
    pub(super) async fn ending_of(&self, tool: &ListedTool, request: &Request) -> Result<Option<String>> {
        if request.state() != State::Applied {
            return Ok(None);
        }
        let id = request.id.clone();
        if self.services.db.read(move |db| store::is_undone(db, &id)).await? {
            return Ok(Some("The owner has undone it.".into()));
        }
        let call = self.call_for(request, Progress::default());
        self.run_tool_code(tool.tool.ended(&request.stored.plan.change, &call)).await?
    }
}

pub(super) fn fingerprint(tool: &str, arguments: &Value) -> String {
    let mut sorted = arguments.clone();
    sorted.sort_all_objects();
    ids::digest(format!("{tool}\n{sorted}"))
}
