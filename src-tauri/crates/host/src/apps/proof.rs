//! Proving an entry: launching it as an app does, and shaking hands.

use std::process::Stdio;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;
use ts_rs::TS;

use super::entry::Entry;
use crate::child;

const PROOF_VARIABLE: &str = "SALVER_PROOF";
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(tag = "outcome", rename_all = "camelCase")]
pub enum Proof {
    Passed { tools: usize },
    Failed { cause: String },
}

/// Whether this process was launched by [`prove`], and not by an app.
pub fn is_proof() -> bool {
    std::env::var_os(PROOF_VARIABLE).is_some()
}

pub async fn prove(entry: &Entry) -> Proof {
    let failed = |what: String| Proof::Failed { cause: format!("{} {what}", entry.command.display()) };
    let mut child = match launch(entry) {
        Ok(child) => child,
        Err(cause) => return failed(format!("could not be launched: {cause}.")),
    };
    let outcome = timeout(ANSWER_TIMEOUT, shake_hands(&mut child)).await;
    let output = timeout(EXIT_TIMEOUT, child.wait_with_output()).await.ok().and_then(Result::ok);
    let said = output.map(|output| String::from_utf8_lossy(&output.stderr).into_owned()).unwrap_or_default();
    let last_words = said.trim().lines().next_back().map(|line| format!(" It said: {line}")).unwrap_or_default();
    match outcome {
        Ok(Ok(tools)) => Proof::Passed { tools },
        Ok(Err(fault)) => failed(format!("{fault}.{last_words}")),
        Err(_) => failed(format!("did not answer within {} seconds.{last_words}", ANSWER_TIMEOUT.as_secs())),
    }
}

fn launch(entry: &Entry) -> std::io::Result<Child> {
    let mut command = Command::new(&entry.command);
    child::strip(&mut command).args(&entry.args).envs(&entry.env).env(PROOF_VARIABLE, "1").current_dir("/");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).spawn()
}

/// Returns the number of tools. Closes the child's input, which asks it to end.
async fn shake_hands(child: &mut Child) -> Result<usize, String> {
    let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or("has no pipes")?;
    let mut pipes = Pipes { input, output: BufReader::new(output).lines() };
    let client = json!({"name": "salver-check", "version": env!("CARGO_PKG_VERSION")});
    pipes.ask("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})).await?;
    pipes.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await;
    let listed = pipes.ask("tools/list", json!({})).await?;
    Ok(listed["tools"].as_array().ok_or("answered tools/list without a list")?.len())
}

struct Pipes {
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

impl Pipes {
    /// A failed write is ignored. If the child has ended, reading its answer reports that.
    async fn send(&mut self, message: Value) {
        let _ = self.input.write_all(format!("{message}\n").as_bytes()).await;
    }

    async fn ask(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.send(json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})).await;
        while let Ok(Some(line)) = self.output.next_line().await {
            let mut message: Value = serde_json::from_str(&line).map_err(|_| "printed something that is not MCP")?;
            if message["id"] == method {
                return match message["error"]["message"].as_str() {
                    Some(refusal) => Err(format!("refused {method}: {}", refusal.trim_end_matches('.'))),
                    None => Ok(message["result"].take()),
                };
            }
        }
        Err(format!("ended without answering {method}"))
    }
}
