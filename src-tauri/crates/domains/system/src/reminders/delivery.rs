//! Giving reminders when they are due. One that nobody could have seen is kept until somebody can.

use std::collections::HashMap;
use std::time::Duration;

use salver_core::Result;
use salver_core::clock::{DAY, MINUTE, Millis};
use salver_core::db::rows;
use salver_core::events::Event;
use tokio::time::{Instant, sleep, timeout};

use super::{Reminder, delete, local_time};
use crate::notify::Allowance;
use crate::{ID, System};

/// How often a reminder that is due looks for a desktop app.
const LOOK_AGAIN: Millis = 5000;
const PHONE_AGAIN: Duration = Duration::from_secs(30);
/// A desktop app that has only just attached does not follow the events yet.
const DESKTOP_SETTLES: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Delivery {
    /// Reminders have an allowance of their own, so that other notifications cannot keep them waiting.
    allowance: Allowance,
    /// When each reminder that is due was last tried.
    tried: HashMap<String, Instant>,
}

impl System {
    pub(crate) async fn deliver_reminders(self) {
        let mut delivery = Delivery::default();
        loop {
            let next = self.deliver_due(&mut delivery).await.unwrap_or_else(|error| {
                tracing::error!("reminders could not be given: {error}");
                Some(MINUTE)
            });
            // Timers stand still while a laptop sleeps, so the clock is read again at least once a minute.
            let wait = next.map_or(Duration::MAX, |wait| Duration::from_millis(wait.clamp(1, MINUTE).unsigned_abs()));
            let _ = timeout(wait, self.new_reminders.notified()).await;
        }
    }

    /// Returns how long it is until there is more to do, if there ever is.
    async fn deliver_due(&self, delivery: &mut Delivery) -> Result<Option<Millis>> {
        let (db, clock) = (&self.services.db, &self.services.clock);
        let keeps_given = self.review_given().await?;
        let (now, sql) =
            (clock.millis(), "SELECT * FROM reminders WHERE at <= ? AND given_at IS NULL ORDER BY at, rowid");
        let read = |row: &rusqlite::Row| Ok((Reminder::read(row)?, row.get::<_, Option<Millis>>("shown_at")?));
        let has_desktop = self.host.has_desktop();
        let mut due = db.read(move |db| rows(db, sql, [now], read)).await?;
        if has_desktop && due.iter().any(|(_, shown_at)| shown_at.is_none()) {
            sleep(DESKTOP_SETTLES).await;
            due = db.read(move |db| rows(db, sql, [now], read)).await?;
        }
        delivery.tried.retain(|id, _| due.iter().any(|(reminder, _)| reminder.id == *id));
        let gives_any = !due.is_empty();
        for (reminder, shown_at) in due {
            let tried = delivery.tried.get(&reminder.id);
            let announces = shown_at.is_none() && (has_desktop || tried.is_none());
            if announces && delivery.allowance.take(now).is_err() {
                break;
            }
            if announces || tried.is_none_or(|at| at.elapsed() >= PHONE_AGAIN) {
                delivery.tried.insert(reminder.id.clone(), Instant::now());
                self.deliver(reminder, announces, shown_at.or(has_desktop.then_some(now))).await?;
            }
        }
        let sql = "SELECT min(at) <= ?1, (SELECT min(at) FROM reminders WHERE at > ?1)
                   FROM reminders WHERE given_at IS NULL";
        let (any_due, next): (Option<bool>, Option<Millis>) =
            db.read(move |db| Ok(db.query_row(sql, [now], |row| row.try_into())?)).await?;
        let until_next = next.map(|at| at - clock.millis());
        let look_again = (any_due == Some(true)).then_some(LOOK_AGAIN);
        Ok([until_next, look_again, (keeps_given || gives_any).then_some(MINUTE)].into_iter().flatten().min())
    }

    /// The record goes last, so a crash can repeat a reminder and never loses one.
    async fn deliver(&self, reminder: Reminder, announces: bool, shown_at: Option<Millis>) -> Result<()> {
        let Reminder { id, caller_name, title, mut body, at, .. } = reminder;
        let (title, now) = (format!("{caller_name}: {title}"), self.services.clock.millis());
        let is_late = now - at > 2 * MINUTE;
        if is_late {
            body = format!("{body}\nThis was due at {}.", local_time(at));
        }
        if announces {
            self.services.events.emit(Event::Notification { title: title.clone(), body: body.clone() });
        }
        let is_done = match self.notify_phone(&title, &body).await {
            Ok(is_sent) => is_sent || shown_at.is_some(),
            // The network is often not back yet when a laptop wakes.
            Err(error) => shown_at.is_some_and(|shown_at| !error.retryable || now - shown_at > DAY),
        };
        if is_done {
            if is_late {
                let sql = "UPDATE reminders SET given_at = ? WHERE id = ?";
                self.services.db.write(move |db| Ok(db.execute(sql, (now, id))?)).await?;
            } else {
                self.services.db.write(move |db| delete(db, &id)).await?;
            }
            self.services.events.emit(Event::Data { server: ID.into() });
        } else if announces && shown_at.is_some() {
            let sql = "UPDATE reminders SET shown_at = ? WHERE id = ?";
            self.services.db.write(move |db| Ok(db.execute(sql, (shown_at, id))?)).await?;
        }
        Ok(())
    }
}
