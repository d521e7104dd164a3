//! Which exports are deleted: by age, by size, or because of whom they mention.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::Exports;
use crate::clock::{Ages, HOUR, Millis};
use crate::db::rows;
use crate::mentions::Mentions;
use crate::settings::Retention;
use crate::{Result, files};

/// An export that Salver may delete, unless it turns out to have been edited.
struct Disposable {
    id: String,
    size: i64,
    created_at: Millis,
    digest: Option<String>,
    is_draft: bool,
}

impl Exports {
    /// Exempts an export from pruning. It stays until the owner deletes it, and counts towards no limit.
    pub fn keep_for_owner(db: &Connection, id: &str) -> Result<()> {
        Ok(db.execute("UPDATE exports SET digest = NULL WHERE id = ?", [id]).map(drop)?)
    }

    /// Deletes exports past the limits, oldest first. One that an open request is about to use stays.
    pub(crate) async fn prune(&self, limits: &Retention, ages: &Ages) -> Result<()> {
        self.delete_abandoned_drafts(ages.cutoff(HOUR)).await?;
        let sql = "SELECT id, size, created_at, digest, is_draft FROM exports WHERE digest IS NOT NULL OR is_draft
                   ORDER BY rowid DESC";
        let read = |row: &rusqlite::Row| {
            let (id, size, created_at, digest, is_draft) = row.try_into()?;
            Ok(Disposable { id, size, created_at, digest, is_draft })
        };
        let (cutoff, mut total) = (limits.cutoff(ages), 0);
        for export in self.db.read(move |db| rows(db, sql, [], read)).await? {
            total += export.size;
            if export.created_at >= cutoff && total <= limits.most_bytes() || self.is_needed(&export.id).await? {
                continue;
            }
            match self.is_edited(&export).await {
                Ok(true) => {
                    total -= export.size;
                    self.db.write(move |db| Self::keep_for_owner(db, &export.id)).await?;
                }
                Ok(false) => self.delete(&export.id).await?,
                Err(error) => tracing::warn!("an export stays, since it may have been edited: {error}"),
            }
        }
        Ok(())
    }

    async fn is_needed(&self, id: &str) -> Result<bool> {
        let sql =
            "SELECT EXISTS (SELECT 1 FROM requests WHERE state IN ('pending', 'applying') AND instr(plan_json, ?))";
        let id = id.to_owned();
        self.db.read(move |db| Ok(db.query_row(sql, [id], |row| row.get(0))?)).await
    }

    async fn is_edited(&self, candidate: &Disposable) -> Result<bool> {
        if candidate.is_draft {
            return Ok(false);
        }
        let Some(export) = self.find(&candidate.id).await? else { return Ok(false) };
        Ok(export.digest().await?.is_some_and(|now| Some(now) != candidate.digest))
    }

    /// Returns the ids of the exports that these calls made, and of the text files that hold a mention.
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
