//! The SQL behind notepads.

use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::{json_column, rows};
use salver_core::journal::Mentions;

use crate::notepad::Notepad;

/// The notepad, and what it held before its last change.
pub fn get(db: &Connection, agent_id: &str) -> Result<(Notepad, Option<Notepad>)> {
    let read = |row: &rusqlite::Row| Ok((json_column(row, "notepad_json")?, json_column(row, "previous_json")?));
    Ok(rows(db, "SELECT * FROM agent_notepads WHERE agent_id = ?", [agent_id], read)?.pop().unwrap_or_default())
}

/// If the text changes, the one that it replaces is kept as the previous one.
pub fn put(db: &Connection, agent_id: &str, notepad: &Notepad) -> Result<()> {
    let sql = "INSERT INTO agent_notepads VALUES (?, ?, NULL) ON CONFLICT DO UPDATE SET
                   previous_json = iif(notepad_json ->> 'text' = excluded.notepad_json ->> 'text', previous_json, notepad_json),
                   notepad_json = excluded.notepad_json";
    Ok(db.execute(sql, (agent_id, serde_json::to_string(notepad)?)).map(drop)?)
}

pub fn delete(db: &Connection, agent_id: &str) -> Result<()> {
    Ok(db.execute("DELETE FROM agent_notepads WHERE agent_id = ?", [agent_id]).map(drop)?)
}

pub fn given_to(db: &Connection, run_id: &str) -> Result<Notepad> {
    let sql = "SELECT notepad_json FROM run_notepads WHERE run_id = ?";
    Ok(rows(db, sql, [run_id], |row| json_column(row, "notepad_json"))?.pop().unwrap_or_default())
}

pub fn note_given(db: &Connection, run_id: &str, notepad: &Notepad) -> Result<()> {
    let row = (run_id, serde_json::to_string(notepad)?);
    Ok(db.execute("INSERT OR REPLACE INTO run_notepads VALUES (?, ?)", row).map(drop)?)
}

/// Removes each line that mentions the person, from every copy of every notepad.
pub fn purge(db: &Connection, mentions: &Mentions) -> Result<()> {
    let copies =
        [("agent_notepads", "notepad_json"), ("agent_notepads", "previous_json"), ("run_notepads", "notepad_json")];
    for (table, column) in copies {
        let sql = format!("SELECT rowid, {column} ->> 'text' FROM {table} WHERE {column} IS NOT NULL");
        for (id, text) in rows(db, &sql, [], |row| <(i64, String)>::try_from(row))? {
            let kept = without(&text, mentions);
            if kept != text {
                let sql = format!("UPDATE {table} SET {column} = json_set({column}, '$.text', ?) WHERE rowid = ?");
                db.execute(&sql, (kept, id))?;
            }
        }
    }
    Ok(())
}

fn without(text: &str, mentions: &Mentions) -> String {
    let kept = text.lines().filter(|line| !mentions.are_in(line)).collect::<Vec<_>>().join("\n");
    // A name that is wrapped over two lines is in neither.
    if mentions.are_in(&kept.replace('\n', " ")) { String::new() } else { kept.trim().to_owned() }
}

#[test]
fn a_purge_takes_the_lines_that_name_someone() {
    let ann = Mentions::of(["Ann Lee".to_owned()]);
    assert_eq!(without("Bob paid.\n\nANN LEE waits.\nJoann Lee too.", &ann), "Bob paid.\n\nJoann Lee too.");
    assert_eq!(without("Bob paid, and Ann\nLee waits.", &ann), "");
}
