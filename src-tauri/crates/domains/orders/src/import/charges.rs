//! Amazon's reports give no total. What the buyer paid for a row is its `item-price` and the columns beside it.

use rust_decimal::Decimal;

use super::amounts::Written;
use super::columns::Layout;
use super::fields::{Field, key};
use super::lines::Line;
use super::options::{Options, Setting};
use super::report::{Choice, Picker, Problem, Report, quote};
use super::source::Source;
use crate::order::fold;

const LABEL: &str = "Shipping and tax";
/// Prices in these currencies never include tax. In other currencies they may, even when the tax is also listed.
const TAX_ON_TOP: [&str; 2] = ["USD", "CAD"];

/// In the date range report, these are the buyer's money beside `product sales`. Each has its own sign. A
/// goodwill refund is under `other`.
const BESIDE_PRODUCT_SALES: &str = "productsalestax salestaxcollected shippingcredits shippingcreditstax postagecredits \
                                    giftwrapcredits giftwrapcreditstax regulatoryfee taxonregulatoryfee \
                                    promotionalrebates promotionalrebatestax other";

/// The owner's answer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Charges {
    TaxAdded,
    TaxIncluded,
    LeftOut,
}

const CHOICES: [(Charges, &str, &str); 3] = [
    (Charges::TaxAdded, "tax-added", "Add shipping and tax"),
    (Charges::TaxIncluded, "tax-included", "Add shipping. Prices include tax, except in USD and CAD"),
    (Charges::LeftOut, "none", "Take the items' price alone"),
];

impl Charges {
    pub fn named(name: &str) -> Option<Self> {
        CHOICES.into_iter().find(|(_, value, _)| value.eq_ignore_ascii_case(name)).map(|(charges, ..)| charges)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Price,
    Tax,
    Discount,
}

/// A column that counts towards the amount.
pub(super) struct Charge {
    pub column: usize,
    kind: Kind,
}

impl Charge {
    pub fn discount(column: usize) -> Self {
        Self { column, kind: Kind::Discount }
    }

    /// What `sum`, from this column, adds to the line's amount.
    pub fn share(&self, sum: Decimal, line: &Line, options: &Options) -> Decimal {
        match self.kind {
            Kind::Discount => -sum.abs(),
            Kind::Tax if options.charges == Some(Charges::TaxIncluded) && !has_tax_on_top(line) => Decimal::ZERO,
            Kind::Price | Kind::Tax => sum,
        }
    }

    fn is_on(&self, line: &Line, layout: &Layout) -> bool {
        let cell = layout.row(line.index).cell(self.column);
        cell.is_some_and(|cell| !cell.text.is_empty() && !Written::new(cell).is_zero())
    }
}

/// Finds the columns that count towards the amount. The currencies of `lines` must already be set.
pub(super) fn find(lines: &[Line], layout: &Layout, options: &Options, report: &mut Report) -> Vec<Charge> {
    let header = |field| layout.heading(field);
    if layout.source == Source::Amazon && key(header(Field::Amount)) == "productsales" {
        let columns = BESIDE_PRODUCT_SALES.split_whitespace().filter_map(|key| layout.headed(key));
        return columns.map(|column| Charge { column, kind: Kind::Price }).collect();
    }
    // Other shops may repeat an order's shipping on each of its rows.
    let is_amazons = fold(header(Field::Amount)) == "item-price"
        || key(header(Field::Amount)) == "itemprice" && key(header(Field::OrderNo)) == "amazonorderid";
    let charge = |column: usize| {
        let kind = match key(layout.title(column)).as_str() {
            "shippingprice" | "giftwrapprice" => Kind::Price,
            "itemtax" | "shippingtax" | "giftwraptax" => Kind::Tax,
            "shippromotiondiscount" | "shipmentpromotiondiscount" => Kind::Discount,
            _ => return None,
        };
        Some(Charge { column, kind }).filter(|charge| is_amazons && lines.iter().any(|line| charge.is_on(line, layout)))
    };
    let charges: Vec<_> = (0..layout.width()).filter_map(charge).collect();
    if charges.is_empty() {
        return charges;
    }
    let choices = || CHOICES.map(|(_, value, label)| Choice::new(Setting::Charges, value, label));
    let is_taxed = |line: &Line| charges.iter().any(|charge| charge.kind == Kind::Tax && charge.is_on(line, layout));
    if let Some(line) = lines.iter().find(|line| options.charges.is_none() && !has_tax_on_top(line) && is_taxed(line)) {
        let message = "The price may include the tax that is listed beside it, as in Amazon's European order reports.";
        report.problem(Problem::at(layout.row(line.index).number, message).ask(LABEL, choices()));
    }
    let answer = options.charges.unwrap_or(Charges::TaxAdded);
    let chosen = CHOICES.iter().position(|(charges, ..)| *charges == answer);
    report.columns.push(Picker { label: LABEL.into(), choices: choices().into(), chosen });
    if answer == Charges::LeftOut {
        return Vec::new();
    }
    let counts =
        |charge: &&Charge| charge.kind != Kind::Tax || answer == Charges::TaxAdded || lines.iter().any(has_tax_on_top);
    let titles = charges.iter().filter(counts).map(|charge| quote(layout.title(charge.column)));
    report.note("Counted towards the amounts", &titles.collect());
    charges
}

fn has_tax_on_top(line: &Line) -> bool {
    line.currency.is_some_and(|code| TAX_ON_TOP.contains(&code.as_str()))
}
