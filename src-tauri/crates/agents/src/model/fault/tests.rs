use serde_json::json;

use super::FaultKind::{Account, Outage, Overflow, Permanent};
use super::*;

fn answered(status: u16, error: Value) -> Fault {
    Fault::of_answer(StatusCode::from_u16(status).unwrap(), &HeaderMap::new(), &json!({"error": error}).to_string())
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

#[test]
fn a_limit_on_money_is_told_from_a_limit_on_pace() {
    let cases = [
        (400, json!({"message": "You have reached your specified workspace API usage limits."}), Account),
        (429, json!({"details": {"error_code": "contract_spend_limit_reached"}}), Account),
        (400, json!({"details": {"error_code": "organization_on_hold"}}), Account),
        (429, json!({"type": "insufficient_quota", "code": "project_spend_limit_exceeded"}), Account),
        (429, json!({"code": "credit_balance_exhausted"}), Account),
        (402, json!({"code": 402, "message": "Insufficient credits"}), Account),
        (403, json!({"code": 403, "message": "Key limit exceeded (monthly limit)"}), Account),
        (429, json!({"code": "rate_limit_exceeded", "message": "Rate limit reached"}), Outage),
        (503, json!({"message": "Loading model"}), Outage),
        (400, json!("tiny does not support tools"), Permanent),
    ];
    for (status, error, kind) in cases {
        assert_eq!(answered(status, error.clone()).kind, kind, "{error}");
    }
    assert_eq!(Fault::of_event(&json!({"type": "overloaded_error"})).kind, Outage);
    assert_eq!(Fault::of_event(&json!({"code": 402})).kind, Account);
    let page = Fault::of_answer(StatusCode::BAD_GATEWAY, &HeaderMap::new(), "<html><body>nginx</body></html>");
    assert_eq!(page.message, "The model's server answered 502: Bad Gateway.");
}

#[test]
fn an_overflow_gives_the_size_of_the_window() {
    let cases = [
        (json!({"message": "prompt is too long: 210000 tokens > 200000 maximum"}), Some(200_000)),
        (json!({"message": "This model's maximum context length is 8192 tokens. You sent 9000."}), Some(8192)),
        (json!({"message": "the request exceeds the available context size", "n_ctx": 4096}), Some(4096)),
        (json!("The model is loaded with context length of only 32768 tokens"), Some(32_768)),
        (json!({"code": "context_length_exceeded", "message": "Too much."}), None),
    ];
    for (error, window) in cases {
        let fault = answered(400, error);
        assert_eq!((fault.kind, fault.named_window()), (Overflow, window), "{fault:?}");
    }
}
