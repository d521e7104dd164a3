//! Finding the header, and the column that holds each field.

use std::cmp::Reverse;

use super::convention::Convention;
use super::exports::Export;
use super::fields::{FIELDS, Field, Known, MEANINGS, key};
use super::options::{Options, Setting};
use super::report::{Choice, Picker, Problem, Report, quote};
use super::source::{STRIPE_PAYMENTS, Source, find_column, is_stripe_id};
use super::table::{Cell, Row, Table};
use super::{amounts, dates, packed, roles, statuses};
use crate::order::fold;

/// How many rows of titles may stand above the header.
pub(super) const HEADER_WITHIN: usize = 50;
pub(super) const NONE: &str = "none";
/// Headers of an amount, as [`key`] spells them, that say it is one item's.
pub(super) const UNIT_PRICES: &str = "unitprice priceeach priceperunit lineitemprice itemcost 单价 單價 einzelpreis stückpreis prixunitaire preciounitario";
/// The headers of list prices. Amazon and Shopify give the discount on such a price in a column of its own.
const LIST_PRICES: &str = "itemprice lineitemprice";
/// The headers of amounts that leave out what is still owed.
const PAID: &str = "amountpaid paidamount totalpaid paid amountreceived 实付 实付款 实付金额 支付金额 买家实际支付金额";
/// The headers of prices that may be for one item or for the whole row.
pub(super) const PRICES: &str = "price 价格 preis prix precio";

/// The index of the row that looks most like the header, and how many of its cells are known headers.
pub(super) fn header(table: &Table, options: &Options) -> Option<(usize, usize)> {
    let named: Vec<_> = options.columns.values().map(|header| fold(header)).collect();
    let is_known = |text: &&str| MEANINGS.contains_key(key(text).as_str()) || named.contains(&fold(text));
    let rows = table.rows_from(0).take(HEADER_WITHIN).enumerate();
    let scored = rows.map(|(at, row)| (at, row.filled().filter(is_known).count(), row.filled().count()));
    // One known word does not prove that a row is the header, since a title or a totals row may have one too.
    let best = scored.min_by_key(|&(_, known, filled)| Reverse(if known > 1 { (known, 0) } else { (0, filled) }));
    best.map(|(at, known, _)| (at, known))
}

pub(super) struct Layout {
    table: Table,
    /// The header's index in the table.
    header_at: usize,
    /// The headers, as [`key`] spells them.
    keys: Vec<String>,
    pub source: Source,
    pub export: &'static Export,
    /// Whether the file is a payment provider's list of sales, which a shop's file may have under other numbers.
    pub is_providers: bool,
    /// The column of the ids in one of Stripe's lists, whichever column has the order numbers.
    pub stripe_id: Option<usize>,
    /// The column of each field, by the field's number.
    columns: [Option<usize>; FIELDS.len()],
}

impl Layout {
    /// Returns `None` if there are problems that must be resolved first. If the file is a known export, what that
    /// settles is added to `options`.
    pub fn find(table: Table, options: &mut Options, report: &mut Report) -> Option<Self> {
        let (header_at, known) = header(&table, options)?;
        let keys: Vec<_> = table.row(header_at).texts().map(key).collect();
        let source = Source::of(&keys, table.rows_from(header_at + 1));
        let stripe_id = find_column(&keys, Source::Stripe.headers(Field::OrderNo));
        let first_id = table.rows_from(header_at + 1).map(|row| row.text(stripe_id)).find(|id| !id.is_empty());
        let is_stripes = first_id.is_some_and(|id| is_stripe_id(id, &STRIPE_PAYMENTS));
        let (export, is_providers) = (Export::of(&keys, source, is_stripes), is_stripes || source == Source::PayPal);
        export.add_defaults(options);
        report.recognised = Some(export.name.to_owned()).filter(|name| !name.is_empty());
        let columns = [None; FIELDS.len()];
        let mut layout = Self { table, header_at, keys, source, export, is_providers, stripe_id, columns };
        if layout.width() < 2 || known < 2 && layout.header().filled().any(dates::is_date) {
            let message = "No header was found. The orders need a row above them that names each column, such as \
                           Order No, Customer, Status, Amount, Date, separated by commas, semicolons or tabs.";
            report.problem(Problem::at(layout.header().number, message));
            return None;
        }
        for known in &FIELDS {
            match layout.column_for(known, options) {
                Ok(column) => layout.columns[known.field as usize] = column,
                Err(problem) => report.problem(*problem),
            }
            let column = layout.column(known.field);
            if known.field.is_asked_for() || known.field == Field::Refunded || column.is_some() {
                let choices = layout.choices(known, &layout.used());
                let chosen = column.and_then(|column| layout.used().iter().position(|used| *used == column));
                report.columns.push(Picker { label: format!("{} column", known.label), choices, chosen });
            }
        }
        report.problems.is_empty().then_some(layout)
    }

