//! The tool contract and the gate that every call passes, with the records that they keep.
//!
//! Nothing here knows a domain (orders, notes) or a wire protocol (MCP, HTTP).

pub mod approvals;
pub mod caller;
pub mod catalog;
pub mod clients;
pub mod clock;
pub mod currency;
pub mod db;
pub mod error;
pub mod events;
pub mod exports;
pub mod feed;
pub mod files;
pub mod fold;
pub mod gate;
pub mod home;
pub mod ids;
pub mod inbox;
pub mod journal;
mod mentions;
mod prints;
pub mod rehearsal;
mod request_state;
pub mod restored;
pub mod rules;
pub mod secrets;
pub mod server;
pub mod services;
pub mod settings;
pub mod spreadsheet;
pub mod starter;
pub mod suggest;
pub mod text;
pub mod tool;
pub mod trust;
pub mod undo;

pub use error::{Code, Error, Result};
pub use services::Services;
