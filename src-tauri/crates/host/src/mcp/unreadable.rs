//! Requests that rmcp cannot read, answered with the cause.

use rmcp::ErrorData;
use rmcp::model::{
    ClientRequest, CompleteRequestParams, CustomRequest, ErrorCode, GetPromptRequestParams, JsonRpcRequest,
    ReadResourceRequestParams,
};
use serde_json::{Value, from_value, json};

/// Whether rmcp will answer this line under its id. A relay would wait for ever on one that it will not.
pub fn is_answerable(line: &[u8]) -> bool {
    serde_json::from_slice::<JsonRpcRequest<ClientRequest>>(line).is_ok()
}

/// When a known method other than `tools/call` has wrong parameters, rmcp reports it as unknown. This finds the real
/// cause.
pub(super) fn refusal(CustomRequest { method, params, .. }: CustomRequest) -> ErrorData {
    let params = params.filter(Value::is_object).unwrap_or_else(|| json!({}));
    let cause = match method.as_str() {
        "resources/read" => from_value::<ReadResourceRequestParams>(params).err(),
        "prompts/get" => from_value::<GetPromptRequestParams>(params).err(),
        "completion/complete" => from_value::<CompleteRequestParams>(params).err(),
        _ => None,
    };
    match cause {
        Some(cause) => ErrorData::invalid_params(format!("The params of {method} are wrong: {cause}."), None),
        None => ErrorData::new(ErrorCode::METHOD_NOT_FOUND, format!("Salver has no method {method}."), None),
    }
}
