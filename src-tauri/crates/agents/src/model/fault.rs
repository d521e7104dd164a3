//! Why a request to the model failed, and whether and when to send it again.

use std::error::Error as _;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use salver_core::text::clip;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// Nothing was sent, so nothing was spent.
    Unreachable,
    /// The server is busy or failing. The same request may work if it is sent again.
    Outage,
    /// There is a problem with the key, the bill or a spend limit, so every later run would fail too.
    Account,
    /// The conversation does not fit the model's context window.
    Overflow,
    /// The same request would fail again.
    Permanent,
}

#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub status: Option<u16>,
    /// The server's whole error, in lower case. It may quote the key, so it is only searched and never shown.
    said: String,
    /// How long the server asked us to wait before a retry.
    asked_wait: Option<Duration>,
    forbids_retry: bool,
}

/// Providers give these no status of their own, and not always a code, so their words are the only sign.
const UNPAID: [&str; 3] = ["credit balance", "credit_balance", "organization_on_hold"];
const SPEND_LIMITS: [&str; 6] = [
    "spend_limit",
    "usage_limit_exceeded",
    "insufficient_quota",
    "reached your specified",
    "key limit exceeded",
    "budget_exceeded",
];
const OVERFLOWS: [&str; 9] = [
    "prompt is too long",
    "input is too long",
    "context length",
    "context_length_exceeded",
    "context size",
    "context window",
    "context limit",
    "exceeds the maximum number of tokens",
    "request_too_large",
];
/// In an overflow's message, the size of the window follows one of these.
const BEFORE_THE_WINDOW: [&str; 6] =
    ["\"n_ctx\":", "context length is ", "context length of only ", "limit of ", "tokens allowed (", " > "];

impl FaultKind {
    pub(super) fn because(self, message: impl Into<String>) -> Fault {
        let message = message.into();
        Fault { kind: self, message, status: None, said: String::new(), asked_wait: None, forbids_retry: false }
    }
}

impl Fault {
    pub(super) fn of_transport(cause: reqwest::Error, is_self_hosted: bool) -> Self {
        let root = std::iter::successors(cause.source(), |inner| (*inner).source()).last().map(ToString::to_string);
        let place = |url: &reqwest::Url| {
            Some(format!("{}{}", url.host_str()?, url.port().map(|port| format!(":{port}")).unwrap_or_default()))
        };
        let host = cause.url().and_then(place).unwrap_or_else(|| "the model's server".to_owned());
        let is_unreachable = cause.is_connect();
        let root = root.unwrap_or_else(|| cause.without_url().to_string());
        if !is_unreachable {
            return FaultKind::Outage.because(format!("The connection to {host} broke: {root}."));
        }
        let advice = match is_self_hosted {
            true => "Start the model's server, or check its address under Connections.",
            false => "Check the network and the model's address.",
        };
        FaultKind::Unreachable.because(format!("Could not reach {host}: {root}. {advice}"))
    }

    pub(super) fn of_answer(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let error = match serde_json::from_str::<Value>(body) {
            Ok(answer) if !answer["error"].is_null() => answer["error"].clone(),
            Ok(Value::Array(answers)) if !answers.is_empty() => answers[0]["error"].clone(),
            Ok(answer) if answer.is_object() => answer,
            // A gateway's page of HTML would tell the owner no more than its status does.
            _ if body.trim().is_empty() || body.trim().starts_with('<') => status.canonical_reason().into(),
            _ => body.into(),
        };
        let request = header("request-id").or_else(|| header("x-request-id"));
        let request = request.map(|id| format!(" (request {id})")).unwrap_or_default();
        let lead = format!("The model's server answered {}{request}", status.as_u16());
        let mut fault = Self::of_error(&lead, status.as_u16(), &error);
        match header("x-should-retry") {
            Some("true") => fault.kind = FaultKind::Outage,
            Some("false") => fault.forbids_retry = true,
            _ => {}
        }
        let seconds = |name: &str| header(name)?.trim().parse::<f64>().ok();
        let until_date = || {
            let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("retry-after")?).ok()?;
            Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
        };
        let wait =
            seconds("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| seconds("retry-after")).or_else(until_date);
        fault.asked_wait = wait.filter(|wait| *wait > 0.0).and_then(|wait| Duration::try_from_secs_f64(wait).ok());
        fault
    }

