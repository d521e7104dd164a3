//! The real host and gate, with test-only modules beside the built-in ones. It is never shipped.

mod library;
mod tools;

use std::sync::Arc;

use salver_core::Result;
use salver_core::home::Home;
use salver_host::{Host, Options, modules};
use salver_module::{Module, Parts};

/// The tools that change the catalog reach it through this.
static GATE: std::sync::OnceLock<salver_core::gate::Gate> = std::sync::OnceLock::new();

const FIXTURE: Module =
    Module::new(|_, _| Ok(Parts { servers: vec![Arc::new(library::Fixture::default())], ..Parts::default() }));

fn main() -> Result<()> {
    modules::serve_reader_if_asked(modules::BUILT_IN);
    serve()
}

#[tokio::main]
async fn serve() -> Result<()> {
    let home = Home::locate()?;
    salver_host::log::start(&home)?;
    let module = match std::env::args().nth(1).as_deref() {
        Some("notice-board") => salver_notice_board::MODULE,
        _ => FIXTURE,
    };
    let options = Options { modules: vec![module], ..Options::default() };
    let host = Host::start(home, options).await?;
    GATE.get_or_init(|| host.app.gate.clone());
    println!("{}", host.app.url());
    host.run().await;
    Ok(())
}
