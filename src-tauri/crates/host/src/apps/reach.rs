//! Finds restrictions that a server has inside its app and would lose behind Salver. Such a server is not moved.

use std::path::{Path, PathBuf};

use salver_core::secrets::Supplied;
use serde_json::Value;

use super::config::Config;
use super::document::{self, Syntax};
use super::known::Description;
use crate::hosted::spec::Spec;

/// The last word of an option or a variable whose value is a path.
const PATH_NAMES: [&str; 7] = ["dir", "directory", "file", "folder", "path", "repository", "root"];

/// Finds a relative path in a server's settings. It starts at the app's working directory, which is often the open
/// project, and which Salver cannot know.
pub fn relative_path(spec: &Spec) -> Option<String> {
    if let Some(folder) = &spec.cwd {
        let folder = folder.to_string_lossy();
        return (!is_anchored(&folder)).then(|| folder.into_owned());
    }
    let arguments: Vec<_> = spec.args.iter().flatten().map(Supplied::shown).collect();
    let variables: Vec<_> = spec.env.iter().flatten().map(|(name, value)| (name.as_str(), value.shown())).collect();
    let options = arguments.windows(2).filter(|pair| pair[0].starts_with('-') && !pair[0].contains('='));
    let named = options.map(|pair| (pair[0].as_str(), pair[1].as_str()));
    let named = named.chain(arguments.iter().filter_map(|argument| argument.split_once('=')));
    let mut named = named.chain(variables.iter().map(|(name, value)| (*name, value.as_str())));
    let by_name = named.find(|(name, value)| {
        let last = name.rsplit(['-', '_']).next().unwrap_or_default().to_lowercase();
        let is_switch = value.is_empty() || value.starts_with('-') || ["true", "false", "0", "1"].contains(value);
        PATH_NAMES.contains(&last.as_str()) && !is_switch && !is_anchored(value)
    });
    let texts = spec.command.iter().chain(&arguments).chain(variables.iter().map(|(_, value)| value));
    let mut words = texts.flat_map(|text| text.split(|c: char| c.is_whitespace() || "=:;,\"'".contains(c)));
    let by_form =
        words.find(|word| !is_anchored(word) && word.split(['/', '\\']).any(|part| part == "." || part == ".."));
    by_form.or(by_name.map(|(_, value)| value)).map(str::to_owned)
}

fn is_anchored(path: &str) -> bool {
    Path::new(path).has_root() || path.starts_with('~') || path.contains("://")
}

/// Whether it has `${…}`, `$NAME` or `%NAME%`. An app or a shell fills those in from an environment that Salver does
/// not have, and `$PROJECT/` without it is the whole disk.
pub fn has_variables(spec: &Spec) -> bool {
    let in_command = spec.command.iter().cloned().chain(spec.cwd.iter().map(|folder| folder.display().to_string()));
    let mut in_command = in_command.chain(spec.args.iter().flatten().map(Supplied::shown));
    let mut values = [&spec.env, &spec.headers].into_iter().flatten().flat_map(|it| it.values().map(Supplied::shown));
    let is_name = |c: char| c.is_ascii_uppercase() || c == '_';
    // A dollar inside a word of a value is taken for part of a password.
    let after_dollar = |text: &str, anywhere: bool| {
        text.match_indices('$').any(|(at, _)| {
            let (before, after) = (&text[..at], &text[at + 1..]);
            match anywhere {
                true => after.starts_with(|c: char| c.is_ascii_alphabetic() || "_(".contains(c)),
                false => after.starts_with(is_name) && !before.ends_with(char::is_alphanumeric),
            }
        })
    };
    let between_percents = |text: &str| {
        let parts: Vec<_> = text.split('%').collect();
        parts.windows(3).any(|three| three[1].len() > 1 && three[1].chars().all(is_name) && !is_escape(three[1]))
    };
    in_command.any(|text| after_dollar(&text, true) || text.contains('`') || between_percents(&text))
        || values.any(|text| after_dollar(&text, false) || between_percents(&text))
        || spec.url.iter().any(|url| after_dollar(url.plain_part(), false))
}

/// Whether the text is the two digits of a percent-escape in a URL, such as the `EF` of `%EF%BB`.
fn is_escape(text: &str) -> bool {
    text.len() == 2 && text.chars().all(|c| c.is_ascii_hexdigit())
}

/// A setting of the app, outside the server's entry, that limits the server by its name. Behind Salver its tools have
/// other names, which the setting would miss. Blocks.
pub fn limit_elsewhere(app: &Description, config: &Config, name: &str) -> Option<String> {
    let own = |key: &str| object(config.text(), key);
    let folder = config.path.parent()?;
    let lists = |list: &Value| texts(list).any(|item| item.eq_ignore_ascii_case(name));
    let names_tools = |list: &Value| {
        let starts = [format!("mcp__{name}__"), format!("mcp_{name}_"), format!("{name}__")];
        texts(list).any(|item| item == format!("mcp__{name}") || starts.iter().any(|start| item.starts_with(start)))
    };
    let found = match app.id {
        "claude-code" => {
            let projects = own("projects");
            let projects = || projects.as_object().into_iter().flatten();
            let folders = projects().map(|(project, _)| PathBuf::from(project)).chain([folder.to_owned()]);
            let files = folders
                .flat_map(|it| ["settings.json", "settings.local.json"].map(|file| it.join(".claude").join(file)));
            let mut rules = files.chain([folder.join("settings.json")]).map(|file| object_in(&file, "permissions"));
            vec![
                ("disabledMcpServers", projects().any(|(_, project)| lists(&project["disabledMcpServers"]))),
                ("permissions", rules.any(|rules| names_tools(&rules["deny"]) || names_tools(&rules["ask"]))),
            ]
        }
        "gemini" => {
            let (mcp, switch) =
                (own("mcp"), object_in(&folder.join("mcp-server-enablement.json"), &name.to_lowercase()));
            vec![
                ("mcp.excluded", lists(&mcp["excluded"])),
                ("mcp.allowed", texts(&mcp["allowed"]).next().is_some() && !lists(&mcp["allowed"])),
                ("tools.exclude", names_tools(&own("tools")["exclude"])),
                ("mcp-server-enablement.json", switch["enabled"] == false),
            ]
        }
        "zed" => {
            let agent = own("agent");
            let mut profiles = agent["profiles"].as_object().into_iter().flatten();
            vec![("agent.profiles", profiles.any(|(_, profile)| profile["context_servers"].get(name).is_some()))]
        }
        _ => Vec::new(),
    };
    let (setting, _) = found.into_iter().find(|(_, limits)| *limits)?;
    Some(format!("{} limits it under {setting}, which would not hold behind Salver.", app.name))
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// One top-level object of a JSON file, or null.
fn object(text: &str, key: &str) -> Value {
    document::parse(text, Syntax::Jsonc, key).ok().and_then(|it| it.servers()).map(Value::Object).unwrap_or_default()
}

fn object_in(file: &Path, key: &str) -> Value {
    object(&std::fs::read_to_string(file).unwrap_or_default(), key)
}
