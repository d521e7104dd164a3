//! Taking back an export, which is the same whichever server made it.

use std::io::ErrorKind;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Export, Exports};
use crate::tool::{Applied, Call, Output, Plan, Preview, Settled};
use crate::undo::{Reversal, Undoer};
use crate::{Error, Result, files, ids};

/// Both the undo record and the change. `digest` is of the file as it was written.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Made {
    export_id: String,
    digest: String,
}

impl Exports {
    /// For a tool whose only change is one export, and whose answer is [`Export::as_result`].
    pub async fn settle(&self, call: &Call) -> Result<Settled> {
        match self.made_by(&call.id).await?.pop() {
            Some(export) => export.as_result().await.map(Settled::Applied),
            None => Ok(Settled::NotApplied),
        }
    }
}

impl Export {
    pub async fn as_result(&self) -> Result<Applied> {
        let Self { id, name, media_type, size, path, .. } = self;
        let answer = json!({"exportId": id, "name": name, "mediaType": media_type, "bytes": size, "path": path});
        self.undoable(Output::json(&answer)?).await
    }

    /// The result of a call whose only change is this export.
    pub async fn undoable(&self, output: Output) -> Result<Applied> {
        Applied::undoable(
            output,
            &Made { export_id: self.id.clone(), digest: self.digest().await?.unwrap_or_default() },
        )
    }

    /// `None` when the file is gone.
    async fn digest(&self) -> Result<Option<String>> {
        let path = self.path.clone();
        files::blocking(move || match std::fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            bytes => Ok(Some(ids::digest(bytes.map_err(Error::io("read", &path))?))),
        })
        .await
    }
}

/// Takes back exports, and hands every other record to the server's own undoer.
pub(crate) struct WithExports {
    pub exports: Exports,
    pub server: Option<Arc<dyn Undoer>>,
}

impl WithExports {
    fn server(&self) -> Result<&dyn Undoer> {
        self.server.as_deref().ok_or_else(|| Error::conflict("This server cannot take changes back."))
    }
}

#[async_trait]
impl Undoer for WithExports {
    async fn plan(&self, undo: &Value, call: &Call) -> Result<Reversal> {
        let Ok(made) = Made::deserialize(undo) else { return self.server()?.plan(undo, call).await };
        let export = self.exports.get(&made.export_id).await?;
        let preview = Preview::new("Delete an export", &export.name).text("File", export.path.display());
        if export.digest().await?.is_some_and(|now| now != made.digest) {
            let message = format!("{} was edited after it was exported. Move or delete it yourself.", export.name);
            return Ok(Reversal::Conflict { message, preview });
        }
        Ok(Reversal::Ready(Plan::new(undo.clone(), preview).target(format!("export:{}", export.id), export.name, None)))
    }

    async fn apply(&self, change: &Value, call: &Call) -> Result<Applied> {
        let Ok(made) = Made::deserialize(change) else { return self.server()?.apply(change, call).await };
        self.exports.delete(&made.export_id).await?;
        Ok(Output::json(&json!({"deleted": made.export_id}))?.into())
    }

    /// Deleting twice does no harm, so one that was cut short is finished.
    async fn settle(&self, change: &Value, call: &Call) -> Result<Settled> {
        match Made::deserialize(change) {
            Ok(_) => self.apply(change, call).await.map(Settled::Applied),
            Err(_) => self.server()?.settle(change, call).await,
        }
    }
}
