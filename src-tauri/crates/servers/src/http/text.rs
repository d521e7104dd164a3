//! A body as text that a model can read.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use encoding_rs::{Encoding, UTF_8};
use salver_core::files::blocking;

/// Laying a page out takes over a hundred times its size in memory.
const LARGEST_PAGE: usize = 2 << 20;
/// Parsing slows down with the square of a page's depth.
const PARSING_TIME: Duration = Duration::from_secs(3);
const WHOLE_TIME: Duration = Duration::from_secs(15);
/// Wide enough that no paragraph is wrapped.
const WIDTH: usize = 10_000;
/// A page's own styles are not applied: the library would drop text that a later rule shows again.
const HIDDEN: &str = r#"[hidden], template, [style="display:none"], [style="display:none;"], [style="display: none"],
    [style="display: none;"] { display: none; }"#;
const CELL_BORDER: char = '│';

pub(super) fn is_text(media_type: &str, body: &[u8]) -> bool {
    let endings = ["json", "xml", "javascript", "yaml", "toml", "x-www-form-urlencoded"];
    let is_named = media_type.starts_with("text/") || endings.iter().any(|ending| media_type.ends_with(ending));
    body.is_empty() || is_named || media_type.is_empty() && str::from_utf8(body).is_ok()
}

/// With a note when it is not all that was asked for. `content_type` is in lower case.
pub(super) async fn readable(body: &[u8], content_type: &str) -> (String, Option<&'static str>) {
    let label = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    let encoding = label.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes())).unwrap_or(UTF_8);
    let text = encoding.decode(body).0.into_owned();
    if !content_type.starts_with("text/html") && !content_type.starts_with("application/xhtml") {
        return (text, None);
    }
    let (start, whole) = (text[..text.floor_char_boundary(LARGEST_PAGE)].to_owned(), text.len());
    match tokio::time::timeout(WHOLE_TIME, blocking(move || Ok(laid_out(&start)))).await {
        Ok(Ok(Some((page, read)))) => {
            (page, (read < whole).then_some("The page is too large, so this is only its start."))
        }
        _ => (text, Some("The page could not be turned into text, so this is its HTML.")),
    }
}

/// Its text, and how many of its bytes that covers.
fn laid_out(html: &str) -> Option<(String, usize)> {
    let mut source = Hurried { rest: html.as_bytes(), deadline: Instant::now() + PARSING_TIME };
    let reader = html2text::config::plain().add_css(HIDDEN).ok()?.allow_width_overflow();
    let text = reader.string_from_read(&mut source, WIDTH).ok()?;
    let is_rule = |line: &&str| !line.is_empty() && line.chars().all(|c| c == ' ' || ('─'..='┼').contains(&c));
    let unpadded = |line: &str| match line.contains(CELL_BORDER) {
        true => line.split(CELL_BORDER).map(str::trim).collect::<Vec<_>>().join(" | ") + "\n",
        false => line.trim_end().to_owned() + "\n",
    };
    Some((text.lines().filter(|line| !is_rule(line)).map(unpadded).collect(), html.len() - source.rest.len()))
}

/// Ends early when its time is up.
struct Hurried<'a> {
    rest: &'a [u8],
    deadline: Instant,
}

impl Read for Hurried<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() < self.deadline { self.rest.read(buffer) } else { Ok(0) }
    }
}
