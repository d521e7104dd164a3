//! What a file says of an order beside its money: the customer's contact details, its items, and the other columns.

mod address;
mod items;
mod private;
pub(super) mod stored;
mod subtotal;
mod taxes;

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use self::address::AddressColumns;
pub(super) use self::items::{ItemColumns, product};
use super::amounts::Written;
use super::columns::Layout;
use super::exports::Items;
use super::fields::Field;
use super::lines::Line;
use super::repeats::{Listed, Repeats};
use super::report::{Problem, Report, quote};
use super::sums::{CENT, says_cents};
use super::table::Row;
use super::{Contents, currencies};
use crate::details::Details;
use crate::export::TicketShare;
use crate::order::fold;
use crate::shares::sum;

// Headers, as `whole_key` spells them, best first.
const EMAIL: &str = "email customeremail buyeremail emailbilling billingemail emailaddress contactemail \
                     fromemailaddress absenderemailadresse emailadresse courriel correo 邮箱 电子邮箱 买家邮箱";
const PHONE: &str = "phone customerphone phonebilling billingphone buyerphonenumber contactphonenumber phonenumber \
                     shippingphone phoneshipping shipphonenumber telephone mobile tel telefon téléphone teléfono \
                     联系手机 联系电话 手机 电话";
const TRACKING: &str =
    "tracking trackingnumber trackingno trackingid trackingcode sendungsnummer 物流单号 运单号 快递单号";
const SHIPPING: &str = "shipping ordershippingamount ordershipping shippingtotal totalshipping shippingamount \
                        shippingcost shippingfee shippingandhandlingamount postage orderdelivery delivery versand versandkosten \
                        买家应付邮费 运费 邮费";
const TAX: &str = "tax taxes ordertotaltaxamount taxtotal totaltax taxamount ordersalestax salestax vat mwst 税额";
const DISCOUNT: &str =
    "cartdiscountamount discounttotal totaldiscount orderdiscount discountamount discount rabatt 优惠金额";
/// These give each row its own share, and the lists above repeat the order's sum or give it once.
const SHIPPING_OF_LINE: &str = "shippingprice";
const TAX_OF_LINE: &str = "itemtax shippingtax giftwraptax";
const SHIPPING_DISCOUNT_OF_LINE: &str =
    "shippromotiondiscount shipmentpromotiondiscount shippingdiscount deliverydiscount";
/// What exports write in a cell that has no value.
const BLANKS: [&str; 5] = ["", "-", "--", "null", "N/A"];
const LONGEST_OTHER: usize = 1000;

pub(super) struct DetailColumns {
    email: Vec<usize>,
    phone: Vec<usize>,
    tracking: Vec<usize>,
    address: AddressColumns,
    pub items: ItemColumns,
    shipping: Sum,
    shipping_discount: Sum,
    tax: Sum,
    discount: Sum,
    /// The columns that nothing else is read from.
    other: Vec<usize>,
    /// Salver's own columns for the items and the other columns.
    json: Option<(usize, usize)>,
    /// Salver's own column for the tickets that its `refunded` includes.
    tickets: Option<usize>,
}

/// The columns that a sum of the order comes from.
struct Sum {
    of_order: Option<usize>,
    of_lines: Vec<usize>,
}

/// A file's headers, which keeps count of the columns that have been given a meaning.
struct Headers {
    /// As [`whole_key`] spells them.
    keys: Vec<String>,
    is_read: Vec<bool>,
}

impl Headers {
    fn take_all(&mut self, wanted: &str) -> Vec<usize> {
        wanted.split_whitespace().filter_map(|wanted| self.take(wanted)).collect()
    }

    fn take(&mut self, wanted: &str) -> Option<usize> {
        let column = wanted.split_whitespace().find_map(|wanted| self.keys.iter().position(|key| key == wanted))?;
        self.is_read[column] = true;
        Some(column)
    }

    fn take_sum(&mut self, of_order: &str, of_lines: &str) -> Sum {
        Sum { of_order: self.take(of_order), of_lines: self.take_all(of_lines) }
    }
}

