//! A secret that is too long for one entry of the keychain is spread over several. Windows takes 1,280 characters,
//! and the refresh token of a Microsoft work account has more.

use keyring_core::Error as Fault;

/// In characters, each of which Windows may count twice.
const PART_LENGTH: usize = 640;
const MOST_PARTS: usize = 32;
/// The secret's own entry then holds this and the number of parts. No one types the first character.
const MARK: &str = "\u{1}parts ";

/// The entries of a keychain, by their account.
pub(super) trait Entries {
    fn get(&self, account: &str) -> Result<String, Fault>;
    fn set(&self, account: &str, text: &str) -> Result<(), Fault>;
    fn remove(&self, account: &str) -> Result<(), Fault>;
}

pub(super) fn get(entries: &impl Entries, account: &str) -> Result<String, Fault> {
    let text = entries.get(account)?;
    match text.strip_prefix(MARK).and_then(|count| count.parse::<usize>().ok()) {
        Some(count) => (0..count).map(|number| entries.get(&part(account, number))).collect(),
        None => Ok(text),
    }
}

pub(super) fn set(entries: &impl Entries, account: &str, text: &str) -> Result<(), Fault> {
    match entries.set(account, text) {
        Err(Fault::TooLong(..)) if text.chars().count() <= PART_LENGTH * MOST_PARTS => {}
        outcome => return outcome,
    }
    let characters: Vec<_> = text.chars().collect();
    for (number, piece) in characters.chunks(PART_LENGTH).enumerate() {
        entries.set(&part(account, number), &String::from_iter(piece))?;
    }
    // Last, so that it never names a part which is not there.
    entries.set(account, &format!("{MARK}{}", characters.len().div_ceil(PART_LENGTH)))
}

/// With any parts that an interrupted [`set`] has left.
pub(super) fn remove(entries: &impl Entries, account: &str) -> Result<(), Fault> {
    for number in 0..MOST_PARTS {
        match entries.remove(&part(account, number)) {
            Err(Fault::NoEntry) => break,
            outcome => outcome?,
        }
    }
    entries.remove(account)
}

fn part(account: &str, number: usize) -> String {
    format!("{account} part {number}")
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::collections::HashMap;

    use super::*;

    /// Its limit is that of the Credential Manager: 2,560 bytes of UTF-16.
    #[derive(Default)]
    struct Windows(RefCell<HashMap<String, String>>);

    impl Entries for Windows {
        fn get(&self, account: &str) -> Result<String, Fault> {
            self.0.borrow().get(account).cloned().ok_or(Fault::NoEntry)
        }

        fn set(&self, account: &str, text: &str) -> Result<(), Fault> {
            if text.encode_utf16().count() * 2 > 2560 {
                return Err(Fault::TooLong("password".into(), 2560));
            }
            self.0.borrow_mut().insert(account.into(), text.into());
            Ok(())
        }

        fn remove(&self, account: &str) -> Result<(), Fault> {
            self.0.borrow_mut().remove(account).map(drop).ok_or(Fault::NoEntry)
        }
    }

    #[test]
    fn a_long_token_comes_back_whole_and_leaves_nothing_behind() {
        let keychain = Windows::default();
        let token: String = (0..400).map(|number| format!("{number:04}")).collect();
        for (text, entries) in [("a".repeat(1280), 1), (token, 4), ("🔑".repeat(700), 3)] {
            set(&keychain, "work", &text).unwrap();
            assert_eq!((get(&keychain, "work").unwrap(), keychain.0.borrow().len()), (text, entries));
            remove(&keychain, "work").unwrap();
            assert!(keychain.0.borrow().is_empty());
        }
        assert!(matches!(set(&keychain, "work", &"a".repeat(30_000)), Err(Fault::TooLong(..))));
    }
}
