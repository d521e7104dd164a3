//! `demo`.

use reqwest::Method;
use salver_core::Result;
use salver_host::api::demo::SamplesChange;

use crate::Context;

#[derive(clap::Args)]
pub struct Demo {
    /// Remove the sample data, with its refund tickets. Your own data stays
    #[arg(long)]
    remove: bool,
}

impl Demo {
    pub fn run(self, context: &Context) -> Result<()> {
        let method = if self.remove { Method::DELETE } else { Method::POST };
        context.show(&context.api()?.send(method, &["demo"], &())?, |change: &SamplesChange| {
            match (self.remove, change.orders) {
                (true, 0) => "There is no sample data to remove.".to_owned(),
                (true, orders) => format!("Removed sample orders: {orders}."),
                (false, 0) if change.present => "The sample data is already here.".to_owned(),
                (false, 0) => "Nothing was added: your own orders have the samples' numbers.".to_owned(),
                (false, orders) => format!(
                    "Added sample orders: {orders}. `salver orders list` shows them, and `salver demo --remove` \
                     removes them."
                ),
            }
        })
    }
}
