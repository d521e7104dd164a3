//! Taking someone out of the record of runs, and out of notepads.

use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::rows;
use salver_core::journal::Mentions;

/// Empties each text that mentions the person. The runs stay, with their times and costs.
pub fn purge(db: &Connection, mentions: &Mentions) -> Result<()> {
    let texts = [
        ("runs", "summary", "''"),
        ("runs", "message", "NULL"),
        ("runs", "input_json", "NULL"),
        ("runs", "news_json", "'[]'"),
        ("run_turns", "turn_json", "json_remove(turn_json, '$.words', '$.thinking', '$.notes')"),
    ];
    for (table, column, emptied) in texts {
        let sql = format!("SELECT rowid, {column} FROM {table} WHERE {column} IS NOT NULL");
        let mention =
            |row: &rusqlite::Row| Ok(mentions.are_in(&row.get::<_, String>(1)?).then_some(row.get::<_, i64>(0)?));
        for id in rows(db, &sql, [], mention)?.into_iter().flatten() {
            db.execute(&format!("UPDATE {table} SET {column} = {emptied} WHERE rowid = ?"), [id])?;
        }
    }
    super::notepads::purge(db, mentions)
}
