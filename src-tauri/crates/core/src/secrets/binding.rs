//! Binding each stored secret to its servers, so that it does not follow an address that is edited later.
//!
//! A form names the servers when it saves a secret. A secret that was stored by name, or by an earlier release, starts
//! out unbound, and is bound to the servers that the settings first send it to.

use std::collections::BTreeSet;

use super::{Record, Records, SecretRef, Secrets, not_set_up};
use crate::Result;

/// A secret, and an address or a host that the settings send it to.
pub type Destination = (SecretRef, String);

impl Record {
    pub(super) fn ensure_bound_to(&self, name: &str, servers: &[&str]) -> Result<()> {
        if self.servers.is_empty() {
            return Ok(());
        }
        match origins(servers).difference(&self.servers).next() {
            Some(other) => Err(not_set_up(format!(
                "The password or key was typed for {}, so it is not sent to {other}. Type it again under \
                 Connections, or with `salver secret set {name}`.",
                Vec::from_iter(self.servers.iter().map(String::as_str)).join(" and ")
            ))),
            None => Ok(()),
        }
    }
}

impl Secrets {
    /// Binds each stored secret that is still unbound to all of its `destinations`. A bound one is never changed.
    pub async fn bind(&self, destinations: &[Destination]) -> Result<()> {
        let _lock = self.records_lock.lock().await;
        let (mut records, mut is_changed) = (self.load().await?, false);
        for (name, record) in records.iter_mut().filter(|(_, record)| record.servers.is_empty()) {
            let own = destinations.iter().filter(|(secret, _)| secret.stored_name() == Some(name.as_str()));
            record.servers = origins(&own.map(|(_, address)| address).collect::<Vec<_>>());
            is_changed |= !record.servers.is_empty();
        }
        if is_changed { self.save(&records).await } else { Ok(()) }
    }

    /// Binds a secret that [`Self::bind`] has not reached, because its address comes from a file that nothing watches,
    /// such as an OpenAPI document. A secret that several settings share is left to `bind`, which knows all its
    /// servers.
    pub(super) async fn bind_at_first_use(&self, records: &mut Records, name: &str, servers: &[&str]) {
        let Some(record) = records.get_mut(name).filter(|it| it.servers.is_empty() && !servers.is_empty()) else {
            return;
        };
        if self.stored_references().await.iter().filter(|(_, used)| used == name).count() == 1 {
            record.servers = origins(servers);
            if let Err(error) = self.save(records).await {
                tracing::warn!("{name} is not bound to its server yet: {error}");
            }
        }
    }
}

/// Cuts each address down to its scheme, host and port. A bare host stays as it is.
pub(super) fn origins(addresses: &[impl AsRef<str>]) -> BTreeSet<String> {
    let origin = |address: &str| {
        let host_start = address.find("://").map_or(0, |at| at + "://".len());
        let end = address[host_start..].find(['/', '?', '#']).map_or(address.len(), |at| host_start + at);
        address[..end].to_lowercase()
    };
    addresses.iter().map(|address| origin(address.as_ref().trim())).collect()
}
