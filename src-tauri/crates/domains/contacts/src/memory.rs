//! What each caller was last shown of each contact, which is what its update builds on.

use std::collections::HashMap;

use super::vcard::Person;

const MOST_KEPT: usize = 10_000;

/// By caller and contactId.
#[derive(Default)]
pub struct Memory(HashMap<(String, String), Person>);

impl Memory {
    pub fn recall(&self, caller: &str, contact_id: &str) -> Option<&Person> {
        self.0.get(&(caller.to_owned(), contact_id.to_owned()))
    }

    pub fn saw(&mut self, caller: &str, person: Person) {
        if self.0.len() >= MOST_KEPT {
            self.0.clear();
        }
        self.0.insert((caller.to_owned(), person.contact_id.clone()), person);
    }

    /// A search shows no title and no note.
    pub fn saw_listed(&mut self, caller: &str, person: Person) {
        let Person { title, note, .. } = self.recall(caller, &person.contact_id).unwrap_or(&person).clone();
        self.saw(caller, Person { title, note, ..person });
    }
}
