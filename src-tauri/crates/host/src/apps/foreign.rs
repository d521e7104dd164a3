//! Converts another server's entry in an app's config into the settings of a hosted server.

use salver_core::secrets::{Supplied, Supplies};
use serde::Deserialize;
use serde_json::Value;

use super::known::Description;
use super::reach;
use crate::hosted::spec::Spec;

/// Keys that can be dropped in a move, because they matter only to the app or the gate does their job.
const HARMLESS: [&str; 14] = [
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
    "transport",
    "trust",
    "type",
    "version",
];

/// Lists that can be dropped when they are empty. An unknown list cannot, since it may be an allow list, and an empty
/// one of those allows nothing.
const HARMLESS_WHEN_EMPTY: [&str; 4] = ["disabledTools", "disabled_tools", "env_vars", "excludeTools"];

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
    #[serde(alias = "tool_timeout_sec")]
    timeout: Option<f64>,
    #[serde(flatten)]
    others: serde_json::Map<String, Value>,
}

/// Returns the hosted settings for an entry, with its keys marked as secret. The error says why the server cannot be
/// moved.
pub fn spec_of(app: &Description, entry: &Value) -> Result<Spec, String> {
    const VARIABLES: &str = "It uses variables, such as ${…} or $NAME, which only the app can fill in.";
    if entry["disabled"] == true || entry["enabled"] == false {
        return Err("It is switched off.".into());
    }
    if entry["type"] == "sse" || entry["transport"] == "sse" {
        return Err("It uses the old SSE transport, which Salver does not speak.".into());
    }
    if entry.to_string().contains("${") {
        return Err(VARIABLES.into());
    }
    let Foreign { command, args, cwd, env, url, headers, timeout, others } =
        Foreign::deserialize(entry).map_err(|_| "Salver does not understand its entry.")?;
    let is_harmless = |key: &str, value: &Value| {
        let is_empty = value.as_array().is_some_and(Vec::is_empty);
        value.is_null() || HARMLESS.contains(&key) || is_empty && HARMLESS_WHEN_EMPTY.contains(&key)
    };
    // An unknown setting may restrict the server, as a list of hidden tools does. A move would lift that restriction.
    if let Some((key, _)) = others.iter().find(|(key, value)| !is_harmless(key, value)) {
        return Err(format!("It has the setting {key}, which would be lost."));
    }
    let [env, headers] = [env, headers].map(|supplies| supplies.filter(|supplies| !supplies.is_empty()));
    let args = args.filter(|args| !args.is_empty()).map(|args| args.into_iter().map(Supplied::Plain).collect());
    let url = url.map(Supplied::Plain);
    let timeout_seconds = timeout.filter(|it| *it > 0.0).map(|it| it / app.timeout_units).or(app.timeout_seconds);
    let mut spec = Spec { command, args, cwd, env, url, headers, timeout_seconds, ..Spec::default() };
    let program = spec.command.as_deref().map(std::path::Path::new).and_then(std::path::Path::file_stem);
    if program.is_some_and(|program| program == "salver") {
        return Err("It is Salver itself.".into());
    }
    if reach::has_variables(&spec) {
        return Err(VARIABLES.into());
    }
    if let Some(path) = reach::relative_path(&spec) {
        return Err(format!(
            "Its path \"{path}\" starts at the folder that {} runs it in, which Salver cannot know. Write the whole \
             path there first.",
            app.name
        ));
    }
    spec.mark_keys();
    spec.check().map(|()| spec).map_err(|error| error.message)
}
