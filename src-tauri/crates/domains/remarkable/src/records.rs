//! When each page last changed, which must outlive the mirror.

use std::collections::HashMap;
use std::sync::Arc;

use rusqlite::Row;
use salver_core::clock::Millis;
use salver_core::db::{Schema, rows};
use salver_core::{Result, files};

use super::Remarkable;
use super::library::Document;

pub const SCHEMA: Schema = Schema { owner: "remarkable", steps: &[include_str!("001.sql")] };

/// Change times are shown to the second.
const LEAST_STEP: Millis = 1000;

/// Of a page that has a file.
#[derive(Clone)]
pub struct PageState {
    stamp: String,
    pub digest: String,
    pub changed_at: Millis,
    pub has_handwriting: bool,
    pub has_text: bool,
    pub has_pictures: bool,
    pub highlights: u32,
    pub is_damaged: bool,
}

impl PageState {
    pub fn is_blank(&self) -> bool {
        !(self.has_handwriting || self.has_text || self.has_pictures || self.highlights > 0 || self.is_damaged)
    }

    fn from_row(row: &Row) -> rusqlite::Result<(String, Self)> {
        let state = Self {
            stamp: row.get("stamp")?,
            digest: row.get("digest")?,
            changed_at: row.get("changed_at")?,
            has_handwriting: row.get("has_handwriting")?,
            has_text: row.get("has_text")?,
            has_pictures: row.get("has_pictures")?,
            highlights: row.get("highlights")?,
            is_damaged: row.get("is_damaged")?,
        };
        Ok((row.get("page_id")?, state))
    }

    fn read(
        document: &Document,
        index: usize,
        (stamp, written_at): (String, Millis),
        before: Option<&Self>,
    ) -> Result<Self> {
        let (leaf, listed_at) = (document.leaf(index)?, document.pages[index].modified_at);
        let document_at = Some(document.summary.modified_at).filter(|at| *at > 0).unwrap_or(written_at);
        let (digest, changed_at) = match before {
            // A file that was caught half written is not a new version.
            Some(before) if before.digest == leaf.digest || leaf.is_cut_short => {
                (before.digest.clone(), before.changed_at)
            }
            Some(before) => {
                let later =
                    [listed_at.unwrap_or(0), written_at].into_iter().find(|at| *at >= before.changed_at + LEAST_STEP);
                (leaf.digest, later.unwrap_or(before.changed_at + LEAST_STEP))
            }
            None => (leaf.digest, listed_at.unwrap_or(written_at.min(document_at))),
        };
        Ok(Self {
            stamp,
            digest,
            changed_at,
            has_handwriting: leaf.has_handwriting,
            has_text: leaf.markdown.is_some(),
            has_pictures: !leaf.pictures.is_empty(),
            highlights: leaf.highlights.len() as u32,
            is_damaged: !leaf.warnings.is_empty(),
        })
    }
}

impl Remarkable {
    /// One for each of the document's pages. Only files that have changed are read.
    pub(super) async fn page_states(&self, document: &Arc<Document>) -> Result<Vec<Option<PageState>>> {
        let (id, document) = (document.summary.id.clone(), document.clone());
        let sql = "SELECT * FROM remarkable_pages WHERE document_id = ?";
        let key = id.clone();
        let known = self.services.db.read(move |db| rows(db, sql, [key], PageState::from_row)).await?;
        let (states, news) = files::blocking(move || {
            let (known, mut news) = (HashMap::<_, _>::from_iter(known), Vec::new());
            let states = document.pages.iter().enumerate().map(|(index, page)| {
                let Some(stamp) = document.stamp(index) else { return Ok(None) };
                let before = known.get(&page.id);
                if before.is_some_and(|before| before.stamp == stamp.0) {
                    return Ok(before.cloned());
                }
                let state = PageState::read(&document, index, stamp, before)?;
                news.push((page.id.clone(), state.clone()));
                Ok(Some(state))
            });
            Ok((states.collect::<Result<Vec<_>>>()?, news))
        })
        .await?;
        if !news.is_empty() {
            self.services.db.write(move |db| save(db, &id, news)).await?;
        }
        Ok(states)
    }
}

fn save(db: &rusqlite::Connection, document_id: &str, pages: Vec<(String, PageState)>) -> Result<()> {
    let mut insert = db.prepare_cached("REPLACE INTO remarkable_pages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    for (id, state) in pages {
        let PageState { stamp, digest, changed_at, has_handwriting, has_text, has_pictures, highlights, is_damaged } =
            state;
        insert.execute((
            document_id,
            id,
            stamp,
            digest,
            changed_at,
            has_handwriting,
            has_text,
            has_pictures,
            highlights,
            is_damaged,
        ))?;
    }
    Ok(())
}
