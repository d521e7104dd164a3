//! PowerPoint: each slide's title, text, tables and charts, and then its speaker's notes.

use roxmltree::Node;

use super::package::{Links, Package, Result, child, children, descendants, name, one_alternative};
use super::{DAMAGED, Document, drawing, layout};

pub(super) fn read(package: &Package, main: &str) -> Result<Document> {
    let links = package.links(main)?;
    // The files' names keep the order in which the slides were made, not the one in which they are shown.
    let paths: Vec<&str> = package.xml(main, |root| {
        let listed = children(root, "sldIdLst").flat_map(|list| children(list, "sldId"));
        listed.map(|slide| links.target(slide, "id").ok_or(DAMAGED)).collect()
    })?;
    if paths.is_empty() {
        return Err("it has no slides");
    }
    let mut parts = Vec::new();
    for (path, number) in paths.iter().zip(1..) {
        let slide = Slide { package, links: package.links(path)? };
        let (shown, is_hidden) =
            package.xml(path, |root| Ok((slide.text(root)?, matches!(root.attribute("show"), Some("0" | "false")))))?;
        let notes = slide.links.of_kind("notesSlide").next().map(|path| notes(package, path)).transpose()?;
        let mut part = layout::slide(number, paths.len(), &shown, &notes.unwrap_or_default());
        if is_hidden {
            part.label += ", hidden";
        }
        parts.push(part);
    }
    Ok(Document::of(parts))
}

fn notes(package: &Package, path: &str) -> Result<String> {
    let links = package.links(path)?;
    let notes = package.optional_xml(path, |root| {
        let bodies = descendants(root, "sp").filter(|shape| matches!(role(*shape), None | Some("body")));
        Ok(layout::lines(bodies.flat_map(|body| descendants(body, "p")).map(|it| drawing::paragraph(it, &links))))
    })?;
    Ok(notes.unwrap_or_default())
}

/// Which of its layout's placeholders a shape fills.
fn role<'a>(shape: Node<'a, '_>) -> Option<&'a str> {
    Some(child(shape, &["nvSpPr", "nvPr", "ph"])?.attribute("type").unwrap_or("body"))
}

fn is_title(shape: Node) -> bool {
    matches!(role(shape), Some("title" | "ctrTitle"))
}

struct Slide<'a> {
    package: &'a Package<'a>,
    links: Links,
}

impl Slide<'_> {
    fn text(&self, node: Node) -> Result<String> {
        Ok(match name(node) {
            "sp" => self.shape(node),
            "tr" => layout::row(children(node, "tc").map(|cell| self.paragraphs(cell))),
            "pic" => {
                let description = child(node, &["nvPicPr", "cNvPr"]).and_then(|it| it.attribute("descr"));
                description.filter(|it| !it.is_empty()).map(layout::picture).unwrap_or_default()
            }
            "chart" | "relIds" => drawing::linked(node, self.package, &self.links)?,
            "AlternateContent" => one_alternative(node).map(|it| self.text(it)).transpose()?.unwrap_or_default(),
            _ => {
                let mut inner: Vec<_> = node.children().collect();
                inner.sort_by_key(|shape| !is_title(*shape));
                layout::lines(inner.into_iter().map(|it| self.text(it)).collect::<Result<Vec<_>>>()?)
            }
        })
    }

    fn paragraphs(&self, node: Node) -> String {
        layout::lines(descendants(node, "p").map(|it| drawing::paragraph(it, &self.links)))
    }

    fn shape(&self, shape: Node) -> String {
        let all = self.paragraphs(shape);
        if all.is_empty() || role(shape) == Some("sldNum") {
            return String::new();
        }
        if is_title(shape) {
            return layout::heading(1, &all);
        }
        layout::lines(descendants(shape, "p").map(|paragraph| {
            let (text, has) =
                (drawing::paragraph(paragraph, &self.links), |it| child(paragraph, &["pPr", it]).is_some());
            let is_item = has("buChar") || has("buAutoNum") || role(shape) == Some("body") && !has("buNone");
            let depth = child(paragraph, &["pPr"]).and_then(|it| it.attribute("lvl")?.parse().ok()).unwrap_or(0);
            if is_item && !text.trim().is_empty() { layout::list_item(depth, "-", &text) } else { text }
        }))
    }
}
