//! The one reader of documents and pictures, for the vault, mail and the web.

mod drawing;
pub(crate) mod layout;
mod numbering;
mod open_document;
mod package;
mod picture;
mod slides;
#[cfg(test)]
mod tests;
mod word;

use std::io::Cursor;
use std::ops::Range;

use cfb::CompoundFile;
use serde::{Deserialize, Serialize};

use self::package::Package;
pub use self::picture::Picture;
use crate::{Job, Limits, pdf, workbook};

/// With the old formats, so that their refusal can say what to do.
const DOCUMENTS: [&str; 17] = [
    "pdf", "docx", "docm", "dotx", "odt", "doc", "xlsx", "xlsm", "xltx", "xlsb", "xls", "ods", "pptx", "pptm", "ppsx",
    "odp", "ppt",
];
/// Likewise with those that no decoder here reads.
const PICTURES: [&str; 11] = ["png", "jpg", "jpeg", "gif", "webp", "bmp", "heic", "heif", "avif", "tif", "tiff"];
const OFFICE_TYPES: [&str; 5] =
    ["msword", "vnd.ms-excel", "vnd.ms-powerpoint", "vnd.openxmlformats-officedocument.", "vnd.oasis.opendocument."];

pub(crate) const DAMAGED: &str = "it is damaged";
pub(crate) const LOCKED: &str = "it is protected by a password";
const NO_TEXT: &str = "[It has no text. It is blank, or holds only pictures, as a scan does.]";

/// Whether a file of this name is a document with text. A picture is not.
pub fn is_document(name: &str) -> bool {
    DOCUMENTS.contains(&extension(name).as_str())
}

pub fn is_picture(name: &str) -> bool {
    PICTURES.contains(&extension(name).as_str())
}

/// Whether a file that came with a name and a media type, either of which may be wrong, is for [`ReadDocument`].
pub fn is_readable(name: &str, media_type: &str, bytes: &[u8]) -> bool {
    let is_of_type = match media_type.split_once('/') {
        Some(("image", kind)) => PICTURES.contains(&kind),
        Some((_, kind)) => kind.ends_with("pdf") || OFFICE_TYPES.iter().any(|start| kind.starts_with(start)),
        None => false,
    };
    // Windows gives CSV files Excel's type.
    let is_of_type = is_of_type && extension(name) != "csv";
    is_of_type || is_document(name) || is_picture(name) || bytes.starts_with(b"%PDF-")
}

fn extension(name: &str) -> String {
    name.rsplit_once('.').map_or_else(String::new, |(_, extension)| extension.to_lowercase())
}

/// The bytes decide how the file is read. The name only words a refusal, which never quotes the file.
#[derive(Serialize, Deserialize)]
pub struct ReadDocument {
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Document {
    /// A picture has none.
    pub parts: Vec<Part>,
    /// Sentences that say what was left out.
    pub note: Option<String>,
    pub picture: Option<Picture>,
}

/// A page, a slide, a sheet, or a text with its footnotes, comments and headers as further parts.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// Such as "Page 2 of 9", "Slide 1 of 4", "Sheet: Prices" or "Footnotes".
    pub label: String,
    /// Only the file's own words, so it is empty for a scanned page.
    pub text: String,
}

impl Part {
    pub(crate) fn new(label: impl Into<String>, text: &str) -> Self {
        Self { label: label.into(), text: text.trim_end().trim_start_matches('\n').to_owned() }
    }

    /// Whether a caller means this part by "page 2", "Prices" or the whole label.
    pub fn is_called(&self, name: &str) -> bool {
        let (label, name) = (self.label.to_lowercase(), name.trim().trim_matches(['[', ']']).to_lowercase());
        let short = label.strip_prefix("sheet: ").or_else(|| Some(label.split_once(" of ")?.0));
        label == name || short == Some(&name)
    }
}

impl Document {
    pub(crate) fn of(parts: Vec<Part>) -> Self {
        Self { parts, ..Self::default() }
    }

    /// As a model gets it: each part under its label, and then the note.
    pub fn text(&self) -> String {
        self.text_and_places().0
    }

    /// With where each part is in the text, label included.
    pub fn text_and_places(&self) -> (String, Vec<Range<usize>>) {
        let (mut all, mut places) = (String::new(), Vec::new());
        for Part { label, text } in &self.parts {
            let start = all.len();
            all += &format!("[{label}]\n{}\n\n", if text.is_empty() { NO_TEXT } else { text });
            places.push(start..all.len());
        }
        all.extend(self.note.iter().map(|note| format!("[{note}]")));
        all.truncate(all.trim_end().len());
        if let Some(last) = places.last_mut() {
            last.end = last.end.min(all.len());
        }
        (all, places)
    }
}

