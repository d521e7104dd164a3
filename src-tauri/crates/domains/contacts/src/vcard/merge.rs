//! Taking one edit out of a card that has been edited since. A card's lines have no order, and servers sort them.

use super::Line;

/// Rewritten by whoever saves a card.
const BOOKKEEPING: [&str; 3] = ["REV", "PRODID", ""];

/// What the resource should hold without the change from `before` to `after`. `None` when that would lose a later edit.
pub fn taken_back(before: Option<&str>, after: Option<&str>, now: Option<&str>) -> Option<Option<String>> {
    let [old, new, current] = [before, after, now].map(|text| Line::all_in(text.unwrap_or_default()));
    let is_same = |a: &[Line], b: &[Line]| only_in(a, b).is_empty() && only_in(b, a).is_empty();
    if is_same(&current, &old) {
        return Some(now.map(str::to_owned));
    }
    if is_same(&current, &new) {
        return Some(before.map(str::to_owned));
    }
    let is_one_card = |lines: &[Line]| lines.iter().filter(|line| line.is_marker("BEGIN")).count() == 1;
    if ![&old, &new, &current].into_iter().all(|lines| is_one_card(lines)) {
        return None;
    }
    let (mut merged, mut restored) = (current.clone(), only_in(&old, &new));
    for added in only_in(&new, &old) {
        let at = merged.iter().position(|line| key(line) == key(added))?;
        let replaced = restored.iter().position(|line| line.name == added.name).map(|at| restored.remove(at).clone());
        merged.splice(at..=at, replaced);
    }
    let (end, added_since) = (merged.iter().rposition(|line| line.is_marker("END"))?, only_in(&current, &new));
    restored.retain(|line| !added_since.iter().any(|other| key(other) == key(line)));
    let is_single = |line: &Line| ["NOTE", "ORG", "TITLE", "FN", "N"].contains(&line.name.as_str());
    if restored.iter().any(|line| is_single(line) && added_since.iter().any(|other| other.name == line.name)) {
        return None;
    }
    merged.splice(end..end, restored.into_iter().cloned());
    Some(Some(merged.iter().map(|line| line.raw.as_str()).collect()))
}

/// Whether `held` has every line of `card`, however its server has punctuated them.
pub fn says_all(held: &str, card: &str) -> bool {
    let gist = |line: &Line| (line.name.clone(), line.text().replace(|c: char| !c.is_alphanumeric(), ""));
    let held: Vec<_> = Line::all_in(held).iter().map(gist).collect();
    Line::all_in(card).iter().all(|line| BOOKKEEPING.contains(&line.name.as_str()) || held.contains(&gist(line)))
}

/// The same however its parameters are spelled and ordered.
fn key(line: &Line) -> (String, Vec<String>, String) {
    let values = |(name, values): (String, &str)| {
        values.replace('"', "").split(',').map(|it| format!("{name}={it}").to_uppercase()).collect::<Vec<_>>()
    };
    let mut parameters: Vec<_> = line.parameters().flat_map(values).collect();
    parameters.sort();
    (line.name.clone(), parameters, line.text())
}

fn only_in<'a>(these: &'a [Line], those: &[Line]) -> Vec<&'a Line> {
    let mut others: Vec<_> = those.iter().map(key).collect();
    let mut is_matched = |own| others.iter().position(|other| *other == own).map(|at| others.swap_remove(at)).is_some();
    these.iter().filter(|line| !BOOKKEEPING.contains(&line.name.as_str()) && !is_matched(key(line))).collect()
}

#[test]
fn later_edits_stay_and_those_in_the_same_place_conflict() {
    let card =
        |lines: &str| (!lines.is_empty()).then(|| format!("BEGIN:VCARD\n{}\nEND:VCARD\n", lines.replace(' ', "\n")));
    let cases = [
        ("FN:A TEL:1", "FN:A TEL:2", "FN:A TEL:2 EMAIL:a", Some("FN:A TEL:1 EMAIL:a")),
        ("FN:A TEL:1", "FN:A", "FN:B REV:2", Some("FN:B REV:2 TEL:1")),
        ("", "FN:A", "REV:2 FN:A", Some("")),
        ("FN:A", "", "", Some("FN:A")),
        ("FN:A TEL:1", "FN:A TEL:2", "FN:A TEL:3", None),
        ("FN:A NOTE:1", "FN:A", "FN:A NOTE:2", None),
        ("", "FN:A", "FN:A TEL:1", None),
        ("FN:A TEL:1", "FN:A TEL:2", "", None),
    ];
    for (before, after, now, expected) in cases {
        let result = taken_back(card(before).as_deref(), card(after).as_deref(), card(now).as_deref());
        assert_eq!(result, expected.map(card), "{before} | {after} | {now}");
    }
}
