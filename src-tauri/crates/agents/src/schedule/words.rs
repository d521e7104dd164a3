//! A schedule in words, so that its writer sees what it really means.

use super::Schedule;
use super::days::Days;
use super::field::{Field, MONTHS, WEEKDAYS};

const MOST_TIMES_NAMED: usize = 4;

impl Schedule {
    pub fn in_words(&self) -> String {
        let days = days(&self.days);
        let mut parts = vec![match self.named_times() {
            Some(times) if days.is_none() => format!("every day at {times}"),
            Some(times) => format!("at {times}"),
            None => self.rhythm(),
        }];
        parts.extend(days);
        let month = |month: i16| MONTHS[month as usize - 1].to_owned();
        parts.extend((!self.months.is_all()).then(|| format!("in {}", spans(&self.months, month))));
        parts.extend((!self.years.is_all()).then(|| format!("in {}", spans(&self.years, number))));
        parts.extend(self.zone.as_ref().and_then(|zone| zone.iana_name()).map(|zone| format!("{zone} time")));
        let sentence = parts.join(", ");
        sentence[..1].to_uppercase() + &sentence[1..]
    }

    fn named_times(&self) -> Option<String> {
        let [second] = self.seconds.values[..] else { return None };
        let second = if second == 0 { String::new() } else { format!(":{second:02}") };
        let clock = |hour: &i16, minute: &i16| format!("{hour:02}:{minute:02}{second}");
        let times = self.hours.values.iter().flat_map(|hour| self.minutes.values.iter().map(move |at| (hour, at)));
        let times: Vec<_> = times.map(|(hour, minute)| clock(hour, minute)).collect();
        (times.len() <= MOST_TIMES_NAMED).then(|| list(times))
    }

    /// Describes times of day that are too many to list, as in "every 10 minutes in hours 9 to 17".
    fn rhythm(&self) -> String {
        let is_zero = |field: &Field| field.values == [0];
        let finest = [&self.seconds, &self.minutes].into_iter().take_while(|field| is_zero(field)).count();
        let (mut parts, mut repeats) = (Vec::new(), false);
        for field in &[&self.seconds, &self.minutes, &self.hours][finest..] {
            let unit = field.unit.name;
            let plural = if field.values.len() > 1 { "s" } else { "" };
            parts.extend(match field.even_step() {
                Some(1) if repeats => None,
                Some(1) => Some(format!("every {unit}")),
                Some(step) if !repeats => Some(format!("every {step} {unit}s")),
                _ => Some(format!(
                    "{} {unit}{plural} {}",
                    if parts.is_empty() { "at" } else { "in" },
                    spans(field, number)
                )),
            });
            repeats = field.even_step().is_some();
        }
        parts.join(" ")
    }
}

/// Describes the days, or gives `None` if the rule means every day.
fn days(rule: &Days) -> Option<String> {
    let weekday = |day: i8| WEEKDAYS[day as usize];
    let last = |before: i8| match before {
        0 => "the last day of the month".to_owned(),
        1 => "the day before the month's last".to_owned(),
        _ => format!("the day {before} days before the month's last"),
    };
    let both = |[one, other]: &[Days; 2]| [days(one), days(other)];
    Some(match rule {
        Days::OfMonth(all) | Days::OfWeek(all) if all.is_all() => return None,
        Days::OfMonth(days) => format!("on day {} of the month", spans(days, number)),
        Days::OfWeek(days) => format!("on {}", spans(days, |day| weekday((day - days.unit.least) as i8).to_owned())),
        Days::Last { before, workday: false } => format!("on {}", last(*before)),
        Days::Last { before, workday: true } => format!("on the weekday nearest {}", last(*before)),
        Days::NearestWorkday(day) => format!("on the weekday nearest day {day} of the month"),
        Days::LastWeekday(day) => format!("on the last {} of the month", weekday(*day)),
        Days::NthWeekday { weekday: day, nth } => {
            let nth = ["first", "second", "third", "fourth", "fifth"][*nth as usize - 1];
            format!("on the {nth} {} of the month", weekday(*day))
        }
        Days::Either(rules) => both(rules).into_iter().collect::<Option<Vec<_>>>()?.join(" and also "),
        Days::Both(rules) => both(rules).into_iter().flatten().reduce(|one, other| format!("{one}, if {other}"))?,
    })
}

fn number(value: i16) -> String {
    value.to_string()
}

/// Lists values in the form "1 to 5, 7 and 9".
fn spans(field: &Field, name: impl Fn(i16) -> String) -> String {
    const MOST_SPANS: usize = 12;
    let span = |values: &[i16]| match values {
        [first, _, .., last] => vec![format!("{} to {}", name(*first), name(*last))],
        few => few.iter().map(|value| name(*value)).collect(),
    };
    let mut spans: Vec<_> = field.values.chunk_by(|one, next| one + 1 == *next).flat_map(span).collect();
    if spans.len() > MOST_SPANS {
        spans.splice(3.., ["so on".to_owned()]);
    }
    list(spans)
}

fn list(items: Vec<String>) -> String {
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}
