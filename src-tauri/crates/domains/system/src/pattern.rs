//! Formatting a time by a Java pattern or by strftime.

use jiff::ZonedDateTime;
use jiff::fmt::strtime;
use salver_core::{Error, Result};

use super::zones;

pub(super) fn format(at: &ZonedDateTime, pattern: &str) -> Result<String> {
    if pattern.contains('%') {
        return strtime::format(pattern, at).map_err(|cause| Error::invalid(format!("The format is wrong: {cause}.")));
    }
    if ["iso", "iso8601", "rfc3339"].contains(&pattern.to_lowercase().replace(['-', '_', ' '], "").as_str()) {
        return Ok(zones::iso(at));
    }
    let pieces = pieces(pattern)?;
    if let Some(mistake) = mistake(&pieces) {
        return Err(Error::invalid(format!("In a Java pattern {mistake}.")));
    }
    let write = |piece: &Piece| match piece {
        Piece::Text(text) => Ok(text.clone()),
        Piece::Field(letter, width) => field(at, *letter, *width).ok_or_else(|| {
            Error::invalid(format!(
                "{letter} is not a pattern letter. Put plain text in single quotes, as in yyyy-MM-dd'T'HH:mm."
            ))
        }),
    };
    pieces.iter().map(write).collect()
}

/// Finds what is spelled as in Obsidian or a spreadsheet, and would give a wrong date such as 2026-10-300.
fn mistake(pieces: &[Piece]) -> Option<&'static str> {
    let longer = |letters: &str, most: usize| {
        pieces.iter().any(|piece| matches!(piece, Piece::Field(it, width) if letters.contains(*it) && *width > most))
    };
    let has = |letters: &str| longer(letters, 0);
    let is_month_of_hour = |three: &[Piece]| matches!(three, [Piece::Field('H' | 'h', _), Piece::Text(colon), Piece::Field('M', _)] if colon == ":");
    Some(if has("Y") && (!has("w") || has("d")) || has("D") && has("M") {
        "Y is the year of a week number, and D the day of the year. For a date, write yyyy-MM-dd, and EEEE for the weekday"
    } else if longer("d", 2) {
        "d is the day of the month. For the weekday, write EEEE (Tuesday) or EEE (Tue)"
    } else if has("m") && has("yd") && !has("HhKk") || longer("m", 2) || pieces.windows(3).any(is_month_of_hour) {
        "M is the month and m the minute, as in yyyy-MM-dd HH:mm"
    } else if longer("HhKksw", 2) || longer("D", 3) {
        "an hour, a second or a week has at most two letters, and the day of the year three"
    } else {
        return None;
    })
}

enum Piece {
    Text(String),
    /// A letter, and how often it is repeated.
    Field(char, usize),
}

fn pieces(pattern: &str) -> Result<Vec<Piece>> {
    let (mut pieces, mut chars, mut is_quoted) = (Vec::new(), pattern.chars().peekable(), false);
    while let Some(c) = chars.next() {
        match c {
            '\'' if chars.next_if_eq(&'\'').is_none() => is_quoted = !is_quoted,
            c if c.is_ascii_alphabetic() && !is_quoted => {
                pieces.push(Piece::Field(c, 1 + std::iter::from_fn(|| chars.next_if_eq(&c)).count()));
            }
            c => pieces.push(Piece::Text(c.into())),
        }
    }
    if is_quoted {
        Err(Error::invalid("A quotation mark in the format is never closed. Write '' for one."))
    } else {
        Ok(pieces)
    }
}

fn field(at: &ZonedDateTime, letter: char, width: usize) -> Option<String> {
    let (number, named) = (|value: i32| format!("{value:0width$}"), |spec: &str| at.strftime(spec).to_string());
    let year = |year: i16| number(if width == 2 { year % 100 } else { year }.into());
    let word = |short, long| match width {
        5 => named(long)[..1].to_owned(),
        _ => named(if width < 4 { short } else { long }),
    };
    let (hour, week) = (i32::from(at.hour()), at.date().iso_week_date());
    Some(match letter {
        'y' | 'u' => year(at.year()),
        'Y' => year(week.year()),
        'Q' | 'q' => format!("{}{}", if width > 2 { "Q" } else { &"0"[..width - 1] }, (at.month() + 2) / 3),
        'M' | 'L' if width < 3 => number(at.month().into()),
        'M' | 'L' => word("%b", "%B"),
        'w' => number(week.week().into()),
        'd' => number(at.day().into()),
        'D' => number(at.day_of_year().into()),
        'e' | 'c' if width < 3 => number(at.weekday().to_monday_one_offset().into()),
        'E' | 'e' | 'c' => word("%a", "%A"),
        'a' => named("%p"),
        'H' => number(hour),
        'k' => number((hour + 23) % 24 + 1),
        'K' => number(hour % 12),
        'h' => number((hour + 11) % 12 + 1),
        'm' => number(at.minute().into()),
        's' => number(at.second().into()),
        'S' => format!("{:0<width$.width$}", format!("{:09}", at.subsec_nanosecond())),
        'V' => zones::name_of(at),
        'z' => named("%Z"),
        'X' if at.offset().is_zero() => "Z".into(),
        'Z' if width == 5 && at.offset().is_zero() => "Z".into(),
        'X' | 'x' if width == 1 => named("%z").strip_suffix("00").map_or_else(|| named("%z"), str::to_owned),
        'X' | 'x' => named(if width.is_multiple_of(2) { "%z" } else { "%:z" }),
        'Z' if width < 4 => named("%z"),
        'Z' | 'O' => named(if width == 5 { "%:z" } else { "GMT%:z" }),
        'G' => if at.year() > 0 { "AD" } else { "BC" }.into(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_read_as_in_java_and_strftime() {
        let at: ZonedDateTime = "2027-01-01T00:05:09.04+05:30[Asia/Kolkata]".parse().unwrap();
        let cases = [
            ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2027-01-01T00:05:09.040+05:30"),
            ("EEEE, MMMM d, yy 'at' h 'o''clock' a z", "Friday, January 1, 27 at 12 o'clock AM IST"),
            ("EEE MMM k K Z X VV", "Fri Jan 24 0 +0530 +0530 Asia/Kolkata"),
            ("YYYY-'W'ww-e QQQ DDD", "2026-W53-5 Q1 001"),
            ("yyyy年M月d日", "2027年1月1日"),
            ("%Y-%m-%d %H:%M %A", "2027-01-01 00:05 Friday"),
            ("ISO-8601", "2027-01-01T00:05:09.04+05:30"),
        ];
        for (pattern, expected) in cases {
            assert_eq!(format(&at, pattern).as_deref(), Ok(expected));
        }
        let refusals = [
            ("YYYY-MM-DD dddd", "write yyyy-MM-dd, and EEEE"),
            ("yyyy-MM-dd dddd", "write EEEE"),
            ("ddd d MMM", "EEE (Tue)"),
            ("yyyy-mm-dd", "M is the month"),
            ("HH:MM", "m the minute"),
            ("DDDD", "day of the year three"),
            ("yyyyTHH", "T is not"),
            ("'x", "never closed"),
        ];
        for (pattern, cause) in refusals {
            assert!(format(&at, pattern).unwrap_err().message.contains(cause), "{pattern}");
        }
    }
}
