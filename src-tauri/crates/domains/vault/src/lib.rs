//! The two servers that work on a folder of notes, and what they share.

mod api;
mod connection;
mod git;
mod guard;
mod inspect;
mod obsidian;
mod path;
mod planned;
mod presence;
mod roots;
mod sample;

use std::sync::Arc;

use salver_core::settings::Stricter::Fewer;
use salver_module::{Module, Parts};

pub const MODULE: Module = Module {
    sections: &["vault"],
    stricter_edits: || vec![("vault.roots", Fewer)],
    topics: &[obsidian::TOPIC],
    ..Module::new(|services, _| {
        Ok(Parts {
            servers: vec![Arc::new(obsidian::Obsidian::open(services)), Arc::new(git::Git::new(services))],
            connections: vec![connection::Vaults(services.clone()).into()],
            routes: api::routes(services.clone()),
            samples: Some(Arc::new(sample::SampleVault(services.clone()))),
            ..Parts::default()
        })
    })
};
