//! A change's preview as lines of text.

use salver_core::approvals::Grounds;
use salver_core::tool::{Block, Diff, MailPreview, Preview, PreviewLine};

use crate::print::{local_time, one_line};

pub fn lines(preview: &Preview) -> impl Iterator<Item = String> {
    preview.blocks.iter().map(|block| match block {
        Block::Text { label, value } => field(label, value),
        Block::Money { label, amount, currency } => {
            field(label, format!("{amount} {}", currency.as_deref().unwrap_or_default()).trim_end())
        }
        Block::Change { label, from, to } => field(label, &format!("{from} → {to}")),
        Block::Time { label, at } => field(label, &local_time(*at)),
        Block::Lines { label, lines, currency } => {
            let row = |line: &PreviewLine| {
                let price = line.amount.map(|sum| format!(", {sum} {}", currency.as_deref().unwrap_or_default()));
                let words =
                    format!("{} of {} × {}{}", line.quantity, line.out_of, line.name, price.unwrap_or_default());
                field(label, words.trim_end())
            };
            lines.iter().map(row).collect::<Vec<_>>().join("\n")
        }
        Block::Diff(diff) => unified(diff),
        Block::Mail(mail) => letter(mail),
        Block::Warning { text } => warning(text),
    })
}

/// Why a change asks, and what the owner has made of it.
pub fn grounds(grounds: &Grounds) -> impl Iterator<Item = String> {
    let edited = grounds.edits.keys().map(|name| field("You edited", name));
    let read = grounds.read.iter().map(|reading| warning(&format!("Outside text came first. {}", reading.what)));
    let rule = grounds.rule.iter().map(|rule| field("Rule", &rule.words));
    rule.chain(grounds.because.as_deref().map(warning))
        .chain(grounds.harm.as_deref().map(warning))
        .chain(read)
        .chain(edited)
}

pub fn field(label: &str, value: &str) -> String {
    format!("  {:<14} {}", one_line(label), one_line(value))
}

pub fn warning(text: &str) -> String {
    format!("  ! {}", one_line(text))
}

fn letter(mail: &MailPreview) -> String {
    let mut lines = vec![field("From", &mail.from)];
    for (label, people) in [("To", &mail.to), ("Cc", &mail.cc), ("Bcc", &mail.bcc)] {
        lines.extend(people.iter().map(|person| field(label, person)));
    }
    lines.push(field("Subject", &mail.subject));
    lines.extend(
        mail.attachments.iter().map(|it| field("Attachment", &format!("{} ({} bytes, {})", it.name, it.size, it.id))),
    );
    for (label, text) in [("Text", Some(&mail.text)), ("HTML", mail.html.as_ref())] {
        lines.extend(text.map(|_| format!("  {label}")));
        lines.extend(text.into_iter().flat_map(|text| text.lines()).map(|line| format!("    | {}", one_line(line))));
    }
    lines.join("\n")
}

pub fn unified(diff: &Diff) -> String {
    let mut lines = vec![format!("  {} (+{} -{})", one_line(&diff.label), diff.added, diff.removed)];
    for hunk in &diff.hunks {
        lines.push(format!("    @@ -{} +{} @@", hunk.old_start, hunk.new_start));
        lines.extend(hunk.lines.iter().map(|line| format!("    {}", one_line(line))));
    }
    lines.extend((diff.omitted > 0).then(|| warning(&format!("{} more changed lines are not shown.", diff.omitted))));
    lines.join("\n")
}
