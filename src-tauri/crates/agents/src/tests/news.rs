//! Waiting for news, with a mailbox that tests fill.

use async_trait::async_trait;
use salver_core::feed::{Feed, Interest, News, Pattern, Topic};
use salver_core::server::{About, Server};
use salver_core::tool::Tool;
use serde_json::json;

use super::*;

pub const TOPICS: &[Topic] = &[
    Topic { name: "new_letter", server: "post", words: "new letters", item_key: "id", pattern: None },
    Topic { name: "new_parcel", server: "depot", words: "new parcels", item_key: "id", pattern: None },
    Topic {
        name: "box_opened",
        server: "boxes",
        words: "opened boxes",
        item_key: "id",
        pattern: Some(Pattern { example: "hall", read: read_room }),
    },
];

fn read_room(typed: &str) -> Result<String> {
    if !typed.chars().all(char::is_alphabetic) {
        return Err(Error::invalid("A room's name has only letters."));
    }
    Ok(typed.to_lowercase())
}

/// How many letters have come.
#[derive(Default)]
pub struct Post(AtomicI64);

pub struct PostOffice(pub Arc<Post>);

impl Server for PostOffice {
    fn about(&self) -> About {
        About { id: "post".into(), title: "Post".into(), description: String::new(), instructions: String::new() }
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Vec::new()
    }

    fn feed(&self) -> Option<Arc<dyn Feed>> {
        Some(self.0.clone())
    }
}

#[async_trait]
impl Feed for Post {
    async fn holds_outside_text(&self, _: &News) -> bool {
        true
    }

    async fn since(&self, interest: Interest) -> Result<News> {
        let last = self.0.load(Ordering::SeqCst);
        let seen = interest.cursor.and_then(|cursor| cursor.as_i64()).unwrap_or(last);
        Ok(News { items: (seen + 1..=last).map(|number| json!(number)).collect(), remaining: 0, cursor: json!(last) })
    }
}

impl Rig {
    fn deliver(&self) {
        self.post.0.fetch_add(1, Ordering::SeqCst);
    }
}

#[tokio::test]
async fn an_idle_day_starts_no_run_and_one_letter_starts_one() {
    let rig = Rig::at("2027-01-04T09:00:30Z").await;
    rig.deliver();
    rig.write("at-once", "when: new_letter").await;
    rig.write("hourly", "when: new_letter\nschedule: 0 0 * * * ?").await;
    assert_eq!(rig.pass(DAY, 5 * MINUTE).await, [""; 0]);
    assert_eq!(rig.agents.runs(None, None, 0, 1).await.unwrap().1, 0);
    assert_eq!(rfc3339(rig.agents.detail("hourly").await.unwrap().view.last_idle_at.unwrap()), "2027-01-05T09:00:30Z");

    rig.deliver();
    assert_eq!(rig.pass(MINUTE, 5000).await, ["at-once 01-05T09:00:45 Event"]);
    rig.write("at-once", "enabled: false").await;
    assert_eq!(rig.pass(HOUR, MINUTE).await, ["hourly 01-05T10:00:30 Schedule"]);
}

#[tokio::test]
async fn a_burst_waits_for_its_end_but_not_for_ever_and_a_setback_is_retried_ever_later() {
    let rig = Rig::at("2027-01-04T09:00:00Z").await;
    rig.write("a", "when: new_letter").await;
    let mut started = Vec::new();
    for _ in 0..25 {
        rig.deliver();
        started.extend(rig.tick(5000).await);
    }
    assert_eq!(started, ["a 01-04T09:02:05 Event"]);
    let retries = ["a 01-04T09:03:05 Event", "a 01-04T09:05:05 Event", "a 01-04T09:09:05 Event"];
    assert_eq!(rig.pass(10 * MINUTE, 10_000).await, retries);
    let (runs, _) = rig.agents.runs(None, None, 0, 10).await.unwrap();
    assert!(runs.iter().all(|run| run.news[0].items.len() == 25));
}
