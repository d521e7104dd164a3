//! One GET, with every hop checked and every limit kept.

use std::error::Error as _;
use std::time::Duration;

use reqwest::header::{HeaderMap, LOCATION};
use reqwest::{StatusCode, Url};
use salver_core::tool::Redirects;
use salver_core::{Code, Error, Result};

use super::route::Route;
use salver_remote::allow::{Allow, entry_for, host_of};
use salver_remote::body;

const PATIENCE: Duration = Duration::from_secs(30);
const LONGEST_URL: usize = 8000;
const MOST_REDIRECTS: usize = 5;

pub(super) struct Fetched {
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// A redirect that was not followed, since the owner has not allowed its host, or a rule asks about it.
    pub onward: Option<Url>,
}

/// The first host is allowed or approved.
pub(super) async fn fetch(url: Url, headers: HeaderMap, allow: &Allow, rules: &Redirects) -> Result<Fetched> {
    let slow =
        |_| Error::new(Code::Unavailable, format!("There was no whole answer within {} seconds.", PATIENCE.as_secs()));
    tokio::time::timeout(PATIENCE, follow(url, headers, allow, rules)).await.map_err(slow)?
}

async fn follow(first: Url, mut headers: HeaderMap, allow: &Allow, rules: &Redirects) -> Result<Fetched> {
    let mut url = first.clone();
    for _ in 0..=MOST_REDIRECTS {
        let Route { client, remark } = Route::to(&url, allow).await?;
        let failed = |error| failure(&error, &remark);
        let mut response = client.get(url.clone()).headers(headers.clone()).send().await.map_err(failed)?;
        let location = if response.status().is_redirection() { response.headers().get(LOCATION) } else { None };
        let onward =
            location.map(|location| parse(&String::from_utf8_lossy(location.as_bytes()), Some(&url))).transpose()?;
        if let Some(next) = onward.clone()
            && may_follow(&first, &next, allow, rules)?
        {
            if next.origin() != url.origin() {
                headers.clear();
            }
            url = next;
            continue;
        }
        let body = body::read(&mut response, failed).await?;
        return Ok(Fetched { url, status: response.status(), headers: response.headers().clone(), body, onward });
    }
    Err(Error::conflict(format!("The address redirects more than {MOST_REDIRECTS} times.")))
}

fn may_follow(first: &Url, next: &Url, allow: &Allow, rules: &Redirects) -> Result<bool> {
    let no_rule_asks = rules.may_follow(&entry_for(first), &entry_for(next))?;
    allow.may_reach(next)?;
    // Any other host would let an open redirect carry data out unasked.
    Ok(no_rule_asks && (is_same_site(first, next) || allow.covers(next)))
}

pub(super) fn parse(text: &str, base: Option<&Url>) -> Result<Url> {
    let wrong = |cause: String| {
        let what = if base.is_some() { "The address redirects to one that" } else { "The URL" };
        Error::invalid(format!("{what} cannot be fetched: {cause}. Give one such as https://example.com/page."))
    };
    if text.len() > LONGEST_URL {
        return Err(wrong(format!("it is over {LONGEST_URL} bytes long")));
    }
    let url = Url::options().base_url(base).parse(text.trim()).map_err(|cause| wrong(cause.to_string()))?;
    match url.scheme() {
        "http" | "https" if url.username().is_empty() && url.password().is_none() => Ok(url),
        "http" | "https" => Err(wrong("it holds a user name, which belongs in an Authorization header".into())),
        other => Err(wrong(format!("it starts with {other}:, not http: or https:"))),
    }
}

fn is_same_site(first: &Url, next: &Url) -> bool {
    let site = |url: &Url| (host_of(url).trim_start_matches("www.").to_owned(), url.port());
    site(first) == site(next)
}

fn failure(error: &reqwest::Error, remark: &str) -> Error {
    let cause = std::iter::successors(error.source(), |cause| (*cause).source()).last().map(ToString::to_string);
    Error::new(
        Code::Unavailable,
        format!("The request failed: {}.{remark}", cause.unwrap_or_else(|| error.to_string())),
    )
}
