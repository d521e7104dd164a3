//! Adding the cards of a vCard file, each once.

use std::collections::HashMap;

use salver_core::text::clip;
use salver_core::tool::{Action, Applied, Call, Output, Overlay, Plan, Preview, Settled, Traits};
use salver_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Contacts;
use super::change::{Change, Write};
use super::copy::cards_of;
use super::vcard::{Card, Person, is_version_4, readable, says_all};

/// Each takes four requests, and a call must end within a minute.
const MOST_CARDS: usize = 200;
const MOST_SHOWN: usize = 20;

/// Adds the contacts in the text of a vCard (.vcf) file of version 2.1, 3.0 or 4.0, with all that they hold: photos,
/// postal addresses, birthdays. It takes up to 200 cards, and skips those that are already there with the same details,
/// so uploading twice adds nobody twice. A card with the UID of an existing contact and other content replaces it, once
/// the owner approves. The owner can undo it. For one person whose details you were told, use Contacts_createContact,
/// unless those include a birthday or a postal address: then write a card here.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UploadVCard {
    /// The file's whole text, from the first BEGIN:VCARD to the last END:VCARD.
    vcard: String,
    /// A name from Contacts_listAddressBooks. Leave it out for the default.
    address_book: Option<String>,
}

impl Action<Contacts> for UploadVCard {
    const NAME: &str = "Contacts_uploadVCard";
    const TITLE: &str = "Upload vCards";
    const TRAITS: Traits = Traits::WRITE;
    type Change = Change;

    async fn plan(self, contacts: &Contacts, call: &Call) -> Result<Plan<Change>> {
        let cards = Card::uploaded(&self.vcard)?;
        if cards.len() > MOST_CARDS {
            return Err(Error::new(
                Code::TooLarge,
                format!("That is {} cards. Upload {MOST_CARDS} at a time.", cards.len()),
            ));
        }
        let (state, dav) = contacts.fresh(&call.progress).await?;
        let book = state.book(self.address_book.as_deref())?;
        let keeps_version_4 = book.is_plain
            || !cards.iter().any(|(card, _)| card.is_version_4())
            || dav.takes_version_4(&book.url.parse().map_err(Error::internal)?).await?;
        let (mut writes, mut items, mut taken) = (Vec::<Write>::new(), Vec::new(), HashMap::new());
        for (card, has_own_uid) in cards {
            let person = card.person(String::new());
            let mut text = if keeps_version_4 { card.text() } else { card.as_version_3().text() };
            let says_the_same =
                |held: &Person| Person { contact_id: String::new(), uid: person.uid.clone(), ..held.clone() } == person;
            match taken.insert(person.uid.clone(), text.clone()) {
                Some(other) if has_own_uid && other != text => {
                    return Err(Error::invalid(format!(
                        "{} has the UID of another card in the file.",
                        person.full_name
                    )));
                }
                Some(_) => continue,
                None => {}
            }
            let held = state.people().filter(|found| found.book == book);
            let held = held
                .filter(|found| found.person.uid == person.uid || says_the_same(found.person))
                .min_by_key(|found| found.person.uid != person.uid);
            let (url, before, result) = match &held {
                None if state.holds(&card.url_in(&book.url)) => (card.url_in(&book.url), None, "alreadyThere"),
                None => (card.url_in(&book.url), None, "created"),
                // Without a UID of its own it can only be an earlier upload of this very card, perhaps edited since.
                Some(held) if !has_own_uid || held.person.uid != person.uid => {
                    (held.url.to_owned(), None, "alreadyThere")
                }
                Some(held) => {
                    let before = dav.read_for_edit(held.url).await?.map(|(text, _)| text);
                    if before.as_deref().is_some_and(is_version_4) {
                        text = card.text();
                    }
                    let is_there = says_the_same(held.person) && before.as_ref().is_some_and(|it| says_all(it, &text));
                    (held.url.to_owned(), before, if is_there { "alreadyThere" } else { "replaced" })
                }
            };
            let id = held
                .map(|held| held.person.contact_id.clone())
                .or_else(|| cards_of(&url, &text).pop().map(|(id, _)| id));
            let mut after = before.clone().unwrap_or_default();
            let old = cards_of(&url, &after).into_iter().find(|(own, _)| Some(own) == id.as_ref());
            after.replace_range(old.map_or(0..0, |(_, old)| old.span), &text);
            items.push(json!({"contactId": id, "fullName": person.full_name, "result": result}));
            if result != "alreadyThere" {
                writes.push(Write { url, name: person.full_name, before, after: Some(after) });
            }
        }

        let names: Vec<_> = writes.iter().map(|write| write.name.as_str()).collect();
        let mut preview = Preview::new(Self::TITLE, clip(&names.join(", "), 120))
            .text("Address book", &book.name)
            .text("Cards", writes.len());
        let replaced: Vec<_> = writes.iter().filter(|write| write.before.is_some()).collect();
        for Write { name, before, after, .. } in
            replaced.iter().copied().chain(writes.iter().filter(|it| it.before.is_none()).take(MOST_SHOWN))
        {
            let [before, after] = [before, after].map(|text| readable(text.as_deref().unwrap_or_default()));
            preview = preview.diff(name, &before, &after);
        }
        let replaces = !replaced.is_empty();
        let plan = Change { writes, answer: json!({"addressBook": book.name, "items": items}) }.plan(preview);
        Ok(if replaces { plan.ask("It replaces contacts that are already there.") } else { plan })
    }

    async fn apply(change: Change, contacts: &Contacts, call: &Call) -> Result<Applied> {
        change.apply(contacts, call).await
    }

    async fn foresee(change: Change, _: &Overlay, contacts: &Contacts, call: &Call) -> Result<Output> {
        change.foresee(contacts, call)
    }

    async fn settle(_: Change, _: &Contacts, _: &Call) -> Result<Settled> {
        Ok(Settled::Unknown)
    }
}
