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
            let SamplesChange { orders, vault_folder } = change;
            match (self.remove, vault_folder.as_ref().map(|folder| folder.display())) {
                (true, None) => format!("The sample data is gone. Sample orders removed: {orders}."),
                (true, Some(kept)) => {
                    format!("Sample orders removed: {orders}. {kept} has been changed, so its files stay.")
                }
                (false, folder) => format!(
                    "Sample orders added: {orders}. `salver orders list` shows them.\nThe sample vault is {}.\n\
                     A sample reMarkable notebook is in the Gallery.\n`salver demo --remove` removes them all.",
                    folder.map(|folder| folder.to_string()).unwrap_or_default()
                ),
            }
        })
    }
}
