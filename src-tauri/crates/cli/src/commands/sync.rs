//! `sync`.

use salver_core::{Code, Error, Result};
use salver_host::api::connections::{SyncAccounts, SyncNews};
use salver_module::connection::{CopyState, KindId};

use crate::{Context, print};

#[derive(clap::Args)]
pub struct Sync {
    /// Which copy, such as mail, contacts or remarkable
    source: KindId,
}

impl Sync {
    pub fn run(self, context: &Context) -> Result<()> {
        let all_news = match context.api()?.follow(SyncAccounts { kind: self.source }) {
            // Only the host knows the names, but a wrong one is a mistake in the command, with that exit code.
            Err(error) if error.code == Code::InvalidArguments => {
                clap::Error::raw(clap::error::ErrorKind::InvalidValue, format!("{error}\n")).exit()
            }
            answer => answer?,
        };
        let bar = print::bar("Copying");
        for news in all_news {
            match news {
                SyncNews::Progress { done, total } => {
                    bar.set_length(total);
                    bar.set_position(done);
                }
                SyncNews::Failed { error } => return Err(error),
                SyncNews::Ended { copies } => {
                    drop(bar);
                    return report(context, &copies);
                }
            }
        }
        Err(Error::new(Code::Interrupted, "Salver stopped before the sync ended. Run this again to go on."))
    }
}

fn report(context: &Context, copies: &Vec<CopyState>) -> Result<()> {
    context.show(copies, |copies| {
        let row = |copy: &CopyState| {
            [copy.id.clone(), copy.items.to_string(), copy.synced_at.map_or("never".into(), print::local_time)]
        };
        print::table(["ACCOUNT", "ITEMS", "SYNCED"], copies.iter().map(row), "No account has a server to read from.")
    })?;
    let problems: Vec<_> =
        copies.iter().filter_map(|copy| Some(format!("{}: {}", copy.id, copy.problem.as_ref()?))).collect();
    if problems.is_empty() { Ok(()) } else { Err(Error::new(Code::Unavailable, problems.join("\n"))) }
}
