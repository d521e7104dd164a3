//! An order's items, whether each has a row, or numbered columns such as `SKU #2`.

use std::collections::{BTreeMap, HashMap, HashSet};

use rust_decimal::Decimal;

use super::subtotal::SubtotalColumns;
use super::{Headers, money, text};
use crate::details::{Details, Item};
use crate::import::columns::{Layout, PRICES, UNIT_PRICES};
use crate::import::exports::Items;
use crate::import::fields::Field;
use crate::import::ledger::Returned;
use crate::import::lines::Line;
use crate::import::repeats::{Listed, Repeats};
use crate::import::source::Source;
use crate::import::table::Row;
use crate::import::{Contents, currencies, packed, sums};
use crate::order::fold;
use crate::shares::{share_out, sum};

// Headers, as `whole_key` spells them and without their digits, best first.
const NAME: &str = "lineitemname itemname productname productnamemain productitemname itemtitle producttitle \
                    itemdescription product item artikel artikelname produit producto 宝贝标题 商品标题 商品名称 商品";
const SKU: &str = "lineitemsku sku itemsku productsku productitemsku stockcode productcode itemcode itemid \
                   artikelnummer 商家编码 商品编码";
const QUANTITY: &str = "lineitemquantity quantity qty quantitypurchased quantityordered itemquantity \
                        productitemquantity menge anzahl quantité cantidad 宝贝总数量 购买数量 数量";
/// WooCommerce's "Quantity (- Refund)".
const QUANTITY_LEFT: &str = "quantityrefund";
const QUANTITY_REFUNDED: &str = "refundedquantity quantityrefunded refundedqty qtyrefunded returnedquantity \
                                 quantityreturned itemrefundedqty 退货数量";
const OTHER_PRICES: &str = "itemprice 商品价格";
const TOTAL: &str = "linetotal lineamount itemtotal orderlinewotax productitemtotal";
const DISCOUNT: &str = "lineitemdiscount itempromotiondiscount linediscount itemdiscount";
const TAX: &str = "itemtax orderlinetax linetax";

/// How a return names an item: by its SKU, or by its name if it has none.
pub(in crate::import) fn product(item: &Item) -> String {
    fold(item.sku.as_deref().unwrap_or(&item.name))
}

/// The columns of one item.
struct Slot {
    name: Option<usize>,
    sku: Option<usize>,
    quantity: Option<usize>,
    left: Option<usize>,
    refunded: Option<usize>,
    price: Option<usize>,
    total: Option<usize>,
    discount: Option<usize>,
    tax: Option<usize>,
    /// A cell that has the whole item. It says more than the columns above, which may repeat it.
    whole: Option<usize>,
}

pub(in crate::import) struct ItemColumns {
    slots: Vec<Slot>,
    subtotal: Option<SubtotalColumns>,
}

impl ItemColumns {
    pub(super) fn find(headers: &mut Headers, layout: &Layout) -> Self {
        let mut by_number = BTreeMap::<u32, HashMap<String, usize>>::new();
        // Shopify's "Name" is the order's number, and any file's may be the customer.
        let is_free =
            |column: &usize| [Field::OrderNo, Field::Customer].iter().all(|it| layout.column(*it) != Some(*column));
        for column in (0..headers.keys.len()).filter(is_free) {
            let (digits, words): (String, String) = headers.keys[column].chars().partition(char::is_ascii_digit);
            by_number.entry(digits.parse().unwrap_or(0)).or_default().entry(words).or_insert(column);
        }
        let slot = |columns: HashMap<String, usize>| {
            let find = |lists: &[&str]| {
                lists.iter().flat_map(|it| it.split_whitespace()).find_map(|key| columns.get(key).copied())
            };
            let (quantity, left) = (find(&[QUANTITY]), find(&[QUANTITY_LEFT]));
            let is_counted = quantity.or(left).is_some();
            let name = find(&[layout.export.item_name, NAME, if is_counted { "description" } else { "" }]);
            let (sku, mut price, mut total) =
                (find(&[SKU]), find(&[UNIT_PRICES, PRICES, OTHER_PRICES]), find(&[TOTAL]));
            let is_packed =
                |column: &usize| layout.example(*column).is_some_and(|it| it.starts_with(packed::ITEM_START));
            let whole = find(&["lineitem"]).filter(is_packed);
            if name.is_none() && whole.is_none() && (sku.is_none() || !is_counted) {
                return None;
            }
            // A price that is the row's amount as it stands, such as Amazon's, is that of the whole line.
            if price.is_some() && price == layout.column(Field::Amount) && !layout.has(Field::Quantity) {
                total = price.take();
            }
            let (refunded, discount, tax) = (find(&[QUANTITY_REFUNDED]), find(&[DISCOUNT]), find(&[TAX]));
            for column in [name, sku, quantity, left, refunded, price, total, discount, tax].into_iter().flatten() {
                headers.is_read[column] = true;
            }
            Some(Slot { name, sku, quantity, left, refunded, price, total, discount, tax, whole })
        };
        let has_items = matches!(layout.source, Source::Shop | Source::PayPal);
        let slots = if has_items { by_number.into_values().filter_map(slot).collect() } else { Vec::new() };
        let mut columns = Self { slots, subtotal: SubtotalColumns::find(headers) };
        if columns.are_packed() {
            columns.slots.retain(|slot| slot.whole.is_some());
        }
        columns
    }

