//! An order as the text that searches read. It is folded, and has one field on each line.

use memchr::memchr_iter;

use crate::details::Details;
use crate::order::fold;

/// The longest part that a postcode has, as in 01310-100.
const LONGEST_POSTCODE_PART: usize = 5;

/// The first lines, in their order. The mail address, the address and the items follow.
#[derive(Clone, Copy)]
pub(super) enum Field {
    Number,
    Customer,
    /// Only its digits.
    Phone,
}

/// Appends an order's text. Its number and its customer are folded already.
pub(super) fn write(text: &mut Vec<u8>, number: &str, customer: &str, details: &Details) {
    let mut line = |line: &str| {
        text.extend_from_slice(line.as_bytes());
        text.push(b'\n');
    };
    line(number);
    line(customer);
    line(&details.phone.as_deref().map(|phone| phone_digits(&folded(phone))).unwrap_or_default());
    if let Some(address) = details.address.as_deref().map(folded) {
        line(&address);
        joined_postcodes(&address).for_each(|postcode| line(&postcode));
    }
    let items = details.items.iter().flat_map(|item| [Some(&item.name), item.sku.as_ref()]);
    items.chain([details.email.as_ref()]).flatten().for_each(|field| line(&folded(field)));
}

pub(super) fn field(text: &[u8], field: Field) -> &[u8] {
    let mut ends = memchr_iter(b'\n', text);
    let start = (field as usize).checked_sub(1).and_then(|before| ends.nth(before)).map_or(0, |end| end + 1);
    &text[start..ends.next().unwrap_or(text.len())]
}

/// The zero in +44 (0)20 is not dialled, and so is no part of the number.
pub(super) fn phone_digits(phone: &str) -> String {
    let dialled = if phone.starts_with("(0)") { phone.to_owned() } else { phone.replace("(0)", "") };
    dialled.chars().filter(char::is_ascii_digit).collect()
}

/// The same as [`fold`], which takes most of the time that a million orders need unless plain text skips it.
fn folded(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !text.contains("  ");
    if is_plain { text.trim().to_ascii_lowercase() } else { fold(text) }
}

/// Returns whatever looks like a postcode in two parts, such as sw1a 1aa, 1012 ab or 100-0001, as one word.
fn joined_postcodes(address: &str) -> impl Iterator<Item = String> {
    let parts = address.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
    let has_digit = |part: &str| part.bytes().any(|byte| byte.is_ascii_digit());
    let is_postcode = move |(first, second): &(&str, &str)| {
        first.len().max(second.len()) <= LONGEST_POSTCODE_PART
            && has_digit(first)
            && (has_digit(second) || first.len() == 4 && second.len() == 2)
    };
    parts.clone().zip(parts.skip(1)).filter(is_postcode).map(|(first, second)| [first, second].concat())
}
