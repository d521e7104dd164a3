//! One property: `group.NAME;PARAMETER=x:value`, over however many folded lines.

use mail_parser::decoders::quoted_printable::quoted_printable_decode;

/// In bytes.
const LINE_LENGTH: usize = 75;

#[derive(Clone)]
pub struct Line {
    /// Every byte of it, with its line endings.
    pub raw: String,
    /// All before the colon.
    pub head: String,
    /// In upper case. Empty for a line that is no property.
    pub name: String,
    /// Unfolded, and still escaped and encoded.
    pub value: String,
}

impl Line {
    /// `value` is already escaped.
    pub fn new(head: &str, value: &str, ending: &str) -> Self {
        let (whole, mut raw) = (format!("{head}:{value}"), String::new());
        let (mut rest, mut room) = (whole.as_str(), LINE_LENGTH);
        while rest.len() > room {
            let (part, more) = rest.split_at(rest.floor_char_boundary(room));
            raw.extend([part, ending, " "]);
            (rest, room) = (more, LINE_LENGTH - 1);
        }
        Self::read(raw + rest + ending, &whole)
    }

    /// Together they are every byte of the text.
    pub fn all_in(text: &str) -> Vec<Self> {
        let mut all: Vec<(String, String)> = Vec::new();
        let breaks = if text.contains('\n') { '\n' } else { '\r' };
        for raw in text.split_inclusive(breaks) {
            let content = raw.trim_end_matches(['\r', '\n']);
            let says =
                |whole: &str, word| whole.split(':').next().is_some_and(|head| head.to_uppercase().contains(word));
            match all.last_mut() {
                // Quoted-printable has a way of its own to go on.
                Some((bytes, whole))
                    if whole.ends_with('=')
                        && says(whole, "QUOTED-PRINTABLE")
                        && !content.eq_ignore_ascii_case("END:VCARD") =>
                {
                    whole.pop();
                    whole.push_str(content);
                    bytes.push_str(raw);
                }
                Some((bytes, whole)) if content.starts_with([' ', '\t']) && !whole.is_empty() => {
                    whole.push_str(&content[1..]);
                    bytes.push_str(raw);
                }
                // Some phones do not indent a picture's lines.
                Some((bytes, whole)) if !content.contains(':') && says(whole, "BASE64") => {
                    whole.push_str(content);
                    bytes.push_str(raw);
                }
                _ => all.push((raw.to_owned(), content.trim_start_matches('\u{feff}').to_owned())),
            }
        }
        all.into_iter().map(|(raw, whole)| Self::read(raw, &whole)).collect()
    }

    fn read(raw: String, whole: &str) -> Self {
        let Some(head) = split_unquoted(whole, ':').next().filter(|head| head.len() < whole.len()) else {
            return Self { raw, head: String::new(), name: String::new(), value: whole.to_owned() };
        };
        let name = head.split(';').next().and_then(|name| name.rsplit('.').next()).unwrap_or_default();
        Self { raw, head: head.to_owned(), name: name.trim().to_uppercase(), value: whole[head.len() + 1..].to_owned() }
    }

    pub fn is_marker(&self, name: &str) -> bool {
        self.name == name && self.value.trim().eq_ignore_ascii_case("VCARD")
    }

    pub fn ending(&self) -> &'static str {
        if self.raw.ends_with('\n') && !self.raw.ends_with("\r\n") { "\n" } else { "\r\n" }
    }

    /// Apple ties a label to its line with one.
    pub fn group(&self) -> Option<&str> {
        Some(self.head.split(';').next()?.rsplit_once('.')?.0)
    }

    /// Names are in upper case. One that version 2.1 gives without a name is named.
    pub fn parameters(&self) -> impl Iterator<Item = (String, &str)> {
        split_unquoted(&self.head, ';').skip(1).filter(|it| !it.is_empty()).map(|parameter| {
            match parameter.split_once('=') {
                Some((name, value)) => (name.trim().to_uppercase(), value),
                None if ["BASE64", "QUOTED-PRINTABLE", "8BIT", "7BIT"].contains(&&*parameter.to_uppercase()) => {
                    ("ENCODING".into(), parameter)
                }
                None => ("TYPE".into(), parameter),
            }
        })
    }

    pub fn parameter(&self, wanted: &str) -> Option<String> {
        self.parameters().find(|(name, _)| name == wanted).map(|(_, value)| value.trim_matches('"').to_uppercase())
    }

    pub fn is_binary(&self) -> bool {
        self.parameter("ENCODING").is_some_and(|it| it == "B" || it == "BASE64") || self.is_data_uri()
    }

    pub fn is_data_uri(&self) -> bool {
        self.value.starts_with("data:") && ["PHOTO", "LOGO", "SOUND", "KEY"].contains(&self.name.as_str())
    }

    /// Its bytes are not UTF-8, and it does not say what they are.
    pub fn lacks_charset(&self) -> bool {
        self.parameter("CHARSET").is_none() && self.decoded() != self.value && self.decoded().contains('\u{fffd}')
    }

    /// Its head for a value that is written plainly, in UTF-8.
    pub fn plain_head(&self) -> String {
        let is_about_bytes = |parameter: &&str| {
            ["ENCODING=", "CHARSET=", "QUOTED-PRINTABLE"].iter().any(|it| parameter.to_uppercase().starts_with(it))
        };
        split_unquoted(&self.head, ';').filter(|parameter| !is_about_bytes(parameter)).collect::<Vec<_>>().join(";")
    }

    /// No longer encoded, and still escaped.
    pub fn decoded(&self) -> String {
        let is_quoted = self.parameter("ENCODING").is_some_and(|it| it == "QUOTED-PRINTABLE");
        let Some(bytes) = is_quoted.then(|| quoted_printable_decode(self.value.as_bytes())).flatten() else {
            return self.value.clone();
        };
        let encoding = self.parameter("CHARSET").and_then(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
        encoding.unwrap_or(encoding_rs::UTF_8).decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n")
    }

    /// The parts of a structured value, such as a name or an address.
    pub fn parts(&self) -> Vec<String> {
        let (decoded, mut parts, mut part) = (self.decoded(), Vec::new(), String::new());
        let mut letters = decoded.chars();
        while let Some(letter) = letters.next() {
            match letter {
                ';' => parts.push(std::mem::take(&mut part)),
                '\\' => match letters.next() {
                    Some('n' | 'N') => part.push('\n'),
                    Some(escaped @ ('\\' | ',' | ';' | ':' | '"')) => part.push(escaped),
                    other => part.extend(['\\'].into_iter().chain(other)),
                },
                _ => part.push(letter),
            }
        }
        parts.push(part);
        parts
    }

    pub fn text(&self) -> String {
        self.parts().join(";").trim().to_owned()
    }
}

/// Whatever a text holds, it stays one value.
pub fn escaped(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n");
    let text = text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "");
    text.replace('\\', "\\\\").replace('\n', "\\n").replace(',', "\\,").replace(';', "\\;")
}

fn split_unquoted(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    text.split(move |c| {
        is_quoted ^= c == '"';
        c == separator && !is_quoted
    })
}
