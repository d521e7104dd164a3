//! Typed text as Markdown. What was typed stays text, apart from `#tags` and `[[links]]`, which are meant for a vault.

use super::{Emphasis, LINE_BREAK, Paragraph, Span, Style, Text};

impl Text {
    pub fn markdown(&self) -> String {
        let (mut markdown, mut depth_before) = (String::new(), None::<u8>);
        for (paragraph, number) in self.numbered() {
            let words = inline(paragraph);
            if words.trim().is_empty() {
                continue;
            }
            // A list that began four spaces in would be code.
            let depth =
                paragraph.style.list_depth().map(|depth| depth.min(depth_before.map_or(0, |before| before + 1)));
            let mark = match paragraph.style {
                Style::Plain => String::new(),
                Style::Title => "# ".into(),
                Style::Subheading => "## ".into(),
                Style::MinorHeading => "### ".into(),
                Style::Bullet { .. } => "- ".into(),
                Style::Checkbox { is_ticked, .. } => format!("- [{}] ", if is_ticked { 'x' } else { ' ' }),
                Style::Numbered { .. } => format!("{number}. "),
            };
            if !markdown.is_empty() {
                markdown.push_str(if depth.is_some() && depth_before.is_some() { "\n" } else { "\n\n" });
            }
            let indent = "    ".repeat(depth.unwrap_or(0).into());
            let line_break = match (paragraph.style, depth) {
                (Style::Plain, _) => "  \n".to_owned(),
                (_, Some(_)) => format!("  \n{indent}    "),
                (_, None) => " ".to_owned(),
            };
            let lines: Vec<_> =
                words.split(LINE_BREAK).map(str::trim).filter(|line| !line.is_empty()).map(unmarked).collect();
            markdown.push_str(&format!("{indent}{mark}{}", lines.join(&line_break)));
            depth_before = depth;
        }
        markdown
    }
}

fn inline(Paragraph { spans, .. }: &Paragraph) -> String {
    let mut line = String::new();
    for (index, span) in spans.iter().enumerate() {
        let (text, words) = (span.text.as_str(), span.text.trim());
        let padding = if words.is_empty() { None } else { text.split_once(words) };
        let Some((before, after)) = padding else {
            line.push_str(text);
            continue;
        };
        let (earlier, later) = (spans[..index].last(), spans.get(index + 1));
        let stands_alone = (!before.is_empty()
            || earlier.is_none_or(|span| ends_a_word(span, span.text.chars().last())))
            && (!after.is_empty() || later.is_none_or(|span| ends_a_word(span, span.text.chars().next())));
        // Stars are sure to count only at the edges of words.
        let (open, close) = match (span.emphasis.bold, span.emphasis.italic, stands_alone) {
            (true, true, true) => ("***", "***"),
            (true, false, true) => ("**", "**"),
            (false, true, true) => ("*", "*"),
            (true, true, false) => ("<b><i>", "</i></b>"),
            (true, false, false) => ("<b>", "</b>"),
            (false, true, false) => ("<i>", "</i>"),
            (false, false, _) => ("", ""),
        };
        line.extend([before, open, &escaped(words), close, after]);
    }
    line
}

/// `edge` is the neighbour's nearest character.
fn ends_a_word(neighbour: &Span, edge: Option<char>) -> bool {
    let is_plain = neighbour.emphasis == Emphasis::default();
    edge.is_some_and(|edge| edge.is_whitespace() || is_plain && ".,;:!?()\"'".contains(edge))
}

fn escaped(words: &str) -> String {
    let (mut escaped, mut before) = (String::new(), ' ');
    for character in words.chars() {
        let is_mark = match character {
            '\\' | '*' | '`' | '<' => true,
            '_' => !before.is_alphanumeric(),
            '(' => before == ']',
            '~' | '=' | '%' => before == character,
            _ => false,
        };
        escaped.extend(is_mark.then_some('\\').into_iter().chain([character]));
        before = character;
    }
    escaped
}

/// Keeps a line's first word from making it a heading, a quote or a list.
fn unmarked(line: &str) -> String {
    let word = line.split(' ').next().unwrap_or_default();
    let digits = word.strip_suffix(['.', ')']).filter(|digits| digits.parse::<u32>().is_ok());
    match digits {
        Some(digits) => format!("{digits}\\{}", &line[digits.len()..]),
        None if word.starts_with('>') || word.chars().all(|mark| "#-+=".contains(mark)) => format!("\\{line}"),
        None => line.to_owned(),
    }
}
