//! A rehearsal's exports. Its later calls need the files, so they are really written, but as drafts in the cache.
//! Applying the rehearsal publishes the same files under the same ids, so that what is attached or sent is what was
//! shown.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Export, Exports};
use crate::clock::Millis;
use crate::db::rows;
use crate::events::Event;
use crate::tool::{Applied, Call, Output, Plan, Preview, Settled, Tool, ToolSpec, Traits};
use crate::{Code, Error, Result, files};

/// A card names this many drafts and only counts the rest, so that it stays readable.
const MOST_NAMED: usize = 20;

/// The change that publishes one call's drafts. It is stored, so later versions must still read it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Publication {
    pub draft_ids: Vec<String>,
    /// What the tool answered when it made them.
    answer: Output,
}

/// A call can see a draft only if the call's overlay has this key.
pub(super) fn overlay_key(id: &str) -> String {
    format!("draft-export:{id}")
}

impl Publication {
    pub fn of(change: &Value) -> Option<Self> {
        Self::deserialize(change).ok()
    }

    /// `made_by` is the plan of the export that made the drafts. It is `None` when they were downloaded by a fetch.
    pub fn plan(drafts: &[Export], answer: Output, made_by: Option<Plan>) -> Result<Plan> {
        let download = || Preview::new("Keep a download", drafts.first().map_or("", |draft| draft.name.as_str()));
        let (mut preview, targets) =
            made_by.map_or_else(|| (download(), Vec::new()), |plan| (plan.preview, plan.targets));
        for draft in drafts.iter().take(MOST_NAMED) {
            preview = preview.text("New export", format!("{} ({} bytes)", draft.name, draft.size));
        }
        if drafts.len() > MOST_NAMED {
            preview = preview.text("Also", format!("{} more files.", drafts.len() - MOST_NAMED));
        }
        let change = Self { draft_ids: drafts.iter().map(|draft| draft.id.clone()).collect(), answer };
        Ok(change.leaving_drafts(Plan { targets, ..Plan::new(serde_json::to_value(&change)?, preview) }))
    }

    /// Returns the plan as it was shown, if the files are still there.
    pub async fn plan_again(&self, shown: &Plan, exports: &Exports) -> Result<Plan> {
        for id in &self.draft_ids {
            if !exports.find(id).await?.is_some_and(|draft| draft.path.is_file()) {
                return Err(Error::new(Code::Stale, "The file that the rehearsal made has been deleted since."));
            }
        }
        Ok(self.leaving_drafts(shown.clone()))
    }

    fn leaving_drafts(&self, plan: Plan) -> Plan {
        self.draft_ids.iter().fold(plan, |plan, id| plan.leaves(overlay_key(id), Some(Arc::default())))
    }
}

impl Exports {
    /// Returns a tool that publishes drafts under the name of `maker`, the tool that made them. The gate can then apply
    /// and settle the publishing like any other change.
    pub(crate) fn publisher(&self, maker: &ToolSpec) -> Arc<dyn Tool> {
        Arc::new(Publisher { spec: ToolSpec { traits: Traits::WRITE, ..maker.clone() }, exports: self.clone() })
    }

    /// Turns a draft into a real export, and moves its file to the exports folder. This is safe to repeat.
    async fn publish(&self, id: &str, call: &Call) -> Result<Export> {
        let draft = self.get(id).await?;
        let folder = self.folder.join(id);
        let (from, to) = (draft.path.clone(), folder.join(&draft.name));
        if from == to {
            return Ok(draft);
        }
        files::blocking(move || {
            let bytes = std::fs::read(&from).map_err(Error::io("read", &from))?;
            files::private_dir(&folder).and_then(|()| files::write_atomic(&to, &bytes))
        })
        .await?;
        let sql = "UPDATE exports SET is_draft = 0, call_id = ?, chain_id = ?, created_at = ? WHERE id = ?";
        let row = (call.id.clone(), call.chain_id.clone(), call.clock.millis(), draft.id);
        self.db.write(move |db| Ok(db.execute(sql, row).map(drop)?)).await?;
        let _ = tokio::fs::remove_dir_all(self.drafts.join(id)).await;
        self.events.emit(Event::Data { server: draft.server });
        self.get(id).await
    }

    pub(crate) async fn delete_drafts_of(&self, call_id: &str) -> Result<()> {
        for draft in self.select("is_draft AND call_id = ?", call_id).await? {
            self.delete(&draft.id).await?;
        }
        Ok(())
    }

    /// Deletes the drafts that no effect can publish any more, after a crash, a restore or the pruning of their
    /// rehearsal.
    pub(super) async fn delete_abandoned_drafts(&self, made_before: Millis) -> Result<()> {
        let sql = "SELECT id FROM exports WHERE is_draft AND created_at < ? AND NOT EXISTS (
                       SELECT 1 FROM rehearsal_calls
                       WHERE call_id = exports.call_id AND effect_json IS NOT NULL AND NOT is_dropped)";
        for id in self.db.read(move |db| rows(db, sql, [made_before], |row| row.get::<_, String>(0))).await? {
            self.delete(&id).await?;
        }
        Ok(())
    }
}

struct Publisher {
    spec: ToolSpec,
    exports: Exports,
}

#[async_trait]
impl Tool for Publisher {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn apply(&self, change: &Value, call: &Call) -> Result<Applied> {
        let (Publication { draft_ids, answer }, mut published) = (Publication::deserialize(change)?, Vec::new());
        for id in draft_ids {
            published.push(self.exports.publish(&id, call).await?);
        }
        Exports::undoable(&published, answer).await
    }

    /// A publication that was cut short is finished now.
    async fn settle(&self, change: &Value, call: &Call) -> Result<Settled> {
        if self.exports.made_by(&call.id).await?.is_empty() {
            return Ok(Settled::NotApplied);
        }
        self.apply(change, call).await.map(Settled::Applied)
    }
}
