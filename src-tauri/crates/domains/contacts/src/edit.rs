//! Creating, changing and deleting one contact.

use salver_core::tool::{Action, Applied, Call, Output, Overlay, Plan, Preview, Settled, Traits};
use salver_core::{Error, Result, ids};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Contacts;
use super::change::{Change, Write, target_key};
use super::copy::cards_of;
use super::read::no_contact;
use super::vcard::{Card, Fields, Person, readable};
use salver_core::fold::fold_text;

/// Adds a person to the address book, and returns their contactId. The owner can undo it. Search first, so that nobody
/// is added twice. To change someone who is there, use Contacts_updateContact; for the text of a .vcf file, or a new
/// contact with a postal address, Contacts_uploadVCard.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateContact {
    /// The name as it is shown, such as Ann Lee.
    full_name: String,
    /// Mail addresses, such as ["ann@example.com"].
    emails: Option<Vec<String>>,
    /// Phone numbers, such as ["+47 912 34 567"].
    phones: Option<Vec<String>>,
    /// The company, such as Acme.
    organization: Option<String>,
    /// The job title, such as Buyer.
    title: Option<String>,
    /// Free text, which may have several lines.
    note: Option<String>,
    /// Such as 1985-03-21, or --03-21 with no year.
    birthday: Option<String>,
    /// A name from Contacts_listAddressBooks. Leave it out for the default.
    address_book: Option<String>,
}

impl Action<Contacts> for CreateContact {
    const NAME: &str = "Contacts_createContact";
    const TITLE: &str = "Add a contact";
    const TRAITS: Traits = Traits::WRITE;
    type Change = Change;

    async fn plan(self, contacts: &Contacts, call: &Call) -> Result<Plan<Change>> {
        let Self { full_name, emails, phones, organization, title, note, birthday, address_book } = self;
        // The same each time that this call is planned.
        let mut card = Card::new(&Card::uid_from(&ids::digest(&call.id)));
        card.set(&Fields { full_name: Some(full_name), emails, phones, organization, title, note, birthday })?;
        let (state, person) = (contacts.fresh(&call.progress).await?.0, card.person(String::new()));
        let book = state.book(address_book.as_deref())?;
        if let Some(existing) = state.people().find(|found| found.book == book && is_same_person(found.person, &person))
        {
            let Person { full_name, contact_id, .. } = existing.person;
            return Err(Error::conflict(format!("{full_name} is already there, as {contact_id}."))
                .advise("Use Contacts_updateContact."));
        }
        let (url, text) = (card.url_in(&book.url), card.text());
        let contact_id = cards_of(&url, &text).pop().map(|(id, _)| id);
        let preview = Preview::new(Self::TITLE, &person.full_name).text("Address book", &book.name).diff(
            &person.full_name,
            "",
            &readable(&text),
        );
        let answer = json!({"contactId": contact_id, "fullName": person.full_name, "addressBook": book.name});
        Ok(Change { writes: vec![Write { url, name: person.full_name, before: None, after: Some(text) }], answer }
            .plan(preview))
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

/// Namesakes are told apart by their addresses and numbers.
fn is_same_person(held: &Person, new: &Person) -> bool {
    let shares_address = new.emails.iter().any(|address| held.emails.iter().any(|it| it.eq_ignore_ascii_case(address)));
    let shares_number = new.phones.iter().any(|number| held.has_number(number));
    let says_no_more = new.emails.is_empty() && new.phones.is_empty() && new.organization == held.organization;
    fold_text(&held.full_name) == fold_text(&new.full_name) && (shares_address || shares_number || says_no_more)
}

/// One contact, as the server has it now.
struct Opened {
    url: String,
    book: String,
    text: String,
    card: Card,
    /// As the caller last read it, or else as the copy has it.
    known: Person,
}

impl Opened {
    async fn new(contacts: &Contacts, id: &str, call: &Call) -> Result<Self> {
        let (mut state, dav) = contacts.open().await?;
        if state.find(id).is_none() {
            contacts.refresh(&mut state, &dav, &call.progress).await;
        }
        let found = state.find(id).ok_or_else(|| state.fault.clone().map_or_else(|| no_contact(id), Error::from))?;
        let (url, book, known) = (found.url.to_owned(), found.book.name.clone(), found.person.clone());
        let known = contacts.memory.lock().recall(&call.caller.id, &known.contact_id).cloned().unwrap_or(known);
        let text = match call.overlay.get(&target_key(&url)) {
            Some(planned) => planned.as_ref().map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
            None => dav.read_for_edit(&url).await?.map(|(text, _)| text),
        };
        let text = text.ok_or_else(|| no_contact(id))?;
        let card = cards_of(&url, &text)
            .into_iter()
            .find(|(own, _)| *own == known.contact_id)
            .ok_or_else(|| no_contact(id))?
            .1;
        Ok(Self { url, book, text, card, known })
    }

    /// The resource with `replacement` in place of this card.
    fn write(&self, replacement: &str) -> Write {
        let mut after = self.text.clone();
        after.replace_range(self.card.span.clone(), replacement);
        let after = Some(after).filter(|text| !Card::all_in(text).is_empty());
        Write { url: self.url.clone(), name: self.known.full_name.clone(), before: Some(self.text.clone()), after }
    }
}

/// Changes the given fields of a contact. Everything else on the card stays, its photo and labels too, and the owner
/// can undo it. Each field is replaced whole: to add a phone or a mail address, or a line to the note, read the contact
/// first and pass the old ones with the new. An empty text or list clears a field. It cannot set a label, a postal
/// address or a group.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpdateContact {
    /// From Contacts_searchContacts, such as ct_5d41402abc4b2a.
    contact_id: String,
    #[serde(flatten)]
    fields: Fields,
    /// Not needed: a contact stays in its address book.
    address_book: Option<String>,
}

impl Action<Contacts> for UpdateContact {
    const NAME: &str = "Contacts_updateContact";
    const TITLE: &str = "Change a contact";
    const TRAITS: Traits = Traits::WRITE;
    type Change = Change;

