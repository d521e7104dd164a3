//! A file from a phone or a mail app, as cards that a CardDAV server takes: version 3 or 4, with a name and a UID.

use salver_core::{Error, Result, ids};

use super::line::escaped;
use super::{Card, Line};

const ENDING: &str = "\r\n";

impl Card {
    /// Each with whether it came with a UID. One that did not gets the same UID at every upload.
    pub fn uploaded(text: &str) -> Result<Vec<(Self, bool)>> {
        let text = text.trim_start_matches('\u{feff}').trim();
        let (cards, lines) = (Self::all_in(text), Line::all_in(text));
        let count = |marker| lines.iter().filter(|line| line.is_marker(marker)).count();
        if cards.is_empty() || count("BEGIN") != count("END") {
            let cause = if count("BEGIN") == 0 {
                "it has no line BEGIN:VCARD"
            } else {
                "a card lacks its BEGIN:VCARD or END:VCARD"
            };
            return Err(Error::invalid(format!(
                "The text is not a vCard: {cause}. Pass the file's whole text, not its path."
            )));
        }
        cards.iter().zip(1..).map(|(card, number)| card.upgraded(number)).collect()
    }

    fn upgraded(&self, number: usize) -> Result<(Self, bool)> {
        let version = self.value("VERSION").filter(|version| version == "4.0").unwrap_or_else(|| "3.0".into());
        let is_old = self.value("VERSION").is_some_and(|version| version == "2.1");
        let mut card = Self::new("");
        card.lines.splice(1..3, [Line::new("VERSION", &version, ENDING)]);
        let is_frame = |line: &Line| ["BEGIN", "END", "VERSION", "PROFILE"].contains(&line.name.as_str());
        let is_void =
            |line: &Line| line.value.trim().is_empty() && ["", "FN", "UID", "AGENT"].contains(&line.name.as_str());
        for line in self.own_lines().map(|at| &self.lines[at]).filter(|line| !is_frame(line) && !is_void(line)) {
            if line.name.is_empty() {
                let line = salver_core::text::clip(line.value.trim(), 60);
                return Err(Error::invalid(format!(
                    "Card {number} has a line that is no property: {line:?}. A line that goes on must start with a space."
                )));
            }
            if line.lacks_charset() {
                let advice = "Add ;CHARSET=windows-1252, or whichever it is, before the colon.";
                return Err(Error::invalid(format!(
                    "Card {number}: its {} is not UTF-8, and names no charset. {advice}",
                    line.name
                )));
            }
            let (head, value) = modern(line, is_old);
            card.add(&head, &value);
        }
        let person = card.person(String::new());
        if person.full_name.is_empty() {
            return Err(Error::invalid(format!("Card {number} has no name, company, address or number.")));
        }
        if card.value("FN").is_none() {
            card.add("FN", &escaped(&person.full_name));
        }
        if card.named("N").next().is_none() && version == "3.0" {
            card.add("N", ";;;;");
        }
        if person.uid.is_none() {
            // These differ between two exports of one card.
            let lasting = card.lines.iter().filter(|line| !["REV", "PRODID"].contains(&line.name.as_str()));
            card.add("UID", &Self::uid_from(&ids::digest(lasting.map(|line| line.raw.as_str()).collect::<String>())));
        }
        Ok((card, person.uid.is_some()))
    }
}

/// Named parameters, plain UTF-8, and the later versions' escapes.
fn modern(line: &Line, is_old: bool) -> (String, String) {
    let mut head = line.head.split(';').next().unwrap_or_default().trim().to_owned();
    for (name, value) in line.parameters() {
        match name.as_str() {
            "ENCODING" if line.is_binary() => head.push_str(";ENCODING=b"),
            "ENCODING" | "CHARSET" => {}
            _ => head.push_str(&format!(";{name}={value}")),
        }
    }
    let is_text = ["FN", "NOTE", "TITLE", "ROLE", "LABEL"].contains(&line.name.as_str());
    let value = match line.name.as_str() {
        _ if line.is_data_uri() => line.value.split_whitespace().collect(),
        _ if line.is_binary() => whole_base64(&line.value),
        // In version 2.1 a backslash escapes only a semicolon.
        _ if is_text && is_old => escaped(&line.decoded().replace("\\;", ";")),
        // Exporters of every version leave commas unescaped in these, and some servers would cut the text there.
        _ if is_text => escaped(&line.parts().join(";")),
        "ORG" | "ADR" if is_old || !line.value.contains('\\') => {
            line.parts().iter().map(|part| escaped(part)).collect::<Vec<_>>().join(";")
        }
        _ => line.decoded().replace('\n', "\\n"),
    };
    (head, value)
}

/// Phones cut a picture off anywhere, and a server would refuse the whole card for that.
fn whole_base64(value: &str) -> String {
    let mut digits: String = value.chars().filter(|c| c.is_ascii_alphanumeric() || "+/".contains(*c)).collect();
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    let padding = "=".repeat(digits.len().next_multiple_of(4) - digits.len());
    digits + &padding
}
