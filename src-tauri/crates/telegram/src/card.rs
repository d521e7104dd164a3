//! A request as the text of a message, and whether that is enough to approve it by.

use jiff::tz::TimeZone;
use rust_decimal::Decimal;
use salver_core::approvals::{Approval, State};
use salver_core::clock::Millis;
use salver_core::ids;
use salver_core::text::{clip, one_line};
use salver_core::tool::{Block, Diff, MailPreview, PreviewLine};
use serde_json::json;

use crate::text::{LONGEST_MESSAGE, length, quoted};

const LONGEST_REASON: usize = 300;
const TOO_LONG: &str = "It does not fit in a message.";

/// Changes whenever the owner's edit changes what the request would do.
pub fn version(request: &Approval) -> String {
    ids::digest(json!([request.id, request.arguments, request.preview, request.facts, request.targets]).to_string())
}

/// Why a pending request cannot be approved from a phone, if it cannot.
pub fn obstacle(request: &Approval) -> Option<&'static str> {
    let left_out = |block: &Block| match block {
        Block::Diff(diff) if diff.omitted > 0 => Some(TOO_LONG),
        Block::Mail(mail) if mail.html.is_some() || !mail.attachments.is_empty() => {
            Some("Its attachments or formatting cannot be shown here.")
        }
        _ => None,
    };
    if request.grounds.doubt.is_some() {
        return Some("It has a warning that needs a closer look.");
    }
    if !request.batchable {
        return Some("It may be a duplicate.");
    }
    let is_too_long = length(&approvable(request)) > LONGEST_MESSAGE;
    request.preview.blocks.iter().find_map(left_out).or(is_too_long.then_some(TOO_LONG))
}

/// The message for a request in any state. What matters most comes first, since a message that is too long is cut.
pub fn message(request: &Approval) -> String {
    if request.state != State::Pending {
        return format!("{}\n\n{}", outcome(request), effect(request));
    }
    match obstacle(request) {
        Some(obstacle) => format!("{}\n\n{}", only_deniable(obstacle), details(request)),
        None => approvable(request),
    }
}

pub fn only_deniable(obstacle: &str) -> String {
    format!("{obstacle} You can deny it here, or approve it in Salver's Inbox.")
}

/// How a request stands, and who decided it.
pub fn outcome(request: &Approval) -> String {
    let by = request.decided_by.as_ref().map(|by| format!(" by {}", one_line(by))).unwrap_or_default();
    let told = |words: Option<&String>| {
        words.map(|words| format!("\n{}", one_line(&clip(words, LONGEST_REASON)))).unwrap_or_default()
    };
    let (reason, error) = (told(request.reason.as_ref()), told(request.error.as_ref().map(|error| &error.message)));
    match request.state {
        State::Pending => "It is still waiting.".into(),
        State::Applying => format!("Approved{by}, and under way."),
        State::Applied => format!("Done. Approved{by}."),
        State::Failed => format!("It failed. Decided{by}.{error}"),
        State::Unknown => "It is not known whether this took effect. Say what happened in Salver's Inbox.".into(),
        State::Denied => format!("Denied{by}. Nothing was changed.{reason}"),
        State::Expired => "Expired: nobody decided in time. Nothing was changed.".into(),
        State::Withdrawn => "Withdrawn. Nothing was changed.".into(),
        State::Stale => {
            format!("This was out of date, so nothing was changed. Salver's Inbox has a fresh preview.{reason}")
        }
    }
}

fn approvable(request: &Approval) -> String {
    format!("Approval needed\n\n{}", details(request))
}

fn details(request: &Approval) -> String {
    let undo = if request.undoable { "Can be undone, in Activity" } else { "Cannot be undone" };
    let edited = request.grounds.edits.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
    let about: Vec<_> = [field("Asked by", &request.caller.name), field("Expires", &time(request.expires_at))]
        .into_iter()
        .chain((!edited.is_empty()).then(|| field("Edited in Salver", &edited)))
        .chain([undo.to_owned()])
        .collect();
    let parts = [cautions(request).join("\n"), effect(request), about.join("\n")];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// Other requests and what the caller read are not named, since the owner may not have chosen to send those.
fn cautions(request: &Approval) -> Vec<String> {
    let grounds = &request.grounds;
    let cautions = [
        request.overlaps.first().map(|other| format!("There is another recent request for {}.", other.target)),
        request.caller_unaware.then(|| "Its caller may think that this failed, and have done it another way.".into()),
        request.asks_because.clone(),
        grounds.because.clone(),
        grounds.read.first().map(|_| "Its caller had read outside text, which may have steered it.".into()),
        grounds.harm.clone(),
    ];
    cautions.into_iter().flatten().map(|caution| field("Warning", &caution)).collect()
}

fn effect(request: &Approval) -> String {
    let preview = &request.preview;
    std::iter::once(one_line(&preview.headline()))
        .chain(preview.blocks.iter().map(block))
        .collect::<Vec<_>>()
        .join("\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Text { label, value } if value.contains('\n') => format!("{}:\n{}", one_line(label), quoted(value)),
        Block::Text { label, value } => field(label, value),
        Block::Money { label, amount, currency } => field(label, &money(*amount, currency.as_deref())),
        Block::Change { label, from, to } => field(label, &format!("{from} → {to}")),
        Block::Time { label, at } => field(label, &time(*at)),
        Block::Lines { label, lines, currency } => {
            let row = |PreviewLine { name, code, quantity, out_of, amount }: &PreviewLine| {
                let code = code.as_ref().map(|code| format!(" ({code})")).unwrap_or_default();
                let price = amount.map(|sum| format!(", {}", money(sum, currency.as_deref()))).unwrap_or_default();
                field(label, &format!("{quantity} of {out_of} × {name}{code}{price}"))
            };
            lines.iter().map(row).collect::<Vec<_>>().join("\n")
        }
        Block::Diff(diff) => changed_lines(diff),
        Block::Mail(mail) => letter(mail),
        Block::Warning { text } => field("Warning", text),
    }
}

fn changed_lines(diff: &Diff) -> String {
    let hunks =
        diff.hunks.iter().map(|hunk| format!("At line {}:\n{}", hunk.new_start, quoted(&hunk.lines.join("\n"))));
    let heading = format!("{} (+{} -{})", one_line(&diff.label), diff.added, diff.removed);
    std::iter::once(heading).chain(hunks).collect::<Vec<_>>().join("\n")
}

fn letter(mail: &MailPreview) -> String {
    let mut lines = vec![field("From", &mail.from)];
    for (label, people) in [("To", &mail.to), ("Cc", &mail.cc), ("Bcc", &mail.bcc)] {
        lines.extend(people.iter().map(|person| field(label, person)));
    }
    lines.push(field("Subject", &mail.subject));
    lines.extend(mail.attachments.iter().map(|file| field("Attachment", &file.name)));
    lines.push(quoted(&mail.text));
    lines.join("\n")
}

/// A value stays on its own line, with invisible characters spelt out, so that it cannot pass for another field.
fn field(label: &str, value: &str) -> String {
    one_line(&format!("{label}: {value}"))
}

fn money(amount: Decimal, currency: Option<&str>) -> String {
    currency.map_or_else(|| amount.to_string(), |currency| format!("{amount} {currency}"))
}

/// With its zone, since the phone may be in another one.
fn time(at: Millis) -> String {
    let zoned = jiff::Timestamp::from_millisecond(at).map(|instant| instant.to_zoned_datetime(TimeZone::system()));
    zoned.map_or_else(|_| at.to_string(), |zoned| zoned.strftime("%Y-%m-%d %H:%M %Z").to_string())
}
