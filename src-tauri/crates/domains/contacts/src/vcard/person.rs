//! What a card says, and whether it answers a search.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Card, Line};
use salver_core::fold::fold_text;

/// Fewer would match nearly everyone.
const LEAST_DIGITS: usize = 3;
/// A number without its country and area.
const LOCAL_DIGITS: usize = 7;
/// Version 3 has no date without a year, so Apple writes this one, which has a 29 February.
pub(super) const NO_YEAR: &str = "1604";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Person {
    pub contact_id: String,
    pub full_name: String,
    /// Nicknames, and parts of the name that `full_name` leaves out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_names: Vec<String>,
    pub organization: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub department: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub emails: Vec<String>,
    pub phones: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub addresses: Vec<String>,
    /// Such as "work" or "cell", by the address or number.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub birthday: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub urls: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub categories: Option<String>,
    pub note: Option<String>,
    pub has_photo: bool,
    pub uid: Option<String>,
}

impl Card {
    pub fn person(&self, contact_id: String) -> Person {
        let mut labels = BTreeMap::new();
        let mut labelled = |name: &str, read: fn(&Line) -> String| {
            let values =
                self.named(name).map(|line| (read(line), self.label(line))).filter(|(value, _)| !value.is_empty());
            let noted = |(value, label): (String, String)| {
                labels.extend((!label.is_empty()).then(|| (value.clone(), label)));
                value
            };
            values.map(noted).collect::<Vec<_>>()
        };
        let (emails, phones) = (labelled("EMAIL", reachable_at), labelled("TEL", reachable_at));
        let addresses = labelled("ADR", |line| filled(line.parts()).join(", ").replace('\n', ", "));
        let mut company = self.named("ORG").next().map(Line::parts).unwrap_or_default().into_iter();
        let organization = filled(company.next()).pop();
        // Family, given, additional.
        let name = self.named("N").next().map(Line::parts).unwrap_or_default();
        let spoken = filled([1, 2, 0].into_iter().filter_map(|at| name.get(at).cloned()));
        let unnamed = [Some(spoken.join(" ")), organization.clone(), emails.first().cloned(), phones.first().cloned()];
        let full_name =
            self.value("FN").or_else(|| filled(unnamed.into_iter().flatten()).into_iter().next()).unwrap_or_default();
        let other_names =
            spoken.into_iter().chain(self.value("NICKNAME")).filter(|part| !full_name.contains(part)).collect();
        Person {
            contact_id,
            full_name,
            other_names,
            organization,
            department: Some(filled(company).join(", ")).filter(|it| !it.is_empty()),
            title: self.value("TITLE"),
            emails,
            phones,
            addresses,
            labels,
            birthday: self.named("BDAY").map(date).find(|date| !date.is_empty()),
            urls: self.values("URL"),
            categories: Some(self.values("CATEGORIES").join(",")).filter(|it| !it.is_empty()),
            note: Some(self.values("NOTE").join("\n")).filter(|it| !it.is_empty()),
            has_photo: self.named("PHOTO").next().is_some(),
            uid: self.value("UID"),
        }
    }

    fn label(&self, line: &Line) -> String {
        if let Some(own) = self.named("X-ABLABEL").find(|label| line.group().is_some() && label.group() == line.group())
        {
            return own.text().trim_start_matches("_$!<").trim_end_matches(">!$_").to_owned();
        }
        let types = line
            .parameters()
            .filter(|(name, _)| name == "TYPE")
            .flat_map(|(_, types)| types.trim_matches('"').split(','));
        let telling =
            types.map(str::to_lowercase).filter(|kind| !["internet", "voice", "pref"].contains(&kind.as_str()));
        telling.collect::<Vec<_>>().join(" ")
    }
}

/// Version 4 writes a number as a URI.
pub(super) fn reachable_at(line: &Line) -> String {
    line.text().trim_start_matches("tel:").trim_start_matches("mailto:").to_owned()
}

/// As `1985-04-15`, or `--04-15` without a year. What is not a whole day stays as it is written.
pub(super) fn date(line: &Line) -> String {
    let text = line.text();
    let written = text.split('T').next().unwrap_or_default();
    let digits = written.replace('-', "");
    let (year, day) = match digits.len() {
        _ if !digits.bytes().all(|byte| byte.is_ascii_digit()) => return text,
        4 if written.starts_with("--") => (NO_YEAR, &digits[..]),
        8 if written.find('-').is_none_or(|at| at == 4) => digits.split_at(4),
        _ => return text,
    };
    let is_unknown =
        [NO_YEAR, "0000"].contains(&year) || line.parameter("X-APPLE-OMIT-YEAR").is_some_and(|it| it == year);
    format!("{}-{}-{}", if is_unknown { "-" } else { year }, &day[..2], &day[2..])
}

