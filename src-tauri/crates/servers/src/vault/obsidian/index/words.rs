//! Text as it is searched: without case or accents, and cut into terms.

use unicode_normalization::char::decompose_compatible;

/// Lines stay lines.
pub fn fold_text(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    text.chars().for_each(|c| fold_char(c, &mut folded));
    folded
}

pub(super) fn fold_char(c: char, folded: &mut String) {
    if c.is_ascii() {
        return folded.push(c.to_ascii_lowercase());
    }
    decompose_compatible(c, |part| {
        for lower in part.to_lowercase() {
            match lower {
                // Accents, and Hebrew and Arabic vowels: the marks of Japanese and of Indian scripts make other letters.
                '\u{300}'..='\u{36f}'
                | '\u{591}'..='\u{5bd}'
                | '\u{5bf}'
                | '\u{5c1}'..='\u{5c2}'
                | '\u{64b}'..='\u{652}' => {}
                'ß' => folded.push_str("ss"),
                'æ' => folded.push_str("ae"),
                'œ' => folded.push_str("oe"),
                'ø' => folded.push('o'),
                'ł' => folded.push('l'),
                'đ' => folded.push('d'),
                'ı' => folded.push('i'),
                'ς' => folded.push('σ'),
                '’' => folded.push('\''),
                other => folded.push(other),
            }
        }
    });
}

/// Of scripts that put no space between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

pub(super) fn is_letter(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphanumeric() } else { c.is_alphanumeric() && !is_unspaced(c) }
}

/// Each word. Where there are no spaces, each character with the next, and the last one alone.
pub(super) fn terms<'a>(folded: &'a str, mut found: impl FnMut(&'a str)) {
    let (mut word_start, mut unspaced) = (None, None);
    for (at, c) in folded.char_indices().chain([(folded.len(), ' ')]) {
        let is_letter = is_letter(c);
        if let Some(start) = unspaced.take() {
            found(&folded[start..at + if is_unspaced(c) { c.len_utf8() } else { 0 }]);
        }
        match word_start {
            None if is_letter => word_start = Some(at),
            Some(start) if !is_letter => {
                found(&folded[start..at]);
                word_start = None;
            }
            _ => {}
        }
        if !is_letter && is_unspaced(c) {
            unspaced = Some(at);
        }
    }
}

/// How much an occurrence counts: most as a whole word, less as a word's start, least inside one.
pub(super) fn weight(folded: &str, start: usize, end: usize) -> u32 {
    let joins =
        |outside: Option<char>, inside: Option<char>| outside.is_some_and(is_letter) && inside.is_some_and(is_letter);
    let found = &folded[start..end];
    match joins(folded[..start].chars().next_back(), found.chars().next()) {
        true => 1,
        false if joins(folded[end..].chars().next(), found.chars().next_back()) => 4,
        false => WHOLE_WORD,
    }
}

pub(super) const WHOLE_WORD: u32 = 10;
