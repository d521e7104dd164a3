//! The only way to a vault's files.
//!
//! A tool reads through a [`View`] and writes into a [`Draft`], which becomes a plan. Its [`Change`] is later applied
//! whole or not at all, and leaves a [`Record`] from which it can be undone.

mod change;
mod disk;
mod draft;
mod entry;
mod patch;
mod splice;
mod standing;
mod step;
mod undo;
mod view;

/// What reads return and `ifVersion` takes.
pub use salver_disk::version;

pub use self::change::Change;
pub use self::draft::Draft;
pub use self::entry::{Entry, Kind, Walk};
pub use self::step::appended;
pub use self::undo::Record;
pub use self::view::View;
pub use crate::path::{VaultPath, fold};
