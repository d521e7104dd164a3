//! Splits a Dataview query into the expressions that it shows. Dataview renders each result as Markdown, so a query
//! that computes a text can make a picture of parts that are none.

use super::column::Column;
use super::expression;
use super::pieces::letters;
use super::tokens::{self, is_in, is_name, is_operand, neighbours, nesting};

const KINDS: &str = "calendar list table task";
/// Clauses that choose and order the rows, and show nothing.
const UNSHOWN: &str = "from limit sort where";
/// In a `TASK` query, a name may be the task's own text. These reach only its heading, from which Dataview has taken
/// all signs.
const HEADING: &str = "header section subpath";
/// So many columns are read as one, and more clauses than this are not read, which keeps the work linear.
const MOST_PARTS: usize = 50;

type Tokens<'a> = Vec<&'a str>;

/// Returns the query's columns and clauses that compute a text. A plain query has none.
pub(super) fn columns(query: &str) -> Vec<Column> {
    let tokens = tokens::of(query);
    let (own, clauses) = shown_parts(&tokens);
    // Where the texts in quotes end is then unsure, and a CSV file's fields are in no note.
    let is_opaque = tokens.iter().any(|token| token.starts_with("[[") && token.contains('"'))
        || tokens.array_windows().any(|[name, next]| is_in("csv", name) && *next == "(");
    if is_opaque || clauses.len() > MOST_PARTS {
        return vec![Column { reads_anything: true, cuts: true, ..Column::default() }];
    }
    let is_of_tasks = tokens.first().is_some_and(|kind| is_in("task", kind));
    let (mut defined, mut columns) = (Vec::<(Vec<String>, Column)>::new(), Vec::new());
    for (at, part) in clauses.iter().chain(&own).enumerate() {
        let mut column = expression::read(part);
        let computes = column.computes();
        let words: Vec<_> = part.iter().copied().map(letters).collect();
        // In brackets, a clause's result can be named by its expression.
        let is_used = |names: &[String]| part.contains(&"[") || names.iter().any(|name| words.contains(name));
        defined.iter().filter(|(names, _)| is_used(names)).for_each(|(_, clause)| column.draw_on(clause));
        column.reads_anything |= is_of_tasks && column.names.iter().any(|name| !is_in(HEADING, name));
        column.builds |= column.can_start_markup(&[]);
        if at < clauses.len() {
            defined.push((names_of_result(part), column.clone()));
        }
        columns.extend((computes || column.builds).then_some(column));
    }
    columns
}

/// The names by which a later expression can use a clause's result. A clause ends at the word `group` or `flatten`,
/// even if that is its name.
fn names_of_result(clause: &[&str]) -> Vec<String> {
    let given = clause.array_windows().filter(|[word, _]| is_in("as", word)).map(|[_, name]| *name);
    given.chain(["key", "group", "flatten"]).map(letters).collect()
}

/// The tokens of each column, and those of each `FLATTEN` and `GROUP BY` clause.
fn shown_parts<'a>(tokens: &[&'a str]) -> (Vec<Tokens<'a>>, Vec<Tokens<'a>>) {
    enum Part {
        Columns,
        Clause,
        Unshown,
    }
    let (mut own, mut clauses, mut part, mut depth) = (vec![Vec::new()], Vec::new(), Part::Columns, 0);
    let is_inline = tokens.first() == Some(&"=");
    for (at, token) in tokens.iter().copied().enumerate() {
        depth += nesting(token);
        let (previous, next) = neighbours(tokens, at);
        let is_between_parts = matches!(part, Part::Unshown) || depth == 0 && !is_in(". + - * /", previous);
        if is_in("flatten group", token) && is_between_parts {
            part = Part::Clause;
            clauses.push(Vec::new());
            continue;
        } else if depth == 0 && !is_inline && starts_unshown_clause(previous, token, next) {
            part = Part::Unshown;
        }
        match part {
            Part::Columns if at == 0 && is_in(KINDS, token) => {}
            Part::Columns if token == "," && depth == 0 && own.len() < MOST_PARTS => own.push(Vec::new()),
            Part::Columns => own.last_mut().into_iter().for_each(|column| column.push(token)),
            Part::Clause if is_in("group", previous) && is_in("by", token) => {}
            Part::Clause => clauses.last_mut().into_iter().for_each(|clause| clause.push(token)),
            Part::Unshown => {}
        }
    }
    (own, clauses)
}

/// A field or a function may be called `sort` too. It then stands beside a sign.
fn starts_unshown_clause(previous: &str, token: &str, next: &str) -> bool {
    let follows_operand =
        !is_in("and as by flatten or", previous) && (is_operand(previous) || is_in(") ] }", previous));
    let has_name = is_name(next) && !is_in("and as or", next);
    let has_operand = has_name || !is_in("sort", token) && (is_operand(next) || is_in("( ! -", next));
    is_in(UNSHOWN, token) && follows_operand && has_operand
}
