//! Setting and removing properties, by changing the least text that will do.

use std::ops::Range;

use salver_core::{Error, Result};
use serde_json::Value;

use super::frontmatter::{self, Properties};
use super::lines;
use super::yaml::{self, Node, Shape};

/// Obsidian reads these only as lists.
const LISTS: [&str; 3] = ["tags", "aliases", "cssclasses"];

/// Bytes of the YAML, and what replaces them.
type Edit = (Range<usize>, String);

pub fn update(note: &str, set: Properties, remove: &[String]) -> Result<String> {
    let before = frontmatter::read(note)?;
    let wanted = wanted(&before, set, remove)?;
    if wanted == before {
        return Ok(note.to_owned());
    }
    let mut text = note.to_owned();
    if frontmatter::find(note).is_none() {
        let start = frontmatter::body_start(note);
        text = lines::splice(note, start..start, "---\n---\n");
    }
    // One edit at a time, each from a fresh parse. So the loop ends only when the note reads as was asked.
    for _ in 0..=steps(&before) + steps(&wanted) {
        let (Some(found), Ok(now)) = (frontmatter::find(&text), frontmatter::read(&text)) else { break };
        if now == wanted {
            return Ok(text);
        }
        let source = &text[found.yaml.clone()];
        let Some((range, new)) = Source(source).first_edit(Node::parse(source).as_ref(), &now, &wanted) else { break };
        if !leaves_others(&before, &now, &wanted) {
            break;
        }
        text = lines::splice(&text, found.yaml.start + range.start..found.yaml.start + range.end, &new);
    }
    Err(Error::conflict(
        "Nothing was changed, because the edit would have changed other properties too, as YAML anchors and aliases \
         can.",
    )
    .advise("Read the note, and edit it with Obsidian_replaceText."))
}

fn wanted(before: &Properties, set: Properties, remove: &[String]) -> Result<Properties> {
    // Obsidian takes Status and status for one property.
    let spelled = |name: &str| {
        let alike = before.keys().find(|key| !before.contains_key(name) && key.to_lowercase() == name.to_lowercase());
        alike.map_or(name, String::as_str).to_owned()
    };
    let (mut wanted, remove): (_, Vec<_>) = (before.clone(), remove.iter().map(|name| spelled(name.trim())).collect());
    wanted.retain(|name, _| !remove.contains(name));
    for (name, value) in set {
        let name = spelled(name.trim());
        if name.is_empty() || remove.contains(&name) {
            return Err(Error::invalid(format!("The property \"{name}\" has no name, or is both set and removed.")));
        }
        let value = match value {
            Value::String(text)
                if LISTS.contains(&name.as_str()) && before.get(&name) != Some(&text.as_str().into()) =>
            {
                let items = text.split(|c| c == ',' && name != "aliases").map(str::trim);
                items.filter(|item| !item.is_empty()).collect()
            }
            value => value,
        };
        wanted.insert(name, value);
    }
    Ok(wanted)
}

/// The most edits that these could take.
fn steps(properties: &Properties) -> usize {
    let of_value = |value: &Value| value.as_object().map_or(value.as_array().map_or(0, Vec::len), steps);
    properties.values().map(|value| 1 + of_value(value)).sum()
}

fn leaves_others(before: &Properties, now: &Properties, wanted: &Properties) -> bool {
    before.iter().all(|(name, value)| wanted.get(name) != Some(value) || now.get(name) == Some(value))
}

struct Source<'a>(&'a str);

