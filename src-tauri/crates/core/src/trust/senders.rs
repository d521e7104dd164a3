//! Who wrote the messages that a run was told of. Anyone can write, and name an order that is not theirs.

use super::Trust;
use crate::caller::Caller;
use crate::text::{caseless, clip};

const MOST_NAMED: usize = 3;
const LONGEST_ADDRESS: usize = 100;

/// Mail addresses, which are compared whole and in any case.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Senders(Vec<String>);

impl Senders {
    pub fn new(addresses: Vec<String>) -> Self {
        let mut all: Vec<_> = addresses.iter().map(|it| caseless(it.trim())).filter(|it| !it.is_empty()).collect();
        all.sort();
        all.dedup();
        Self(all)
    }

    pub fn include(&self, address: Option<&str>) -> bool {
        address.is_some_and(|address| self.0.contains(&caseless(address.trim())))
    }

    pub fn only_one(&self) -> Option<&str> {
        self.0.first().filter(|_| self.0.len() == 1).map(String::as_str)
    }

    fn doubt(&self, address: &str) -> Option<String> {
        if self.include(Some(address)) {
            return None;
        }
        let named: Vec<_> = self.0.iter().take(MOST_NAMED).map(|sender| clip(sender, LONGEST_ADDRESS)).collect();
        let from = match self.0.len() {
            0 => "no single sender".to_owned(),
            1..=MOST_NAMED => named.join(", "),
            count => format!("{} and {} more", named.join(", "), count - MOST_NAMED),
        };
        Some(format!(
            "Someone else may be asking. This is for {}, but the mail that the agent is answering came from {from}.",
            clip(address, LONGEST_ADDRESS)
        ))
    }
}

impl Trust {
    /// Says whose messages this chain acts on, and whether it is confined to their records. An agent has one run at a
    /// time, so this replaces its earlier chain's.
    pub fn acts_on_messages_from(&self, caller: &Caller, chain_id: &str, senders: Senders, is_confined: bool) {
        self.senders.lock().insert(caller.id.clone(), (chain_id.to_owned(), (senders, is_confined)));
    }

    /// A warning for the owner, if the chain acts on messages and none of them came from this address.
    pub(crate) fn doubt_about(&self, caller: &Caller, chain_id: &str, address: &str) -> Option<String> {
        self.senders_of(caller, chain_id)?.0.doubt(address)
    }

    pub(crate) fn confined_to(&self, caller: &Caller, chain_id: &str) -> Option<Senders> {
        self.senders_of(caller, chain_id).and_then(|(senders, is_confined)| is_confined.then_some(senders))
    }

    fn senders_of(&self, caller: &Caller, chain_id: &str) -> Option<(Senders, bool)> {
        let all = self.senders.lock();
        all.get(&caller.id).filter(|(chain, _)| chain == chain_id).map(|(_, senders)| senders.clone())
    }
}

#[test]
fn only_the_whole_address_is_the_same_person() {
    let addresses = ["joann@shop.test", "Bob@Shop.test", "ann@shop.test.example", "c@x.test"];
    let senders = Senders::new(addresses.map(String::from).to_vec());
    assert_eq!(senders.doubt(" bob@shop.test"), None);
    assert!(senders.doubt("ann@shop.test").unwrap().ends_with("c@x.test and 1 more."));
    assert!(Senders::default().doubt("ann@shop.test").unwrap().ends_with("no single sender."));
}
