//! Looking at one page.

use salver_core::Result;
use salver_core::text::clip;
use salver_core::tool::{Call, Content, Output, Query, Traits};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{READS_DOCUMENTS, terse};
use crate::Remarkable;
use crate::picture::Framing;

const LONGEST_TEXT: usize = 30_000;

/// Shows you one reMarkable page as a picture, with its typed text and highlights. This is the only way to read
/// handwriting or see a drawing, and it shows a PDF's or book's page with the ink on it; printed text is only in the
/// picture. A long page comes in overlapping slices: when slices is over 1, call again for each further slice. It saves
/// no file: to put a page in a note or a mail, use Remarkable_exportPng.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetPage {
    /// From Remarkable_listDocuments, such as 3f0c1a52-7d1e-4b8a-9c55-2e6f8a1b9d40.
    document_id: String,
    /// As the tablet counts, from 1.
    page_number: i64,
    /// Which part of a long page, from 1 at the top. Leave it out at first.
    slice: Option<i64>,
}

impl Query<Remarkable> for GetPage {
    const NAME: &str = "Remarkable_getPage";
    const TITLE: &str = "Look at a page";
    const TRAITS: Traits = READS_DOCUMENTS;

    async fn run(self, server: &Remarkable, call: &Call) -> Result<Output> {
        let copy = server.freshness(call).await?;
        let document = server.document(&self.document_id).await?;
        let (index, slice) = (document.index_of(self.page_number)?, self.slice.unwrap_or(1));
        let look = move || {
            let leaf = document.leaf(index)?;
            let picture = document.draw(index, Framing::ForModel { slice })?;
            let about = terse(json!({
                "documentId": document.summary.id,
                "name": document.summary.name,
                "pageNumber": index + 1,
                "pageCount": document.pages.len(),
                "pageId": document.pages[index].id,
                "slice": slice,
                "slices": picture.slices,
                "handwriting": leaf.has_handwriting,
                "typedText": leaf.markdown.as_ref().map(|text| clip(text, LONGEST_TEXT)),
                "highlights": document.passages(index, &leaf),
                "warnings": picture.warnings,
                "copy": copy,
            }));
            Ok(Output::of(vec![Content::text(about.to_string()), Content::image(&picture.png, "image/png")]))
        };
        server.at_easel(look).await
    }
}
