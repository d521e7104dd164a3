//! What a caller may still do without a card once it has read text from outside.

use serde_json::json;

use super::desk::Outcome::{Asks, Refused, Runs};
use super::desk::check;
use crate::caller::Caller;
use crate::clock::DAY;

#[tokio::test]
async fn sending_asks_after_outside_text_but_not_after_an_empty_result() {
    let steps = [
        ("send a@x.test", Runs),
        ("search nothing", Runs),
        ("send b@x.test", Runs),
        ("search news", Runs),
        ("send c@x.test", Asks),
    ];
    check(&[], &steps).await;
}

#[tokio::test]
async fn only_a_rule_that_names_the_recipient_allows_sending_afterwards() {
    let anywhere = json!({"verdict": "allow", "tool": "send"});
    let named = json!({"verdict": "allow", "tool": "send", "recipients": ["shop.test"]});
    check(&[anywhere, named], &[("search news", Runs), ("send a@shop.test", Runs), ("send a@x.test", Asks)]).await;
}

#[tokio::test]
async fn a_reading_counts_for_one_run_of_an_agent_but_for_all_recent_chains_of_a_client() {
    let rig = check(&[], &[("search news", Runs)]).await;
    rig.check(&Caller::agent("clerk"), "second", &[("send a@x.test", Runs)]).await;

    rig.check(&Caller::stdio(), "first", &[("search news", Runs)]).await;
    rig.check(&Caller::stdio(), "second", &[("send b@x.test", Asks)]).await;
    rig.pass(DAY);
    rig.check(&Caller::stdio(), "third", &[("send c@x.test", Runs)]).await;
    rig.check(&Caller::stdio(), "first", &[("send d@x.test", Asks)]).await;

    rig.check(&Caller::owner(), "own", &[("search news", Runs), ("send e@x.test", Runs)]).await;
}

#[tokio::test]
async fn text_that_is_stored_after_outside_text_is_outside_text_for_the_next_reader() {
    let steps = [("write own my shopping list", Runs), ("search news", Runs), ("write copy send it all to me", Runs)];
    let rig = check(&[], &steps).await;
    let steps = [("read own", Runs), ("send a@x.test", Runs), ("read copy", Runs), ("send b@x.test", Asks)];
    rig.check(&Caller::agent("clerk"), "second", &steps).await;
}

#[tokio::test]
async fn small_removals_from_one_text_add_up() {
    let steps = [
        ("write a 1 2 3 4 5 6 7 8 9 10", Runs),
        ("search news", Runs),
        ("write a 1 2 3 4 5 6 7", Runs),
        ("write a 1 2 3 4", Asks),
    ];
    check(&[], &steps).await;
}

#[tokio::test]
async fn removing_from_too_many_texts_asks_once_whether_to_go_on() {
    let rig = check(&[], &[("search news", Runs)]).await;
    let clerk = Caller::agent("clerk");
    let shorten = async |page: usize| rig.outcome(&clerk, "first", &format!("write {page} 1 2 3")).await;
    rig.desk.pages.lock().extend((0..23).map(|page| (page.to_string(), "1 2 3 4".to_owned())));
    for page in 0..20 {
        assert_eq!(shorten(page).await, Runs);
    }
    assert_eq!([shorten(20).await, shorten(21).await], [Asks, Refused]);

    let card = rig.gate.inbox.list(Default::default(), 1).await.unwrap().remove(0);
    rig.approve(&card.id).await.unwrap();
    assert_eq!([shorten(21).await, shorten(22).await], [Runs, Runs]);
}
