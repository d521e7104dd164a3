//! Choosing between ways to read a column, such as day first or month first. One cell that can be read only one way
//! settles it for the rest.

use super::report::{Choice, Problem, Report, quote};

pub(super) trait Convention: Copy + PartialEq + 'static {
    type Value: Clone + PartialEq;
    const ALL: &[Self];
    /// The label of the picker that asks the owner to choose.
    const QUESTION: &str;
    /// What a cell should hold, for an error message: "a date such as …".
    const EXPECTED: &str;
    /// Whether cells that are each plain by themselves may follow different conventions.
    const MAY_MIX: bool;

    fn name(self) -> &'static str;
    fn choice(self, example: &Self::Value) -> Choice;
}

/// A cell, and its value under each convention that can read it.
pub(super) struct Readings<C: Convention> {
    row: usize,
    text: String,
    values: Vec<(C, C::Value)>,
}

impl<C: Convention> Readings<C> {
    pub fn new(row: usize, text: &str, read: impl Fn(C) -> Option<C::Value>) -> Self {
        Self { row, text: text.to_owned(), values: C::ALL.iter().filter_map(|&c| Some((c, read(c)?))).collect() }
    }

    fn under(&self, convention: C) -> Option<&C::Value> {
        self.values.iter().find(|(other, _)| *other == convention).map(|(_, value)| value)
    }

    fn rules_out(&self, convention: C) -> bool {
        !self.values.is_empty() && self.under(convention).is_none()
    }

    /// Its value, if every convention reads it the same.
    pub fn plain_value(&self) -> Option<&C::Value> {
        let (_, value) = self.values.first()?;
        (self.values.len() == C::ALL.len() && !self.is_ambiguous(C::ALL)).then_some(value)
    }

    /// Which conventions read it, and which of them agree.
    fn pattern(&self) -> impl Iterator<Item = (C, Option<usize>)> {
        self.values.iter().map(|(convention, value)| (*convention, self.values.iter().position(|it| it.1 == *value)))
    }

    fn is_ambiguous(&self, among: &[C]) -> bool {
        let mut values = among.iter().filter_map(|convention| self.under(*convention));
        values.next().is_some_and(|first| values.any(|other| other != first))
    }
}

/// What a column's cells say of its convention. Of the cells that say the same, only the first is kept.
pub(super) struct Evidence<C: Convention>(Vec<Readings<C>>);

impl<C: Convention> Evidence<C> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn add(&mut self, cell: Readings<C>) {
        if self.0.iter().all(|other| other.pattern().ne(cell.pattern())) {
            self.0.push(cell);
        }
    }

    /// Chooses a convention. `usual` is chosen if nothing is `given` and no cell rules it out.
    pub fn settle(&self, given: Option<C>, usual: Option<C>, report: &mut Report) -> Settled<C> {
        let cells = || self.0.iter();
        let mut open: Vec<_> = C::ALL.iter().copied().filter(|c| !cells().any(|cell| cell.rules_out(*c))).collect();
        if let Some(chosen) = given.or(usual.filter(|usual| open.contains(usual))) {
            open = vec![chosen];
        }
        if open.is_empty() {
            if !C::MAY_MIX || cells().any(|cell| cell.is_ambiguous(C::ALL)) {
                mixed(cells).into_iter().for_each(|problem| report.problem(problem));
            }
            open = C::ALL.to_vec();
        } else if let Some(cell) = cells().find(|cell| cell.is_ambiguous(&open)) {
            let message =
                format!("{} can be read in more than one way, and no other row settles it.", quote(&cell.text));
            let choices = open.iter().filter_map(|c| Some(c.choice(cell.under(*c)?)));
            report.problem(Problem::at(cell.row, message).ask(C::QUESTION, choices));
        }
        Settled { open, given }
    }
}

/// The conventions that a column can be read by.
pub(super) struct Settled<C> {
    open: Vec<C>,
    given: Option<C>,
}

impl<C: Convention> Settled<C> {
    /// Reads a cell that was among the evidence. It gets a value unless a problem is reported.
    pub fn value(&self, cell: &Readings<C>, report: &mut Report) -> Option<C::Value> {
        let value = self.open.iter().find_map(|convention| cell.under(*convention)).cloned();
        if value.is_none() {
            let cause = match self.given {
                Some(given) if !cell.values.is_empty() => format!("cannot be read {}, as was chosen", given.name()),
                _ => format!("is not {}", C::EXPECTED),
            };
            report.problem(Problem::at(cell.row, format!("{} {cause}.", quote(&cell.text))));
        }
        value
    }

    /// Reads any other cell, if that can be done in only one way.
    pub fn sure_value(&self, read: impl Fn(C) -> Option<C::Value>) -> Option<C::Value> {
        let mut values = self.open.iter().filter_map(|convention| read(*convention));
        values.next().filter(|first| values.all(|other| other == *first))
    }
}

/// Names two cells that no one convention reads.
fn mixed<'a, C: Convention, Cells: Iterator<Item = &'a Readings<C>>>(cells: impl Fn() -> Cells) -> Option<Problem> {
    let first = cells().filter(|cell| !cell.values.is_empty()).min_by_key(|cell| cell.values.len())?;
    let way = first.values.first()?.0;
    let other = cells().find(|cell| cell.rules_out(way))?;
    let message = format!(
        "{} is written {}, but {} in row {} is written {}. Write them all one way.",
        quote(&other.text),
        other.values.first()?.0.name(),
        quote(&first.text),
        first.row,
        way.name()
    );
    Some(Problem::at(other.row, message))
}
