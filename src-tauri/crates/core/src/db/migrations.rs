//! Numbered migrations, counted separately for each owner of tables.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::Connection;

use super::rows;
use crate::{Code, Error, Result};

/// The tables of one part of Salver. Step N takes them to version N; a released step is never edited.
#[derive(Clone, Copy)]
pub struct Schema {
    pub owner: &'static str,
    pub steps: &'static [&'static str],
}

fn versions(connection: &Connection) -> Result<HashMap<String, u32>> {
    if !connection.table_exists(None, "schema_versions")? {
        return Ok(HashMap::new());
    }
    let pairs = rows(connection, "SELECT owner, version FROM schema_versions", [], |r| Ok((r.get(0)?, r.get(1)?)))?;
    Ok(pairs.into_iter().collect())
}

pub(super) fn refuse_newer(connection: &Connection, schemas: &[Schema], path: &Path) -> Result<()> {
    let stored =
        versions(connection).map_err(|cause| Error::internal(format!("Could not open {}. {cause}", path.display())))?;
    for (owner, version) in stored {
        let known = schemas.iter().find(|schema| schema.owner == owner).map_or(0, |schema| schema.steps.len());
        if version as usize > known {
            let message = format!(
                "{} was written by a newer Salver (its {owner} tables are at version {version}, and this one knows \
                 {known}). Nothing was changed. Install the newer Salver.",
                path.display()
            );
            return Err(Error::new(Code::Conflict, message));
        }
    }
    Ok(())
}

pub(super) fn apply(connection: &mut Connection, schemas: &[Schema]) -> Result<()> {
    let stored = versions(connection)?;
    let transaction = connection.transaction()?;
    transaction.execute_batch(
        "CREATE TABLE IF NOT EXISTS schema_versions (owner TEXT PRIMARY KEY, version INTEGER NOT NULL)",
    )?;
    for schema in schemas {
        let done = stored.get(schema.owner).copied().unwrap_or(0);
        for (version, step) in (1u32..).zip(schema.steps).skip(done as usize) {
            transaction.execute_batch(step)?;
            transaction.execute("INSERT OR REPLACE INTO schema_versions VALUES (?, ?)", (schema.owner, version))?;
        }
    }
    Ok(transaction.commit()?)
}

#[cfg(test)]
mod tests {
    use super::super::Db;
    use super::*;

    const ONE: Schema = Schema { owner: "t", steps: &["CREATE TABLE t (a); INSERT INTO t VALUES (1)"] };
    const TWO: Schema = Schema { owner: "t", steps: &[ONE.steps[0], "ALTER TABLE t ADD b DEFAULT 2"] };

    #[tokio::test]
    async fn steps_run_once_and_a_newer_database_is_refused() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("t.db");
        Db::open(&path, &[ONE]).unwrap();
        let db = Db::open(&path, &[TWO]).unwrap();
        let sums = db.read(|c| rows(c, "SELECT a + b FROM t", [], |row| row.get::<_, i64>(0))).await.unwrap();
        assert_eq!(sums, [3]);

        let refused = Db::open(&path, &[ONE]).err().unwrap();
        assert!(refused.message.contains("newer Salver"), "{refused}");
    }
}
