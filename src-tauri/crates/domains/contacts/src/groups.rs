//! Who is in which group. Most apps name the groups on a person's card, and Apple lists the people on a group's.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::copy::Found;
use super::discover::Book;
use super::vcard::Card;

#[derive(Serialize, Deserialize)]
pub struct Group {
    name: String,
    /// By [`member_key`].
    members: Vec<String>,
}

impl Group {
    pub fn of(card: &Card) -> Self {
        let members = ["MEMBER", "X-ADDRESSBOOKSERVER-MEMBER"].into_iter().flat_map(|name| card.values(name));
        Self { name: card.person(String::new()).full_name, members: members.map(|it| member_key(&it)).collect() }
    }
}

/// The names of groups, by address book and member.
pub struct Memberships<'a>(HashMap<&'a str, HashMap<&'a str, Vec<&'a str>>>);

impl<'a> Memberships<'a> {
    pub fn new(groups: impl Iterator<Item = (&'a Book, &'a Group)>) -> Self {
        let mut books: HashMap<&str, HashMap<&str, Vec<&str>>> = HashMap::new();
        for (book, group) in groups {
            let members = books.entry(&book.url).or_default();
            for member in &group.members {
                members.entry(member).or_default().push(&group.name);
            }
        }
        Self(books)
    }

    /// Of both kinds, sorted.
    pub fn of(&self, Found { book, person, .. }: &Found) -> Vec<String> {
        let members = self.0.get(book.url.as_str());
        let keys = person.uid.iter().chain(&person.emails);
        let listed = keys.filter_map(|key| members?.get(member_key(key).as_str())).flatten().copied();
        let own = person.categories.iter().flat_map(|names| names.split(',')).map(str::trim);
        let mut names: Vec<_> = listed.chain(own).filter(|name| !name.is_empty()).map(str::to_owned).collect();
        names.sort();
        names.dedup();
        names
    }
}

/// A group names a member by UID or by mail address, as a URI.
fn member_key(text: &str) -> String {
    text.to_lowercase().trim_start_matches("urn:uuid:").trim_start_matches("mailto:").to_owned()
}
