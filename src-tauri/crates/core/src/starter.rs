//! Ready-made agents that the owner can copy.

/// An agent's file that is offered under "New agent". Its `agent_id` and `description` name it there.
#[derive(Debug, Clone, Copy)]
pub struct Starter {
    pub text: &'static str,
}
