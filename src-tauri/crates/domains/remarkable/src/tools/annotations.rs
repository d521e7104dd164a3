//! A document's highlights and typed text.

use salver_core::text::clip;
use salver_core::tool::{Call, Output, Query, Traits};
use salver_core::{Result, files};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::READS_DOCUMENTS;
use crate::Remarkable;
use crate::library::Document;

/// An answer ends with the page that takes it over this many characters.
const ROOM: usize = 40_000;
/// What JSON adds to each highlight.
const OVERHEAD: usize = 50;

/// Gets what the owner highlighted or typed in one reMarkable document: highlighted passages in reading order, each with its
/// page and color, and typed text as Markdown. Handwriting is not turned into text: handwritingPages lists the pages to
/// look at with Remarkable_getPage. A PDF's unmarked text is not returned. When the answer has nextPageNumber, call
/// again from there for the rest. Changes nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExtractAnnotations {
    /// From Remarkable_listDocuments, such as 3f0c1a52-7d1e-4b8a-9c55-2e6f8a1b9d40.
    document_id: String,
    /// The page to start at, such as an earlier answer's nextPageNumber. By default 1.
    from_page_number: Option<i64>,
}

impl Query<Remarkable> for ExtractAnnotations {
    const NAME: &str = "Remarkable_extractAnnotations";
    const TITLE: &str = "Get highlights and typed text";
    const TRAITS: Traits = READS_DOCUMENTS;

    async fn run(self, server: &Remarkable, call: &Call) -> Result<Output> {
        let copy = server.freshness(call).await?;
        let document = server.document(&self.document_id).await?;
        let first = self.from_page_number.map(|number| document.index_of(number)).transpose()?.unwrap_or(0);
        let mut answer = files::blocking(move || extract(&document, first)).await?;
        answer["copy"] = serde_json::to_value(copy)?;
        Output::json(&answer)
    }
}

fn extract(document: &Document, first: usize) -> Result<Value> {
    let (mut highlights, mut typed, mut handwritten, mut warnings) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut index, mut used) = (first, 0);
    while index < document.pages.len() && used < ROOM {
        let (page, number) = (document.leaf(index)?, index + 1);
        for passage in document.passages(index, &page) {
            used += passage.text.chars().count() + OVERHEAD;
            highlights.push(json!({"pageNumber": number, "text": passage.text, "color": passage.color}));
        }
        if let Some(markdown) = &page.markdown {
            used += markdown.chars().count();
            typed.push(json!({"pageNumber": number, "markdown": clip(markdown, 2 * ROOM)}));
        }
        handwritten.extend(page.has_handwriting.then_some(number));
        used += page.warnings.iter().map(String::len).sum::<usize>();
        warnings.extend(page.warnings.iter().map(|warning| format!("Page {number}: {warning}")));
        index += 1;
    }
    if !highlights.is_empty() {
        let problem = (first..index).find_map(|index| document.pdf_problem(index));
        warnings
            .extend(problem.map(|problem| format!("{problem} Highlights may lack the spaces at their line breaks.")));
    }
    let mut answer = json!({
        "documentId": document.summary.id,
        "name": document.summary.name,
        "pageCount": document.pages.len(),
        "highlights": highlights,
        "typedText": typed,
        "handwritingPages": handwritten,
    });
    if index < document.pages.len() {
        answer["nextPageNumber"] = (index + 1).into();
    }
    if !warnings.is_empty() {
        answer["warnings"] = warnings.into();
    }
    Ok(answer)
}
