//! The AI apps that Salver knows, and where each keeps its config.

use std::path::{Path, PathBuf};

use salver_core::{Code, Error, Result, suggest};

use super::document::Syntax;

/// All that is particular to one app. Its client is named after its id.
pub struct Description {
    pub id: &'static str,
    pub name: &'static str,
    pub(super) syntax: Syntax,
    /// The top-level key that holds its MCP servers.
    pub section: &'static str,
    /// Whether an entry says `"type": "stdio"`.
    pub(super) names_transport: bool,
    /// Where its config may be. The first is used when none exists.
    pub locations: fn(&Folders) -> Vec<PathBuf>,
    /// Its config for one project, from that project's folder.
    pub project_file: Option<&'static str>,
    /// Whether it writes its config from memory, and so can drop an edit that is made while it runs.
    pub overwrites: bool,
    /// The most tools that it is reported to handle well.
    pub most_tools: usize,
    /// Whether it tells its servers which folders are open.
    pub(super) offers_roots: bool,
    /// How many units of an entry's timeout make a second.
    pub(super) timeout_units: f64,
    /// What a moved server gets if its entry names no timeout, where the app waits longer than Salver would.
    pub(super) timeout_seconds: Option<f64>,
}

const USUAL: Description = Description {
    id: "",
    name: "",
    syntax: Syntax::Jsonc,
    section: "mcpServers",
    names_transport: false,
    locations: |_| Vec::new(),
    project_file: None,
    overwrites: false,
    most_tools: 128,
    offers_roots: false,
    timeout_units: 1.0,
    timeout_seconds: None,
};

pub const SUPPORTED: &[Description] = &[
    Description {
        id: "claude-desktop",
        name: "Claude Desktop",
        syntax: Syntax::Json,
        locations: claude_desktop,
        overwrites: true,
        ..USUAL
    },
    Description {
        id: "claude-code",
        name: "Claude Code",
        syntax: Syntax::Json,
        names_transport: true,
        locations: |folders| vec![folders.moved_by("CLAUDE_CONFIG_DIR", "").join(".claude.json")],
        project_file: Some(".mcp.json"),
        offers_roots: true,
        timeout_units: 1000.0,
        timeout_seconds: Some(600.0),
        overwrites: true,
        ..USUAL
    },
    Description {
        id: "cursor",
        name: "Cursor",
        locations: |folders| vec![folders.home.join(".cursor").join("mcp.json")],
        project_file: Some(".cursor/mcp.json"),
        most_tools: 80,
        offers_roots: true,
        ..USUAL
    },
    Description {
        id: "vscode",
        name: "VS Code",
        section: "servers",
        names_transport: true,
        locations: |folders| vec![folders.config().join("Code").join("User").join("mcp.json")],
        project_file: Some(".vscode/mcp.json"),
        offers_roots: true,
        timeout_seconds: Some(600.0),
        ..USUAL
    },
    Description {
        id: "windsurf",
        name: "Windsurf",
        locations: |folders| {
            let places = [folders.home.join(".codeium").join("windsurf"), folders.dot_config().join("devin")];
            places.map(|folder| folder.join("mcp_config.json")).into()
        },
        most_tools: 100,
        ..USUAL
    },
    Description {
        id: "zed",
        name: "Zed",
        section: "context_servers",
        locations: |folders| vec![folders.dot_config().join("zed").join("settings.json")],
        ..USUAL
    },
    Description {
        id: "codex",
        name: "Codex",
        syntax: Syntax::Toml,
        section: "mcp_servers",
        locations: |folders| vec![folders.moved_by("CODEX_HOME", ".codex").join("config.toml")],
        timeout_seconds: Some(300.0),
        ..USUAL
    },
    Description {
        id: "gemini",
        name: "Gemini CLI",
        locations: |folders| vec![folders.moved_by("GEMINI_CLI_HOME", "").join(".gemini").join("settings.json")],
        offers_roots: true,
        timeout_units: 1000.0,
        timeout_seconds: Some(600.0),
        ..USUAL
    },
];

pub fn describe(id: &str) -> Result<&'static Description> {
    SUPPORTED.iter().find(|app| app.id == id).ok_or_else(|| {
        let ids: Vec<_> = SUPPORTED.iter().map(|app| app.id).collect();
        let hint = suggest::hint(id, ids.iter().copied());
        let others = "For any other, `salver client add NAME` gives a config to paste.";
        Error::not_found(format!("Salver knows no app named {id}.{hint} It can connect: {}. {others}", ids.join(", ")))
    })
}

/// The facts about this computer from which the paths of configs are worked out.
pub struct Folders {
    home: PathBuf,
    system: System,
    variable: fn(&str) -> Option<PathBuf>,
}

enum System {
    MacOs,
    Linux,
    Windows { roaming: PathBuf, packages: Vec<PathBuf> },
}

