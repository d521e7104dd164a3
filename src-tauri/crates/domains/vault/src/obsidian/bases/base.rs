//! A `.base` file, or the `base` block of a note, read as a question.

use std::sync::Arc;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use salver_core::text::clip;
use salver_core::{Code, Error, Result, suggest};
use serde_json::Value as Json;

use super::expression::{Expression, Form};
use super::question::{Column, MOST_COLUMNS, MOST_SORTS, Order, Question, Summary, unreadable};
use super::world::World;
use crate::obsidian::Visit;
use crate::obsidian::files::{VaultPath, fold};
use crate::obsidian::index::File;
use crate::obsidian::note::lines::BOM;

const LARGEST: usize = 256 << 10;
const MOST_NAMED: usize = 30;
const SECTIONS: [&str; 5] = ["filters", "formulas", "properties", "summaries", "views"];
/// The keys of a view that decide which rows it has.
const VIEW_KEYS: [&str; 5] = ["filters", "groupBy", "limit", "order", "sort"];
const SUMMARIES: [(&str, &str); 14] = [
    ("Average", "values.mean()"),
    ("Checked", "values.filter(value.isType('boolean') && value).length"),
    ("Earliest", "values.min()"),
    ("Empty", "values.filter(value.isEmpty()).length"),
    ("Filled", "values.filter(!value.isEmpty()).length"),
    ("Latest", "values.max()"),
    ("Max", "values.max()"),
    ("Median", "values.median()"),
    ("Min", "values.min()"),
    (
        "Range",
        "if(values.max().isType('date'), duration((values.max() - values.min()) + 'ms'), values.max() - values.min())",
    ),
    ("Stddev", "values.stddev()"),
    ("Sum", "values.sum()"),
    ("Unchecked", "values.filter(value.isType('boolean') && !value).length"),
    ("Unique", "values.filter(!value.isEmpty()).unique().length"),
];

/// Finds a base as a link would, so its folder and its ending may be left off.
pub(super) fn find(world: &World, typed: &str) -> Result<Arc<File>> {
    let (path, root) = (world.view.locate(typed)?, VaultPath::default());
    let found = world.resolve(&format!("{path}.base"), &root).or_else(|| world.resolve(path.as_str(), &root));
    found.cloned().ok_or_else(|| {
        let bases = world.files.iter().map(|file| &file.entry.path).filter(|path| path.is_base()).take(MOST_NAMED);
        let bases: Vec<_> = bases.inspect(|path| world.view.quote_name(path)).map(VaultPath::as_str).collect();
        let known = if bases.is_empty() { "none".into() } else { bases.join(", ") };
        Error::not_found(format!("There is no base {path}. The vault has {known}."))
    })
}

pub(super) fn read(vault: &Visit, path: &VaultPath, wanted: Option<&str>) -> Result<Question> {
    let base = yaml(vault, path)?;
    let wrong = |why: String| Error::invalid(format!("{path} cannot be run. {why}"));
    let mut question = Question::default();
    let views = base["views"].as_array().map_or(&[][..], Vec::as_slice);
    let names: Vec<_> = views.iter().map(|view| text(&view["name"])).collect();
    let index = wanted.map_or(Ok(0), |wanted| {
        let alike = || names.iter().position(|name| fold(name) == fold(wanted));
        let missing =
            || Error::not_found(format!("{path} has no view {wanted}. It has: {}.", clip(&names.join(", "), 2000)));
        names.iter().position(|name| name == wanted).or_else(alike).ok_or_else(missing)
    })?;
    let view = views.get(index).unwrap_or(&Json::Null);
    check_shape(&base, view).map_err(wrong)?;
    let formulas = base["formulas"].as_object().into_iter().flatten();
    question.language.formulas = formulas.map(|(name, source)| (name.clone(), text(source))).collect();
    for filter in [&base["filters"], &view["filters"]].into_iter().filter(|filter| !filter.is_null()) {
        let filter = question.filter(filter, path)?;
        question.filters.push(filter);
    }
    question.filtered_by = question.language.mentions.clone();
    question.arrange(&base, view).map_err(wrong)?;
    let names = names.iter().take(MOST_NAMED).map(|name| clip(name, 100)).collect();
    question.view = Some((clip(&text(&view["name"]), 100), names));
    Ok(question)
}

fn yaml(vault: &Visit, path: &VaultPath) -> Result<Json> {
    let not_a_base = || Error::invalid(format!("{path} is neither a .base file nor a note with a base block."));
    if !path.is_base() && !path.is_note() {
        return Err(not_a_base());
    }
    let whole = vault.view.text(path)?.unwrap_or_default();
    let whole = whole.trim_start_matches(BOM);
    let yaml = if path.is_base() { whole.to_owned() } else { first_block(whole).ok_or_else(not_a_base)? };
    if yaml.len() > LARGEST {
        return Err(Error::new(Code::TooLarge, format!("The base {path} is larger than {} KiB.", LARGEST >> 10)));
    }
    vault.quote(path, &yaml);
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(&yaml, options).map_err(|cause| {
        Error::invalid(format!("{path} is not valid YAML: {}.", cause.to_string().lines().next().unwrap_or_default()))
    })
}

fn first_block(note: &str) -> Option<String> {
    let mut events = Parser::new(note);
    events.find(
        |event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if info.trim() == "base"),
    )?;
    Some(
        events.map_while(|event| if let Event::Text(text) = event { Some(text.into_string()) } else { None }).collect(),
    )
}

