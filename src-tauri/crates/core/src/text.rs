//! Text from callers and files, made safe to show where there is no markup to set it apart.

/// Spells out control, invisible and direction-changing characters.
pub fn inert(text: &str) -> String {
    let hides = |c: char| {
        c.is_control() && c != '\n' && c != '\t'
            || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    text.chars().map(|c| if hides(c) { c.escape_unicode().to_string() } else { c.to_string() }).collect()
}

/// A value that cannot pass for further lines of the output.
pub fn one_line(text: &str) -> String {
    inert(text).replace('\n', "\\n")
}
