//! The AI apps that Salver knows, and where each keeps its config.

use std::path::{Path, PathBuf};

use salver_core::{Code, Error, Result, suggest};
use serde_json::json;

use super::entry::{ENTRY_NAME, Entry};

/// All that is particular to one app. Its client is named after its id.
pub struct Description {
    pub id: &'static str,
    pub name: &'static str,
    /// The top-level key that holds its MCP servers.
    pub section: &'static str,
    /// Where its config may be. The first is used when none exists.
    pub locations: fn(&Folders) -> Vec<PathBuf>,
}

pub const SUPPORTED: &[Description] =
    &[Description { id: "claude-desktop", name: "Claude Desktop", section: "mcpServers", locations: claude_desktop }];

/// Apps whose config the user edits: id, file and section.
const BY_HAND: &[(&str, &str, &str)] = &[
    ("claude-code", "a project's .mcp.json", "mcpServers"),
    ("cursor", "~/.cursor/mcp.json", "mcpServers"),
    ("vscode", "VS Code's mcp.json", "servers"),
    ("windsurf", "Windsurf's mcp_config.json", "mcpServers"),
    ("zed", "Zed's settings.json", "context_servers"),
    ("codex", "~/.codex/config.toml", "mcp_servers"),
    ("gemini", "~/.gemini/settings.json", "mcpServers"),
];

pub fn describe(id: &str) -> Result<&'static Description> {
    SUPPORTED.iter().find(|app| app.id == id).ok_or_else(|| {
        let supported: Vec<_> = SUPPORTED.iter().map(|app| app.id).collect();
        let cause = if BY_HAND.iter().any(|app| app.0 == id) {
            format!("Editing the config of {id} is not supported yet.")
        } else {
            let hint = suggest::hint(id, supported.iter().copied().chain(BY_HAND.iter().map(|app| app.0)));
            format!("Salver knows no app named {id}.{hint}")
        };
        Error::new(Code::NotFound, format!("{cause} It can connect: {}.", supported.join(", ")))
    })
}

/// What to paste where, for an app whose config Salver does not edit.
pub fn by_hand(id: &str, entry: &Entry) -> Option<String> {
    let (_, file, section) = BY_HAND.iter().find(|app| app.0 == id)?;
    let snippet = if file.ends_with(".toml") {
        // JSON's strings and arrays are TOML's too.
        let env = entry.env.iter().map(|(name, value)| format!("\nenv.{name} = {}", json!(value)));
        let (command, args) = (json!(entry.command), json!(entry.args));
        format!("[{section}.{ENTRY_NAME}]\ncommand = {command}\nargs = {args}{}", env.collect::<String>())
    } else {
        format!("{:#}", json!({ *section: { ENTRY_NAME: entry } }))
    };
    Some(format!("Add this to {file} by hand:\n\n{snippet}"))
}

/// What locations depend on, for each platform.
pub enum Folders {
    MacOs { home: PathBuf },
    Linux { home: PathBuf, xdg_config_home: Option<PathBuf> },
    Windows { roaming: PathBuf, packages: Vec<PathBuf> },
}

impl Folders {
    /// As this process sees them.
    pub fn here() -> Result<Self> {
        let none = || Error::new(Code::NotSetUp, "This user has no home folder, so no app's config can be found.");
        let home = dirs::home_dir().ok_or_else(none)?;
        Ok(if cfg!(windows) {
            let listing = dirs::data_local_dir().and_then(|local| local.join("Packages").read_dir().ok());
            let packages = listing.into_iter().flatten().flatten().map(|package| package.path()).collect();
            Self::Windows { roaming: dirs::config_dir().ok_or_else(none)?, packages }
        } else if cfg!(target_os = "macos") {
            Self::MacOs { home }
        } else {
            Self::Linux { home, xdg_config_home: std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from) }
        })
    }

    /// Where desktop apps keep their settings.
    fn config(&self) -> PathBuf {
        match self {
            Self::MacOs { home } => home.join("Library").join("Application Support"),
            Self::Linux { xdg_config_home: Some(folder), .. } if folder.has_root() => folder.clone(),
            Self::Linux { home, .. } => home.join(".config"),
            Self::Windows { roaming, .. } => roaming.clone(),
        }
    }
}

