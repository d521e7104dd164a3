//! Reading a shop's export into orders. Nothing is guessed: what the file leaves open comes back as a problem, with
//! the options that settle it, and then nothing is stored.

mod amounts;
mod charges;
mod choices;
mod columns;
mod convention;
pub(super) mod currencies;
mod dates;
mod details;
mod exports;
mod fields;
mod ids;
pub(super) mod ledger;
mod lines;
mod merge;
mod options;
mod packed;
mod payments;
mod refunds;
mod remarks;
mod repeats;
mod report;
mod roles;
mod separated;
mod source;
pub(super) mod statuses;
mod suborders;
mod sums;
mod table;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_across_files;
#[cfg(test)]
mod tests_of_details;
#[cfg(test)]
mod tests_of_payments;
mod twins;
mod workbook;
mod zones;

use std::ops::Range;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use rusqlite::Connection;
use salver_core::clock::Millis;
use salver_core::{Result, files};

use self::amounts::Mark;
use self::choices::{Choices, Earlier};
use self::columns::Layout;
use self::convention::Settled;
use self::details::DetailColumns;
use self::lines::Line;
use self::options::Options;
pub use self::options::Setting;
use self::refunds::MovementRow;
use self::repeats::{Listed, Repeats};
pub use self::report::{Choice, Picker, Problem, Report};
use super::order::spellings;
use super::{Orders, export};

pub const LARGEST_FILE_BYTES: usize = 64 << 20;

impl Orders {
    /// Stores all of the file's orders or, when the report has problems or this is a dry run, none.
    pub async fn import(&self, bytes: Vec<u8>, settings: &[(Setting, String)], dry_run: bool) -> Result<Report> {
        if self.has_backend() {
            let message =
                "Orders come from a live API, so imported ones would not be seen. Remove it first, under Connections.";
            return Err(salver_core::Error::conflict(message));
        }
        let (settings, earlier) = (settings.to_vec(), self.services.db.read(Earlier::load).await?);
        let now = self.services.clock.now().to_zoned_datetime(TimeZone::system());
        let imported_at = now.timestamp().as_second() * 1000;
        let (file, report) = files::blocking(move || read(bytes, &settings, earlier, &now)).await?;
        let Some(file) = file else { return Ok(report) };
        if dry_run {
            self.services.db.read(move |db| merge::compare(db, file, imported_at, report)).await
        } else {
            self.change(move |db| merge::store(db, file, imported_at, report)).await
        }
    }
}

/// A file that has been read. Each order is put together from its lines when it is wanted, and not kept.
struct Contents {
    layout: Layout,
    columns: DetailColumns,
    options: Options,
    choices: Choices,
    mark: Settled<Mark>,
    /// The orders' lines, with those of each order together.
    lines: Vec<Line>,
    /// By a line's `order`, whether it is stored with a `#` that the file lacks, or the other way round.
    is_respelled: Vec<bool>,
    movements: Vec<MovementRow>,
    /// The time of its latest row. The file was made no earlier.
    as_of: Option<Millis>,
    is_own_export: bool,
}

impl Contents {
    /// Where each order's lines are, in the file's sequence.
    fn groups(&self) -> impl Iterator<Item = Range<usize>> {
        self.lines.chunk_by(|one, other| one.order == other.order).scan(0, |end, group| {
            *end += group.len();
            Some(*end - group.len()..*end)
        })
    }

    /// [`repeats::check`] has reported the orders that cannot be joined, and such a file gets no further.
    fn orders(&self) -> impl Iterator<Item = Listed> {
        self.groups().filter_map(|lines| repeats::join(lines, self).ok()).map(|(listed, _)| listed)
    }

    /// The line's order number, with a `#` if the stored order has one.
    fn order_no(&self, line: &Line) -> String {
        let number = line.order_no(&self.layout);
        match (self.is_respelled.get(line.order as usize), number.strip_prefix('#')) {
            (Some(true), Some(bare)) => bare.trim_start().to_owned(),
            (Some(true), None) => format!("#{number}"),
            _ => number.to_owned(),
        }
    }

    fn match_spellings(&mut self, db: &Connection) -> Result<()> {
        let mut stored = db.prepare("SELECT 1 FROM orders WHERE key = ? AND NOT sample")?;
        let mut is_respelled = vec![false; self.lines.last().map_or(0, |line| line.order as usize + 1)];
        for line in self.groups().map(|lines| &self.lines[lines.start]) {
            let [own, other] = spellings(line.order_no(&self.layout));
            is_respelled[line.order as usize] = stored.exists([other])? && !stored.exists([own])?;
        }
        self.is_respelled = is_respelled;
        Ok(())
    }
}

/// Gives no contents if the report has problems. Times without a zone are in that of `now`.
fn read(
    bytes: Vec<u8>,
    given: &[(Setting, String)],
    earlier: Earlier,
    now: &ZonedDateTime,
) -> Result<(Option<Contents>, Report)> {
    let (mut report, options, is_own_export) = (Report::default(), Options::parse(given)?, export::is_own(&bytes)?);
    let earlier = if options.forgets { Earlier::default() } else { earlier };
    let Ok(table) = table::read(bytes, &options, &earlier).map_err(|problem| report.problem(*problem)) else {
        return Ok((None, report));
    };
    let (choices, mut options) = Choices::new(&table, given, &earlier, &mut report)?;
    if is_own_export {
        options.decimal.get_or_insert(Mark::Point);
    }
    let Some(layout) = Layout::find(table, &mut options, &mut report) else { return Ok((None, report)) };
    let Some((lines, mark)) = lines::read(&layout, &options, now, &mut report) else { return Ok((None, report)) };
    let as_of = lines.iter().filter_map(|line| line.created_at).max();
    let columns = DetailColumns::find(&layout, &mut report);
    let (mut lines, movements) = refunds::separate(lines, &layout, &columns.items, &options, &mut report);
    lines.sort_unstable_by_key(|line| (line.order, !line.is_sale(), line.index));
    if layout.export.has_item_statuses && options.repeats == Some(Repeats::Sum) {
        suborders::join_statuses(&mut lines);
    }
    let is_respelled = Vec::new();
    let file =
        Contents { layout, columns, options, choices, mark, lines, is_respelled, movements, as_of, is_own_export };
    repeats::check(&file, &mut report);
    if file.lines.is_empty() && file.movements.is_empty() && report.problems.is_empty() {
        report.problem(Problem::new(if file.layout.source.lists_orders() && !file.layout.export.is_statement {
            "The file has no orders to import under its header."
        } else {
            "This statement has no refunds or disputes, and only those are read from it. For orders, import the \
             shop's orders or Stripe's payments."
        }));
    }
    Ok((report.problems.is_empty().then_some(file), report))
}
