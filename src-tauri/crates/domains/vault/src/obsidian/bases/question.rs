//! What is asked: the caller's arguments, added to a base's view if one is named.

use std::collections::BTreeSet;

use salver_core::text::clip;
use salver_core::{Error, Result};

use super::expression::Expression;
use super::parser::{Language, Mention};
use super::world::World;

pub(super) const MOST_COLUMNS: usize = 100;
pub(super) const MOST_SORTS: usize = 20;

/// The caller's arguments. None of them is blank.
pub struct Request {
    pub filter: Option<String>,
    pub select: Vec<String>,
    pub sort: Option<String>,
    pub group_by: Option<String>,
    pub base: Option<String>,
    pub view: Option<String>,
    pub page: Option<i64>,
}

pub(super) struct Column {
    pub name: String,
    pub expression: Expression,
}

pub(super) struct Order {
    pub by: Expression,
    pub is_descending: bool,
}

/// One value over all the rows, such as a column's sum.
pub(super) struct Summary {
    pub of: Column,
    pub name: String,
    /// It reads the column as `values`.
    pub formula: Expression,
}

#[derive(Default)]
pub(super) struct Question {
    pub language: Language,
    pub filters: Vec<Expression>,
    /// `None` stands for all of a note's properties.
    pub columns: Option<Vec<Column>>,
    pub sort: Vec<Order>,
    pub group_by: Option<Order>,
    pub limit: Option<usize>,
    pub summaries: Vec<Summary>,
    /// The base's view that is run, and the names of all its views.
    pub view: Option<(String, Vec<String>)>,
    /// What the filters name. If the vault lacks one of these, that may be why nothing matches.
    pub filtered_by: BTreeSet<Mention>,
    /// What the caller named. A property among these must exist.
    pub typed: BTreeSet<Mention>,
    pub warnings: Vec<String>,
}

impl Question {
    /// The caller's filter narrows a base's, and its other arguments take the place of the view's.
    pub fn add(&mut self, request: &Request, world: &World) -> Result<()> {
        self.language.mentions.clear();
        if let Some(filter) = &request.filter {
            self.filters.push(self.language.parse(filter).map_err(|why| unreadable("where", filter, &why))?);
            self.filtered_by.extend(self.language.mentions.clone());
        }
        if request.select.len() > MOST_COLUMNS {
            return Err(Error::invalid(format!("select has more than {MOST_COLUMNS} entries.")));
        }
        if !request.select.is_empty() {
            let column =
                |name: &String| Ok(Column { expression: self.column("select", name, world)?, name: name.clone() });
            self.columns = Some(request.select.iter().map(column).collect::<Result<_>>()?);
        }
        if let Some(sort) = &request.sort {
            let parts = split_at_commas(sort);
            if parts.len() > MOST_SORTS {
                return Err(Error::invalid(format!("sort has more than {MOST_SORTS} parts.")));
            }
            self.sort = parts.into_iter().map(|part| self.order("sort", part, world)).collect::<Result<_>>()?;
        }
        if let Some(group_by) = &request.group_by {
            self.group_by = Some(self.order("groupBy", group_by, world)?);
        }
        self.typed = self.language.mentions.clone();
        if world.this.is_none() && self.typed.contains(&Mention::This) {
            return Err(Error::invalid("`this` means a base's own file, and no base was given.")
                .advise("Name the note, as in file.hasLink(\"Ann Lee\"), or write file for the note that is tested."));
        }
        Ok(())
    }

    /// Reads `x`, `x asc`, `x desc` or `-x`.
    fn order(&mut self, argument: &str, source: &str, world: &World) -> Result<Order> {
        let source = source.trim();
        let (source, is_descending) = match source.rsplit_once(char::is_whitespace) {
            Some((by, direction)) if direction.eq_ignore_ascii_case("desc") => (by, true),
            Some((by, direction)) if direction.eq_ignore_ascii_case("asc") => (by, false),
            _ => source.strip_prefix('-').filter(|by| is_name(by)).map_or((source, false), |by| (by, true)),
        };
        Ok(Order { by: self.column(argument, source, world)?, is_descending })
    }

    /// A name that stands alone may hold spaces and hyphens.
    fn column(&mut self, argument: &str, source: &str, world: &World) -> Result<Expression> {
        let source = source.trim();
        let name = source.strip_prefix("note.").unwrap_or(source);
        let could_be_name = is_name(name) && name.contains([' ', '-']) && !name.contains('.');
        let read = match could_be_name && (!name.contains(" - ") || world.has_property(name)) {
            true => self.language.property(name.to_owned()),
            false => self.language.parse(source),
        };
        read.map_err(|why| unreadable(argument, source, &why))
    }
}

pub(super) fn unreadable(place: &str, source: &str, why: &str) -> Error {
    Error::invalid(format!("Cannot use `{}` in {place}. {}", clip(source, 200), clip(why, 1000)))
}

fn is_name(text: &str) -> bool {
    !text.contains(|c: char| c.is_ascii_punctuation() && !"_-.".contains(c))
}

/// Commas between brackets or quotation marks belong to an expression.
fn split_at_commas(text: &str) -> Vec<&str> {
    let (mut depth, mut quote) = (0, None);
    let is_boundary = |c: char| {
        match (c, quote) {
            (_, Some(open)) if c == open => quote = None,
            ('"' | '\'', None) => quote = Some(c),
            ('(' | '[' | '{', None) => depth += 1,
            (')' | ']' | '}', None) => depth -= 1,
            _ => {}
        }
        c == ',' && depth == 0 && quote.is_none()
    };
    text.split(is_boundary).collect()
}
