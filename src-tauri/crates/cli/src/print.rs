//! Output for a terminal. Text from callers and files stays text: it cannot move the cursor or reorder a line.

use std::io::{ErrorKind, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use salver_core::clock::Millis;
use salver_core::text::escape_invisible;
pub use salver_core::text::one_line;
use salver_core::{Error, Result};
use unicode_width::UnicodeWidthStr;

/// For JSON and scripts. A closed pipe, as after `| head`, ends the program quietly.
pub fn raw(text: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => std::process::exit(0),
        written => Ok(written?),
    }
}

pub fn text(text: &str) -> Result<()> {
    raw(&escape_invisible(text.trim_end()))
}

/// A remark on standard error, which leaves standard output to the result.
pub fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", escape_invisible(text));
}

pub fn error(error: &Error) {
    note(&format!("salver: {error}"));
}

/// Turns while long work goes on, and is not drawn unless standard error is a terminal.
pub fn spinner(message: &str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner()
        .with_message(escape_invisible(message))
        .with_finish(indicatif::ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

/// For work that can be counted. Like the spinner, it is drawn only on a terminal.
pub fn bar(doing: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}");
    let bar = ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.with_message(doing).with_finish(indicatif::ProgressFinish::AndClear)
}

/// Aligned columns, or `when_empty`.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    when_empty: &str,
) -> String {
    let rows: Vec<_> =
        std::iter::once(header.map(str::to_owned)).chain(rows).map(|row| row.map(|cell| one_line(&cell))).collect();
    if rows.len() == 1 {
        return when_empty.to_owned();
    }
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width() + 2)));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn local_time(at: Millis) -> String {
    let zoned =
        jiff::Timestamp::from_millisecond(at).map(|instant| instant.to_zoned_datetime(jiff::tz::TimeZone::system()));
    zoned.map_or_else(|_| at.to_string(), |zoned| zoned.strftime("%Y-%m-%d %H:%M:%S").to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_and_cells_stay_text() {
        let rows = [["张伟".to_owned(), "a\nb".to_owned()], ["x".to_owned(), "\u{1b}[2J\u{202e}".to_owned()]];
        assert_eq!(table(["WHO", "WHAT"], rows, ""), "WHO   WHAT\n张伟  a\\nb\nx     \\u{1b}[2J\\u{202e}");
    }
}