    /// Whether each row has all of its order's items, even if there is a row for each of them.
    fn are_packed(&self) -> bool {
        self.slots.iter().any(|slot| slot.whole.is_some())
    }

    /// Whether the quantities are only what is left after refunds.
    pub fn are_net(&self) -> bool {
        self.slots.iter().any(|slot| slot.quantity.is_none() && slot.left.is_some())
    }

    /// What a row with a negative quantity gives back.
    pub fn returned(&self, row: &Row) -> Option<Returned> {
        let slot = self.slots.first()?;
        let quantity = u32::try_from(-count(row, slot.quantity)?).ok().filter(|quantity| *quantity > 0)?;
        let product = [slot.sku, slot.name].into_iter().find_map(|column| text(row, column?))?;
        Some(Returned { product: fold(product), quantity })
    }

    /// Adds the items of an order to its `details`. Rows of one product at one price become one item.
    pub(super) fn read(&self, lines: &[Line], listed: &Listed, details: &mut Details, file: &Contents) {
        if self.slots.is_empty() {
            return;
        }
        let (layout, repeats) = (&file.layout, file.options.repeats);
        let (mut seen, mut places, mut vouchers) = (HashSet::new(), HashMap::new(), Vec::new());
        let mut is_taxed = Vec::new();
        let rows = if self.are_packed() { 1 } else { lines.len() };
        for line in lines.iter().take(rows).filter(|line| !sums::is_cancelled_item(line, layout)) {
            if !line.is_sale() {
                vouchers.extend(line.amount.map(|amount| amount.abs()));
            } else if repeats == Some(Repeats::Sum) || seen.insert(Vec::from_iter(layout.row(line.index).texts())) {
                for item in self.slots.iter().flat_map(|slot| slot.items(line, file)) {
                    let identity = (fold(&item.name), product(&item), item.unit_price);
                    let place = *places.entry(identity).or_insert(details.items.len());
                    match details.items.get_mut(place) {
                        Some(_) if matches!(repeats, Some(Repeats::First | Repeats::Last)) => {}
                        Some(first) => add(first, &item),
                        None => {
                            details.items.push(item);
                            is_taxed.extend(self.subtotal.as_ref().map(|it| it.is_taxed(&layout.row(line.index))));
                        }
                    }
                }
            }
        }
        let discounts: Vec<_> = details.items.iter().filter_map(|item| item.discount).chain(vouchers).collect();
        if sum(&discounts) > details.discount.unwrap_or_default() {
            details.discount = Some(sum(&discounts));
        }
        let Some(amount) = listed.amount else { return };
        let decimals = currencies::decimals(listed.currency.as_deref());
        reconcile(details, amount, decimals);
        if let Some(subtotal) = self.subtotal.as_ref().and_then(|columns| columns.read(lines, file)) {
            subtotal.apply(details, &is_taxed, amount, decimals);
        }
        if self.are_net() && details.items.iter().all(|item| item.paid.is_none()) {
            reconcile(details, amount.saturating_sub(listed.refunded.unwrap_or_default()), decimals);
        }
    }
}

impl Slot {
    fn items(&self, line: &Line, file: &Contents) -> Vec<Item> {
        if self.whole.is_some() {
            let currency = line.currency.as_ref().map(|code| code.as_str());
            return Vec::from_iter(packed::item(file.layout.row(line.index).text(self.whole), currency));
        }
        let Some(mut item) = self.item(line, file) else { return Vec::new() };
        match file.layout.export.items {
            Items::Counted => counted(&item.name),
            Items::Lumped if item.name.contains([',', '，']) || item.name == "Shopping Cart" || item.quantity == 0 => {
                item.quantity = 1;
                vec![item]
            }
            _ => vec![item],
        }
    }

