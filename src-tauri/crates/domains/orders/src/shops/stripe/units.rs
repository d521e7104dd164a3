//! Stripe counts money in whole minor units, by rules of its own that differ from ISO 4217 for a few currencies.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde_json::Value;

use crate::import::currencies::decimals;

const WITHOUT_DECIMALS: &str = "BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF";
/// The last of their three digits must be zero.
const WITH_THREE_DECIMALS: &str = "BHD JOD KWD OMR TND";
/// These have no decimals any more, and Stripe still writes them with two zeros.
const WITH_TWO_ZEROS: &str = "ISK UGX";

#[derive(Clone, Copy)]
pub(super) struct Units {
    /// The decimal places that Stripe's integers stand for.
    exponent: u32,
    /// The decimal places that a refund can have.
    pub finest: u32,
    /// The decimal places that the currency is written with.
    shown: u32,
}

impl Units {
    /// `currency` is in upper case.
    pub fn of(currency: Option<&str>) -> Self {
        let is_in = |codes: &str| codes.split(' ').any(|code| Some(code) == currency);
        let kinds = [(WITHOUT_DECIMALS, (0, 0)), (WITH_THREE_DECIMALS, (3, 2)), (WITH_TWO_ZEROS, (2, 0))];
        let (exponent, finest) = kinds.into_iter().find(|(codes, _)| is_in(codes)).map_or((2, 2), |(_, it)| it);
        Self { exponent, finest, shown: decimals(currency) }
    }

    pub fn amount(self, minor: i64) -> Decimal {
        let mut amount = Decimal::new(minor, self.exponent).normalize();
        amount.rescale(self.shown.max(amount.scale()));
        amount
    }

    pub fn amount_in(self, minor: &Value) -> Option<Decimal> {
        minor.as_i64().map(|minor| self.amount(minor))
    }

    /// Returns `None` if the amount is not a whole number of minor units.
    pub fn minor(self, amount: Decimal) -> Option<i64> {
        let minor = amount.checked_mul(10_i64.pow(self.exponent).into())?;
        if minor.is_integer() { minor.to_i64() } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minor_units_follow_stripes_rules() {
        let cases = [
            ("EUR", 1050, "10.50"),
            ("HUF", 1050, "10.50"),
            ("JPY", 1050, "1050"),
            ("MGA", 1050, "1050.00"),
            ("KWD", 1050, "1.050"),
            ("ISK", 500, "5"),
            ("UGX", 500, "5"),
        ];
        for (currency, minor, shown) in cases {
            let units = Units::of(Some(currency));
            assert_eq!(units.amount(minor).to_string(), shown, "{currency}");
            assert_eq!(units.minor(shown.parse().unwrap()), Some(minor), "{currency}");
        }
        assert_eq!(Units::of(Some("MGA")).minor(Decimal::new(15, 1)), None);
    }
}
