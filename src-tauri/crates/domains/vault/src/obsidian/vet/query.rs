//! What a Dataview query does to the texts that it shows. Dataview renders each result as Markdown, so a query that
//! computes a text can make a picture of parts that are none.

use std::sync::LazyLock;

use regex::Regex;

use super::code::pattern;
use super::pieces::{self, Piece, letters};

/// These functions return numbers, dates or booleans, so nothing of their arguments is shown.
const GIVE_NO_TEXT: &str = "all any average ceil contains containsword date dur econtains endswith floor hash icontains \
                            length localtime none number regexmatch regextest round startswith striptime trunc typeof";
/// These functions show only their second argument as text.
const FORMAT: &str = "currencyformat dateformat durationformat";
/// These functions return some of their arguments unchanged.
const CHOOSE: &str = "array choice default extract filter firstvalue flat ldefault list map max maxby min minby nonnull \
                      object slice sort unique";
/// The results of these functions hold each argument whole. Any function that is in no list may cut a text up.
const JOIN: &str = "elink join link lower product reduce string sum upper";
const BUILD: &str = "embed html image";
const KINDS: &str = "calendar list table task";
/// Clauses that choose and order the rows, and show nothing.
const UNSHOWN: &str = "from limit sort where";
/// Without a field's name after them, these stand for all fields.
const PAGES: &str = "file row rows this";
/// These reach text that is in no named field.
const PROSE: &str = "frontmatter lists outlinks tasks";

/// A text in quotes, a link, a comment, a tag, a number, a name or a sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)"(?:\\.|[^"\\])*"|\[\[[^\[\]]*\]\]|//[^\r\n]*|#[^\s"()\[\],]+|[0-9][0-9.]*|\w[\w-]*|=>|\S"#)
});

/// One expression whose value is shown, with the `FLATTEN` and `GROUP BY` clauses that it can draw on.
#[derive(Clone, Default)]
pub(super) struct Column {
    /// The fields that it names, as [`letters`] spells them.
    names: Vec<String>,
    literals: Vec<String>,
    /// It reads more than the fields that it names.
    reads_anything: bool,
    /// It holds the start of a picture or a tag itself.
    builds: bool,
    joins: bool,
    cuts: bool,
    has_lambda: bool,
    /// It joins what are likely to be texts, which `sum(…)` and `+ 1` do not.
    pub joins_texts: bool,
}

/// Returns the query's columns that compute a text. A plain query has none.
pub(super) fn columns(query: &str) -> Vec<Column> {
    let tokens = TOKEN.find_iter(query).map(|token| token.as_str()).filter(|token| !token.starts_with("//"));
    let tokens: Vec<_> = tokens.map(str::to_lowercase).collect();
    let tokens: Vec<_> = tokens.iter().map(String::as_str).collect();
    // Where the texts in quotes end is then unsure, and a CSV file's fields are in no note.
    let is_opaque = tokens.iter().any(|token| token.starts_with("[[") && token.contains('"'))
        || tokens.array_windows().any(|pair| *pair == ["csv", "("]);
    if is_opaque {
        return vec![Column { reads_anything: true, cuts: true, ..Column::default() }];
    }
    let (own, shared) = shown_parts(&tokens);
    let mut common = Column::default();
    common.read(&shared);
    let column = |tokens: &Vec<&str>| {
        let mut column = common.clone();
        column.read(tokens);
        column.builds |= column.can_start_markup(&[]);
        column
    };
    let mut columns: Vec<_> = own.iter().map(column).filter(|it| it.builds || it.joins || it.cuts).collect();
    if tokens.first() == Some(&"task") {
        // There the names are a task's own, such as its text.
        columns.iter_mut().for_each(|column| column.reads_anything |= !column.names.is_empty());
    }
    columns
}

/// The tokens of each column, and those of the clauses that all columns share.
fn shown_parts<'a>(tokens: &[&'a str]) -> (Vec<Vec<&'a str>>, Vec<&'a str>) {
    /// So many columns are read as one, which keeps the work linear.
    const MOST_COLUMNS: usize = 50;
    enum Clause {
        Columns,
        Shared,
        Unshown,
    }
    let (mut own, mut shared, mut clause, mut depth) = (vec![Vec::new()], Vec::new(), Clause::Columns, 0);
    let is_inline = tokens.first() == Some(&"=");
    for (at, token) in tokens.iter().copied().enumerate() {
        depth += nesting(token);
        let (previous, next) = neighbours(tokens, at);
        if is_in("flatten group", token) && (previous != "." || matches!(clause, Clause::Unshown)) {
            clause = Clause::Shared;
        } else if depth == 0 && !is_inline && starts_unshown_clause(previous, token, next) {
            clause = Clause::Unshown;
        }
        match clause {
            Clause::Columns if at == 0 && is_in(KINDS, token) => {}
            Clause::Columns if token == "," && depth == 0 && own.len() < MOST_COLUMNS => own.push(Vec::new()),
            Clause::Columns => own.last_mut().into_iter().for_each(|column| column.push(token)),
            Clause::Shared => shared.push(token),
            Clause::Unshown => {}
        }
    }
    (own, shared)
}

/// A field or a function may be called `sort` too. It then stands beside a sign.
fn starts_unshown_clause(previous: &str, token: &str, next: &str) -> bool {
    let follows_operand =
        !is_in("and as by flatten or", previous) && (is_operand(previous) || is_in(") ] }", previous));
    let has_name = is_name(next) && !is_in("and as or", next);
    let has_operand = has_name || token != "sort" && (is_operand(next) || is_in("( ! -", next));
    is_in(UNSHOWN, token) && follows_operand && has_operand
}

