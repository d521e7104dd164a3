//! What is never copied from a file's other columns: card and bank details, and secrets.

/// Parts of headers, in lower case and without punctuation.
const PRIVATE: &str = "card cvc cvv iban accountnumber bankaccount routingnumber sortcode fingerprint password secret \
                       token passport socialsecurity kartennummer kontonummer 卡号 身份证 支付宝账号 密码";
/// Whole headers. PayPal's `Balance` is that of the owner's account, and WooCommerce's `order_key` opens the order's page.
const PRIVATE_ALONE: [&str; 7] = ["orderkey", "pan", "pin", "ssn", "ccnumber", "expiry", "balance"];
const HARMLESS: [&str; 2] = ["cardprocessingfees", "cardbrand"];

pub(super) fn is_private(key: &str) -> bool {
    PRIVATE_ALONE.contains(&key)
        || PRIVATE.split_whitespace().any(|part| key.contains(part)) && !HARMLESS.iter().any(|part| key.contains(part))
}

/// Whether the text has the 15 or 16 digits of a payment card, with a valid check digit.
pub(super) fn has_card_number(text: &str) -> bool {
    let is_card = |run: &str| {
        let digits: Vec<_> = run.chars().filter_map(|c| c.to_digit(10)).collect();
        let weighted = |(place, digit): (usize, &u32)| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { *digit };
        matches!(
            (digits.len(), digits.as_slice()),
            (15, [3, 4 | 7, ..]) | (16, [4..=6, ..] | [2, 2..=7, ..] | [3, 5, ..])
        ) && digits.iter().rev().enumerate().map(weighted).sum::<u32>().is_multiple_of(10)
    };
    text.len() >= 15 && text.split(|c: char| !c.is_ascii_digit() && c != ' ' && c != '-').any(is_card)
}
