//! Answering a question: filter, sort, limit, group, and one page of the rows.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use salver_core::text::clip;
use salver_core::{Code, Error, Result};
use serde_json::{Map, Value as Json, json};

use super::base;
use super::expression::Expression;
use super::operators::Key;
use super::parser::Mention;
use super::question::{Question, Request, Summary};
use super::row::{Failure, Misfit, Outcome, Row};
use super::value::Value;
use super::world::World;
use crate::obsidian::Visit;
use crate::obsidian::index::File;
use crate::obsidian::shown::{Page, Part, Source};

const ROWS_PER_PAGE: usize = 200;
const LONGEST_VALUE: usize = 500;
const LARGEST_ROW: usize = 8000;
const MOST_GROUPS: usize = 100;
const LONGEST_GROUP: usize = 60;
const MOST_PROBLEMS: usize = 10;

struct Match<'a> {
    file: &'a Arc<File>,
    keys: Vec<Key>,
    /// Its key, and its value as JSON text, since `Lead` and `lead` have one key and are two groups.
    group: (Key, String),
}

struct Run<'a> {
    vault: &'a Visit,
    world: &'a World<'a>,
    question: &'a Question,
    /// The first few, and then one for each further place that fails.
    misfits: Vec<(Misfit, Vec<Source>, &'a Arc<File>)>,
    failing_places: HashSet<*const std::cell::Cell<bool>>,
    misfit_count: usize,
}

/// `files` is the whole vault, and `scope` the files that may be in the answer.
pub fn answer(
    vault: &Visit,
    files: &[Arc<File>],
    scope: &[Arc<File>],
    types: &Json,
    request: &Request,
) -> Result<Json> {
    let mut world = World::new(&vault.view, files, super::Date::of(vault.clock.now()), types);
    world.this = request.base.as_ref().map(|typed| base::find(&world, typed)).transpose()?;
    let mut question = match &world.this {
        Some(file) => base::read(vault, &file.entry.path, request.view.as_deref())?,
        None if request.view.is_some() => return Err(Error::invalid("A view belongs to a base. Give base too.")),
        None => Question::default(),
    };
    question.add(request, &world)?;
    let guesses = world.take_guesses(vault, &question.typed);
    question.warnings.extend(guesses);
    let misspelt = world.lacking(vault, question.typed.iter().filter(|it| matches!(it, Mention::Property(_))));
    if !misspelt.is_empty() {
        return Err(Error::invalid(misspelt.join(" ")).advise("Call again with one of those. Text needs quotes."));
    }
    let (misfits, failing_places) = Default::default();
    Run { vault, world: &world, question: &question, misfits, failing_places, misfit_count: 0 }
        .answer(scope, request.page)
}

impl<'a> Run<'a> {
    fn answer(mut self, scope: &'a [Arc<File>], page: Option<i64>) -> Result<Json> {
        let (vault, world, question) = (self.vault, self.world, self.question);
        let matches = self.matches(scope)?;
        self.ensure_every_place_works()?;
        let mut warnings = world.lacking(vault, &question.filtered_by);
        if matches.is_empty() && !warnings.is_empty() {
            return Err(Error::not_found(format!("Nothing matches. {}", warnings.join(" "))));
        }
        warnings.extend(question.warnings.iter().take(MOST_PROBLEMS).cloned());
        if let Some(base) = world.this.as_ref().filter(|_| question.filtered_by.contains(&Mention::This)) {
            warnings.push(format!("In the filters, `this` is {}, not a note that embeds it.", base.entry.path));
        }
        let problems = self.problems();
        let page = Page::of(matches.iter().map(|found| self.row(found)), page, ROWS_PER_PAGE)?;
        if question.view.is_none() {
            self.ensure_every_place_works()?;
        }
        vault.quote_parts(&page.origins.concat());
        let (groups, total_groups) = self.groups(&matches)?.unzip();
        let summaries = question.summaries.iter().map(|summary| self.summary(summary, &matches));
        Ok(page.after(json!({
            "today": world.now.day().to_string(),
            "view": question.view.as_ref().map(|(name, _)| name),
            "views": question.view.as_ref().map(|(_, names)| names).filter(|names| names.len() > 1),
            "warnings": warnings,
            "couldNotEvaluate": problems,
            "commonValues": matches.is_empty().then(|| world.common_values(vault, scope, &question.filtered_by)),
            "groups": groups,
            "totalGroups": total_groups,
            "summaries": summaries.collect::<Result<Vec<_>>>()?,
        })))
    }

