//! Reading a shop's export into orders. Nothing is guessed: what the file leaves open comes back as a problem, with
//! the options that settle it, and then nothing is stored.

mod amounts;
mod charges;
mod columns;
mod convention;
pub(super) mod currencies;
mod dates;
mod fields;
mod ids;
pub(super) mod ledger;
mod lines;
mod merge;
mod options;
mod payments;
mod refunds;
mod remarks;
mod repeats;
mod report;
mod roles;
mod separated;
mod source;
pub(super) mod statuses;
mod sums;
mod table;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_across_files;
#[cfg(test)]
mod tests_of_payments;
mod twins;
mod workbook;
mod zones;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use salver_core::clock::Millis;
use salver_core::{Result, files};

use self::columns::Layout;
use self::options::Options;
pub use self::options::Setting;
use self::refunds::MovementRow;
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
        // Reading a large file needs the memory that searches hold.
        drop(self.searcher.forget().await);
        let mut options = Options::parse(settings)?;
        let is_own_export = export::is_own(&bytes)?;
        if is_own_export {
            options.decimal.get_or_insert(amounts::Mark::Point);
        }
        let now = self.services.clock.now().to_zoned_datetime(TimeZone::system());
        let imported_at = now.timestamp().as_second() * 1000;
        let (file, report) = files::blocking(move || Ok(read(&bytes, &options, &now))).await?;
        if !report.problems.is_empty() {
            return Ok(report);
        }
        let file = Contents { is_own_export, ..file };
        if dry_run {
            self.services.db.read(move |db| merge::compare(db, file, imported_at, report)).await
        } else {
            self.change(move |db| merge::store(db, file, imported_at, report)).await
        }
    }
}

#[derive(Default)]
struct Contents {
    orders: Vec<Listed>,
    movements: Vec<MovementRow>,
    /// Whether the orders are a payment provider's sales.
    is_providers: bool,
    /// The time of its latest row. The file was made no earlier.
    as_of: Option<Millis>,
    is_own_export: bool,
    /// Whether what earlier imports said was refunded of these orders is dropped.
    replaces_refunds: bool,
}

impl Contents {
    fn orders(&self) -> impl Iterator<Item = Listed> {
        self.orders.iter().cloned()
    }
}

/// Times without a zone are in that of `now`.
fn read(bytes: &[u8], options: &Options, now: &ZonedDateTime) -> (Contents, Report) {
    let mut report = Report::default();
    let mut contents = || {
        let rows = table::read(bytes, options).map_err(|problem| report.problem(*problem)).ok()?;
        let layout = Layout::find(&rows, options, &mut report)?;
        let lines = lines::read(&layout, options, now, &mut report)?;
        let as_of = lines.iter().filter_map(|line| line.created_at).max();
        let (sales, movements) = refunds::separate(lines, &layout, options, &mut report);
        let is_providers = layout.is_providers();
        let orders = repeats::join(sales, &layout, options, &mut report);
        if orders.is_empty() && movements.is_empty() && report.problems.is_empty() {
            report.problem(Problem::new(if layout.source.lists_orders() {
                "The file has no orders to import under its header."
            } else {
                "This statement has no refunds or disputes, and only those are read from it. For orders, import \
                 Stripe's payments or Amazon's order report."
            }));
        }
        let replaces_refunds = options.replaces_refunds;
        Some(Contents { orders, movements, is_providers, as_of, is_own_export: false, replaces_refunds })
    };
    let file = contents().unwrap_or_default();
    (file, report)
}
