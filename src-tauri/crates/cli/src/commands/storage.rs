//! `backup`, `restore` and `purge`.

use std::path::Path;

use salver_core::{Error, Result};
use salver_host::api::storage::{BackUp, Destination, Purge, PurgeCustomer, Purged};
use salver_host::backup::{Backup, Restored, Staged};
use salver_host::modules;
use serde_json::json;

use crate::{Context, print};

pub fn backup(context: &Context, file: &Path) -> Result<()> {
    let spinner = print::spinner("Backing up");
    let backup = context.api()?.call(BackUp { body: Destination { path: Some(std::path::absolute(file)?) } })?;
    let backup = backup.ok_or_else(|| Error::internal("A backup to a named file was cancelled"))?;
    drop(spinner);
    context.show(&backup, |Backup { path, bytes }| {
        format!("Wrote {} ({bytes} bytes). It holds no secrets.", path.display())
    })
}

pub fn restore(context: &Context, file: &Path) -> Result<()> {
    let spinner = print::spinner("Restoring");
    let staged = Staged::unpack(file, &context.home, modules::BUILT_IN)?;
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
    let Purged { calls, exports, captures, records, kept, namesakes } =
        context.api()?.call(PurgeCustomer { body: Purge { customer, dry_run } })?;
    drop(spinner);
    if !namesakes.is_empty() {
        let names = namesakes.join("; ");
        print::note(&print::one_line(&format!("Kept as other customers. If they are not, purge them too: {names}")));
    }
    let mut counts =
        json!({"calls": calls, "exports": exports, "captures": captures, "kept": kept, "namesakes": namesakes});
    records.iter().for_each(|(sort, count)| counts[sort] = json!(count));
    context.show(&counts, |_| {
        let records = Vec::from_iter(records.iter().map(|(sort, count)| format!("{sort} {count}"))).join(", ");
        let (delete, take) = if dry_run { ("Would delete", "Would take") } else { ("Deleted", "Took") };
        format!(
            "{delete}: calls {calls}, exports {exports}, captures {captures}.\n\
             {take} the name out of: {records}.\n\
             Calls that stay until you decide their requests: {kept}."
        )
    })
}
