//! What Word and PowerPoint share: the text of shapes, charts and diagrams.

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::Node;

use super::layout;
use super::package::{Links, Package, Result, child, children, descendants, name};

pub(super) fn paragraph(node: Node, links: &Links) -> String {
    let piece = |run: Node| {
        let text: String = descendants(run, "t").filter_map(|text| text.text()).collect();
        let is_struck = child(run, &["rPr"]).and_then(|it| it.attribute("strike")).is_some_and(|it| it != "noStrike");
        let text = if is_struck { layout::struck(&text) } else { text };
        match child(run, &["rPr", "hlinkClick"]).and_then(|link| links.target(link, "id")) {
            Some(address) if address.contains(':') => layout::link(&text, address),
            _ if name(run) == "br" => "\n".to_owned(),
            _ => text,
        }
    };
    node.children().map(piece).collect()
}

/// The text of the chart or the diagram that this element refers to. Empty for any other element.
pub(super) fn linked(node: Node, package: &Package, links: &Links) -> Result<String> {
    let paragraphs = |root: Node| layout::lines(descendants(root, "p").map(|it| paragraph(it, links)));
    let text = match (name(node), links.target(node, "id"), links.target(node, "dm")) {
        ("chart", Some(path), _) => {
            package.optional_xml(path, |root| Ok(layout::lines(["[Chart]".into(), paragraphs(root), chart(root)])))?
        }
        ("relIds", _, Some(path)) => package.optional_xml(path, |root| Ok(paragraphs(root)))?,
        _ => None,
    };
    Ok(text.unwrap_or_default())
}

/// A row for each series, under a row of its categories where these change.
fn chart(root: Node) -> String {
    let (mut rows, mut last_heads) = (Vec::new(), String::new());
    for series in descendants(root, "ser") {
        let (categories, values) = (points(series, ["cat", "xVal"]), points(series, ["val", "yVal"]));
        let places: BTreeSet<_> = categories.keys().chain(values.keys()).collect();
        let row = |first: &str, cells: &BTreeMap<u32, &str>| {
            let cells = places.iter().map(|place| cells.get(*place).copied().unwrap_or_default());
            layout::row([first].into_iter().chain(cells))
        };
        let heads = row("", &categories);
        if heads != last_heads {
            rows.push(heads.clone());
            last_heads = heads;
        }
        let title = children(series, "tx").flat_map(|it| descendants(it, "v")).find_map(|it| it.text());
        rows.push(row(title.unwrap_or_default(), &values));
    }
    layout::lines(rows)
}

/// By index, since a gap has no point.
fn points<'a>(series: Node<'a, '_>, holders: [&str; 2]) -> BTreeMap<u32, &'a str> {
    let mut points = BTreeMap::new();
    for point in series.children().filter(|it| holders.contains(&name(*it))).flat_map(|it| descendants(it, "pt")) {
        if let Some(index) = point.attribute("idx").and_then(|index| index.parse().ok())
            && let Some(value) = child(point, &["v"]).and_then(|value| value.text())
        {
            points.entry(index).or_insert(value);
        }
    }
    points
}
