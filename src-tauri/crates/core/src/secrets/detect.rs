//! Recognising passwords and keys in arguments, addresses and named values. A false alarm only stores a harmless value
//! as a secret, so the guesses lean towards "key".

use std::ops::Range;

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
/// The shortest text that counts as a key when no name stands beside it. The first limit is for an argument, and the
/// second for an address.
const SHORTEST_BARE_KEY: usize = 20;
const SHORTEST_KEY_IN_ADDRESS: usize = 16;
/// No ordinary word is this long.
const SHORTEST_UNBROKEN_KEY: usize = 24;
const SCHEMES: [&str; 3] = ["basic", "bearer", "token"];

/// Whether a plain value is likely to be a password or key, by its name or its form.
pub fn is_credential(name: &str, value: &str) -> bool {
    const KEY_WORDS: &str = "auth authorization cookie credential credentials key keys passwd password secret token";
    /// A name that ends in one of these, such as `KEY_FILE`, describes a key and does not hold one.
    const DESCRIBING_WORDS: &str = "dir file host id method mode name path port type uri url user username";
    let name = name.to_lowercase().replace("project_key", "").replace("space_key", "");
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_key_word =
        |word: &&str| ["pass", "pat"].contains(word) || KEY_WORDS.split(' ').any(|key_word| word.ends_with(key_word));
    let only_describes = DESCRIBING_WORDS.split(' ').any(|last| words.last() == Some(&last));
    words.iter().any(is_key_word) && !only_describes || value.contains("Bearer ") || password_in(value).is_some()
}

/// The password of `scheme://user:password@host`.
pub(super) fn password_in(address: &str) -> Option<&str> {
    let authority = address.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

/// The keys in one argument of a program. `previous` is the argument before it, which may be an option such as
/// `--token`.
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
    }
    for address in argument.split(|c: char| c.is_whitespace() || "\"',".contains(c)) {
        for key in keys_in_address(address).into_iter().map(|at| &address[at]) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
    }
    keys.extend(argument.split_whitespace().filter_map(password_in));
    keys.dedup();
    keys
}

/// Where the keys are in the path and the query of an address, from left to right.
pub fn keys_in_address(address: &str) -> Vec<Range<usize>> {
    let Some((_, from_host)) = address.split_once("://") else { return Vec::new() };
    let host_length = from_host.find(['/', '?', '#']).unwrap_or(from_host.len());
    let (mut keys, mut start, mut previous) = (Vec::new(), address.len() - from_host.len() + host_length, "");
    for part in address[start..].split(['/', '?', '&', ';', '#']) {
        let key = match part.split_once('=') {
            // Base64 ends in equals signs, which assign nothing.
            Some((name, value)) if !value.trim_matches('=').is_empty() => {
                (is_credential(&decoded(name), &decoded(value)) || looks_random(value)).then_some(value)
            }
            // This finds `/token/abc123`, and leaves `/auth/callback` alone.
            _ if names_a_key(previous) && part.len() >= 6 && part.contains(|c: char| c.is_ascii_digit()) => Some(part),
            _ => looks_random(part).then_some(part),
        };
        let end = start + part.len();
        keys.extend(key.map(|key| end - key.len()..end));
        (start, previous) = (end + 1, part);
    }
    keys
}

fn decoded(part: &str) -> String {
    percent_encoding::percent_decode_str(&part.replace('+', " ")).decode_utf8_lossy().into_owned()
}

fn names_a_key(name: &str) -> bool {
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    is_name && !name.starts_with("--no-") && is_credential(name, "")
}

/// Whether a part of an address reads as a generated key, and not as words or as `package@version`.
fn looks_random(part: &str) -> bool {
    let is_random = |piece: &str| {
        let count = |is_kind: fn(&char) -> bool| piece.chars().filter(is_kind).count();
        let mixes_case = count(char::is_ascii_uppercase) > 3 && count(char::is_ascii_lowercase) > 3;
        let is_unbroken = piece.len() >= SHORTEST_UNBROKEN_KEY && count(char::is_ascii_alphanumeric) == piece.len();
        let is_known = KEY_STARTS.iter().any(|start| piece.starts_with(start));
        piece.len() >= SHORTEST_KEY_IN_ADDRESS
            && (count(char::is_ascii_digit) > 1 || mixes_case || is_unbroken || is_known)
    };
    !part.contains('@') && part.split('.').any(is_random)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_found_in_the_path_and_the_query() {
        let cases: [(&str, &[&str]); 13] = [
            ("/api/mcp/s/ZDkxYmMtNGEtYWJjZA==/mcp", &["ZDkxYmMtNGEtYWJjZA=="]),
            ("/mcp/sk-ak-abcdefghijkl/sse", &["sk-ak-abcdefghijkl"]),
            ("/3f2b8c1e-7a4d-4e0b-9c55-0d1e2f3a4b5c/mail", &["3f2b8c1e-7a4d-4e0b-9c55-0d1e2f3a4b5c"]),
            ("/u/eyJhbGciOiJub25lIn0.e30.x", &["eyJhbGciOiJub25lIn0.e30.x"]),
            ("/qwhdkzmxncbvlapsoeirutyg", &["qwhdkzmxncbvlapsoeirutyg"]),
            ("/token/abc123/mcp", &["abc123"]),
            ("/mcp?team=é&apiKey=k%2B1&sig=0123456789abcdef", &["k%2B1", "0123456789abcdef"]),
            ("?key=a", &["a"]),
            ("?auth%5Btoken%5D=a&h=Bearer+b&db=x%3A%2F%2Fm%3Ap%40h", &["a", "Bearer+b", "x%3A%2F%2Fm%3Ap%40h"]),
            ("", &[]),
            ("/v1/auth/callback?key=", &[]),
            ("/servers/sequential-thinking-server/mcp?team=a", &[]),
            ("/tools/files-server-2025@1.20.3", &[]),
        ];
        for (rest, expected) in cases {
            let address = format!("https://a1b2c3d4e5f6a7b8c9.example.test:8443{rest}");
            assert_eq!(Vec::from_iter(keys_in_address(&address).into_iter().map(|at| &address[at])), expected);
        }
    }

    #[test]
    fn credentials_are_told_by_name_or_form() {
        let cases = [
            ("Authorization", "", true),
            ("GITHUB_PAT", "", true),
            ("DATABASE_URL", "postgres://me:pw@db/shop", true),
            ("apiKey", "", true),
            ("API_KEY_2", "", true),
            ("MCP_HEADERS", r#"{"Authorization": "Bearer a"}"#, true),
            ("JIRA_PROJECT_KEY", "PLATFORM", false),
            ("KEYCLOAK_URL", "https://example.test:1/@a", false),
            ("AUTH_MODE", "service", false),
            ("PATH", "/usr/bin", false),
            ("GIT_AUTHOR_NAME", "Ann", false),
            ("REMOTE", "ssh://git@example.test/a", false),
        ];
        for (name, value, expected) in cases {
            assert_eq!(is_credential(name, value), expected, "{name}");
        }
    }
}
