//! Reading expressions. Whatever can be known to be wrong without looking at a note is refused here.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use salver_core::suggest;

use super::expression::{DEEPEST, Expression, FILE_FIELDS, FUNCTIONS, Form, METHODS, Signature, too_deep};
use super::tokens::{self, Token};
use super::value::{Pattern, Value};

const LONGEST: usize = 10_000;
const MOST_PATTERNS: usize = 50;
/// From the operators that bind least to those that bind most.
const LEVELS: [&[&str]; 6] = [&["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

/// Something that an expression names, and that a vault may not have.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mention {
    Property(String),
    /// The argument of `hasProperty`, which is the way to ask for a property that may not exist.
    PossibleProperty(String),
    Tag(String),
    Folder(String),
    This,
    Extension,
}

/// What the expressions of one question share.
#[derive(Default)]
pub(super) struct Language {
    /// A formula is read when it is first used, so that a broken one spoils only the views that use it.
    pub formulas: HashMap<String, String>,
    pub mentions: BTreeSet<Mention>,
    /// Holds `None` while a formula is being read.
    read_formulas: HashMap<String, Option<Rc<Expression>>>,
    nesting: usize,
    patterns: usize,
}

type Parsed<T = Expression> = Result<T, String>;

impl Language {
    pub fn parse(&mut self, source: &str) -> Parsed {
        self.parse_with(source, &[])
    }

    pub fn parse_with(&mut self, source: &str, variables: &[&'static str]) -> Parsed {
        if source.len() > LONGEST {
            return Err(format!("It is longer than {LONGEST} bytes."));
        }
        let mut tokens = tokens::read(source)?;
        tokens.reverse();
        let mut parser = Parser { language: self, tokens, variables: variables.to_vec() };
        let expression = parser.expression()?;
        if parser.tokens.is_empty() { Ok(expression) } else { Err(parser.unexpected("an operator")) }
    }

    pub fn property(&mut self, name: String) -> Parsed {
        self.mentions.insert(Mention::Property(name.clone()));
        Expression::new(Form::Property(name))
    }

    pub fn formula(&mut self, name: &str) -> Parsed {
        match self.read_formulas.get(name) {
            Some(Some(read)) => return Expression::new(Form::Formula(read.clone())),
            Some(None) => return Err(format!("The formula {name} refers to itself.")),
            None => {}
        }
        let source = self.formulas.get(name).cloned().ok_or_else(|| {
            format!("There is no formula {name}.{}", suggest::hint(name, self.formulas.keys().map(String::as_str)))
        })?;
        self.read_formulas.insert(name.to_owned(), None);
        let read = self.parse(&source);
        self.read_formulas.remove(name);
        let read = Rc::new(read.map_err(|why| format!("In formula.{name}: {why}"))?);
        self.read_formulas.insert(name.to_owned(), Some(read.clone()));
        Expression::new(Form::Formula(read))
    }
}

struct Parser<'a> {
    language: &'a mut Language,
    /// The next token is the last.
    tokens: Vec<(Token, &'a str)>,
    variables: Vec<&'static str>,
}

impl Parser<'_> {
    fn expression(&mut self) -> Parsed {
        self.joined(0)
    }

    /// Reads operands that are joined by operators of the level `least` or a later one.
    fn joined(&mut self, least: usize) -> Parsed {
        let mut left = self.nested(Self::operand)?;
        while let Some(&(Token::Mark(mark), _)) = self.tokens.last()
            && let Some(level) = LEVELS.iter().position(|marks| marks.contains(&mark)).filter(|level| *level >= least)
        {
            self.tokens.pop();
            let right = self.joined(level + 1)?;
            left = Expression::new(match mark {
                "||" | "&&" => {
                    let mut parts = vec![left, right];
                    while self.take(mark) {
                        parts.push(self.joined(level + 1)?);
                    }
                    if mark == "||" { Form::Any(parts) } else { Form::All(parts) }
                }
                _ if takes_milliseconds_for_days(&left, mark, &right) => {
                    return Err("One date less another is milliseconds. For days, write (a - b).days.".into());
                }
                _ => Form::Operator(mark, Box::new([left, right])),
            })?;
        }
        Ok(left)
    }

    fn nested(&mut self, read: fn(&mut Self) -> Parsed) -> Parsed {
        self.language.nesting += 1;
        let read = if self.language.nesting > DEEPEST { Err(too_deep()) } else { read(self) };
        self.language.nesting -= 1;
        read
    }

    fn operand(&mut self) -> Parsed {
        if self.take("!") {
            return Expression::new(Form::Not(Box::new(self.nested(Self::operand)?)));
        }
        if self.take("-") {
            let factor = Expression::new(Form::Constant(Value::Number(-1.0)))?;
            return Expression::new(Form::Operator("*", Box::new([self.nested(Self::operand)?, factor])));
        }
        let mut operand = self.primary()?;
        loop {
            operand = if self.take(".") {
                let name = self.word()?;
                self.member(operand, name)?
            } else if self.take("[") {
                let index = self.expression()?;
                self.expect("]")?;
                Expression::new(Form::Index(Box::new([operand, index])))?
            } else {
                return Ok(operand);
            };
        }
    }

    fn primary(&mut self) -> Parsed {
        let unexpected = self.unexpected("a value");
        Expression::new(match self.tokens.pop().map(|(token, _)| token) {
            Some(Token::Word(name)) => return self.named(name),
            Some(Token::Number(number)) => Form::Constant(Value::Number(number)),
            Some(Token::Text(text)) => Form::Constant(Value::Text(text)),
            Some(Token::Pattern { source, flags }) => {
                self.language.patterns += 1;
                if self.language.patterns > MOST_PATTERNS {
                    return Err(format!("It has more than {MOST_PATTERNS} regular expressions."));
                }
                Form::Constant(Value::Pattern(Rc::new(Pattern::new(&source, &flags)?)))
            }
            Some(Token::Mark("(")) => return self.expression().and_then(|inner| self.expect(")").map(|()| inner)),
            Some(Token::Mark("[")) => Form::List(self.list("]", Self::expression)?),
            Some(Token::Mark("{")) => Form::Object(self.list("}", |parser| {
                let name = parser.text().map_or_else(|| parser.word(), Ok)?;
                parser.expect(":")?;
                Ok((name, parser.expression()?))
            })?),
            _ => return Err(unexpected),
        })
    }

    fn named(&mut self, name: String) -> Parsed {
        if self.take("(") {
            let arguments = self.list(")", Self::expression)?;
            if FUNCTIONS.iter().all(|known| known.0 != name) && METHODS.iter().any(|known| known.0 == name) {
                return Err(format!("{name} is called on a value, as in x.{name}(…)."));
            }
            return Expression::new(Form::Function(known(FUNCTIONS, &name, arguments.len())?, arguments));
        }
        if let Some(variable) = self.variables.iter().find(|variable| **variable == name) {
            return Expression::new(Form::Variable(variable));
        }
        let properties = |of: Form| Expression::new(Form::Field(Box::new(Expression::new(of)?), "properties".into()));
        Expression::new(match name.as_str() {
            "true" | "false" => Form::Constant(Value::Bool(name == "true")),
            "null" => Form::Constant(Value::Null),
            "file" => Form::File,
            "note" => return self.key().map_or_else(|| properties(Form::File), |name| self.language.property(name)),
            "formula" => {
                let name = self.key().ok_or("Name a formula, as in formula.total.")?;
                return self.language.formula(&name);
            }
            "this" => {
                self.language.mentions.insert(Mention::This);
                match self.key() {
                    Some(name) if name == "note" => return properties(Form::This),
                    Some(name) if name != "file" => Form::Field(Box::new(properties(Form::This)?), name),
                    _ => Form::This,
                }
            }
            _ => return self.language.property(name),
        })
    }

    fn member(&mut self, of: Expression, name: String) -> Parsed {
        if !self.take("(") {
            if matches!(of.form, Form::File | Form::This) && !FILE_FIELDS.contains(&name.as_str()) {
                return Err(format!("There is no file.{name}. A file has {}.", FILE_FIELDS.join(", ")));
            }
            if name == "ext" {
                self.language.mentions.insert(Mention::Extension);
            }
            return Expression::new(Form::Field(Box::new(of), name));
        }
        let outer = self.variables.len();
        match name.as_str() {
            "filter" | "map" => self.variables.extend(["value", "index"]),
            "reduce" => self.variables.extend(["value", "index", "acc"]),
            _ => {}
        }
        let arguments = self.list(")", Self::expression)?;
        self.variables.truncate(outer);
        for argument in &arguments {
            let Form::Constant(Value::Text(text)) = &argument.form else { continue };
            self.language.mentions.insert(match name.as_str() {
                "hasTag" => Mention::Tag(text.clone()),
                "inFolder" => Mention::Folder(text.clone()),
                "hasProperty" => Mention::PossibleProperty(text.clone()),
                _ => continue,
            });
        }
        Expression::new(Form::Method(Box::new(of), known(METHODS, &name, arguments.len())?, arguments))
    }

    /// Takes `.name` or `["name"]`, unless that is the start of a call.
    fn key(&mut self) -> Option<String> {
        let (name, length) = match self.tokens.as_slice() {
            [.., (Token::Mark("("), _), _, (Token::Mark("."), _)] => return None,
            [.., (Token::Word(name), _), (Token::Mark("."), _)] => (name.clone(), 2),
            [.., (Token::Mark("]"), _), (Token::Text(name), _), (Token::Mark("["), _)] => (name.clone(), 3),
            _ => return None,
        };
        self.tokens.truncate(self.tokens.len() - length);
        Some(name)
    }

    fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() && !self.take(",") {
                return Err(self.unexpected(&format!("a comma or {close}")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn word(&mut self) -> Parsed<String> {
        let word = self.tokens.pop_if(|(token, _)| matches!(token, Token::Word(_)));
        word.map(|(_, written)| written.to_owned()).ok_or_else(|| self.unexpected("a name"))
    }

    fn text(&mut self) -> Option<String> {
        match self.tokens.pop_if(|(token, _)| matches!(token, Token::Text(_)))? {
            (Token::Text(text), _) => Some(text),
            _ => None,
        }
    }

    fn take(&mut self, mark: &str) -> bool {
        self.tokens.pop_if(|(token, _)| matches!(token, Token::Mark(next) if *next == mark)).is_some()
    }

    fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.take(mark) { Ok(()) } else { Err(self.unexpected(mark)) }
    }

    fn unexpected(&self, wanted: &str) -> String {
        let Some((token, written)) = self.tokens.last() else { return format!("It ends where {wanted} should be.") };
        let hint = match token {
            Token::Word(_) => " Write && || ! for and, or, not, and a name with spaces as note[\"Last contact\"].",
            _ => "",
        };
        format!("It has {written} where {wanted} should be.{hint}")
    }
}

fn known(signatures: &[Signature], name: &str, given: usize) -> Parsed<&'static str> {
    let names = || signatures.iter().map(|signature| signature.0);
    let &(name, least, most) = signatures.iter().find(|signature| signature.0 == name).ok_or_else(|| {
        let (hint, all) = (suggest::hint(name, names()), names().collect::<Vec<_>>().join(", "));
        format!("{name}() is not supported.{hint} These are: {all}.")
    })?;
    match given {
        _ if given < least => Err(format!("{name}() has too few arguments: it needs {least}.")),
        _ if given > most => Err(format!("{name}() has too many arguments: it takes {most}.")),
        _ => Ok(name),
    }
}

/// `today() - last_contact > 30` would be true of yesterday.
fn takes_milliseconds_for_days(left: &Expression, mark: &str, right: &Expression) -> bool {
    let is_present = |part: &Expression| matches!(part.form, Form::Function("today" | "now", _));
    ["<", "<=", ">", ">="].contains(&mark)
        && matches!(&left.form, Form::Operator("-", parts) if parts.iter().any(is_present))
        && matches!(right.form, Form::Constant(Value::Number(number)) if (1.0..1000.0).contains(&number))
}