/// A header without its case, punctuation and currency. What it has in brackets stays, as in `City (Billing)`.
fn whole_key(header: &str) -> String {
    let is_unit = |word: &&str| currencies::is_code(word) || *word == "cents";
    fold(header).split(|c: char| !c.is_alphanumeric()).filter(|word| !is_unit(word)).collect()
}

impl DetailColumns {
    pub fn find(layout: &Layout, report: &mut Report) -> Self {
        let mut headers = Headers {
            keys: layout.header().texts().map(whole_key).collect(),
            is_read: (0..layout.width()).map(|column| layout.is_taken(column)).collect(),
        };
        // The customer gives these ids when asking about a payment.
        layout.column(Field::PaymentId).into_iter().for_each(|column| headers.is_read[column] = false);
        let is_own = layout.export.items == Items::Json;
        let mut columns = Self {
            json: if is_own { headers.take("items").zip(headers.take("other")) } else { None },
            tickets: if is_own { headers.take("tickets") } else { None },
            email: headers.take_all(EMAIL),
            phone: headers.take_all(PHONE),
            tracking: headers.take_all(TRACKING),
            address: AddressColumns::find(&mut headers),
            items: ItemColumns::find(&mut headers, layout),
            shipping: headers.take_sum(SHIPPING, SHIPPING_OF_LINE),
            shipping_discount: headers.take_sum("", SHIPPING_DISCOUNT_OF_LINE),
            tax: headers.take_sum(TAX, TAX_OF_LINE),
            discount: headers.take_sum(DISCOUNT, ""),
            other: Vec::new(),
        };
        // "Delivery" may hold a carrier, and "Discount" a percentage. Such a column is kept as it is written.
        for sum in [&mut columns.shipping, &mut columns.tax, &mut columns.discount] {
            let has_words = |column: &mut usize| {
                layout.example(*column).is_some_and(|it| it.contains('%') || !it.contains(|c: char| c.is_ascii_digit()))
            };
            sum.of_order.take_if(has_words).into_iter().for_each(|column| headers.is_read[column] = false);
        }
        if layout.source.lists_orders() && !layout.export.is_statement {
            let is_other = |column: &usize| !headers.is_read[*column] && !layout.title(*column).is_empty();
            for column in (0..layout.width()).filter(is_other).filter(|column| layout.example(*column).is_some()) {
                let has_card = || layout.body().any(|row| private::has_card_number(row.text(Some(column))));
                if private::is_private(&headers.keys[column]) || has_card() {
                    report.columns_left_out.push(layout.title(column).to_owned());
                } else {
                    columns.other.push(column);
                }
            }
        }
        columns
    }

    /// What shipping, tax and discounts add to the price of an order's items.
    pub fn charges(&self, lines: &[Line], file: &Contents) -> Decimal {
        let [shipping, tax, discount] = self.sums(lines, file).map(Option::unwrap_or_default);
        sum(&[shipping, tax, -discount])
    }

    /// The order's shipping, tax and discount.
    fn sums(&self, lines: &[Line], file: &Contents) -> [Option<Decimal>; 3] {
        let read = |columns: &Sum| {
            let values = |column: usize| lines.iter().filter_map(move |line| money(line, column, file));
            let of_order = columns.of_order.and_then(|column| values(column).map(|sum| sum.abs()).max());
            let shares: Vec<_> = columns.of_lines.iter().flat_map(|column| values(*column)).collect();
            of_order.or_else(|| (!shares.is_empty()).then(|| sum(&shares).abs()))
        };
        let waived = read(&self.shipping_discount).unwrap_or_default();
        [read(&self.shipping).map(|sum| sum - waived.min(sum)), read(&self.tax), read(&self.discount)]
    }

    pub fn tickets(&self, listed: &Listed, file: &Contents) -> Result<Vec<TicketShare>, Box<Problem>> {
        match (self.tickets, file.lines[listed.lines.clone()].first()) {
            (Some(column), Some(line)) => json(&file.layout.row(line.index), column, &file.layout),
            _ => Ok(Vec::new()),
        }
    }

