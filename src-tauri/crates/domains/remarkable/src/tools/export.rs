//! Saving pages as PNG files.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::{StreamExt, stream};
use salver_core::exports::{Export, Exports};
use salver_core::text::clip;
use salver_core::tool::{Action, Applied, Call, Output, Plan, Preview, Settled, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::terse;
use crate::gallery::ExportedPage;
use crate::library::Document;
use crate::picture::{Framing, Picture};
use crate::{Remarkable, Words, cores};

const MOST_LISTED: usize = 100;
/// In characters, of which a file name can hold this many in any script.
const LONGEST_NAME: usize = 36;

/// Saves reMarkable pages as full-size PNG files in Salver's Gallery, and returns each one's exportId and path, not the
/// picture. Pass an exportId to Obsidian_attachExport or Email_sendMessage. A page that has not changed since it was
/// last exported is skipped and returns its earlier exportId, so repeating a call makes no duplicates. The tablet is not
/// changed. To read a page yourself, use Remarkable_getPage.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExportPng {
    /// From Remarkable_listDocuments, such as 3f0c1a52-7d1e-4b8a-9c55-2e6f8a1b9d40.
    document_id: String,
    /// As the tablet counts, from 1, such as [1, 4]. Leave it out for every page, a PDF's unmarked ones too.
    /// Remarkable_getDocument tells which are marked.
    page_numbers: Option<Vec<i64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    document_id: String,
    /// Not numbers, since pages can move while a request waits.
    page_ids: BTreeSet<String>,
}

struct Outcome {
    index: usize,
    export: Export,
    age: Age,
    warnings: Vec<String>,
}

#[derive(PartialEq)]
enum Age {
    New,
    Unchanged,
    /// The page has changed, but cannot be drawn whole now.
    Outdated,
}

impl Action<Remarkable> for ExportPng {
    const NAME: &str = "Remarkable_exportPng";
    const TITLE: &str = "Export pages as PNG";
    const TRAITS: Traits = Traits { idempotent: true, ..Traits::EXPORT };
    type Change = Selection;

    async fn plan(self, server: &Remarkable, call: &Call) -> Result<Plan<Selection>> {
        server.freshness(call).await?;
        let document = server.document(&self.document_id).await?;
        let numbers = self.page_numbers.unwrap_or_else(|| (1..=document.pages.len().max(1) as i64).collect());
        let indexes = numbers.into_iter().map(|number| document.index_of(number)).collect::<Result<BTreeSet<_>>>()?;
        let pages = match indexes.len() {
            0 => return Err(Error::invalid("pageNumbers is empty. Name some pages, or leave it out for all.")),
            count if count == document.pages.len() => format!("All {count}"),
            _ => clip(&indexes.iter().map(|index| (index + 1).to_string()).collect::<Vec<_>>().join(", "), 200),
        };
        let (id, name) = (&document.summary.id, &document.summary.name);
        let page_ids = indexes.iter().map(|index| document.pages[*index].id.clone()).collect();
        let plan = Plan::new(
            Selection { document_id: id.clone(), page_ids },
            Preview::new(Self::TITLE, name).text("Pages", pages),
        );
        Ok(plan.target(format!("remarkable-exports:{id}"), format!("the exports of {name}"), None))
    }

    async fn apply(
        Selection { document_id, page_ids }: Selection,
        server: &Remarkable,
        call: &Call,
    ) -> Result<Applied> {
        let document = server.document(&document_id).await?;
        server.relabel(&document).await?;
        let earlier = server.exports_by_page(document_id).await?;
        let indexes: Vec<_> =
            (0..document.pages.len()).filter(|index| page_ids.contains(&document.pages[*index].id)).collect();
        let (total, mut outcomes) = (indexes.len(), Vec::new());
        // Twice the cores, so that none is idle while a file is synced to disk.
        let mut work =
            stream::iter(indexes).map(|index| export(server, call, &document, index, &earlier)).buffered(2 * cores());
        while let Some(outcome) = work.next().await {
            outcomes.push(outcome?);
            call.progress.report(outcomes.len() as f64, Some(total as f64), "Exporting pages");
        }

        let made: Vec<_> =
            outcomes.iter().filter(|outcome| outcome.age == Age::New).map(|outcome| outcome.export.clone()).collect();
        let listed = outcomes.iter().take(MOST_LISTED).map(|Outcome { index, export, age, warnings }| {
            terse(json!({
                "pageNumber": index + 1,
                "exportId": export.id,
                "path": export.path,
                "unchanged": *age == Age::Unchanged,
            "outdated": *age == Age::Outdated,
                "warnings": warnings,
            }))
        });
        let outdated = outcomes.iter().filter(|outcome| outcome.age == Age::Outdated).count();
        let more =
            format!("Only the first {MOST_LISTED} are listed. Call again with pageNumbers for the ids of others.");
        let answer = terse(json!({
            "documentId": document.summary.id,
            "exported": made.len(),
            "skipped": total - made.len(),
            "outdated": (outdated > 0).then_some(outdated),
            "pages": listed.collect::<Vec<_>>(),
            "note": (total > MOST_LISTED).then_some(more),
            "copy": server.freshness_now().await?,
        }));
        Exports::undoable(&made, Output::json(&answer)?).await
    }

