//! What the owner is told about laying a file over the stored orders.

use std::collections::BTreeMap;

use super::options::Setting;
use super::report::{Choice, Named, Picker, Report};

const CAUSES_SHOWN: usize = 5;

/// The orders that the report's notes name.
#[derive(Default)]
pub(super) struct Remarks {
    pub partly_refunded: Named,
    pub kept_refunds: Named,
    pub kept_stopped: Named,
    /// The orders that are held, grouped by the cause.
    held: BTreeMap<String, Named>,
    held_otherwise: Named,
    pub refunding: Named,
    pub tickets_too_high: Named,
    pub paid: Named,
    pub counted_apart: Named,
    pub samples: Named,
    pub raised: Named,
    pub twins: Named,
}

impl Remarks {
    pub fn hold(&mut self, order_no: &str, cause: &str) {
        if self.held.len() < CAUSES_SHOWN || self.held.contains_key(cause) {
            self.held.entry(cause.to_owned()).or_default().push(order_no);
        } else {
            self.held_otherwise.push(order_no);
        }
    }

    pub fn add_to(self, report: &mut Report, replaces_refunds: bool) {
        report.note("Payments of orders that have other numbers, and counted as those orders", &self.twins);
        report.note("Raised above the amount in an earlier import. Check that this file is the newer", &self.raised);
        report.note("Partly refunded in the shop, so only the rest can be refunded", &self.partly_refunded);
        report.note("Kept with refunds from earlier imports, which this file lacks", &self.kept_refunds);
        report.note("Not reopened, since an earlier import has them refunded, disputed or closed", &self.kept_stopped);
        for (cause, orders) in &self.held {
            report.note(&format!("Each CLOSED, because {cause}"), orders);
        }
        report.note("CLOSED for other such causes, which asking for a refund names", &self.held_otherwise);
        report.note("Kept as REFUNDING, because their refund tickets are open", &self.refunding);
        report.note("Check these open tickets before paying: their orders have less left", &self.tickets_too_high);
        report.note("Kept as CLOSED, because their refunds were paid", &self.paid);
        report.note(
            "Their paid tickets count on top of this file's refunds, since the sums differ. If the file includes them, \
             take only this file's refunds",
            &self.counted_apart,
        );
        report.note("Yours in place of samples with the same numbers", &self.samples);
        if replaces_refunds
            || !self.kept_refunds.is_empty()
            || !self.kept_stopped.is_empty()
            || !self.held.is_empty()
            || !self.counted_apart.is_empty()
        {
            let choices = [("keep", "Keep them"), ("replace", "They were wrong: take only this file's")];
            report.columns.push(Picker {
                label: "Refunds and disputes from earlier imports".into(),
                choices: choices.map(|(value, label)| Choice::new(Setting::Refunds, value, label)).into(),
                chosen: Some(replaces_refunds.into()),
            });
        }
    }
}
