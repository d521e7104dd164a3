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
    /// The same request may work if it is sent again.
    Temporary,
    /// There is a problem with the key, the bill or a spend limit, so every later run would fail too.
    Account,
    /// The same request would fail again.
    Permanent,
}

#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub status: Option<StatusCode>,
    /// How long the server asked us to wait before a retry.
    asked_wait: Option<Duration>,
}

impl FaultKind {
    pub(super) fn because(self, message: impl Into<String>) -> Fault {
        Fault { kind: self, message: message.into(), status: None, asked_wait: None }
    }
}

impl Fault {
    pub(super) fn of_transport(cause: reqwest::Error) -> Self {
        let root = std::iter::successors(cause.source(), |inner| (*inner).source()).last().map(ToString::to_string);
        let host = cause.url().and_then(|url| url.host_str()).unwrap_or("the model's server").to_owned();
        let is_unreachable = cause.is_connect();
        let root = root.unwrap_or_else(|| cause.without_url().to_string());
        if is_unreachable {
            return FaultKind::Unreachable
                .because(format!("Could not reach {host}: {root}. Check the network and the model's address."));
        }
        FaultKind::Temporary.because(format!("The connection to {host} broke: {root}."))
    }

    pub(super) fn of_answer(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let error = serde_json::from_str::<Value>(body).map(|body| body["error"].clone()).unwrap_or_default();
        let said = error["message"].as_str().or(error.as_str()).unwrap_or(body).trim();
        let is_spend_limit = error["details"]["error_code"] == "enforced_spend_limit_reached";
        let (kind, advice) = match status.as_u16() {
            401 => (FaultKind::Account, " Check the key under Connections."),
            // The API has no error type or code for this, so its words are the only sign.
            400 if said.contains("credit balance") => (FaultKind::Account, ""),
            402 => (FaultKind::Account, " Check the account's billing."),
            _ if is_spend_limit => (FaultKind::Account, " Raise the account's spend limit."),
            300..=399 | 404 => (FaultKind::Permanent, " Check the model's name and address."),
            408 | 409 | 429 | 500.. => (FaultKind::Temporary, ""),
            _ => (FaultKind::Permanent, ""),
        };
        let kind = match (header("x-should-retry"), kind) {
            (Some("true"), _) => FaultKind::Temporary,
            (Some("false"), FaultKind::Temporary) => FaultKind::Permanent,
            _ => kind,
        };
        let seconds = |name: &str| header(name)?.trim().parse::<f64>().ok();
        let until_date = || {
            let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("retry-after")?).ok()?;
            Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
        };
        let wait =
            seconds("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| seconds("retry-after")).or_else(until_date);
        let request = header("request-id").map(|id| format!(" (request {id})")).unwrap_or_default();
        Self {
            kind,
            message: format!(
                "The model's server answered {}{request}: {}.{advice}",
                status.as_u16(),
                clip(said.trim_end_matches('.'), 500)
            ),
            status: Some(status),
            asked_wait: wait
                .filter(|seconds| *seconds > 0.0)
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        }
    }

    /// Reads an `error` event, which can come in the stream after a status of 200.
    pub(super) fn of_event(error: &Value) -> Self {
        let kind = match error["type"].as_str() {
            Some("authentication_error" | "billing_error") => FaultKind::Account,
            Some("invalid_request_error" | "permission_error" | "not_found_error" | "request_too_large") => {
                FaultKind::Permanent
            }
            _ => FaultKind::Temporary,
        };
        let said = error["message"].as_str().or(error.as_str()).unwrap_or("no cause was given");
        kind.because(format!("The model's server broke off its reply: {}.", clip(said.trim_end_matches('.'), 500)))
    }

    pub fn is_overload(&self) -> bool {
        self.status.is_some_and(|status| [429, 529].contains(&status.as_u16()))
    }

    /// How long to wait before another attempt, or `None` to give up. An unattended run tries for longer to reach the
    /// server, because it may start when a laptop has woken and its network has not.
    pub fn retry_after(&self, retries: u32, is_unattended: bool) -> Option<Duration> {
        let most = match self.kind {
            FaultKind::Unreachable if is_unattended => 15,
            FaultKind::Unreachable | FaultKind::Temporary => 5,
            FaultKind::Account | FaultKind::Permanent => 0,
        };
        let jitter = 1.0 - f64::from(getrandom::u32().unwrap_or(0) % 250) / 1000.0;
        let backoff = Duration::from_millis(500 << retries.min(4)).mul_f64(jitter);
        (retries < most).then(|| self.asked_wait.unwrap_or(backoff))
    }
}

#[test]
fn the_answer_says_whether_and_when_to_retry() {
    let spend_limit = r#"{"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}"#;
    type Headers<'a> = &'a [(&'a str, &'a str)];
    let cases: [(u16, Headers, &str, _); 9] = [
        (429, &[("retry-after", "1.5")], "", Some(1500..1501)),
        (429, &[("retry-after", "9"), ("retry-after-ms", "20")], "", Some(20..21)),
        (429, &[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")], "", Some(1_000_000..u128::MAX)),
        (429, &[], spend_limit, None),
        (529, &[("retry-after", "-1")], "[]", Some(375..501)),
        (500, &[("x-should-retry", "false")], "", None),
        (400, &[("x-should-retry", "true")], "", Some(375..501)),
        (400, &[], "\"text\"", None),
        (401, &[], "", None),
    ];
    for (status, headers, body, expected) in cases {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        let fault = Fault::of_answer(StatusCode::from_u16(status).unwrap(), &headers, body);
        let wait = fault.retry_after(0, false).map(|wait| wait.as_millis());
        assert_eq!(wait.is_some(), expected.is_some(), "{fault:?}");
        assert!(wait.zip(expected).is_none_or(|(wait, range)| range.contains(&wait)), "{fault:?}");
        assert_eq!(fault.retry_after(5, false), None);
    }
}
