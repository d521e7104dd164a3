//! Keeps every stored secret bound to the servers that the settings first sent it to.

use salver_core::Result;
use salver_core::events::Event;
use salver_core::secrets::{Secret, StoredSecret};

use crate::App;

async fn bind(app: &App) {
    let services = app.services();
    let mut destinations = crate::hosted::secret_destinations(&services.settings.current(), &services.home).await;
    for connection in &app.modules.connections {
        destinations.extend(connection.secret_destinations().await);
    }
    if let Err(error) = services.secrets.bind(&destinations).await {
        tracing::warn!("some secrets are not bound to their servers yet: {error}");
    }
}

/// Binds the unbound secrets, which must happen before anything is served. The future that it returns binds them again
/// after each change of the settings, and never ends.
pub async fn start(app: &App) -> impl Future<Output = ()> + use<> {
    let (app, mut events) = (app.clone(), app.services().events.subscribe(None));
    bind(&app).await;
    async move {
        loop {
            if matches!(events.next().await.event, Event::Settings | Event::Reset) {
                bind(&app).await;
            }
        }
    }
}

/// Stores a secret by its name, for the servers that the settings now send it to.
pub async fn store_by_name(app: &App, name: &str, secret: Secret, keychain_seen: bool) -> Result<StoredSecret> {
    // After a hand edit of an address, the secret is meant for the new one, so the edit must be in force first. A
    // broken file is no reason to refuse: the last good settings then say where the secret goes.
    let _ = app.services().settings.after_hand_edit().await;
    let stored = app.services().secrets.set(name, secret, keychain_seen).await?;
    bind(app).await;
    Ok(stored)
}
