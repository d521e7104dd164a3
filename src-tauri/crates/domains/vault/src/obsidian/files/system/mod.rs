//! What each operating system offers for replacing a file that other programs save too. Each has the same functions:
//!
//! - `has_writer` tells whether some program has a file open for writing, or `None` where that cannot be known.
//! - `exchange` makes two files of one folder change names, and is false where the file system cannot.
//! - `rename_new` renames, and fails with `AlreadyExists` in place of overwriting.
//! - `inherit` gives a new file what the old one had beside its text.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(super) use self::unix::{exchange, has_writer, inherit, rename_new};
#[cfg(windows)]
pub(super) use self::windows::{exchange, has_writer, inherit, rename_new};
