//! Pages that React streams. A slow part comes last, hidden under an id such as `S:1`, and a script moves it to the
//! `<template>` with the id `B:1` or `P:1`. After a `B:` stands a stand-in such as "Loading", which goes.

use std::collections::HashMap;

use html2text::{Comment, Handle};

use super::tree::{attribute, descendants, tag};

/// Does what those scripts would.
pub fn assemble(root: &Handle) {
    let mut parts: HashMap<_, _> = descendants(root).filter_map(|node| Some((key(&node, "S:")?, node))).collect();
    let mut parents = if parts.is_empty() { Vec::new() } else { vec![root.clone()] };
    while let Some(parent) = parents.pop() {
        // The next one is last.
        let mut waiting: Vec<_> = parent.children.take().into_iter().rev().collect();
        let mut placed = Vec::new();
        while let Some(child) = waiting.pop() {
            let mut part_for = |kind| if tag(&child) == "template" { parts.remove(&key(&child, kind)?) } else { None };
            let part = part_for("B:").inspect(|_| drop_stand_in(&mut waiting)).or_else(|| part_for("P:"));
            match part {
                Some(part) => waiting.extend(part.children.take().into_iter().rev()),
                None => placed.push(child),
            }
        }
        // A part is entered only where it is put, so none can end up inside itself.
        parents.extend(placed.iter().filter(|child| key(child, "S:").is_none()).cloned());
        parent.children.replace(placed);
    }
}

/// What a part's id and its template's have in common: the app's prefix, and a number.
fn key(node: &Handle, kind: &str) -> Option<(String, u32)> {
    let id = attribute(node, "id")?;
    let (prefix, number) = id.rsplit_once(kind)?;
    Some((prefix.to_owned(), u32::from_str_radix(number, 16).ok()?))
}

/// It ends at the comment `/$`. Comments such as `$` and `$?` open others inside it.
fn drop_stand_in(waiting: &mut Vec<Handle>) {
    let mut depth = 1;
    let end = waiting.iter().rposition(|node| {
        if let Comment { contents } = &node.data {
            depth += i32::from(contents.starts_with('$')) - i32::from(&**contents == "/$");
        }
        depth == 0
    });
    if let Some(end) = end {
        waiting.truncate(end + 1);
    }
}
