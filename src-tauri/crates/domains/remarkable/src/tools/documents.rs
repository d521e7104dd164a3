//! Finding documents, and their pages.

use std::collections::BTreeSet;

use salver_core::clock::local_instant;
use salver_core::text::clip;
use salver_core::tool::{Call, Listing, Moment, Output, Query, Scalar, Traits};
use salver_core::{Error, Result, suggest};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{READS_DOCUMENTS, terse};
use crate::library::Kind;
use crate::{Catalogue, Remarkable, Summary};
use salver_core::fold::fold_text;

const DOCUMENTS_A_PAGE: usize = 20;
const PAGES_A_PAGE: usize = 100;
const MOST_NAMES: usize = 60;
const LONGEST_NAME: usize = 300;

/// Lists the notebooks, PDFs and EPUBs of the owner's reMarkable tablet, the latest changed first, 20 a page. Start here:
/// it gives the documentId that the other tools need, and names the folders and tags in use. It matches names, not what
/// is written inside, which no tool searches: narrow by date or folder, and look. For notes of a certain day, use
/// modifiedSince, then Remarkable_getDocument to see which pages changed. No tool changes or deletes anything on the
/// tablet.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListDocuments {
    /// Only this folder and those inside it, by name or path, such as Work/Meetings. Pass "Trash" for the trash,
    /// which is otherwise left out.
    folder: Option<Scalar>,
    /// Words that must all be in the document's name or folder, in any case, such as weekly meeting.
    query: Option<Scalar>,
    /// Only documents with this tag on them or on one of their pages, such as todo.
    tag: Option<Scalar>,
    /// Only documents changed or imported at or after this time, such as 2026-10-26 or 2026-10-26T09:00:00Z. A change
    /// that syncs late keeps the tablet's time, so to find what is new pass the latest time seen, not that of your last call.
    modified_since: Option<Moment>,
    /// Which 20 of the list, from 1.
    page: Option<i64>,
}

fn describe(document: &Summary) -> Value {
    terse(json!({
        "documentId": document.id,
        "name": clip(&document.name, LONGEST_NAME),
        "folder": clip(&document.folder, LONGEST_NAME),
        "type": document.kind,
        "pageCount": document.page_count,
        "modifiedAt": (document.modified_at > 0).then(|| local_instant(document.modified_at)),
        "importedAt": document.imported_at.map(local_instant),
        "tags": document.tags,
        "pageTags": document.page_tags,
        "favorite": document.is_favourite,
        "trashed": document.is_trashed,
        "problem": document.problem,
    }))
}

fn folded(typed: Option<Scalar>, trimmed: &[char]) -> Option<String> {
    typed.map(|Scalar(typed)| fold_text(typed.trim().trim_matches(trimmed))).filter(|typed| !typed.is_empty())
}

/// A wrong name must not pass for an empty folder.
fn in_folder(documents: Vec<Summary>, folder: Option<String>) -> Result<Vec<Summary>> {
    let (trashed, kept): (Vec<_>, Vec<_>) = documents.into_iter().partition(|document| document.is_trashed);
    let Some(folder) = folder else { return Ok(kept) };
    let paths: Vec<_> = kept.iter().map(|document| format!("/{}/", fold_text(&document.folder))).collect();
    let inner = format!("/{folder}/");
    // A path from the top level wins over a folder of the same name further in.
    let is_from_top = paths.iter().any(|path| path.starts_with(&inner));
    let matches = |path: &String| if is_from_top { path.starts_with(&inner) } else { path.contains(&inner) };
    let mut found: Vec<_> =
        kept.iter().zip(&paths).filter(|(_, path)| matches(path)).map(|(found, _)| found.clone()).collect();
    if folder == "trash" {
        found.extend(trashed);
    } else if found.is_empty() {
        let folders: BTreeSet<_> = kept.iter().map(|document| document.folder.as_str()).collect();
        let hint = suggest::hint(&folder, folders);
        return Err(Error::not_found(format!("No documents are in a folder named {}.{hint}", clip(&folder, 80))));
    }
    Ok(found)
}

impl Query<Remarkable> for ListDocuments {
    const NAME: &str = "Remarkable_listDocuments";
    const TITLE: &str = "List reMarkable documents";
    const TRAITS: Traits = READS_DOCUMENTS;

