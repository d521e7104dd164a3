//! All that reads a document's ink, PDF, pictures or archive. Each runs in a reader, within caps.

pub use super::library::archive::Unpack;
pub use super::library::leaf::ReadLeaf;
pub use super::library::pdf::{CountPages, RestoreSpaces};
pub use super::picture::{DrawPage, Shrink};