    pub fn header(&self) -> Row<'_> {
        self.table.row(self.header_at)
    }

    pub fn width(&self) -> usize {
        self.keys.len()
    }

    /// The rows under the header.
    pub fn body(&self) -> impl Iterator<Item = Row<'_>> {
        self.table.rows_from(self.header_at + 1)
    }

    /// The row with this index in the body.
    pub fn row(&self, index: usize) -> Row<'_> {
        self.table.row(self.header_at + 1 + index)
    }

    pub fn has(&self, field: Field) -> bool {
        self.column(field).is_some()
    }

    pub fn column(&self, field: Field) -> Option<usize> {
        self.columns[field as usize]
    }

    /// The header of the field's column, which is empty if it has none.
    pub fn heading(&self, field: Field) -> &str {
        self.header().text(self.column(field))
    }

    pub fn is_taken(&self, column: usize) -> bool {
        self.columns.contains(&Some(column))
    }

    /// The column of the first of these headers that the file has, whether or not a field is read from it.
    pub fn headed(&self, keys: &str) -> Option<usize> {
        find_column(&self.keys, keys)
    }

    pub fn cell<'r>(&self, row: &Row<'r>, field: Field) -> Option<Cell<'r>> {
        row.cell(self.column(field)?).filter(|cell| !cell.text.is_empty())
    }

    /// Returns the row's text for `field`, which is empty if there is no such cell.
    pub fn text<'r>(&self, row: &Row<'r>, field: Field) -> &'r str {
        self.cell(row, field).map_or("", |cell| cell.text)
    }

    /// The row's cells that no part of an order is read from.
    pub fn unread<'r>(&self, row: &Row<'r>) -> Vec<&'r str> {
        let is_read = |column: usize| {
            let is_part = |field: &Field| {
                !matches!(field, Field::Quantity | Field::Discount | Field::Kind | Field::PaymentId | Field::RefundOf)
            };
            FIELDS.iter().any(|known| self.column(known.field) == Some(column) && is_part(&known.field))
        };
        row.texts().enumerate().filter(|(column, _)| !is_read(*column)).map(|(_, cell)| cell).collect()
    }

    fn column_for(&self, known: &Known, options: &Options) -> Result<Option<usize>, Box<Problem>> {
        let (field, what) = (known.field, known.label.to_lowercase());
        let ask = |message: String, columns: &[usize]| {
            let problem = Problem::at(self.header().number, message);
            Err(problem.ask(format!("{} column", known.label), self.choices(known, columns)).into())
        };
        let of_export = self.export.headers(field);
        let is_filled = |column: &usize| self.example(*column).is_some();
        let filled =
            of_export.unwrap_or_default().split_whitespace().filter_map(|key| self.headed(key)).find(is_filled);
        let usual = filled.or_else(|| self.headed(of_export.unwrap_or(self.source.headers(field))));
        let candidates = match options.columns.get(&field) {
            Some(wanted) => match self.named(wanted) {
                found if !found.is_empty() => found,
                _ if fold(wanted) == NONE && !matches!(field, Field::OrderNo | Field::Amount) => return Ok(None),
                _ => return ask(format!("There is no column {} for the {what}.", quote(wanted)), &self.used()),
            },
            None if usual.is_some() || of_export == Some("") => return Ok(usual),
            None if !self.source.lists_orders() && field == Field::Refunded => return Ok(None),
            None if field == Field::Quantity && !self.is_amount_among(UNIT_PRICES) => {
                let is_several = |column: &usize| self.values(*column).any(|text| text.parse() != Ok(1.0));
                let columns: Vec<_> = self.likeliest(field, options).into_iter().filter(is_several).collect();
                if columns.is_empty() || !self.is_amount_among(PRICES) {
                    return Ok(None);
                }
                let price = quote(self.heading(Field::Amount));
                return ask(format!("{price} may be that of one item. If so, say what it is multiplied by."), &columns);
            }
            None if field == Field::Discount && !self.is_amount_among(LIST_PRICES) => return Ok(None),
            None if field == Field::Outstanding && self.is_amount_among(PAID) => return Ok(None),
            None => self.likeliest(field, options),
        };
        match candidates[..] {
            [column] => Ok(Some(column)),
            [] if field == Field::Refunded => match self.about_refunds()[..] {
                [] => Ok(None),
                ref columns @ [first, ..] => {
                    ask(format!("The column {} may hold what was refunded.", quote(self.title(first))), columns)
                }
            },
            [] if !field.is_asked_for() || field == Field::Status && options.statuses.contains_key("") => Ok(None),
            [] if field == Field::Customer && !self.export.name.is_empty() => Ok(None),
            [] if field == Field::OrderNo && self.source == Source::PayPal => Ok(None),
            [] if !self.source.lists_orders() && matches!(field, Field::Customer | Field::Status) => Ok(None),
            [] => ask(format!("No header says which column holds the {what}."), &self.used()),
            _ => {
                let names: Vec<_> = candidates.iter().map(|column| quote(self.title(*column))).collect();
                ask(format!("More than one column could hold the {what}: {}.", names.join(" and ")), &candidates)
            }
        }
    }

    /// An owner who says that no column holds what is owed thereby says that the amounts are what was paid.
    pub fn is_amount_what_was_paid(&self, options: &Options) -> bool {
        !self.has(Field::Outstanding)
            && (self.is_amount_among(PAID) || options.columns.contains_key(&Field::Outstanding))
    }

    fn is_amount_among(&self, keys: &str) -> bool {
        let header = key(self.heading(Field::Amount));
        keys.split(' ').any(|other| other == header)
    }

    /// Free columns that hold amounts under a header that speaks of refunds. To pass one over could refund an order twice.
    fn about_refunds(&self) -> Vec<usize> {
        let is_sum = |cell: Cell| {
            let written = amounts::Written::new(cell);
            !written.is_zero() && amounts::Mark::ALL.iter().any(|mark| written.read(*mark).is_some())
        };
        let holds_refunds = |column: &usize| {
            let key = key(self.title(*column));
            roles::mentions_refund(&key)
                && !["date", "quantity", "qty", "refundid", "refundable"].iter().any(|word| key.contains(word))
                && !self.is_taken(*column)
                && self.body().filter_map(|row| row.cell(*column)).any(is_sum)
        };
        (0..self.width()).filter(holds_refunds).collect()
    }

    fn named(&self, wanted: &str) -> Vec<usize> {
        let position = wanted.strip_prefix('#').and_then(|number| number.parse::<usize>().ok());
        let matches = |column: &usize| position.map_or(fold(self.title(*column)) == fold(wanted), |n| n == column + 1);
        (0..self.width()).filter(matches).collect()
    }

    fn likeliest(&self, field: Field, options: &Options) -> Vec<usize> {
        let keys = &self.keys;
        let customer = self.column(Field::Customer).map_or("", |column| &keys[column]);
        if field == Field::LastName && !["firstname", "vorname"].iter().any(|first| customer.ends_with(first)) {
            return Vec::new();
        }
        let claimed: Vec<_> = options.columns.values().flat_map(|wanted| self.named(wanted)).collect();
        // Shopify heads its order numbers "Name".
        let is_shopify = keys.iter().any(|key| key == "financialstatus") && keys[0] == "name";
        let rank = |column: usize| {
            let key: &str = if is_shopify && column == 0 { "ordername" } else { &keys[column] };
            let (_, rank) = MEANINGS.get(key)?.iter().find(|(meant, _)| *meant == field)?;
            let free = !claimed.contains(&column) && !self.is_taken(column);
            let for_shipping = fold(self.title(column)).contains("(shipping");
            // "Refunded (UTC)" says when, not how much.
            let is_moment = |text: &str| text.matches(['-', '/', ':']).count() > 1;
            let fits = if key == packed::REFUNDS {
                self.example(column).is_some_and(|text| text.starts_with(packed::REFUND_START))
            } else {
                field != Field::Refunded || !self.example(column).is_some_and(is_moment)
            };
            (free && fits).then(|| (self.example(column).is_none(), *rank, for_shipping))
        };
        let best = (0..keys.len()).filter_map(rank).min();
        (0..keys.len()).filter(|column| best.is_some() && rank(*column) == best).collect()
    }

    fn choices(&self, known: &Known, columns: &[usize]) -> Vec<Choice> {
        let choice =
            |value: &str, label: String| Choice::new(Setting::Column, format!("{}={value}", known.name), label);
        let of_column = |&column: &usize| {
            let title = self.title(column);
            let is_unique = !title.is_empty() && self.named(title) == [column];
            let name = if is_unique { title.to_owned() } else { format!("#{}", column + 1) };
            let example = self.example(column).map_or("empty".to_owned(), |text| format!("such as {}", quote(text)));
            choice(&name, format!("{}, {example}", if title.is_empty() { &name } else { title }))
        };
        let otherwise = match known.field {
            Field::OrderNo | Field::Amount => Vec::new(),
            Field::Status if self.has(Field::Status) => Vec::new(),
            Field::Status => {
                statuses::ALL.map(|s| Choice::new(Setting::Status, s.to_string(), format!("None: all are {s}"))).into()
            }
            Field::CreatedAt => vec![choice(NONE, "None: date new orders today".into())],
            _ => vec![choice(NONE, "None".into())],
        };
        columns.iter().map(of_column).chain(otherwise).collect()
    }

    /// The columns that have a header or a value.
    fn used(&self) -> Vec<usize> {
        (0..self.width()).filter(|at| !self.title(*at).is_empty() || self.example(*at).is_some()).collect()
    }

    pub fn title(&self, column: usize) -> &str {
        self.header().text(Some(column))
    }

    fn values(&self, column: usize) -> impl Iterator<Item = &str> {
        self.body().map(move |row| row.text(Some(column))).filter(|text| !text.is_empty())
    }

    pub fn example(&self, column: usize) -> Option<&str> {
        self.values(column).next()
    }
}
