//! Obsidian's Bases: its expression language, `.base` files, and answering a question about many notes with them.
//!
//! A [`Request`] becomes a `Question` of parsed expressions. Each file is then a `Row`, for which they are evaluated in
//! the `World` of the whole vault.

mod answer;
mod base;
mod dates;
mod expression;
mod functions;
mod guesses;
mod lists;
mod operators;
mod parser;
mod question;
mod row;
#[cfg(test)]
mod tests;
mod tokens;
mod value;
mod vocabulary;
mod world;

pub use self::answer::answer;
pub use self::dates::{Date, Duration};
pub use self::operators::plain_tag;
pub use self::question::Request;
pub use self::vocabulary::no_such_tag;