fn filled(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    texts.into_iter().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).collect()
}

/// Without its extension, or the zeros that dial out of a town or a country.
fn digits(number: &str) -> String {
    let number = fold_text(number).replace("(0)", "");
    let main = number.trim_start_matches("tel:").split(['x', ';', ',', 'e']).next().unwrap_or_default();
    main.chars().filter(char::is_ascii_digit).skip_while(|digit| *digit == '0').collect()
}

impl Person {
    /// The mail addresses and numbers that `changed` lacks. Another spelling of one is the same one.
    pub fn ways_lost_in(&self, changed: &Self) -> Vec<&str> {
        let emails = self.emails.iter().filter(|held| !changed.emails.iter().any(|it| it.eq_ignore_ascii_case(held)));
        let phones = self.phones.iter().filter(|held| !changed.phones.iter().any(|it| digits(it) == digits(held)));
        emails.chain(phones).map(String::as_str).collect()
    }

    pub fn has_number(&self, typed: &str) -> bool {
        let typed = digits(typed);
        let matches = |held: String| held.contains(&typed) || held.len() >= LOCAL_DIGITS && typed.ends_with(&held);
        typed.len() >= LEAST_DIGITS && self.phones.iter().map(|held| digits(held)).any(matches)
    }

    /// Lower is better. `query` is folded.
    pub fn rank(&self, query: &str, groups: &[String]) -> Option<u8> {
        let words: Vec<_> =
            query.split([' ', ',', '<', '>', '"']).filter(|word| !word.is_empty() && *word != "*").collect();
        let names = fold_text(&format!("{} {}", self.full_name, self.other_names.join(" ")));
        if words.iter().all(|word| names.split_whitespace().any(|name| name.starts_with(word))) {
            return Some(0);
        }
        let is_number = |text: &str| !text.split(['x', 'e']).next().unwrap_or_default().contains(char::is_alphabetic);
        if is_number(query) && self.has_number(query) {
            return Some(1);
        }
        let details = [&self.organization, &self.department, &self.title].into_iter().flatten();
        let details = details.chain(&self.emails).chain(&self.addresses).chain(groups).map(|detail| fold_text(detail));
        // Chinese names are written with and without a space.
        let all: Vec<_> = details.chain([self.full_name.replace(' ', ""), names]).collect();
        let occurs =
            |word: &&str| all.iter().any(|text| text.contains(word)) || is_number(word) && self.has_number(word);
        words.iter().all(occurs).then_some(2)
    }
}

#[test]
fn a_birthday_reads_alike_from_every_app() {
    let cases = [
        (";X-APPLE-OMIT-YEAR=1604:1604-03-21", "--03-21"),
        (";X-APPLE-OMIT-YEAR=1900:1900-03-21", "--03-21"),
        (";X-APPLE-OMIT-YEAR=1604:1985-03-21", "1985-03-21"),
        (";VALUE=date:16040229", "--02-29"),
        (":0000-03-21", "--03-21"),
        (":--0321", "--03-21"),
        (":--03-21", "--03-21"),
        (":19850321", "1985-03-21"),
        (":1985-03-21T00:00:00Z", "1985-03-21"),
        (":1985", "1985"),
        (":21-03-1985", "21-03-1985"),
        (";VALUE=text:um 1800 in Köln", "um 1800 in Köln"),
    ];
    for (line, expected) in cases {
        assert_eq!(date(&Line::all_in(&format!("BDAY{line}"))[0]), expected, "{line}");
    }
}

#[test]
fn a_number_is_found_in_any_spelling() {
    let cases = [
        ("+44 (0)20 7946 0958", "020-7946-0958", true),
        ("020 7946 0958", "0044 20 7946 0958", true),
        ("tel:+1-418-656-9254;ext=102", "(418) 656.9254", true),
        ("138 0013 8000", "＋８６ １３８００１３８０００", true),
        ("+47 912 34 567", "4567", true),
        ("+47 912 34 567", "+47 912 34 568", false),
        ("567", "+47 912 34 567", false),
    ];
    for (held, typed, found) in cases {
        let person = Person { phones: vec![held.into()], ..Person::default() };
        assert_eq!(person.rank(&fold_text(typed), &[]).is_some(), found, "{held} {typed}");
    }
}
