//! Keeping the parser out of the messages inside a message. It recurses for each, and copies all the bytes for each, so
//! one small mail from a stranger could end the process. They stay attachments, which are opened one at a time.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

/// What the parser is shown in place of rfc822, global and digest. It is as long, so offsets hold.
pub const MASK: &str = "x-mail";
const SUBTYPES: &str = "(?i-u:rfc822|global|digest)";

/// A Content-Type up to such a subtype, as leniently as the parser reads it: with spaces in its name, and comments.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    let name: String = "content-type".chars().map(|letter| format!(r"{letter}[^\S\n]*")).collect();
    let (folded, comment) = (r"\n[ \t]", r"\((?:[^\n]|\n[ \t])*\)");
    Regex::new(&format!(r"(?i-u){name}:(?:[^;\n]|{folded}|{comment})*{SUBTYPES}")).expect("a fixed pattern")
});
static SUBTYPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(SUBTYPES).expect("a fixed pattern"));

/// With how many types were masked.
pub fn masked(bytes: &[u8]) -> (Cow<'_, [u8]>, usize) {
    let mut count = 0;
    let masked = HEADER.replace_all(bytes, |header: &Captures| {
        count += 1;
        SUBTYPE.replace_all(&header[0], MASK.as_bytes()).into_owned()
    });
    (masked, count)
}

#[test]
fn no_spelling_lets_the_parser_into_a_message() {
    let types = [
        "Content-Type: message/rfc822",
        "CONTENT - TYPE : Message/Global; name=a",
        "Content-Type: (rfc822;) message/\r\n rfc822",
        "Content-Type: message(a;(b;);)/rfc822",
        "Content-Type: multipart/digest; boundary=digest\r\n\r\n--digest",
    ];
    for header in types {
        let bytes = format!("{header}\r\n\r\nSubject: Inner\r\n\r\nText\r\n--digest--\r\n");
        let parsed = super::Parsed::of(bytes.as_bytes());
        assert!(!parsed.message.parts.iter().any(|part| part.is_message()), "{header}");
        assert!(parsed.message.parts.iter().any(|part| part.contents().starts_with(b"Subject: Inner")), "{header}");
    }
}
