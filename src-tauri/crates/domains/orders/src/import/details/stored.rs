//! Laying a file's details over the stored ones. Tickets name a line by its id, so an id stays with its product.

use rusqlite::{Connection, OptionalExtension};
use salver_core::Result;
use salver_core::db::json_column;

use super::product;
use crate::details::{Details, Item};
use crate::import::Contents;
use crate::import::exports::Items;
use crate::import::ledger::Returned;
use crate::order::fold;

/// The lines that the order once had.
pub(in crate::import) fn dropped(db: &Connection, order_key: &str) -> Result<Vec<Item>> {
    let mut statement = db.prepare_cached("SELECT items_json FROM dropped_items WHERE order_key = ?")?;
    Ok(statement.query_row([order_key], |row| json_column(row, "items_json")).optional()?.unwrap_or_default())
}

pub(in crate::import) fn save_dropped(db: &Connection, order_key: &str, items: &[Item]) -> Result<()> {
    db.prepare_cached("REPLACE INTO dropped_items VALUES (?, ?)")?
        .execute((order_key, serde_json::to_string(items)?))?;
    Ok(())
}

/// Whatever the file does not say keeps its stored value. Lines come from `dropped` and go to it.
pub(in crate::import) fn laid_over(
    said: Details,
    stored: Details,
    dropped: &mut Vec<Item>,
    file: &Contents,
) -> Details {
    let mut other = stored.other;
    other.extend(said.other);
    // A file that has only the town and the country does not replace the whole address.
    let says_more = |new: &String| {
        stored.address.as_ref().is_none_or(|old| new.split(", ").any(|part| old.split(", ").all(|it| it != part)))
    };
    let address = said.address.filter(|new| file.is_own_export || says_more(new));
    let is_summary = matches!(file.layout.export.items, Items::Lumped | Items::Counted) && !stored.items.is_empty();
    let keeps_items = said.items.is_empty() || is_summary;
    Details {
        email: said.email.or(stored.email),
        phone: said.phone.or(stored.phone),
        address: address.or(stored.address),
        items: if keeps_items { stored.items } else { with_ids(said.items, stored.items, dropped, file) },
        shipping: said.shipping.or(stored.shipping),
        tax: said.tax.or(stored.tax),
        discount: said.discount.or(stored.discount),
        tracking: said.tracking.or(stored.tracking),
        other,
        ..stored
    }
}

fn with_ids(mut items: Vec<Item>, stored: Vec<Item>, dropped: &mut Vec<Item>, file: &Contents) -> Vec<Item> {
    let mut known: Vec<_> = stored.into_iter().chain(dropped.drain(..)).map(|item| (Name::of(&item), item)).collect();
    let mut used: Vec<_> = known.iter().map(|(_, item)| item.line_id.clone()).collect();
    let mut unmatched: Vec<_> = items.iter_mut().map(|item| (Name::of(item), item)).collect();
    for likeness in [Likeness::Id, Likeness::Price, Likeness::Name, Likeness::Product] {
        unmatched.retain_mut(|(name, item)| {
            let is_same = |(other_name, other): &(Name, Item)| match likeness {
                Likeness::Id => name == other_name && item.line_id == other.line_id,
                Likeness::Price => name == other_name && item.unit_price == other.unit_price,
                Likeness::Name => name == other_name,
                Likeness::Product => match (&name.sku, &other_name.sku) {
                    (Some(sku), Some(other_sku)) => sku == other_sku,
                    _ => name.title == other_name.title,
                },
            };
            let Some(place) = known.iter().position(is_same) else { return true };
            take_over(item, known.remove(place).1, file);
            false
        });
    }
    let mut last = used.iter().filter_map(|id| id.parse::<u32>().ok()).max().map_or(0, u64::from);
    for (_, item) in unmatched {
        while item.line_id.is_empty() || used.contains(&item.line_id) {
            last += 1;
            item.line_id = last.to_string();
        }
        used.push(item.line_id.clone());
    }
    dropped.extend(known.into_iter().map(|(_, item)| item));
    items
}

/// What two lines must share to be the same line, surest first.
#[derive(Clone, Copy)]
enum Likeness {
    Id,
    Price,
    Name,
    Product,
}

#[derive(PartialEq)]
struct Name {
    title: String,
    sku: Option<String>,
}

impl Name {
    fn of(item: &Item) -> Self {
        Self { title: fold(&item.name), sku: item.sku.as_deref().map(fold) }
    }
}

fn take_over(item: &mut Item, earlier: Item, file: &Contents) {
    if file.columns.items.are_net() && item.quantity < earlier.quantity {
        (item.quantity, item.refunded_in_shop) = (earlier.quantity, earlier.quantity - item.quantity);
        item.paid = earlier.paid;
    }
    if item.unit_price.is_none() && item.quantity == earlier.quantity {
        (item.discount, item.paid) = (item.discount.or(earlier.discount), item.paid.or(earlier.paid));
        item.is_tax_unknown |= earlier.is_tax_unknown;
    }
    if !file.options.replaces_refunds {
        item.refunded_in_shop = item.refunded_in_shop.max(earlier.refunded_in_shop).min(item.quantity);
    }
    item.line_id = earlier.line_id;
    item.sku = item.sku.take().or(earlier.sku);
    item.unit_price = item.unit_price.or(earlier.unit_price);
}

/// Marks the units that rows of returns have given back.
pub(in crate::import) fn mark_returned(items: &mut [Item], returns: &[Returned]) {
    if returns.is_empty() {
        return;
    }
    let mut left = returns.to_vec();
    for item in items {
        let (product, mut count) = (product(item), 0);
        for returned in left.iter_mut().filter(|returned| returned.product == product) {
            let taken = returned.quantity.min(item.quantity - count);
            (returned.quantity, count) = (returned.quantity - taken, count + taken);
        }
        item.refunded_in_shop = item.refunded_in_shop.max(count);
    }
}
