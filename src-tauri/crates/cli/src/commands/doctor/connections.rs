//! Trying each connection that is set up, as its Test button does.

use salver_api::ApiClient;
use salver_core::Result;
use salver_host::api::connections::{CheckAccount, ConnectionKind, ListAccounts, ListConnectionKinds, WhichAccount};
use salver_module::connection::Finding;

use super::Verdict::{Failed, Passed, Warning};
use super::{Check, unchecked};

const ADVICE: &str = "Mend it under Connections, or in salver.toml.";

pub fn checks(api: &ApiClient) -> Result<Vec<Check>> {
    let of_kind = |kind: ConnectionKind| match api.call(ListAccounts { kind: kind.id.clone() }) {
        Ok(accounts) => accounts.into_iter().flat_map(|account| of_account(api, &kind, account.id)).collect(),
        Err(error) => vec![unchecked(&format!("{} account", kind.words.check), &error)],
    };
    Ok(api.call(ListConnectionKinds {})?.into_iter().flat_map(of_kind).collect())
}

fn of_account(api: &ApiClient, ConnectionKind { id: kind, words, .. }: &ConnectionKind, id: String) -> Vec<Check> {
    let name = if words.has_many && !id.is_empty() { format!("{} {id}", words.check) } else { words.check.clone() };
    match api.call(CheckAccount { kind: kind.clone(), body: WhichAccount { id } }) {
        Ok(findings) => findings.into_iter().map(|finding| of_finding(&name, finding)).collect(),
        Err(error) => vec![Failed.of(name, error.to_string()).advise(ADVICE)],
    }
}

fn of_finding(account: &str, Finding { part, fault, is_warning, message, .. }: Finding) -> Check {
    let id = part.map_or_else(|| account.to_owned(), |part| format!("{account} {}", part.to_lowercase()));
    if is_warning {
        Warning.of(id, message).advise("If that is not as you mean it, change it under Connections.")
    } else if fault.is_some() {
        Failed.of(id, message).advise(ADVICE)
    } else {
        Passed.of(id, message)
    }
}