    fn matches(&mut self, scope: &'a [Arc<File>]) -> Result<Vec<Match<'a>>> {
        let (question, mut matches) = (self.question, Vec::new());
        let wants_all_files = question.view.is_some() || question.filtered_by.contains(&Mention::Extension);
        let takes_part = |file: &&Arc<File>| if file.entry.path.is_note() { !file.is_unread } else { wants_all_files };
        'files: for file in scope.iter().filter(takes_part) {
            let row = Row::new(self.world, file);
            for filter in &question.filters {
                if !self.value(&row, filter)?.is_truthy() {
                    continue 'files;
                }
            }
            let keys = question.sort.iter().map(|order| Ok(Key::of(&self.value(&row, &order.by)?)));
            let keys = keys.collect::<Result<_>>()?;
            let group = question.group_by.as_ref().map(|order| self.value(&row, &order.by)).transpose()?;
            let group = group.map(|value| (Key::of(&value), group_name(&value).to_string())).unwrap_or_default();
            matches.push(Match { file, keys, group });
        }
        matches.sort_by(|a, b| {
            let keys = a.keys.iter().zip(&b.keys).zip(&question.sort);
            keys.fold(Ordering::Equal, |so_far, ((a, b), order)| so_far.then_with(|| a.order(b, order.is_descending)))
        });
        matches.truncate(question.limit.unwrap_or(usize::MAX));
        if let Some(order) = &question.group_by {
            matches.sort_by(|a, b| a.group.0.order(&b.group.0, order.is_descending).then(a.group.1.cmp(&b.group.1)));
        }
        Ok(matches)
    }

    /// A value that does not fit is recorded, and counts as none.
    fn value(&mut self, row: &Row<'a>, expression: &Expression) -> Result<Value> {
        Ok(self.attempt(row, expression)?.unwrap_or(Value::Null))
    }

    fn attempt(&mut self, row: &Row<'a>, expression: &Expression) -> Result<Result<Value, String>> {
        Ok(affordable(row.evaluate(expression))?.map_err(|misfit| {
            let why = misfit.why.clone();
            let is_new_place = misfit.place.as_ref().is_some_and(|place| self.failing_places.insert(Rc::as_ptr(place)));
            self.misfit_count += 1;
            if is_new_place || self.misfits.len() < MOST_PROBLEMS {
                self.misfits.push((misfit, row.sources(), row.file));
            }
            why
        }))
    }

    /// What fails for every note that it is tried on is the question's fault.
    fn ensure_every_place_works(&self) -> Result<()> {
        let never_worked = |misfit: &Misfit| misfit.place.as_ref().is_some_and(|has_worked| !has_worked.get());
        self.misfits.iter().find(|(misfit, ..)| never_worked(misfit)).map_or(Ok(()), |(misfit, sources, file)| {
            self.vault.quote(&file.entry.path, "");
            self.vault.quote_parts(sources);
            let (path, why) = (&file.entry.path, clip(&misfit.why, LONGEST_VALUE));
            Err(Error::invalid(format!("A part of the query works for no note. In {path}, {why}.")))
        })
    }

    fn problems(&self) -> Option<Json> {
        let named = self.misfits.iter().take(MOST_PROBLEMS).map(|(misfit, sources, file)| {
            self.vault.quote(&file.entry.path, "");
            self.vault.quote_parts(sources);
            json!({"vaultSubPath": file.entry.path, "why": clip(&misfit.why, LONGEST_VALUE)})
        });
        (self.misfit_count > 0).then(|| json!({"total": self.misfit_count, "items": named.collect::<Vec<_>>()}))
    }

