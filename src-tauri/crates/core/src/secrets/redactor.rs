//! Masking secrets where another system echoes them, before its text reaches a model, a log or the journal.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::detect::password_in;

pub(super) const MASK: &str = "[secret]";
/// Masking anything shorter would garble ordinary text.
const SHORTEST: usize = 6;
/// A secret of letters alone, up to this long, may also be an ordinary word.
const LONGEST_WORD: usize = 12;

#[derive(Clone, Default)]
pub struct Redactor {
    /// Every spelling of every secret. The longest come first, so that a part is not masked before its whole.
    spellings: Vec<String>,
}

impl Redactor {
    /// Masks this secret from now on, and its parts: the token of "Bearer token", the password of an address or of
    /// Basic authentication, and each line of a key. Each is also masked as JSON or a URL would escape it.
    pub fn learn(&mut self, secret: &str) {
        let token = secret.split_once(' ').map(|(_, token)| token);
        let basic = BASE64_STANDARD.decode(token.unwrap_or(secret)).ok().and_then(|it| String::from_utf8(it).ok());
        // Some services take the key as the user name, with no password.
        let in_basic = basic.as_deref().and_then(|pair| pair.split_once(':'));
        let in_basic = in_basic.map(|(user, password)| if password.is_empty() { user } else { password });
        let parts = [Some(secret), token, password_in(secret), in_basic].into_iter().flatten();
        for part in parts.chain(secret.lines()).map(str::trim) {
            let in_json = json!(part).to_string();
            let in_json = &in_json[1..in_json.len() - 1];
            let in_url = part.bytes().map(|byte| match byte {
                _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => char::from(byte).to_string(),
                _ => format!("%{byte:02X}"),
            });
            if part.len() >= SHORTEST {
                self.spellings.extend([part.into(), in_json.into(), in_json.replace('/', "\\/"), in_url.collect()]);
            }
        }
        self.spellings.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.spellings.dedup();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.spellings.is_empty()
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.spellings.iter().any(|secret| text.contains(secret))
    }

    pub fn text(&self, text: &str) -> String {
        self.spellings.iter().fold(text.to_owned(), |text, secret| masked(&text, secret))
    }

    /// Masks every string in `value`.
    pub fn json(&self, value: &mut Value) {
        self.json_except(value, &[]);
    }

    /// Masks every string in `value`, except in the fields that `skipped` names.
    pub fn json_except(&self, value: &mut Value, skipped: &[&str]) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json_except(item, skipped)),
            Value::Object(fields) => {
                let others =
                    fields.iter_mut().filter(|(name, field)| field.is_object() || !skipped.contains(&name.as_str()));
                others.for_each(|(_, field)| self.json_except(field, skipped));
            }
            _ => {}
        }
    }
}

/// Masks `secret` in `text`. A password that may be an ordinary word, such as `postgres`, is not masked where it is
/// part of a longer name or is a URL's scheme.
fn masked(text: &str, secret: &str) -> String {
    if secret.len() > LONGEST_WORD || !secret.chars().all(char::is_alphabetic) {
        return text.replace(secret, MASK);
    }
    let (mut shown, mut done, joins) = (String::new(), 0, |c: char| c.is_alphabetic() || c == '_');
    for (at, _) in text.match_indices(secret) {
        let (before, after) = (&text[..at], &text[at + secret.len()..]);
        if !before.ends_with(joins) && !after.starts_with(joins) && !after.starts_with("://") {
            shown.extend([&text[done..at], MASK]);
            done = at + secret.len();
        }
    }
    shown + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_is_masked_in_each_spelling() {
        let mut redactor = Redactor::default();
        redactor.learn("Bearer ab/c\"d+1");
        redactor.learn("on");
        let echo = r#"Bearer ab/c"d+1, ab/c\"d+1, ab\/c\"d+1 and ?k=ab%2Fc%22d%2B1 on Bearer"#;
        assert_eq!(redactor.text(echo), "[secret], [secret], [secret] and ?k=[secret] on Bearer");
    }

    #[test]
    fn the_password_of_basic_authentication_is_masked() {
        let mut redactor = Redactor::default();
        redactor.learn(&BASE64_STANDARD.encode("annabel:hunter-2"));
        assert_eq!(redactor.text("annabel gave hunter-2"), "annabel gave [secret]");
    }

    #[test]
    fn a_password_that_is_a_word_leaves_names_alone() {
        let mut redactor = Redactor::default();
        redactor.learn("postgres://me:postgres@db/shop");
        let echo = "postgres_query on postgresql at postgres://me:postgres@db";
        assert_eq!(redactor.text(echo), "postgres_query on postgresql at postgres://me:[secret]@db");
    }
}
