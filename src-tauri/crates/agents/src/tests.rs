//! Schedules against a real gate and database, under a clock that the tests move.

mod identity;
mod news;

use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use salver_core::caller::Caller;
use salver_core::clock::{Clock, DAY, HOUR, MINUTE, rfc3339};
use salver_core::gate::Origin;
use salver_core::home::Home;
use salver_core::journal::ChainHint;
use salver_core::{Code, Error};

pub(crate) use self::news::TOPICS;
use self::news::{Post, PostOffice};
use super::*;
use crate::due::STAGGER;

/// With no budget, each run ends `skipped` at once, and no model is contacted.
const SETTINGS: &str = "[model]\nbase_url = \"http://127.0.0.1:1\"\n[agents]\ndaily_budget_usd = 0\n";

struct Rig {
    agents: Agents,
    now: Arc<AtomicI64>,
    home: Arc<tempfile::TempDir>,
    post: Arc<Post>,
}

impl Rig {
    async fn at(time: &str) -> Self {
        let home = Arc::new(tempfile::tempdir().unwrap());
        std::fs::write(home.path().join("salver.toml"), SETTINGS).unwrap();
        Self::open(home, Arc::new(time.parse::<Timestamp>().unwrap().as_millisecond().into())).await
    }

    async fn open(home: Arc<tempfile::TempDir>, now: Arc<AtomicI64>) -> Self {
        let time = now.clone();
        let clock = Clock::new(move || Timestamp::from_millisecond(time.load(Ordering::SeqCst)).unwrap());
        let services = Services::open(Home::at(home.path()).unwrap(), clock, &[SCHEMA]).unwrap();
        let post = Arc::<Post>::default();
        let gate = Gate::open(services, vec![Arc::new(PostOffice(post.clone()))]).await.unwrap();
        let agents = Agents::new(&gate, Vocabulary { topics: TOPICS.to_vec(), starters: Vec::new() });
        gate.catalog.insert(Arc::new(Scheduler::new(&agents)));
        agents.load().await.unwrap();
        Self { agents, now, home, post }
    }

    async fn restart(self) -> Self {
        self.agents.close().await;
        Self::open(self.home, self.now).await
    }

    async fn write(&self, id: &str, keys: &str) {
        let text = format!("---\nagent_id: {id}\ntimezone: America/New_York\n{keys}\n---\nWork.\n");
        std::fs::write(self.home.path().join(format!("agents/{id}.md")), text).unwrap();
        self.agents.reload().await;
        assert_eq!(self.tick(0).await, [""; 0]);
    }

    /// Moves the clock, wakes it twice at once, and gives the runs as "agent time cause".
    async fn tick(&self, by: Millis) -> Vec<String> {
        let now = self.now.fetch_add(by, Ordering::SeqCst) + by;
        let (one, other) = tokio::join!(self.agents.run_due(now), self.agents.run_due(now));
        let mut started = Vec::new();
        for run in [one.unwrap(), other.unwrap(), self.agents.wake_on_news(now).await.unwrap().0].concat() {
            assert_eq!(self.agents.wait(&run.id).await.unwrap().status, RunStatus::Skipped);
            started.push(format!("{} {} {:?}", run.agent_id, &rfc3339(now)[5..19], run.cause));
        }
        started
    }

    async fn pass(&self, span: Millis, step: Millis) -> Vec<String> {
        let mut started = Vec::new();
        for _ in 0..span / step {
            started.extend(self.tick(step).await);
        }
        started
    }
}

#[tokio::test]
async fn fourteen_hours_asleep_or_closed_give_each_agent_one_run_in_turn() {
    for is_closed in [false, true] {
        let mut rig = Rig::at("2027-01-04T23:05:00Z").await;
        rig.write("a", "schedule: 0 */60 * * * ?").await;
        rig.write("b", "schedule: */10 * * * *").await;
        rig.write("c", "schedule: 0 30 2 * * ?").await;
        rig.write("not-due", "schedule: 0 0 12 * * ?").await;
        rig.write("off", "schedule: 0 * * * * ?\nenabled: false").await;
        if is_closed {
            rig = rig.restart().await;
        }
        assert_eq!(rig.tick(14 * HOUR).await, ["a 01-05T13:05:00 CatchUp"]);
        assert_eq!(rig.pass(MINUTE, STAGGER / 10).await, ["b 01-05T13:05:10 CatchUp", "c 01-05T13:05:20 CatchUp"]);
        assert_eq!(rig.restart().await.pass(5 * MINUTE, MINUTE).await, ["b 01-05T13:10:00 Schedule"]);
    }
}

