//! Finds the changes that were made to something, given its name.

use std::collections::BTreeMap;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::query::reads_before;
use super::{CallSummary, Journal};
use crate::approvals::{Authority, Grounds, Request, State, store};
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
    /// The id of the call.
    pub id: String,
    pub chain_id: String,
    pub caller: Caller,
    pub tool: String,
    pub at: Millis,
    pub state: State,
    pub is_undone: bool,
    pub preview: Preview,
    pub authority: Authority,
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
            return Err(Error::invalid("Give the name, path or number of what you want to trace."));
        }
        self.read(move |db| {
            let things = things_named(db, &caseless(&name))?;
            let (which, value) = if things.is_empty() {
                // A result is JSON text inside JSON, so the quotes around a value in it are escaped.
                ("instr(output_json, ?)", format!("\\\":\\\"{name}\\\""))
            } else {
                (
                    "id IN (SELECT request_id FROM request_targets WHERE key IN (SELECT value FROM json_each(?)))",
                    serde_json::to_string(&things.keys().collect::<Vec<_>>())?,
                )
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

/// A target that some request has changed, with the spellings by which people can name it.
struct Thing {
    key: String,
    label: String,
    caseless_key: String,
    caseless_label: String,
    optional_suffix: String,
}

impl Thing {
    /// Whether `name` is the whole last part of the label, or of the key where `name` is an absolute path.
    fn ends_in(&self, name: &str) -> bool {
        let ends = |text: &str| {
            text.strip_suffix(name).is_some_and(|front| front.is_empty() || front.ends_with([' ', '/', ':']))
        };
        let is_named = |text: &str| ends(text) || text.strip_suffix(&self.optional_suffix).is_some_and(ends);
        is_named(&self.caseless_label) || name.starts_with('/') && is_named(&self.caseless_key)
    }
}

/// Returns labels by key. The strictest match that finds anything wins, so that SO1 does not also mean SO10.
fn things_named(db: &Connection, name: &str) -> Result<BTreeMap<String, String>> {
    let sql = "SELECT DISTINCT key, label, coalesce(optional_suffix, '') FROM request_targets WHERE NOT is_source";
    let all = rows(db, sql, [], |row| {
        let (key, label, suffix): (String, String, String) = row.try_into()?;
        Ok(Thing {
            caseless_key: caseless(&key),
            caseless_label: caseless(&label),
            optional_suffix: caseless(&suffix),
            key,
            label,
        })
    })?;
    let matchers: [fn(&Thing, &str) -> bool; 3] =
        [|thing, name| thing.caseless_label == name, Thing::ends_in, |thing, name| thing.caseless_label.contains(name)];
    for is_match in matchers {
        let found = all.iter().filter(|thing| is_match(thing, name)).take(MOST_THINGS);
        let found: BTreeMap<_, _> = found.map(|thing| (thing.key.clone(), thing.label.clone())).collect();
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(BTreeMap::new())
}

fn traced(db: &Connection, request: Request) -> Result<Traced> {
    // A change that a rehearsal planned was based on the rehearsal's reads, so those are the ones to show.
    let sql = "SELECT coalesce((SELECT call_id FROM rehearsal_calls WHERE chain_id = ? AND request_id = ?), ?)";
    let ids = (&request.stored.grounds.rehearsal, &request.id, &request.call_id);
    let planned_by: String = db.prepare_cached(sql)?.query_row(ids, |row| row.get(0))?;
    let (reads, read_count) = reads_before(db, &planned_by, MOST_READS)?;
    Ok(Traced {
        is_undone: store::is_undone(db, &request.id)?,
        state: request.state(),
        authority: request.authority().clone(),
        id: request.call_id,
        chain_id: request.chain_id,
        caller: request.caller,
        tool: request.tool,
        at: request.finished_at.unwrap_or(request.created_at),
        preview: request.stored.plan.preview,
        decided_by: request.decided_by,
        grounds: request.stored.grounds,
        reads,
        read_count,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::db::{Schema, open_alone};
    use crate::journal::OwnerChange;
    use crate::services::SCHEMA;
    use crate::tool::{Output, Plan, Target};

    fn labels(db: &Connection, name: &str) -> Vec<String> {
        things_named(db, name).unwrap().into_values().collect()
    }

    #[test]
    fn a_declared_suffix_may_be_left_out_and_a_source_is_not_traced() {
        let folder = tempfile::tempdir().unwrap();
        let db = open_alone(&folder.path().join("t.db"), &[SCHEMA]).unwrap();
        let mut plan = Plan::of_arguments("Write", &json!({})).source("copy:1", "Ann.png", "v1".into());
        for label in ["People/Ann.txt", "People/Anna.txt"] {
            plan.targets.push(Target { optional_suffix: Some(".txt".into()), ..Target::new(label, label, None) });
        }
        let (arguments, output) = (json!({}), Output::default());
        OwnerChange { server: "s", name: "write", arguments, plan, output, by: "me".into() }.record(&db, 0).unwrap();
        assert_eq!(labels(&db, "ann"), ["People/Ann.txt"]);
        assert_eq!(labels(&db, "an"), ["People/Ann.txt", "People/Anna.txt"]);
    }

    #[test]
    fn targets_that_an_earlier_release_stored_are_found_as_before() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("t.db");
        let old = open_alone(&path, &[Schema { steps: &SCHEMA.steps[..2], ..SCHEMA }]).unwrap();
        old.execute_batch(
            "PRAGMA foreign_keys = OFF;
             INSERT INTO request_targets VALUES ('file:/v/Ann.md', 'r', 'Ann.md'), ('file:/v/Anna.md', 'r', 'Anna.md'),
                                                ('copy-of-export:1', 'r', 'Ann')",
        )
        .unwrap();
        drop(old);
        assert_eq!(labels(&open_alone(&path, &[SCHEMA]).unwrap(), "ann"), ["Ann.md"]);
    }
}
