//! The tablet drops the space at each line break of a highlight: "I had" is stored as "Ihad". The PDF's own text
//! says where its lines end.

use salver_core::fold::{fold_text, is_unspaced};

/// `lines` is how many the highlight covers. What the page's text does not hold comes back as it was.
pub fn restore(stored: &str, lines: usize, page_text: &str) -> String {
    let (mut page, mut breaks, mut hyphenated) = (String::new(), Vec::new(), Vec::new());
    for line in page_text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        page.extend(line.chars().map(squeezed));
        breaks.push(page.len());
        hyphenated.extend(line.ends_with(['-', '‐', '\u{ad}']).then_some(page.len()));
    }
    let wanted: String = stored.chars().map(squeezed).collect();
    let breaks_within = |start: usize| {
        breaks.iter().filter_map(move |at| at.checked_sub(start)).filter(|at| (1..wanted.len()).contains(at))
    };
    // The same words may stand on the page twice, broken differently.
    let starts = page.match_indices(&wanted).map(|(start, _)| start);
    let Some(start) = starts.min_by_key(|start| (breaks_within(*start).count() + 1).abs_diff(lines)) else {
        return stored.to_owned();
    };
    let breaks: Vec<_> = breaks_within(start).filter(|at| !hyphenated.contains(&(start + at))).collect();

    let (mut restored, mut at) = (String::new(), 0);
    for character in stored.chars() {
        let length = squeezed(character).len();
        let joins = |before: char| {
            before.is_whitespace() || "-‐–—\u{ad}".contains(before) || is_wide(before) || is_wide(character)
        };
        if length > 0 && breaks.contains(&at) && !restored.ends_with(joins) {
            restored.push(' ');
        }
        restored.push(character);
        at += length;
    }
    restored
}

/// As it is compared: ligatures are spelled out, and spaces and hyphens, which the two readers differ on, are dropped.
fn squeezed(character: char) -> String {
    let mut folded = fold_text(character.encode_utf8(&mut [0; 4]));
    folded.retain(|c| !c.is_whitespace() && !c.is_control() && !"-‐\u{ad}\u{fffe}".contains(c));
    folded
}

fn is_wide(character: char) -> bool {
    is_unspaced(character) || matches!(character, '\u{3000}'..='\u{303f}' | '\u{ff00}'..='\u{ff60}')
}

#[cfg(test)]
mod tests {
    #[test]
    fn spaces_return_only_where_a_line_ended_between_words() {
        for (stored, lines, page, restored) in [
            ("Ihad a plan", 2, "and so I\nhad a plan", "I had a plan"),
            ("I had a plan", 2, "and so I \n\nhad a plan", "I had a plan"),
            ("well-known", 2, "a well-\nknown fact", "well-known"),
            ("international", 2, "an inter-\nnational fair", "international"),
            ("the finaloffer", 2, "the ﬁnal\noﬀer", "the final offer"),
            ("没有空格", 2, "这里没有\n空格", "没有空格"),
            ("into", 2, "into the woods, and in\nto tea", "in to"),
            ("Ihad", 2, "other words", "Ihad"),
            ("", 2, "", ""),
        ] {
            assert_eq!(super::restore(stored, lines, page), restored);
        }
    }
}
