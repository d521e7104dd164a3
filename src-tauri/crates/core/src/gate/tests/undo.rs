//! How the gate orders, checks and resumes an undo, whatever the server.

use std::sync::atomic::Ordering;

use super::rig::Rig;
use crate::journal::{CallKind, Filter};
use crate::undo::StepState::{self, AlreadyUndone, Conflict, Failed, Irreversible, Ready, Undone};
use crate::undo::Undoing;

/// One chain that pays each account in its manner. Returns the chain's id.
async fn chain_of(payments: &[(&str, &str)]) -> (Rig, String) {
    let rig = Rig::new("[policy]\npay = 'allow'").await;
    for (account, manner) in payments {
        rig.pay(account, manner).await.unwrap();
    }
    let chain = rig.gate.journal.calls(Filter::default()).await.unwrap().remove(0).chain_id;
    (rig, chain)
}

async fn undo(rig: &Rig, id: &str) -> Vec<StepState> {
    rig.gate.undo(id, "me").await.unwrap().steps.iter().map(|step| step.state).collect()
}

#[tokio::test]
async fn one_conflict_stops_every_step() {
    let (rig, chain) = chain_of(&[("a", "spent"), ("b", "fine")]).await;
    assert_eq!(undo(&rig, &chain).await, [Ready, Conflict]);
    assert_eq!(rig.payments(), 2);
}

#[tokio::test]
async fn the_owner_can_skip_a_conflict() {
    let (rig, chain) = chain_of(&[("a", "fine"), ("b", "spent"), ("c", "fine")]).await;
    let choice = Undoing { skip_conflicts: true, ..Undoing::default() };
    let steps = rig.gate.undo_chosen(&chain, "me", choice).await.unwrap().steps;
    assert_eq!(steps.iter().map(|step| step.state).collect::<Vec<_>>(), [Undone, Conflict, Undone]);
    assert_eq!(rig.payments(), 1);
}

#[tokio::test]
async fn an_undo_runs_newest_first_and_resumes_where_a_server_dropped_out() {
    let (rig, chain) = chain_of(&[("a", "fine"), ("b", "remote"), ("c", "final"), ("d", "fine")]).await;
    rig.bank.offline.store(true, Ordering::SeqCst);
    assert_eq!(undo(&rig, &chain).await, [Undone, Irreversible, Failed, Ready]);
    assert_eq!(rig.payments(), 3);

    rig.bank.offline.store(false, Ordering::SeqCst);
    assert_eq!(undo(&rig, &chain).await, [AlreadyUndone, Irreversible, Undone, Undone]);
    assert_eq!(rig.payments(), 1);
    let calls = rig.gate.journal.calls(Filter::default()).await.unwrap();
    assert_eq!(calls.iter().filter(|call| call.kind == CallKind::Undo).count(), 4);
}

#[tokio::test]
async fn simultaneous_undos_take_a_change_back_once() {
    let (rig, chain) = chain_of(&[("a", "fine")]).await;
    let endings = futures::future::join_all((0..5).map(|_| undo(&rig, &chain))).await.concat();
    assert_eq!(endings.iter().filter(|state| **state == Undone).count(), 1);
}

#[tokio::test]
async fn a_call_that_was_undone_asks_afresh_when_it_is_repeated() {
    let rig = Rig::new("").await;
    let first = rig.ask("a", "fine").await;
    let call = rig.approve(&first).await.unwrap().call_id;
    assert_eq!(undo(&rig, &call).await, [Undone]);
    assert_ne!(rig.ask("a", "fine").await, first);
}
