//! From whatever address the owner has, to the address books.

use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::dav::{Dav, server};
use super::entry::Entry;
use salver_remote::{Fault, FaultKind};

const PROPERTIES: &str = "<resourcetype/><displayname/><current-user-principal/><c:addressbook-home-set/>";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Book {
    /// Ends in a slash.
    pub url: String,
    pub name: String,
    /// A WebDAV folder, which knows nothing of CardDAV.
    pub is_plain: bool,
}

impl Book {
    fn of(entry: &Entry) -> Self {
        let last = entry.url.path().trim_end_matches('/').rsplit('/').next().filter(|name| !name.is_empty());
        let from_path =
            || percent_encoding::percent_decode_str(last.unwrap_or("Contacts")).decode_utf8_lossy().into_owned();
        let url = format!("{}/", entry.url.as_str().trim_end_matches('/'));
        Self { url, name: entry.name.clone().unwrap_or_else(from_path), is_plain: !entry.is_address_book }
    }
}

pub fn is_card_file(url: &Url) -> bool {
    let path = url.path().to_lowercase();
    // macOS leaves ._name beside each file.
    (path.ends_with(".vcf") || path.ends_with(".vcard"))
        && !path.rsplit('/').next().unwrap_or_default().starts_with('.')
}

/// Never none. The first is the default.
pub async fn books(dav: &Dav) -> Result<Vec<Book>, Fault> {
    let given = dav.list(&dav.start, "0", PROPERTIES).await?.and_then(|mut entries| entries.pop());
    let mut folder = None;
    if let Some(given) = &given {
        if given.is_address_book {
            return Ok(vec![Book::of(given)]);
        }
        let inside = dav.list(&given.url, "1", PROPERTIES).await?.unwrap_or_default();
        if inside.iter().any(|entry| entry.is_address_book) {
            return Ok(address_books(&inside));
        }
        folder = given.is_collection.then(|| Book::of(given));
        // Nextcloud's file folders have a principal too, whose address books are not what was asked for.
        if inside.iter().any(|entry| is_card_file(&entry.url)) || given.url.path().contains("/dav/files/") {
            return Ok(vec![Book::of(given)]);
        }
    }
    let mut homes = match given {
        Some(given) => homes_from(dav, given).await?,
        None => Vec::new(),
    };
    for url in ["/.well-known/carddav", "/"].iter().filter_map(|path| dav.start.join(path).ok()) {
        if homes.is_empty() {
            let entry = match dav.list(&url, "0", PROPERTIES).await {
                // The owner's own address has answered, and the rest of that server may not be theirs.
                Err(_) if folder.is_some() => None,
                entries => entries?.and_then(|mut entries| entries.pop()),
            };
            homes = if let Some(entry) = entry { homes_from(dav, entry).await? } else { Vec::new() };
        }
    }
    let mut books = Vec::new();
    for home in &homes {
        books.extend(address_books(&dav.list(home, "1", PROPERTIES).await?.unwrap_or_default()));
    }
    if homes.is_empty() {
        books.extend(folder);
    }
    let problem = match (books.is_empty(), homes.is_empty()) {
        (false, _) => return Ok(books),
        (true, true) => "answers, but not as a CardDAV or WebDAV server. Give the address book's whole address",
        (true, false) => "has no address book for this user. Make one there first",
    };
    Err(Fault::new(FaultKind::Settings, format!("{} {problem}.", server(&dav.start))))
}

async fn homes_from(dav: &Dav, entry: Entry) -> Result<Vec<Url>, Fault> {
    let principal = match entry.principal {
        Some(principal) if entry.homes.is_empty() => principal,
        _ => return Ok(entry.homes),
    };
    Ok(dav.list(&principal, "0", PROPERTIES).await?.into_iter().flatten().flat_map(|entry| entry.homes).collect())
}

/// Nextcloud adds read-only ones of its own, named z-….
fn address_books(entries: &[Entry]) -> Vec<Book> {
    let mut books: Vec<_> = entries.iter().filter(|entry| entry.is_address_book).map(Book::of).collect();
    let is_usual =
        |book: &Book| ["/contacts/", "/default/", "/card/"].iter().any(|end| book.url.to_lowercase().ends_with(end));
    books.sort_by_key(|book| (!is_usual(book), book.url.contains("/z-"), book.url.clone()));
    books
}
