use salver_core::{Error, Result};

use crate::Context;

#[derive(clap::Args)]
pub struct Connect {}

impl Connect {
    pub fn run(self, _: &Context) -> Result<()> {
        Err(Error::invalid("Not built yet."))
    }
}

#[derive(clap::Args)]
pub struct Disconnect {}

impl Disconnect {
    pub fn run(self, _: &Context) -> Result<()> {
        Err(Error::invalid("Not built yet."))
    }
}
