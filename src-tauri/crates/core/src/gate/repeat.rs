//! A call that was made before: it joins that request, or gets its outcome for as long as that is still true.

use rusqlite::Connection;
use serde_json::Value;

use super::Gate;
use crate::approvals::{Request, State, store};
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::clock::Millis;
use crate::tool::{Call, Progress};
use crate::{Result, ids, journal};

/// The search for a call's earlier twin.
#[derive(Clone, Default)]
pub(super) struct Repeat {
    pub fingerprint: String,
    /// No outcome from the record will do.
    pub afresh: bool,
    /// A request whose effect has ended, and which so answers for nothing.
    pub ended: Option<String>,
}

impl Repeat {
    pub fn twin(&self, db: &Connection, caller: &Caller, now: Millis) -> Result<Option<Request>> {
        let is_settled = |twin: &Request| !twin.state.is_open() && twin.state != State::Unknown;
        let is_spent = |twin: &Request| self.ended.as_ref() == Some(&twin.id) || self.afresh && is_settled(twin);
        Ok(store::repeated(db, caller, &self.fingerprint, now)?.filter(|twin| !is_spent(twin)))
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
        let Some(earlier) = self.services.db.read(move |db| search.twin(db, &caller, now)).await? else {
            return Ok(None);
        };
        if self.ending_of(tool, &earlier).await?.is_some() {
            repeat.ended = Some(earlier.id);
            return Ok(None);
        }
        let (search, call) = (repeat.clone(), call.clone());
        // Found again, since it may have been decided meanwhile.
        let join = move |db: &rusqlite::Transaction| {
            let earlier = search.twin(db, &call.caller, call.clock.millis())?;
            earlier.iter().try_for_each(|earlier| journal::link_request(db, &call.id, earlier))?;
            Ok(earlier)
        };
        self.services.db.write(join).await
    }

    /// In words for a model: how the effect of an applied request has since come to an end.
    pub(super) async fn ending_of(&self, tool: &ListedTool, request: &Request) -> Result<Option<String>> {
        if request.state != State::Applied {
            return Ok(None);
        }
        let id = request.id.clone();
        if self.services.db.read(move |db| store::is_undone(db, &id)).await? {
            return Ok(Some("The owner has undone it.".into()));
        }
        let call = self.call_for(request, Progress::default());
        self.work(tool.tool.ended(&request.stored.plan.change, &call)).await?
    }
}

pub(super) fn fingerprint(tool: &str, arguments: &Value) -> String {
    let mut sorted = arguments.clone();
    sorted.sort_all_objects();
    ids::digest(format!("{tool}\n{sorted}"))
}
