//! What each operating system offers for replacing a file that other programs save too. Each has the same functions:
//!
//! - `has_writer` tells whether some program has a file open for writing, or `None` where that cannot be known.
//! - `hold_off_others` makes other programs wait to open a file until it is closed, where that is possible.
//! - `exchange` puts a spare in a file's place, and returns which of the two given names the file has now. It returns
//!   `None` where the drive cannot.
//! - `rename_new` renames, and fails with `AlreadyExists` in place of overwriting. It is false where the drive cannot.
//! - `inherit` gives a new file what the old one had beside its text.

#[cfg(target_os = "linux")]
mod leases;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use self::unix::{exchange, has_writer, hold_off_others, inherit, rename_new};
#[cfg(windows)]
pub use self::windows::{exchange, has_writer, hold_off_others, inherit, rename_new};
