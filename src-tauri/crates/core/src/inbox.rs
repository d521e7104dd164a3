//! Reads requests and turns them into the cards that the owner sees.

use rusqlite::Connection;

use crate::approvals::{Approval, Notice, Overlap, Request, Shelf, State, store};
use crate::caller::Caller;
use crate::catalog::Catalog;
use crate::clock::Millis;
use crate::db::{json_column, name_column, rows};
use crate::tool::Consent;
use crate::{Result, Services};

const DECIDED_PAGE: u32 = 50;

#[derive(Clone)]
pub struct Inbox {
    services: Services,
    catalog: Catalog,
}

impl Inbox {
    pub(crate) fn new(services: Services, catalog: Catalog) -> Self {
        Self { services, catalog }
    }

    /// `page` counts from 1, and matters only for decided requests.
    pub async fn list(&self, shelf: Shelf, page: u32) -> Result<Vec<Approval>> {
        let skipped = i64::from(page.max(1) - 1) * i64::from(DECIDED_PAGE);
        self.cards(move |db| match shelf {
            Shelf::Pending => store::select(db, "state = 'pending' ORDER BY seq", []),
            Shelf::Open => store::select(
                db,
                "state IN ('pending', 'applying', 'unknown') AND (asked OR state = 'unknown') ORDER BY seq",
                [],
            ),
            Shelf::Decided => {
                let decided = "asked AND finished_at IS NOT NULL AND state != 'unknown'";
                store::select(
                    db,
                    &format!("{decided} ORDER BY finished_at DESC, seq DESC LIMIT ? OFFSET ?"),
                    (DECIDED_PAGE, skipped),
                )
            }
        })
        .await
    }

    pub async fn get(&self, id: &str) -> Result<Approval> {
        let wanted = id.to_owned();
        self.cards(move |db| store::select(db, "id = ?", [wanted])).await?.pop().ok_or_else(|| store::missing(id))
    }

    /// One caller's requests, newest first. These are: all that are open or unknown; those that had a card and ended
    /// after `since`; and the changes that it made after `since` outside `except_chain`.
    pub async fn history_of(&self, caller: &Caller, since: Millis, except_chain: &str) -> Result<Vec<Approval>> {
        let condition = format!(
            "caller_id = ?1 AND superseded_by IS NULL AND NOT {}
             AND (finished_at IS NULL OR state = 'unknown'
                  OR finished_at BETWEEN ?2 AND ?4 AND (asked OR state = 'applied' AND chain_id != ?3))
             ORDER BY finished_at IS NULL DESC, seq DESC LIMIT 500",
            store::IS_UNDONE
        );
        let wanted = (caller.id.clone(), since, except_chain.to_owned(), self.services.clock.millis());
        self.cards(move |db| store::select(db, &condition, wanted)).await
    }

    /// Records that a caller has been told the outcomes up to `before`, so that an identical call is a new request.
    pub fn mark_delivered(&self, caller: &Caller, before: Millis) {
        let sql = "UPDATE requests SET delivered_at = ?2
                   WHERE caller_id = ?1 AND asked AND delivered_at IS NULL AND finished_at <= ?2";
        let row = (caller.id.clone(), before);
        self.services.db.record(move |db| Ok(db.execute(sql, row).map(drop)?), || ());
    }

    /// Counts the requests that need the owner: pending ones, and those with an unknown outcome.
    pub async fn waiting(&self) -> Result<u32> {
        let sql = "SELECT count(*) FROM requests WHERE state IN ('pending', 'unknown')";
        self.services.db.read(move |db| Ok(db.query_row(sql, [], |row| row.get(0))?)).await
    }

    async fn cards(
        &self,
        select: impl FnOnce(&Connection) -> Result<Vec<Request>> + Send + 'static,
    ) -> Result<Vec<Approval>> {
        let inbox = self.clone();
        self.services.db.read(move |db| select(db)?.into_iter().map(|request| inbox.card(db, request)).collect()).await
    }

    fn card(&self, db: &Connection, request: Request) -> Result<Approval> {
        let (state, asked) = (request.state(), request.asks_owner());
        let pending = state == State::Pending;
        let overlaps = if pending { overlaps(db, &request, self.services.clock.millis())? } else { Vec::new() };
        let caller_unaware = pending && request.notice == Notice::Lost;
        let may_repeat = request.stored.plan.may_repeat;
        let has_doubt = request.stored.grounds.doubt.is_some();
        let plan = request.stored.plan;
        let tool_undoes = self.catalog.tool(&request.tool).is_some_and(|tool| tool.spec().traits.undoable);
        Ok(Approval {
            id: request.id,
            state,
            call_id: request.call_id,
            chain_id: request.chain_id,
            caller: request.caller,
            server: request.server,
            tool: request.tool,
            effect: request.effect,
            arguments: request.stored.arguments,
            preview: request.stored.grounds.warn_on(plan.preview),
            facts: plan.facts,
            targets: plan.targets,
            undoable: tool_undoes && !plan.irreversible,
            asked,
            asks_because: match plan.consent {
                Consent::Needed { reason } => Some(reason),
                Consent::ByPolicy | Consent::Given => None,
            },
            grounds: request.stored.grounds,
            editable: plan.editable,
            batchable: pending && overlaps.is_empty() && !caller_unaware && !may_repeat && !has_doubt,
            overlaps,
            caller_unaware,
            created_at: request.created_at,
            expires_at: request.expires_at,
            decided_at: request.decided_at,
            decided_by: request.decided_by,
            reason: request.reason,
            finished_at: request.finished_at,
            superseded_by: request.superseded_by,
            output: request.output,
            error: request.error,
        })
    }
}

/// Finds other requests on the same targets that are open, unknown or recently applied. "Recently" is measured from
/// when this request was made, so the warning stays however long the card waits.
fn overlaps(db: &Connection, request: &Request, now: Millis) -> Result<Vec<Overlap>> {
    let sql = "SELECT other.id, other.state, other.caller_name, other.plan_json -> '$.plan.preview.title' AS title,
                      mine.key
               FROM request_targets mine
               JOIN request_targets theirs ON theirs.key = mine.key AND theirs.request_id != mine.request_id
               JOIN requests other ON other.id = theirs.request_id
               WHERE mine.request_id = ?
                 AND (other.state IN ('pending', 'applying', 'unknown')
                      OR other.state = 'applied' AND other.finished_at > ?)
               GROUP BY other.seq ORDER BY other.seq DESC LIMIT 20";
    let targets = &request.stored.plan.targets;
    rows(db, sql, (&request.id, request.created_at.min(now) - store::RECENT), |row| {
        let key: String = row.get("key")?;
        Ok(Overlap {
            id: row.get("id")?,
            state: name_column(row, "state")?,
            caller_name: row.get("caller_name")?,
            title: json_column(row, "title")?,
            target: targets.iter().find(|target| target.key == key).map_or(key, |target| target.label.clone()),
        })
    })
}
