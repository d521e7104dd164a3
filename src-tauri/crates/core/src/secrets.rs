//! Passwords and keys.

use crate::home::Home;

#[derive(Clone)]
pub struct Secrets;

impl Secrets {
    pub fn new(_: &Home) -> Self {
        Self
    }
}