enum Container {
    Zip,
    /// What Office wrote before 2007, and still wraps encrypted files in.
    Compound,
    Picture(image::ImageFormat),
    Pdf,
    Unknown,
}

impl Container {
    fn of(bytes: &[u8]) -> Self {
        if bytes.starts_with(b"PK\x03\x04") {
            Self::Zip
        } else if bytes.starts_with(workbook::XLS_START) {
            Self::Compound
        } else if let Ok(format) = image::guess_format(bytes) {
            Self::Picture(format)
        } else if bytes.windows(5).take(1024).any(|start| start == b"%PDF-") {
            Self::Pdf
        } else {
            Self::Unknown
        }
    }
}

impl Job for ReadDocument {
    type Answer = Document;

    fn limits(&self) -> Limits {
        match Container::of(&self.bytes) {
            Container::Zip => Limits::seconds(60),
            Container::Compound => Limits { memory_mib: workbook::XLS_MEMORY_MIB, ..Limits::seconds(60) },
            Container::Picture(_) => Limits::seconds(30),
            Container::Pdf | Container::Unknown => Limits { memory_mib: 512, ..Limits::seconds(30) },
        }
    }

    fn work(self) -> Result<Document, String> {
        let Self { name, bytes } = self;
        Ok(match Container::of(&bytes) {
            Container::Zip => read_zip(&name, bytes)?,
            Container::Compound => read_compound(&name, bytes)?,
            Container::Picture(format) => {
                Document { picture: Some(picture::read(bytes, format)?), ..Document::default() }
            }
            Container::Pdf => pdf::read(bytes)?,
            Container::Unknown if bytes.is_empty() => return Err("it is empty".into()),
            Container::Unknown if bytes.starts_with(b"{\\rtf") => return Err("it is RTF. Save it as .docx".into()),
            Container::Unknown if bytes.get(4..8) == Some(b"ftyp") && is_picture(&name) => {
                return Err(picture::OTHER_FORMAT.into());
            }
            Container::Unknown => match (extension(&name).as_str(), str::from_utf8(&bytes)) {
                // Banks and shops export plain text under these names, since Office opens it.
                ("xls" | "doc", Ok(text)) => Document::of(vec![Part::new("Text", text.trim_start_matches('\u{feff}'))]),
                _ => return Err(not_as_named(&name).into()),
            },
        })
    }
}

fn read_zip(name: &str, bytes: Vec<u8>) -> Result<Document, &'static str> {
    let package = Package::open(&bytes).ok_or(DAMAGED)?;
    if let Some(kind) = package.text("mimetype")? {
        if package.text("META-INF/manifest.xml")?.is_some_and(|manifest| manifest.contains("encryption-data")) {
            return Err(LOCKED);
        }
        return match kind.trim().trim_end_matches("-template").strip_prefix("application/vnd.oasis.opendocument.") {
            Some("text" | "presentation") => open_document::read(&package),
            Some("spreadsheet") => workbook::shown::read(bytes),
            _ => Err(not_as_named(name)),
        };
    }
    let links = package.links("")?;
    let main = links.of_kind("officeDocument").next().ok_or(not_as_named(name))?;
    match main.split('/').next() {
        Some("word") => word::read(&package, main),
        Some("ppt") => slides::read(&package, main),
        Some("xl") => workbook::shown::read(bytes),
        _ => Err(not_as_named(name)),
    }
}

fn read_compound(name: &str, bytes: Vec<u8>) -> Result<Document, &'static str> {
    let file = CompoundFile::open(Cursor::new(&bytes[..])).map_err(|_| DAMAGED)?;
    if file.is_stream("EncryptedPackage") {
        Err(LOCKED)
    } else if file.is_stream("WordDocument") {
        Err("it is in Word's old binary format. Save it as .docx or PDF")
    } else if file.is_stream("PowerPoint Document") {
        Err("it is in PowerPoint's old binary format. Save it as .pptx or PDF")
    } else if file.is_stream("Workbook") || file.is_stream("Book") {
        workbook::shown::read(bytes)
    } else {
        Err(not_as_named(name))
    }
}

fn not_as_named(name: &str) -> &'static str {
    match extension(name).as_str() {
        "pdf" => pdf::NO_PDF,
        _ if is_picture(name) => "it is damaged, or is not a picture",
        _ if is_document(name) => "it is damaged, or is not what its name says",
        _ => "it is damaged, or is not a PDF, an Office file or a picture",
    }
}
