//! A named set of tools, resources and prompts: the unit that is granted and switched on or off.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::caller::Caller;
use crate::currency::Currencies;
use crate::feed::Feed;
use crate::settings::Values;
use crate::tool::{Content, Tool};
use crate::undo::Undoer;
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct About {
    pub id: String,
    pub title: String,
    /// One sentence for people.
    pub description: String,
    /// For the model: how this server's tools go together.
    pub instructions: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "state", rename_all = "camelCase")]
pub enum Readiness {
    Ready,
    /// Switched off by the owner.
    Off,
    /// `hint` says what to do.
    NotSetUp {
        hint: String,
    },
}

/// A resource, or with `{name}` parts in its `uri` a template for many.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub uri: String,
    pub name: String,
    pub description: String,
    pub media_type: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Prompt {
    pub name: String,
    pub title: String,
    pub description: String,
    pub arguments: Vec<PromptArgument>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct PromptArgument {
    pub name: String,
    pub description: String,
    pub required: bool,
}

pub type PromptArguments = BTreeMap<String, String>;

/// What has the argument that is being completed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Completing {
    Prompt { name: String },
    Template { uri: String },
}

#[async_trait]
pub trait Server: Send + Sync {
    fn about(&self) -> About;

    /// This is called for every call and every listing, so it must read only the settings and nothing slower.
    fn readiness(&self, _settings: &Values) -> Readiness {
        Readiness::Ready
    }

    /// For a server that must discover its tools, waits until its first attempt has ended, or until `patience` has
    /// passed since that began.
    async fn await_tool_discovery(&self, _patience: Duration) {}

    /// Why a server that must discover its tools has none.
    fn problem(&self) -> Option<Error> {
        None
    }

    /// This is called once, when the server joins the catalog.
    fn tools(&self) -> Vec<Arc<dyn Tool>>;

    /// Returns what undoes this server's changes, using the records that its tools returned in
    /// [`Applied::undo`](crate::tool::Applied::undo).
    fn undoer(&self) -> Option<Arc<dyn Undoer>> {
        None
    }

    /// The server's feed, for agents that wait for its news.
    fn feed(&self) -> Option<Arc<dyn Feed>> {
        None
    }

    /// Moves what the server keeps for a caller, when an agent is renamed or a deleted one's name is used again.
    fn change_caller(&self, _db: &rusqlite::Connection, _old: &Caller, _new: &Caller) -> Result<()> {
        Ok(())
    }

    /// The currencies of the amounts in this server's plans. This must not contact another system.
    async fn currencies(&self) -> Result<Currencies> {
        Ok(Currencies::default())
    }

    /// Whether its resources and prompts are other people's words.
    fn returns_outside_text(&self) -> bool {
        false
    }

    async fn resources(&self) -> Result<Vec<Resource>> {
        Ok(Vec::new())
    }

    fn resource_templates(&self) -> Vec<Resource> {
        Vec::new()
    }

    /// Whether `uri` is this server's to answer, even if only with "not found".
    fn owns_resource(&self, _uri: &str) -> bool {
        false
    }

    async fn read_resource(&self, _uri: &str) -> Result<Vec<Content>> {
        Ok(Vec::new())
    }

    fn prompts(&self) -> Vec<Prompt> {
        Vec::new()
    }

    /// Returns the prompt's messages. The gate has already checked the name and the required arguments.
    async fn prompt(&self, _name: &str, _arguments: &PromptArguments) -> Result<Vec<Content>> {
        Ok(Vec::new())
    }

    /// Suggests values for an argument, given what is typed so far. The list is empty if the prompt or template belongs
    /// to another server.
    async fn complete(&self, _of: &Completing, _argument: &str, _typed: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}