#[tokio::test]
async fn both_clock_changes_give_one_run_a_night() {
    let cases = [
        ("2027-03-13T12:00:00Z", "0 30 2 * * ?", ["a 03-14T07:00:00 Schedule", "a 03-15T06:30:00 Schedule"]),
        ("2027-11-06T12:00:00Z", "0 30 1 * * ?", ["a 11-07T05:30:00 Schedule", "a 11-08T06:30:00 Schedule"]),
    ];
    for (start, schedule, expected) in cases {
        let rig = Rig::at(start).await;
        rig.write("a", &format!("schedule: {schedule}")).await;
        assert_eq!(rig.pass(2 * DAY, 10 * MINUTE).await, expected);
    }
}

#[tokio::test]
async fn a_clock_that_is_set_back_repeats_no_run_and_one_that_was_wrong_blocks_none() {
    let rig = Rig::at("2027-01-04T09:59:00Z").await;
    rig.write("a", "schedule: 0 0 * * * ?").await;
    assert_eq!(rig.tick(MINUTE).await.len(), 1);
    rig.tick(-10 * MINUTE).await;
    assert_eq!(rig.pass(20 * MINUTE, MINUTE).await, [""; 0]);

    assert_eq!(rig.tick(400 * DAY).await.len(), 1);
    rig.tick(-400 * DAY).await;
    assert_eq!(rig.pass(2 * HOUR, 10 * MINUTE).await.last().unwrap(), "a 01-04T12:00:00 Schedule");
}

#[tokio::test]
async fn a_clock_that_is_a_day_ahead_for_a_while_costs_no_night_and_one_that_is_behind_adds_none() {
    for (jump, at_once) in [(DAY, 1), (-DAY, 0)] {
        let rig = Rig::at("2027-01-04T06:59:00Z").await;
        rig.write("a", "schedule: 0 0 2 * * ?").await;
        assert_eq!(rig.pass(12 * HOUR, MINUTE * 10).await.len(), 1);
        assert_eq!(rig.tick(jump).await.len(), at_once);
        assert_eq!(rig.tick(-jump).await, [""; 0]);
        assert_eq!(rig.tick(12 * HOUR + MINUTE).await, ["a 01-05T07:00:00 Schedule"]);
    }
}

#[tokio::test]
async fn a_new_or_switched_on_schedule_owes_nothing_and_a_broken_one_is_reported_once() {
    let rig = Rig::at("2027-01-04T09:30:00Z").await;
    rig.write("a", "schedule: 0 0 * * * ?\nenabled: false").await;
    rig.tick(DAY).await;
    rig.write("a", "schedule: 0 0 * * * ?").await;
    rig.tick(20 * MINUTE).await;
    rig.write("a", "schedule: 0 0,40 * * * ?").await;

    rig.write("a", "schedule: [").await;
    let mut events = rig.agents.services.events.subscribe(None);
    assert_eq!(rig.pass(3 * HOUR, 10 * MINUTE).await, [""; 0]);
    rig.agents.services.events.emit(Event::Clients);
    assert!(matches!(events.next().await.event, Event::Notification { title, .. } if title == "a did not run"));
    assert_eq!(events.next().await.event, Event::Clients);
}

#[tokio::test]
async fn times_that_pass_during_a_run_give_one_more_after_it() {
    let rig = Rig::at("2027-01-04T09:00:30Z").await;
    rig.write("a", "schedule: 0 * * * * ?").await;
    let held_up = rig.agents.git_lock.lock().await;
    let run = rig.agents.run_now("a", None).await.unwrap();
    assert_eq!(rig.pass(5 * MINUTE, MINUTE).await, [""; 0]);
    drop(held_up);
    rig.agents.wait(&run.id).await.unwrap();
    assert_eq!(rig.pass(20_000, 10_000).await, ["a 01-04T09:05:40 CatchUp"]);
}

#[tokio::test]
async fn the_gate_does_not_keep_agents_alive() {
    let Rig { agents, home: _home, .. } = Rig::at("2027-01-04T09:00:00Z").await;
    let gate = agents.gate.clone();
    let list = async || {
        let origin = Origin::new(Caller::owner(), ChainHint::Conversation("test".into()));
        gate.call(origin, "Scheduler_listJobs", serde_json::json!({})).await.result
    };
    list().await.unwrap();
    drop(agents);
    assert_eq!(list().await.unwrap_err().code, Code::Unavailable);
}
