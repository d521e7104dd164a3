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

/// An export, with the digest of its file as it was written.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Made {
    export_id: String,
    digest: String,
}

/// The exports that one call made. This serves as both the undo record and the change that undoes it.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Record {
    One(Made),
    Several { exports: Vec<Made> },
}

impl Record {
    fn into_list(self) -> Vec<Made> {
        match self {
            Self::One(made) => vec![made],
            Self::Several { exports } => exports,
        }
    }
}

impl Exports {
    /// The result of a call whose only changes are these exports.
    pub async fn undoable(made: &[Export], output: Output) -> Result<Applied> {
        let mut exports = Vec::new();
        for export in made {
            exports.push(export.record().await?);
        }
        if exports.is_empty() { Ok(output.into()) } else { Applied::undoable(output, &Record::Several { exports }) }
    }

    /// Settles a tool whose only change is one export, and whose answer is [`Export::as_result`].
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
        Applied::undoable(output, &self.record().await?)
    }

    async fn record(&self) -> Result<Made> {
        Ok(Made { export_id: self.id.clone(), digest: self.digest().await?.unwrap_or_default() })
    }

    /// `None` when the file is gone.
    pub(super) async fn digest(&self) -> Result<Option<String>> {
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
        let Ok(record) = Record::deserialize(undo) else { return self.server()?.plan(undo, call).await };
        let (mut exports, mut edited) = (Vec::new(), None);
        for made in record.into_list() {
            // An export that the owner has deleted since needs no undoing.
            let Some(export) = self.exports.find(&made.export_id).await? else { continue };
            if export.digest().await?.is_some_and(|now| now != made.digest) {
                edited = Some(export.name.clone());
            }
            exports.push(export);
        }
        let preview = match &exports[..] {
            [] => Preview::new("Delete exports", "They are already gone"),
            [export] => Preview::new("Delete an export", &export.name).text("File", export.path.display()),
            [first, ..] => Preview::new("Delete exports", format!("{} and {} more", first.name, exports.len() - 1)),
        };
        if let Some(name) = edited {
            let message = format!("{name} was edited after it was exported. Move or delete it yourself.");
            return Ok(Reversal::Conflict { message, preview });
        }
        let target = |plan: Plan, export: Export| plan.target(format!("export:{}", export.id), export.name, None);
        Ok(Reversal::Ready(exports.into_iter().fold(Plan::new(undo.clone(), preview), target)))
    }

    async fn apply(&self, change: &Value, call: &Call) -> Result<Applied> {
        let Ok(record) = Record::deserialize(change) else { return self.server()?.apply(change, call).await };
        let deleted = match &record {
            Record::One(made) => json!(made.export_id),
            Record::Several { exports } => json!(exports.len()),
        };
        for made in record.into_list() {
            self.exports.delete(&made.export_id).await?;
        }
        Ok(Output::json(&json!({"deleted": deleted}))?.into())
    }

    /// Deleting twice does no harm, so an undo that was cut short is simply run again.
    async fn settle(&self, change: &Value, call: &Call) -> Result<Settled> {
        match Record::deserialize(change) {
            Ok(_) => self.apply(change, call).await.map(Settled::Applied),
            Err(_) => self.server()?.settle(change, call).await,
        }
    }
}
