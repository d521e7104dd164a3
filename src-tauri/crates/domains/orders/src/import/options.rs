//! The owner's answers to what a file leaves open.

use std::collections::HashMap;

use encoding_rs::Encoding;
use jiff::tz::TimeZone;
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::amounts::Mark;
use super::charges::Charges;
use super::columns::NONE;
use super::dates::DateOrder;
use super::fields::Field;
use super::repeats::Repeats;
use super::{currencies, statuses, zones};
use crate::Status;
use crate::order::fold;

/// Spelled as on the command line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(rename = "ImportOption")]
pub enum Setting {
    Encoding,
    Sheet,
    Column,
    DateFormat,
    Decimal,
    Currency,
    Status,
    Repeats,
    Zone,
    Refunds,
    Charges,
    Remembered,
}

#[derive(Debug, Default)]
pub(super) struct Options {
    pub encoding: Option<&'static Encoding>,
    pub sheet: Option<String>,
    /// The column chosen for each field: a header, `#3` for the third column, or `none`.
    pub columns: HashMap<Field, String>,
    pub date_order: Option<DateOrder>,
    pub decimal: Option<Mark>,
    pub currency: Option<String>,
    /// The status chosen for each word, as [`statuses::key`] spells it. `None` leaves those orders out.
    pub statuses: HashMap<String, Option<Status>>,
    pub repeats: Option<Repeats>,
    /// The time zones that were chosen, by their folded names in the file.
    pub zones: HashMap<String, TimeZone>,
    pub replaces_refunds: bool,
    pub charges: Option<Charges>,
    /// These two hold unless one of the file's values rules them out.
    pub usual_date_order: Option<DateOrder>,
    pub usual_decimal: Option<Mark>,
    /// Whether the choices for earlier files with the same headers are dropped.
    pub forgets: bool,
}

impl Options {
    pub fn parse(settings: &[(Setting, String)]) -> Result<Self> {
        let mut options = Self::default();
        for (setting, value) in settings {
            let value = value.trim();
            let wrong = |expected: &str| {
                let name = salver_core::db::variant_name(setting);
                Error::invalid(format!("\"{value}\" is not a value for --{name}. Use {expected}."))
            };
            match setting {
                Setting::Encoding => {
                    let found = Encoding::for_label_no_replacement(value.as_bytes());
                    options.encoding = Some(found.ok_or_else(|| wrong("a name such as windows-1252 or gb18030"))?);
                }
                Setting::Sheet => options.sheet = Some(value.to_owned()),
                Setting::Column => {
                    let pair = value.split_once('=').and_then(|(field, header)| Some((Field::named(field)?, header)));
                    let expected = || wrong(&format!("FIELD=HEADER, where FIELD is one of {}", Field::names()));
                    let (field, header) = pair.ok_or_else(expected)?;
                    options.columns.insert(field, header.trim().to_owned());
                }
                Setting::DateFormat => {
                    let expected = || wrong("dmy, mdy, ymd or a pattern such as DD/MM/YYYY");
                    options.date_order = Some(DateOrder::of_pattern(value).ok_or_else(expected)?);
                }
                Setting::Decimal => options.decimal = Some(Mark::named(value).ok_or_else(|| wrong("point or comma"))?),
                Setting::Currency if fold(value) == NONE => options.currency = None,
                Setting::Currency => {
                    options.currency = Some(currencies::code(value).ok_or_else(|| wrong("a code such as USD"))?);
                }
                Setting::Status => {
                    let (word, meaning) = value.rsplit_once('=').unwrap_or(("", value));
                    let expected = |_| wrong("WORD=STATUS, where STATUS is PAID, SHIPPED, REFUNDING, CLOSED or skip");
                    let skip = meaning.trim().eq_ignore_ascii_case(statuses::SKIP);
                    let status = if skip { None } else { Some(meaning.parse().map_err(expected)?) };
                    options.statuses.insert(statuses::key(word), status);
                }
                Setting::Repeats => {
                    options.repeats = Some(Repeats::named(value).ok_or_else(|| wrong("sum, first or last"))?);
                }
                Setting::Zone => {
                    let pair = value.rsplit_once('=').and_then(|(word, zone)| Some((fold(word), zones::named(zone)?)));
                    let expected = || wrong("WORD=ZONE, where ZONE is a name such as Asia/Kolkata, +05:30 or local");
                    options.zones.extend([pair.ok_or_else(expected)?]);
                }
                Setting::Charges => {
                    options.charges =
                        Some(Charges::named(value).ok_or_else(|| wrong("tax-added, tax-included or none"))?);
                }
                Setting::Remembered => {
                    options.forgets = match fold(value).as_str() {
                        "use" => false,
                        "forget" => true,
                        _ => return Err(wrong("use or forget")),
                    };
                }
                Setting::Refunds => {
                    options.replaces_refunds = match fold(value).as_str() {
                        "keep" => false,
                        "replace" => true,
                        _ => return Err(wrong("keep or replace")),
                    };
                }
            }
        }
        Ok(options)
    }
}
