//! The command that an app launches to reach Salver.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use salver_core::home::{HOME_VARIABLE, Home};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

pub const ENTRY_NAME: &str = "salver";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "StdioEntry")]
pub struct Entry {
    pub command: PathBuf,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[ts(type = "Record<string, string>", optional)]
    pub env: BTreeMap<String, String>,
    /// The app's own keys, such as a timeout.
    #[serde(flatten)]
    #[ts(skip)]
    pub others: Map<String, Value>,
}

impl Entry {
    /// With no `client`, the entry connects as the built-in `stdio` client.
    pub fn new(home: &Home, command: PathBuf, client: Option<&str>) -> Self {
        let args = std::iter::once("stdio").chain(client.into_iter().flat_map(|name| ["--client", name]));
        let mut env = BTreeMap::new();
        if home.is_chosen() || home_when_stripped().as_deref() != Some(home.root()) {
            env.insert(HOME_VARIABLE.to_owned(), home.root().to_string_lossy().into_owned());
        }
        Self { command, args: args.map(str::to_owned).collect(), env, others: Map::new() }
    }

    /// `None` when the value launches no command.
    pub fn read(value: &Value) -> Option<Self> {
        Self::deserialize(value).ok()
    }

    /// Whether launching it leads to this home, and not to another Salver's.
    pub fn leads_to(&self, home: &Home) -> bool {
        let named = self.env.get(HOME_VARIABLE).and_then(|root| Home::at(Path::new(root)).ok());
        let root = named.map(|named| named.root().to_owned()).or_else(home_when_stripped);
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        root.is_some_and(|root| real(&root) == real(home.root()))
    }

    /// Adds the variables and keys that the user had added to an earlier entry.
    pub fn keeping_additions_to(self, earlier: Option<Self>) -> Self {
        let (mut env, mut others) = earlier.map(|earlier| (earlier.env, earlier.others)).unwrap_or_default();
        env.remove(HOME_VARIABLE);
        env.extend(self.env);
        // URL keys are dropped. The app would use one instead of the command, and one has made Claude Desktop erase all
        // of its servers.
        others.retain(|key, _| !key.to_lowercase().ends_with("url") && key != "type");
        others.extend(self.others);
        Self { env, others, ..self }
    }
}

/// The home that Salver finds when an app launches it. Apps do not pass `XDG_DATA_HOME` on.
fn home_when_stripped() -> Option<PathBuf> {
    let data = if cfg!(target_os = "linux") { dirs::home_dir()?.join(".local/share") } else { dirs::data_local_dir()? };
    Some(data.join("salver"))
}