impl Folders {
    /// As this process sees them.
    pub fn here() -> Result<Self> {
        let none = || Error::new(Code::NotSetUp, "This user has no home folder, so no app's config can be found.");
        let system = if cfg!(windows) {
            let listing = dirs::data_local_dir().and_then(|local| local.join("Packages").read_dir().ok());
            let packages = listing.into_iter().flatten().flatten().map(|package| package.path()).collect();
            System::Windows { roaming: dirs::config_dir().ok_or_else(none)?, packages }
        } else if cfg!(target_os = "macos") {
            System::MacOs
        } else {
            System::Linux
        };
        Ok(Self {
            home: dirs::home_dir().ok_or_else(none)?,
            system,
            variable: |name| Some(std::env::var_os(name)?.into()),
        })
    }

    /// The folder that a variable names, or else `usual` in the home.
    fn moved_by(&self, variable: &str, usual: &str) -> PathBuf {
        (self.variable)(variable).filter(|folder| folder.has_root()).unwrap_or_else(|| self.home.join(usual))
    }

    /// Where desktop apps keep their settings.
    fn config(&self) -> PathBuf {
        match &self.system {
            System::MacOs => self.home.join("Library").join("Application Support"),
            System::Linux => self.moved_by("XDG_CONFIG_HOME", ".config"),
            System::Windows { roaming, .. } => roaming.clone(),
        }
    }

    /// As [`Self::config`], for apps that use `~/.config` on macOS too.
    fn dot_config(&self) -> PathBuf {
        if matches!(self.system, System::MacOs) { self.home.join(".config") } else { self.config() }
    }
}

fn claude_desktop(folders: &Folders) -> Vec<PathBuf> {
    let mut parents = vec![folders.config()];
    if let System::Windows { packages, .. } = &folders.system {
        // The MSIX build sees a private copy of the roaming folder.
        let is_claude = |path: &&PathBuf| path.file_name().is_some_and(|n| n.to_string_lossy().starts_with("Claude_"));
        parents.extend(packages.iter().filter(is_claude).map(|package| package.join("LocalCache").join("Roaming")));
    }
    parents.iter().map(|parent| parent.join("Claude").join("claude_desktop_config.json")).collect()
}

/// Returns every candidate that exists. If none does, it returns just one to create, since a second file could hide the
/// first from the app.
pub fn in_use(candidates: &[PathBuf], exists: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let existing: Vec<_> = candidates.iter().filter(|file| exists(file)).cloned().collect();
    if !existing.is_empty() {
        return existing;
    }
    let in_existing_folder = candidates.iter().rfind(|file| file.parent().is_some_and(&exists));
    in_existing_folder.or(candidates.first()).cloned().into_iter().collect()
}

/// Whether the app seems to be installed. An app that has run has made its config's folder. For a dotfile such as
/// `~/.claude.json`, the folder to look for is `~/.claude`.
pub fn is_found(config: &Path) -> bool {
    let is_hidden = config.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    config.exists()
        || if is_hidden { config.with_extension("").exists() } else { config.parent().is_some_and(Path::exists) }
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

    #[test]
    fn configs_are_located_on_every_platform() {
        let on = |system, variable| Folders { home: "/a".into(), system, variable };
        let windows = |packages: &[&str]| System::Windows {
            roaming: "C:/Roaming".into(),
            packages: packages.iter().map(|name| Path::new("C:/Packages").join(name)).collect(),
        };
        let variables: [fn(&str) -> _; 3] = [|_| None, |_| Some("/b".into()), |_| Some("b".into())];
        let [unset, moved, relative] = variables;
        let cases: [(&str, Folders, &[&str]); 13] = [
            ("claude-desktop", on(System::MacOs, moved), &["/a/Library/Application Support/Claude"]),
            ("claude-desktop", on(System::Linux, unset), &["/a/.config/Claude"]),
            ("claude-desktop", on(System::Linux, moved), &["/b/Claude"]),
            ("claude-desktop", on(System::Linux, relative), &["/a/.config/Claude"]),
            (
                "claude-desktop",
                on(windows(&["NotClaude_1", "Claude_pzs8sxrjxfjjc"]), unset),
                &["C:/Roaming/Claude", "C:/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"],
            ),
            ("claude-code", on(System::Linux, moved), &["/b"]),
            ("cursor", on(windows(&[]), moved), &["/a/.cursor"]),
            ("vscode", on(System::MacOs, unset), &["/a/Library/Application Support/Code/User"]),
            ("windsurf", on(windows(&[]), unset), &["/a/.codeium/windsurf", "C:/Roaming/devin"]),
            ("zed", on(System::MacOs, unset), &["/a/.config/zed"]),
            ("codex", on(System::MacOs, unset), &["/a/.codex"]),
            ("codex", on(System::Linux, moved), &["/b"]),
            ("gemini", on(System::Linux, moved), &["/b/.gemini"]),
        ];
        for (app, folders, expected) in cases {
            let files = (describe(app).unwrap().locations)(&folders);
            let found: Vec<_> = files.iter().filter_map(|file| file.parent()).collect();
            assert_eq!(found, expected.iter().map(Path::new).collect::<Vec<_>>(), "{app}");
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
