//! Advice in an error reaches a model, and never the owner.

use serde_json::json;

use super::desk::check;
use crate::caller::Caller;
use crate::journal::Filter;

#[tokio::test]
async fn a_model_is_advised_and_the_owner_is_not() {
    let rig = check(&[json!({"verdict": "deny", "tool": "send"})], &[]).await;
    let cases =
        [("send a@x.test", "another way"), ("spend a 1 USD", "Do not repeat"), ("sned a", "from the tool list")];
    for (line, advice) in cases {
        for caller in [Caller::stdio(), Caller::agent("clerk"), Caller::owner()] {
            let error = rig.answer(&caller, "talk", line).await.result.unwrap_err();
            assert_eq!(error.message.contains(advice), !caller.is_owner(), "{}: {error}", caller.name);
        }
        let activity = serde_json::to_string(&rig.gate.journal.call_details(Filter::default()).await.unwrap()).unwrap();
        assert!(!activity.contains(advice), "{activity}");
    }
}

#[tokio::test]
async fn a_stored_outcome_keeps_its_advice_for_the_caller_but_not_for_the_card() {
    let rig = check(&[], &[]).await;
    let id = rig.ask("a", "fine").await;
    let card = rig.gate.deny(&id, "me", Some("too much".into())).await.unwrap();
    assert!(!serde_json::to_string(&card).unwrap().contains("Do not retry"));

    let told = "Their reason: too much. Do not retry it.";
    assert!(rig.status(&id).await["message"].as_str().unwrap().ends_with(told));
    assert!(rig.pay("a", "fine").await.unwrap_err().message.ends_with(told));
}
