//! The server behind a real gate, on scratch vaults.

mod changes;
mod folders;
mod moves;
mod oracle;
mod properties;
mod questions;
pub(super) mod rig;
