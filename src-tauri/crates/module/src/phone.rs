//! A way to reach the owner away from the desk.

use async_trait::async_trait;
use salver_core::Result;
use salver_core::gate::Gate;

#[async_trait]
pub trait Phone: Send + Sync {
    /// Sends cards, and brings the decisions to the gate. It never returns: the host drops it when it stops.
    async fn relay_cards(&self, gate: Gate);

    /// Sends a tool's notification as plain text. Returns false if the owner has not chosen to get these, and an error
    /// if nobody got it.
    async fn notify(&self, title: &str, body: &str) -> Result<bool>;
}
