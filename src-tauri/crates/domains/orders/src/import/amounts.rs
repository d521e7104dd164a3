//! Amounts as people write them: `1,299.00`, `1.299,00 €`, `(12.50)`, `7.10E+00`.

use rust_decimal::Decimal;

use super::convention::Convention;
use super::currencies::{self, Code};
use super::options::Setting;
use super::report::Choice;
use super::table::Cell;
use crate::order::fold;

/// This limit leaves room in a `Decimal` for cents and for sums.
const MOST_DIGITS: usize = 20;
/// A workbook's number with more places than this is a formula's unrounded result.
const MOST_PLACES: u32 = 4;
/// So many decimal places are floating-point noise, as in 19.989999999999998, which a program wrote for 19.99.
const FLOAT_NOISE_PLACES: u32 = 10;

/// The decimal mark.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub fn named(name: &str) -> Option<Self> {
        match fold(name).as_str() {
            "point" | "dot" | "." => Some(Self::Point),
            "comma" | "," => Some(Self::Comma),
            _ => None,
        }
    }
}

impl Convention for Mark {
    type Value = Decimal;
    const ALL: &[Self] = &[Self::Point, Self::Comma];
    const QUESTION: &str = "Decimal mark";
    const EXPECTED: &str = "an amount such as 1299.00";
    const MAY_MIX: bool = true;

    fn name(self) -> &'static str {
        if self == Self::Point { "with a decimal point" } else { "with a decimal comma" }
    }

    fn choice(self, example: &Decimal) -> Choice {
        let (value, name) = if self == Self::Point { ("point", "Point") } else { ("comma", "Comma") };
        let meaning = match example.scale() {
            0 => format!("{example}, a whole number"),
            _ => format!("between {} and {}", example.floor(), example.floor() + Decimal::ONE),
        };
        Choice::new(Setting::Decimal, value, format!("{name}: it is {meaning}"))
    }
}

pub(super) fn is_negative(cell: Cell) -> bool {
    let is_plain = cell.text.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    !is_plain && Written::parse(cell).is_some_and(|written| written.negative && !written.is_zero())
}

/// An amount, taken apart.
#[derive(Default)]
pub(super) struct Written {
    /// Digits and what separates them. Empty when the cell is no amount.
    figure: String,
    /// The power of ten, as in `7.10E+00`.
    exponent: Option<i8>,
    negative: bool,
    numeric: bool,
    /// A currency's sign or code, or nothing.
    pub sign: String,
}

impl Written {
    pub fn new(cell: Cell) -> Self {
        Self::parse(cell).unwrap_or_default()
    }

    fn parse(cell: Cell) -> Option<Self> {
        let text = fold(cell.text).replace(['−', '–'], "-").replace('’', "'");
        let text = text.trim_start_matches(['\'', '`']).trim_end_matches(",-").trim_end_matches(".-");
        let mut start = text.find(|c: char| c.is_ascii_digit())?;
        let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
        // `.50` has no whole part, but the point of `Rs.50` belongs to the sign.
        if text[..start].strip_suffix(['.', ',']).is_some_and(|before| !before.ends_with(char::is_alphabetic)) {
            start -= 1;
        }
        let around = format!("{}{}", &text[..start], &text[end..]);
        let negative = around.contains('-') || around.contains('(') && around.contains(')');
        let sign = around.replace(['-', '+', '(', ')', ' ', '.'], "");
        let is_money = sign.is_empty() || currencies::is_shared_sign(&sign) || currencies::known(&sign).is_some();
        let (figure, exponent) = match text[start..end].split_once('e') {
            Some((figure, exponent)) => (figure, Some(exponent.parse().ok()?)),
            None => (&text[start..end], None),
        };
        is_money.then(|| Self { figure: figure.to_owned(), exponent, negative, numeric: cell.numeric, sign })
    }

    pub fn is_zero(&self) -> bool {
        !self.figure.contains(|c: char| matches!(c, '1'..='9'))
    }

    /// A spreadsheet that writes `1.30E+03` may have had 1299.00.
    pub fn may_be_rounded(&self) -> bool {
        let places = self.figure.rsplit_once(['.', ',']).map_or(0, |(_, fraction)| fraction.len() as i64);
        self.exponent.is_some_and(|exponent| places - i64::from(exponent) < 2) && !self.is_zero()
    }

    /// Reads an amount in `currency`. Where that has three decimal places, 1.250 is not a thousand and more.
    pub fn read_in(&self, currency: Option<Code>, mark: Mark) -> Option<Decimal> {
        let has_fils = currency.is_some_and(|code| currencies::decimals(Some(code.as_str())) == 3)
            && !self.numeric
            && self.figure.matches(['.', ',']).eq(["."]);
        if has_fils && mark == Mark::Comma { None } else { self.read(mark) }
    }

    pub fn read(&self, mark: Mark) -> Option<Decimal> {
        let (decimal, thousands) = if self.numeric || mark == Mark::Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) = self.figure.split_once(decimal).unwrap_or((&self.figure, ""));
        let groups: Vec<_> = whole.split([thousands, ' ', '\'']).collect();
        let well_grouped = match groups[..] {
            // India groups by two above the thousands.
            [first, ref middle @ .., last] => {
                self.exponent.is_none()
                    && (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && [2, 3].iter().any(|size| middle.iter().all(|group| group.len() == *size))
                    && last.len() == 3
            }
            _ => true,
        };
        let digits = groups.concat() + fraction;
        if !well_grouped || digits.len() > MOST_DIGITS || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let units = digits.parse::<i128>().ok()? * if self.negative { -1 } else { 1 };
        let scale = u32::try_from(fraction.len() as i64 - i64::from(self.exponent.unwrap_or(0))).ok()?;
        let amount = Decimal::try_from_i128_with_scale(units, scale).ok()?;
        let amount = if self.exponent.is_some() { amount.normalize() } else { amount };
        Some(match amount.scale() {
            FLOAT_NOISE_PLACES.. => amount.round_dp(2),
            places if self.numeric && places > MOST_PLACES => amount.round_dp(2),
            _ => amount,
        })
    }
}
