//! Reading the journal: calls, chains and search, newest first.

use std::collections::HashSet;

use rusqlite::types::Value as Sql;
use rusqlite::{Connection, Row, params_from_iter};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::gist::gist;
use super::{CallKind, CallStatus, Journal, Reversibility};
use crate::approvals::RuleName;
use crate::approvals::store::IS_UNDONE;
use crate::caller::Caller;
use crate::clock::Millis;
use crate::db::{json_column, name_column, rows, variant_name};

use crate::tool::{Effect, Output};
use crate::{Error, Result};

const DEFAULT_LIMIT: u32 = 50;
const MOST_ITEMS: u32 = 1000;
/// The trigram index cannot see shorter words, such as two-character Chinese names.
const SHORTEST_INDEXED: usize = 3;

const STATUS: &str = "CASE requests.state WHEN 'applying' THEN 'running' WHEN 'applied' THEN 'ok'
                      WHEN 'failed' THEN 'error' ELSE coalesce(requests.state, calls.status) END";
const WITH_REQUEST: &str = "LEFT JOIN requests ON requests.id = calls.request_id";

/// Every part that is given must match.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(rename = "JournalFilter", optional_fields)]
pub struct Filter {
    /// Words that must all occur in a call's name, arguments or result, in any case.
    pub search: Option<String>,
    pub chain_id: Option<String>,
    pub caller_id: Option<String>,
    pub server: Option<String>,
    pub status: Option<CallStatus>,
    /// Selects the next page: only calls with a lower `seq` than this.
    pub before: Option<i64>,
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallSummary {
    pub id: String,
    pub seq: i64,
    pub chain_id: String,
    pub caller: Caller,
    pub kind: CallKind,
    pub server: String,
    /// A tool's or prompt's name, or a resource's address.
    pub tool: String,
    pub effect: Effect,
    pub status: CallStatus,
    /// The values of its arguments, on one short line.
    pub gist: String,
    pub started_at: Millis,
    pub duration_ms: Option<f64>,
    /// The request that it made or joined.
    pub approval_id: Option<String>,
    /// Whether its change can be undone. Absent if it changed nothing.
    pub change: Option<Reversibility>,
    /// The rule that let it run, made it ask or refused it.
    pub rule: Option<RuleName>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallDetail {
    #[serde(flatten)]
    pub summary: CallSummary,
    #[ts(type = "unknown")]
    pub arguments: Value,
    /// The outcome. For a call that was answered "pending", this is what came of it later.
    pub output: Option<Output>,
    pub error: Option<Error>,
    /// What the caller was told at the time, when that was not the outcome.
    pub told: Option<Error>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ChainSummary {
    pub id: String,
    pub caller: Caller,
    /// Grouped by connection and timing, because the caller named no conversation.
    pub inferred: bool,
    pub started_at: Millis,
    pub last_at: Millis,
    pub call_count: u32,
    pub error_count: u32,
    pub pending_count: u32,
    /// The latest calls, oldest first. Under a filter, the latest that match it.
    pub recent: Vec<CallSummary>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ChainPage {
    /// By their latest matching call. Under a filter, a chain can come again on a later page.
    pub items: Vec<ChainSummary>,
    /// The `before` of the next page.
    pub next: Option<i64>,
}

impl Journal {
    pub async fn calls(&self, filter: Filter) -> Result<Vec<CallSummary>> {
        self.read(move |db| filter.select(db, "", filter.limit(), summary)).await
    }

    pub async fn call_details(&self, filter: Filter) -> Result<Vec<CallDetail>> {
        self.read(move |db| filter.select(db, OUTCOME_COLUMNS, filter.limit(), detail)).await
    }

    /// All the calls of a chain, oldest first.
    pub(crate) async fn whole_chain(&self, id: &str) -> Result<Vec<CallDetail>> {
        let filter = Filter { chain_id: Some(id.to_owned()), ..Filter::default() };
        let calls = self.read(move |db| filter.select(db, OUTCOME_COLUMNS, u32::MAX, detail)).await?;
        Ok(calls.into_iter().rev().collect())
    }

    pub async fn call(&self, id: &str) -> Result<CallDetail> {
        let sql = format!("SELECT {} {OUTCOME_COLUMNS} FROM calls {WITH_REQUEST} WHERE calls.id = ?", columns());
        let wanted = id.to_owned();
        let found = self.read(move |db| rows(db, &sql, [wanted], detail)).await?.pop();
        found.ok_or_else(|| Error::not_found(format!("There is no call {id}. `salver log` lists them.")))
    }

    pub async fn chain(&self, id: &str) -> Result<ChainSummary> {
        let id = id.to_owned();
        self.read(move |db| chain(db, &id, &Filter::default())).await
    }

    /// The chains `also` are listed even if none of their calls match, as long as their caller does.
    pub async fn chains(&self, filter: Filter, also: Vec<String>) -> Result<ChainPage> {
        self.read(move |db| {
            let mut heads = filter.chain_heads_among(db, &also)?;
            heads.extend(filter.chain_heads(db)?);
            heads.sort_by_key(|(_, seq)| std::cmp::Reverse(*seq));
            let mut seen = HashSet::new();
            heads.retain(|(id, _)| seen.insert(id.clone()));
            let next = heads.get(filter.limit() as usize).map(|(_, seq)| seq + 1);
            heads.truncate(filter.limit() as usize);
            Ok(ChainPage { items: heads.iter().map(|(id, _)| chain(db, id, &filter)).collect::<Result<_>>()?, next })
        })
        .await
    }

    pub(super) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.services.db.flush().await;
        self.services.db.read(work).await
    }
}

impl Filter {
    fn limit(&self) -> u32 {
        self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MOST_ITEMS)
    }

    pub fn words(&self) -> Vec<String> {
        self.search.iter().flat_map(|text| text.split_whitespace()).map(str::to_lowercase).collect()
    }

    /// `FROM … WHERE … ORDER BY …` for the matching calls, newest first, with its parameters.
    fn clauses(&self) -> (String, Vec<Sql>) {
        let words = self.words();
        // Within one chain, that chain's index is the quickest way in. Otherwise the query starts from the text index.
        let by_text = !words.is_empty() && self.chain_id.is_none();
        let (from, order) = match (by_text, words.is_empty()) {
            (true, _) => ("call_text CROSS JOIN calls ON calls.seq = call_text.rowid", "call_text.rowid"),
            (false, false) => ("calls CROSS JOIN call_text ON calls.seq = call_text.rowid", "calls.seq"),
            (false, true) => ("calls", "calls.seq"),
        };
        let (indexed, scanned): (Vec<_>, Vec<_>) =
            words.into_iter().partition(|word| by_text && word.chars().count() >= SHORTEST_INDEXED);
        let phrases: Vec<_> = indexed.iter().map(|word| format!("\"{}\"", word.replace('"', "\"\""))).collect();

        let mut conditions = vec![(format!("{order} < ?"), Sql::from(self.before.unwrap_or(i64::MAX)))];
        let texts = [
            ("call_text MATCH ?".to_owned(), (!phrases.is_empty()).then(|| phrases.join(" "))),
            ("calls.chain_id = ?".to_owned(), self.chain_id.clone()),
            ("calls.caller_id = ?".to_owned(), self.caller_id.clone()),
            ("calls.server = ?".to_owned(), self.server.clone()),
            (format!("{STATUS} = ?"), self.status.map(variant_name)),
        ];
        conditions.extend(texts.into_iter().filter_map(|(sql, value)| Some((sql, value?.into()))));
        conditions.extend(scanned.into_iter().map(|word| ("instr(call_text.text, ?)".to_owned(), word.into())));
        let (conditions, params): (Vec<_>, Vec<_>) = conditions.into_iter().unzip();
        (format!("FROM {from} {WITH_REQUEST} WHERE {} ORDER BY {order} DESC", conditions.join(" AND ")), params)
    }

    fn select<T>(
        &self,
        db: &Connection,
        more: &str,
        limit: u32,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let (clauses, params) = self.clauses();
        rows(db, &format!("SELECT {} {more} {clauses} LIMIT {limit}", columns()), params_from_iter(params), read)
    }

    /// As [`Filter::chain_heads`], for chains that are known to match.
    fn chain_heads_among(&self, db: &Connection, ids: &[String]) -> Result<Vec<(String, i64)>> {
        let sql = "SELECT id, last_seq FROM chains WHERE id IN (SELECT value FROM json_each(?1)) AND +last_seq < ?2
                   AND (?3 IS NULL OR caller_id = ?3) ORDER BY +last_seq DESC LIMIT ?4";
        let wanted = (serde_json::to_string(ids)?, self.before.unwrap_or(i64::MAX), &self.caller_id, self.limit() + 1);
        rows(db, sql, wanted, |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Returns chain ids with their latest matching `seq`: one more than fits a page, to tell whether there is a next
    /// page.
    fn chain_heads(&self, db: &Connection) -> Result<Vec<(String, i64)>> {
        let wanted = self.limit() + 1;
        let head = |row: &Row| Ok((row.get(0)?, row.get(1)?));
        if self.words().is_empty() && self.server.is_none() && self.status.is_none() && self.chain_id.is_none() {
            let sql = "SELECT id, last_seq FROM chains WHERE last_seq < ?1 AND (?2 IS NULL OR caller_id = ?2)
                       ORDER BY last_seq DESC LIMIT ?3";
            return rows(db, sql, (self.before.unwrap_or(i64::MAX), &self.caller_id, wanted), head);
        }
        let (clauses, params) = self.clauses();
        let mut statement = db.prepare_cached(&format!("SELECT calls.chain_id, calls.seq {clauses}"))?;
        let mut heads: Vec<(String, i64)> = Vec::new();
        for found in statement.query_map(params_from_iter(params), head)? {
            let found = found?;
            if heads.iter().all(|(id, _)| *id != found.0) {
                heads.push(found);
            }
            if heads.len() == wanted as usize {
                break;
            }
        }
        Ok(heads)
    }
}

/// The reads that came before a call in its chain, oldest first: the latest few, and how many there were.
pub(super) fn reads_before(db: &Connection, call_id: &str, most: u32) -> Result<(Vec<CallSummary>, u32)> {
    let from = format!(
        "FROM calls {WITH_REQUEST} WHERE calls.chain_id = (SELECT chain_id FROM calls WHERE id = ?1)
         AND calls.seq < (SELECT seq FROM calls WHERE id = ?1) AND {STATUS} = 'ok'
         AND (calls.effect = 'read' OR calls.id IN (
             SELECT reading_json ->> 'callId' FROM readings WHERE readings.chain_id = calls.chain_id))"
    );
    let latest =
        rows(db, &format!("SELECT {} {from} ORDER BY calls.seq DESC LIMIT {most}", columns()), [call_id], summary)?;
    let count = db.prepare_cached(&format!("SELECT count(*) {from}"))?.query_row([call_id], |row| row.get(0))?;
    Ok((latest.into_iter().rev().collect(), count))
}

fn chain(db: &Connection, id: &str, filter: &Filter) -> Result<ChainSummary> {
    const RECENT_CALLS: u32 = 4;
    let mut recent =
        Filter { chain_id: Some(id.to_owned()), ..filter.clone() }.select(db, "", RECENT_CALLS, summary)?;
    recent.reverse();
    let sql = "SELECT *, (SELECT count(*) FROM requests WHERE chain_id = ?1 AND state = 'pending') AS pending_count
               FROM chains WHERE id = ?1";
    let read = |row: &Row| {
        Ok(ChainSummary {
            id: row.get("id")?,
            caller: Caller::from_row(row)?,
            inferred: row.get("inferred")?,
            started_at: row.get("started_at")?,
            last_at: row.get("last_at")?,
            call_count: row.get("call_count")?,
            error_count: row.get("error_count")?,
            pending_count: row.get("pending_count")?,
            recent: std::mem::take(&mut recent),
        })
    };
    rows(db, sql, [id], read)?.pop().ok_or_else(|| Error::not_found(format!("There is no chain {id}.")))
}

fn columns() -> String {
    format!(
        "calls.id, calls.seq, calls.chain_id, calls.caller_id, calls.caller_name, calls.kind, calls.server, calls.tool,
         calls.effect, {STATUS} AS status, calls.started_at, calls.duration_ms, calls.request_id, calls.arguments_json,
         (SELECT json_object('id', id, 'words', coalesce(
                     (SELECT words FROM earlier_rule_words WHERE rule_id = calls.rule_id AND until > calls.started_at
                      ORDER BY until LIMIT 1), words))
          FROM rules WHERE id = calls.rule_id) AS rule_json,
         CASE WHEN requests.state IS NOT 'applied' OR requests.effect = 'read' THEN NULL
              WHEN requests.undo_json IS NULL THEN '\"irreversible\"'
              WHEN {IS_UNDONE} THEN '\"undone\"' ELSE '\"undoable\"' END AS change_json"
    )
}

const OUTCOME_COLUMNS: &str = ", calls.output_json, calls.error_json, requests.output_json AS final_output_json,
                               requests.error_json AS final_error_json";

fn summary(row: &Row) -> rusqlite::Result<CallSummary> {
    Ok(CallSummary {
        id: row.get("id")?,
        seq: row.get("seq")?,
        chain_id: row.get("chain_id")?,
        caller: Caller::from_row(row)?,
        kind: name_column(row, "kind")?,
        server: row.get("server")?,
        tool: row.get("tool")?,
        effect: name_column(row, "effect")?,
        status: name_column(row, "status")?,
        gist: gist(&json_column(row, "arguments_json")?),
        started_at: row.get("started_at")?,
        duration_ms: row.get("duration_ms")?,
        approval_id: row.get("request_id")?,
        change: json_column(row, "change_json")?,
        rule: json_column(row, "rule_json")?,
    })
}

fn detail(row: &Row) -> rusqlite::Result<CallDetail> {
    let answer: (Option<Output>, Option<Error>) = (json_column(row, "output_json")?, json_column(row, "error_json")?);
    let last: (Option<Output>, Option<Error>) =
        (json_column(row, "final_output_json")?, json_column(row, "final_error_json")?);
    let code = |error: &Option<Error>| error.as_ref().map(|error| error.code);
    let was_decided_later = last != (None, None) && code(&last.1) != code(&answer.1);
    let (told, (output, error)) = if was_decided_later { (answer.1, last) } else { (None, answer) };
    Ok(CallDetail { summary: summary(row)?, arguments: json_column(row, "arguments_json")?, output, error, told })
}
