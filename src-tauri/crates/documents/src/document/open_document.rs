//! OpenDocument texts and presentations.

use std::collections::HashMap;

use roxmltree::Node;

use super::package::{Package, Result, child, children, descendants, name};
use super::{DAMAGED, Document, layout};

/// Of spaces, or of equal cells. Empty ones are often repeated to the edge of the grid.
const MOST_REPEATS: usize = 256;

pub(super) fn read(package: &Package) -> Result<Document> {
    let (mut reader, mut margins) = (Reader::default(), Vec::new());
    package.optional_xml("styles.xml", |root| {
        reader.learn_lists(root);
        let in_margins = descendants(root, "master-page").flat_map(|page| page.children());
        for margin in in_margins.filter(|it| name(*it).starts_with("header") || name(*it).starts_with("footer")) {
            let text = reader.blocks(margin);
            if !margins.contains(&text) {
                margins.push(text);
            }
        }
        Ok(())
    })?;
    package.xml("content.xml", |root| {
        reader.learn_lists(root);
        if let Some(presentation) = child(root, &["body", "presentation"]) {
            let total = children(presentation, "page").count();
            let slides = children(presentation, "page").zip(1..).map(|(page, number)| {
                let notes = child(page, &["notes"]).map(|notes| reader.blocks(notes)).unwrap_or_default();
                layout::slide(number, total, &reader.blocks(page), &notes)
            });
            return if total == 0 { Err("it has no slides") } else { Ok(Document::of(slides.collect())) };
        }
        let body = reader.blocks(child(root, &["body", "text"]).ok_or(DAMAGED)?);
        let others = [("Footnotes", reader.notes), ("Comments", reader.comments), ("Headers and footers", margins)];
        Ok(Document::of(layout::text_parts(&body, others)))
    })
}

#[derive(Default)]
struct Reader {
    /// Where each numbered level of a list style starts, by the style's name and the depth from 0.
    starts: HashMap<(String, usize), usize>,
    /// The next number of each, for a list that continues the one before it.
    following: HashMap<(String, usize), usize>,
    notes: Vec<String>,
    comments: Vec<String>,
}

fn number(node: Node, attribute: &str) -> Option<usize> {
    node.attribute(attribute)?.parse().ok()
}

fn repeats(node: Node, attribute: &str) -> usize {
    number(node, attribute).unwrap_or(1).min(MOST_REPEATS)
}

impl Reader {
    fn learn_lists(&mut self, root: Node) {
        for level in descendants(root, "list-level-style-number") {
            let style = level.parent().and_then(|style| style.attribute("name")).unwrap_or_default();
            let depth = number(level, "level").unwrap_or(1).saturating_sub(1);
            self.starts.insert((style.to_owned(), depth), number(level, "start-value").unwrap_or(1));
        }
    }

    fn blocks(&mut self, node: Node) -> String {
        layout::lines(node.children().map(|block| self.block(block)))
    }

    fn block(&mut self, node: Node) -> String {
        match name(node) {
            // Deleted text is kept in the first, and the others are not part of the page.
            "tracked-changes" | "notes" | "forms" | "table-of-content-source" => String::new(),
            kind @ ("p" | "h") => {
                let mut boxes = Vec::new();
                let mut text = self.inline(node, &mut boxes).trim().to_owned();
                if kind == "h" && !text.is_empty() {
                    text = layout::heading(number(node, "outline-level").unwrap_or(1), &text);
                }
                layout::lines([text].into_iter().chain(boxes))
            }
            "list" => self.list(node),
            "table-row" => layout::row(
                node.children()
                    .filter(Node::is_element)
                    .flat_map(|cell| std::iter::repeat_n(self.blocks(cell), repeats(cell, "number-columns-repeated"))),
            ),
            _ => self.blocks(node),
        }
    }

    fn list(&mut self, list: Node) -> String {
        let lists = || list.ancestors().filter(|it| name(*it) == "list");
        let (style, depth) = (lists().find_map(|it| it.attribute("style-name")), lists().count() - 1);
        let level = (style.unwrap_or_default().to_owned(), depth);
        let continues = list.attribute("continue-numbering") == Some("true") || list.has_attribute("continue-list");
        let mut next = self.following.get(&level).filter(|_| continues).or(self.starts.get(&level)).copied();
        let mut lines = Vec::new();
        for item in list.children().filter(Node::is_element) {
            let text = self.blocks(item);
            if name(item) == "list-item" && item.first_element_child().is_some_and(|first| name(first) == "p") {
                let count = next.map(|next| number(item, "start-value").unwrap_or(next));
                next = count.map(|count| count.saturating_add(1));
                let marker = count.map_or_else(|| "-".to_owned(), |count| format!("{count}."));
                lines.extend((!text.is_empty()).then(|| layout::list_item(depth, &marker, &text)));
            } else {
                lines.push(text);
            }
        }
        self.following.extend(next.map(|next| (level, next)));
        layout::lines(lines)
    }

    /// The text within a paragraph. What floats beside it goes to `boxes`, so that it splits no sentence.
    fn inline(&mut self, node: Node, boxes: &mut Vec<String>) -> String {
        let mut text = String::new();
        for inner in node.children() {
            match name(inner) {
                _ if inner.is_text() => text += &inner.text().unwrap_or_default().replace('\n', " "),
                "s" => text += &" ".repeat(repeats(inner, "c")),
                "tab" => text.push('\t'),
                "line-break" => text.push('\n'),
                "ruby-text" => {}
                "a" => text += &layout::link(&self.inline(inner, boxes), inner.attribute("href").unwrap_or_default()),
                "note" => {
                    let words = layout::one_line(&self.blocks(inner));
                    let mark = format!("[^{}]", self.notes.len() + 1);
                    self.notes.push(format!("{mark}: {words}"));
                    text += &mark;
                }
                "annotation" => {
                    let author = child(inner, &["creator"]).and_then(|it| it.text()).map(|it| format!("{it}: "));
                    let words = layout::one_line(&self.blocks(inner));
                    let mark = format!("[^comment {}]", self.comments.len() + 1);
                    self.comments.push(format!("{mark}: {}{words}", author.unwrap_or_default()));
                    text += &mark;
                }
                _ if inner.tag_name().namespace().is_some_and(|it| it.contains(":drawing:")) => {
                    boxes.push(self.blocks(inner));
                }
                _ => text += &self.inline(inner, boxes),
            }
        }
        text
    }
}
