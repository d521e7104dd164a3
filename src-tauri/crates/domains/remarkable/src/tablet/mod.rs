//! The tablet over SSH or its USB web interface, and the mirror of its documents.

mod link;
mod mirror;
mod pin;
mod syncing;
mod web;
mod web_mirror;

pub use self::link::{Login, Refusal};
pub use self::mirror::Mirror;
pub use self::syncing::Syncing;
