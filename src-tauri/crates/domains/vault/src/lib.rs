//! The two servers that work on a folder of notes, and what they share.

pub mod git;
mod guard;
pub mod inspect;
pub mod obsidian;
mod path;
mod planned;
mod presence;
pub mod roots;
pub mod sample;
