//! Notifications for a later time. They are kept in the records, so they need no agent and outlive a restart.

pub mod api;
mod delivery;
mod given;
pub(crate) mod tools;

use jiff::tz::TimeZone;
use rusqlite::{Connection, Row};
use salver_core::caller::Caller;
use salver_core::clock::{DAY, MINUTE, Millis};
use salver_core::db::{Schema, rows};
use salver_core::events::Event;
use salver_core::restored::Carried;
use salver_core::tool::Preview;
use salver_core::{Error, Result, ids};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{ID, System, zones};

pub(crate) const SCHEMA: Schema = Schema { owner: ID, steps: &[include_str!("001.sql")] };
/// A restore neither repeats a reminder nor loses a newer one.
pub(crate) const CARRIED: &[Carried] =
    &[("reminders", "DELETE FROM main.reminders; INSERT INTO main.reminders SELECT * FROM present.reminders")];

const MOST_FOR_A_CALLER: usize = 100;
const FURTHEST: Millis = 5 * 366 * DAY;

#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Reminder {
    pub id: String,
    pub caller_id: String,
    pub caller_name: String,
    pub title: String,
    pub body: String,
    pub at: Millis,
}

impl Reminder {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            caller_id: row.get("caller_id")?,
            caller_name: row.get("caller_name")?,
            title: row.get("title")?,
            body: row.get("body")?,
            at: row.get("at")?,
        })
    }

    fn insert(&self, db: &Connection) -> Result<()> {
        let row = (&self.id, &self.caller_id, &self.caller_name, &self.title, &self.body, self.at);
        Ok(db.execute("INSERT OR IGNORE INTO reminders VALUES (?, ?, ?, ?, ?, ?, NULL, NULL)", row).map(drop)?)
    }

    fn preview(&self, title: &str) -> Preview {
        Preview::new(title, &self.title).time("Due", self.at).text("Text", &self.body).text("Set by", &self.caller_name)
    }

    /// In this machine's zone.
    pub(crate) fn local_time(&self) -> String {
        local_time(self.at)
    }
}

fn local_time(at: Millis) -> String {
    let zoned = jiff::Timestamp::from_millisecond(at).map(|instant| instant.to_zoned_datetime(TimeZone::system()));
    zoned.map_or_else(|_| at.to_string(), |zoned| zones::iso(&zoned))
}

pub(crate) fn change_caller(db: &Connection, old: &Caller, new: &Caller) -> Result<()> {
    let sql = "UPDATE reminders SET caller_id = ?, caller_name = ? WHERE caller_id = ?";
    Ok(db.execute(sql, (&new.id, &new.name, &old.id)).map(drop)?)
}

/// Those that a caller may see, soonest first: its own, or all for the owner.
fn visible_to(db: &Connection, caller: &Caller) -> Result<Vec<Reminder>> {
    let sql = "SELECT * FROM reminders WHERE given_at IS NULL AND (? OR caller_id = ?) ORDER BY at, rowid";
    rows(db, sql, (caller.is_owner(), &caller.id), Reminder::read)
}

fn find(db: &Connection, caller: &Caller, id: &str) -> Result<Reminder> {
    visible_to(db, caller)?.into_iter().find(|reminder| reminder.id == id.trim()).ok_or_else(|| {
        Error::not_found(format!("No reminder {id} is waiting. It may have been given or cancelled already."))
    })
}

fn delete(db: &Connection, id: &str) -> Result<bool> {
    Ok(db.execute("DELETE FROM reminders WHERE id = ? AND given_at IS NULL", [id])? > 0)
}

impl System {
    /// A caller that repeats itself gets the reminder that it already has.
    pub(crate) async fn set_reminder(
        &self,
        caller: &Caller,
        title: String,
        body: String,
        at: Millis,
    ) -> Result<Reminder> {
        let now = self.services.clock.millis();
        if !(now - MINUTE..now + FURTHEST).contains(&at) {
            let fault = if at < now { "has passed" } else { "is over five years away" };
            return Err(Error::invalid(format!(
                "{} {fault}. It is now {}.",
                local_time(at),
                local_time(now / 1000 * 1000)
            )));
        }
        let new = Reminder {
            id: ids::new_id("rem"),
            caller_id: caller.id.clone(),
            caller_name: caller.name.clone(),
            title,
            body,
            at,
        };
        let store = move |db: &rusqlite::Transaction| {
            let sql = "SELECT * FROM reminders WHERE caller_id = ? AND given_at IS NULL";
            let own = rows(db, sql, [&new.caller_id], Reminder::read)?;
            if let Some(same) = own.iter().find(|old| (old.at, &old.title, &old.body) == (at, &new.title, &new.body)) {
                return Ok(same.clone());
            }
            if own.len() >= MOST_FOR_A_CALLER {
                return Err(Error::conflict(format!(
                    "{MOST_FOR_A_CALLER} of your reminders are waiting, which is the limit. Cancel some first."
                )));
            }
            new.insert(db).map(|()| new)
        };
        self.services.db.write(store).await.inspect(|_| self.reminders_changed())
    }

    fn reminders_changed(&self) {
        self.services.events.emit(Event::Data { server: ID.into() });
        self.new_reminders.notify_one();
    }
}
