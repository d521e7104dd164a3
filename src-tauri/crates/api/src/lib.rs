//! The control API's plumbing. An endpoint is declared once, with [`endpoints!`], and that gives its route
//! ([`Routes`]), its call from Rust ([`ApiClient`]) and its function in the window ([`TypeScript`]).
//!
//! ```
//! # use salver_api::{ApiClient, Routes, endpoints};
//! endpoints! {
//!     /// Answers with how many there then are.
//!     AddLabels = POST "/boxes/{id}/labels" (id: String) body(Vec<String>) -> usize;
//! }
//!
//! fn routes() -> Routes {
//!     Routes::with(()).serve(async |(), AddLabels { body, .. }| Ok(body.len())).finish()
//! }
//!
//! fn call(api: &ApiClient) -> salver_core::Result<usize> {
//!     api.call(AddLabels { id: "7".into(), body: vec!["Fragile".into()] })
//! }
//! ```
//!
//! A wrong body does not compile:
//!
//! ```compile_fail,E0308
//! # salver_api::endpoints! { AddLabels = POST "/boxes/{id}/labels" (id: String) body(Vec<String>) -> usize; }
//! let _ = AddLabels { id: "7".into(), body: 3 };
//! ```
//!
//! Nor does a path whose parts are not the endpoint's parameters:
//!
//! ```compile_fail
//! salver_api::endpoints! { AddLabels = POST "/boxes/{di}/labels" (id: String) body(Vec<String>) -> usize; }
//! ```

mod client;
mod endpoint;
mod failure;
mod owner;
mod routes;
mod typescript;

pub use axum::http::Method;

pub use self::client::ApiClient;
pub use self::endpoint::{Download, Endpoint, Lines, Parameters, Upload, escape};
pub use self::failure::{Failure, bearer, finish, unauthorized};
pub use self::owner::Owner;
pub use self::routes::{Routes, from_json};
pub use self::typescript::TypeScript;