    async fn run(self, server: &Remarkable, call: &Call) -> Result<Output> {
        let since = self.modified_since.map(|since| since.millis()).transpose()?;
        let (query, tag) = (folded(self.query, &[]).unwrap_or_default(), folded(self.tag, &['#']));
        let copy = server.freshness(call).await?;
        let Catalogue { documents, problems } = server.catalogue().await?;
        let kept = || documents.iter().filter(|document| !document.is_trashed);
        let names = |all: BTreeSet<&String>| -> Vec<String> {
            all.into_iter()
                .filter(|name| !name.is_empty())
                .take(MOST_NAMES)
                .map(|name| clip(name, LONGEST_NAME))
                .collect()
        };
        let folders = names(kept().map(|document| &document.folder).collect());
        let tags = names(kept().flat_map(|document| document.tags.iter().chain(&document.page_tags)).collect());

        let mut found = in_folder(documents, folded(self.folder, &['/']))?;
        found.retain(|document| {
            let place = fold_text(&format!("{}/{}", document.folder, document.name));
            let has_tag = |tag: &String| {
                document.tags.iter().chain(&document.page_tags).any(|own| fold_text(own.trim_matches('#')) == *tag)
            };
            query.split_whitespace().all(|word| place.contains(word))
                && tag.as_ref().is_none_or(has_tag)
                && since.is_none_or(|since| document.arrived_at() >= since)
        });
        let listing = Listing::of(found, self.page, DOCUMENTS_A_PAGE).map(|document| describe(&document));
        let is_first = listing.page == 1;
        let is_empty = listing.items.is_empty() && (!is_first || folders.is_empty() && tags.is_empty());
        let mut answer = serde_json::to_value(listing)?;
        if is_first {
            (answer["folders"], answer["tags"]) = (folders.into(), tags.into());
        }
        if let Some(first) = problems.first() {
            answer["warning"] = format!("Entries left out: {}. {first}", problems.len()).into();
        }
        answer["copy"] = serde_json::to_value(copy)?;
        Ok(Output::json(&answer)?.empty_if(is_empty))
    }
}

/// Lists one reMarkable document's pages, 100 at a time: each page's number, its pageId (which stays when pages move),
/// when it last changed, its tags, and whether it holds handwriting, typed text or highlights. Use it to find which
/// pages to look at, such as those written on a certain day. It returns none of their content: for that use
/// Remarkable_getPage or Remarkable_extractAnnotations. Changes nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetDocument {
    /// From Remarkable_listDocuments, such as 3f0c1a52-7d1e-4b8a-9c55-2e6f8a1b9d40.
    document_id: String,
    /// Only pages last written on at or after this time, such as 2026-10-26. Use 1970-01-01 for all that the owner has
    /// marked, without a PDF's unmarked ones.
    changed_since: Option<Moment>,
    /// Which 100 of the list, from 1. It is not a page's number.
    page: Option<i64>,
}

impl Query<Remarkable> for GetDocument {
    const NAME: &str = "Remarkable_getDocument";
    const TITLE: &str = "List a document's pages";
    const TRAITS: Traits = READS_DOCUMENTS;

    async fn run(self, server: &Remarkable, call: &Call) -> Result<Output> {
        let since = self.changed_since.map(|since| since.millis()).transpose()?;
        let copy = server.freshness(call).await?;
        let document = server.document(&self.document_id).await?;
        let states =
            server.page_states(&document).await?.into_iter().map(|state| state.filter(|state| !state.is_blank()));
        let pages = (1..).zip(&document.pages).zip(states);
        let wanted = pages.filter(|(_, state)| {
            since.is_none_or(|since| state.as_ref().is_some_and(|state| state.changed_at >= since))
        });
        let listing = Listing::of(wanted.collect(), self.page, PAGES_A_PAGE).map(|((number, page), state)| {
            let state = state.as_ref();
            terse(json!({
                "pageNumber": number,
                "pageId": page.id,
                "changedAt": state.map(|state| local_instant(state.changed_at)),
                "changedEpoch": state.map(|state| state.changed_at),
                "handwriting": state.map(|state| state.has_handwriting),
                "typedText": state.map(|state| state.has_text),
                "pictures": state.map(|state| state.has_pictures),
                "highlights": state.map(|state| state.highlights).filter(|count| *count > 0),
                "damaged": state.map(|state| state.is_damaged),
                "blank": state.is_none() && page.pdf_page.is_none(),
                "inserted": document.summary.kind != Kind::Notebook && page.pdf_page.is_none(),
                "pdfPage": page.pdf_page.map(|index| index + 1).filter(|own| *own != number),
                "tags": page.tags,
            }))
        });
        let mut answer = describe(&document.summary);
        (answer["page"], answer["size"], answer["total"]) =
            (listing.page.into(), listing.size.into(), listing.total.into());
        (answer["pages"], answer["copy"]) = (listing.items.into(), serde_json::to_value(copy)?);
        Output::json(&answer)
    }
}
