//! Tracking links, which can be most of a newsletter's text and tell a reader nothing.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use reqwest::Url;

/// A shorter link costs little, whatever it is.
const LONGEST_KEPT: usize = 100;
/// Of a run of letters and digits that stands for a reader and a target.
const SHORTEST_TOKEN: usize = 32;
const MOST_WRAPPERS: usize = 3;
const TRACKING_PARAMETERS: [&str; 9] =
    ["fbclid", "gclid", "msclkid", "mc_cid", "mc_eid", "mkt_tok", "_hsenc", "_hsmi", "_kx"];

static LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"https?://[!#-;=?-Z\\^-~]*[0-9A-Za-z/=_~%-]"#).expect("a fixed pattern"));
/// The hosts and paths through which mailing services count clicks.
static COUNTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i-u)^https?://(?:(?:clicks?|clk|links?|ablink|trk|track|tracking|view|url[0-9]+)\.",
        r"|[a-z0-9.-]*\.(?:list-manage\.com|sendgrid\.net|awstrack\.me|hubspotlinks\.com|mjt\.lu|rs6\.net)/",
        r"|[a-z0-9.-]*/(?:ls/click|wf/click|track/click|ss/c/|e3t/|CL0/))"
    ))
    .expect("a fixed pattern")
});

/// The text with its tracking links shortened, and how many those are. In `is_bulk` mail, any long link that holds a
/// token is taken for one. In a person's mail such a link is more often a meeting or a shared file.
pub fn shortened(text: &str, is_bulk: bool) -> (String, usize) {
    let mut count = 0;
    let text = LINK.replace_all(text, |found: &Captures| {
        let short = short_link(&found[0], is_bulk);
        count += usize::from(short != found[0]);
        short
    });
    (text.into_owned(), count)
}

/// As [`shortened`], with a last line that says so.
pub fn with_short_links(text: &str, is_bulk: bool) -> String {
    match shortened(text, is_bulk) {
        (text, 0) => text,
        (text, count) => format!("{text}\n\n[Tracking links shortened: {count}. Pass fullLinks to get them whole.]"),
    }
}

/// The text's words, without its links.
pub(super) fn prose(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace()
        .map(|word| word.find("http").filter(|_| word.contains("://")).map_or(word, |at| &word[..at]))
}

fn short_link(written: &str, is_bulk: bool) -> String {
    let targets = std::iter::successors(Some(written.to_owned()), |link| unwrapped(link));
    let link = without_tracking_parameters(&targets.take(1 + MOST_WRAPPERS).last().unwrap_or_default());
    let is_token = |run: &str| run.len() >= SHORTEST_TOKEN && run.contains(|c: char| c.is_ascii_digit());
    let has_token = || link.split(|c: char| !c.is_ascii_alphanumeric()).any(is_token);
    if link.len() > LONGEST_KEPT
        && (COUNTER.is_match(&link) || is_bulk && has_token())
        && let Ok(url) = Url::parse(&link)
    {
        return format!("{}/…", url.origin().ascii_serialization());
    }
    link
}

/// Where a link leads that Outlook or Google has wrapped in its own.
fn unwrapped(link: &str) -> Option<String> {
    if !link.contains("=http") {
        return None;
    }
    let url = Url::parse(link).ok()?;
    let parameter = match (url.host_str()?, url.path()) {
        (host, _) if host.ends_with(".safelinks.protection.outlook.com") => "url",
        ("www.google.com", "/url") => "q",
        _ => return None,
    };
    let (_, target) = url.query_pairs().find(|(name, _)| name == parameter)?;
    // Parsing escapes any space or line break that the wrapper hid.
    Url::parse(&target).ok().filter(|target| matches!(target.scheme(), "http" | "https")).map(String::from)
}

fn without_tracking_parameters(link: &str) -> String {
    let (address, fragment) = link.split_at(link.find('#').unwrap_or(link.len()));
    let Some((page, query)) = address.split_once('?') else { return link.to_owned() };
    let tracks = |pair: &str| {
        let name = pair.split('=').next().unwrap_or(pair);
        name.starts_with("utm_") || TRACKING_PARAMETERS.contains(&name)
    };
    let kept: Vec<_> = query.split('&').filter(|pair| !tracks(pair)).collect();
    format!("{page}{}{}{fragment}", if kept.is_empty() { "" } else { "?" }, kept.join("&"))
}

#[test]
fn only_tracking_links_are_shortened() {
    let token = "a1B2".repeat(30);
    let meeting = format!("Join https://teams.example.test/l/meetup-join/{token}?context=1.");
    let cases = [
        (format!("(https://click.shop.test/?qs={token})."), false, "(https://click.shop.test/…)."),
        (format!("<https://u1.shop.test/ls/click?upn={token}>"), false, "<https://u1.shop.test/…>"),
        (format!("[1]: https://shop.test/r/{token}"), true, "[1]: https://shop.test/…"),
        ("https://x.test/tea?utm_source=a&size=2&fbclid=b#top".into(), false, "https://x.test/tea?size=2#top"),
        (
            "https://eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2Fx.test%2Fa%3Futm_id%3D1&data=05".into(),
            false,
            "https://x.test/a",
        ),
        ("https://track.post.test/ABC123?lang=en".into(), true, "https://track.post.test/ABC123?lang=en"),
        (meeting.clone(), false, meeting.as_str()),
    ];
    for (text, is_bulk, expected) in cases {
        assert_eq!(shortened(&text, is_bulk), (expected.to_owned(), usize::from(text != expected)));
    }
}
