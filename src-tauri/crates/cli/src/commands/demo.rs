use salver_core::{Error, Result};

use crate::Context;

#[derive(clap::Args)]
pub struct Demo {}

impl Demo {
    pub fn run(self, _: &Context) -> Result<()> {
        Err(Error::invalid("Not built yet."))
    }
}
