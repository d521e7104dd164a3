//! A vault's files in an overlay, as both servers name them.

use std::path::Path;

use salver_core::tool::{Contents, Overlay};

use super::path::VaultPath;

const KEY_PREFIX: &str = "file:";

/// A file has the same key whichever root reaches it, since roots may nest.
pub fn key(root: &Path, path: &VaultPath) -> String {
    format!("{KEY_PREFIX}{}", root.join(path).display())
}

pub fn files<'a>(root: &'a Path, overlay: &'a Overlay) -> impl Iterator<Item = (VaultPath, &'a Contents)> {
    overlay.iter().filter_map(|(key, contents)| {
        Some((VaultPath::under(root, Path::new(key.strip_prefix(KEY_PREFIX)?))?, contents))
    })
}
