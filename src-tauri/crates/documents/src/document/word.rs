//! Word: the text as it reads with every tracked change accepted.

use std::collections::HashMap;

use roxmltree::Node;

use super::numbering::Numbering;
use super::package::{Links, Package, Result, child, children, name, one_alternative, setting};
use super::{Document, drawing, layout};

/// A damaged file's styles may be based on each other in a circle.
const LONGEST_INHERITANCE: usize = 20;
/// The outline level of ordinary text.
const BODY_LEVEL: usize = 9;

pub(super) fn read(package: &Package, main: &str) -> Result<Document> {
    let links = package.links(main)?;
    let first = |kind| links.of_kind(kind).next().unwrap_or_default();
    let mut reader = Reader {
        package,
        styles: package.optional_xml(first("styles"), |root| Ok(styles(root)))?.unwrap_or_default(),
        numbering: package.optional_xml(first("numbering"), |root| Ok(Numbering::of(root)))?.unwrap_or_default(),
        links: package.links(main)?,
        cited: HashMap::new(),
        has_foreign_text: false,
    };
    let body = package.xml(main, |root| reader.blocks(root))?;
    let (mut notes, mut comments, mut margins) = (Vec::new(), Vec::new(), Vec::new());
    for kind in ["footnotes", "endnotes", "comments", "header", "footer"] {
        for path in links.of_kind(kind) {
            reader.links = package.links(path)?;
            package.optional_xml(path, |root| {
                match kind {
                    "footnotes" | "endnotes" => notes.extend(reader.notes(root)?),
                    "comments" => comments.extend(reader.notes(root)?),
                    _ => {
                        let text = reader.blocks(root)?;
                        if !margins.contains(&text) {
                            margins.push(text);
                        }
                    }
                }
                Ok(())
            })?;
        }
    }
    let others = [("Footnotes", notes), ("Comments", comments), ("Headers and footers", margins)];
    let note = reader.has_foreign_text.then(|| "Text that is embedded in another format is left out.".to_owned());
    Ok(Document { note, ..Document::of(layout::text_parts(&body, others)) })
}

/// What a paragraph or a style sets. The rest comes from the style that it is based on.
#[derive(Clone, Default)]
struct Format {
    based_on: Option<String>,
    /// From 0.
    outline_level: Option<usize>,
    list: Option<String>,
    depth: Option<usize>,
}

impl Format {
    fn of(node: Node) -> Self {
        let number = |path: &[&'static str]| setting(node, path)?.parse().ok();
        // Built-in styles have their English names in every language's files.
        let named_level = setting(node, &["name"]).and_then(|name| match name.to_lowercase().as_str() {
            "title" => Some(0),
            name => name.strip_prefix("heading ")?.parse::<usize>().ok()?.checked_sub(1),
        });
        Self {
            based_on: setting(node, &["pPr", "pStyle"]).or(setting(node, &["basedOn"])).map(str::to_owned),
            outline_level: number(&["pPr", "outlineLvl"]).or(named_level),
            list: setting(node, &["pPr", "numPr", "numId"]).map(str::to_owned),
            depth: number(&["pPr", "numPr", "ilvl"]),
        }
    }

    fn with_inherited(mut self, styles: &HashMap<String, Self>) -> Self {
        for _ in 0..LONGEST_INHERITANCE {
            let Some(base) = self.based_on.as_ref().and_then(|id| styles.get(id)).cloned() else { break };
            self = Self {
                based_on: base.based_on,
                outline_level: self.outline_level.or(base.outline_level),
                list: self.list.or(base.list),
                depth: self.depth.or(base.depth),
            };
        }
        self
    }
}

fn styles(root: Node) -> HashMap<String, Format> {
    children(root, "style").filter_map(|it| Some((it.attribute("styleId")?.to_owned(), Format::of(it)))).collect()
}

/// Whether Word does not show this element once the changes are accepted.
fn is_unseen(node: Node) -> bool {
    match name(node) {
        "del" | "moveFrom" => true,
        "tr" => child(node, &["trPr", "del"]).is_some(),
        "tc" => child(node, &["tcPr", "cellDel"]).is_some(),
        "r" => is_on(child(node, &["rPr", "vanish"])),
        _ => false,
    }
}

struct Reader<'a> {
    package: &'a Package<'a>,
    styles: HashMap<String, Format>,
    numbering: Numbering,
    /// Of the file that is being read.
    links: Links,
    /// The number of each note that the text has cited, by its kind and then its id.
    cited: HashMap<String, HashMap<String, usize>>,
    has_foreign_text: bool,
}

