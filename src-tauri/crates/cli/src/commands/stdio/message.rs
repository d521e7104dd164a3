//! As much JSON-RPC as the relay needs. Lines travel as they came; they are parsed only to be kept track of.

use salver_core::{Code, Error};
use salver_host::mcp::is_answerable;
use serde_json::{Value, json};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const INTERNAL_ERROR: i32 = -32603;

/// Below the host's own limit, past which it may not find the id to answer to.
const LONGEST_LINE: usize = 15 << 20;

pub enum Message {
    Request(Request),
    Notification(Notification),
    /// A blank line, or an answer: Salver asks clients nothing.
    Nothing,
}

pub struct Request {
    pub id: Value,
    pub method: String,
    pub line: Vec<u8>,
}

pub struct Notification {
    pub method: String,
    pub params: Value,
    pub line: Vec<u8>,
}

impl Message {
    /// The error is the answer to send.
    pub fn parse(line: Vec<u8>) -> Result<Self, Value> {
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if text.is_empty() {
            return Ok(Self::Nothing);
        }
        let mut message: Value = serde_json::from_slice(text).map_err(|cause| {
            error(&Value::Null, PARSE_ERROR, &format!("This line is not JSON: {cause}. Send one message a line."))
        })?;
        let id = message.get("id").filter(|id| id.is_string() || id.is_i64()).cloned();
        let invalid = |why: &str| Err(error(id.as_ref().unwrap_or(&Value::Null), INVALID_REQUEST, why));
        let Some(method) = message["method"].as_str().map(str::to_owned) else {
            return match message.get("result").or(message.get("error")) {
                Some(_) => Ok(Self::Nothing),
                None if message.is_array() => invalid("Batches are not supported. Send one message a line."),
                None => invalid("A message is an object with a method."),
            };
        };
        if message["jsonrpc"] != "2.0" {
            return invalid(r#"A message needs "jsonrpc": "2.0"."#);
        }
        if id.is_none() && message.get("id").is_some() {
            return invalid("An id is a string or a whole number.");
        }
        if line.len() > LONGEST_LINE {
            return invalid(&format!("A message may be {} MiB at most.", LONGEST_LINE >> 20));
        }
        if id.is_some() && !is_answerable(text) {
            return invalid("params and its _meta must be objects, and no key may be repeated.");
        }
        Ok(match id {
            Some(id) => Self::Request(Request { id, method, line }),
            None => Self::Notification(Notification { method, params: message["params"].take(), line }),
        })
    }
}

impl Request {
    /// Why there is no answer, when the host went away with this request.
    pub fn interrupted(&self) -> Error {
        if !self.is_tool_call() {
            return Error::new(Code::Interrupted, "Salver stopped before it answered. Try again.");
        }
        Error::new(
            Code::OutcomeUnknown,
            "Salver stopped before it answered, so the outcome of this call is not known. It was not sent again. If \
             the call asks for the owner's approval, repeating it with identical arguments is safe: that joins the \
             same request, which is applied at most once. Before repeating any other change, check whether it \
             happened.",
        )
    }

    /// A tool call fails as a result, in the shape of the host's own, since that is what a model gets to read.
    pub fn failure(&self, cause: &Error, has_handshake: bool) -> Value {
        if !self.is_tool_call() {
            return error(&self.id, INTERNAL_ERROR, &cause.message);
        }
        let mut result = json!({"content": [{"type": "text", "text": json!(cause).to_string()}], "isError": true});
        if !has_handshake {
            result["resultType"] = "complete".into();
        }
        json!({"jsonrpc": "2.0", "id": self.id, "result": result})
    }

    fn is_tool_call(&self) -> bool {
        self.method == "tools/call"
    }
}

fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}
