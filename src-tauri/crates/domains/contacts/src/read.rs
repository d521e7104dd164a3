//! Looking contacts up.

use salver_core::clock::local_instant;
use salver_core::text::clip;
use salver_core::tool::{Call, Listing, Output, Query, Scalar, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Contacts;
use super::copy::State;
use super::vcard::Person;
use salver_core::fold::fold_text;

const PAGE_SIZE: usize = 20;
const LONGEST_NOTE: usize = 20_000;
/// Cards are passed around, and shared address books have other writers.
const READS_CARDS: Traits = Traits { returns_outside_text: true, ..Traits::READ };

impl Contacts {
    /// Syncs first. While the server is away the copy answers, but "nothing found" is then an error.
    async fn answer(&self, call: &Call, read: impl FnOnce(&State) -> Result<(Value, bool)>) -> Result<Output> {
        let (mut state, dav) = self.open().await?;
        self.refresh(&mut state, &dav, &call.progress).await;
        match (read(&state), state.fault.clone(), state.synced_at) {
            (answer, None, _) => {
                let (answer, has_found) = answer?;
                Ok(Output::json(&answer)?.empty_if(!has_found))
            }
            (Ok((mut answer, true)), Some(fault), Some(at)) => {
                answer["warning"] = format!("This is from the copy of {}. {fault}", local_instant(at)).into();
                Output::json(&answer)
            }
            (_, Some(fault), _) => Err(fault.into()),
        }
    }
}

fn with_groups(mut contact: Value, groups: Vec<String>) -> Value {
    if !groups.is_empty() {
        contact["groups"] = groups.into();
    }
    contact
}

pub fn no_contact(id: &str) -> Error {
    Error::not_found(format!("There is no contact {id}.")).advise("Use a contactId from Contacts_searchContacts.")
}

/// Lists the owner's address books, with how many contacts each holds. New contacts go to the default one. Changes
/// nothing. To list the contacts themselves, use Contacts_searchContacts with an empty query.
#[derive(Deserialize, JsonSchema)]
pub struct ListAddressBooks {}

impl Query<Contacts> for ListAddressBooks {
    const NAME: &str = "Contacts_listAddressBooks";
    const TITLE: &str = "List address books";

    async fn run(self, contacts: &Contacts, call: &Call) -> Result<Output> {
        contacts.state.lock().await.rediscover();
        let list = |state: &State| {
            let items = state.shelves.iter().enumerate().map(|(at, shelf)| {
                let count = state.people().filter(|found| found.book.url == shelf.book.url).count();
                json!({"addressBook": shelf.book.name, "contacts": count, "default": at == 0})
            });
            Ok((json!({"items": items.collect::<Value>(), "total": state.shelves.len()}), true))
        };
        contacts.answer(call, list).await
    }
}

/// Finds people in the owner's address books by name, mail address, phone number, company, group or postal address.
/// It returns each one's contactId, name, company, mail addresses and phones, twenty to a page, as {items, page, size,
/// total}. Changes nothing. Use it to get someone's address before writing to them, to learn whose number something
/// is, and before you create a contact. It does not search mail or notes.
#[derive(Deserialize, JsonSchema)]
pub struct SearchContacts {
    /// Words or parts of words that must all occur, in any case and order, such as: ann acme. Or a phone number in any
    /// spelling, such as +47 912 34 567. Empty lists everyone.
    query: Scalar,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Query<Contacts> for SearchContacts {
    const NAME: &str = "Contacts_searchContacts";
    const TITLE: &str = "Search contacts";
    const TRAITS: Traits = READS_CARDS;

    async fn run(self, contacts: &Contacts, call: &Call) -> Result<Output> {
        let query = fold_text(&self.query.0);
        let search = |state: &State| {
            let groups = state.memberships();
            let mut hits: Vec<_> = state
                .people()
                .filter_map(|found| Some((found.person.rank(&query, &groups.of(&found))?, found)))
                .collect();
            hits.sort_by_cached_key(|(rank, found)| (*rank, fold_text(&found.person.full_name)));
            let listing = Listing::of(hits, self.page, PAGE_SIZE).map(|(_, found)| {
                contacts.memory.lock().saw_listed(&call.caller.id, found.person.clone());
                let Person { contact_id, full_name, organization, emails, phones, .. } = found.person;
                let item = json!({"contactId": contact_id, "fullName": full_name, "organization": organization, "emails": emails, "phones": phones, "addressBook": found.book.name});
                with_groups(item, groups.of(&found))
            });
            Ok((serde_json::to_value(&listing)?, listing.total > 0))
        };
        contacts.answer(call, search).await
    }
}

/// Reads one contact in full: name, company, job title, mail addresses, phones and their labels, postal addresses,
/// birthday, web sites, groups and note. Changes nothing. Use it after Contacts_searchContacts, and before
/// Contacts_updateContact.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetContact {
    /// From Contacts_searchContacts, such as ct_5d41402abc4b2a.
    contact_id: String,
}

impl Query<Contacts> for GetContact {
    const NAME: &str = "Contacts_getContact";
    const TITLE: &str = "Read a contact";
    const TRAITS: Traits = READS_CARDS;

    async fn run(self, contacts: &Contacts, call: &Call) -> Result<Output> {
        let get = |state: &State| {
            let found = state.find(&self.contact_id).ok_or_else(|| no_contact(&self.contact_id))?;
            contacts.memory.lock().saw(&call.caller.id, found.person.clone());
            let note = found.person.note.as_deref().map(|note| clip(note, LONGEST_NOTE));
            let mut answer = serde_json::to_value(Person { note, ..found.person.clone() })?;
            answer["addressBook"] = found.book.name.as_str().into();
            Ok((with_groups(answer, state.memberships().of(&found)), true))
        };
        contacts.answer(call, get).await
    }
}
