//! One field of an expression: lists, ranges and steps.

use salver_core::{Error, Result};

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Unit {
    pub name: &'static str,
    pub least: i16,
    pub most: i16,
    /// The values' names, if they have any. The first is that of `least`.
    names: &'static [&'static str],
    /// How many values there are before a range wraps around.
    cycle: i16,
}

impl Unit {
    pub const SECOND: Self = Self::new("second", 0, 59, &[]);
    pub const MINUTE: Self = Self::new("minute", 0, 59, &[]);
    pub const HOUR: Self = Self::new("hour", 0, 23, &[]);
    pub const DAY: Self = Self::new("day of the month", 1, 31, &[]);
    pub const MONTH: Self = Self::new("month", 1, 12, &MONTHS);
    pub const QUARTZ_WEEKDAY: Self = Self::new("day of the week", 1, 7, &WEEKDAYS);
    /// 0 and 7 are both Sunday.
    pub const UNIX_WEEKDAY: Self = Self { cycle: 7, ..Self::new("day of the week", 0, 7, &WEEKDAYS) };
    pub const YEAR: Self = Self::new("year", 1970, 2199, &[]);

    const fn new(name: &'static str, least: i16, most: i16, names: &'static [&'static str]) -> Self {
        Self { name, least, most, names, cycle: most - least + 1 }
    }

    /// Reads a number, or a name in full or by its first three letters.
    pub fn value(&self, text: &str) -> Result<i16> {
        let is_named = |name: &&str| text.eq_ignore_ascii_case(name) || text.eq_ignore_ascii_case(&name[..3]);
        let named = self.names.iter().position(is_named).map(|index| self.least + index as i16);
        named.or(text.parse().ok()).filter(|value| (self.least..=self.most).contains(value)).ok_or_else(|| {
            let Self { name, least, most, .. } = self;
            let names = match self.names {
                [first, .., last] => format!(", or {} to {}", first[..3].to_uppercase(), last[..3].to_uppercase()),
                _ => String::new(),
            };
            let sunday = if *self == Self::QUARTZ_WEEKDAY { " With six fields, 1 is Sunday." } else { "" };
            Error::invalid(format!("The {name} is \"{text}\", but must be {least} to {most}{names}.{sunday}"))
        })
    }

    fn step(&self, text: &str) -> Result<usize> {
        let Self { name, cycle, .. } = self;
        text.parse().ok().filter(|step| (1..=*cycle as usize).contains(step)).ok_or_else(|| {
            Error::invalid(format!(
                "The step for the {name} is \"{text}\", but must be 1 to {cycle}: the count starts again each time the \
                 {name} does. For a longer gap, put the step in the next field."
            ))
        })
    }

    fn part(&self, text: &str) -> Result<Vec<i16>> {
        let (range, step) = match text.split_once('/') {
            Some((range, step)) => (range, Some(self.step(step)?)),
            None => (text, None),
        };
        let (first, last) = match (range, range.split_once('-'), step) {
            ("*", ..) | ("", _, Some(_)) => (self.least, self.most),
            (_, Some((first, last)), _) => (self.value(first)?, self.value(last)?),
            (_, None, Some(_)) => (self.value(range)?, self.most),
            (_, None, None) => self.value(range).map(|only| (only, only))?,
        };
        if last < first && *self == Self::YEAR {
            return Err(Error::invalid(format!("The years {range} end before they begin.")));
        }
        let last = if last < first { last + self.cycle } else { last };
        let wrapped = |value: i16| (value - self.least) % self.cycle + self.least;
        Ok((first..=last).step_by(step.unwrap_or(1)).map(wrapped).collect())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Field {
    pub unit: Unit,
    /// These are sorted, and there is at least one.
    pub values: Vec<i16>,
}

impl Field {
    pub fn parse(text: &str, unit: Unit) -> Result<Self> {
        let mut values = text.split(',').map(|part| unit.part(part)).collect::<Result<Vec<_>>>()?.concat();
        values.sort_unstable();
        values.dedup();
        Ok(Self { unit, values })
    }

    pub fn is_all(&self) -> bool {
        self.values.len() == self.unit.cycle as usize
    }

    pub fn from(&self, least: i16) -> impl Iterator<Item = i16> + '_ {
        self.values.iter().copied().filter(move |value| *value >= least)
    }

    /// The step, if the values are evenly spaced from the unit's first value and across the wrap, as with `*/15`.
    pub fn even_step(&self) -> Option<i16> {
        let step = self.values.get(1)? - self.unit.least;
        let every = (self.unit.least..=self.unit.most).step_by(step as usize);
        (self.unit.cycle % step == 0 && self.values.iter().copied().eq(every)).then_some(step)
    }
}
