//! Text is decoded by the charset that it names, or else as UTF-8. Nothing is guessed, and what is lost is said.

use mail_parser::decoders::charsets::map::charset_decoder;
use salver_core::text::clip;

const LOST: char = char::REPLACEMENT_CHARACTER;
const LONGEST_NAME: usize = 40;

pub fn is_known_charset(name: &str) -> bool {
    charset_decoder(name.as_bytes()).is_some() || encoding_rs::Encoding::for_label(name.as_bytes()).is_some()
}

/// A byte order mark outranks the name.
pub fn decoded(bytes: &[u8], charset: Option<&str>) -> String {
    match charset.and_then(|name| charset_decoder(name.as_bytes())) {
        Some(decode) if encoding_rs::Encoding::for_bom(bytes).is_none() => decode(bytes),
        _ => encoding_rs::UTF_8.decode(bytes).0.into_owned(),
    }
}

/// The last character does not count, since it may only have been cut in two.
pub fn has_lost_characters(text: &str) -> bool {
    text.strip_suffix(LOST).unwrap_or(text).contains(LOST)
}

/// A sentence that says why characters of `bytes` were lost in `text`, if any were.
pub fn loss(text: &str, bytes: &[u8], charset: Option<&str>) -> Option<String> {
    if !has_lost_characters(text) || str::from_utf8(bytes).is_ok_and(|sent| sent.contains(LOST)) {
        return None;
    }
    let cause = match charset.filter(|name| !name.is_empty()) {
        None => "the text names no charset, and is not UTF-8".to_owned(),
        Some(name) if is_known_charset(name) => format!("the text is not valid {}", clip(name, LONGEST_NAME)),
        Some(name) => format!("the text's charset, {}, is unknown", clip(name, LONGEST_NAME)),
    };
    Some(format!("Some characters show as {LOST}: {cause}."))
}
