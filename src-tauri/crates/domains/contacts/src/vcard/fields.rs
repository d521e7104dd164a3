//! Setting a card's fields, line by line.

use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::line::escaped;
use super::person::reachable_at;
use super::{Card, Line, Person};
use salver_core::fold::is_unspaced;

const TITLES: [&str; 6] = ["Dr", "Prof", "Mr", "Mrs", "Ms", "Mx"];

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fields {
    /// The name as it is shown, such as Ann Lee.
    pub full_name: Option<String>,
    /// All of their mail addresses, such as ["ann@example.com"]. One that is left out is removed.
    pub emails: Option<Vec<String>>,
    /// All of their phone numbers, such as ["+47 912 34 567"]. One that is left out is removed.
    pub phones: Option<Vec<String>>,
    /// The company, such as Acme.
    pub organization: Option<String>,
    /// The job title, such as Buyer.
    pub title: Option<String>,
    /// The whole note, which may have several lines.
    pub note: Option<String>,
    /// Such as 1985-03-21, or --03-21 with no year.
    pub birthday: Option<String>,
}

impl Fields {
    /// The first of the fields to be set in which two readings of a contact differ.
    pub fn first_difference(&self, a: &Person, b: &Person) -> Option<&'static str> {
        let fields = [
            ("fullName", self.full_name.is_some() && a.full_name != b.full_name),
            ("emails", self.emails.is_some() && a.emails != b.emails),
            ("phones", self.phones.is_some() && a.phones != b.phones),
            ("organization", self.organization.is_some() && a.organization != b.organization),
            ("title", self.title.is_some() && a.title != b.title),
            ("note", self.note.is_some() && a.note != b.note),
            ("birthday", self.birthday.is_some() && a.birthday != b.birthday),
        ];
        fields.into_iter().find(|(_, differs)| *differs).map(|(name, _)| name)
    }
}

impl Card {
    /// A field that already says the same keeps its bytes.
    pub fn set(&mut self, fields: &Fields) -> Result<()> {
        let Fields { full_name, emails, phones, organization, title, note, birthday } = fields;
        let now = self.person(String::new());
        let new = |given: &Option<String>, held: &Option<String>| {
            given
                .as_deref()
                .map(|text| text.trim().to_owned())
                .filter(|text| text != held.as_deref().unwrap_or_default())
        };
        if let Some(name) = full_name.as_deref().map(|name| name.split_whitespace().collect::<Vec<_>>().join(" ")) {
            if name.is_empty() {
                return Err(Error::invalid("A contact needs a name."));
            }
            if name != now.full_name {
                self.set_one("FN", &self.written(&name));
                self.set_one("N", &self.structured_name(&name));
            }
        }
        if let Some(company) = new(organization, &now.organization) {
            let departments = self.named("ORG").next().map(Line::parts).unwrap_or_default().into_iter().skip(1);
            let parts: Vec<_> = [company].into_iter().chain(departments).map(|part| self.written(&part)).collect();
            self.set_one("ORG", parts.join(";").trim_end_matches(';'));
        }
        for (name, text) in [("TITLE", new(title, &now.title)), ("NOTE", new(note, &now.note))] {
            text.inspect(|text| self.set_one(name, &self.written(text)));
        }
        if let Some(day) = new(birthday, &now.birthday) {
            self.set_birthday(&day)?;
        }
        let lists = [
            ("EMAIL", emails, &now.emails, is_address as fn(&str) -> bool, "mail address, such as ann@example.com"),
            ("TEL", phones, &now.phones, is_number, "phone number, such as +47 912 34 567"),
        ];
        for (name, given, held, is_valid, kind) in lists {
            let Some(given) = given else { continue };
            let given: Vec<_> = given.iter().map(|text| text.trim()).filter(|text| !text.is_empty()).collect();
            if let Some(odd) = given.iter().find(|text| !is_valid(text) && !held.iter().any(|it| it == *text)) {
                return Err(Error::invalid(format!("{odd:?} is not a {kind}.")));
            }
            self.set_list(name, given);
        }
        Ok(())
    }

    fn is_old(&self) -> bool {
        self.value("VERSION").is_some_and(|version| version == "2.1")
    }

    /// Version 2.1 escapes no comma.
    fn written(&self, text: &str) -> String {
        if self.is_old() { escaped(text).replace("\\,", ",") } else { escaped(text) }
    }

