//! MCP over Streamable HTTP and the local socket.

use axum::Router;
use salver_core::Result;

use crate::App;

pub(crate) fn routes(_: &App) -> Router<App> {
    Router::new()
}

pub(crate) fn serve_socket(app: &App) -> Result<()> {
    let _ = app.listening.tasks();
    Ok(())
}
