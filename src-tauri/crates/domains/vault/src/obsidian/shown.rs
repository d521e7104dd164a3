//! What an answer about many notes shows: how much fits on a page, and which stored lines it is made from.

use std::collections::HashSet;
use std::sync::Arc;

use salver_core::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::Visit;
use super::index::{File, text_of};
use super::note::{frontmatter, lines};
use crate::size::PART_BYTES;

/// The part of a file that a value was taken from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Name,
    Properties,
    Tags,
    Links,
}

pub type Source = (Arc<File>, Part);

impl Visit {
    /// Records that an answer shows something of these parts. Each note is read once for each part.
    pub(super) fn quote_parts(&self, sources: &[Source]) {
        let mut done = HashSet::new();
        for (file, part) in sources.iter().filter(|(file, part)| done.insert((&file.entry.path, *part))) {
            let text = if *part == Part::Name { None } else { text_of(&self.view, &file.entry).ok() };
            let text = text.unwrap_or_default();
            let (properties, body) = text.split_at(frontmatter::body_start(&text));
            let shows = |line: &&str| match part {
                Part::Tags => line.split('#').skip(1).any(|after| after.starts_with(|c: char| c > ' ')),
                Part::Links => ["[[", "](", "]:"].iter().any(|mark| line.contains(mark)),
                Part::Properties => line.contains("::"),
                Part::Name => false,
            };
            self.quote(
                &file.entry.path,
                &body.lines().filter(shows).chain([properties]).collect::<Vec<_>>().join("\n"),
            );
        }
    }
}

/// The whole line at an offset.
pub fn line_at(text: &str, at: usize) -> &str {
    &text[lines::start(text, at)..lines::end(text, at)]
}

/// A page that ends at a count of items or of bytes, whichever comes first.
#[derive(Serialize)]
pub struct Page<Origin> {
    pub items: Vec<Value>,
    page: usize,
    total: usize,
    #[serde(rename = "nextPage", skip_serializing_if = "Option::is_none")]
    pub next_page: Option<usize>,
    /// What each item was made from, for quoting it.
    #[serde(skip)]
    pub origins: Vec<Origin>,
}

impl<Origin> Page<Origin> {
    /// The items of earlier pages are made too, since their sizes say where this page starts.
    pub fn of(
        all: impl ExactSizeIterator<Item = Result<(Value, Origin)>>,
        page: Option<i64>,
        most: usize,
    ) -> Result<Self> {
        let page = usize::try_from(page.unwrap_or(1)).unwrap_or(1).max(1);
        let mut wanted = Self { items: Vec::new(), page, total: all.len(), next_page: None, origins: Vec::new() };
        let (mut current, mut count, mut bytes) = (1, 0, 0);
        for made in all {
            let (item, origin) = made?;
            let size = item.to_string().len() + ",".len();
            if count == most || count > 0 && bytes + size > PART_BYTES {
                (current, count, bytes) = (current + 1, 0, 0);
            }
            if current > page {
                return Ok(Self { next_page: Some(current), ..wanted });
            }
            (count, bytes) = (count + 1, bytes + size);
            if current == page {
                wanted.items.push(item);
                wanted.origins.push(origin);
            }
        }
        Ok(wanted)
    }

    /// The answer: these fields, less those that say nothing, and then the page.
    pub fn after(&self, fields: Value) -> Value {
        let says_something = |value: &Value| !value.is_null() && *value != json!([]) && *value != json!({});
        let all = [(fields, false), (json!(self), true)].into_iter().flat_map(|(object, is_kept)| {
            let fields = if let Value::Object(fields) = object { fields } else { Default::default() };
            fields.into_iter().filter(move |(_, value)| is_kept || says_something(value))
        });
        Value::Object(all.collect())
    }
}
