//! Making a database from the past safe to go on from. The world has moved on since, and Salver cannot tell how.

use rusqlite::Connection;

use crate::approvals::{State, store};
use crate::clock::Millis;
use crate::{Code, Error, Result};

/// A table, and the SQL that takes from the database `present` those of its rows that count for more than the backup's.
pub type Carried = (&'static str, &'static str);

/// Revocations and narrowed grants, rules that restrict, and what rules have let through.
pub const CARRIED: &[Carried] = &[
    ("clients", "REPLACE INTO main.clients SELECT * FROM present.clients"),
    ("rule_uses", "REPLACE INTO main.rule_uses SELECT * FROM present.rule_uses"),
    ("earlier_rule_words", "REPLACE INTO main.earlier_rule_words SELECT * FROM present.earlier_rule_words"),
    // The columns are named, since the present database may be from an earlier release and lack the others.
    (
        "rules",
        "REPLACE INTO main.rules (id, terms_json, words, is_on, created_at, created_by)
         SELECT id, terms_json, words, is_on, created_at, created_by FROM present.rules
         WHERE is_on AND removed_at IS NULL AND terms_json ->> 'verdict' != 'allow'",
    ),
];

/// Returns how many requests now have an unknown outcome, and how many rules were switched off.
pub fn disarm(db: &Connection, now: Millis) -> Result<(usize, usize)> {
    let open = store::select(db, "state IN ('pending', 'applying')", [])?;
    for mut request in open.iter().cloned() {
        let message = "Salver was restored from a backup in which this was still open, so it is not known whether it \
                       took effect. Do not repeat it. The owner will check, and say what happened in Salver's Inbox.";
        request.end(State::Unknown, Error::new(Code::OutcomeUnknown, message), now);
        store::update(db, &request)?;
    }
    db.execute("UPDATE rehearsal_calls SET is_dropped = 1", [])?;
    let sql = "UPDATE rules SET is_on = 0 WHERE is_on AND removed_at IS NULL AND terms_json ->> 'verdict' = 'allow'";
    Ok((open.len(), db.execute(sql, [])?))
}