    /// Reads an error that comes after a status of 200, as the status that it would otherwise have had.
    pub(super) fn of_event(error: &Value) -> Self {
        // LiteLLM gives the status as text.
        let code = error["code"].to_string().trim_matches('"').parse::<u16>().ok();
        let status = code.filter(|code| (400..600).contains(code)).unwrap_or(match error["type"].as_str() {
            Some("invalid_request_error") => 400,
            Some("authentication_error") => 401,
            Some("billing_error") => 402,
            Some("permission_error") => 403,
            Some("not_found_error") => 404,
            Some("rate_limit_error") => 429,
            _ => 500,
        });
        Self::of_error("The model's server broke off its reply", status, error)
    }

    fn of_error(lead: &str, status: u16, error: &Value) -> Self {
        let said = error.to_string().to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
        let (kind, advice) = match status {
            401 => (FaultKind::Account, " Check the key under Connections."),
            400 if says(&["anthropic-workspace-id"]) => {
                (FaultKind::Account, " Give the workspace's id under Connections, in the model's More settings.")
            }
            400..500 if status == 402 || says(&UNPAID) => (FaultKind::Account, " Check the account's billing."),
            400..500 if says(&SPEND_LIMITS) => (FaultKind::Account, " Raise the account's spend limit, or add credit."),
            429 => (FaultKind::Outage, ""),
            _ if status == 413 || says(&OVERFLOWS) => (FaultKind::Overflow, ""),
            400 if says(&["does not support tools"]) => (FaultKind::Permanent, " Choose a model that can call tools."),
            400 if says(&["/v1/responses", "does not support 'none'"]) => (
                FaultKind::Permanent,
                " This model calls no tools over Chat Completions. Choose another, or reach it through OpenRouter.",
            ),
            403 => (FaultKind::Permanent, " Check that the key may use this model, and that no proxy blocks it."),
            300..400 | 404 => (FaultKind::Permanent, " Check the model's name and address."),
            408 | 409 | 500.. => (FaultKind::Outage, ""),
            _ => (FaultKind::Permanent, ""),
        };
        let words = match error["message"].as_str().or(error.as_str()) {
            Some(words) => words.to_owned(),
            None if error.is_null() => "no cause was given".to_owned(),
            None => error.to_string(),
        };
        // OpenRouter's own message says only that the provider behind it failed.
        let behind = error["metadata"]["raw"].as_str().map(|raw| format!(": {raw}")).unwrap_or_default();
        let words = format!("{words}{behind}");
        let message = format!("{lead}: {}.{advice}", clip(words.trim().trim_end_matches('.'), 500));
        Self { status: Some(status), said, ..kind.because(message) }
    }

    pub(super) fn is_denial(&self) -> bool {
        matches!(self.status, Some(401 | 403))
    }

    pub(super) fn mentions(&self, word: &str) -> bool {
        self.said.contains(word)
    }

    /// The numbers in the server's error, in order.
    pub(super) fn numbers(&self) -> impl Iterator<Item = u64> {
        self.said.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').filter_map(|word| word.parse().ok())
    }

    /// The size of the context window, if an overflow names it.
    pub fn named_window(&self) -> Option<u64> {
        let after =
            |sign: &&str| self.said.split_once(*sign)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
        BEFORE_THE_WINDOW.iter().filter_map(after).find(|tokens| *tokens >= 256)
    }

    /// The message for a run that has given up. For an outage, it says what the owner can do.
    pub fn explained(&self) -> String {
        let advice = match (self.kind, self.status) {
            (FaultKind::Unreachable, _) => "",
            (FaultKind::Outage, Some(429)) => {
                " If this lasts, run fewer agents at once, or have the provider raise the account's rate limit."
            }
            (FaultKind::Outage, _) => {
                " If this lasts, look at the provider's status page or the server's log, or give the agent another model."
            }
            _ => return self.message.clone(),
        };
        format!("{} The agent is not at fault and stays on, so its next run tries again.{advice}", self.message)
    }

    /// How long to wait before another attempt, or `None` to give up. An unattended run tries for a few minutes: nobody
    /// is waiting, and it may have started when a laptop woke and its network had not.
    pub fn retry_after(&self, retries: u32, is_unattended: bool) -> Option<Duration> {
        let (most, doublings) = match self.kind {
            _ if self.forbids_retry => (0, 0),
            FaultKind::Unreachable if is_unattended => (15, 4),
            FaultKind::Outage if is_unattended => (10, 6),
            FaultKind::Unreachable | FaultKind::Outage => (5, 4),
            FaultKind::Account | FaultKind::Overflow | FaultKind::Permanent => (0, 0),
        };
        let jitter = 1.0 - f64::from(getrandom::u32().unwrap_or(0) % 250) / 1000.0;
        let backoff = Duration::from_millis(500 << retries.min(doublings)).mul_f64(jitter);
        (retries < most).then(|| self.asked_wait.unwrap_or(backoff))
    }
}

#[cfg(test)]
mod tests;
