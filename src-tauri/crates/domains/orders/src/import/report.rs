//! What an import did or would do, or what stands in its way.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::options::Setting;
use crate::Order;

/// This limit applies separately to the problems that an option resolves and to those that none does.
const MOST_PROBLEMS: usize = 20;
const MOST_NAMED: usize = 5;
const LONGEST_QUOTE: usize = 60;

#[derive(Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ImportReport")]
pub struct Report {
    /// False for a dry run, and whenever there are problems.
    pub imported: bool,
    pub problems: Vec<Problem>,
    /// How many more there are than are listed.
    pub more_problems: usize,
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// Whose export the file is, such as "Shopify's orders".
    pub recognised: Option<String>,
    /// The choices that were taken from an earlier file with the same headers, each as its option and value.
    pub remembered: Vec<String>,
    /// The headers of the columns that are not kept, since they may hold card or bank details.
    pub columns_left_out: Vec<String>,
    /// Choices that need no answer, but that the owner should see.
    pub offers: Vec<Picker>,
    /// What was left out, joined or kept, in sentences.
    pub notes: Vec<String>,
    /// The column that each field is read from, and other choices that have a default.
    pub columns: Vec<Picker>,
    /// The file's first orders, as they are stored.
    pub first_orders: Vec<Order>,
}

impl Report {
    pub(super) fn problem(&mut self, problem: Problem) {
        let alike = self.problems.iter().filter(|other| other.picker.is_some() == problem.picker.is_some());
        if alike.count() < MOST_PROBLEMS {
            self.problems.push(problem);
        } else {
            self.more_problems += 1;
        }
    }

    /// Adds the problem, unless an earlier one asks the same question.
    pub(super) fn problem_once(&mut self, problem: Problem) {
        let label = |problem: &Problem| problem.picker.as_ref().map(|picker| picker.label.clone());
        if self.problems.iter().all(|other| label(other) != label(&problem)) {
            self.problem(problem);
        }
    }

    /// Adds the note "`what`: a, b and 3 more.", unless nothing is `named`.
    pub(super) fn note(&mut self, what: &str, named: &Named) {
        let first = named.first.join(", ");
        match named.count {
            0 => {}
            1..=MOST_NAMED => self.notes.push(format!("{what}: {first}.")),
            all => self.notes.push(format!("{what}: {first} and {} more.", all - MOST_NAMED)),
        }
    }
}

/// The rows or orders that a note is about. Only the first few are kept, and the rest are counted.
#[derive(Default)]
pub(super) struct Named {
    first: Vec<String>,
    count: usize,
}

impl Named {
    pub fn push(&mut self, item: impl Display) {
        self.count += 1;
        if self.first.len() < MOST_NAMED {
            self.first.push(item.to_string());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

impl<Item: Display> FromIterator<Item> for Named {
    fn from_iter<Items: IntoIterator<Item = Item>>(items: Items) -> Self {
        let mut named = Self::default();
        items.into_iter().for_each(|item| named.push(item));
        named
    }
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[ts(rename = "ImportProblem")]
pub struct Problem {
    /// As a spreadsheet numbers it.
    pub row: Option<usize>,
    pub message: String,
    /// `null` when the file itself must be corrected.
    pub picker: Option<Picker>,
}

impl Problem {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { row: None, message: message.into(), picker: None }
    }

    pub(super) fn at(row: usize, message: impl Into<String>) -> Self {
        Self { row: Some(row), ..Self::new(message) }
    }

    pub(super) fn ask(self, label: impl Into<String>, choices: impl IntoIterator<Item = Choice>) -> Self {
        let picker = Picker { label: label.into(), choices: choices.into_iter().collect(), chosen: None };
        Self { picker: Some(picker), ..self }
    }
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[ts(rename = "ImportPicker")]
pub struct Picker {
    /// What is being chosen. No two pickers of a file share it.
    pub label: String,
    pub choices: Vec<Choice>,
    /// The index of the choice in force.
    pub chosen: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[ts(rename = "ImportChoice")]
pub struct Choice {
    pub label: String,
    pub option: Setting,
    pub value: String,
}

impl Choice {
    pub(super) fn new(option: Setting, value: impl Into<String>, label: impl Into<String>) -> Self {
        Self { label: label.into(), option, value: value.into() }
    }
}

/// A cell's text, for a message.
pub(super) fn quote(text: &str) -> String {
    format!("\"{}\"", salver_core::text::clip(text, LONGEST_QUOTE))
}