    async fn plan(self, contacts: &Contacts, call: &Call) -> Result<Plan<Change>> {
        let opened = Opened::new(contacts, &self.contact_id, call).await?;
        let (name, mut card) = (&opened.known.full_name, opened.card.clone());
        if self
            .address_book
            .is_some_and(|book| !book.trim().is_empty() && fold_text(book.trim()) != fold_text(&opened.book))
        {
            return Err(Error::invalid(format!(
                "{name} is in {}, and cannot be moved. Leave addressBook out.",
                opened.book
            )));
        }
        if let Some(field) = self.fields.first_difference(&opened.known, &card.person(String::new())) {
            return Err(Error::conflict(format!(
                "Since {name} was last read, {field} was changed elsewhere. Nothing was written."
            ))
            .advise("Read it again with Contacts_getContact."));
        }
        card.set(&self.fields)?;
        let (before, after) = (opened.card.text(), card.text());
        let write = opened.write(&after);
        // A card with no UID is known by its name.
        let at =
            cards_of(&opened.url, &opened.text).iter().position(|(id, _)| *id == opened.known.contact_id).unwrap_or(0);
        let id =
            cards_of(&opened.url, write.after.as_deref().unwrap_or_default()).into_iter().nth(at).map(|(id, _)| id);
        let (held, changed) = (opened.card.person(String::new()), card.person(id.unwrap_or_default()));
        let lost = held.ways_lost_in(&changed).join(", ");
        let harm = (!lost.is_empty()).then(|| format!("{name} would no longer be reached at {lost}."));
        let answer = serde_json::to_value(&changed)?;
        let preview = Preview::new(Self::TITLE, name).diff(name, &readable(&before), &readable(&after));
        let change = Change { writes: if before == after { Vec::new() } else { vec![write] }, answer };
        Ok(Plan { harm, ..change.plan(preview) })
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

/// Deletes a contact from the address book, on every device that syncs with it. The owner must approve it, and can
/// undo it. To remove only a number or an address, use Contacts_updateContact.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteContact {
    /// From Contacts_searchContacts, such as ct_5d41402abc4b2a.
    contact_id: String,
}

impl Action<Contacts> for DeleteContact {
    const NAME: &str = "Contacts_deleteContact";
    const TITLE: &str = "Delete a contact";
    const TRAITS: Traits = Traits { undoable: true, ..Traits::DESTRUCTIVE };
    type Change = Change;

    async fn plan(self, contacts: &Contacts, call: &Call) -> Result<Plan<Change>> {
        let opened = Opened::new(contacts, &self.contact_id, call).await?;
        let Person { full_name, organization, emails, phones, .. } = opened.card.person(String::new());
        let facts = [
            ("Name", full_name.clone()),
            ("Company", organization.unwrap_or_default()),
            ("Mail", emails.join("\n")),
            ("Phone", phones.join("\n")),
            ("Address book", opened.book.clone()),
        ];
        let told = facts.into_iter().filter(|(_, value)| !value.is_empty());
        let preview =
            told.fold(Preview::new(Self::TITLE, &full_name), |preview, (label, value)| preview.text(label, value));
        let answer = json!({"deleted": opened.known.contact_id, "fullName": full_name});
        let harm = Some(format!("It deletes the contact {full_name}."));
        Ok(Plan { harm, ..Change { writes: vec![opened.write("")], answer }.plan(preview) })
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