fn claude_desktop(folders: &Folders) -> Vec<PathBuf> {
    let mut parents = vec![folders.config()];
    if let Folders::Windows { packages, .. } = folders {
        // The MSIX build sees a private copy of the roaming folder.
        let is_claude = |path: &&PathBuf| path.file_name().is_some_and(|n| n.to_string_lossy().starts_with("Claude_"));
        parents.extend(packages.iter().filter(is_claude).map(|package| package.join("LocalCache").join("Roaming")));
    }
    parents.iter().map(|parent| parent.join("Claude").join("claude_desktop_config.json")).collect()
}

/// Every config that exists. Otherwise one new file, since a second could hide the first from the app.
pub fn in_use(candidates: &[PathBuf], exists: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let existing: Vec<_> = candidates.iter().filter(|file| exists(file)).cloned().collect();
    if !existing.is_empty() {
        return existing;
    }
    let in_existing_folder = candidates.iter().rfind(|file| file.parent().is_some_and(&exists));
    in_existing_folder.or(candidates.first()).cloned().into_iter().collect()
}

/// Electron apps keep a lock beside their config while they run. A crash leaves it behind.
pub fn seems_running(config: &Path) -> bool {
    match std::fs::read_link(config.with_file_name("SingletonLock")) {
        Ok(owner) if cfg!(target_os = "linux") => {
            let pid = owner.to_str().and_then(|owner| owner.rsplit('-').next()?.parse::<u32>().ok());
            pid.is_some_and(|pid| Path::new(&format!("/proc/{pid}")).exists())
        }
        Ok(_) => true,
        Err(_) => cfg!(windows) && config.with_file_name("lockfile").exists(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn configs(folders: &[&str]) -> Vec<PathBuf> {
        folders.iter().map(|folder| Path::new(folder).join("Claude/claude_desktop_config.json")).collect()
    }

    #[test]
    fn claude_desktop_is_located_on_every_platform() {
        let linux = |xdg: Option<&str>| Folders::Linux { home: "/home/a".into(), xdg_config_home: xdg.map(Into::into) };
        let windows = |packages: &[&str]| Folders::Windows {
            roaming: "C:/Roaming".into(),
            packages: packages.iter().map(|name| Path::new("C:/Packages").join(name)).collect(),
        };
        let cases: [(Folders, &[&str]); 7] = [
            (Folders::MacOs { home: "/Users/a".into() }, &["/Users/a/Library/Application Support"]),
            (linux(None), &["/home/a/.config"]),
            (linux(Some("/elsewhere")), &["/elsewhere"]),
            (linux(Some("")), &["/home/a/.config"]),
            (linux(Some("relative")), &["/home/a/.config"]),
            (windows(&["NotClaude_1"]), &["C:/Roaming"]),
            (
                windows(&["Other_1", "Claude_pzs8sxrjxfjjc"]),
                &["C:/Roaming", "C:/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming"],
            ),
        ];
        for (folders, expected) in cases {
            assert_eq!(claude_desktop(&folders), configs(expected));
        }
    }

    #[test]
    fn existing_configs_are_all_used_and_never_hidden() {
        let candidates = [PathBuf::from("roaming/config"), PathBuf::from("package/config")];
        let cases: [(&[&str], &[&str]); 6] = [
            (&[], &["roaming/config"]),
            (&["roaming"], &["roaming/config"]),
            (&["roaming", "package"], &["package/config"]),
            (&["roaming", "package", "roaming/config"], &["roaming/config"]),
            (&["roaming", "package", "package/config"], &["package/config"]),
            (&["roaming/config", "package/config"], &["roaming/config", "package/config"]),
        ];
        for (existing, expected) in cases {
            let used = in_use(&candidates, |path| existing.iter().any(|known| path == Path::new(known)));
            assert_eq!(used, expected.iter().map(PathBuf::from).collect::<Vec<_>>(), "{existing:?}");
        }
    }
}
