//! From a thing's name to the changes that were made to it.

use std::collections::BTreeMap;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::query::reads_before;
use super::{CallSummary, Journal};
use crate::approvals::{Grounds, Request, State, store};
use crate::caller::Caller;
use crate::clock::Millis;
use crate::db::rows;
use crate::text::caseless;
use crate::tool::Preview;
use crate::{Error, Result};

const PAGE: u32 = 20;
const MOST_READS: u32 = 12;
const MOST_THINGS: usize = 200;
const IS_CHANGE: &str = "+state IN ('applied', 'unknown') AND effect != 'read'";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Trace {
    /// What the name was taken to mean.
    pub things: Vec<String>,
    /// Newest first.
    pub changes: Vec<Traced>,
    pub size: u32,
    pub total: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Traced {
    /// The call.
    pub id: String,
    pub chain_id: String,
    pub caller: Caller,
    pub tool: String,
    pub at: Millis,
    pub state: State,
    pub is_undone: bool,
    pub preview: Preview,
    /// Absent when its tool's policy let it run.
    pub decided_by: Option<String>,
    pub grounds: Grounds,
    /// The latest reads before it, oldest first.
    pub reads: Vec<CallSummary>,
    pub read_count: u32,
}

impl Journal {
    /// `name` is a target's label or part of one, or else an id that a change's result held. `page` counts from 1.
    pub async fn trace(&self, name: &str, page: u32) -> Result<Trace> {
        let name = name.trim().trim_matches(['[', ']', '"']).replace('\\', "/");
        if name.is_empty() {
            return Err(Error::invalid("Give a note's path, an order's number or a contact's name."));
        }
        self.read(move |db| {
            let things = things_named(db, &caseless(&name))?;
            let (which, value) = match things.is_empty() {
                false => (
                    "id IN (SELECT request_id FROM request_targets WHERE key IN (SELECT value FROM json_each(?)))",
                    serde_json::to_string(&things.keys().collect::<Vec<_>>())?,
                ),
                true => ("instr(output_json, ?)", format!("\\\":\\\"{name}\\\"")),
            };
            let found = format!("{which} AND {IS_CHANGE}");
            let total =
                db.query_row(&format!("SELECT count(*) FROM requests WHERE {found}"), [&value], |row| row.get(0))?;
            let skipped = page.saturating_sub(1).saturating_mul(PAGE);
            let requests = store::select(
                db,
                &format!("{found} ORDER BY finished_at DESC, seq DESC LIMIT {PAGE} OFFSET ?"),
                (&value, skipped),
            )?;
            let changes = requests.into_iter().map(|request| traced(db, request)).collect::<Result<_>>()?;
            Ok(Trace { things: things.into_values().collect(), changes, size: PAGE, total })
        })
        .await
    }
}

/// Labels by key. A whole name, such as SO1, does not also mean SO10.
fn things_named(db: &Connection, name: &str) -> Result<BTreeMap<String, String>> {
    // A copy's source is a target only so that its version is checked.
    let sql = "SELECT DISTINCT key, label FROM request_targets WHERE key NOT LIKE 'copy-of-%'";
    let all = rows(db, sql, [], |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?)))?;
    let is_whole = |text: &str| {
        let ends = |text: &str| {
            text.strip_suffix(name).is_some_and(|front| front.is_empty() || front.ends_with([' ', '/', ':']))
        };
        ends(text) || text.strip_suffix(".md").is_some_and(ends)
    };
    type Test<'a> = &'a dyn Fn(&str, &str) -> bool;
    let tests: [Test; 3] = [
        &|_, label| label == name,
        &|key, label| is_whole(label) || name.starts_with('/') && is_whole(key),
        &|_, label| label.contains(name),
    ];
    let folded: Vec<_> = all.iter().map(|(key, label)| (caseless(key), caseless(label))).collect();
    let passing = |test: &Test| {
        let found = all.iter().zip(&folded).filter(|(_, (key, label))| test(key, label));
        found.map(|(thing, _)| thing.clone()).take(MOST_THINGS).collect::<BTreeMap<_, _>>()
    };
    Ok(tests.iter().map(passing).find(|found| !found.is_empty()).unwrap_or_default())
}

fn traced(db: &Connection, request: Request) -> Result<Traced> {
    // What a rehearsal planned rests on what the rehearsal read.
    let sql = "SELECT coalesce((SELECT call_id FROM rehearsal_calls WHERE chain_id = ? AND request_id = ?), ?)";
    let ids = (&request.stored.grounds.rehearsal, &request.id, &request.call_id);
    let planned_by: String = db.prepare_cached(sql)?.query_row(ids, |row| row.get(0))?;
    let (reads, read_count) = reads_before(db, &planned_by, MOST_READS)?;
    Ok(Traced {
        is_undone: store::is_undone(db, &request.id)?,
        id: request.call_id,
        chain_id: request.chain_id,
        caller: request.caller,
        tool: request.tool,
        at: request.finished_at.unwrap_or(request.created_at),
        state: request.state,
        preview: request.stored.plan.preview,
        decided_by: request.decided_by,
        grounds: request.stored.grounds,
        reads,
        read_count,
    })
}
