//! Client credentials and their grants.

use salver_api::{Routes, endpoints};
use salver_core::Result;
use salver_core::caller::Grant;
use salver_core::clients::Client;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;

#[derive(Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct NewClient {
    pub name: String,
    /// Without it, every server that is set up now.
    pub grant: Option<Grant>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct IssuedClient {
    #[serde(flatten)]
    pub client: Client,
    /// Shown this once.
    pub token: String,
    /// Where to use it.
    pub url: String,
}

endpoints! {
    ListClients = GET "/clients" -> Vec<Client>;
    AddClient = POST "/clients" body(NewClient) -> IssuedClient;
    RevokeClient = DELETE "/clients/{name}" (name: String) -> Client;
    SetGrant = PUT "/clients/{name}/grant" (name: String) body(Grant) -> Client;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(async |app, ListClients {}| Ok(app.gate.clients.list()))
        .serve(add)
        .serve(async |app, RevokeClient { name }| app.gate.revoke_client(&name).await)
        .serve(async |app, SetGrant { name, body }| app.gate.set_grant(&name, body).await)
        .finish()
}

async fn add(app: App, AddClient { body: new }: AddClient) -> Result<IssuedClient> {
    let (client, token) = app.gate.add_client(&new.name, &new.name, new.grant).await?;
    Ok(IssuedClient { client, token, url: format!("{}/mcp", app.url()) })
}
