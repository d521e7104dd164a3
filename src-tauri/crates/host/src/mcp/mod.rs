//! MCP over Streamable HTTP and the local socket. A transport establishes who is calling; [`handler`] does the rest.

mod changes;
mod handler;
mod http;
mod progress;
#[cfg(test)]
mod reference;
mod shapes;
pub mod socket;
mod unreadable;

use salver_core::caller::{Access, Caller};
use salver_core::gate::Gate;
use salver_core::{Code, Error, Result};

pub(crate) use self::http::routes;
pub(crate) use self::socket::serve as serve_socket;
pub use self::unreadable::is_answerable;

/// A caller's access, narrowed to `servers` if there are any. Each must exist and be granted.
fn access(gate: &Gate, caller: Caller, servers: Vec<String>) -> Result<Access> {
    let grant = gate.grant(&caller)?;
    for id in &servers {
        gate.catalog.server(id)?;
        if !grant.covers(id) {
            let message = format!(
                "The client {} has no access to the {id} server. The owner can grant it in Salver, under Connections.",
                caller.name
            );
            return Err(Error::new(Code::NotGranted, message));
        }
    }
    Ok(Access { caller, only: Some(servers).filter(|servers| !servers.is_empty()), is_binding: false })
}
