//! The `email` server, which is live, and the `email-store` server, which reads a local copy. They share the accounts,
//! the connections and the ids.

mod accounts;
pub mod api;
mod credential;
mod imap;
mod inbound;
mod link;
mod live;
mod message;
mod oauth;
mod records;
mod settings;
mod store;
mod terms;
mod view;
mod webhook;

use std::sync::Arc;

use salver_core::server::Readiness;
use salver_core::settings::{Stricter, Values};
use salver_core::tool::Traits;
use salver_core::{Result, Services};
use salver_documents::Kind;
use salver_documents::document::ReadDocument;
use salver_documents::html::ReadHtml;
use salver_module::{Module, Parts, Surroundings};

use self::settings::{HINT, MailSettings};
use self::store::STORE;

pub const MODULE: Module = Module {
    schema: Some(records::SCHEMA),
    sections: &["mail"],
    stricter_edits: || vec![("mail.accounts", Stricter::Fewer), ("mail.inbound", Stricter::Gone)],
    readers: &[Kind::of::<ReadHtml>(), Kind::of::<ReadDocument>(), Kind::of::<message::SkimDocument>()],
    topics: &[store::TOPIC],
    ..Module::new(open)
};

fn open(services: &Services, host: &Arc<dyn Surroundings>) -> Result<Parts> {
    let mail = Mail {
        services: services.clone(),
        sign_ins: oauth::SignIns::new(services),
        pool: imap::Pool::default(),
        copy: Arc::new(store::LocalCopy::new(services)),
        workers: store::Workers::default(),
    };
    Ok(Parts {
        servers: vec![Arc::new(live::Email(mail.clone())), Arc::new(store::EmailStore(mail.clone()))],
        connections: vec![mail.clone().into()],
        routes: api::routes(mail.clone(), host.clone()),
        local_routes: api::callback(mail.clone()),
        tunnel_routes: webhook::routes(mail.clone()),
        start: Some(Box::new(move |closing| mail.start(closing))),
        ..Parts::default()
    })
}

/// Mail is written by strangers.
const READS_MAIL: Traits = Traits { returns_outside_text: true, ..Traits::READ };

#[derive(Clone)]
pub struct Mail {
    services: Services,
    sign_ins: oauth::SignIns,
    pool: imap::Pool,
    copy: Arc<store::LocalCopy>,
    workers: store::Workers,
}

impl Mail {
    fn settings(&self) -> Result<MailSettings> {
        MailSettings::of(&self.services.settings.current())
    }
}

fn readiness(settings: &Values) -> Readiness {
    match MailSettings::of(settings) {
        Ok(mail) if mail.accounts.is_empty() && mail.inbound.is_none() => Readiness::NotSetUp { hint: HINT.into() },
        Ok(_) => Readiness::Ready,
        Err(error) => Readiness::NotSetUp { hint: error.message },
    }
}

/// Models send an empty text for an argument that they mean to leave out.
fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
