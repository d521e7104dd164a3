//! Evaluating expressions for one file, within a budget of steps.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::dates::Duration;
use super::expression::{Expression, Form};
use super::operators;
use super::value::Value;
use super::world::World;
use crate::obsidian::index::File;
use crate::obsidian::note::frontmatter::Properties;
use crate::obsidian::shown::{Part, Source};

/// Every value that is made costs steps by its size, so this bounds memory as well as time.
pub(super) const STEPS_PER_ROW: usize = 2_000_000;

pub(super) type Outcome<T = Value> = Result<T, Failure>;

pub(super) enum Failure {
    TooCostly,
    /// A value is not of a type that its place takes. Another note's may be.
    Misfit(Misfit),
}

pub(super) struct Misfit {
    pub why: String,
    /// [`Expression::has_worked`] of the innermost expression that failed.
    pub place: Option<Rc<Cell<bool>>>,
}

impl Failure {
    pub fn misfit(why: String) -> Self {
        Self::Misfit(Misfit { why, place: None })
    }
}

pub(super) struct Row<'a> {
    pub world: &'a World<'a>,
    pub file: &'a Arc<File>,
    properties: OnceCell<Properties>,
    pub variables: RefCell<Vec<(&'static str, Value)>>,
    sources: RefCell<Vec<Source>>,
    steps_left: Cell<usize>,
}

impl<'a> Row<'a> {
    pub fn new(world: &'a World<'a>, file: &'a Arc<File>) -> Self {
        let (properties, variables, sources) = Default::default();
        Self { world, file, properties, variables, sources, steps_left: STEPS_PER_ROW.into() }
    }

    /// The stored text that the values so far were made from.
    pub fn sources(&self) -> Vec<Source> {
        self.sources.borrow().clone()
    }

    pub fn uses(&self, file: &Arc<File>, part: Part) {
        let mut sources = self.sources.borrow_mut();
        if sources.last().is_none_or(|last| !Arc::ptr_eq(&last.0, file) || last.1 != part) {
            sources.push((file.clone(), part));
        }
    }

    pub fn spend(&self, steps: usize) -> Outcome<()> {
        for left in [&self.steps_left, &self.world.steps_left] {
            left.set(left.get().checked_sub(steps).ok_or(Failure::TooCostly)?);
        }
        Ok(())
    }

    pub fn properties(&self) -> &Properties {
        self.uses(self.file, Part::Properties);
        self.properties.get_or_init(|| self.world.properties(self.file))
    }

    pub fn evaluate(&self, expression: &Expression) -> Outcome {
        let value = self.value_of(&expression.form).map_err(|mut failure| {
            if let Failure::Misfit(misfit) = &mut failure {
                misfit.place.get_or_insert_with(|| expression.has_worked.clone());
            }
            failure
        })?;
        self.spend(value.weight().ok_or(Failure::TooCostly)?)?;
        if !matches!(value, Value::Null) {
            expression.has_worked.set(true);
        }
        Ok(value)
    }

    fn value_of(&self, form: &Form) -> Outcome {
        let all = |parts: &[Expression]| parts.iter().map(|part| self.evaluate(part)).collect::<Outcome<Vec<_>>>();
        Ok(match form {
            Form::Constant(value) => value.clone(),
            Form::List(items) => Value::List(all(items)?),
            Form::Object(fields) => {
                let fields = fields.iter().map(|(name, part)| Ok((name.clone(), self.evaluate(part)?)));
                Value::Object(fields.collect::<Outcome<_>>()?)
            }
            Form::Property(name) => match self.world.find(self.properties(), name) {
                Some((name, json)) => self.world.property(self.file, name, json),
                None => Value::Null,
            },
            Form::Variable(name) => {
                let variables = self.variables.borrow();
                variables.iter().rfind(|(known, _)| known == name).map_or(Value::Null, |(_, value)| value.clone())
            }
            Form::File => Value::File(self.file.clone()),
            Form::This => self.world.this.clone().map_or(Value::Null, Value::File),
            Form::Formula(formula) => self.evaluate(formula)?,
            Form::Field(of, name) => self.field(self.evaluate(of)?, name)?,
            Form::Index(parts) => match (self.evaluate(&parts[0])?, self.evaluate(&parts[1])?) {
                (Value::List(items), Value::Number(index)) => {
                    let index = if index < 0.0 { index + items.len() as f64 } else { index };
                    items.into_iter().nth(index as usize).filter(|_| index >= 0.0).unwrap_or(Value::Null)
                }
                (_, Value::Null) => Value::Null,
                (of, name) => self.field(of, &name.to_string())?,
            },
            Form::Function("if", parts) => {
                let branch = parts.get(if self.evaluate(&parts[0])?.is_truthy() { 1 } else { 2 });
                branch.map_or(Ok(Value::Null), |branch| self.evaluate(branch))?
            }
            Form::Function(name, parts) => self.function(name, &all(parts)?)?,
            Form::Method(of, name @ ("filter" | "map" | "reduce"), parts) => {
                self.each(self.evaluate(of)?, name, parts)?
            }
            Form::Method(of, name, parts) => self.method(self.evaluate(of)?, name, &all(parts)?)?,
            Form::Not(part) => Value::Bool(!self.evaluate(part)?.is_truthy()),
            Form::All(parts) => Value::Bool(!self.has_one(parts, false)?),
            Form::Any(parts) => Value::Bool(self.has_one(parts, true)?),
            Form::Operator(mark, parts) => {
                operators::apply(mark, &self.evaluate(&parts[0])?, &self.evaluate(&parts[1])?)?
            }
        })
    }

    /// Stops at the first part whose truth is `wanted`.
    fn has_one(&self, parts: &[Expression], wanted: bool) -> Outcome<bool> {
        for part in parts {
            if self.evaluate(part)?.is_truthy() == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn field(&self, of: Value, name: &str) -> Outcome {
        let number = match (&of, name) {
            (Value::Null, _) => return Ok(Value::Null),
            (Value::File(file), _) => return self.file_field(file, name),
            (Value::Object(fields), _) => {
                let exact = fields.iter().find(|(known, _)| known == name);
                let found = exact.or_else(|| fields.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)));
                return Ok(found.map_or(Value::Null, |(_, value)| value.clone()));
            }
            (Value::List(items), "length") => Some(items.len() as f64),
            (Value::Text(text) | Value::Tag(text), "length") => Some(text.chars().count() as f64),
            // One date less another is milliseconds by Obsidian's manual, and a duration in the app. Both are in use.
            (Value::Number(millis), _) => Duration::of(*millis).field(name),
            (Value::Duration(duration), _) => duration.field(name),
            _ => of.as_date().and_then(|date| date.field(name)),
        };
        number.map(Value::number).ok_or_else(|| Failure::misfit(format!("{} has no field {name}", of.described())))
    }
}
