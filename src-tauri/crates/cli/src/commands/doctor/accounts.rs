//! Signing in to each account that is set up, as its Test button does.

use salver_core::Result;
use salver_host::client::ApiClient;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Check;
use super::Verdict::{Failed, Passed, Warning};

const ADVICE: &str = "Mend it under Connections, or in salver.toml.";

#[derive(Deserialize)]
struct Finding {
    part: String,
    fault: Option<String>,
    message: String,
}

impl Finding {
    fn check(self, account: &str) -> Check {
        let id = format!("{account} {}", self.part.to_lowercase());
        match self.fault.as_deref() {
            None => Passed.of(id, self.message),
            // A tablet is asleep most of the time.
            Some("unreachable") if account == "tablet" => Warning.of(id, self.message),
            Some(_) => Failed.of(id, self.message).advise(ADVICE),
        }
    }
}

fn checks(account: &str, findings: Value) -> Result<Vec<Check>> {
    Ok(Vec::<Finding>::deserialize(findings)?.into_iter().map(|finding| finding.check(account)).collect())
}

pub fn mail(api: &ApiClient) -> Result<Vec<Check>> {
    let test = |account: &Value| {
        let (name, fields) = (account["id"].as_str().unwrap_or_default(), &account["fields"]);
        checks(&format!("mail {name}"), api.post(&["mail", "test"], &json!({"replaces": name, "fields": fields}))?)
    };
    let tested: Result<Vec<_>> = api.get::<Vec<Value>>(&["mail", "accounts"])?.iter().map(test).collect();
    Ok(tested?.into_iter().flatten().collect())
}

pub fn contacts(api: &ApiClient) -> Result<Vec<Check>> {
    let Some(account) = api.get::<Option<Value>>(&["contacts"])? else { return Ok(Vec::new()) };
    let form = json!({"url": account["url"], "username": account["username"], "caFile": account["caFile"]});
    checks("contacts", api.post(&["contacts", "test"], &form)?)
}

pub fn tablet(api: &ApiClient) -> Result<Vec<Check>> {
    let Some(account) = api.get::<Option<Value>>(&["remarkable"])? else { return Ok(Vec::new()) };
    checks("tablet", api.post::<Value>(&["remarkable", "test"], &account["form"])?["findings"].take())
}

/// Listing its models costs nothing.
pub fn model(api: &ApiClient) -> Result<Vec<Check>> {
    let account: Value = api.get(&["model"])?;
    if account["isSetUp"] != true {
        return Ok(Vec::new());
    }
    let form = json!({"baseUrl": account["baseUrl"], "model": account["model"]});
    Ok(vec![match api.post::<Value>(&["model", "test"], &form) {
        Ok(_) => Passed.of("model", format!("{} answers.", account["baseUrl"].as_str().unwrap_or_default())),
        Err(error) => Failed.of("model", error.to_string()).advise(ADVICE),
    }])
}
