//! The folded text by which an order is found.

use crate::details::Details;
use crate::order::fold;

/// The longest part that a postcode has, as in 01310-100.
const LONGEST_POSTCODE_PART: usize = 5;

/// Gives the words of the address and the items.
pub(super) fn for_each_word(details: &Details, mut take: impl FnMut(&str)) {
    if let Some(address) = details.address.as_deref().map(fold) {
        address.split(' ').for_each(&mut take);
        joined_postcodes(&address).for_each(|postcode| take(&postcode));
    }
    let items = details.items.iter().flat_map(|item| [Some(&item.name), item.sku.as_ref()]);
    items.flatten().for_each(|field| fold(field).split(' ').for_each(&mut take));
}

/// Splits at the last `@`, which both halves keep.
pub(super) fn halves_of_email(email: &str) -> Option<(&str, &str)> {
    email.rfind('@').map(|at| (&email[..=at], &email[at..]))
}

/// The zero in +44 (0)20 is not dialled, and so is no part of the number.
pub(super) fn phone_digits(phone: &str) -> String {
    let dialled = if phone.starts_with("(0)") { phone.to_owned() } else { phone.replace("(0)", "") };
    dialled.chars().filter(char::is_ascii_digit).collect()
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
