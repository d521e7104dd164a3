//! Who wrote the messages that a run was told of. Anyone can write, and name an order that is not theirs.

use super::Trust;
use crate::caller::Caller;
use crate::text::{caseless, clip};

const MOST_NAMED: usize = 3;
const LONGEST_ADDRESS: usize = 100;

impl Trust {
    /// Says whose messages this chain acts on. An agent has one run at a time, so this replaces its earlier chain's.
    pub fn acts_on_messages_from(&self, caller: &Caller, chain_id: &str, senders: Vec<String>) {
        self.senders.lock().insert(caller.id.clone(), (chain_id.to_owned(), senders));
    }

    /// A warning for the owner, if the chain acts on messages and none of them came from this address.
    pub(crate) fn doubt_about(&self, caller: &Caller, chain_id: &str, address: &str) -> Option<String> {
        let all = self.senders.lock();
        let (_, senders) = all.get(&caller.id).filter(|(chain, _)| chain == chain_id)?;
        doubt(senders, address)
    }
}

fn doubt(senders: &[String], address: &str) -> Option<String> {
    if senders.iter().any(|sender| caseless(sender.trim()) == caseless(address.trim())) {
        return None;
    }
    let named: Vec<_> = senders.iter().take(MOST_NAMED).map(|sender| clip(sender, LONGEST_ADDRESS)).collect();
    let from = match senders.len() {
        0 => "no single sender".to_owned(),
        1..=MOST_NAMED => named.join(", "),
        count => format!("{} and {} more", named.join(", "), count - MOST_NAMED),
    };
    Some(format!(
        "Someone else may be asking. This is for {}, but the mail that the agent is answering came from {from}.",
        clip(address, LONGEST_ADDRESS)
    ))
}

#[test]
fn only_the_whole_address_is_the_same_person() {
    let senders = ["joann@shop.test", "Bob@Shop.test", "ann@shop.test.example", "c@x.test"].map(String::from);
    assert_eq!(doubt(&senders, " bob@shop.test"), None);
    assert!(doubt(&senders, "ann@shop.test").unwrap().ends_with("ann@shop.test.example and 1 more."));
    assert!(doubt(&[], "ann@shop.test").unwrap().ends_with("no single sender."));
}
