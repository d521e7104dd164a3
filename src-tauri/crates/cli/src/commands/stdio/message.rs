//! As much JSON-RPC as the relay needs. Lines travel as they came; they are parsed only to be kept track of.

use std::io::{BufRead, Read};

use salver_core::{Code, Error};
use salver_host::mcp::is_answerable;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Value, json};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const INTERNAL_ERROR: i32 = -32603;

/// Below the host's own limit, past which it may not find the id to answer to.
const LONGEST_LINE: usize = 15 << 20;
/// Some clients write the id last.
const LONGEST_HELD: u64 = 64 << 20;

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
        if line.len() > LONGEST_LINE {
            return Err(error(
                &id_in_start(&line),
                INVALID_REQUEST,
                &format!("A message may be {} MiB at most.", LONGEST_LINE >> 20),
            ));
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if text.is_empty() {
            return Ok(Self::Nothing);
        }
        let mut message: Value = serde_json::from_slice(text).map_err(|cause| {
            if cause.to_string().starts_with("recursion limit") {
                return error(&id_in_start(text), INVALID_REQUEST, "A message may be nested 127 levels deep at most.");
            }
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

/// The app's lines. Of one that is too long, only so much is held as can tell its id.
pub fn bounded_lines(mut reader: impl BufRead) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        let read = reader.by_ref().take(LONGEST_HELD).read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        if line.pop_if(|last| *last == b'\n').is_none() && read as u64 == LONGEST_HELD {
            reader.skip_until(b'\n').ok()?;
        }
        Some(line)
    })
}

/// Of a message that may be cut off, or too deep to be read whole.
fn id_in_start(text: &[u8]) -> Value {
    struct Finder<'a>(&'a mut Value);
    impl<'de> Visitor<'de> for Finder<'_> {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<Keys: MapAccess<'de>>(self, mut keys: Keys) -> Result<(), Keys::Error> {
            while keys.next_key::<String>()?.is_some_and(|key| key != "id") {
                keys.next_value::<IgnoredAny>()?;
            }
            keys.next_value().map(|id| *self.0 = id)
        }
    }
    let mut id = Value::Null;
    let _ = serde_json::Deserializer::from_slice(text).deserialize_map(Finder(&mut id));
    if id.is_string() || id.is_i64() { id } else { Value::Null }
}

fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}
