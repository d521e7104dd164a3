//! The server's tools.

mod annotations;
mod connection;
mod documents;
mod export;
mod page;

use salver_core::tool::Traits;
use serde_json::Value;

pub use self::annotations::ExtractAnnotations;
pub use self::connection::{CheckConnection, SyncNow};
pub use self::documents::{GetDocument, ListDocuments};
pub use self::export::ExportPng;
pub use self::page::GetPage;

/// PDFs and books are other people's words, and their names are too.
const READS_DOCUMENTS: Traits = Traits { returns_outside_text: true, ..Traits::READ };

/// Drops the keys that say nothing, which over hundreds of pages is most of the answer.
fn terse(mut object: Value) -> Value {
    let says_nothing =
        |value: &Value| value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty);
    object.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !says_nothing(value)));
    object
}
