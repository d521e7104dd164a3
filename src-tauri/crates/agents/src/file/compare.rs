//! What differs between two texts of an agent.

use super::header::Header;

/// Names the keys whose values differ, and then `prompt`. If only comments or spacing differ, that is `layout`.
pub fn differences(old: &str, new: &str) -> Vec<String> {
    if old == new {
        return Vec::new();
    }
    let (Ok(old), Ok(new)) = (Header::of(old), Header::of(new)) else { return vec!["whole file".into()] };
    let keys = old.values.keys().chain(new.values.keys().filter(|key| !old.values.contains_key(*key)));
    let mut names: Vec<_> = keys.filter(|key| old.values.get(*key) != new.values.get(*key)).cloned().collect();
    names.extend((old.body() != new.body()).then(|| "prompt".to_owned()));
    if names.is_empty() { vec!["layout".into()] } else { names }
}
