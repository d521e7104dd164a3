//! Choosing the vault that a call means when it names none.

use salver_api::{Routes, endpoints};
use salver_core::Services;

use crate::roots;

endpoints! {
    /// The body is the vault's id.
    MakeDefaultVault = POST "/vaults/default" body(String) -> ();
}

pub fn routes(services: Services) -> Routes {
    Routes::with(services)
        .serve(async |services, MakeDefaultVault { body: id }| {
            roots::edit(&services, move |roots| roots.sort_by_key(|root| *root != id)).await
        })
        .finish()
}
