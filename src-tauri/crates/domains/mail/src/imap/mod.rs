//! An IMAP client in which a refused command is always an error, and never an empty answer.

mod bulk;
mod command;
mod folders;
mod messages;
mod own_mail;
mod pool;
mod salvage;
mod session;
mod throttle;
mod utf7;
mod wire;

pub(super) use self::bulk::NewNumbers;
pub(super) use self::command::Command;
pub(super) use self::folders::{Folder, Folders, Marks, Role};
pub(super) use self::messages::{Fetched, Flag, Wanted};
pub(super) use self::pool::{Lease, Pool};
pub(super) use self::salvage::{Salvage, shortfall};
pub(super) use self::session::Session;
