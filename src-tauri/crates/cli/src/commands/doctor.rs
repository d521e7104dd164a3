use salver_core::{Error, Result};

use crate::Context;

pub fn run(_: &Context) -> Result<()> {
    Err(Error::invalid("Not built yet."))
}
