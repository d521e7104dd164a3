//! Random ids.

use salver_core::tool::{Call, Output, Query, Scalar, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use super::System;

/// Makes new UUIDs, as {uuids}. Changes nothing. Use it whenever you need a unique id, such as for a note: never make
/// one up.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GenerateUuid {
    /// 4 for random ones (the default), or 7 for ones that sort by when they were made.
    version: Option<Scalar>,
    /// How many, from 1 (the default) to 100.
    #[schemars(range(min = 1, max = 100))]
    count: Option<usize>,
}

impl Query<System> for GenerateUuid {
    const NAME: &str = "System_generateUuid";
    const TITLE: &str = "Make UUIDs";
    const TRAITS: Traits = Traits { idempotent: false, ..Traits::READ };

    async fn run(self, _: &System, _: &Call) -> Result<Output> {
        let make = match self.version.as_ref().map(|version| version.0.trim().trim_start_matches(['v', 'V'])) {
            None | Some("4") => Uuid::new_v4,
            Some("7") => Uuid::now_v7,
            Some(other) => return Err(Error::invalid(format!("Version {other} is not offered. Use 4 or 7."))),
        };
        Output::json(&json!({"uuids": (0..self.count.unwrap_or(1)).map(|_| make().to_string()).collect::<Vec<_>>()}))
    }
}
