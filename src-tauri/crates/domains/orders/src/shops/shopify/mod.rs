use salver_core::{Error, Result, Services};

use super::Shop;
use super::account::Access;

pub(super) fn address(typed: &str) -> Result<String> {
    Ok(typed.to_owned())
}

pub(super) async fn open(_: &Services, _: Access) -> Result<Box<dyn Shop>> {
    Err(Error::internal("not written"))
}
