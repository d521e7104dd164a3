//! Reads what one Dataview expression does to texts. The lists hold all functions of Dataview 0.5.68.

use super::column::Column;
use super::pieces::letters;
use super::tokens::{is_in, is_literal, is_name, is_number, is_operand, neighbours, nesting};

/// These functions return numbers, dates or booleans, so nothing of their arguments is shown.
const GIVE_NO_TEXT: &str = "all any ceil contains containsword date dur econtains endswith floor hash icontains length \
                            localtime none number regexmatch regextest round startswith striptime trunc typeof";
/// These functions show only their second argument as text.
const FORMAT: &str = "currencyformat dateformat durationformat";
/// These functions return some of their arguments unchanged. `id` is the end of `WITHOUT ID`.
const CHOOSE: &str = "array average choice default elink extract filter firstvalue flat id ldefault list map max maxby \
                      min minby nonnull object slice sort unique";
const RECASE: &str = "lower upper";
/// The results of these functions hold each argument whole.
const JOIN: &str = "join link product reduce string sum";
/// These functions return one unbroken part of a text.
const TRIM: &str = "meta split substring truncate";
/// These functions can bring signs together that stood apart.
const CUT: &str = "display padleft padright regexreplace replace reverse";
/// These functions call their second argument, and do not show it.
const TAKE_LAMBDA: &str = "filter map maxby minby reduce sort";
/// Without a field's name after them, these stand for all fields.
const PAGES: &str = "file row rows this";
/// These reach text that is in no named field.
const PROSE: &str = "frontmatter lists outlinks tasks";
const DEEPEST: usize = 50;

/// A bracket that is open, with the function that it belongs to, if any.
#[derive(Default)]
struct Bracket<'a> {
    function: &'a str,
    commas: usize,
    /// The parameter of the lambda that is the function's second argument.
    parameter: Option<&'a str>,
    /// The parameter stands for a whole page.
    is_over_rows: bool,
}

#[derive(Default)]
struct Reader<'a> {
    column: Column,
    open: Vec<Bracket<'a>>,
}

pub(super) fn read(tokens: &[&str]) -> Column {
    let (mut reader, mut at) = (Reader::default(), 0);
    while at < tokens.len() && reader.open.len() < DEEPEST {
        at += 1 + reader.token(tokens, at);
    }
    reader.column.builds |= reader.open.len() >= DEEPEST;
    reader.column
}

