//! Keeps every stored secret bound to the servers that the settings first sent it to.

use salver_core::events::Event;
use salver_core::secrets::{Destination, Secret, StoredSecret};
use salver_core::{Result, Services};

/// Where each part of Salver sends its secrets. A part whose settings are broken sends none, and so lists none.
async fn destinations(services: &Services) -> Vec<Destination> {
    let settings = services.settings.current();
    [
        salver_mail::accounts::secret_destinations(&settings),
        salver_contacts::account::secret_destinations(&settings),
        salver_remarkable::account::secret_destinations(&settings, services.home.root()),
        salver_agents::model::secret_destinations(&settings),
        salver_orders::live::secret_destinations(&services.home).await,
        crate::hosted::secret_destinations(&settings, &services.home).await,
    ]
    .concat()
}

async fn bind(services: &Services) {
    if let Err(error) = services.secrets.bind(&destinations(services).await).await {
        tracing::warn!("some secrets are not bound to their servers yet: {error}");
    }
}

/// Binds the unbound secrets, which must happen before anything is served. The future that it returns binds them again
/// after each change of the settings, and never ends.
pub async fn start(services: &Services) -> impl Future<Output = ()> + use<> {
    let (services, mut events) = (services.clone(), services.events.subscribe(None));
    bind(&services).await;
    async move {
        loop {
            if matches!(events.next().await.event, Event::Settings | Event::Reset) {
                bind(&services).await;
            }
        }
    }
}

/// Stores a secret by its name, for the servers that the settings now send it to.
pub async fn store_by_name(
    services: &Services,
    name: &str,
    secret: Secret,
    keychain_seen: bool,
) -> Result<StoredSecret> {
    // After a hand edit of an address, the secret is meant for the new one, so the edit must be in force first. A
    // broken file is no reason to refuse: the last good settings then say where the secret goes.
    let _ = services.settings.settled().await;
    let stored = services.secrets.set(name, secret, keychain_seen).await?;
    bind(services).await;
    Ok(stored)
}
