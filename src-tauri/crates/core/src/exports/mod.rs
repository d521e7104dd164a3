//! Files that tools make for bulk results, under `exports/{id}/{name}`.

pub(crate) mod drafts;
mod retention;
pub(crate) mod undo;

use std::io::ErrorKind;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::clock::Millis;
use crate::db::{Db, rows};
use crate::events::{Event, Events};
use crate::home::Home;
use crate::tool::{Call, Enclosure};
use crate::{Error, Result, files, ids};

const LONGEST_NAME_BYTES: usize = 160;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Export {
    pub id: String,
    pub name: String,
    pub media_type: String,
    pub size: i64,
    pub path: PathBuf,
    pub server: String,
    pub call_id: String,
    pub chain_id: String,
    pub created_at: Millis,
}

impl From<Export> for Enclosure {
    fn from(Export { id, name, media_type, size, .. }: Export) -> Self {
        Self { id, name, media_type, size }
    }
}

#[derive(Clone)]
pub struct Exports {
    folder: PathBuf,
    drafts: PathBuf,
    db: Db,
    events: Events,
}

impl Exports {
    pub(crate) fn new(home: &Home, db: Db, events: Events) -> Self {
        Self { folder: home.exports(), drafts: home.cache().join("rehearsed-exports"), db, events }
    }

    /// In a rehearsal this makes a draft, and returns the path that the file will have once the rehearsal is applied.
    pub async fn create(&self, call: &Call, name: &str, media_type: &str, bytes: Vec<u8>) -> Result<Export> {
        let (id, name) = (ids::new_id("exp"), file_name(name));
        let is_draft = call.caller.is_rehearsal();
        let folder = if is_draft { &self.drafts } else { &self.folder }.join(&id);
        let export = Export {
            path: self.folder.join(&id).join(&name),
            id,
            name,
            media_type: media_type.to_owned(),
            size: bytes.len() as i64,
            server: call.server.clone(),
            call_id: call.id.clone(),
            chain_id: call.chain_id.clone(),
            created_at: call.clock.millis(),
        };
        let path = folder.join(&export.name);
        let write = move || {
            files::private_dir(&folder)?;
            files::write_atomic(&path, &bytes).map(|()| ids::digest(&bytes))
        };
        let digest = files::blocking(write).await?;
        self.db
            .write(move |db| {
                let Export { id, name, media_type, size, server, call_id, chain_id, created_at, .. } = &export;
                let row = (id, name, media_type, size, server, call_id, chain_id, created_at, digest, is_draft);
                db.execute("INSERT INTO exports VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)?;
                Ok(export)
            })
            .await
    }

    /// Returns any export. This is for the owner; a tool uses [`Exports::get_for`].
    pub async fn get(&self, id: &str) -> Result<Export> {
        self.find(id).await?.ok_or_else(|| missing(id))
    }

    pub async fn find(&self, id: &str) -> Result<Option<Export>> {
        Ok(self.select("id = ?", id).await?.pop())
    }

    /// Returns an export only if the caller is granted the server that made it.
    pub async fn get_for(&self, call: &Call, id: &str) -> Result<Export> {
        let sees_draft = call.overlay.get(&drafts::overlay_key(id)).is_some();
        let found = self.select(if sees_draft { "id = ?" } else { "id = ? AND NOT is_draft" }, id).await?.pop();
        found.filter(|export| call.grant.covers(&export.server)).ok_or_else(|| missing(id))
    }

    pub async fn made_by(&self, call_id: &str) -> Result<Vec<Export>> {
        self.select("call_id = ? ORDER BY rowid", call_id).await
    }

    /// Removes an export's file and its record. An export that is already gone is not an error.
    pub async fn delete(&self, id: &str) -> Result<()> {
        let Some(Export { id, path, server, .. }) = self.find(id).await? else { return Ok(()) };
        match tokio::fs::remove_file(&path).await {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            removed => removed.map_err(Error::io("delete", &path))?,
        }
        // The folder stays if the owner has put something else in it.
        let _ = tokio::fs::remove_dir(path.parent().unwrap_or(&path)).await;
        self.db.write(move |db| Ok(db.execute("DELETE FROM exports WHERE id = ?", [id]).map(drop)?)).await?;
        self.events.emit(Event::Data { server });
        Ok(())
    }

    async fn select(&self, condition: &'static str, value: &str) -> Result<Vec<Export>> {
        let (folder, drafts, value) = (self.folder.clone(), self.drafts.clone(), value.to_owned());
        let read = move |row: &rusqlite::Row| {
            let (id, name): (String, String) = (row.get("id")?, row.get("name")?);
            let folder = if row.get("is_draft")? { &drafts } else { &folder };
            Ok(Export {
                path: folder.join(&id).join(&name),
                id,
                name,
                media_type: row.get("media_type")?,
                size: row.get("size")?,
                server: row.get("server")?,
                call_id: row.get("call_id")?,
                chain_id: row.get("chain_id")?,
                created_at: row.get("created_at")?,
            })
        };
        self.db.read(move |db| rows(db, &format!("SELECT * FROM exports WHERE {condition}"), [value], read)).await
    }
}

fn missing(id: &str) -> Error {
    Error::not_found(format!("There is no export {id}.")).advise("Use the exportId that the exporting tool returned.")
}

/// Makes a name that is one plain file on every platform. A long one loses its start, and so keeps its extension.
fn file_name(wanted: &str) -> String {
    let plain = wanted.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_");
    let start = plain.ceil_char_boundary(plain.len().saturating_sub(LONGEST_NAME_BYTES));
    match plain[start..].trim_matches([' ', '.']) {
        "" => "export".to_owned(),
        name => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_never_become_paths() {
        for (wanted, name) in [("../../x.csv", "_.._x.csv"), ("..", "export"), ("订单\n1.csv", "订单_1.csv")] {
            assert_eq!(super::file_name(wanted), name);
        }
    }
}
