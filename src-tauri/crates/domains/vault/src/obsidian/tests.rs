//! The server behind a real gate, on scratch vaults.

mod moves;
mod oracle;
mod properties;
mod rig;
