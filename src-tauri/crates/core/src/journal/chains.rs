//! Which chain a call belongs to. MCP has no conversation id, so without a hint the chain is inferred.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::caller::Caller;
use crate::clock::{MINUTE, Millis};
use crate::ids;

/// A longer silence on a connection starts a new chain.
const IDLE_GAP: Millis = 5 * MINUTE;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ChainHint {
    /// A conversation or trace id that the caller gave.
    Conversation(String),
    /// The connection that the call came over; empty when the transport has none.
    Connection(String),
}

#[derive(Default)]
pub struct Chains {
    /// For each caller and connection, its current chain and when that was last used.
    open: Mutex<HashMap<(String, String), (String, Millis)>>,
}

impl Chains {
    /// A hint is mixed with the caller's id, so that no caller can join another's chain.
    pub fn assign(&self, caller: &Caller, hint: &ChainHint, now: Millis) -> String {
        match hint {
            ChainHint::Conversation(name) => format!("chn_{}", &ids::digest(format!("{}\n{name}", caller.id))[..16]),
            ChainHint::Connection(connection) => {
                let mut open = self.open.lock();
                open.retain(|_, (_, used)| now - *used < IDLE_GAP);
                let chain =
                    open.entry((caller.id.clone(), connection.clone())).or_insert_with(|| (ids::new_id("chn"), now));
                chain.1 = now;
                chain.0.clone()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_follow_the_hint_or_else_the_connection_until_it_falls_silent() {
        let (chains, stdio, owner) = (Chains::default(), Caller::stdio(), Caller::owner());
        let pipe = ChainHint::Connection("1".into());
        let first = chains.assign(&stdio, &pipe, 0);
        assert_eq!(chains.assign(&stdio, &pipe, 4 * MINUTE), first);
        assert_eq!(chains.assign(&stdio, &pipe, 8 * MINUTE), first);
        assert_ne!(chains.assign(&stdio, &ChainHint::Connection("2".into()), 8 * MINUTE), first);
        assert_ne!(chains.assign(&stdio, &pipe, 14 * MINUTE), first);

        let talk = ChainHint::Conversation("talk".into());
        assert_eq!(chains.assign(&stdio, &talk, 0), chains.assign(&stdio, &talk, 999 * MINUTE));
        assert_ne!(chains.assign(&stdio, &talk, 0), chains.assign(&owner, &talk, 0));
    }
}
