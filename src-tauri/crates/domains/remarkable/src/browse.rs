//! The library as the owner browses it in the window. Looking changes nothing, so it makes no calls.

use salver_core::clock::Millis;
use salver_core::{Result, files};
use serde::Serialize;
use ts_rs::TS;

use super::picture::Framing;
use super::{Remarkable, Summary, Words};

#[derive(Serialize, TS)]
#[ts(rename = "TabletCatalogue")]
pub struct Catalogue {
    /// The latest changed first.
    pub documents: Vec<Summary>,
    /// Entries that cannot be read.
    pub problems: Vec<String>,
}

#[derive(Serialize, TS)]
#[ts(rename = "DocumentContents")]
pub struct Contents {
    document: Summary,
    pages: Vec<ListedPage>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct ListedPage {
    id: String,
    /// A page with nothing of the owner's on it has none.
    changed_at: Option<Millis>,
    /// Whether its latest export shows what is written on it now. A page that was never exported has none.
    is_export_current: Option<bool>,
}

impl Remarkable {
    pub async fn catalogue(&self) -> Result<Catalogue> {
        let library = self.library()?;
        let (documents, problems) = files::blocking(move || library.list()).await?;
        Ok(Catalogue { documents, problems })
    }

    pub async fn contents(&self, id: &str) -> Result<Contents> {
        let document = self.document(id).await?;
        let exports = self.exports_by_page(document.summary.id.clone()).await?;
        let pages = document.pages.iter().zip(self.page_states(&document).await?).map(|(page, state)| ListedPage {
            id: page.id.clone(),
            is_export_current: exports
                .get(&page.id)
                .map(|export| export.look.split(' ').next() == Some(state.as_ref().map_or("", |state| &state.digest))),
            changed_at: state.filter(|state| !state.is_blank()).map(|state| state.changed_at),
        });
        Ok(Contents { pages: pages.collect(), document: document.summary.clone() })
    }

    pub async fn picture(&self, id: &str, number: i64, is_thumbnail: bool) -> Result<Vec<u8>> {
        let document = self.document(id).await?;
        let index = document.index_of(number)?;
        let framing = if is_thumbnail { Framing::Thumbnail } else { Framing::Whole { width: None } };
        self.at_easel(move || Ok(document.draw(index, framing)?.png)).await
    }

    pub async fn words(&self, id: &str, number: i64) -> Result<Words> {
        let document = self.document(id).await?;
        let index = document.index_of(number)?;
        files::blocking(move || {
            let leaf = document.leaf(index)?;
            Ok(document.words(index, &leaf, leaf.warnings.iter().cloned().chain(document.pdf_problem(index)).collect()))
        })
        .await
    }
}
