//! The SQL behind paired people and the messages that they were sent.

use rusqlite::{Connection, Row};
use salver_core::Result;
use salver_core::clock::{DAY, Millis};
use salver_core::db::{Db, rows};
use salver_core::restored::Carried;

use crate::api::Person;

/// Telegram keeps a tap for a day. For twice as long, a late one is told what became of its request.
const CLOSED_ARE_KEPT: Millis = 2 * DAY;

/// A restore keeps who is paired now. The messages are kept only so that their buttons can be taken away.
pub const CARRIED: &[Carried] = &[
    ("telegram_people", "INSERT INTO main.telegram_people SELECT * FROM present.telegram_people"),
    (
        "telegram_messages",
        "INSERT INTO main.telegram_messages
         SELECT key, bot_id, chat_id, message_id, request_id, version, shown, 1, closed_at FROM present.telegram_messages",
    ),
];

/// A message that shows a card.
#[derive(Clone)]
pub struct Sent {
    pub key: String,
    pub chat_id: i64,
    pub message_id: Option<i64>,
    pub request_id: String,
    pub version: String,
    pub shown: String,
    pub is_void: bool,
}

/// Those who are paired with this bot, or with any, in the order of pairing.
pub async fn people(db: &Db, bot_id: Option<i64>) -> Result<Vec<Person>> {
    let sql = "SELECT * FROM telegram_people WHERE ?1 IS NULL OR bot_id = ?1 ORDER BY rowid";
    db.read(move |db| rows(db, sql, [bot_id], read_person)).await
}

pub async fn people_of_other_bots(db: &Db, bot_id: i64) -> Result<Vec<Person>> {
    db.read(move |db| rows(db, "SELECT * FROM telegram_people WHERE bot_id != ?", [bot_id], read_person)).await
}

fn read_person(row: &Row) -> rusqlite::Result<Person> {
    Ok(Person {
        id: row.get("id")?,
        name: row.get("name")?,
        username: row.get("username")?,
        paired_at: row.get("paired_at")?,
        problem: None,
    })
}

pub async fn person(db: &Db, bot_id: i64, id: i64) -> Result<Option<Person>> {
    Ok(people(db, Some(bot_id)).await?.into_iter().find(|person| person.id == id))
}

pub fn add_person(db: &Connection, bot_id: i64, person: &Person) -> Result<()> {
    let row = (bot_id, person.id, &person.name, &person.username, person.paired_at);
    Ok(db.execute("REPLACE INTO telegram_people VALUES (?, ?, ?, ?, ?)", row).map(drop)?)
}

/// Their buttons become void, so that pairing again does not bring those back.
pub fn remove_person(db: &Connection, id: i64) -> Result<()> {
    db.execute("DELETE FROM telegram_people WHERE id = ?", [id])?;
    Ok(db.execute("UPDATE telegram_messages SET is_void = 1 WHERE chat_id = ?", [id]).map(drop)?)
}

/// Only the bot that sent a message can edit it.
pub async fn forget_other_bots(db: &Db, bot_id: i64) -> Result<()> {
    db.write(move |db| Ok(db.execute("DELETE FROM telegram_messages WHERE bot_id != ?", [bot_id]).map(drop)?)).await
}

pub async fn void_all(db: &Db) -> Result<()> {
    db.write(|db| Ok(db.execute("UPDATE telegram_messages SET is_void = 1", []).map(drop)?)).await
}

/// The messages that may still need an edit.
pub async fn open_messages(db: &Db, bot_id: i64) -> Result<Vec<Sent>> {
    let sql = "SELECT * FROM telegram_messages WHERE bot_id = ? AND closed_at IS NULL ORDER BY rowid";
    db.read(move |db| rows(db, sql, [bot_id], read_sent)).await
}

/// Records a message before it is sent. Returns false if its person is no longer paired.
pub async fn add_message(db: &Db, bot_id: i64, sent: Sent) -> Result<bool> {
    let sql = "INSERT INTO telegram_messages (key, bot_id, chat_id, request_id, version, shown)
               SELECT ?1, bot_id, id, ?4, ?5, ?6 FROM telegram_people WHERE bot_id = ?2 AND id = ?3";
    let row = (sent.key, bot_id, sent.chat_id, sent.request_id, sent.version, sent.shown);
    db.write(move |db| Ok(db.execute(sql, row)? > 0)).await
}

pub async fn set_message_id(db: &Db, key: String, message_id: i64) -> Result<()> {
    let sql = "UPDATE telegram_messages SET message_id = ? WHERE key = ?";
    db.write(move |db| Ok(db.execute(sql, (message_id, key)).map(drop)?)).await
}

pub async fn remove_message(db: &Db, key: String) -> Result<()> {
    db.write(move |db| Ok(db.execute("DELETE FROM telegram_messages WHERE key = ?", [key]).map(drop)?)).await
}

pub async fn set_shown(db: &Db, key: String, shown: String) -> Result<()> {
    let sql = "UPDATE telegram_messages SET shown = ? WHERE key = ?";
    db.write(move |db| Ok(db.execute(sql, (shown, key)).map(drop)?)).await
}

/// Records a message's last edit.
pub async fn close(db: &Db, key: String, now: Millis) -> Result<()> {
    db.write(move |db| {
        db.execute("DELETE FROM telegram_messages WHERE closed_at < ?", [now - CLOSED_ARE_KEPT])?;
        Ok(db.execute("UPDATE telegram_messages SET is_void = 1, closed_at = ? WHERE key = ?", (now, key)).map(drop)?)
    })
    .await
}

/// The record of the message that was tapped, whatever key the tap carries. If Telegram's answer to the sending was
/// lost, the message is known by `key`, and here it gets its id and is opened for edits.
pub async fn tapped(db: &Db, bot_id: i64, chat_id: i64, message_id: i64, key: String) -> Result<Option<Sent>> {
    db.write(move |db| {
        let message = (bot_id, chat_id, message_id);
        let sql = "SELECT * FROM telegram_messages WHERE bot_id = ? AND chat_id = ? AND message_id = ?";
        if let Some(known) = rows(db, sql, message, read_sent)?.pop() {
            return Ok(Some(known));
        }
        let sql = "UPDATE telegram_messages SET message_id = ?3, closed_at = NULL
                   WHERE bot_id = ?1 AND chat_id = ?2 AND message_id IS NULL AND key = ?4 RETURNING *";
        Ok(rows(db, sql, (bot_id, chat_id, message_id, key), read_sent)?.pop())
    })
    .await
}

fn read_sent(row: &Row) -> rusqlite::Result<Sent> {
    Ok(Sent {
        key: row.get("key")?,
        chat_id: row.get("chat_id")?,
        message_id: row.get("message_id")?,
        request_id: row.get("request_id")?,
        version: row.get("version")?,
        shown: row.get("shown")?,
        is_void: row.get("is_void")?,
    })
}
