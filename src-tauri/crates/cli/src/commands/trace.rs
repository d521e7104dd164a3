//! `trace`: each change to a note, an order or a contact.

use salver_core::Result;
use salver_core::approvals::Authority;
use salver_core::journal::Traced;
use salver_host::api::provenance::{GetProvenance, Provenance, Wanted};
use serde_json::json;

use crate::preview::field;
use crate::print::{local_time, one_line};
use crate::{Context, print};

#[derive(clap::Args)]
pub struct Trace {
    /// A note's path, an order's number, or a contact's name or id
    name: String,
    #[arg(long, value_name = "N")]
    page: Option<u32>,
}

impl Trace {
    pub fn run(self, context: &Context) -> Result<()> {
        let Provenance { trace, runs } =
            context.api()?.call(GetProvenance { query: Wanted { of: self.name, page: self.page } })?;
        let with_run = |change: &Traced| {
            let mut fields = json!(change);
            fields["run"] = json!(runs.get(&change.id));
            fields
        };
        let entry = |change: &Traced| {
            let undone = if change.is_undone { ", undone" } else { "" };
            let version =
                runs.get(&change.id).and_then(|run| run.version.as_ref()).map(|id| format!(", version {id:.7}"));
            let decider = match &change.authority {
                Authority::Rule { rule, .. } => Some(format!("the rule {}: {}", rule.id, rule.words)),
                _ => change.decided_by.clone(),
            };
            let mut lines = vec![
                format!(
                    "{}  {} ({}{undone})",
                    local_time(change.at),
                    one_line(&change.preview.headline()),
                    change.state
                ),
                field("By", &format!("{}{}", change.caller.name, version.unwrap_or_default())),
                field("Allowed by", decider.as_deref().unwrap_or("its tool's policy")),
                field("Call", &format!("{} in {}", change.id, change.chain_id)),
            ];
            lines.extend(change.reads.iter().map(|read| field("Had read", &format!("{} {}", read.tool, read.gist))));
            lines.join("\n")
        };
        context.show(&trace.changes.iter().map(with_run).collect::<Vec<_>>(), |_| match trace.total {
            0 => "Salver has no record of a change to that.".into(),
            _ => trace.changes.iter().map(entry).collect::<Vec<_>>().join("\n\n"),
        })?;
        if self.page.unwrap_or(1).saturating_mul(trace.size) < trace.total {
            print::note(&format!("There are {} in all. --page shows older ones.", trace.total));
        }
        Ok(())
    }
}
