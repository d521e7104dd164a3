//! Requests that want the owner, in the few words that a menu or a notification has room for.

use salver_core::approvals::{Approval, State};
use salver_core::text::{clip, one_line};

const LONGEST_LINE: usize = 80;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Waiting {
    pub id: String,
    /// "Refund 399.00 · 张伟 · SO20261027001".
    pub headline: String,
    pub caller: String,
    /// It was approved, and the owner must say whether it happened.
    pub outcome_unknown: bool,
}

impl Waiting {
    pub fn of(approval: Approval) -> Option<Self> {
        matches!(approval.state, State::Pending | State::Unknown).then(|| Self {
            headline: short(&approval.preview.headline()),
            caller: short(&approval.caller.name),
            outcome_unknown: approval.state == State::Unknown,
            id: approval.id,
        })
    }

    pub fn route(&self) -> String {
        format!("/inbox/{}", self.id)
    }
}

pub fn count_in_words(count: usize) -> String {
    match count {
        0 => "Nothing is waiting for you".to_owned(),
        1 => "1 request is waiting for you".to_owned(),
        _ => format!("{count} requests are waiting for you"),
    }
}

fn short(text: &str) -> String {
    clip(&one_line(text), LONGEST_LINE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_headline_is_one_short_visible_line() {
        assert_eq!(short("a\nQuit\u{202e}\0"), "a\\nQuit\\u{202e}\\u{0}");
        assert_eq!(short(&"张".repeat(80)), "张".repeat(80));
        assert_eq!(short(&"张".repeat(81)), "张".repeat(80) + "…");
    }
}
