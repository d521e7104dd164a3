//! Makes a restored database safe to use. Anything may have happened since the backup, and Salver cannot tell what.

use rusqlite::Connection;

use crate::approvals::{OWNER_WILL_CHECK, State, store};
use crate::clock::Millis;
use crate::{Code, Error, Result};

/// A table's name, and the SQL that copies the rows which must survive a restore. It copies from `present`, the
/// database that is being replaced, into `main`, the restored one.
pub type Carried = (&'static str, &'static str);

/// A restore keeps revocations and narrowed grants, rules that restrict, and what rules have let through.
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

/// Marks open requests as unknown, drops rehearsed effects and switches off the rules that allow. Returns the numbers
/// of those requests and rules.
pub fn disarm(db: &Connection, now: Millis) -> Result<(usize, usize)> {
    let open = store::select(db, "state IN ('pending', 'applying')", [])?;
    for mut request in open.iter().cloned() {
        let message = "Salver was restored from a backup in which this was still open, so it is not known whether it \
                       took effect.";
        request.end(State::Unknown, Error::new(Code::OutcomeUnknown, message).advise(OWNER_WILL_CHECK), now)?;
        store::update(db, &request)?;
    }
    db.execute("UPDATE rehearsal_calls SET is_dropped = 1", [])?;
    let sql = "UPDATE rules SET is_on = 0 WHERE is_on AND removed_at IS NULL AND terms_json ->> 'verdict' = 'allow'";
    Ok((open.len(), db.execute(sql, [])?))
}
