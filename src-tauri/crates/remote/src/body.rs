//! A response's body, as a model gets it.

use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Response, Url};
use salver_core::files::blocking;
use salver_core::secrets::Redactor;
use salver_core::tool::{Call, Content, Output};
use salver_core::{Code, Error, Result, Services};
use salver_documents::document::{Document, Picture, ReadDocument, is_readable};
use salver_documents::html::{Page, ReadPage};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::captures::{Captures, Place};

const HTML_TIME: Duration = Duration::from_secs(10);
/// Once decompressed.
const LARGEST: usize = 20 << 20;
const TOO_LARGE: &str = "The page is too large, so this is only its start.";
const NEEDS_BROWSER: &str =
    "The page needs a browser: it has next to no text without its scripts, which Salver does not run.";

pub async fn read(response: &mut Response, broke: impl Fn(reqwest::Error) -> Error) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(&broke)? {
        if body.len() + chunk.len() > LARGEST {
            return Err(Error::new(Code::TooLarge, format!("The body is larger than {} MiB.", LARGEST >> 20)));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The default for a body that is too large, broken off or of another shape.
pub async fn json_or_default<T: DeserializeOwned + Default>(mut response: Response) -> T {
    let body = read(&mut response, Error::internal).await.unwrap_or_default();
    serde_json::from_slice(&body).unwrap_or_default()
}

/// Text is cut, and can be read on. Anything else becomes an export, and a document or a picture is read too.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    export_id: Option<String>,
    #[serde(flatten)]
    place: Option<Place>,
    /// Raw, so that 399.00 and long ids stay as they were sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Box<RawValue>>,
    #[serde(skip)]
    picture: Option<Content>,
}

impl Shown {
    pub async fn of(
        services: &Services,
        call: &Call,
        (url, headers, body): (&Url, &HeaderMap, Vec<u8>),
        redactor: &Redactor,
    ) -> Result<Self> {
        let content_type =
            headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default().to_lowercase();
        let media_type = content_type.split(';').next().unwrap_or_default().trim();
        if is_text(media_type, &body) {
            let (text, note) = readable(&body, &content_type).await?;
            let (part, place) = Captures::of(services, call).keep(redactor.text(&text)).await?;
            let is_whole_json = media_type.ends_with("json") && place.next_offset.is_none();
            let json = is_whole_json.then(|| RawValue::from_string(part.clone()).ok()).flatten();
            let body = Some(json.map_or_else(|| serde_json::value::to_raw_value(&part), Ok)?);
            return Ok(Self { note, export_id: None, place: Some(place), body, picture: None });
        }
        let last = url.path_segments().and_then(|mut names| names.next_back()).unwrap_or_default();
        let mut name = percent_encoding::percent_decode_str(last).decode_utf8_lossy().into_owned();
        if !name.contains('.')
            && let Some([extension, ..]) = mime_guess::get_mime_extensions_str(media_type)
        {
            name = format!("{}.{extension}", if name.is_empty() { "download" } else { &name });
        }
        let saved = format!("Its {} bytes are saved as the export {name}.", body.len());
        let mut shown = Self { note: Some(format!("The body is not text. {saved}")), ..Self::default() };
        if is_readable(&name, media_type, &body) {
            let job = ReadDocument { name: name.clone(), bytes: body.clone() };
            // An API's change has been made by now, so a reader that fails must not fail the call.
            let read = blocking(move || Ok(salver_documents::run(job)?)).await;
            shown.note = Some(match read {
                Ok(Ok(Document { picture: Some(Picture { media_type, bytes, .. }), .. })) => {
                    shown.picture = Some(Content::image(&bytes, &media_type));
                    format!("The body is a picture. {saved}")
                }
                Ok(Ok(document)) => {
                    let (part, place) = Captures::of(services, call).keep(redactor.text(&document.text())).await?;
                    (shown.body, shown.place) = (Some(serde_json::value::to_raw_value(&part)?), Some(place));
                    format!("This is the text of a document. {saved}")
                }
                Ok(Err(refusal)) => format!("The body cannot be read: {refusal}. {saved}"),
                Err(error) => format!("The body was not read: {} {saved}", error.message),
            });
        }
        let media_type = if media_type.is_empty() { "application/octet-stream" } else { media_type };
        shown.export_id = Some(services.exports.create(call, &name, media_type, body).await?.id);
        Ok(shown)
    }

    /// `answer` as JSON, and then the picture if the body is one.
    pub fn output(&self, answer: &impl Serialize) -> Result<Output> {
        let mut output = Output::json(answer)?;
        output.content.extend(self.picture.clone());
        Ok(output)
    }
}

fn is_text(media_type: &str, body: &[u8]) -> bool {
    let endings = ["json", "xml", "javascript", "yaml", "toml", "x-www-form-urlencoded"];
    let is_named = media_type.starts_with("text/") || endings.iter().any(|ending| media_type.ends_with(ending));
    !body.starts_with(b"%PDF-")
        && (body.is_empty() || is_named || media_type.is_empty() && str::from_utf8(body).is_ok())
}

/// With a note when it is not all that was asked for. `content_type` is in lower case.
async fn readable(body: &[u8], content_type: &str) -> Result<(String, Option<String>)> {
    let label = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    let charset = label.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
    let lost = |charset: &str| format!("The body is not all valid {charset}, so some characters are lost.");
    let as_it_is = || charset.unwrap_or(UTF_8).decode(body);
    if !content_type.starts_with("text/html") && !content_type.starts_with("application/xhtml") {
        let (text, charset, has_errors) = as_it_is();
        return Ok((text.into_owned(), has_errors.then(|| lost(charset.name()))));
    }
    let job = ReadPage::new(body, charset, HTML_TIME);
    Ok(match blocking(move || Ok(salver_documents::run(job)?)).await? {
        Ok(Page { text, is_cut, is_shell, invalid_in }) => {
            let lack = if is_cut { Some(TOO_LARGE) } else { is_shell.then_some(NEEDS_BROWSER) };
            let notes = lack.map(str::to_owned).into_iter().chain(invalid_in.as_deref().map(lost));
            (text, notes.reduce(|first, second| format!("{first} {second}")))
        }
        Err(refusal) => {
            let note = format!("The page cannot be turned into text: {refusal}. This is its HTML.");
            (as_it_is().0.into_owned(), Some(note))
        }
    })
}
