//! `backup`, `restore` and `purge`.

use std::path::Path;

use salver_core::Result;
use salver_host::api::storage::{Destination, Purge, Purged};
use salver_host::backup::{Backup, Restored, Staged};

use crate::{Context, print};

pub fn backup(context: &Context, file: &Path) -> Result<()> {
    let spinner = print::spinner("Backing up");
    let backup = context.api()?.post(&["backups"], &Destination { path: Some(std::path::absolute(file)?) })?;
    drop(spinner);
    context.show(&backup, |Backup { path, bytes }| {
        format!("Wrote {} ({bytes} bytes). It holds no secrets.", path.display())
    })
}

pub fn restore(context: &Context, file: &Path) -> Result<()> {
    let spinner = print::spinner("Restoring");
    let staged = Staged::unpack(file, &context.home)?;
    super::host::halt(context)?;
    let restored = staged.put_in_place()?;
    drop(spinner);
    restored.warnings.iter().for_each(|warning| print::note(warning));
    context.show(&restored, |Restored { unknown_requests, paused_rules, replaced, .. }| {
        format!(
            "Restored. Salver is stopped, and what it had before is in {}.\n\
             Requests whose outcome is now unknown: {unknown_requests}. `salver approvals list --open` shows them.\n\
             Rules that allow, now switched off: {paused_rules}. `salver rule on ID` switches one on.\n\
             Every agent is paused. `salver agent on ID` resumes one.",
            replaced.display()
        )
    })
}

pub fn purge(context: &Context, customer: String, dry_run: bool) -> Result<()> {
    let spinner = print::spinner("Going through the journal");
    let purged: Purged = context.api()?.post(&["purge"], &Purge { customer, dry_run })?;
    drop(spinner);
    if !purged.namesakes.is_empty() {
        let names = purged.namesakes.join("; ");
        print::note(&print::one_line(&format!("Kept as other customers. If they are not, purge them too: {names}")));
    }
    context.show(&purged, |Purged { calls, exports, captures, orders, tickets, kept, .. }| {
        let (delete, take) = if dry_run { ("Would delete", "Would take") } else { ("Deleted", "Took") };
        format!(
            "{delete}: calls {calls}, exports {exports}, captures {captures}.\n\
             {take} the name out of: orders {orders}, tickets {tickets}.\n\
             Calls that stay until you decide their requests: {kept}."
        )
    })
}
