//! A note's text: what is in it, and edits that splice it. Nothing here touches a file, or renders a note anew.

pub mod base;
pub mod canvas;
pub mod fields;
pub mod frontmatter;
pub mod kanban;
pub mod lines;
pub mod links;
mod markdown;
pub mod moment;
mod placeholders;
pub mod properties;
pub mod replace;
pub mod sections;
pub mod tags;
pub mod tasks;
pub mod template;
mod yaml;

pub use self::markdown::{Heading, Structure, headings};
