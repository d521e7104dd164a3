//! A vault's files in an overlay, as both servers name them.

use std::path::Path;

use salver_core::tool::{Contents, Overlay};

use super::path::VaultPath;

const KEY_PREFIX: &str = "file:";
const FOLDER_PREFIX: &str = "folder:";

/// A file has the same key whichever root reaches it, since roots may nest.
pub fn key(root: &Path, path: &VaultPath) -> String {
    format!("{KEY_PREFIX}{}", root.join(path).display())
}

/// The key of a folder that a plan moves. Its contents are `None` if the folder is gone, and empty if it is there.
pub fn folder_key(root: &Path, path: &VaultPath) -> String {
    format!("{FOLDER_PREFIX}{}", root.join(path).display())
}

/// The folders that plans move into place.
pub fn folders<'a>(root: &'a Path, overlay: &'a Overlay) -> impl Iterator<Item = VaultPath> {
    let present = overlay.iter().filter(|(_, contents)| contents.is_some());
    present.filter_map(|(key, _)| VaultPath::under(root, Path::new(key.strip_prefix(FOLDER_PREFIX)?)))
}

pub fn files<'a>(root: &'a Path, overlay: &'a Overlay) -> impl Iterator<Item = (VaultPath, &'a Contents)> {
    overlay.iter().filter_map(|(key, contents)| {
        Some((VaultPath::under(root, Path::new(key.strip_prefix(KEY_PREFIX)?))?, contents))
    })
}
