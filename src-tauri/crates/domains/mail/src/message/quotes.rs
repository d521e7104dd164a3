//! The earlier messages that a reply drags along.

use std::sync::LazyLock;

use regex::Regex;

use super::Head;
use super::text::ATTACHED_MAIL;

/// "On Monday, Ann wrote:", in the languages of the usual mail apps.
static ATTRIBUTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(wrote|schrieb.*|a écrit|escribió|ha scritto|schreef.*|写道|寫道)\s*[:：]$")
        .expect("a fixed pattern")
});
/// Outlook and the Chinese providers quote with a block of headers, and no `>`.
static HEADER_BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?im)^(?:-+ ?(?:original message|ursprüngliche nachricht|原始邮件|回复的原邮件) ?-+$",
        r"|(?:_{10,}\n+)?\**(?:from|von|de|发件人)\** ?[:：].*\n+\**(?:sent|date|gesendet|envoyé|发送时间)\** ?[:：])"
    ))
    .expect("a fixed pattern")
});
/// Gmail and Thunderbird put this above a forwarded message, whatever the subject is changed to.
static FORWARD_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?im)^-+ ?(?:forwarded message|weitergeleitete nachricht|message transféré|转发的?邮件) ?-+$")
        .expect("a fixed pattern")
});

const FORWARD_MARKS: [&str; 12] = ["fw", "fwd", "wg", "tr", "rv", "vs", "vb", "enc", "doorst", "转发", "轉寄", "転送"];
const REPLY_MARKS: [&str; 5] = ["re", "aw", "sv", "回复", "答复"];

pub fn without_reply_marks(mut subject: &str) -> &str {
    while let Some((_, rest)) =
        subject.split_once([':', '：']).filter(|(mark, _)| REPLY_MARKS.contains(&mark.trim().to_lowercase().as_str()))
    {
        subject = rest.trim_start();
    }
    subject
}

/// The subject's first mark of a reply or a forward, in lower case. Gateways and lists put tags before it, as in
/// "[EXTERNAL] FW:" and "EXT: Re:".
fn first_mark(subject: &str) -> String {
    let labels = subject.split_inclusive([':', '：']).filter(|piece| piece.ends_with([':', '：']));
    let mut last_words =
        labels.filter_map(|label| label.rsplit(|c: char| !c.is_alphabetic()).find(|it| !it.is_empty()));
    let is_mark = |word: &String| FORWARD_MARKS.contains(&word.as_str()) || REPLY_MARKS.contains(&word.as_str());
    last_words.find_map(|word| Some(word.to_lowercase()).filter(is_mark)).unwrap_or_default()
}

/// The text without the history at its end, and with a line that says so. Quotes between answers stay, and so does a
/// forwarded or attached message, which is the point of its mail.
pub fn folded(head: &Head, text: &str) -> String {
    let (own, attached) = text.split_at(text.find(&format!("\n\n{ATTACHED_MAIL}")).unwrap_or(text.len()));
    without_history(head, own) + attached
}

fn without_history(head: &Head, text: &str) -> String {
    let mark = first_mark(&head.subject);
    let is_reply = !head.references.is_empty() || REPLY_MARKS.contains(&mark.as_str());
    let block = if is_reply { HEADER_BLOCK.find(text) } else { None };
    let is_forwarded = block.is_some_and(|block| FORWARD_LINE.is_match(&text[..block.start()]));
    if is_forwarded || FORWARD_MARKS.contains(&mark.as_str()) || text.starts_with(ATTACHED_MAIL) {
        return text.to_owned();
    }
    let lines: Vec<_> = text[..block.map_or(text.len(), |block| block.start())].lines().collect();
    // A signature, or the addresses of an HTML mail's links, may follow the quote.
    let footer =
        lines.iter().rposition(|line| *line == "--").filter(|at| !lines[*at..].iter().any(|it| it.starts_with('>')));
    let is_link = |line: &&&str| line.starts_with('[') && line.contains("]: ");
    let (body, footer) = lines.split_at(footer.unwrap_or(lines.len() - lines.iter().rev().take_while(is_link).count()));
    let mut kept = body.len() - body.iter().rev().take_while(|line| line.is_empty() || line.starts_with('>')).count();
    if body[kept..].iter().all(|line| line.is_empty()) && block.is_none() {
        return text.to_owned();
    }
    if kept > 0 && ATTRIBUTION.is_match(body[kept - 1]) {
        let is_wrapped = kept > 1 && body[kept - 2].starts_with("On ") && !body[kept - 1].starts_with("On ");
        kept -= 1 + usize::from(is_wrapped);
    }
    let own = body[..kept].join("\n");
    if own.trim().is_empty() {
        return text.to_owned();
    }
    let left_out = text.lines().count() - kept - footer.len();
    let note = format!("[{left_out} lines of quoted history are folded. Pass includeQuoted to read them.]");
    format!("{}\n\n{note}\n{}", own.trim_end(), footer.join("\n")).trim_end().to_owned()
}

#[test]
fn only_the_history_at_the_end_is_folded() {
    let fold = |subject: &str, text| {
        let text = folded(&Head { subject: subject.into(), ..Head::default() }, text);
        text.lines().map(|line| if line.contains("are folded") { "…" } else { line }).collect::<Vec<_>>().join("\n")
    };
    let cases = [
        ("Re: a", "Yes.\n\nOn Monday, Ann <a@x.test>\nwrote:\n> Shall we?\n>\n> > Well", "Yes.\n\n…"),
        ("Re: a", "Yes.\n\n> Shall we?\n\n--\nBob", "Yes.\n\n…\n--\nBob"),
        ("RE: a", "Yes.\n\n________________\nFrom: Ann\nSent: Monday\n\nShall we?", "Yes.\n\n…"),
        ("[EXT] RE: FW: a", "Yes.\n\nFrom: Ann\nSent: Monday\n\nShall we?", "Yes.\n\n…"),
        (
            "Re: a",
            "Yes.\n> Tea?\n\n[Attached mail: b]\nFrom: Ann\nDate: 1",
            "Yes.\n\n…\n\n[Attached mail: b]\nFrom: Ann\nDate: 1",
        ),
        ("回复：a", "好的\n\n------------------ 原始邮件 ------------------\n发件人: 张伟", "好的\n\n…"),
    ];
    for (subject, text, expected) in cases {
        assert_eq!(fold(subject, text), expected);
    }
    let whole = [
        ("Re: a", "> Tea?\nYes.\n> Cake?\nNo."),
        ("Re: a", "> Only a quote"),
        ("Fwd: a", "See this.\n\nFrom: Ann\nDate: Monday\n\n> Shall we?"),
        ("EXTERNAL: [ops] FW: Re: a", "See this.\n\n> Shall we?"),
        ("Re: a", "See this.\n\n---------- Forwarded message ---------\nFrom: Ann\nDate: Monday\n\nShall we?"),
        ("Your trip", "Booked.\nFrom: Oslo\nDate: Monday"),
    ];
    for (subject, text) in whole {
        assert_eq!(fold(subject, text), text);
    }
}
