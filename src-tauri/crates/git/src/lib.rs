//! What git would do in a repository. libgit2 reads some config and attributes differently, and skips hooks, signing and
//! filters in silence, so the `git` program is asked where there is one.

mod config;
mod program;

use git2::ErrorCode;
use salver_core::{Code, Error, Result};

pub use self::config::{COMMIT_HOOKS, Config, STAGING_HOOKS};
pub use self::program::{PATHS_AT_ONCE, ask, filtered, run};

/// git2's errors name their cause and no secret, so callers see them.
pub trait OrExplain<T> {
    fn or_explain(self) -> Result<T>;
}

impl<T> OrExplain<T> for Result<T, git2::Error> {
    fn or_explain(self) -> Result<T> {
        self.map_err(|cause| match cause.code() {
            ErrorCode::Locked => Error::new(
                Code::Unavailable,
                "Another program is using the repository, or has left a lock file in .git.",
            ),
            _ if ["extension", "object format"].iter().any(|word| cause.message().contains(word)) => Error::conflict(format!(
                "Salver cannot read a repository with a split or sparse index, reftable or SHA-256 ({}). That must be \
                 turned off, or git itself used.",
                cause.message()
            )),
            _ => Error::conflict(format!("Git failed: {}.", cause.message().trim_end_matches('.'))),
        })
    }
}