    fn item(&self, line: &Line, file: &Contents) -> Option<Item> {
        let row = &file.layout.row(line.index);
        let sku = self.sku.and_then(|column| text(row, column));
        let mut name = file.layout.export.unescaped(self.name.and_then(|column| text(row, column)).or(sku)?.to_owned());
        let money = |column: Option<usize>| money(line, column?, file);
        let left = count(row, self.left);
        let written = count(row, self.quantity).or(left).unwrap_or(Decimal::ONE);
        let is_summed = file.options.repeats == Some(Repeats::Sum) && self.total.is_none();
        let is_amount_the_price = file.layout.has(Field::Quantity);
        let total = if is_summed && !is_amount_the_price { line.amount } else { money(self.total) };
        let currency = line.currency.as_ref().map(|code| code.as_str());
        let mut unit_price = money(self.price).or_else(|| packed::unit_price(total?, written, currency));
        let whole = |count: Decimal| if count.is_integer() { u32::try_from(count).ok() } else { None };
        let quantity = whole(written).unwrap_or_else(|| {
            // Goods that are sold by weight or length can be refunded as one line.
            name = format!("{name} (× {written})");
            unit_price = unit_price.map(|price| price.saturating_mul(written));
            1
        });
        let refunded = count(row, self.refunded).map(|count| count.abs()).or(left.map(|left| written - left));
        let is_returned = file.layout.export.has_item_statuses
            && line.refunded.is_some_and(|refunded| !refunded.is_zero() && Some(refunded) >= line.amount);
        let refunded = if is_returned { Some(Decimal::from(quantity)) } else { refunded };
        let discount = money(self.discount).map(|sum| sum.abs()).filter(|sum| !sum.is_zero());
        // Amazon leaves a tax of nothing blank.
        let is_untaxed = self.tax.is_some() && row.text(self.tax).is_empty();
        let tax = if is_untaxed { Some(Decimal::ZERO) } else { money(self.tax) };
        let with_tax = total.zip(tax).map(|(total, tax)| sum(&[total, tax, -discount.unwrap_or_default()]));
        Some(Item {
            line_id: String::new(),
            name,
            sku: sku.map(str::to_owned),
            quantity,
            unit_price,
            discount,
            paid: if is_summed && !is_amount_the_price { total } else { with_tax },
            is_tax_unknown: false,
            refunded_in_shop: refunded.and_then(whole).unwrap_or(0).min(quantity),
        })
    }
}

fn count(row: &Row, column: Option<usize>) -> Option<Decimal> {
    sums::quantity(row.cell(column?)?)
}

/// Reads `2× Scarf, red, 1× Hat`.
fn counted(text: &str) -> Vec<Item> {
    let mut items = Vec::<Item>::new();
    for part in text.split(", ") {
        let start = part.split_once('×').and_then(|(count, name)| Some((count.trim().parse().ok()?, name.trim())));
        match (start, items.last_mut()) {
            (None, Some(last)) => last.name = format!("{}, {part}", last.name),
            _ => {
                let (quantity, name) = start.unwrap_or((1, part));
                items.push(Item { name: name.to_owned(), quantity, ..Item::default() });
            }
        }
    }
    items
}

fn add(item: &mut Item, more: &Item) {
    item.quantity = item.quantity.saturating_add(more.quantity);
    item.refunded_in_shop = item.refunded_in_shop.saturating_add(more.refunded_in_shop);
    item.discount = item.discount.into_iter().chain(more.discount).reduce(Decimal::saturating_add);
    item.paid = item.paid.zip(more.paid).map(|(one, other)| one.saturating_add(other));
}

/// Lets the order's amount say what its columns do not: whether the prices include the tax, or the discount.
fn reconcile(details: &mut Details, amount: Decimal, decimals: u32) {
    let goods = amount.saturating_sub(details.shipping.unwrap_or_default());
    let paid: Option<Vec<_>> = details.items.iter().map(|item| item.paid).collect();
    if paid.is_some_and(|paid| sum(&paid) <= goods) {
        return;
    }
    details.items.iter_mut().for_each(|item| item.paid = None);
    let price = |item: &Item| Some(item.unit_price?.saturating_mul(item.quantity.into()));
    let Some(prices) = details.items.iter().map(price).collect::<Option<Vec<_>>>() else { return };
    // Each unit's price may have been rounded.
    let slack = Decimal::new(details.items.iter().map(|item| i64::from(item.quantity)).sum(), decimals);
    let unexplained = sum(&[goods, -sum(&prices), -details.tax.unwrap_or_default()]);
    if details.discount.is_some_and(|discount| discount > slack) && unexplained.abs() <= slack {
        for (item, share) in details.items.iter_mut().zip(share_out(goods, &prices, decimals)) {
            item.paid = Some(share);
        }
    }
}
