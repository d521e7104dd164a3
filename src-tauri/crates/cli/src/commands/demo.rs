//! `demo`.

use salver_core::Result;
use salver_host::api::demo::{AddSamples, RemoveSamples};

use crate::Context;

#[derive(clap::Args)]
pub struct Demo {
    /// Remove the sample data, with its refund tickets. Your own data stays
    #[arg(long)]
    remove: bool,
}

impl Demo {
    pub fn run(self, context: &Context) -> Result<()> {
        let api = context.api()?;
        let mut change = if self.remove { api.call(RemoveSamples {}) } else { api.call(AddSamples {}) }?;
        if !self.remove {
            change.notes.push("`salver demo --remove` removes them all.".into());
        }
        context.show(&change.facts, |_| change.notes.join("\n"))
    }
}
