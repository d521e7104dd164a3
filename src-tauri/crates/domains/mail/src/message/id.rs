//! A message's id, which is made from its first bytes. Those never change, whatever its folder and UID.

use salver_core::ids;

/// An id is made from this many of a message's first bytes: all of its headers, and enough to list it.
pub const START: usize = 32 << 10;
/// Proton Bridge numbers each message in this header, and numbers them anew when it is reset.
const STAMP: &[u8] = b"X-Pm-Gluon-Id:";
/// So much less of a stamped message counts, so that the length of the stamp does not.
const LONGEST_STAMP: usize = 256;

pub fn email_id(account: &str, bytes: &[u8]) -> String {
    let start = &bytes[..bytes.len().min(START)];
    match unstamped(start) {
        Some(rest) => digest(account, &rest[..rest.len().min(START - LONGEST_STAMP)]),
        None => digest(account, start),
    }
}

/// Notes and records also hold ids in which the stamp counts.
pub fn is_id_of(id: &str, account: &str, bytes: &[u8]) -> bool {
    id == email_id(account, bytes) || id == digest(account, &bytes[..bytes.len().min(START)])
}

fn digest(account: &str, bytes: &[u8]) -> String {
    format!("em_{:.16}", ids::digest([account.as_bytes(), b"\n", bytes].concat()))
}

fn unstamped(start: &[u8]) -> Option<Vec<u8>> {
    let mut at = 0;
    for line in start.split_inclusive(|byte| *byte == b'\n').take_while(|line| !line.trim_ascii().is_empty()) {
        if line.starts_with(STAMP) && line.len() <= LONGEST_STAMP {
            return Some([&start[..at], &start[at + line.len()..]].concat());
        }
        at += line.len();
    }
    None
}

#[test]
fn only_a_bridges_stamp_does_not_count() {
    let id = |text: String| email_id("me@example.test", text.as_bytes());
    for body in ["Hello".to_owned(), "Hello ".repeat(10_000)] {
        let mail = |stamp: &str, subject: &str| format!("X-Pm-Gluon-Id: {stamp}\r\nSubject: {subject}\r\n\r\n{body}");
        assert_eq!(id(mail("7", "Tea")), id(mail("7c251d09-5357", "Tea")));
        assert_ne!(id(mail("7", "Tea")), id(mail("7", "Coffee")));
    }
    let in_text = |stamp: u8| format!("Subject: Tea\r\n\r\nX-Pm-Gluon-Id: {stamp}\r\n");
    assert_ne!(id(in_text(1)), id(in_text(2)));

    let stamped = b"X-Pm-Gluon-Id: 7\r\nSubject: Tea\r\n\r\n";
    assert!(is_id_of(&digest("me@example.test", stamped), "me@example.test", stamped));
}
