//! An argument that a caller may as well send as a number or a boolean. A portable schema can name only one type.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

/// Marks the argument while its tool's schema is built. No client sees it.
pub(super) const MARK: &str = "x-scalar";

#[derive(Debug, Clone, Deserialize)]
pub struct Scalar(pub String);

impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", MARK: true})
    }
}