impl Reader<'_> {
    /// The paragraphs and tables in an element, one to a line.
    fn blocks(&mut self, node: Node) -> Result<String> {
        let (mut lines, mut carried) = (Vec::new(), String::new());
        for block in node.children().filter(|it| !is_unseen(*it)) {
            match name(block) {
                "p" => {
                    let mut boxes = Vec::new();
                    carried += &self.inline(block, &mut boxes)?;
                    // A paragraph whose end is deleted runs on into the next.
                    if !["del", "moveFrom"].into_iter().any(|it| child(block, &["pPr", "rPr", it]).is_some()) {
                        lines.push(self.paragraph(block, &std::mem::take(&mut carried)));
                    }
                    lines.append(&mut boxes);
                }
                "tr" => {
                    let skipped = setting(block, &["trPr", "gridBefore"]);
                    let mut cells = vec![String::new(); columns(skipped).unwrap_or(0)];
                    self.cells(block, &mut cells)?;
                    lines.push(layout::row(cells));
                }
                "altChunk" => self.has_foreign_text = true,
                "AlternateContent" => lines.extend(one_alternative(block).map(|it| self.blocks(it)).transpose()?),
                _ => lines.extend([std::mem::take(&mut carried), self.blocks(block)?]),
            }
        }
        lines.push(carried);
        Ok(layout::lines(lines))
    }

    /// A cell that spans columns is followed by empty ones, so that the others stay under their heads.
    fn cells(&mut self, node: Node, cells: &mut Vec<String>) -> Result<()> {
        for inner in node.children().filter(|it| !is_unseen(*it)) {
            if name(inner) == "tc" {
                cells.push(self.blocks(inner)?);
                let span = columns(setting(inner, &["tcPr", "gridSpan"])).unwrap_or(1);
                cells.extend((1..span).map(|_| String::new()));
            } else {
                self.cells(inner, cells)?;
            }
        }
        Ok(())
    }

    fn paragraph(&mut self, node: Node, text: &str) -> String {
        let Format { outline_level, list, depth, .. } = Format::of(node).with_inherited(&self.styles);
        let depth = depth.unwrap_or(0);
        let marker = list.and_then(|list| self.numbering.next(&list, depth));
        match (outline_level.filter(|level| *level < BODY_LEVEL), marker) {
            _ if text.trim().is_empty() => String::new(),
            (Some(level), marker) => layout::heading(level + 1, &format!("{} {text}", marker.unwrap_or_default())),
            (None, Some(marker)) => layout::list_item(depth, &marker, text),
            (None, None) => text.to_owned(),
        }
    }

    /// The text within a paragraph. What floats beside it goes to `boxes`, so that it splits no sentence.
    fn inline(&mut self, node: Node, boxes: &mut Vec<String>) -> Result<String> {
        let mut text = String::new();
        for inner in node.children().filter(|it| !is_unseen(*it)) {
            match name(inner) {
                "t" => text += inner.text().unwrap_or_default(),
                "tab" | "ptab" => text.push('\t'),
                "br" | "cr" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                // Settings, which have tabs of their own, and the pronunciation above a word.
                "pPr" | "rPr" | "sdtPr" | "rt" => {}
                "checkBox" => text.push(if is_ticked(inner) { '☒' } else { '☐' }),
                "txbxContent" => boxes.push(self.blocks(inner)?),
                "chart" | "relIds" => boxes.push(drawing::linked(inner, self.package, &self.links)?),
                "docPr" => boxes.extend(inner.attribute("descr").filter(|it| !it.is_empty()).map(layout::picture)),
                "AlternateContent" => text.extend(one_alternative(inner).map(|it| self.inline(it, boxes)).transpose()?),
                // Without the marks, a price that is struck out would read as one that holds.
                "r" if ["strike", "dstrike"].into_iter().any(|it| is_on(child(inner, &["rPr", it]))) => {
                    text += &layout::struck(&self.inline(inner, boxes)?);
                }
                "hyperlink" => {
                    let words = self.inline(inner, boxes)?;
                    text += &self.links.target(inner, "id").map_or(words.clone(), |to| layout::link(&words, to));
                }
                reference @ ("footnoteReference" | "endnoteReference" | "commentReference") => {
                    let kind = reference.trim_end_matches("Reference");
                    let cited = self.cited.entry(kind.to_owned()).or_default();
                    let next = cited.len() + 1;
                    text += &mark(kind, *cited.entry(inner.attribute("id").unwrap_or_default().into()).or_insert(next));
                }
                _ => text += &self.inline(inner, boxes)?,
            }
        }
        Ok(text)
    }

    /// Those that the text cites, in its order. The others belong to deleted text, or are separators.
    fn notes(&mut self, root: Node) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for note in root.children() {
            let number = self.cited.get(name(note)).and_then(|cited| cited.get(note.attribute("id")?)).copied();
            let Some(number) = number else { continue };
            let author = note.attribute("author").filter(|it| !it.is_empty()).map(|author| format!("{author}: "));
            let text = layout::one_line(&self.blocks(note)?);
            notes.push((number, format!("{}: {}{text}", mark(name(note), number), author.unwrap_or_default())));
        }
        notes.sort();
        Ok(notes.into_iter().map(|(_, text)| text).collect())
    }
}

fn mark(kind: &str, number: usize) -> String {
    if kind == "footnote" { format!("[^{number}]") } else { format!("[^{kind} {number}]") }
}

/// Word's tables have at most 63.
fn columns(count: Option<&str>) -> Option<usize> {
    count?.parse::<u8>().ok().map(usize::from)
}

fn is_ticked(check_box: Node) -> bool {
    is_on(child(check_box, &["checked"]).or_else(|| child(check_box, &["default"])))
}

fn is_on(switch: Option<Node>) -> bool {
    switch.is_some_and(|switch| !matches!(switch.attribute("val"), Some("0" | "false" | "off")))
}
