//! format=flowed (RFC 3676), in which a line that ends in a space goes on in the next.

const SIGNATURE_MARK: &str = "-- ";

/// With `deletes_space`, the sender added that space, as it must to break a link or a Chinese sentence.
pub fn unflowed(text: &str, deletes_space: bool) -> String {
    let mut joined = String::with_capacity(text.len());
    // The depth of quoting of a line that goes on.
    let mut open = None;
    for line in text.lines() {
        let unquoted = line.trim_start_matches('>');
        let depth = line.len() - unquoted.len();
        let words = unquoted.strip_prefix(' ').unwrap_or(unquoted);
        if open != Some(depth) || words == SIGNATURE_MARK || words.is_empty() {
            if !joined.is_empty() {
                joined.push('\n');
            }
            // The sender puts a space before its own `>`, which would otherwise pass for a quote.
            if depth > 0 || words.starts_with('>') {
                joined.push_str(&line[..line.len() - words.len()]);
            }
        }
        let goes_on = words.ends_with(' ') && words != SIGNATURE_MARK;
        joined.push_str(if goes_on && deletes_space { &words[..words.len() - 1] } else { words });
        open = goes_on.then_some(depth);
    }
    joined
}

#[test]
fn only_soft_breaks_are_joined() {
    let cases = [
        ("One \r\nline.\r\nTwo", false, "One line.\nTwo"),
        ("https://x.test/AB \r\nCD and  \r\nmore", true, "https://x.test/ABCD and more"),
        ("> Shall \n> we? \n>> Well\nYes", false, "> Shall we? \n>> Well\nYes"),
        ("Bye \n-- \nAnn", false, "Bye \n-- \nAnn"),
        ("Dear Ann, \n\n From here\n > 5", false, "Dear Ann, \n\nFrom here\n > 5"),
    ];
    for (text, deletes_space, expected) in cases {
        assert_eq!(unflowed(text, deletes_space), expected);
    }
}
