//! Another server's entry in an app's config, as the settings of a hosted one.

use salver_core::secrets::{Secret, SecretRef, Supplied, Supplies, is_credential};
use serde::Deserialize;
use serde_json::Value;

use crate::hosted::spec::{Spec, plain_name};

/// What the apps do themselves, or what the gate does in their place.
const HARMLESS: [&str; 16] = [
    "alwaysAllow",
    "autoApprove",
    "description",
    "disabled",
    "enabled",
    "gallery",
    "name",
    "source",
    "startup_timeout_ms",
    "startup_timeout_sec",
    "timeout",
    "tool_timeout_sec",
    "transport",
    "trust",
    "type",
    "version",
];

#[derive(Deserialize)]
struct Foreign {
    command: Option<String>,
    args: Option<Vec<String>>,
    cwd: Option<std::path::PathBuf>,
    env: Option<Supplies>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    #[serde(alias = "http_headers")]
    headers: Option<Supplies>,
    #[serde(flatten)]
    others: serde_json::Map<String, Value>,
}

/// The error says why it has to stay where it is.
pub fn spec_of(entry: &Value) -> Result<Spec, String> {
    if entry["disabled"] == true || entry["enabled"] == false {
        return Err("It is switched off.".into());
    }
    if entry["type"] == "sse" || entry["transport"] == "sse" {
        return Err("It uses the old SSE transport, which Salver does not speak.".into());
    }
    if entry.to_string().contains("${") {
        return Err("It uses ${…} variables, which only the app can fill in.".into());
    }
    let Foreign { command, args, cwd, env, url, headers, others } =
        Foreign::deserialize(entry).map_err(|_| "Salver does not understand its entry.")?;
    let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    // Such as a list of tools to hide: moving it would show them again.
    if let Some((key, _)) = others.iter().find(|(key, value)| !HARMLESS.contains(&key.as_str()) && !is_empty(value)) {
        return Err(format!("It has the setting {key}, which would be lost."));
    }
    let [env, headers] = [env, headers].map(|supplies| supplies.filter(|supplies| !supplies.is_empty()));
    let spec = Spec { command, args: args.filter(|args| !args.is_empty()), cwd, env, url, headers, ..Spec::default() };
    let program = spec.command.as_deref().map(std::path::Path::new).and_then(std::path::Path::file_stem);
    if program.is_some_and(|program| program == "salver") {
        return Err("It is Salver itself.".into());
    }
    spec.check().map(|()| spec).map_err(|error| error.message)
}

/// Takes passwords and keys out of the settings, and returns them by the names that stand in their place.
pub fn take_secrets(id: &str, spec: &mut Spec) -> Vec<(String, Secret)> {
    let mut secrets = Vec::new();
    if let Some(mut url) = spec.url.as_deref().and_then(|url| reqwest::Url::parse(url).ok())
        && url.query_pairs().any(|(name, value)| is_credential(&name, &value))
    {
        spec.query = Some(url.query_pairs().map(|(name, it)| (name.into(), Supplied::Plain(it.into()))).collect());
        url.set_query(None);
        spec.url = Some(url.into());
    }
    for (key, supplied) in [&mut spec.env, &mut spec.headers, &mut spec.query].into_iter().flatten().flatten() {
        if let Supplied::Plain(value) = supplied
            && is_credential(key, value)
            && !value.is_empty()
        {
            let name = format!("{id}-{:.38}", plain_name(key));
            secrets.push((name.clone(), std::mem::take(value).into()));
            *supplied = Supplied::Secret { reference: SecretRef::Stored(name), prefix: None };
        }
    }
    secrets
}

#[test]
fn a_key_in_an_address_becomes_a_secret() {
    let mut spec = spec_of(&serde_json::json!({"url": "https://example.test/mcp?team=a&apiKey=k%2B1"})).unwrap();
    let [(name, secret)] = &take_secrets("web", &mut spec)[..] else { panic!("not one") };
    assert_eq!([name, secret.expose(), &spec.launch_line()], ["web-apiKey", "k+1", "https://example.test/mcp"]);
    assert_eq!(serde_json::json!(spec.query), serde_json::json!({"team": "a", "apiKey": {"secret": "web-apiKey"}}));
}