    async fn settle(selection: Selection, server: &Remarkable, call: &Call) -> Result<Settled> {
        let made = server.services.exports.made_by(&call.id).await?;
        if made.is_empty() {
            return Ok(Settled::NotApplied);
        }
        let note = "This was cut short. Call it again for the rest: what is done is skipped.";
        let answer = json!({"documentId": selection.document_id, "exported": made.len(), "note": note});
        Exports::undoable(&made, Output::json(&answer)?).await.map(Settled::Applied)
    }
}

async fn export(
    server: &Remarkable,
    call: &Call,
    document: &Arc<Document>,
    index: usize,
    earlier: &HashMap<String, ExportedPage>,
) -> Result<Outcome> {
    let earlier = match earlier.get(&document.pages[index].id) {
        Some(page) => server.services.exports.find(&page.export_id).await?.map(|export| (export, page.look.clone())),
        None => None,
    };
    let own = document.clone();
    let draw = move || {
        let leaf = own.leaf(index)?;
        let look = own.look(index, &leaf);
        let earlier = earlier.filter(|(export, _)| export.path.exists());
        if let Some((export, before)) = earlier.clone() {
            if before == look {
                return Ok(Drawn::Unchanged(export));
            }
            // The last good picture is worth more than a blank one.
            let pdf_problem = own.pdf_problem(index);
            if leaf.unreadable.is_some() || leaf.is_cut_short || pdf_problem.is_some() {
                return Ok(Drawn::Outdated(export, leaf.warnings.into_iter().chain(pdf_problem).collect()));
            }
        }
        let picture = own.draw(index, Framing::Whole { width: None })?;
        // A picture that was cut off never counts as current, so the next export tries again.
        let look = if picture.was_cut_off { format!("{look} cut off") } else { look };
        if let Some((export, _)) = earlier.filter(|(_, before)| *before == look) {
            return Ok(Drawn::Outdated(export, picture.warnings));
        }
        let words = own.words(index, &leaf, picture.warnings.clone());
        Ok(Drawn::Anew(picture, look, words))
    };
    match server.at_easel(draw).await? {
        Drawn::Unchanged(export) => {
            let warnings = server.exported_words(export.id.clone()).await?.warnings;
            Ok(Outcome { index, export, age: Age::Unchanged, warnings })
        }
        Drawn::Outdated(export, warnings) => Ok(Outcome { index, export, age: Age::Outdated, warnings }),
        Drawn::Anew(picture, look, words) => {
            let name = file_name(&document.summary.name, index + 1);
            let export = server.services.exports.create(call, &name, "image/png", picture.png).await?;
            server.hang(&export, document, index, look, &words).await?;
            Ok(Outcome { index, export, age: Age::New, warnings: picture.warnings })
        }
    }
}

enum Drawn {
    Unchanged(Export),
    /// With what cannot be read of the page now.
    Outdated(Export, Vec<String>),
    /// With its look.
    Anew(Picture, String, Words),
}

/// Only letters and digits of the name are kept, so it is a file on every system, and a link in Obsidian.
fn file_name(document_name: &str, page_number: usize) -> String {
    let is_kept = |c: char| c.is_alphanumeric() || is_combining_mark(c) || c == '-';
    let plain: String = document_name.nfc().map(|c| if is_kept(c) { c } else { ' ' }).collect();
    let words: String = plain.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_NAME).collect();
    format!("{} page {page_number}.png", words.trim_matches([' ', '-'])).trim_start().to_owned()
}
