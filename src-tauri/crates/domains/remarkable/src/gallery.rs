//! Exported pages. A page that was exported again shows its latest picture; earlier ones keep their ids until it is
//! deleted.

use std::collections::HashMap;

use rusqlite::{OptionalExtension, Row};
use salver_core::clock::Millis;
use salver_core::db::{json_column, rows};
use salver_core::exports::{Export, Exports};
use salver_core::{Error, Result};
use serde::Serialize;
use ts_rs::TS;

use super::library::Document;
use super::picture::Shrink;
use super::{Remarkable, Words};

/// Each page's latest export. A rehearsal's drafts do not count.
const LATEST: &str = "SELECT shown.*, chain_id, created_at FROM remarkable_exports AS shown
    JOIN exports ON exports.id = export_id
    WHERE seq = (SELECT max(seq) FROM remarkable_exports JOIN exports ON exports.id = export_id
                 WHERE document_id = shown.document_id AND page_id = shown.page_id AND NOT is_draft)";

/// The exported pages of one document.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "GalleryBook")]
pub struct Book {
    /// The document's.
    id: String,
    name: String,
    folder: String,
    page_count: u32,
    cover_export_id: String,
    exported_at: Millis,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ExportedPage {
    pub export_id: String,
    pub page_id: String,
    page_number: u32,
    chain_id: String,
    exported_at: Millis,
    #[serde(skip)]
    pub(super) look: String,
}

impl Remarkable {
    /// The latest exported first.
    pub async fn books(&self) -> Result<Vec<Book>> {
        // With one min(), SQLite takes the other columns from that row.
        let sql = format!(
            "WITH latest AS MATERIALIZED ({LATEST})
             SELECT * FROM (SELECT document_id, document_name, folder, export_id, min(page_number) FROM latest GROUP BY 1)
             JOIN (SELECT document_id, count(*) AS pages, max(created_at) AS at FROM latest GROUP BY 1) USING (document_id)
             ORDER BY at DESC"
        );
        let book = |row: &Row| {
            Ok(Book {
                id: row.get("document_id")?,
                name: row.get("document_name")?,
                folder: row.get("folder")?,
                page_count: row.get("pages")?,
                cover_export_id: row.get("export_id")?,
                exported_at: row.get("at")?,
            })
        };
        self.services.db.read(move |db| rows(db, &sql, [], book)).await
    }

    pub async fn exported_pages(&self, document_id: String) -> Result<Vec<ExportedPage>> {
        let sql = format!("{LATEST} AND document_id = ? ORDER BY page_number, seq");
        let page = |row: &Row| {
            Ok(ExportedPage {
                export_id: row.get("export_id")?,
                page_id: row.get("page_id")?,
                page_number: row.get("page_number")?,
                chain_id: row.get("chain_id")?,
                exported_at: row.get("created_at")?,
                look: row.get("look")?,
            })
        };
        self.services.db.read(move |db| rows(db, &sql, [document_id], page)).await
    }

    pub(super) async fn exports_by_page(&self, document_id: String) -> Result<HashMap<String, ExportedPage>> {
        Ok(self.exported_pages(document_id).await?.into_iter().map(|page| (page.page_id.clone(), page)).collect())
    }

    pub async fn exported_picture(&self, export_id: &str, is_thumbnail: bool) -> Result<Vec<u8>> {
        let Export { path, .. } = self.services.exports.get(export_id).await?;
        let gone =
            |cause| Error::not_found(format!("{} cannot be read: {cause}. Export the page again.", path.display()));
        let png = tokio::fs::read(&path).await.map_err(gone)?;
        if !is_thumbnail {
            return Ok(png);
        }
        let damaged =
            move |cause: salver_documents::Refusal| Error::conflict(format!("{} is damaged: {cause}", path.display()));
        self.at_easel(move || Ok(salver_documents::run(Shrink(png))?.map_err(damaged)?.into_vec())).await
    }

    pub async fn exported_words(&self, export_id: String) -> Result<Words> {
        let sql = "SELECT words FROM remarkable_exports WHERE export_id = ?";
        let read = move |db: &rusqlite::Connection| {
            Ok(db.query_row(sql, [export_id], |row| json_column(row, "words")).optional()?)
        };
        self.services.db.read(read).await?.ok_or_else(|| Error::not_found("That export has been deleted."))
    }

    /// Every version of these pages. Copies in a vault stay.
    pub async fn delete_exports(&self, document_id: String, page_ids: Vec<String>) -> Result<()> {
        let sql = "SELECT export_id FROM remarkable_exports
                   WHERE document_id = ? AND page_id IN (SELECT value FROM json_each(?)) ORDER BY seq";
        let page_ids = serde_json::to_string(&page_ids)?;
        let ids: Vec<String> =
            self.services.db.read(move |db| rows(db, sql, [document_id, page_ids], |row| row.get(0))).await?;
        for id in ids {
            self.services.exports.delete(&id).await?;
        }
        Ok(())
    }

    pub(super) async fn hang(
        &self,
        export: &Export,
        document: &Document,
        index: usize,
        look: String,
        words: &Words,
    ) -> Result<()> {
        let (summary, page_id) = (document.summary.clone(), document.pages[index].id.clone());
        let row = (
            export.id.clone(),
            summary.id,
            summary.name,
            summary.folder,
            page_id,
            index as i64 + 1,
            look,
            serde_json::to_string(words)?,
        );
        let sql = "INSERT INTO remarkable_exports VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)";
        let insert = move |db: &rusqlite::Transaction| {
            Exports::keep_for_owner(db, &row.0)?;
            Ok(db.execute(sql, row).map(drop)?)
        };
        self.services.db.write(insert).await?;
        self.announce();
        Ok(())
    }

    /// Renaming a document or moving its pages changes no picture, so the labels follow by themselves.
    pub(super) async fn relabel(&self, document: &Document) -> Result<()> {
        let (summary, pages) = (document.summary.clone(), document.pages.clone());
        let update = move |db: &rusqlite::Transaction| {
            let sql = "UPDATE remarkable_exports SET document_name = ?2, folder = ?3
                       WHERE document_id = ?1 AND (document_name, folder) != (?2, ?3)";
            let mut changed = db.execute(sql, [&summary.id, &summary.name, &summary.folder])?;
            let sql = "UPDATE remarkable_exports SET page_number = ?3 WHERE document_id = ?1 AND page_id = ?2 AND page_number != ?3";
            for (number, page) in (1i64..).zip(&pages) {
                changed += db.prepare_cached(sql)?.execute((&summary.id, &page.id, number))?;
            }
            Ok(changed)
        };
        if self.services.db.write(update).await? > 0 {
            self.announce();
        }
        Ok(())
    }
}
