//! Headings, lists and tables as text, the same for every format.

const DEEPEST_HEADING: usize = 6;
const DEEPEST_LIST: usize = 9;

/// `level` is from 1.
pub(super) fn heading(level: usize, text: &str) -> String {
    format!("\n{} {}", "#".repeat(level.clamp(1, DEEPEST_HEADING)), one_line(text))
}

/// `depth` is from 0.
pub(super) fn list_item(depth: usize, marker: &str, text: &str) -> String {
    format!("{}{marker} {text}", "  ".repeat(depth.min(DEEPEST_LIST)))
}

/// Empty if no cell has text.
pub(crate) fn row<T: AsRef<str>>(cells: impl IntoIterator<Item = T>) -> String {
    let mut cells: Vec<_> = cells.into_iter().map(|cell| one_line(cell.as_ref()).replace('|', "\\|")).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    if cells.is_empty() { String::new() } else { format!("| {} |", cells.join(" | ")) }
}

pub(super) fn link(text: &str, address: &str) -> String {
    let is_plain = text.trim().is_empty() || text.trim() == address.trim_start_matches("mailto:");
    if is_plain { text.to_owned() } else { format!("[{text}]({address})") }
}

pub(super) fn struck(text: &str) -> String {
    if text.trim().is_empty() { text.to_owned() } else { format!("~~{text}~~") }
}

pub(super) fn picture(description: &str) -> String {
    format!("[Picture: {}]", one_line(description))
}

pub(super) fn one_line(text: &str) -> String {
    text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Leaves out the blank ones.
pub(crate) fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n")
}

/// A text's parts: its body, and those of the others that are not empty.
pub(super) fn text_parts(body: &str, others: [(&str, Vec<String>); 3]) -> Vec<super::Part> {
    let others = others.map(|(label, texts)| super::Part::new(label, &lines(texts)));
    let mut parts = vec![super::Part::new("Text", body)];
    parts.extend(others.into_iter().filter(|part| !part.text.is_empty()));
    parts
}

pub(super) fn slide(number: usize, total: usize, shown: &str, notes: &str) -> super::Part {
    let notes = if notes.trim().is_empty() { String::new() } else { format!("Notes: {}", notes.trim()) };
    super::Part::new(format!("Slide {number} of {total}"), &lines([shown.to_owned(), notes]))
}
