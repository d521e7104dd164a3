//! Whether a change lets a query put a picture together. The query and the fields may be in different notes, and be
//! written in any order, so whichever comes last is judged against the rest of the vault.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use regex::Regex;
use salver_core::Result;
use salver_core::tool::Rewrite;

use super::code::pattern;
use super::column::Column;
use super::live::{self, Live};
use super::pieces::{self, Piece};
use super::query::columns;
use crate::obsidian::Visit;
use crate::obsidian::note::frontmatter::{self, Properties};

/// This is longer than it takes for a planned change to show in the index.
const UNDER_WAY_FOR: Duration = Duration::from_secs(60);

static MAY_QUERY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)dataview|(?:[`\n\t]|  )[\s>\x{feff}]*=[^=]"));
static LIST_ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A[\s>]*(?:[-*+]|[0-9]+[.)])\s"));

/// A note's queries that compute a text, and its fields that hold pieces of markup or of an address. The index keeps them,
/// between starts too, so a change to how they are found must raise `FORMAT` in `index/saved.rs`.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Ingredients {
    queries: Vec<String>,
    pieces: Vec<Piece>,
}

/// What was planned just now. Two calls at once could otherwise each add a harmless half.
#[derive(Clone, Default)]
pub struct UnderWay(Arc<Mutex<Vec<(Instant, Ingredients)>>>);

impl Ingredients {
    /// Returns `None` for a note that has no such query or field, as most do not.
    pub fn of(path: &str, note: &str, properties: &Properties) -> Option<Box<Self>> {
        // YAML's escapes can spell a query.
        let may_query = MAY_QUERY.is_match(note) || note[..frontmatter::body_start(note)].contains('\\');
        let parts = if may_query { live::parts(path, note.as_bytes()) } else { HashSet::new() };
        let queries: Vec<_> = parts.iter().filter_map(Live::as_query).map(str::to_owned).collect();
        let pieces = pieces::in_fields(path, note, properties, pieces::is_part);
        (!queries.is_empty() || !pieces.is_empty()).then(|| Box::new(Self { queries, pieces }))
    }
}

/// The pieces that a rewrite adds.
pub(super) fn added_pieces(rewrite: &Rewrite) -> Vec<Piece> {
    let all = |path: &str, bytes: &[u8]| -> HashSet<Piece> {
        let text = String::from_utf8_lossy(bytes);
        let properties = frontmatter::read(&text).unwrap_or_default();
        let fields = pieces::in_fields(path, &text, &properties, pieces::is_part_or_host);
        let is_table = live::extension(path) == "csv";
        fields
            .into_iter()
            .chain(pieces::in_prose(text.lines().filter(|it| is_table || LIST_ITEM.is_match(it))))
            .collect()
    };
    if !["md", "markdown", "csv"].contains(&live::extension(&rewrite.key).as_str()) {
        return Vec::new();
    }
    // A file of another kind had no fields before it was renamed.
    let had_fields =
        rewrite.moved_from.as_ref().is_none_or(|old| live::extension(old) == live::extension(&rewrite.key));
    let old_path = if rewrite.moved_from.is_some() || rewrite.before.is_empty() { "" } else { &rewrite.label };
    let before = if had_fields { all(old_path, &rewrite.before) } else { HashSet::new() };
    all(&rewrite.label, &rewrite.after).difference(&before).cloned().collect()
}

/// Those of the new `queries` that could make a picture, and those of the new `pieces` that a query could make one of.
/// `cut` are the queries that may come back without a card.
pub(super) fn risks(queries: Vec<String>, pieces: Vec<Piece>, cut: &[String], vault: &Visit) -> Result<Vec<Live>> {
    if queries.is_empty() && pieces.is_empty() {
        return Ok(Vec::new());
    }
    let (files, mut new) = (vault.indexes.of(&vault.view)?.files(&vault.view)?, Ingredients { queries, pieces });
    let mut under_way = vault.under_way.0.lock();
    under_way.retain(|(at, _)| at.elapsed() < UNDER_WAY_FOR);
    let stored = files.iter().filter_map(|file| file.ingredients.as_deref());
    let all: Vec<_> = stored.chain(under_way.iter().map(|(_, planned)| planned)).chain([&new]).collect();
    let all_pieces: Vec<_> = all.iter().flat_map(|it| &it.pieces).collect();
    let all_queries: HashSet<_> = all.iter().flat_map(|it| &it.queries).chain(cut).collect();

    let is_risky = |column: &Column| column.is_script() || column.can_load(&all_pieces);
    let is_risky = |query: &&String| columns(query).iter().any(is_risky);
    let queries: Vec<_> = new.queries.iter().filter(is_risky).cloned().collect();
    let all_columns = all_queries.into_iter().flat_map(|query| columns(query));
    let pieces: HashSet<_> = all_columns.flat_map(|column| column.fed_by(&new.pieces, &all_pieces)).cloned().collect();

    new.queries.retain(|query| !queries.contains(query));
    new.pieces.retain(|piece| pieces::is_part(&piece.text) && !pieces.contains(piece));
    under_way.push((Instant::now(), new));
    Ok(queries.into_iter().map(Live::Query).chain(pieces.into_iter().map(as_part)).collect())
}

/// A bare address may be one that is allowed, or that the vault loads already.
fn as_part(Piece { text, .. }: Piece) -> Live {
    let is_bare = !text.contains(|c: char| c.is_whitespace() || "!<>()[]\"'\\".contains(c));
    match Live::load(&text) {
        Some(load) if is_bare => load,
        _ => Live::Piece(text),
    }
}
