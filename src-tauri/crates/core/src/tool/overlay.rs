//! The world as it would be after plans that have not been applied.

use std::collections::HashMap;
use std::sync::Arc;

/// What a target holds; `None` when it does not exist.
pub type Contents = Option<Arc<[u8]>>;

/// What targets would hold, by their keys. It is empty in an ordinary call. A tool looks here before it reads the real
/// thing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overlay(Arc<HashMap<String, Contents>>);

impl Overlay {
    /// `None` when no plan has touched the key.
    pub fn get(&self, key: &str) -> Option<&Contents> {
        self.0.get(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Contents)> {
        self.0.iter()
    }

    /// Adds what a plan [leaves](super::Plan::leaves).
    pub fn add(&mut self, leaves: &[(String, Contents)]) {
        for (key, contents) in leaves {
            self.set(key.clone(), contents.clone());
        }
    }

    pub fn set(&mut self, key: String, contents: Contents) {
        Arc::make_mut(&mut self.0).insert(key, contents);
    }
}
