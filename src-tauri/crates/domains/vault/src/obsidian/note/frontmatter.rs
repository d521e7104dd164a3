//! The YAML between two `---` lines at a note's very start.

use std::ops::Range;

use salver_core::{Error, Result};
use serde_json::{Map, Value};

use super::lines::{self, BOM};
use super::placeholders::Masked;
use super::yaml::Node;

pub type Properties = Map<String, Value>;

pub struct Frontmatter {
    /// The whole lines between the two `---` lines.
    pub yaml: Range<usize>,
    /// The offset after the closing line.
    pub end: usize,
}

pub fn find(text: &str) -> Option<Frontmatter> {
    let is_fence = |at: usize| text[at..lines::end(text, at)].trim_end() == "---";
    let first = if text.starts_with(BOM) { BOM.len() } else { 0 };
    let start = is_fence(first).then(|| lines::next(text, first))?;
    let starts = std::iter::successors(Some(start), |at| Some(lines::next(text, *at)));
    let close = starts.take_while(|at| *at < text.len()).find(|at| is_fence(*at))?;
    Some(Frontmatter { yaml: start..close, end: lines::next(text, close) })
}

/// Where the Markdown begins.
pub fn body_start(text: &str) -> usize {
    find(text).map_or(text.len() - text.strip_prefix(BOM).unwrap_or(text).len(), |found| found.end)
}

/// Returns the note's properties, which are empty if it has no frontmatter.
pub fn read(text: &str) -> Result<Properties> {
    find(text).map_or(Ok(Properties::new()), |found| parse(&text[found.yaml]))
}

/// `01234` and `no` are text, as people mean them. So is a template's placeholder.
pub(super) fn parse(yaml: &str) -> Result<Properties> {
    parse_exactly(yaml).or_else(|error| {
        let Some(masked) = Masked::of(yaml) else { return Err(error) };
        parse_exactly(&masked.yaml).map(|properties| masked.restore(properties))
    })
}

fn parse_exactly(yaml: &str) -> Result<Properties> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    let broken = |cause: &str| {
        Error::conflict(format!("The note's properties are not valid YAML: {cause}."))
            .advise("Read the note, and mend them with Obsidian_replaceText.")
    };
    // The opening line stands in front, so that an error's line number is the note's.
    match serde_saphyr::from_str_with_options(&format!("---\n{}", with_long_numbers_quoted(yaml)), options) {
        Ok(Value::Object(properties)) => Ok(properties),
        Ok(Value::Null) => Ok(Properties::new()),
        Ok(_) => Err(broken("they are not `name: value` lines")),
        Err(cause) => Err(broken(cause.to_string().lines().next().unwrap_or_default())),
    }
}

/// Quotes long numbers, such as a parcel's, which have more digits than a JSON number keeps.
fn with_long_numbers_quoted(yaml: &str) -> String {
    const MOST_DIGITS: usize = 18;
    let is_long = |text: &str| text.len() > MOST_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit());
    let mut quoted = yaml.to_owned();
    let root = yaml.split(|c: char| !c.is_ascii_digit()).any(is_long).then(|| Node::parse(yaml)).flatten();
    for Node { range, .. } in root.iter().flat_map(Node::scalars).rev() {
        if is_long(yaml[range.clone()].trim_start_matches('-')) {
            quoted.replace_range(range.clone(), &format!("'{}'", &yaml[range.clone()]));
        }
    }
    quoted
}

/// Whether `merged`, which is `current` without the change from `old` to `new`, has the properties that it should. A
/// merge of text can leave a list's items under the wrong name, or one name twice.
pub fn is_sound_merge(old: &str, new: &str, current: &str, merged: &str) -> bool {
    let [Ok(old), Ok(new), Ok(current)] = [old, new, current].map(read) else { return true };
    let Ok(merged) = read(merged) else { return false };
    [&old, &current, &merged].into_iter().flat_map(Map::keys).all(|name| {
        match [&old, &new, &current, &merged].map(|properties| properties.get(name)) {
            [old, new, current, merged] if old == new || old == current => merged == current,
            [old, new, current, merged] if new == current => merged == old,
            all => all.iter().all(Option::is_some),
        }
    })
}

/// If the change from `old` to `new` made the header, and `current` has lines of its own in it, returns `old` with an
/// empty header. Taking the change back then leaves the two `---` lines around those.
pub fn with_shared_fences(old: &str, new: &str, current: &str) -> Option<String> {
    let (made, now) = (find(new).filter(|_| find(old).is_none())?, find(current)?);
    let is_own = |line: &str| !line.trim().is_empty() && !new[made.yaml.clone()].lines().any(|other| other == line);
    let fences = [&new[..made.yaml.start], &new[made.yaml.end..made.end]].concat();
    current[now.yaml].lines().any(is_own).then(|| fences + &old[body_start(old)..])
}

/// A property's value in any letter case of its name.
pub fn get<'a>(properties: &'a Properties, name: &str) -> Option<&'a Value> {
    let alike = || properties.iter().find(|(key, _)| key.to_lowercase() == name.to_lowercase()).map(|(_, value)| value);
    properties.get(name).or_else(alike)
}

/// The texts of a property that holds one or a list.
pub fn texts<'a>(properties: &'a Properties, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let value = get(properties, name);
    let items =
        value.and_then(Value::as_array).map_or(value.map(std::slice::from_ref).unwrap_or_default(), Vec::as_slice);
    items.iter().filter_map(Value::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_merge_that_garbles_properties_is_unsound() {
        let cases = [
            (["x: 1", "x: 1\nl:\n  - a", "x: 1\nl:\n  - a\n  - mine", "x: 1\n  - mine"], false),
            (["a: 1\nb: 2", "b: 2", "b: 2\na: 5", "a: 1\nb: 2\na: 5"], false),
            (["l: [a]", "l: [a, b]", "l: [a, b, c]\nx: 1", "l: [a, c]\nx: 1"], true),
        ];
        for (texts, expected) in cases {
            let [old, new, current, merged] = texts.map(|yaml| format!("---\n{yaml}\n---\n"));
            assert_eq!(is_sound_merge(&old, &new, &current, &merged), expected, "{texts:?}");
        }
    }
}
