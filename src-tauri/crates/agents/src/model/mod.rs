//! The models: where they are, what they cost, and a thin streaming client of the Messages API and of Chat Completions.
//!
//! A conversation is kept in the shape of the Messages API. `chat` translates it for a server of the other kind.

mod chat;
mod client;
mod connection;
mod dialect;
mod fault;
mod price;
mod probe;
mod profile;
mod providers;
mod reply;
mod session;
mod size;

pub(crate) use self::connection::ModelConnection;
pub(crate) use self::dialect::{blocks_mut, is_thinking};
pub(crate) use self::fault::{Fault, FaultKind};
pub use self::price::{Price, Usage};
pub use self::probe::{Offer, offers};
pub(crate) use self::providers::{ModelSettings, Target};
pub(crate) use self::reply::{Reply, ToolUse};
pub(crate) use self::session::Session;
pub(crate) use self::size::{Size, likely_tokens, start_within};