impl Source<'_> {
    /// The next step from `now` to `wanted`. With no `map`, the YAML is empty.
    fn first_edit(&self, map: Option<&Node>, now: &Properties, wanted: &Properties) -> Option<Edit> {
        let entries = map.map(Node::entries).unwrap_or_default();
        let place = |name: &String| entries.iter().position(|[key, _]| key.text() == Some(name));
        let flow = map.filter(|map| map.is_flow());
        // Additions come first, so that a nested map is never empty on the way.
        if let Some((name, value)) = wanted.iter().find(|(name, _)| !now.contains_key(*name)) {
            return Some(match (flow, entries.last()) {
                (Some(map), last) => {
                    let (at, comma) = last.map_or((map.range.start + 1, ""), |[_, value]| (value.range.end, ", "));
                    (at..at, format!("{comma}{}: {value}", Value::from(name.as_str())))
                }
                (None, Some(last @ [key, _])) => {
                    let at = lines::next(self.0, self.entry_end(last)?);
                    (at..at, yaml::entry(name, value, self.column(key)) + "\n")
                }
                (None, None) => (self.0.len()..self.0.len(), yaml::entry(name, value, 0) + "\n"),
            });
        }
        let (name, old) = now.iter().find(|(name, value)| wanted.get(*name) != Some(value))?;
        let index = place(name)?;
        let entry @ [key, value] = &entries[index];
        match (wanted.get(name), flow) {
            (Some(new), Some(_)) => Some((value.range.clone(), new.to_string())),
            (Some(new), None) => self.change(entry, old, new),
            (None, Some(_)) => {
                let following = entries.get(index + 1).map(|[next, _]| key.range.start..next.range.start);
                let start = index.checked_sub(1).map_or(key.range.start, |earlier| entries[earlier][1].range.end);
                Some((following.unwrap_or(start..value.range.end), String::new()))
            }
            (None, None) => Some((self.whole_lines(key.range.start, self.entry_end(entry)?), String::new())),
        }
    }

    fn change(&self, entry @ [key, node]: &[Node; 2], old: &Value, new: &Value) -> Option<Edit> {
        let colon = self.after_colon(key)?;
        let is_on_keys_line = !node.range.is_empty() && node.range.end <= lines::end(self.0, colon);
        match (&node.shape, old, new) {
            (Shape::Map { .. }, Value::Object(old), Value::Object(new)) if !new.is_empty() => {
                self.first_edit(Some(node), old, new)
            }
            (Shape::List { flow: false, items }, Value::Array(old), Value::Array(new))
                if !new.is_empty() && items.iter().all(|item| self.is_lone_item(item)) =>
            {
                self.change_item(items, old, new)
            }
            (Shape::List { flow: false, .. }, Value::Array(old), Value::Array(new)) if new.starts_with(old) => {
                let (first, end) =
                    (lines::start(self.0, node.range.start), lines::next(self.0, self.entry_end(entry)?));
                let margin = &self.0[first..first + self.0[first..].find('-')?];
                Some((end..end, format!("{margin}- {}\n", yaml::inline(new.get(old.len())?, None))))
            }
            (Shape::List { flow: true, items }, Value::Array(old), Value::Array(new)) => {
                Some(self.change_flow_item(node, items, old, new))
            }
            (_, _, Value::String(_) | Value::Number(_) | Value::Bool(_)) if is_on_keys_line => {
                Some((node.range.clone(), yaml::inline(new, node.quote())))
            }
            _ => {
                // A comment on the key's line stays there.
                let (end, line_end) = (self.entry_end(entry)?, lines::end(self.0, colon));
                let rest = &self.0[if end <= line_end { end } else { colon }..line_end];
                let comment = if rest.trim_start().starts_with('#') { rest } else { "" };
                let mut written = yaml::after_colon(new, self.column(key));
                written.insert_str(written.find('\n').unwrap_or(written.len()), comment);
                Some((colon..lines::end(self.0, end), written))
            }
        }
    }

    /// Adds or removes the first item that differs. The others keep their lines.
    fn change_item(&self, items: &[Node], old: &[Value], new: &[Value]) -> Option<Edit> {
        let at = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let neighbour = items.get(at).or(items.last())?;
        let line = self.whole_lines(neighbour.range.start, neighbour.range.end);
        let Some(item) = new.get(at).filter(|item| !old[at..].contains(item)) else {
            return Some((line, String::new()));
        };
        let place = if at < items.len() { line.start } else { line.end };
        Some((place..place, format!("{}{}\n", &self.0[line.start..neighbour.range.start], yaml::inline(item, None))))
    }

    /// As [`Self::change_item`], for a list that is written between brackets.
    fn change_flow_item(&self, list: &Node, items: &[Node], old: &[Value], new: &[Value]) -> Edit {
        let at = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let added = new.get(at).filter(|item| !old[at..].contains(item)).map(yaml::in_flow);
        match (added, items.get(at).map(|item| item.range.clone()), items.last()) {
            (Some(item), Some(next), _) => (next.start..next.start, item + ", "),
            (Some(item), None, Some(last)) => (last.range.end..last.range.end, format!(", {item}")),
            (None, Some(Range { start, end }), _) => {
                let following =
                    self.0[end..].trim_start_matches(' ').strip_prefix(',').map(|rest| rest.trim_start_matches(' '));
                let preceding =
                    if following.is_none() { self.0[..start].trim_end_matches(' ').strip_suffix(',') } else { None };
                let end = following.map_or(end, |rest| self.0.len() - rest.len() - usize::from(rest.starts_with('#')));
                (preceding.map_or(start, str::len)..end, String::new())
            }
            (added, ..) => (list.range.start + 1..list.range.start + 1, added.unwrap_or_default()),
        }
    }

    fn is_lone_item(&self, item: &Node) -> bool {
        !item.range.is_empty() && self.0[lines::start(self.0, item.range.start)..item.range.start].trim() == "-"
    }

    fn after_colon(&self, key: &Node) -> Option<usize> {
        Some(key.range.end + self.0[key.range.end..].find(':')? + 1)
    }

    /// The end of the entry's last word. Empty list items, which have none, still belong to it.
    fn entry_end(&self, [key, value]: &[Node; 2]) -> Option<usize> {
        let colon = self.after_colon(key)?;
        let mut end = if value.range.is_empty() { colon } else { value.range.end.max(colon) };
        let mut next = lines::next(self.0, end);
        while let line = self.0[next..lines::end(self.0, next)].trim()
            && (line == "-" || line.starts_with('#'))
        {
            end = if line == "-" { lines::end(self.0, next) } else { end };
            next = lines::next(self.0, next);
        }
        Some(end)
    }

    fn whole_lines(&self, start: usize, end: usize) -> Range<usize> {
        lines::start(self.0, start)..lines::next(self.0, end)
    }

    fn column(&self, node: &Node) -> usize {
        node.range.start - lines::start(self.0, node.range.start)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A null in `set` under the name `-x` removes x.
    fn edited(yaml: &str, set: Value) -> Result<String> {
        let (remove, set): (Vec<_>, Vec<_>) =
            set.as_object().unwrap().clone().into_iter().partition(|(name, _)| name.starts_with('-'));
        let remove: Vec<_> = remove.iter().map(|(name, _)| name[1..].to_owned()).collect();
        let note = update(&format!("---\n{yaml}---\nBody"), set.into_iter().collect(), &remove)?;
        Ok(note.strip_prefix("---\n").unwrap().strip_suffix("---\nBody").unwrap().to_owned())
    }

    #[test]
    fn only_the_named_properties_change() {
        let cases = [
            ("due: 2026-01-05\nboss: \"[[Ann]]\"\n", json!({"x": 1}), "due: 2026-01-05\nboss: \"[[Ann]]\"\nx: 1\n"),
            ("zip: 01234\nl:\n- a\nx: 1\n", json!({"x": 2, "zip": "01234"}), "zip: 01234\nl:\n- a\nx: 2\n"),
            ("# why\ntags: [a]\n", json!({"tags": ["a", "b, c"]}), "# why\ntags: [a, \"b, c\"]\n"),
            ("a: 1   # one\nb: 'x'\n", json!({"a": 2, "b": "it's"}), "a: 2   # one\nb: 'it''s'\n"),
            ("l:\n- 'a' # x\n# y\n- b\n- c\n", json!({"l": ["a", "c", "d"]}), "l:\n- 'a' # x\n# y\n- c\n- d\n"),
            ("l: [\n  a, # why\n  b\n]\n", json!({"l": ["a", "b", "c"]}), "l: [\n  a, # why\n  b, c\n]\n"),
            ("l: [a, 'b', c]\nm: []\n", json!({"l": ["z", "b"], "m": [1]}), "l: [z, 'b']\nm: [1]\n"),
            (
                "l:\n  - a\n  # why\n  -\nz: 1\n",
                json!({"l": ["a", null, "c"]}),
                "l:\n  - a\n  # why\n  -\n  - c\nz: 1\n",
            ),
            (
                "n: 9400111899223197428490\n",
                json!({"n": "9400111899223197428490", "x": 1}),
                "n: 9400111899223197428490\nx: 1\n",
            ),
            ("l:\n  - a\n", json!({"l": ["b"]}), "l:\n  - b\n"),
            ("l:\n  - a\n  - b\n", json!({"l": ["b", "a"]}), "l:\n  - b\n  - a\n"),
            ("l: # mine\n  - a\nz: 1\n", json!({"l": []}), "l: [] # mine\nz: 1\n"),
            ("tags:\n  - \nz: 1\n", json!({"tags": "a, b"}), "tags:\n  - a\n  - b\nz: 1\n"),
            ("a: # none\n\n# b\nb:\n", json!({"a": ["[[Ann]]"]}), "a: # none\n  - \"[[Ann]]\"\n\n# b\nb:\n"),
            ("a: |\n  one\n  two\n\n# z\nz: 1\n", json!({"a": "x\ny"}), "a: \"x\\ny\"\n\n# z\nz: 1\n"),
            ("a: |\n  one\n", json!({"b": null}), "a: |\n  one\nb:\n"),
            ("m:\n  a: 01 # x\n  b: 2\n", json!({"m": {"a": "01", "c": 3}}), "m:\n  a: 01 # x\n  c: 3\n"),
            ("a: 1\n# b\nb:\n  - x\nc: 3\n", json!({"-b": null, "-none": null}), "a: 1\n# b\nc: 3\n"),
            ("Status: new\n名字: 张\n", json!({"status": "no", "名字": "李"}), "Status: \"no\"\n名字: 李\n"),
            ("", json!({"d": "2026-01-05", "z": "007", "t": "a: b"}), "d: 2026-01-05\nz: \"007\"\nt: \"a: b\"\n"),
            ("{\"a\": 1, \"b\": 2}\n", json!({"-a": null, "b": "x", "c": [1]}), "{\"b\": \"x\", \"c\": [1]}\n"),
        ];
        for (before, set, after) in cases {
            assert_eq!(edited(before, set).as_deref(), Ok(after), "{before}");
        }
    }

    #[test]
    fn line_endings_the_byte_order_mark_and_the_last_newline_stay() {
        let set = || json!({"b": ["x"]}).as_object().unwrap().clone();
        let cases = [
            ("\u{feff}---\r\na: 1\r\n---\r\nBody", "\u{feff}---\r\na: 1\r\nb:\r\n  - x\r\n---\r\nBody"),
            ("\u{feff}Body\r\n", "\u{feff}---\r\nb:\r\n  - x\r\n---\r\nBody\r\n"),
            ("---\nb: 1\n---", "---\nb:\n  - x\n---"),
        ];
        for (before, after) in cases {
            assert_eq!(update(before, set(), &[]).unwrap(), after);
        }
    }

    #[test]
    fn what_cannot_be_edited_alone_is_refused() {
        let refusal = |yaml| edited(yaml, json!({"a": 2})).unwrap_err().message;
        assert!(refusal("a: &one 1\nb: *one\n").contains("other properties"));
        assert!(refusal("a: 1\nb: [\n").contains("not valid YAML"));
        assert!(refusal("a: 1\na: 3\n").contains("line 3"));
    }
}
