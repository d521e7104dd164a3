//! The real host and gate, with a `fixture` server beside the built-in ones. It is never shipped.

mod library;
mod tools;

use std::sync::Arc;

use salver_core::Result;
use salver_core::home::Home;
use salver_host::{Host, Options};

/// The tools that change the catalog reach it through this.
static GATE: std::sync::OnceLock<salver_core::gate::Gate> = std::sync::OnceLock::new();

fn main() -> Result<()> {
    salver_host::readers::serve_if_asked();
    serve()
}

#[tokio::main]
async fn serve() -> Result<()> {
    let home = Home::locate()?;
    salver_host::log::start(&home)?;
    let options = Options { servers: vec![Arc::new(library::Fixture::default())], ..Options::default() };
    let host = Host::start(home, options).await?;
    GATE.get_or_init(|| host.app.gate.clone());
    println!("{}", host.app.url());
    host.run().await;
    Ok(())
}
