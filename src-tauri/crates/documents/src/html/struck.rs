//! Text that a style strikes through, such as an old price. The layout marks only what is in `<del>` or `<s>`.

use html2text::config::plain;
use html2text::{Comment, Handle};

use super::tree::{attribute, descendants, tag};

/// Puts each such text into a `<del>` of its own, which leaves tables and lists whole.
pub fn mark(root: &Handle) {
    let mut waiting = vec![(root.clone(), false)];
    while let Some((node, is_within_struck)) = waiting.pop() {
        if matches!(tag(&node), "del" | "s") {
            continue;
        }
        let is_struck = is_within_struck || strikes(&node);
        for child in node.children.borrow_mut().iter_mut() {
            if !tag(child).is_empty() {
                waiting.push((child.clone(), is_struck));
            } else if is_struck
                && is_words(child)
                && let Some(del) = new_del()
            {
                del.children.borrow_mut().push(child.clone());
                *child = del;
            }
        }
    }
}

fn strikes(node: &Handle) -> bool {
    let is_line_through =
        |rule: &str| rule.trim_start().starts_with("text-decoration") && rule.contains("line-through");
    tag(node) == "strike"
        || attribute(node, "style").is_some_and(|style| style.to_lowercase().split(';').any(is_line_through))
        // Tailwind's name for that style.
        || attribute(node, "class").is_some_and(|names| names.split_whitespace().any(|name| name == "line-through"))
}

/// The library keeps a text's contents private, but writes them out.
fn is_words(node: &Handle) -> bool {
    let mut written = Vec::new();
    !matches!(node.data, Comment { .. }) && node.serialize(&mut written).is_ok() && !written.trim_ascii().is_empty()
}

/// The library makes elements only by parsing.
fn new_del() -> Option<Handle> {
    let dom = plain().parse_html("<del>".as_bytes()).ok()?;
    descendants(&dom.document).find(|node| tag(node) == "del")
}
