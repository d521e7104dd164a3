//! How rules decide a call: limits, totals, currencies, denials, and calls that race.

use futures::future::join_all;
use serde_json::{Value, json};

use super::desk::Outcome::{Asks, Refused, Runs};
use super::desk::check;
use crate::Code;
use crate::caller::Caller;
use crate::clock::HOUR;

/// A rule that allows spending dollars, within these further terms.
pub fn allow_dollars(mut terms: Value) -> Value {
    terms["verdict"] = json!("allow");
    terms["tool"] = json!("spend");
    terms["currency"] = json!("USD");
    terms
}

#[tokio::test]
async fn a_limit_allows_up_to_its_amount_and_only_in_its_currency() {
    let steps = [("spend a 100.00 USD", Runs), ("spend b 100.01 USD", Asks), ("spend c 1 EUR", Asks)];
    let rig = check(&[allow_dollars(json!({"amount": "100"}))], &steps).await;
    assert_eq!(rig.done(), ["spend a"]);
}

#[tokio::test]
async fn a_total_counts_the_last_24_hours() {
    let steps = [("spend a 60 USD", Runs), ("spend b 41 USD", Asks), ("spend c 40 USD", Runs), ("spend d 1 USD", Asks)];
    let rig = check(&[allow_dollars(json!({"dailyAmount": "100"}))], &steps).await;
    rig.pass(23 * HOUR);
    rig.check(&Caller::agent("clerk"), "second", &[("spend e 1 USD", Asks)]).await;
    rig.pass(HOUR);
    rig.check(&Caller::agent("clerk"), "third", &[("spend f 100 USD", Runs)]).await;
}

#[tokio::test]
async fn a_rule_can_refuse_what_is_outside_its_limits() {
    let rule = allow_dollars(json!({"amount": "10", "dailyCalls": 1, "otherwise": "deny"}));
    check(&[rule], &[("spend a 11 USD", Refused), ("spend b 10 USD", Runs), ("spend c 1 USD", Refused)]).await;
}

#[tokio::test]
async fn the_totals_of_two_rules_do_not_add_up() {
    let anyone = allow_dollars(json!({"dailyAmount": "50"}));
    let own = allow_dollars(json!({"dailyAmount": "80", "callerId": Caller::agent("clerk").id}));
    let steps = [("spend a 50 USD", Runs), ("spend b 30 USD", Runs), ("spend c 1 USD", Asks)];
    let rig = check(&[anyone, own], &steps).await;
    rig.check(&Caller::stdio(), "other", &[("spend d 1 USD", Asks)]).await;
}

#[tokio::test]
async fn each_currency_has_a_total_of_its_own() {
    let euros = json!({"verdict": "allow", "tool": "spend", "dailyAmount": "10", "currency": "EUR"});
    let steps = [("spend a 10 USD", Runs), ("spend b 10 EUR", Runs), ("spend c 1 EUR", Asks)];
    check(&[allow_dollars(json!({"dailyAmount": "10"})), euros], &steps).await;
}

#[tokio::test]
async fn denying_wins_over_asking_and_asking_over_allowing() {
    let above = |verdict: &str, amount: &str| json!({"verdict": verdict, "tool": "spend", "amount": amount});
    let rules = [allow_dollars(json!({"amount": "1000"})), above("ask", "10"), above("deny", "100")];
    let steps = [
        ("spend a 10 USD", Runs),
        ("spend b 11 USD", Asks),
        ("spend c 101 USD", Refused),
        ("spend d 101 JPY", Refused),
    ];
    check(&rules, &steps).await;
}

#[tokio::test]
async fn a_rule_that_denies_holds_against_the_approval_of_an_older_card() {
    let rig = check(&[], &[("spend a 5 USD", Asks)]).await;
    rig.add_rule(json!({"verdict": "deny", "tool": "spend"})).await;
    let card = rig.gate.inbox.list(Default::default(), 1).await.unwrap().remove(0);
    assert_eq!(rig.approve(&card.id).await.unwrap_err().code, Code::DeniedByPolicy);
    assert!(rig.done().is_empty());
}

#[tokio::test]
async fn a_rule_answers_a_repeat_from_the_record_and_leaves_a_possible_duplicate_to_the_owner() {
    let steps = [("spend a 5 USD", Runs), ("spend a 5 USD", Runs), ("spend a 6 USD", Asks)];
    let rig = check(&[allow_dollars(json!({"amount": "100"}))], &steps).await;
    assert_eq!(rig.done(), ["spend a"]);
}

#[tokio::test]
async fn calls_that_race_cannot_pass_a_total() {
    let rig = check(&[allow_dollars(json!({"dailyAmount": "100"}))], &[]).await;
    let (clerk, lines) = (Caller::agent("clerk"), (0..12).map(|n| format!("spend {n} 30 USD")).collect::<Vec<_>>());
    let outcomes = join_all(lines.iter().map(|line| rig.outcome(&clerk, "race", line))).await;
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == Runs).count(), 3);
    assert_eq!(rig.done().len(), 3);
}

#[tokio::test]
async fn identical_calls_that_race_under_a_rule_are_applied_once() {
    let rig = check(&[allow_dollars(json!({"amount": "100"}))], &[]).await;
    let clerk = Caller::agent("clerk");
    join_all((0..8).map(|_| rig.answer(&clerk, "race", "spend a 5 USD"))).await;
    assert_eq!(rig.done(), ["spend a"]);
}