    /// Phones show these parts and not the full name, so they must follow it.
    fn structured_name(&self, name: &str) -> String {
        let mut parts = self.named("N").next().map(Line::parts).unwrap_or_default();
        parts.resize(5, String::new());
        let words_of = |text: &str| text.split([' ', ',']).filter(|word| !word.is_empty()).map(str::to_owned).collect();
        let (mut words, [family, given]): (Vec<_>, [Vec<_>; 2]) =
            (words_of(name), [0, 1].map(|at| words_of(&parts[at])));
        if words.len() > 1 && TITLES.contains(&words[0].trim_end_matches('.')) {
            parts[3] = words.remove(0);
        }
        let others: Vec<_> = words_of(&parts[2..].join(" "));
        words.retain(|word| !others.contains(word));
        let letters: Vec<_> = name.chars().collect();
        let joined = |family: &[String], given: &[String]| [family.join(" "), given.join(" ")];
        let ours = match (name.split_once(','), &words[..]) {
            _ if !family.is_empty() && words.ends_with(&family) => {
                joined(&family, &words[..words.len() - family.len()])
            }
            _ if !family.is_empty() && words.starts_with(&family) => joined(&family, &words[family.len()..]),
            _ if !given.is_empty() && words.starts_with(&given) => joined(&words[given.len()..], &given),
            (Some((family, given)), _) => [family.to_owned(), given.to_owned()],
            _ if (2..=3).contains(&letters.len()) && letters.iter().all(|c| is_unspaced(*c)) => {
                [letters[0].to_string(), letters[1..].iter().collect()]
            }
            (_, [given @ .., family]) if !given.is_empty() => [family.clone(), given.join(" ")],
            _ => joined(&[], &words),
        };
        parts.splice(..2, ours);
        parts.iter().map(|part| self.written(part.trim())).collect::<Vec<_>>().join(";")
    }

    pub(super) fn positions(&self, name: &str) -> Vec<usize> {
        self.own_lines().filter(|at| self.lines[*at].name == name).collect()
    }

    /// `value` is escaped. An empty one removes the property.
    fn set_one(&mut self, name: &str, value: &str) {
        let mut positions = self.positions(name).into_iter();
        if !value.is_empty() {
            match positions.next() {
                Some(at) => self.rewrite(at, value),
                None => self.add(name, value),
            }
        }
        self.remove(positions.collect());
    }

    /// A value that takes the place of one that goes takes its label too.
    fn set_list(&mut self, name: &str, given: Vec<&str>) {
        let key = |text: &str| match name {
            "TEL" => text.chars().filter(|c| c.is_numeric()).collect(),
            _ => text.to_lowercase(),
        };
        let (mut spare, mut new) = (self.positions(name), Vec::new());
        for (count, text) in given.iter().copied().enumerate() {
            let held = |at: &usize| reachable_at(&self.lines[*at]);
            match spare
                .iter()
                .position(|at| held(at) == text)
                .or(spare.iter().position(|at| key(&held(at)) == key(text)))
            {
                Some(found) => self.replace_value(spare.remove(found), text),
                None if given[..count].iter().any(|earlier| key(earlier) == key(text)) => {}
                None => new.push(text),
            }
        }
        // With several going, it is not known which is meant.
        if let ([at], [text]) = (&spare[..], &new[..]) {
            return self.replace_value(*at, text);
        }
        self.remove(spare);
        for text in new {
            self.add(name, &self.written(text));
        }
    }

    fn replace_value(&mut self, at: usize, text: &str) {
        match &self.lines[at] {
            line if reachable_at(line) == text => {}
            line if line.value.starts_with("tel:") => self.rewrite(at, &format!("tel:{}", text.replace(' ', "-"))),
            _ => self.rewrite(at, &self.written(text)),
        }
    }

    fn rewrite(&mut self, at: usize, value: &str) {
        let (line, is_old) = (&self.lines[at], self.is_old());
        let head = line.plain_head() + if is_old && !value.is_ascii() { ";CHARSET=UTF-8" } else { "" };
        self.lines[at] = Line::new(&head, value, line.ending());
    }

