//! Reading a WebDAV multistatus answer.

use reqwest::Url;
use roxmltree::{Document, Node};

const DAV: &str = "DAV:";
const CARDDAV: &str = "urn:ietf:params:xml:ns:carddav";

/// What a server says of one resource.
pub struct Entry {
    pub url: Url,
    pub name: Option<String>,
    pub is_collection: bool,
    pub is_address_book: bool,
    pub etag: Option<String>,
    /// Changes whenever anything in a collection does.
    pub sync_token: Option<String>,
    pub principal: Option<Url>,
    pub homes: Vec<Url>,
    pub card: Option<String>,
    /// In bytes, as it is stored.
    pub length: Option<usize>,
    /// An address book that does not say so takes only version 3.
    pub takes_version_4: bool,
}

pub fn entries(document: &Document, base: &Url) -> Vec<Entry> {
    let responses = document.descendants().filter(|node| node.has_tag_name((DAV, "response")));
    responses.filter_map(|node| entry(node, base)).collect()
}

/// Properties that a server lacks come back empty, so their status need not be read.
fn entry(response: Node, base: &Url) -> Option<Entry> {
    let named = |space, name| response.descendants().filter(move |node| node.has_tag_name((space, name)));
    let text = |space, name| named(space, name).find_map(|node| node.text().filter(|text| !text.trim().is_empty()));
    let hrefs = |node: Node| -> Vec<Url> {
        let hrefs = node.children().filter(|child| child.has_tag_name((DAV, "href")));
        hrefs.filter_map(|href| base.join(href.text()?.trim()).ok()).collect()
    };
    Some(Entry {
        url: hrefs(response).pop()?,
        name: text(DAV, "displayname").map(|name| name.trim().to_owned()),
        is_collection: named(DAV, "collection").next().is_some(),
        is_address_book: named(CARDDAV, "addressbook").next().is_some(),
        etag: text(DAV, "getetag").map(|etag| etag.trim().to_owned()),
        sync_token: text(DAV, "sync-token").map(str::to_owned),
        principal: named(DAV, "current-user-principal").flat_map(hrefs).next(),
        homes: named(CARDDAV, "addressbook-home-set").flat_map(hrefs).collect(),
        card: text(CARDDAV, "address-data").map(str::to_owned),
        length: text(DAV, "getcontentlength").and_then(|length| length.trim().parse().ok()),
        takes_version_4: named(CARDDAV, "supported-address-data").flat_map(|types| types.children()).any(|it| {
            it.attribute("version") == Some("4.0") && it.attribute("content-type").is_none_or(|it| it == "text/vcard")
        }),
    })
}
