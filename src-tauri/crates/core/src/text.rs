//! Text from callers and files: cut to length, and made safe to show where there is no markup to set it apart.

use crate::{Error, Result};

/// Spells out control, invisible and direction-changing characters.
pub fn escape_invisible(text: &str) -> String {
    let hides = |c: char| {
        c.is_control() && c != '\n' && c != '\t'
            || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    text.chars().map(|c| if hides(c) { c.escape_unicode().to_string() } else { c.to_string() }).collect()
}

/// At most `most` characters, and an ellipsis when there were more.
pub fn clip(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// At most `most` characters from the `offset`th on, and the offset of the rest if there is any.
pub fn part_from(text: &str, offset: usize, most: usize) -> Result<(&str, Option<usize>)> {
    let mut starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let past_end = || Error::invalid(format!("The offset is past the end, which is at {}.", text.chars().count()));
    let start = starts.nth(offset).ok_or_else(past_end)?;
    let end = starts.nth(most.saturating_sub(1)).unwrap_or(text.len());
    Ok((&text[start..end], (end < text.len()).then_some(offset + most)))
}

pub fn json_bytes(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

/// How many of a text's first characters take at most this many bytes in JSON.
pub fn letters_within(text: &str, room: usize) -> usize {
    let mut bytes = 0;
    let fits = |letter: &char| {
        bytes += match letter {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            '\0'..' ' => 6,
            other => other.len_utf8(),
        };
        bytes <= room
    };
    text.chars().take_while(fits).count()
}

/// Escapes a value so that it cannot pass for further lines of the output.
pub fn one_line(text: &str) -> String {
    escape_invisible(text).replace('\n', "\\n")
}

/// Normalizes case and Unicode composition, so that names compare as people expect.
pub fn caseless(text: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(text).collect::<String>().to_lowercase()
}