impl<'a> Reader<'a> {
    /// Reads one token, and returns how many of those after it were read with it.
    fn token(&mut self, tokens: &[&'a str], at: usize) -> usize {
        let (token, rest, (previous, next)) = (tokens[at], &tokens[at + 1..], neighbours(tokens, at));
        let follows_value = is_in(") ]", previous) || is_literal(previous);
        let lambda = self.open.iter().rev().find(|it| it.parameter == Some(token) && previous != ".");
        let (is_parameter, is_row) = (lambda.is_some(), lambda.is_some_and(|it| it.is_over_rows));
        match token {
            "+" => {
                self.join();
                self.column.joins_texts |= next != "dur" && !is_number(next);
            }
            // It repeats a text.
            "*" => self.join(),
            "," => return self.next_argument(rest),
            // A lambda that is turned into text reads `<function>`.
            "=>" => {
                self.column.passes_values = true;
                self.column.literals.push("<f>".into());
            }
            "(" | "[" | "{" => {
                // A field can hold the name of the function to call, or of the field to read.
                self.column.builds |= token == "(" && follows_value;
                self.column.reads_anything |= token == "[" && !is_number(next) && (follows_value || is_name(previous));
                self.open.push(Bracket::default());
            }
            ")" | "]" | "}" => drop(self.open.pop()),
            _ if is_literal(token) => {
                self.column.cuts_anything |= token.contains(':') && self.is_in_cut();
                self.column.literals.push(token.trim_matches('"').to_owned());
            }
            _ if next == "(" && previous == "." => self.column.builds = true,
            _ if is_keyword(previous, token, next) => {}
            _ if next == "(" && is_name(token) => return self.call(token, rest),
            _ if is_row || is_in(PAGES, token) => return self.page(rest),
            _ if is_parameter => {}
            _ if is_in(PROSE, token) => self.column.reads_anything = true,
            // A word after `AS` is a heading.
            _ if is_name(token) && !is_in("as without", previous) => self.column.names.push(letters(token)),
            _ => {}
        }
        0
    }

    fn is_in_cut(&self) -> bool {
        self.open.iter().any(|it| [CUT, TRIM, FORMAT].iter().any(|list| is_in(list, it.function)))
    }

    fn join(&mut self) {
        self.column.joins = true;
        self.column.cuts_anything |= self.is_in_cut();
    }

    fn page(&mut self, rest: &[&str]) -> usize {
        if let ["[", key, "]", ..] = rest
            && key.starts_with('"')
        {
            let name = letters(key);
            self.column.reads_anything |= is_in(PAGES, &name) || is_in(PROSE, &name);
            self.column.names.push(name);
            return 3;
        }
        self.column.reads_anything |= rest.first() != Some(&".");
        0
    }

    fn next_argument(&mut self, rest: &[&'a str]) -> usize {
        let Some(call) = self.open.last_mut() else { return 0 };
        call.commas += 1;
        call.parameter = None;
        match (call.commas, rest) {
            (1, ["(", parameter, ")", "=>", ..]) if is_in(TAKE_LAMBDA, call.function) => {
                call.parameter = Some(parameter);
                self.column.passes_values = true;
                return 4;
            }
            // The third argument makes the link an embed.
            (2, _) if is_in("link", call.function) => self.column.builds = true,
            // The third argument is added to what is left.
            (2, _) if is_in("truncate", call.function) => self.column.cuts = true,
            _ => {}
        }
        0
    }

    /// `rest` starts with the call's opening bracket.
    fn call(&mut self, function: &'a str, rest: &[&str]) -> usize {
        let until = |is_end: fn(i32, &str) -> bool| {
            let mut depth = 0;
            let ends = |token: &&str| {
                depth += nesting(token);
                is_end(depth, token)
            };
            rest.iter().position(ends).unwrap_or(rest.len())
        };
        let (mut read, mut bracket) = (1, Bracket { function, ..Bracket::default() });
        match function {
            _ if is_in(GIVE_NO_TEXT, function) => read = until(|depth, _| depth == 0),
            _ if is_in(FORMAT, function) => {
                read = until(|depth, token| depth == 0 || depth == 1 && token == ",");
                match &rest[read..] {
                    [")", ..] => {}
                    // Without quotes of its own, a format keeps its signs where they are.
                    [",", format, ")", ..] if format.starts_with('"') && !format.contains(['\'', '!', '<']) => {
                        bracket.function = "";
                        self.column.cuts_anything |= self.is_in_cut();
                    }
                    _ => (self.column.cuts, self.column.cuts_anything) = (true, true),
                }
            }
            "map" if matches!(rest, ["(", "rows", ",", "(", _, ")", "=>", ..]) => {
                (read, bracket.is_over_rows) = (2, true);
            }
            _ if is_in(CHOOSE, function) => {}
            _ if is_in(RECASE, function) => self.column.recases = true,
            _ if is_in(JOIN, function) => self.join(),
            _ if is_in(TRIM, function) => self.column.trims = true,
            _ if is_in(CUT, function) => self.column.cuts = true,
            // This is `embed`, or a function that is not known.
            _ => self.column.builds = true,
        }
        self.open.push(bracket);
        match function {
            // Joined to a text, it is `[address](address)`.
            "elink" => self.column.literals.push("[](".into()),
            // It turns any value into text before it takes the Markdown out.
            "display" => self.join(),
            // It follows a link to any field.
            "extract" => self.column.reads_anything = true,
            _ => {}
        }
        self.column.joins_texts |= is_in("join padleft padright reduce regexreplace replace", function);
        read
    }
}

/// Most of Dataview's words can name a field as well.
fn is_keyword(previous: &str, token: &str, next: &str) -> bool {
    let has_operand = is_operand(next) && !is_in("and as or", next) && !next.starts_with("[[");
    previous != "." && is_in("and as or without", token) && (has_operand || is_in("( !", next))
}