/// Most of Dataview's words can name a field as well.
fn is_keyword(previous: &str, token: &str, next: &str) -> bool {
    let has_operand = is_operand(next) && !is_in("and as or flatten group", next) && !next.starts_with("[[");
    match token {
        _ if previous == "." => false,
        "flatten" | "group" => true,
        "by" => previous == "group",
        _ => is_in("and as or without", token) && (has_operand || is_in("( !", next)),
    }
}

impl Column {
    fn read(&mut self, tokens: &[&str]) {
        let mut at = 0;
        while let Some(&token) = tokens.get(at) {
            let (previous, next) = neighbours(tokens, at);
            at += 1;
            match token {
                "+" => {
                    self.joins = true;
                    self.joins_texts |= next != "dur" && !is_number(next);
                }
                // It repeats a text.
                "*" => self.joins = true,
                "=>" => self.has_lambda = true,
                // A field can hold the name of the function to call.
                "(" if is_in(") ]", previous) || is_literal(previous) => self.builds = true,
                "[" if !is_number(next) && (is_in(") ]", previous) || is_name(previous) || is_literal(previous)) => {
                    self.reads_anything = true;
                }
                _ if is_literal(token) => self.literals.push(token.trim_matches('"').to_owned()),
                _ if next == "(" && previous == "." => self.builds = true,
                _ if is_keyword(previous, token, next) => {}
                _ if next == "(" && is_name(token) => at += self.call(token, &tokens[at..]),
                _ if is_in(PAGES, token) => self.reads_anything |= next != ".",
                _ if is_in(PROSE, token) => self.reads_anything = true,
                // A word after `AS` is a heading.
                _ if is_name(token) && !is_in("as without", previous) => self.names.push(letters(token)),
                _ => {}
            }
        }
    }

    /// Returns how many of the tokens from its opening bracket on are not shown.
    fn call(&mut self, function: &str, rest: &[&str]) -> usize {
        let until = |is_end: fn(i32, &str) -> bool| {
            let mut depth = 0;
            let ends = |token: &&str| {
                depth += nesting(token);
                is_end(depth, token)
            };
            rest.iter().position(ends).unwrap_or(rest.len())
        };
        match function {
            _ if is_in(GIVE_NO_TEXT, function) => return until(|depth, _| depth == 0),
            _ if is_in(FORMAT, function) => {
                self.cuts = true;
                return until(|depth, token| depth == 0 || depth == 1 && token == ",");
            }
            _ if is_in(CHOOSE, function) || function == "id" => {}
            _ if is_in(JOIN, function) => self.joins = true,
            _ if is_in(BUILD, function) => self.builds = true,
            _ => self.cuts = true,
        }
        self.joins_texts |= is_in("join padleft padright reduce regexreplace replace", function);
        0
    }

    /// Whether the column must be treated as a script, because checking the fields that it names cannot show that it
    /// makes no picture.
    pub fn is_script(&self) -> bool {
        // A function that is turned into text holds a `<`.
        self.builds || self.reads_anything || self.cuts && self.has_lambda
    }

    pub fn reads(&self, piece: &Piece) -> bool {
        self.reads_anything || piece.names.iter().any(|key| self.names.iter().any(|name| key.ends_with(name)))
    }

    /// Whether it could make a picture or a tag of these pieces and its own texts.
    pub fn can_start_markup(&self, all: &[&Piece]) -> bool {
        let values = all.iter().filter(|piece| self.reads(piece)).map(|piece| piece.text.as_str());
        let texts: Vec<_> = values.chain(self.literals.iter().map(String::as_str)).collect();
        let any = |test: fn(&str) -> bool| texts.iter().any(|text| test(text));
        // A link that is turned into text brings brackets, and so may another field.
        let has_bracket = self.joins || self.names.len() > 1 || any(|text| text.contains('['));
        any(pieces::opens_markup)
            || self.joins && any(pieces::ends_in_bang) && any(pieces::continues_picture)
            || self.cuts && (any(|text| text.contains('<')) || has_bracket && any(|text| text.contains('!')))
    }

    /// Those of the `new` pieces that could make it load something, where `all` are the vault's.
    pub fn fed_by<'a>(&self, new: &'a [Piece], all: &[&Piece]) -> Vec<&'a Piece> {
        let takes_host = self.cuts || self.literals.iter().any(|text| text.contains("//"));
        let is_open = !self.is_script() && self.can_start_markup(all);
        let feeds = |Piece { text, .. }: &Piece| {
            let is_address = pieces::is_address(text) || takes_host && pieces::names_host(text);
            is_open || pieces::opens_markup(text) || self.builds && is_address
        };
        new.iter().filter(|piece| self.reads(piece) && feeds(piece)).collect()
    }
}

fn neighbours<'a>(tokens: &[&'a str], at: usize) -> (&'a str, &'a str) {
    let token = |at: Option<usize>| at.and_then(|at| tokens.get(at)).copied().unwrap_or_default();
    (token(at.checked_sub(1)), token(Some(at + 1)))
}

fn nesting(token: &str) -> i32 {
    i32::from(is_in("( [ {", token)) - i32::from(is_in(") ] }", token))
}

fn is_in(list: &str, token: &str) -> bool {
    list.split_whitespace().any(|word| word == token)
}

fn is_operand(token: &str) -> bool {
    is_name(token) || is_number(token) || is_literal(token) || token.starts_with('#')
}

/// An emoji is a name too.
fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_' || !c.is_ascii())
}

fn is_number(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit())
}

fn is_literal(token: &str) -> bool {
    token.starts_with('"') || token.starts_with("[[")
}
