//! A workbook as text, with its numbers as a person sees them.

use std::io::Cursor;

use calamine::{Reader, Xls, XlsError};

use super::{Numbers, ReadWorkbook, Value, Workbook, XLS_START};
use crate::document::{DAMAGED, Document, LOCKED, Part, layout};

/// Excel shows no more digits.
const MOST_DECIMALS: usize = 15;

pub(crate) fn read(file: Vec<u8>) -> Result<Document, &'static str> {
    let mut job = ReadWorkbook { file, sheet: None };
    let Ok(Workbook { names, sheets }) = job.read(Numbers::Shown) else {
        let is_locked =
            job.file.starts_with(XLS_START) && matches!(Xls::new(Cursor::new(&job.file)), Err(XlsError::Password));
        return Err(if is_locked { LOCKED } else { DAMAGED });
    };
    if names.is_empty() {
        return Err("it has no sheet");
    }
    let hidden: Vec<_> = names.into_iter().filter(|name| sheets.iter().all(|sheet| sheet.name != *name)).collect();
    let note = (!hidden.is_empty()).then(|| format!("Hidden sheets are left out: {}.", hidden.join(", ")));
    let text = |cell: Option<Value>| cell.map_or_else(String::new, |(Value::Text(text) | Value::Number(text))| text);
    let parts = sheets.into_iter().map(|sheet| {
        let rows = sheet.rows.into_iter().map(|(_, cells)| layout::row(cells.into_iter().map(text)));
        Part::new(format!("Sheet: {}", sheet.name), &layout::lines(rows))
    });
    Ok(Document { note, ..Document::of(parts.collect()) })
}

/// Such as 36:30:00.
pub(super) fn duration(days: f64) -> String {
    let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, (days.abs() * 86_400.0).round() as u64);
    format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// With the percent sign, unit, decimals and leading zeros of a format code. Thousands are not grouped and a negative
/// number has a minus, so that it reads the same in every country. `None` where the plain number is as good or the code
/// is more intricate, as for fractions, conditions and scaling.
pub(super) fn formatted(number: f64, code: &str) -> Option<String> {
    let (mut before, mut digits, mut after, mut scale) = (String::new(), String::new(), String::new(), 1.0);
    let mut signs = code.chars();
    while let Some(sign) = signs.next() {
        let is_past_digits = !after.is_empty();
        let words = if digits.is_empty() { &mut before } else { &mut after };
        match sign {
            ';' => break,
            '"' => words.extend(signs.by_ref().take_while(|it| *it != '"')),
            '\\' => words.extend(signs.next()),
            // Padding, as wide as the next character or made of it.
            '_' | '*' => drop(signs.next()),
            '[' => {
                let inside: String = signs.by_ref().take_while(|it| *it != ']').collect();
                if inside.starts_with(['<', '>', '=']) {
                    return None;
                }
                words.extend(inside.strip_prefix('$').and_then(|currency| currency.split('-').next()));
            }
            '%' => {
                scale *= 100.0;
                words.push(sign);
            }
            '0' | '#' | '?' | '.' | ',' if !is_past_digits => digits.push(sign),
            '0' | '#' | '?' | '/' | '@' | 'E' | 'e' => return None,
            _ => words.push(sign),
        }
    }
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let (fewest, most) = (fraction.matches('0').count(), fraction.len());
    if digits.is_empty() || whole.ends_with(',') || fraction.contains(',') || most > MOST_DECIMALS {
        return None;
    }
    // Excel rounds the fifteen digits that it keeps, and a half away from zero: 1.005 shows as 1.01.
    let units = format!("{:.14e}", number.abs() * scale * 10_f64.powi(most as i32)).parse::<f64>().ok()?.round();
    if units >= 1e15 {
        return None;
    }
    let all = format!("{units:0width$}", width = most + whole.matches('0').count().clamp(1, 64));
    let (whole, fraction) = all.split_at(all.len() - most);
    let fraction = &fraction[..fraction.trim_end_matches('0').len().max(fewest)];
    let (minus, point) =
        (if number < 0.0 && units > 0.0 { "-" } else { "" }, if fraction.is_empty() { "" } else { "." });
    Some(format!("{minus}{}{whole}{point}{fraction}{}", before.trim_start(), after.trim_end()))
}

#[test]
fn numbers_follow_their_format_codes() {
    let cases = [
        (0.155, "0%", Some("16%")),
        (0.07, "0.00%", Some("7.00%")),
        (1.005, "0.00", Some("1.01")),
        (-0.001, "0.00", Some("0.00")),
        (2.5, "0.###", Some("2.5")),
        (501.0, "00000", Some("00501")),
        (-1234.5, "\"$\"#,##0.00_);[Red](\"$\"#,##0.00)", Some("-$1234.50")),
        (1234.5, "#,##0.00\\ [$€-407]", Some("1234.50 €")),
        (9.0, "_($* #,##0.00_);_($* (#,##0.00);_($* \"-\"??_);_(@_)", Some("$9.00")),
        (3.0, "0\" %\"", Some("3 %")),
        (1.5, "General", None),
        (1.5, "# ?/?", None),
        (1.5, "0.00E+00", None),
        (1.5e6, "0.0,,\"M\"", None),
        (5551234.0, "[<=9999999]###-####;(###) ###-####", None),
    ];
    for (number, code, shown) in cases {
        assert_eq!(formatted(number, code).as_deref(), shown, "{code}");
    }
}
