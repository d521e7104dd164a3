//! The control API behind the window, the tray and the command line. Only the owner reaches it.
//!
//! Each file declares its endpoints and routes them. A domain's own endpoints are in its crate.

pub mod activity;
pub mod agent_memory;
pub mod agent_settings;
pub mod agents;
pub mod approvals;
pub mod apps;
pub mod auth;
#[cfg(test)]
mod bindings;
pub mod clients;
pub mod connections;
pub mod demo;
pub mod desktop;
pub mod events;
pub mod exports;
pub mod hosted;
pub mod provenance;
pub mod rehearsals;
pub mod rules;
pub mod runs;
pub mod secrets;
pub mod settings;
pub mod status;
pub mod storage;
pub mod tools;
pub mod undo;

use axum::Router;
use axum::middleware::{from_fn_with_state, map_response};
use salver_api::{Failure, Routes, finish};
use salver_core::Error;

use crate::App;

pub(crate) fn router(app: &App, of_modules: Routes) -> Router {
    Routes::from_iter([routes(app), of_modules])
        .into_router()
        .fallback(async || Failure(Error::not_found("The control API has no such route.")))
        .layer(from_fn_with_state(app.clone(), auth::require_owner))
        .merge(auth::open_routes(app.clone()).into_router())
        .layer(map_response(finish))
}

fn routes(app: &App) -> Routes {
    let all = [
        activity::routes,
        agent_memory::routes,
        agent_settings::routes,
        agents::routes,
        approvals::routes,
        apps::routes,
        auth::routes,
        clients::routes,
        connections::routes,
        demo::routes,
        desktop::routes,
        events::routes,
        exports::routes,
        hosted::routes,
        provenance::routes,
        rehearsals::routes,
        rules::routes,
        runs::routes,
        secrets::routes,
        settings::routes,
        status::routes,
        storage::routes,
        tools::routes,
        undo::routes,
    ];
    all.into_iter().map(|routes| routes(app.clone())).collect()
}
