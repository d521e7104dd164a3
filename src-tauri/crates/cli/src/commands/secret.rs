use salver_core::{Error, Result};

use crate::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    List,
}

impl Command {
    pub fn run(self, _: &Context) -> Result<()> {
        Err(Error::invalid("Not built yet."))
    }
}
