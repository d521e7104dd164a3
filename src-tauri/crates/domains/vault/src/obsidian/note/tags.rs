//! Renaming a tag in a note's text and properties.

use std::ops::Range;

use salver_core::{Error, Result};
use serde_json::Value;

use super::frontmatter::{self, Properties};
use super::markdown::{Body, tag_at};
use super::properties;
use super::yaml::{self, Node};
use crate::path::fold;

pub struct Renaming {
    /// The old tag, folded.
    pub old: String,
    pub new: String,
}

/// A tag as a caller typed it, without its `#`.
pub fn parse(typed: &str) -> Result<&str> {
    let tag = typed.trim().trim_start_matches('#').trim_end_matches('/');
    if tag_at(tag) == Some(tag) && !tag.split('/').any(str::is_empty) {
        return Ok(tag);
    }
    Err(Error::invalid(format!(
        "\"{typed}\" is not a tag. A tag has letters, digits, _, - and /, no spaces, and is not only digits."
    )))
}

impl Renaming {
    /// What becomes of a tag that is the old one, or nested in it. The nested part stays as it is written.
    pub fn of(&self, tag: &str) -> Option<String> {
        let end = tag.match_indices('/').nth(self.old.matches('/').count()).map_or(tag.len(), |(at, _)| at);
        (fold(&tag[..end]) == self.old).then(|| format!("{}{}", self.new, &tag[end..])).filter(|new| new != tag)
    }

    /// The edited note, and how many tags changed. It has as many lines as before.
    pub fn apply(&self, note: &str) -> (String, usize) {
        let body = Body::parse(note, frontmatter::body_start(note)..note.len());
        let in_text = body.tags(note, &body.links(note)).into_iter();
        let mut edits = self.in_properties(note).unwrap_or_default();
        edits.extend(in_text.filter_map(|tag| Some((tag.clone(), self.of(&note[tag])?))));
        let (mut edited, mut copied) = (String::new(), 0);
        for (range, new) in &edits {
            edited.extend([&note[copied..range.start], new]);
            copied = range.end;
        }
        (edited + &note[copied..], edits.len())
    }

    fn in_properties(&self, note: &str) -> Option<Vec<(Range<usize>, String)>> {
        let place = frontmatter::find(note)?.yaml;
        let root = Node::parse(&note[place.clone()])?;
        let lists = root.entries().iter().filter(|[key, _]| key.text().is_some_and(|key| fold(key) == "tags"));
        let edit = |item: &Node| {
            let written = item.text()?.trim();
            let tag = written.trim_start_matches('#');
            let renamed = self.of(tag).filter(|_| tag_at(tag) == Some(tag))?;
            let value = Value::from(format!("{}{renamed}", &written[..written.len() - tag.len()]));
            Some((place.start + item.range.start..place.start + item.range.end, yaml::inline(&value, item.quote())))
        };
        Some(lists.flat_map(|[_, list]| list.scalars()).filter_map(edit).collect())
    }

    /// Lists the new tag once, in a note that had both the old one and the new.
    pub fn without_repeats(&self, note: &str) -> Option<String> {
        let all = frontmatter::read(note).ok()?;
        let (listed, new) = (frontmatter::get(&all, "tags")?.as_array()?, fold(&self.new) + "/");
        let name = |item: &Value| item.as_str().map(|tag| fold(tag.trim_start_matches('#')) + "/");
        let mut kept: Vec<Value> = Vec::new();
        for item in listed {
            let is_renamed = name(item).is_some_and(|tag| tag.starts_with(&new));
            if !is_renamed || kept.iter().all(|earlier| name(earlier) != name(item)) {
                kept.push(item.clone());
            }
        }
        properties::update(note, Properties::from_iter([("tags".to_owned(), kept.into())]), &[]).ok()
    }
}

#[test]
fn a_tag_is_renamed_only_where_obsidian_sees_one() {
    let renaming = Renaming { old: "lead".into(), new: "crm/new".into() };
    let same = |text| (text, text);
    let cases = [
        ("#lead, #Lead/Hot **#lead**\r\n# A #lead", "#crm/new, #crm/new/Hot **#crm/new**\r\n# A #crm/new"),
        same("#leader #lead-x #x/lead a#lead `#lead` [[#lead]] [t](#lead) https://a.test/#lead\n\n```\n#lead\n```"),
        ("---\nTags: [a, lead/b] # lead\nx: lead\n---\n", "---\nTags: [a, crm/new/b] # lead\nx: lead\n---\n"),
        ("\u{feff}---\r\ntags:\r\n- '#lead'\r\n---\r\n", "\u{feff}---\r\ntags:\r\n- '#crm/new'\r\n---\r\n"),
        ("---\nd: {{date}} x\ntags: lead\n---\n", "---\nd: {{date}} x\ntags: crm/new\n---\n"),
        ("---\ntags:\n  - lead\n  - b\n  - crm/new\n---\n", "---\ntags:\n  - crm/new\n  - b\n---\n"),
    ];
    for (before, after) in cases {
        let (renamed, _) = renaming.apply(before);
        assert_eq!(renaming.without_repeats(&renamed).unwrap_or(renamed), after);
    }
    assert_eq!(
        ["#a/b", "a b", "1984", "a//b", ""].map(|typed| parse(typed).is_ok()),
        [true, false, false, false, false]
    );
}
