//! Reading a PDF, an Office file or a picture in the vault.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use salver_core::tool::{Content, Output};
use salver_core::{Code, Error, Result};
use salver_documents::document::{Document, Picture, ReadDocument};
use serde_json::json;

use super::read::ReadTextFile;
use crate::obsidian::files::{VaultPath, version};
use crate::obsidian::note::lines;
use crate::obsidian::note::sections::Section;
use crate::obsidian::{Visit, names};

const MOST_LISTED: usize = 20;
const MOST_KEPT_BYTES: usize = 16 << 20;

/// The last document that was left half read, by its version, so that reading on does not parse it again for each part.
static HALF_READ: Mutex<Option<(String, Arc<Document>)>> = Mutex::new(None);

impl ReadTextFile {
    pub(super) fn read_document(&self, Visit { view, .. }: &Visit, path: &VaultPath) -> Result<Output> {
        let bytes = view.read(path)?.ok_or_else(|| names::missing(view, path))?;
        let version = version(&bytes);
        let kept = HALF_READ.lock().take_if(|(kept, _)| *kept == version);
        let document = match kept {
            Some((_, document)) => document,
            None => Arc::new(parse(path, bytes.to_vec())?),
        };
        // Such files are mostly other people's, and nothing tells which are not.
        view.quotes.outside();
        let mut answer = json!({"vaultSubPath": path, "version": version});
        if let Some(Picture { media_type, bytes, width, height }) = &document.picture {
            (answer["width"], answer["height"]) = ((*width).into(), (*height).into());
            return Ok(Output::of(vec![Content::text(answer.to_string()), Content::image(bytes, media_type)]));
        }

        let (text, places) = document.text_and_places();
        let within = match self.heading() {
            Some(heading) => section(&document, &text, &places, heading)?,
            None => 0..text.len(),
        };
        let part = self.part(path, &text, &within)?;
        if part != (0..text.len()) {
            answer["startLine"] = lines::number(&text, part.start).into();
            // A part may begin in the middle of a page, far below its label.
            if let Some((first, _)) = document.parts.iter().zip(&places).find(|(_, it)| it.contains(&part.start)) {
                answer["startsIn"] = first.label.as_str().into();
            }
        }
        answer["totalLines"] = text.lines().count().into();
        if part.end < within.end {
            answer["nextStartLine"] = lines::number(&text, part.end).into();
        }
        let (shown, rest_of_line) = self.shown_of(&text, &part);
        let notes: Vec<_> = document.note.as_deref().into_iter().chain(rest_of_line.as_deref()).collect();
        if !notes.is_empty() {
            answer["note"] = notes.join(" ").into();
        }
        answer["content"] = text[shown.clone()].into();
        if shown.end < text.len() && text.len() <= MOST_KEPT_BYTES {
            *HALF_READ.lock() = Some((version, document));
        }
        Output::json(&answer)
    }
}

fn parse(path: &VaultPath, bytes: Vec<u8>) -> Result<Document> {
    salver_documents::run(ReadDocument { name: path.name().to_owned(), bytes })?.map_err(|refusal| {
        let code = if refusal.is_past_limits() { Code::TooLarge } else { Code::Conflict };
        Error::new(code, format!("{path} cannot be read: {refusal}.")).advise("Obsidian_exportFile gives the file.")
    })
}

/// A page, slide or sheet by its label, or else what is under a heading, up to the end of its part.
fn section(document: &Document, text: &str, places: &[Range<usize>], heading: &str) -> Result<Range<usize>> {
    if let Some((_, place)) = document.parts.iter().zip(places).find(|(part, _)| part.is_called(heading)) {
        return Ok(place.clone());
    }
    let with_labels = |error: Error| {
        let labels: Vec<_> = document.parts.iter().take(MOST_LISTED).map(|it| format!("\"{}\"", it.label)).collect();
        let more = if document.parts.len() > MOST_LISTED { ", and more" } else { "" };
        Error::new(error.code, format!("{} Its parts are {}{more}.", error.message, labels.join(", ")))
    };
    let Section { heading, body, .. } = Section::find(text, heading).map_err(with_labels)?;
    let end = places.iter().find(|place| place.contains(&heading.lines.start)).map_or(body.end, |place| place.end);
    Ok(body.start..body.end.min(end).max(body.start))
}
