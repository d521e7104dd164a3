//! Holding a password that was typed in a form to the servers that it was typed for.

use std::collections::BTreeSet;

use super::{Record, Records, Secrets, not_set_up};
use crate::Result;

/// The names that the first release's forms gave. One that ends in a dash stands for all that start so.
const FIRST_FORMS: [&str; 6] =
    ["anthropic", "contacts-password", "remarkable-password", "mail-password-", "mail-sendgrid-", "mail-oauth-"];

impl Record {
    pub(super) fn ensure_typed_for(&self, name: &str, servers: &[&str]) -> Result<()> {
        match origins(servers).difference(&self.servers).next().filter(|_| !self.servers.is_empty()) {
            Some(stranger) => Err(not_set_up(format!(
                "The password or key was typed for {}, so it is not sent to {stranger}. Type it again under \
                 Connections, or with `salver secret set {name}`.",
                Vec::from_iter(self.servers.iter().map(String::as_str)).join(" and ")
            ))),
            None => Ok(()),
        }
    }
}

impl Secrets {
    /// The first release kept no note of a password's server, so one that its forms stored is held to those that it is
    /// next sent to. One that the owner has pointed a second setting at stays free.
    pub(super) async fn bind_if_earlier(&self, records: &mut Records, name: &str, servers: &[&str]) {
        let Some(record) = records.get_mut(name).filter(|it| it.is_owners.is_none() && !servers.is_empty()) else {
            return;
        };
        let mut users = self.users().await;
        users.retain(|(_, used)| used == name);
        let is_a_servers = users.iter().any(|(setting, _)| {
            let id = setting.strip_prefix("servers.").and_then(|rest| rest.split('.').next());
            id.is_some_and(|id| name.starts_with(&format!("{id}-")))
        });
        if users.len() <= 1 && (is_a_servers || super::saving::has_stem(name, &FIRST_FORMS)) {
            (record.is_owners, record.servers) = (Some(false), origins(servers));
            if let Err(error) = self.save(records).await {
                tracing::warn!("{name} is not held to its server yet: {error}");
            }
        }
    }
}

/// Of hosts, or of addresses without their paths.
pub(super) fn origins(addresses: &[impl AsRef<str>]) -> BTreeSet<String> {
    let origin = |address: &str| {
        let host_start = address.find("://").map_or(0, |at| at + "://".len());
        let end = address[host_start..].find(['/', '?', '#']).map_or(address.len(), |at| host_start + at);
        address[..end].to_lowercase()
    };
    addresses.iter().map(|address| origin(address.as_ref().trim())).collect()
}
