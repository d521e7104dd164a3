//! Telling newsletters, notifications and automatic replies from what a person wrote.

use mail_parser::{ContentType, Message, MimeHeaders};

pub fn is_automatic(message: &Message) -> bool {
    let header = |name: &'static str| message.header_raw(name).map(|value| value.trim().to_lowercase());
    let is_from_list = header("List-Unsubscribe").or_else(|| header("List-Id")).is_some()
        || header("Precedence").is_some_and(|value| ["bulk", "junk", "list"].contains(&value.as_str()));
    // A shop's info@ is often a group, which marks each customer's mail as a list's.
    let is_own_group = || {
        let (posts_to, delivered_to) = header("List-Post").zip(header("Delivered-To"))?;
        Some(posts_to.contains(&format!("@{}>", delivered_to.rsplit_once('@')?.1.trim_end_matches('>'))))
    };
    is_from_list && is_own_group() != Some(true)
        || header("Auto-Submitted").is_some_and(|value| value != "no")
        || header("Return-Path").is_some_and(|value| value == "<>")
        || message.parts.iter().filter_map(MimeHeaders::content_type).any(is_receipt)
}

/// Of delivery or of reading, or the answer to an invitation.
fn is_receipt(kind: &ContentType) -> bool {
    let is = |text: Option<&str>, wanted: &str| text.is_some_and(|text| text.eq_ignore_ascii_case(wanted));
    is(kind.subtype(), "report") || is(kind.subtype(), "calendar") && is(kind.attribute("method"), "reply")
}
