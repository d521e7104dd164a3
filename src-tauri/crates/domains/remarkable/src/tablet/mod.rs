//! The tablet over SSH, and the mirror of its documents.

mod link;
mod mirror;
mod pin;
mod syncing;

pub use self::link::{Login, Refusal};
pub use self::mirror::Mirror;
pub use self::syncing::Syncing;
