//! Taking back an export. A refund is not undone: the owner cancels its ticket.

use std::io::ErrorKind;
use std::path::PathBuf;

use salver_core::tool::{Applied, Call, Output, Plan, Preview, Settled};
use salver_core::undo::{Reversal, Undo};
use salver_core::{Error, Result, files, ids};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Orders;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Made {
    /// `digest` is of the file as it was written.
    Export { export_id: String, digest: String },
}

impl Undo<Orders> for Made {
    /// The export's id.
    type Change = String;

    async fn plan(self, orders: &Orders, _: &Call) -> Result<Reversal<String>> {
        let Self::Export { export_id, digest } = self;
        let export = orders.services.exports.get(&export_id).await?;
        let preview = Preview::new("Delete an export", &export.name).text("File", export.path.display());
        if digest_of(export.path).await?.is_some_and(|now| now != digest) {
            let message = format!("{} was edited after it was exported. Move or delete it yourself.", export.name);
            return Ok(Reversal::Conflict { message, preview });
        }
        let key = format!("export:{export_id}");
        Ok(Reversal::Ready(Plan::new(export_id, preview).target(key, export.name, None)))
    }

    async fn apply(export_id: String, orders: &Orders, _: &Call) -> Result<Applied> {
        orders.services.exports.delete(&export_id).await?;
        Ok(Output::json(&json!({"deleted": export_id}))?.into())
    }

    /// Deleting twice does no harm, so one that was cut short is finished.
    async fn settle(export_id: String, orders: &Orders, call: &Call) -> Result<Settled> {
        Self::apply(export_id, orders, call).await.map(Settled::Applied)
    }
}

/// `None` when the file is gone.
pub(super) async fn digest_of(path: PathBuf) -> Result<Option<String>> {
    files::blocking(move || match std::fs::read(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        bytes => Ok(Some(ids::digest(bytes.map_err(Error::io("read", &path))?))),
    })
    .await
}
