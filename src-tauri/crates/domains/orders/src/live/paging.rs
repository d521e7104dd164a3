//! Finds the next page of a backend's list, and says why a list that has none may still be cut short.

use reqwest::Url;
use reqwest::header::LINK;
use serde_json::Value;

use super::Answer;
use super::description::{Description, Pages, Spot};
use super::place::{all_at, at, text_of};

const PER_PAGE: usize = 100;

/// What follows a page.
pub(super) enum Next {
    Page(Url),
    End,
    /// The list ends here, though there may be more orders. The sentence says why.
    Doubt(String),
}

/// A page that has just been read.
pub(super) struct Position<'a> {
    /// The list's address, with its filters and without its paging.
    pub list: &'a Url,
    pub url: &'a Url,
    pub answer: &'a Answer,
    /// The number of orders on this page.
    pub length: usize,
    /// The numbers of pages and of orders that have been read, this page included.
    pub pages: usize,
    pub orders: usize,
}

impl Description {
    pub(super) fn stated_total(&self, answer: &Answer) -> Option<usize> {
        self.search.total.as_ref()?.text_in(answer)?.parse().ok()
    }

    pub(super) fn next_page(&self, position: &Position) -> Next {
        let Position { list, url, answer, length, pages, orders } = *position;
        let (paging, total) = (&self.search.paging, self.stated_total(answer));
        if total.is_some_and(|total| orders >= total) {
            return Next::End;
        }
        let cursor = paging.next.as_ref().and_then(|spot| spot.text_in(answer));
        let is_counted = paging.page.is_some() || paging.offset.is_some();
        if is_counted && length > 0 || cursor.as_ref().is_some_and(|cursor| !cursor.is_empty()) {
            return Next::Page(paging.url(list.clone(), pages, orders, cursor.as_deref().unwrap_or_default()));
        }
        let link = next_link(answer);
        if paging.link
            && let Some(link) = link
        {
            let doubt =
                || Next::Doubt("The API's link to its next page leads out of the API, so it was not read.".into());
            return self.linked_page(url, link).map_or_else(doubt, Next::Page);
        }
        if let Some(total) = total {
            return Next::Doubt(format!(
                "The API says that it has {total} orders, but gave {orders}. Check its `paging`."
            ));
        }
        let fills_page = paging.size.is_some() && length == paging.per_page.unwrap_or(PER_PAGE);
        let may_go_on = if is_counted || paging.none {
            false
        } else if paging.link || paging.next.is_some() {
            // A null says that the list ends. Nothing at all, after a full first page, may be a misspelt place.
            pages == 1 && fills_page && cursor.is_none()
        } else {
            // APIs choose round numbers for the size of their pages.
            let is_round = length >= 10 && length.is_multiple_of(if length <= 60 { 5 } else { 50 });
            fills_page || is_round || link.is_some() || answer.json["has_more"] == Value::Bool(true)
        };
        if !may_go_on {
            return Next::End;
        }
        Next::Doubt(format!(
            "The API gave {length} orders and may have more, but no next page was found. Check `paging` in its \
             description, or set paging = {{ none = true }} if it has no pages."
        ))
    }

    /// Requests carry credentials, so a link is followed only within the API.
    fn linked_page(&self, current: &Url, link: &str) -> Option<Url> {
        let (mut url, root) = (current.join(link).ok()?, self.endpoint().at("/").ok()?);
        if url.origin() != root.origin() || !format!("{}/", url.path()).starts_with(root.path()) {
            return None;
        }
        // A link repeats the parameters that are added to each request.
        let is_added = |pair: &&str| self.query.keys().any(|name| pair.split('=').next() == Some(name.as_str()));
        let query =
            url.query().map(|query| query.split('&').filter(|pair| !is_added(pair)).collect::<Vec<_>>().join("&"));
        url.set_query(query.as_deref());
        Some(url)
    }
}

impl Pages {
    /// `page` counts from 0, and `read` is how many orders came before it.
    pub(super) fn url(&self, mut list: Url, page: usize, read: usize, cursor: &str) -> Url {
        let pairs = [
            (&self.page, (self.first.unwrap_or(1) + page).to_string()),
            (&self.offset, read.to_string()),
            (&self.cursor, cursor.to_owned()),
            (&self.size, self.per_page.unwrap_or(PER_PAGE).to_string()),
        ];
        for (parameter, value) in pairs.iter().filter_map(|(name, value)| Some((name.as_ref()?, value))) {
            if !value.is_empty() {
                list.query_pairs_mut().append_pair(parameter, value);
            }
        }
        list
    }
}

impl Spot {
    /// It is `None` if the answer lacks the place or the header.
    fn text_in(&self, answer: &Answer) -> Option<String> {
        match self {
            Self::Body(place) => all_at(&answer.json, place).map(|_| text_of(at(&answer.json, place))),
            Self::Header { header } => Some(answer.headers.get(header.trim())?.to_str().ok()?.trim().to_owned()),
        }
    }
}

/// Finds the address in a header such as `Link: <…?page=1>; rel="prev", <…?page=3>; rel="next"`.
fn next_link(answer: &Answer) -> Option<&str> {
    let headers = answer.headers.get_all(LINK).iter().filter_map(|header| header.to_str().ok());
    let mut links = headers.flat_map(|header| header.split('<').skip(1)).filter_map(|link| link.split_once('>'));
    let is_next = |(name, kinds): (&str, &str)| {
        name.trim().eq_ignore_ascii_case("rel")
            && kinds.split([' ', '"', ',']).any(|it| it.eq_ignore_ascii_case("next"))
    };
    let found = links.find(|(_, parameters)| parameters.split(';').filter_map(|it| it.split_once('=')).any(is_next));
    found.map(|(address, _)| address)
}

#[cfg(test)]
mod tests {
    use reqwest::header::HeaderValue;

    use super::*;

    #[test]
    fn the_next_link_is_found_in_each_spelling() {
        let cases: [(&[&str], _); 6] = [
            (&[r#"<a>; rel="previous", <b?fields=x,y;z>; rel="next""#], Some("b?fields=x,y;z")),
            (&["<a>;REL=Next,<b>;rel=last"], Some("a")),
            (&[r#"<a>; title="x"; rel="last next""#], Some("a")),
            (&["<a>; rel=prev", "<b>; rel=next"], Some("b")),
            (&[r#"<a?rel=next>; rel="prev"; title="next""#], None),
            (&[], None),
        ];
        for (values, next) in cases {
            let headers = values.iter().map(|value| (LINK, HeaderValue::from_static(value))).collect();
            assert_eq!(next_link(&Answer { json: Value::Null, headers }), next, "{values:?}");
        }
    }
}