    /// With the labels that are tied to them.
    pub(super) fn remove(&mut self, positions: Vec<usize>) {
        let groups: Vec<_> = positions.iter().filter_map(|at| self.lines[*at].group().map(str::to_owned)).collect();
        let is_label = |line: &Line| {
            line.name == "X-ABLABEL" && line.group().is_some_and(|group| groups.iter().any(|it| it == group))
        };
        let lines = std::mem::take(&mut self.lines).into_iter().enumerate();
        self.lines =
            lines.filter(|(at, line)| !positions.contains(at) && !is_label(line)).map(|(_, line)| line).collect();
    }
}

/// One bare address, with no name, brackets or quotes around it.
fn is_address(text: &str) -> bool {
    let is_dotted = |part: &str, signs: &str| part.split('.').all(|word| !word.is_empty() && has_only(word, signs));
    let Some((local, domain)) = text.split_once('@') else { return false };
    // Some Japanese carriers gave out addresses with doubled dots, so only the domain's are checked.
    !local.is_empty()
        && has_only(local, ".!#$%&'*+-/=?^_`{|}~")
        && is_dotted(domain, "-_")
        && (domain.contains('.') || domain == "localhost")
        && !text.contains(char::is_whitespace)
}

/// Letters are allowed, as in `1-800-FLOWERS` and `ext. 12`, and so are the signs that a phone dials.
fn is_number(text: &str) -> bool {
    let text = text.trim_start_matches("tel:");
    let is_dialled = |word: &str| {
        let letters: String = word.chars().filter(char::is_ascii_alphabetic).collect();
        word.contains(char::is_numeric)
            || !letters.contains(char::is_lowercase)
            || ["x", "ext", "extension"].contains(&letters.to_lowercase().as_str())
    };
    !text.starts_with(char::is_alphabetic)
        && text.matches(char::is_numeric).count() > 1
        && has_only(text, " +-()./,;#*~=:")
        && text.split(' ').all(is_dialled)
}

/// Whether its ASCII punctuation is all among `signs`, and it has no control character or curly quote.
fn has_only(text: &str, signs: &str) -> bool {
    let is_beyond_ascii = |c: char| !c.is_ascii() && !c.is_control() && !"“”‘’".contains(c);
    text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c) || is_beyond_ascii(c))
}

#[test]
fn only_an_address_or_a_number_is_taken_for_one() {
    for address in ["ann@example.com", "o'neil+shop@mail.example.test", "张伟@例子.中国", "me@localhost"] {
        assert!(is_address(address), "{address}");
    }
    for other in [
        r#"["cy@x.test"]"#,
        r#""cy@x.test""#,
        "'cy@x.test'",
        "mailto:cy@x.test",
        "a@b@c",
        "@x",
        "a@",
        "a@x.",
        "ann@gmail",
        "a@x;b@y",
    ] {
        assert!(!is_address(other), "{other}");
    }
    for number in ["+47 912 34 567", "(555) 010-0100 ext. 12", "1-800-FLOWERS", "*21#", "030/1234,,5", "０３‐１２３４"]
    {
        assert!(is_number(number), "{number}");
    }
    for other in [
        r#"["+47 912 34 567"]"#,
        "[4791234567]",
        r#""123""#,
        "ann1@x.test",
        "none",
        "1\n2",
        "call after 17",
        "12 Elm Street",
        "0",
    ] {
        assert!(!is_number(other), "{other}");
    }
}

#[test]
fn the_parts_of_a_name_follow_it() {
    let cases = [
        ("", "Ann Marie Lee", "Lee;Ann Marie;;;"),
        ("", "Lee, Ann", "Lee;Ann;;;"),
        ("", "张伟", "张;伟;;;"),
        ("", "Cher", ";Cher;;;"),
        ("N:Lee;Ann;Marie;Dr.;\r\n", "Dr. Ann van Dijk", "van Dijk;Ann;Marie;Dr.;"),
        ("N:Lee;Ann;;;\r\n", "Dr. Mary Ann Lee", "Lee;Mary Ann;;Dr.;"),
        ("N:Lee;Ann;;;\r\n", "Ann Lee Smith", "Lee Smith;Ann;;;"),
        ("N:van Dijk;Ann;;;\r\n", "Anna van Dijk", "van Dijk;Anna;;;"),
    ];
    for (held, name, parts) in cases {
        assert_eq!(Card::all_in(&format!("BEGIN:VCARD\r\n{held}END:VCARD"))[0].structured_name(name), parts);
    }
}
