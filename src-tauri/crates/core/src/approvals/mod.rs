//! Requests: the durable record of each planned change, whether or not the owner is asked about it.
//!
//! This module defines and stores requests. The gate changes their states, and the inbox shows them.

mod card;
pub mod decisions;
mod grounds;
mod request;
pub(crate) mod store;

pub use self::card::{Approval, Overlap, Shelf};
pub use self::grounds::{Authority, Grounds, Reading, RuleName};
pub(crate) use self::request::{NewRequest, Notice, Request, StoredPlan};
pub use crate::request_state::State;

/// The advice that goes with an unknown outcome.
pub(crate) const OWNER_WILL_CHECK: &str =
    "Do not repeat it. The owner will check, and say what happened in Salver's Inbox.";
