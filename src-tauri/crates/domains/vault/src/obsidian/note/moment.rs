//! Dates in the formats of Moment.js, which Obsidian's settings and templates use. Names and weeks are its English ones.

use std::sync::LazyLock;

use jiff::civil::Date;
use jiff::{Span, ZonedDateTime};
use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let tokens = concat!(
        r"(?s)\[[^\[]*\]|\\?(?:LTS?|L{1,4}|l{1,4}|DDDo|[MDdwWQ]o|M{1,4}|D{1,4}|d{1,4}|YYYY|YY|y{1,4}|gggg|gg|GGGG|GG",
        r"|ww?|WW?|hh?|HH?|kk?|mm?|ss?|S{1,9}|ZZ?|.)",
    );
    Regex::new(tokens).expect("the pattern is valid")
});

/// The tokens of a format, and each character that is none.
pub fn tokens(format: &str) -> impl Iterator<Item = &str> {
    TOKEN.find_iter(format).map(|token| token.as_str())
}

pub fn format(at: &ZonedDateTime, format: &str) -> String {
    tokens(format).map(|token| field(at, token).unwrap_or_else(|| literal(token).to_owned())).collect()
}

pub fn shows_time(format: &str) -> bool {
    let is_time = |token: &str| token.starts_with(['H', 'h', 'k', 'm', 's', 'S', 'a', 'A', 'x', 'X']);
    tokens(format).any(|token| is_time(token) || ["LT", "LTS", "LLL", "LLLL"].contains(&token.to_uppercase().as_str()))
}

/// The text of a token that is no field.
pub fn literal(token: &str) -> &str {
    let bracketed = token.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    bracketed.or(token.strip_prefix('\\')).unwrap_or(token)
}

pub fn field(at: &ZonedDateTime, token: &str) -> Option<String> {
    let (named, date, hour) = (|spec: &str| at.strftime(spec).to_string(), at.date(), i16::from(at.hour()));
    let (iso, (week_year, week)) = (date.iso_week_date(), week_from_sunday(date));
    let number: i16 = match token {
        "MMMM" => return Some(named("%B")),
        "MMM" => return Some(named("%b")),
        "dddd" => return Some(named("%A")),
        "ddd" => return Some(named("%a")),
        "dd" => return Some(named("%a")[..2].to_owned()),
        "A" => return Some(named("%p")),
        "a" => return Some(named("%P")),
        "Z" => return Some(named("%:z")),
        "ZZ" => return Some(named("%z")),
        "X" => return Some(at.timestamp().as_second().to_string()),
        "x" => return Some(at.timestamp().as_millisecond().to_string()),
        "DDDD" => return Some(format!("{:03}", date.day_of_year())),
        "DDD" => return Some(date.day_of_year().to_string()),
        _ if token.starts_with('S') => return Some(format!("{:09}", at.subsec_nanosecond())[..token.len()].to_owned()),
        "DDDo" => date.day_of_year(),
        "YYYY" | "Y" | "y" | "yy" | "yyy" | "yyyy" => date.year(),
        "YY" => date.year() % 100,
        "gggg" => week_year,
        "gg" => week_year % 100,
        "GGGG" => iso.year(),
        "GG" => iso.year() % 100,
        "Q" | "Qo" => ((date.month() + 2) / 3).into(),
        "M" | "MM" | "Mo" => date.month().into(),
        "w" | "ww" | "wo" => week,
        "W" | "WW" | "Wo" => iso.week().into(),
        "D" | "DD" | "Do" => date.day().into(),
        "d" | "do" | "e" => date.weekday().to_sunday_zero_offset().into(),
        "E" => date.weekday().to_monday_one_offset().into(),
        "H" | "HH" => hour,
        "h" | "hh" => (hour + 11) % 12 + 1,
        "k" | "kk" => (hour + 23) % 24 + 1,
        "m" | "mm" => at.minute().into(),
        "s" | "ss" => at.second().into(),
        _ => return long_form(token).map(|long| format(at, long)),
    };
    Some(if token.ends_with('o') { ordinal(number) } else { format!("{number:0width$}", width = token.len()) })
}

fn long_form(token: &str) -> Option<&'static str> {
    Some(match token {
        "LT" => "h:mm A",
        "LTS" => "h:mm:ss A",
        "L" => "MM/DD/YYYY",
        "LL" => "MMMM D, YYYY",
        "LLL" => "LL LT",
        "LLLL" => "dddd, LL LT",
        "l" => "M/D/YYYY",
        "ll" => "MMM D, YYYY",
        "lll" => "ll LT",
        "llll" => "ddd, ll LT",
        _ => return None,
    })
}

/// The year and number of a week that starts on Sunday. The first is the one with 1 January in it.
fn week_from_sunday(date: Date) -> (i16, i16) {
    let saturday = date.saturating_add(Span::new().days(6 - date.weekday().to_sunday_zero_offset()));
    (saturday.year(), (saturday.day_of_year() + 6) / 7)
}

fn ordinal(number: i16) -> String {
    let ending = match (number % 100 / 10, number % 10) {
        (1, _) | (_, 0 | 4..) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        _ => "rd",
    };
    format!("{number}{ending}")
}

/// The expected texts are from Moment.js 2.29.4.
#[test]
fn formats_give_what_moment_gives() {
    let cases = [
        ("YYYY/MM-MMMM/YYYY-MM-DD dddd", "2027/01-January/2027-01-01 Friday", "2024/12-December/2024-12-29 Sunday"),
        (
            "YY M Mo MMM D Do DDD DDDo DDDD Q Qo",
            "27 1 1st Jan 1 1st 1 1st 001 1 1st",
            "24 12 12th Dec 29 29th 364 364th 364 4 4th",
        ),
        ("d do dd ddd e E", "5 5th Fr Fri 5 5", "0 0th Su Sun 0 7"),
        (
            "gggg-[W]ww w wo gg GGGG-[W]WW W Wo GG",
            "2027-W01 1 1st 27 2026-W53 53 53rd 26",
            "2025-W01 1 1st 25 2024-W52 52 52nd 24",
        ),
        (
            "H HH h hh k kk m mm s ss SSS a A",
            "0 00 12 12 24 24 5 05 9 09 040 am AM",
            "13 13 1 01 13 13 30 30 0 00 000 pm PM",
        ),
        ("Z ZZ X x", "+05:30 +0530 1798742109 1798742109040", "+05:30 +0530 1735459200 1735459200000"),
        ("L LLLL", "01/01/2027 Friday, January 1, 2027 12:05 AM", "12/29/2024 Sunday, December 29, 2024 1:30 PM"),
        (
            "l llll LTS",
            "1/1/2027 Fri, Jan 1, 2027 12:05 AM 12:05:09 AM",
            "12/29/2024 Sun, Dec 29, 2024 1:30 PM 1:30:00 PM",
        ),
        (
            r"[Day] \D YYYY年M月D日 YYYYMMDDTHHmm [[x]]",
            "Day D 2027年1月1日 20270101T0005 [x]",
            "Day D 2024年12月29日 20241229T1330 [x]",
        ),
    ];
    let times: [ZonedDateTime; 2] =
        ["2027-01-01T00:05:09.04", "2024-12-29T13:30"].map(|at| format!("{at}[Asia/Kolkata]").parse().unwrap());
    for (pattern, first, second) in cases {
        assert_eq!(times.each_ref().map(|at| format(at, pattern)), [first, second]);
    }
}
