//! A change's preview as lines of text.

use salver_core::tool::{Block, Diff, Preview};

use crate::print::{local_time, one_line};

pub fn lines(preview: &Preview) -> impl Iterator<Item = String> {
    preview.blocks.iter().map(|block| match block {
        Block::Text { label, value } => field(label, value),
        Block::Money { label, amount, currency } => {
            field(label, format!("{amount} {}", currency.as_deref().unwrap_or_default()).trim_end())
        }
        Block::Change { label, from, to } => field(label, &format!("{from} → {to}")),
        Block::Time { label, at } => field(label, &local_time(*at)),
        Block::Diff(diff) => unified(diff),
        Block::Warning { text } => warning(text),
    })
}

pub fn field(label: &str, value: &str) -> String {
    format!("  {:<14} {}", one_line(label), one_line(value))
}

pub fn warning(text: &str) -> String {
    format!("  ! {}", one_line(text))
}

fn unified(diff: &Diff) -> String {
    let mut lines = vec![format!("  {} (+{} -{})", one_line(&diff.label), diff.added, diff.removed)];
    for hunk in &diff.hunks {
        lines.push(format!("    @@ -{} +{} @@", hunk.old_start, hunk.new_start));
        lines.extend(hunk.lines.iter().map(|line| format!("    {}", one_line(line))));
    }
    lines.extend((diff.omitted > 0).then(|| warning(&format!("{} more changed lines are not shown.", diff.omitted))));
    lines.join("\n")
}
