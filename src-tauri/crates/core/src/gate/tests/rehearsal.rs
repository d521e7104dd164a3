//! What a rehearsal plans, and what applying it does.

use serde_json::{Value, json};

use super::desk::Outcome::{self, Asks, Planned, Refused, Runs, WouldAsk};
use super::desk::check;
use super::rig::Rig;
use super::rules::allow_dollars;
use crate::caller::Caller;
use crate::gate::{FinishedRehearsal, RehearsalApplication, RunningRehearsal};
use crate::rehearsal::EffectState::{self, Applied, Dropped, Stale};

/// Rehearses the steps as `clerk`, and checks that nothing was really done.
async fn rehearse(rules: &[Value], steps: &[(&str, Outcome)]) -> Rig {
    let rig = check(rules, &[]).await;
    let grant = rig.gate.grant(&Caller::agent("clerk")).unwrap();
    let _running = RunningRehearsal::begin(&rig.gate, "clerk", grant, None).await.unwrap();
    rig.check(&Caller::rehearsal("clerk"), "rehearsal", steps).await;
    assert!(rig.done().is_empty());
    rig
}

fn chain_id(rig: &Rig) -> String {
    rig.gate.chain_named(&Caller::rehearsal("clerk"), "rehearsal")
}

/// Applies all effects but those at these places.
async fn apply(rig: &Rig, left_out: &[usize]) -> Vec<EffectState> {
    let effects = rig.gate.rehearsals.effects(&chain_id(rig)).await.unwrap();
    let without = left_out.iter().map(|place| effects[*place].id.clone()).collect();
    let (agent, by) = (Caller::agent("clerk"), "me".to_owned());
    let applied = FinishedRehearsal::new(&rig.gate, &chain_id(rig))
        .apply(RehearsalApplication { agent, by, without, despite: Vec::new() })
        .await;
    applied.unwrap().iter().map(|effect| effect.state).collect()
}

#[tokio::test]
async fn a_rehearsal_reads_back_what_it_planned_and_cannot_call_once_it_has_ended() {
    let (rig, caller) = (check(&[], &[]).await, Caller::rehearsal("clerk"));
    let grant = rig.gate.grant(&Caller::agent("clerk")).unwrap();
    let running = RunningRehearsal::begin(&rig.gate, "clerk", grant, None).await.unwrap();
    rig.check(&caller, "rehearsal", &[("write a planned", Planned)]).await;
    assert_eq!(rig.answer(&caller, "rehearsal", "read a").await.result.unwrap().to_text(), "planned");
    assert_eq!(rig.answer(&Caller::stdio(), "real", "read a").await.result.unwrap().to_text(), "");

    drop(running);
    assert_eq!(rig.answer(&caller, "rehearsal", "read a").await.result.unwrap_err().code, crate::Code::Unauthorized);
}

#[tokio::test]
async fn a_rehearsal_is_judged_by_its_agents_rules_and_spends_no_real_total() {
    let allow = allow_dollars(json!({"dailyAmount": "100", "callerId": Caller::agent("clerk").id}));
    let deny = json!({"verdict": "deny", "tool": "spend", "amount": "500"});
    let steps = [("spend a 70 USD", Planned), ("spend b 70 USD", WouldAsk), ("spend c 501 USD", Refused)];
    let rig = rehearse(&[allow, deny], &steps).await;
    rig.check(&Caller::agent("clerk"), "real", &[("spend d 100 USD", Runs), ("spend e 1 USD", Asks)]).await;
}

#[tokio::test]
async fn outside_text_counts_in_a_rehearsal() {
    rehearse(&[], &[("send a@x.test", Planned), ("search news", Runs), ("send b@x.test", WouldAsk)]).await;
}

#[tokio::test]
async fn applying_makes_each_change_once_and_in_order() {
    let rig = rehearse(&[], &[("write a one", Planned), ("write a two", Planned), ("spend b 5 USD", WouldAsk)]).await;
    let (first, second) = tokio::join!(apply(&rig, &[]), apply(&rig, &[]));
    assert_eq!([first, second], [[Applied; 3]; 2]);
    assert_eq!(rig.done(), ["write a", "write a", "spend b"]);
    assert_eq!(rig.desk.pages.lock()["a"], "two");
}

#[tokio::test]
async fn one_stale_effect_stops_all_until_it_is_left_out() {
    let rig = rehearse(&[], &[("write a one", Planned), ("write b one", Planned)]).await;
    rig.desk.pages.lock().insert("b".into(), "edited since".into());
    assert_eq!(apply(&rig, &[]).await, [EffectState::Planned, Stale]);
    assert!(rig.done().is_empty());
    assert_eq!(apply(&rig, &[1]).await, [Applied, Dropped]);
}

#[tokio::test]
async fn an_effect_that_builds_on_one_that_is_left_out_is_stale() {
    let rig = rehearse(&[], &[("write a one", Planned), ("write a two", Planned)]).await;
    assert_eq!(apply(&rig, &[0]).await, [EffectState::Planned, Stale]);
}

#[tokio::test]
async fn what_a_real_run_has_done_meanwhile_is_not_done_again() {
    let rig = rehearse(&[allow_dollars(json!({"amount": "10"}))], &[("spend a 5 USD", Planned)]).await;
    rig.pass(1);
    rig.check(&Caller::agent("clerk"), "real", &[("spend a 5 USD", Runs)]).await;
    assert_eq!(apply(&rig, &[]).await, [Stale]);
    assert_eq!(rig.done(), ["spend a"]);
}

#[tokio::test]
async fn a_dropped_rehearsal_applies_nothing() {
    let rig = rehearse(&[], &[("write a one", Planned)]).await;
    FinishedRehearsal::new(&rig.gate, &chain_id(&rig)).discard().await.unwrap();
    assert_eq!(apply(&rig, &[]).await, [Dropped]);
    assert!(rig.done().is_empty());
}
