//! Looking at a parsed page.

use html2text::{Element, Handle};

/// In the page's order, and without recursion, since a page may be nested very deeply.
pub fn descendants(root: &Handle) -> impl Iterator<Item = Handle> {
    let mut waiting = vec![root.clone()];
    std::iter::from_fn(move || {
        let node = waiting.pop()?;
        waiting.extend(node.children.borrow().iter().rev().cloned());
        Some(node)
    })
}

/// Empty for what is no element.
pub fn tag(node: &Handle) -> &str {
    if let Element { name, .. } = &node.data { &name.local } else { "" }
}

pub fn attribute(node: &Handle, wanted: &str) -> Option<String> {
    let Element { attrs, .. } = &node.data else { return None };
    attrs.borrow().iter().find(|it| &*it.name.local == wanted).map(|it| it.value.to_string())
}
