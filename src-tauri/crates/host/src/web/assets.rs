//! The window's page. It holds no data, so it needs no credential.

use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{Method, Uri};
use axum::response::{IntoResponse, Response};
use rust_embed::Embed;
use salver_core::Error;

use salver_api::Failure;

/// Text from mail, notes and models can run nothing and load nothing, even if it gets into the markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; font-src 'self'; \
                      img-src 'self' blob: data:; media-src blob: data:; connect-src 'self'; base-uri 'none'; \
                      form-action 'none'; frame-ancestors 'none'";

#[derive(Embed)]
#[folder = "$SALVER_UI_DIST"]
#[allow_missing = true]
struct Built;

pub(super) async fn serve(method: Method, uri: Uri) -> Result<Response, Failure> {
    let path = match uri.path() {
        "/" => "index.html",
        path => path.trim_start_matches('/'),
    };
    let found = if method == Method::GET || method == Method::HEAD { Built::get(path) } else { None };
    let file = found
        .ok_or_else(|| {
            Error::not_found(match Built::get("index.html") {
                Some(_) => "There is nothing at this address. MCP is served at /mcp.",
                None => "This build has no window. Run `npm run build:ui`. MCP is served at /mcp.",
            })
        })
        .map_err(Failure)?;
    // Names under assets/ carry their content's hash.
    let caching = if path.starts_with("assets/") { "max-age=31536000, immutable" } else { "no-store" };
    let headers = [
        (CONTENT_TYPE, file.metadata.mimetype()),
        (CACHE_CONTROL, caching),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
    ];
    Ok((headers, file.data).into_response())
}
