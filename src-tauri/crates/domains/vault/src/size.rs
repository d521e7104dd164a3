//! Keeping an answer small enough for the AI apps, which cut the middle out of one of over 40,000 bytes.

use salver_core::text::{clip, json_bytes, letters_within};
use salver_core::tool::{Content, Output};
use salver_core::{Code, Error, Result};
use serde_json::Value;

/// For the text or the page of items that an answer is about, as JSON. The rest needs some room too.
pub const PART_BYTES: usize = 32_000;
const MOST_BYTES: usize = 39_000;
/// How many entries a list keeps, and how many letters a text, as an answer is cut more and more.
const CUTS: [(usize, usize); 4] = [(100, 500), (20, 200), (5, 80), (1, 30)];
/// A caller that reads on by page or by line would never see what was cut from these.
const PAGES: [&str; 2] = ["items", "headings"];
const NEVER_CUT: [&str; 5] = ["content", "patch", "vaultSubPath", "path", "oldPath"];

/// The start of a text that takes at most this many bytes in JSON.
pub fn start_within(text: &str, room: usize) -> &str {
    &text[..text.chars().take(letters_within(text, room)).map(char::len_utf8).sum()]
}

/// Each tool bounds its main part. This shortens what may still add up around it, and says so in the answer.
pub fn fit(mut output: Output) -> Result<Output> {
    for content in &mut output.content {
        if let Content::Text { text } = content
            && text.len() > MOST_BYTES
        {
            *text = shortened(serde_json::from_str(text)?)?.to_string();
        }
    }
    Ok(output)
}

fn shortened(mut answer: Value) -> Result<Value> {
    answer["shortened"] = "Some lists and texts were cut, so that this answer fits.".into();
    for cuts_pages in [false, true] {
        for cut in CUTS {
            let fields = answer.as_object_mut().into_iter().flatten().filter(|(name, _)| *name != "shortened");
            for (name, value) in fields.filter(|(name, _)| cuts_pages || !PAGES.contains(&name.as_str())) {
                shorten(name, value, cut);
            }
            if json_bytes(&answer) <= MOST_BYTES {
                return Ok(answer);
            }
        }
    }
    Err(Error::new(Code::TooLarge, "The paths in the answer are too long to return.").advise("Ask for less."))
}

fn shorten(name: &str, value: &mut Value, cut @ (entries, letters): (usize, usize)) {
    match value {
        _ if NEVER_CUT.contains(&name) => {}
        Value::String(text) => *text = clip(text, letters),
        Value::Array(list) => {
            if !PAGES.contains(&name) {
                list.truncate(entries);
            }
            list.iter_mut().for_each(|entry| shorten("", entry, cut));
        }
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| shorten(name, field, cut)),
        _ => {}
    }
}

#[test]
fn what_stands_around_a_page_is_cut_first_and_no_item_is_lost() {
    use serde_json::json;
    let fitted =
        |answer: Value| serde_json::from_str::<Value>(&fit(Output::text(answer.to_string())).unwrap().to_text());
    let items = |letters| vec![json!({"path": "p".repeat(600), "snippet": "会".repeat(letters)}); 20];
    let around = fitted(json!({"items": items(300), "tags": vec!["tag"; 9000]})).unwrap();
    assert_eq!((&around["items"], &around["tags"]), (&json!(items(300)), &json!(vec!["tag"; 100])));
    let within = fitted(json!({"items": items(9000)})).unwrap();
    assert_eq!(within["items"][19], json!({"path": "p".repeat(600), "snippet": "会".repeat(200) + "…"}));
    assert!(within["shortened"].is_string() && json_bytes(&within) <= MOST_BYTES);
}
