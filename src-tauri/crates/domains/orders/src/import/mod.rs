//! Reading a shop's export into orders. Nothing is guessed: what the file leaves open comes back as a problem, with
//! the options that settle it, and then nothing is stored.

mod amounts;
mod assign;
mod charges;
mod columns;
mod convention;
pub(super) mod currencies;
mod dates;
mod fields;
mod lines;
mod merge;
mod options;
mod payments;
mod refunds;
mod repeats;
mod report;
mod separated;
mod statuses;
mod sums;
mod table;
#[cfg(test)]
mod tests;
mod workbook;
mod zones;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use salver_core::{Result, files};

use self::columns::Layout;
use self::options::Options;
pub use self::options::Setting;
use self::refunds::RefundRow;
use self::repeats::Listed;
pub use self::report::{Choice, Picker, Problem, Report};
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
        let mut options = Options::parse(settings)?;
        if export::is_own(&bytes)? {
            options.decimal.get_or_insert(amounts::Mark::Point);
        }
        let now = self.services.clock.now().to_zoned_datetime(TimeZone::system());
        let imported_at = now.timestamp().as_second() * 1000;
        let (file, report) = files::blocking(move || Ok(read(&bytes, &options, &now))).await?;
        if !report.problems.is_empty() {
            return Ok(report);
        }
        if dry_run {
            self.services.db.read(move |db| Ok(merge::compare(db, file, imported_at, report)?.1)).await
        } else {
            self.change(move |db| merge::store(db, file, imported_at, report)).await
        }
    }
}

#[derive(Default)]
struct Contents {
    orders: Vec<Listed>,
    refunds: Vec<RefundRow>,
    /// Whether what earlier imports said was refunded of these orders is dropped.
    replaces_refunds: bool,
}

/// Times without a zone are in that of `now`.
fn read(bytes: &[u8], options: &Options, now: &ZonedDateTime) -> (Contents, Report) {
    let mut report = Report::default();
    let mut contents = || {
        let rows = table::read(bytes, options).map_err(|problem| report.problem(*problem)).ok()?;
        let layout = Layout::find(&rows, options, &mut report)?;
        let lines = lines::read(&layout, options, now, &mut report)?;
        let (sales, refunds) = refunds::separate(lines, &layout, options, &mut report);
        let orders = repeats::join(sales, &layout, options, &mut report);
        Some(Contents { orders, refunds, replaces_refunds: options.replaces_refunds })
    };
    let file = contents().unwrap_or_default();
    if file.orders.is_empty() && file.refunds.is_empty() && report.problems.is_empty() {
        report.problem(Problem::new("The file has no orders to import under its header."));
    }
    (file, report)
}
