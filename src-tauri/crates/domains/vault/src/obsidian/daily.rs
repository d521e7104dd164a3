//! The path of a day's note.
//!
//! Obsidian names months and weekdays in the owner's language, and keeps that language outside the vault. So such names
//! are learned from the daily notes that exist.

use std::collections::{BTreeMap, HashSet};

use jiff::ZonedDateTime;
use jiff::civil::Date;
use regex::Regex;
use salver_core::{Error, Result};
use unicode_normalization::UnicodeNormalization;

use super::config::DailyNotes;
use super::files::{VaultPath, View, fold};
use super::names;
use super::note::moment;

const NAMED: [&str; 5] = ["MMMM", "MMM", "dddd", "ddd", "dd"];

/// A token for a name as one note has it. `english` is unknown if the note's date has no month in digits.
struct Use<'a> {
    token: &'a str,
    english: Option<String>,
    word: String,
}

pub fn path(view: &View, settings: &DailyNotes, day: &ZonedDateTime) -> Result<VaultPath> {
    let folder = view.locate(settings.folder.trim_matches('/'))?;
    let format = settings.format.trim_matches('/').trim_end_matches(".md");
    let at = |name: &str| view.locate(&format!("{}.md", folder.join(name.trim())));
    let mut path = at(&moment::format(day, format))?;
    if view.kind(&path)?.is_none() && moment::tokens(format).any(|token| NAMED.contains(&token)) {
        let uses = uses(view, &folder, format, day)?;
        if is_translated(&uses, day) {
            path = at(&translated(format, day, &uses)?)?;
            view.quote_name(&path);
        }
    }
    view.ensure_writable(&path)?;
    names::ensure_linkable(view, &path).map(|()| path)
}

fn uses<'a>(view: &View, folder: &VaultPath, format: &'a str, day: &ZonedDateTime) -> Result<Vec<Use<'a>>> {
    let is_field = |token: &&str| moment::field(day, token).is_some();
    let shape = moment::tokens(format).map(|token| match token {
        _ if NAMED.contains(&token) => r"([0-9]{0,2}\p{L}[\p{L}\p{M}.-]*)".to_owned(),
        _ if is_field(&token) && token.ends_with('o') => r"([0-9]+)[^/ ]*?".to_owned(),
        "YYYY" => "([0-9]{4})".to_owned(),
        "YY" | "MM" | "DD" => "([0-9]{2})".to_owned(),
        _ if is_field(&token) => "([0-9]+)".to_owned(),
        _ => regex::escape(moment::literal(token)),
    });
    let Ok(shape) = Regex::new(&format!(r"\A{}\.md\z", shape.collect::<String>())) else { return Ok(Vec::new()) };
    let (fields, mut uses): (Vec<_>, _) = (moment::tokens(format).filter(is_field).collect(), Vec::new());
    for file in view.walk(folder)? {
        let name: String = file.path.below(folder).unwrap_or_default().nfc().collect();
        let Some(found) = shape.captures(&name) else { continue };
        let written = || fields.iter().copied().zip(found.iter().skip(1).flatten().map(|part| part.as_str()));
        let number = |tokens: &[&str]| written().find(|(token, _)| tokens.contains(token))?.1.parse::<i16>().ok();
        let its_day = || {
            let year = number(&["YYYY"]).or(number(&["YY"]).map(|year| 2000 + year))?;
            let date = Date::new(year, number(&["M", "MM"])? as i8, number(&["D", "DD", "Do"])? as i8);
            day.with().date(date.ok()?).build().ok()
        };
        let its_day = its_day();
        uses.extend(written().filter(|(token, _)| NAMED.contains(token)).map(|(token, word)| Use {
            token,
            english: its_day.as_ref().and_then(|day| moment::field(day, token)),
            word: word.to_owned(),
        }));
    }
    Ok(uses)
}

/// Whether most names are not English. One foreign word alone may be a title, as in `2026-10-27 Standup`.
fn is_translated(uses: &[Use], day: &ZonedDateTime) -> bool {
    // The first seven days of each month have every name.
    let dates = (1..=12).flat_map(|month| (1..=7).filter_map(move |number| Date::new(2026, month, number).ok()));
    let days = dates.filter_map(|date| day.with().date(date).build().ok());
    let names = days.flat_map(|day| NAMED.map(|token| moment::field(&day, token).unwrap_or_default()));
    let english: HashSet<_> = names.map(|name| fold(&name)).collect();
    let foreign: Vec<_> = uses.iter().map(|it| fold(&it.word)).filter(|word| !english.contains(word)).collect();
    // Other languages share some names with English, as German does April.
    3 * foreign.len() > uses.len() && foreign.iter().collect::<HashSet<_>>().len() > 1
}

fn translated(format: &str, day: &ZonedDateTime, uses: &[Use]) -> Result<String> {
    let word = |token: &str| {
        let Some(english) = moment::field(day, token) else { return Ok(moment::literal(token).to_owned()) };
        if !NAMED.contains(&token) {
            return Ok(english);
        }
        let mut counts = BTreeMap::<&str, usize>::new();
        for alike in uses.iter().filter(|it| it.token == token && it.english.as_ref() == Some(&english)) {
            *counts.entry(&alike.word).or_default() += 1;
        }
        counts.into_iter().max_by_key(|(_, count)| *count).map(|(word, _)| word.to_owned()).ok_or_else(|| {
            Error::conflict(format!(
                "The daily notes are named as {format} in another language than English, and none shows its word for \
                 {english}."
            ))
            .advise("See their names with Obsidian_listFiles, and use Obsidian_appendToFile with the day's path.")
        })
    };
    moment::tokens(format).map(word).collect()
}