    fn row(&mut self, found: &Match<'a>) -> Result<(Json, Vec<Source>)> {
        let (row, question) = (Row::new(self.world, found.file), self.question);
        row.uses(found.file, Part::Name);
        let mut item = json!({"vaultSubPath": found.file.entry.path});
        if let Some(order) = &question.group_by {
            item["group"] = group_name(&self.value(&row, &order.by)?);
        }
        let mut cells = Vec::new();
        for column in question.columns.iter().flatten() {
            let cell = self.attempt(&row, &column.expression)?;
            cells.push((column.name.clone(), cell.map_or_else(|why| json!({"error": why}), |value| value.to_json())));
        }
        if question.columns.is_none() {
            cells.extend(row.properties().clone());
        }
        let (mut values, mut bytes, count) = (Map::new(), 0, cells.len());
        for (index, (name, value)) in cells.into_iter().enumerate() {
            let (name, value) = (clip(&name, LONGEST_VALUE), clipped(value, LONGEST_VALUE));
            bytes += name.len() + value.to_string().len() + "\"\":,".len();
            if bytes > LARGEST_ROW {
                item["valuesLeftOut"] = json!(count - index);
                break;
            }
            values.insert(name, value);
        }
        item["values"] = values.into();
        Ok((item, row.sources()))
    }

    /// The first groups with their sizes, and how many there are.
    fn groups(&mut self, matches: &[Match<'a>]) -> Result<Option<(Vec<Json>, usize)>> {
        let Some(order) = &self.question.group_by else { return Ok(None) };
        let all = || matches.chunk_by(|a, b| a.group == b.group);
        let (mut groups, mut sources) = (Vec::new(), Vec::new());
        for group in all().take(MOST_GROUPS) {
            let row = Row::new(self.world, group[0].file);
            groups.push(json!({"group": group_name(&self.value(&row, &order.by)?), "total": group.len()}));
            sources.extend(row.sources());
        }
        self.vault.quote_parts(&sources);
        Ok(Some((groups, all().count())))
    }

    fn summary(&self, Summary { of, name, formula }: &Summary, matches: &[Match<'a>]) -> Result<Json> {
        let mut summary = json!({"of": clip(&of.name, LONGEST_GROUP), "summary": clip(name, LONGEST_GROUP)});
        let Some(first) = matches.first() else { return Ok(summary) };
        let (whole, mut sources) = (Row::new(self.world, first.file), Vec::new());
        let values = matches.iter().map(|found| {
            let row = Row::new(self.world, found.file);
            let value = row.evaluate(&of.expression);
            sources.extend(row.sources());
            value.and_then(|value| whole.spend(value.weight().unwrap_or(usize::MAX)).map(|()| value))
        });
        let outcome = values.collect::<Outcome<_>>().and_then(|values| {
            whole.variables.borrow_mut().push(("values", Value::List(values)));
            whole.evaluate(formula)
        });
        let outcome = affordable(outcome)?;
        // A number or a date repeats no words, and quoting would read every note.
        if !matches!(outcome, Ok(Value::Number(_) | Value::Date(_) | Value::Duration(_) | Value::Null)) {
            self.vault.quote_parts(&[sources, whole.sources()].concat());
        }
        match outcome {
            Ok(value) => summary["value"] = clipped(value.to_json(), LONGEST_GROUP),
            Err(misfit) => summary["error"] = clip(&misfit.why, LONGEST_VALUE).into(),
        }
        Ok(summary)
    }
}

fn affordable(outcome: Outcome) -> Result<Result<Value, Misfit>> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(Failure::Misfit(misfit)) => Ok(Err(misfit)),
        Err(Failure::TooCostly) => {
            Err(Error::new(Code::TooLarge, "The query takes too many steps, or builds too large a value.")
                .advise("Simplify it, or put a narrow condition first."))
        }
    }
}

fn group_name(value: &Value) -> Json {
    if value.is_empty() { Json::Null } else { clipped(value.to_json(), LONGEST_GROUP) }
}

/// A long list or object becomes the start of its JSON text.
fn clipped(value: Json, most: usize) -> Json {
    match value {
        Json::String(text) => clip(&text, most).into(),
        other if other.to_string().chars().count() > most => clip(&other.to_string(), most).into(),
        other => other,
    }
}
