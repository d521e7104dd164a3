//! Finding passwords and keys in a program's arguments.

use super::supplied::{is_credential, password_in};
use crate::files;

/// How well-known services begin their keys.
const KEY_STARTS: [&str; 14] = [
    "AIza",
    "AKIA",
    "eyJ",
    "ghp_",
    "gho_",
    "github_pat_",
    "glpat-",
    "ntn_",
    "rk_live_",
    "sbp_",
    "sk-",
    "sk_",
    "xoxb-",
    "xoxp-",
];
const SHORTEST_BARE_KEY: usize = 20;
const SCHEMES: [&str; 3] = ["basic", "bearer", "token"];

/// The keys in one argument, which follows `previous`. A false alarm only stores a value as a secret.
pub fn keys_in<'a>(previous: &str, argument: &'a str) -> Vec<&'a str> {
    let is_file = |value: &str| {
        let path = files::expand_tilde(value.as_ref());
        path.is_absolute() && path.exists()
    };
    let is_value = |value: &str| !value.is_empty() && !value.starts_with("--") && !is_file(value);
    let mut keys = Vec::new();
    if previous.starts_with('-') && names_a_key(previous) && is_value(argument) {
        keys.push(argument);
    }
    let words = words(argument);
    for pair in words.windows(2) {
        let ((_, name), (gap, value)) = (pair[0], pair[1]);
        let is_assigned = gap.contains(['=', ':']) || name.starts_with("--");
        let is_key = is_assigned && names_a_key(name) || name.eq_ignore_ascii_case("bearer");
        let is_scheme = |word: &str| SCHEMES.contains(&word.to_lowercase().as_str());
        let follows_scheme = is_scheme(name) && argument.to_lowercase().contains("authorization");
        keys.extend(((is_key || follows_scheme) && !is_scheme(value) && is_value(value)).then_some(value));
    }
    for (_, word) in words {
        let is_known = word.len() >= SHORTEST_BARE_KEY && KEY_STARTS.iter().any(|start| word.starts_with(start));
        keys.extend(is_known.then_some(word));
        // Some services put the key in the address's path.
        keys.extend(word.strip_prefix("//").into_iter().flat_map(|rest| rest.split('/')).filter(|it| is_random(it)));
    }
    keys.extend(argument.split_whitespace().filter_map(password_in));
    keys.dedup();
    keys
}

fn names_a_key(name: &str) -> bool {
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    is_name && !name.starts_with("--no-") && is_credential(name, "")
}

fn is_random(part: &str) -> bool {
    let digits = part.chars().filter(char::is_ascii_digit).count();
    part.len() >= SHORTEST_BARE_KEY && digits > 1 && !part.contains(['.', '@'])
}

/// The words of a command line, an address or JSON, each with the punctuation before it.
fn words(text: &str) -> Vec<(&str, &str)> {
    let is_gap = |c: char| c.is_whitespace() || "=:;,&?{}[]\"'".contains(c);
    let (mut words, mut rest) = (Vec::new(), text);
    while let Some(start) = rest.find(|c| !is_gap(c)) {
        let (gap, from_word) = rest.split_at(start);
        let (word, after) = from_word.split_at(from_word.find(is_gap).unwrap_or(from_word.len()));
        words.push((gap, word));
        rest = after;
    }
    words
}
