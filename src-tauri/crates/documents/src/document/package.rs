//! An Office file is a ZIP of XML files, which refer to each other through lists of links.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use roxmltree::Node;
use zip::ZipArchive;
use zip::result::ZipError;

use super::DAMAGED;

pub(super) type Result<T> = std::result::Result<T, &'static str>;

pub(super) struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Option<Self> {
        ZipArchive::new(Cursor::new(bytes)).ok().map(Self)
    }

    /// `None` if there is no such file.
    pub fn text(&self, path: &str) -> Result<Option<String>> {
        let (mut archive, mut text) = (self.0.clone(), String::new());
        match archive.by_name(path) {
            Ok(mut file) => file.read_to_string(&mut text).map_err(|_| DAMAGED)?,
            Err(ZipError::FileNotFound) => return Ok(None),
            Err(_) => return Err(DAMAGED),
        };
        Ok(Some(text))
    }

    /// Gives `read` the root element of a file that must be there.
    pub fn xml<T>(&self, path: &str, read: impl FnOnce(Node) -> Result<T>) -> Result<T> {
        self.optional_xml(path, read)?.ok_or(DAMAGED)
    }

    pub fn optional_xml<T>(&self, path: &str, read: impl FnOnce(Node) -> Result<T>) -> Result<Option<T>> {
        let Some(text) = self.text(path)? else { return Ok(None) };
        let tree = roxmltree::Document::parse(&text).map_err(|_| DAMAGED)?;
        read(tree.root_element()).map(Some)
    }

    /// The links of one file. Those of "" are the package's own.
    pub fn links(&self, path: &str) -> Result<Links> {
        let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
        let link = |node: Node| {
            let (target, kind) = (node.attribute("Target")?, node.attribute("Type")?.rsplit('/').next()?);
            let is_external = node.attribute("TargetMode") == Some("External");
            let target = if is_external { target.to_owned() } else { resolve(folder, target) };
            Some((node.attribute("Id")?.to_owned(), Link { kind: kind.to_owned(), target }))
        };
        let list = resolve(folder, &format!("_rels/{file}.rels"));
        let links = self.optional_xml(&list, |root| Ok(root.children().filter_map(link).collect()))?;
        Ok(Links(links.unwrap_or_default()))
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let mut names = Vec::new();
    for name in if target.starts_with('/') { "" } else { folder }.split('/').chain(target.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}

/// By id.
pub(super) struct Links(HashMap<String, Link>);

struct Link {
    kind: String,
    /// A path in the package, or an address.
    target: String,
}

impl Links {
    /// Sorted.
    pub fn of_kind(&self, kind: &str) -> std::vec::IntoIter<&str> {
        let mut targets: Vec<_> = self.0.values().filter(|it| it.kind == kind).map(|it| it.target.as_str()).collect();
        targets.sort_unstable();
        targets.into_iter()
    }

    /// Where an attribute such as `r:id` leads. The same element may also have a plain `id`.
    pub fn target(&self, node: Node, name: &str) -> Option<&str> {
        let is_link = |space: &str| space.ends_with("/relationships");
        let id = node.attributes().find(|it| it.name() == name && it.namespace().is_some_and(is_link))?;
        Some(&self.0.get(id.value())?.target)
    }
}

// Names are compared without their namespaces, which differ between the strict and the usual form of each format.

pub(super) fn name<'a>(node: Node<'_, 'a>) -> &'a str {
    node.tag_name().name()
}

pub(super) fn children<'a, 'b>(node: Node<'a, 'b>, wanted: &'static str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.children().filter(move |child| name(*child) == wanted)
}

pub(super) fn descendants<'a, 'b>(node: Node<'a, 'b>, wanted: &'static str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.descendants().filter(move |child| name(*child) == wanted)
}

/// The first element down this path of names.
pub(super) fn child<'a, 'b>(node: Node<'a, 'b>, path: &[&'static str]) -> Option<Node<'a, 'b>> {
    path.iter().try_fold(node, |node, wanted| children(node, wanted).next())
}

/// The `val` of that element, which is how Word stores most settings.
pub(super) fn setting<'a>(node: Node<'a, '_>, path: &[&'static str]) -> Option<&'a str> {
    child(node, path)?.attribute("val")
}

/// An `AlternateContent` holds the same thing several times, for old and new programs.
pub(super) fn one_alternative<'a, 'b>(node: Node<'a, 'b>) -> Option<Node<'a, 'b>> {
    node.children().find(|choice| descendants(*choice, "t").next().is_some()).or_else(|| node.first_element_child())
}