    /// The items have no `line_id` yet, unless the file is Salver's own.
    pub fn read(&self, listed: &Listed, file: &Contents) -> Result<Details, Box<Problem>> {
        let mut lines = file.lines[listed.lines.clone()].to_vec();
        if file.options.repeats == Some(Repeats::Last) {
            lines.reverse();
        }
        // Shopify names the currency only on an order's first row.
        let currency = listed.currency.as_deref().and_then(currencies::Code::new);
        lines.iter_mut().for_each(|line| line.currency = currency);
        let rows: Vec<_> = lines.iter().map(|line| file.layout.row(line.index)).collect();
        let first = |columns: &[usize]| columns.iter().find_map(|column| first_text(&rows, *column)).map(str::to_owned);
        let all = |column: usize| {
            let mut texts = Vec::new();
            for text in rows.iter().filter_map(|row| text(row, column)).take(LONGEST_OTHER) {
                texts.extend((!texts.contains(&text)).then_some(text));
            }
            (!texts.is_empty()).then(|| salver_core::text::clip(&texts.join("; "), LONGEST_OTHER).to_string())
        };
        let mut other: BTreeMap<_, _> = self
            .other
            .iter()
            .filter_map(|column| Some((file.layout.title(*column).to_owned(), all(*column)?)))
            .collect();
        let (address, billing_address) = self.address.read(&rows);
        other.extend(billing_address.map(|address| ("Billing address".to_owned(), address)));
        let [shipping, tax, discount] = self.sums(&lines, file);
        let mut details = Details {
            email: first(&self.email),
            phone: first(&self.phone),
            tracking: self.tracking.iter().find_map(|column| all(*column)),
            address: address.map(|address| file.layout.export.unescaped(address)),
            shipping,
            tax,
            discount,
            other,
            ..Details::default()
        };
        match (self.json, rows.first()) {
            (Some((items, other)), Some(row)) => {
                details.items = json(row, items, &file.layout)?;
                details.other.append(&mut json(row, other, &file.layout)?);
            }
            _ => self.items.read(&lines, listed, &mut details, file),
        }
        Ok(details)
    }
}

fn json<T: serde::de::DeserializeOwned + Default>(
    row: &Row,
    column: usize,
    layout: &Layout,
) -> Result<T, Box<Problem>> {
    text(row, column).map_or_else(|| Ok(T::default()), serde_json::from_str).map_err(|cause| {
        let title = quote(layout.title(column));
        Problem::at(row.number, format!("The cell under {title} is not as Salver wrote it ({cause}).")).into()
    })
}

/// Shops put an apostrophe before a phone number or a postcode to keep it text.
fn text<'t>(row: &Row<'t>, column: usize) -> Option<&'t str> {
    let text = row.text(Some(column));
    let unguarded = text.strip_prefix('\'').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    Some(unguarded.unwrap_or(text)).filter(|text| !BLANKS.contains(text))
}

fn first_text<'t>(rows: &[Row<'t>], column: usize) -> Option<&'t str> {
    rows.iter().find_map(|row| text(row, column))
}

/// A sum that cannot be read with certainty is left out, since no order's amount depends on it.
fn money(line: &Line, column: usize, file: &Contents) -> Option<Decimal> {
    let layout = &file.layout;
    let written = Written::new(layout.row(line.index).cell(column).filter(|cell| !cell.text.is_empty())?);
    let currency = line.currency;
    let amount = file.mark.sure_value(|mark| written.read_in(currency, mark))?;
    let is_in_cents = |header: &str| says_cents(&header.to_lowercase());
    let is_in_cents =
        amount.scale() == 0 && (is_in_cents(layout.title(column)) || is_in_cents(layout.heading(Field::Amount)));
    let amount = if is_in_cents { amount * CENT } else { amount };
    Some(currencies::with_usual_scale(amount, currency.as_ref().map(|code| code.as_str())))
}
