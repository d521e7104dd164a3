//! An expression once it has been read, and the names that the language knows.

use std::cell::Cell;
use std::rc::Rc;

use super::value::Value;

/// Bounds the stack that reading and evaluating take. The depth of a formula counts where it is used.
pub(super) const DEEPEST: usize = 64;
const ANY: usize = usize::MAX;

/// A name, with the least and the most arguments that it takes.
pub(super) type Signature = (&'static str, usize, usize);

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Signature] = &[
    ("date", 1, 1), ("duration", 1, 1), ("escapeHTML", 1, 1), ("file", 1, 1), ("html", 1, 1), ("icon", 1, 1),
    ("if", 2, 3), ("image", 1, 1), ("link", 1, 2), ("list", 1, 1), ("max", 1, ANY), ("min", 1, ANY), ("now", 0, 0),
    ("number", 1, 1), ("today", 0, 0),
];

#[rustfmt::skip]
pub(super) const METHODS: &[Signature] = &[
    ("abs", 0, 0), ("asFile", 0, 0), ("asLink", 0, 1), ("ceil", 0, 0), ("contains", 1, 1), ("containsAll", 1, ANY),
    ("containsAny", 1, ANY), ("date", 0, 0), ("endsWith", 1, 1), ("filter", 1, 1), ("flat", 0, 0), ("floor", 0, 0),
    ("format", 1, 1), ("hasLink", 1, 1), ("hasProperty", 1, 1), ("hasTag", 1, ANY), ("inFolder", 1, 1),
    ("isEmpty", 0, 0), ("isTruthy", 0, 0), ("isType", 1, 1), ("join", 1, 1), ("keys", 0, 0), ("linksTo", 1, 1),
    ("lower", 0, 0), ("map", 1, 1), ("matches", 1, 1), ("max", 0, 0), ("mean", 0, 0), ("median", 0, 0), ("min", 0, 0),
    ("reduce", 2, 2), ("relative", 0, 0), ("repeat", 1, 1), ("replace", 2, 2), ("reverse", 0, 0), ("round", 0, 1),
    ("slice", 1, 2), ("sort", 0, 0), ("split", 1, 2), ("startsWith", 1, 1), ("stddev", 0, 0), ("sum", 0, 0),
    ("time", 0, 0), ("title", 0, 0), ("toFixed", 1, 1), ("toString", 0, 0), ("trim", 0, 0), ("unique", 0, 0),
    ("values", 0, 0),
];

#[rustfmt::skip]
pub(super) const FILE_FIELDS: &[&str] = &[
    "backlinks", "basename", "ctime", "embeds", "ext", "file", "folder", "fullname", "links", "mtime", "name", "path",
    "properties", "size", "tags",
];

pub(super) struct Expression {
    pub form: Form,
    /// Whether it has given a value for any note so far. If it fails and never has, it is at fault, not the note.
    pub has_worked: Rc<Cell<bool>>,
    depth: usize,
}

pub(super) enum Form {
    Constant(Value),
    List(Vec<Expression>),
    Object(Vec<(String, Expression)>),
    Property(String),
    /// `value`, `index` or `acc` inside a list's function, or `values` in a summary.
    Variable(&'static str),
    File,
    This,
    Formula(Rc<Expression>),
    Field(Box<Expression>, String),
    Index(Box<[Expression; 2]>),
    Function(&'static str, Vec<Expression>),
    Method(Box<Expression>, &'static str, Vec<Expression>),
    Not(Box<Expression>),
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Operator(&'static str, Box<[Expression; 2]>),
}

impl Expression {
    pub fn new(form: Form) -> Result<Self, String> {
        let deepest = |parts: &[Self]| parts.iter().map(|part| part.depth).max().unwrap_or(0);
        let depth = 1 + match &form {
            Form::Constant(_) | Form::Property(_) | Form::Variable(_) | Form::File | Form::This => 0,
            Form::List(parts) | Form::Function(_, parts) | Form::All(parts) | Form::Any(parts) => deepest(parts),
            Form::Object(fields) => fields.iter().map(|(_, part)| part.depth).max().unwrap_or(0),
            Form::Formula(part) => part.depth,
            Form::Field(part, _) | Form::Not(part) => part.depth,
            Form::Index(parts) | Form::Operator(_, parts) => deepest(&parts[..]),
            Form::Method(part, _, parts) => part.depth.max(deepest(parts)),
        };
        if depth > DEEPEST { Err(too_deep()) } else { Ok(Self { form, has_worked: Rc::default(), depth }) }
    }
}

pub(super) fn too_deep() -> String {
    format!("It is nested more than {DEEPEST} deep.")
}
