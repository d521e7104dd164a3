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
mod size;

use std::sync::Arc;

use salver_core::settings::Stricter::Fewer;
use salver_documents::Kind;
use salver_documents::document::ReadDocument;
use salver_module::{Module, Parts};

pub const MODULE: Module = Module {
    schema: Some(obsidian::SCHEMA),
    carried: obsidian::CARRIED,
    sections: &["vault"],
    stricter_edits: || vec![("vault.roots", Fewer)],
    readers: &[Kind::of::<ReadDocument>()],
    topics: &[obsidian::TOPIC],
    ..Module::new(|services, _| {
        let obsidian = obsidian::Obsidian::open(services);
        let meaning = obsidian.meaning.clone();
        Ok(Parts {
            servers: vec![Arc::new(obsidian), Arc::new(git::Git::new(services))],
            connections: vec![connection::Vaults(services.clone()).into(), meaning.clone().into()],
            routes: api::routes(services.clone()),
            start: Some(Box::new(move |closing| meaning.start(closing.cancelled_owned()))),
            samples: Some(Arc::new(sample::SampleVault(services.clone()))),
            ..Parts::default()
        })
    })
};
