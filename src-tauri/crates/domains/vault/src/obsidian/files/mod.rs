//! The only way to a vault's files.
//!
//! A tool reads through a [`View`] and writes into a [`Draft`], which becomes a plan. Its [`Change`] is later applied
//! whole or not at all, and leaves a [`Record`] from which it can be undone.

mod change;
mod disk;
mod draft;
mod held;
mod late;
mod patch;
mod replace;
mod splice;
mod standing;
mod step;
mod system;
mod undo;
mod view;

pub use self::change::Change;
pub use self::draft::Draft;
pub use self::undo::Record;
pub use self::view::{Entry, Kind, View, Walk};
pub use crate::path::{VaultPath, fold};

/// What reads return and `ifVersion` takes: the start of the content's hash, short enough for a model to copy.
pub fn version(bytes: &[u8]) -> String {
    salver_core::ids::digest(bytes)[..16].to_owned()
}
