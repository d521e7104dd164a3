//! An IMAP client in which a refused command is always an error, and never an empty answer.

mod command;
mod folders;
mod messages;
mod pool;
mod salvage;
mod session;
mod utf7;
mod wire;

pub(super) use self::command::Command;
pub(super) use self::folders::{Folder, Marks, Role};
pub(super) use self::messages::{Fetched, Flag, Wanted};
pub(super) use self::pool::{Lease, Pool};
pub(super) use self::salvage::Salvage;
pub(super) use self::session::Session;
