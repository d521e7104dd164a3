//! Who is calling the control API. It is always the owner.

/// How the owner is reaching the API.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Window,
    CommandLine,
}

impl Owner {
    /// For the record of who decided: the system's user name, and where they did it.
    pub fn signature(self) -> String {
        let user = ["USER", "USERNAME", "LOGNAME"].iter().find_map(|name| std::env::var(name).ok());
        let place = match self {
            Self::Window => "window",
            Self::CommandLine => "command line",
        };
        format!("{} ({place})", user.as_deref().unwrap_or("owner"))
    }
}
