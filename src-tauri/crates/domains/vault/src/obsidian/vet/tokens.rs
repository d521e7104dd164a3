//! The words and signs of a Dataview query.

use std::sync::LazyLock;

use regex::Regex;

use super::code::pattern;

/// A text in quotes, a link, a comment, a tag, a number, a name or a sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)"(?:\\.|[^"\\])*"|\[\[[^\[\]]*\]\]|//[^\r\n]*|#[^\s"()\[\],]+|[0-9][0-9.]*|\w[\w-]*|=>|\S"#)
});

pub(super) fn of(query: &str) -> Vec<&str> {
    TOKEN.find_iter(query).map(|token| token.as_str()).filter(|token| !token.starts_with("//")).collect()
}

pub(super) fn neighbours<'a>(tokens: &[&'a str], at: usize) -> (&'a str, &'a str) {
    let token = |at: Option<usize>| at.and_then(|at| tokens.get(at)).copied().unwrap_or_default();
    (token(at.checked_sub(1)), token(Some(at + 1)))
}

pub(super) fn nesting(token: &str) -> i32 {
    i32::from(is_in("( [ {", token)) - i32::from(is_in(") ] }", token))
}

pub(super) fn is_in(list: &str, token: &str) -> bool {
    list.split_whitespace().any(|word| word.eq_ignore_ascii_case(token))
}

pub(super) fn is_operand(token: &str) -> bool {
    is_name(token) || is_number(token) || is_literal(token) || token.starts_with('#')
}

/// An emoji is a name too.
pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_' || !c.is_ascii())
}

pub(super) fn is_number(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit())
}

pub(super) fn is_literal(token: &str) -> bool {
    token.starts_with('"') || token.starts_with("[[")
}
