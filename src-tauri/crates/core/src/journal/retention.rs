//! Prunes the journal to its limits on age and size.

use rusqlite::Connection;

use super::Journal;
use super::record::index_anew;
use crate::Result;
use crate::clock::{DAY, Millis};
use crate::db::rows;
use crate::events::Event;

/// Each transaction prunes only this much, so that live calls get their turn in between.
const CHAINS_AT_A_TIME: u32 = 50;
const RESULTS_AT_A_TIME: u32 = 200;
/// A change that can be undone is kept this long, whatever the limits say.
const UNDO_KEPT: Millis = 90 * DAY;
/// Everything is kept this long, since a repeated call must still find its outcome.
const ALWAYS_KEPT: Millis = crate::clock::HOUR;
const TEXT_OF_CALLS: &str = "total(octet_length(arguments_json)) + total(octet_length(output_json)) + 200 * count(*)";

impl Journal {
    /// Deletes the chains that have been silent for longer than `keep_days`. Past `max_megabytes`, it deletes the
    /// results of reads, oldest first, and then whole chains.
    pub(crate) async fn prune(&self) -> Result<()> {
        let db = &self.services.db;
        let limits = self.services.settings.current().journal.clone();
        let ages = self.services.clock.ages();
        let (cutoff, most) = (limits.cutoff(&ages), limits.most_bytes());
        let mut has_pruned = false;
        let (size_cutoff, undo_cutoff) = (ages.cutoff(ALWAYS_KEPT), ages.cutoff(UNDO_KEPT));
        while db.write(move |db| drop_chains(db, cutoff, undo_cutoff, f64::MAX)).await? > 0.0 {
            has_pruned = true;
        }
        let mut excess = self.read(move |db| excess(db, most)).await?;
        let is_too_large = excess > 0.0;
        let mut after = 0;
        while excess > 0.0 {
            let Some((last, freed)) = db.write(move |db| drop_results(db, after, excess)).await? else { break };
            after = last;
            excess -= freed;
        }
        while excess > 0.0 {
            let freed = db.write(move |db| drop_chains(db, size_cutoff, undo_cutoff, excess)).await?;
            excess = if freed > 0.0 { excess - freed } else { 0.0 };
        }
        if is_too_large {
            self.compact_index().await?;
        }
        if has_pruned || is_too_large {
            self.services.events.emit(Event::Reset);
        }
        Ok(())
    }

    /// The index keeps what was deleted from it until its parts are merged.
    async fn compact_index(&self) -> Result<()> {
        // A negative amount starts a merge of everything, and a positive one goes on with it.
        let mut pages = -500;
        loop {
            let merge = move |db: &rusqlite::Transaction| {
                let before = db.total_changes();
                db.execute("INSERT INTO call_text (call_text, rank) VALUES ('merge', ?)", [pages])?;
                Ok(db.total_changes() - before >= 2)
            };
            if !self.services.db.write(merge).await? {
                return Ok(());
            }
            pages = 500;
        }
    }
}

/// How many bytes of the calls' text must be deleted to bring the journal, with its index, down to 90% of `most` bytes
/// on disk. It is zero while the journal is within `most`.
fn excess(db: &Connection, most: i64) -> Result<f64> {
    let number = |sql: &str| db.query_row(sql, [], |row| row.get::<_, f64>(0));
    let whole = "SELECT (page_count - freelist_count) * page_size * 1.0 FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    if number(whole)? <= most as f64 {
        return Ok(0.0);
    }
    let size = number(
        "SELECT total((SELECT pgsize FROM dbstat WHERE dbstat.name = own.name AND aggregate = 1)) FROM sqlite_schema own
         WHERE rootpage > 0 AND (tbl_name LIKE 'call%' OR tbl_name LIKE 'request%' OR tbl_name IN ('chains', 'readings', 'rehearsal_calls'))",
    )?;
    let text = number(&format!("SELECT {TEXT_OF_CALLS} FROM calls"))?;
    Ok(if size > most as f64 { text * (1.0 - 0.9 * most as f64 / size) } else { 0.0 })
}

/// Deletes the results of reads. Returns the `seq` of the last call that it reached, and the bytes that it freed.
fn drop_results(db: &Connection, after: i64, wanted: f64) -> Result<Option<(i64, f64)>> {
    let sql = "SELECT seq, id, octet_length(output_json) FROM calls
               WHERE seq > ? AND effect = 'read' AND request_id IS NULL AND output_json IS NOT NULL ORDER BY seq LIMIT ?";
    let reads: Vec<(i64, String, f64)> = rows(db, sql, (after, RESULTS_AT_A_TIME), |row| row.try_into())?;
    let (mut last, mut freed) = (None, 0.0);
    for (seq, id, bytes) in reads {
        if freed < wanted {
            db.prepare_cached("UPDATE calls SET output_json = NULL WHERE seq = ?")?.execute([seq])?;
            index_anew(db, seq, &id)?;
            last = Some(seq);
            freed += bytes;
        }
    }
    Ok(last.map(|last| (last, freed)))
}

/// Deletes chains, oldest first, and returns the bytes that it freed. A chain stays while one of its requests is open,
/// unknown, recently ended or can still be undone.
fn drop_chains(db: &Connection, cutoff: Millis, undo_cutoff: Millis, wanted: f64) -> Result<f64> {
    let sql = "SELECT id FROM chains WHERE last_at < ?1 AND NOT EXISTS (
                   SELECT 1 FROM requests WHERE chain_id = chains.id
                   AND (state IN ('pending', 'applying', 'unknown') OR finished_at >= ?1
                        OR undo_json IS NOT NULL AND finished_at >= ?2)) ORDER BY last_seq LIMIT ?3";
    let mut freed = 0.0;
    for id in rows(db, sql, (cutoff, undo_cutoff, CHAINS_AT_A_TIME), |row| row.get::<_, String>(0))? {
        if freed >= wanted {
            break;
        }
        let size = format!("SELECT {TEXT_OF_CALLS} + 1 FROM calls WHERE chain_id = ?");
        freed += db.prepare_cached(&size)?.query_row([&id], |row| row.get::<_, f64>(0))?;
        for sql in [
            "DELETE FROM call_text WHERE rowid IN (SELECT seq FROM calls WHERE chain_id = ?)",
            "DELETE FROM calls WHERE chain_id = ?",
            // Without its request, a rehearsed effect would otherwise read as not yet applied.
            "UPDATE rehearsal_calls SET is_dropped = 1 WHERE request_id IN (SELECT id FROM requests WHERE chain_id = ?)",
            "DELETE FROM requests WHERE chain_id = ?",
            "DELETE FROM readings WHERE chain_id = ?",
            "DELETE FROM rehearsal_calls WHERE chain_id = ?",
            "DELETE FROM chains WHERE id = ?",
        ] {
            db.prepare_cached(sql)?.execute([&id])?;
        }
    }
    Ok(freed)
}
