//! Currency codes and signs.

use rust_decimal::Decimal;

use crate::order::fold;

/// The codes that are recognised beside an amount or in a header. A currency column may hold any code.
const CODES: &str = "aed ars aud bdt bgn bhd brl cad chf clp cny cop czk dkk egp eur gbp hkd huf idr ils inr isk jod \
                     jpy kes krw kwd mad mxn myr ngn nok nzd omr pen php pkr pln qar rmb ron rsd rub sar sek sgd thb \
                     tnd try twd uah usd vnd zar";
const SIGNS: [(&str, &str); 24] = [
    ("EUR", "€ euro euros"),
    ("GBP", "£"),
    ("CNY", "元 ¥元 cn¥ rmb rmb¥ 人民币"),
    ("JPY", "円 jp¥ 日元"),
    ("USD", "us$ 美元"),
    ("CAD", "ca$ c$"),
    ("AUD", "a$ au$"),
    ("NZD", "nz$"),
    ("HKD", "hk$ 港币"),
    ("TWD", "nt$"),
    ("SGD", "s$"),
    ("MXN", "mx$"),
    ("BRL", "r$"),
    ("INR", "₹"),
    ("KRW", "₩ 원"),
    ("RUB", "₽"),
    ("TRY", "₺"),
    ("PLN", "zł"),
    ("CZK", "kč"),
    ("THB", "฿"),
    ("VND", "₫"),
    ("ILS", "₪"),
    ("KWD", "kd"),
    ("BHD", "bd"),
];
/// Each of these signs stands for several currencies.
const SHARED_SIGNS: [(&str, &str); 6] = [
    ("$", "USD CAD AUD NZD HKD SGD MXN TWD BRL ARS CLP COP"),
    ("¥", "CNY JPY"),
    ("kr", "SEK NOK DKK ISK"),
    ("fr", "CHF XOF XAF"),
    ("rs", "INR PKR LKR NPR"),
    ("r", "ZAR BRL"),
];
/// The currencies of ISO 4217 that have other than two decimal places.
const WITHOUT_DECIMALS: &str = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF";
const WITH_THREE_DECIMALS: &str = "BHD IQD JOD KWD LYD OMR TND";

/// A currency's code, held in place because every row of a file has one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Code([u8; 3]);

impl Code {
    pub fn new(code: &str) -> Option<Self> {
        code.as_bytes().try_into().ok().map(Self)
    }

    pub fn as_str(&self) -> &str {
        std::str::from_utf8(&self.0).unwrap_or_default()
    }
}

/// The codes that `sign` may stand for, or all that are known if it is no shared sign.
pub(super) fn meanings(sign: &str) -> Vec<String> {
    let codes = SHARED_SIGNS.iter().find(|(shared, _)| *shared == sign).map_or(CODES, |(_, codes)| codes);
    codes.split_whitespace().map(str::to_uppercase).collect()
}

pub(super) fn is_code(folded: &str) -> bool {
    folded.len() == 3 && CODES.split_whitespace().any(|code| code == folded)
}

pub(super) fn is_shared_sign(text: &str) -> bool {
    SHARED_SIGNS.iter().any(|(sign, _)| *sign == fold(text))
}

/// Whether `sign` is one that `code` is never written with.
pub(super) fn rules_out(sign: &str, code: &str) -> bool {
    let is_listed = is_code(&fold(code));
    is_listed && SHARED_SIGNS.iter().any(|(shared, codes)| *shared == sign && !codes.contains(code))
}

/// The ISO code for a sign or a code that is known.
pub(super) fn known(text: &str) -> Option<String> {
    if text.is_empty() {
        return None;
    }
    let text = fold(text);
    let of_sign = SIGNS.iter().find(|(_, signs)| signs.split(' ').any(|sign| sign == text));
    let letters = text.trim_matches(['$', '¥', '€', '£', ' ']);
    of_sign.map(|(code, _)| (*code).to_owned()).or_else(|| is_code(letters).then(|| letters.to_uppercase()))
}

/// Reads text that is known to name a currency, so any three letters are accepted as a code.
pub(super) fn code(text: &str) -> Option<String> {
    known(text)
        .or_else(|| (text.len() == 3 && text.bytes().all(|b| b.is_ascii_alphabetic())).then(|| text.to_uppercase()))
}

/// Finds the currency in a header such as `Amount (EUR)`.
pub(super) fn in_header(header: &str) -> Option<String> {
    fold(header).split([' ', '_', '/', ',', '(', ')', '[', ']']).skip(1).find_map(known)
}

/// Gives an amount its currency's usual decimal places, because a spreadsheet saves 399.00 as 399.
pub(crate) fn with_usual_scale(mut amount: Decimal, currency: Option<&str>) -> Decimal {
    amount.rescale(amount.scale().max(decimals(currency)));
    amount
}

pub(crate) fn decimals(currency: Option<&str>) -> u32 {
    let is_in = |codes: &str| codes.split(' ').any(|code| Some(code) == currency);
    match (is_in(WITHOUT_DECIMALS), is_in(WITH_THREE_DECIMALS)) {
        (true, _) => 0,
        (_, true) => 3,
        _ => 2,
    }
}
