//! Which exports go: by age, by size, or because of whom they mention.

use std::collections::BTreeSet;

use super::Exports;
use crate::clock::Millis;
use crate::db::rows;
use crate::journal::Mentions;
use crate::settings::Values;
use crate::{Result, files};

impl Exports {
    /// The oldest go first. One that a pending request is about to use stays.
    pub(crate) async fn prune(&self, settings: &Values, now: Millis) -> Result<()> {
        let sql = "SELECT id FROM (SELECT id, created_at, sum(size) OVER (ORDER BY created_at DESC, rowid DESC) AS total FROM exports) old
                   WHERE (created_at < ? OR total > ?) AND NOT EXISTS (
                       SELECT 1 FROM requests WHERE state IN ('pending', 'applying') AND instr(plan_json, old.id))";
        let limits = (settings.exports.cutoff(now), settings.exports.most_bytes());
        for id in self.db.read(move |db| rows(db, sql, limits, |row| row.get::<_, String>(0))).await? {
            self.delete(&id).await?;
        }
        Ok(())
    }

    /// Those that these calls made, and the texts that hold a mention.
    pub(crate) async fn mentioning(&self, mentions: &Mentions, calls: &BTreeSet<String>) -> Result<Vec<String>> {
        let (mut all, mentions, calls) = (self.select("id != ?", "").await?, mentions.clone(), calls.clone());
        files::blocking(move || {
            all.retain(|export| {
                let holds_one = || std::fs::read_to_string(&export.path).is_ok_and(|text| mentions.are_in(&text));
                calls.contains(&export.call_id) || export.media_type.starts_with("text/") && holds_one()
            });
            Ok(all.into_iter().map(|export| export.id).collect())
        })
        .await
    }
}