/// Plugins may add keys of their own, so only a key that is one slip away from a known one is refused.
fn check_shape(base: &Json, view: &Json) -> Result<(), String> {
    for (part, known) in [(base, SECTIONS), (view, VIEW_KEYS)] {
        if !part.is_object() && !part.is_null() {
            return Err(format!("{} is not `name: value` lines.", clip(&part.to_string(), 100)));
        }
        for key in part.as_object().into_iter().flat_map(|keys| keys.keys()) {
            let letters = |word: &str| word.to_lowercase().replace(['_', ' ', 's'], "");
            if let Some(meant) = known.iter().find(|known| **known != key && letters(known) == letters(key)) {
                return Err(format!("It has {key} in place of {meant}."));
            }
        }
    }
    let lists = [("views", base), ("order", view), ("sort", view)];
    let wrong = lists.iter().find(|(key, part)| !part[key].is_null() && !part[key].is_array());
    wrong.map_or(Ok(()), |(key, _)| Err(format!("Its {key} is not a list.")))
}

fn text(json: &Json) -> String {
    match json {
        Json::String(text) => text.clone(),
        Json::Null => String::new(),
        other => other.to_string(),
    }
}

impl Question {
    fn filter(&mut self, filter: &Json, path: &VaultPath) -> Result<Expression> {
        let wrong = |why: String| unreadable(path.as_str(), &text(filter), &why);
        let only_entry = filter.as_object().filter(|group| group.len() == 1).and_then(|group| group.iter().next());
        let form = match (filter, only_entry) {
            (Json::String(_) | Json::Bool(_), _) => return self.language.parse(&text(filter)).map_err(wrong),
            (_, Some((key, parts))) if ["and", "or", "not"].contains(&key.as_str()) => {
                let parts = parts.as_array().map_or(std::slice::from_ref(parts), Vec::as_slice);
                let parts = parts.iter().filter(|part| !part.is_null()).map(|part| self.filter(part, path));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                match key.as_str() {
                    "not" => Form::Not(Box::new(Expression::new(Form::Any(parts)).map_err(wrong)?)),
                    "or" if !parts.is_empty() => Form::Any(parts),
                    _ => Form::All(parts),
                }
            }
            _ => return Err(wrong("A filter is an expression, or one of and, or and not with a list.".into())),
        };
        Expression::new(form).map_err(wrong)
    }

    /// Reads a view's columns, order, groups, limit and summaries.
    fn arrange(&mut self, base: &Json, view: &Json) -> Result<(), String> {
        let list = |key: &str| view[key].as_array().into_iter().flatten();
        if list("order").count() > MOST_COLUMNS || list("sort").count() > MOST_SORTS {
            return Err(format!("It has more than {MOST_COLUMNS} columns, or sorts by more than {MOST_SORTS}."));
        }
        let columns = list("order").filter_map(|name| self.column_or_warning(&text(name))).collect();
        self.columns = Some(columns);
        // Early versions of Obsidian wrote `column`. Later ones leave such entries in place, and add their own.
        let key = if list("sort").any(|entry| entry.get("property").is_some()) { "property" } else { "column" };
        for entry in list("sort").filter(|entry| key == "column" || entry.get("column").is_none()) {
            let order = self.order_of(entry, key)?;
            self.sort.extend(order);
        }
        if !view["groupBy"].is_null() {
            self.group_by = self.order_of(&view["groupBy"], "property")?;
        }
        if !view["limit"].is_null() {
            let limit = text(&view["limit"]).parse().map_err(|_| "Its limit is not a whole number.")?;
            self.limit = Some(limit).filter(|limit| *limit > 0);
        }
        for (column, name) in view["summaries"].as_object().into_iter().flatten().take(MOST_NAMED) {
            let name = text(name);
            let built_in = || SUMMARIES.iter().find(|known| known.0 == name).map(|known| known.1.to_owned());
            let source = base["summaries"].get(&name).map(text).or_else(built_in).ok_or_else(|| {
                format!("There is no summary {name}.{}", suggest::hint(&name, SUMMARIES.map(|known| known.0)))
            })?;
            let formula = self.language.parse_with(&source, &["values"]).map_err(|why| format!("In {name}: {why}"))?;
            let summary = self.column_or_warning(column).map(|of| Summary { of, name, formula });
            self.summaries.extend(summary);
        }
        Ok(())
    }

    fn order_of(&mut self, entry: &Json, key: &str) -> Result<Option<Order>, String> {
        let name = entry.as_str().or(entry[key].as_str());
        let name = name.ok_or_else(|| format!("{} names no property.", clip(&entry.to_string(), 100)))?;
        let is_descending = match text(&entry["direction"]).to_uppercase().as_str() {
            "DESC" => true,
            "ASC" | "" => false,
            other => return Err(format!("The direction {} is neither ASC nor DESC.", clip(other, 100))),
        };
        Ok(self.column_or_warning(name).map(|column| Order { by: column.expression, is_descending }))
    }

    /// Obsidian runs a view that shows a broken or deleted formula, so that is a warning. A view gives names, not
    /// expressions: `note.Last contact` is one.
    fn column_or_warning(&mut self, name: &str) -> Option<Column> {
        let read = match name.split_once('.') {
            Some(("formula", formula)) => self.language.formula(formula),
            Some(("file", _)) => self.language.parse(name),
            Some(("note", property)) => self.language.property(property.to_owned()),
            _ => self.language.property(name.to_owned()),
        };
        let read = read.inspect_err(|why| self.warnings.push(clip(&format!("{name} is left out. {why}"), 300)));
        Some(Column { name: name.strip_prefix("note.").unwrap_or(name).to_owned(), expression: read.ok()? })
    }
}
