//! The one list of modules, and what they offer once a home is open.

use std::sync::Arc;

use axum::Router;
use salver_api::Routes;
use salver_core::db::Schema;
use salver_core::home::Home;
use salver_core::server::Server;
use salver_core::settings::Stricter::{Fewer, FewerOrAll, Gone};
use salver_core::{Result, Services};
use salver_documents::Kind;
use salver_documents::document::ReadDocument;
use salver_documents::html::ReadPage;
use salver_module::connection::AnyConnection;
use salver_module::{Module, Parts, People, Phone, Samples, Surroundings};
use tokio_util::sync::CancellationToken;

/// Servers and connections are listed in this order.
pub const BUILT_IN: &[Module] = &[
    salver_orders::MODULE,
    salver_vault::MODULE,
    salver_mail::MODULE,
    salver_contacts::MODULE,
    salver_remarkable::MODULE,
    salver_system::MODULE,
    salver_web::MODULE,
    salver_agents::MODULE,
    salver_telegram::MODULE,
    HOST,
];

/// The host's own settings: the names of tunnels, and other people's servers.
const HOST: Module = Module {
    sections: &["remote", "servers"],
    // An imported API may answer with HTML or a document.
    readers: &[Kind::of::<ReadPage>(), Kind::of::<ReadDocument>()],
    stricter_edits: || vec![("remote.hosts", Fewer), ("servers.*", Gone), ("servers.*.operations", FewerOrAll)],
    ..Module::new(|_, _| Ok(Parts::default()))
};

/// Call this first in every `main`. In a process that was started to read outside files, it never returns.
pub fn serve_reader_if_asked(modules: &[Module]) {
    salver_documents::serve_if_asked(modules.iter().flat_map(|module| module.readers));
}

pub(crate) fn schemas(modules: &[Module]) -> Vec<Schema> {
    modules.iter().filter_map(|module| module.schema).collect()
}

/// Tells the home which files the modules keep in it.
pub(crate) fn home_with_files(home: Home, modules: &[Module]) -> Home {
    home.with_files(modules.iter().flat_map(|module| module.files).copied().collect())
}

/// What the routes ask of the modules while the host runs.
#[derive(Default)]
pub(crate) struct Modules {
    pub sections: Vec<&'static str>,
    pub connections: Vec<AnyConnection>,
    pub samples: Vec<Arc<dyn Samples>>,
    pub people: Vec<Arc<dyn People>>,
    pub phone: Option<Arc<dyn Phone>>,
}

/// What the host takes from the modules once, as it starts.
#[derive(Default)]
pub(crate) struct Unstarted {
    pub servers: Vec<Arc<dyn Server>>,
    pub routes: Routes,
    pub local_routes: Router,
    pub tunnel_routes: Router,
    pub starts: Vec<Box<dyn FnOnce(CancellationToken) + Send>>,
}

/// Blocks.
pub(crate) fn open(list: &[Module], services: &Services, host: &Arc<dyn Surroundings>) -> Result<(Modules, Unstarted)> {
    let (mut modules, mut unstarted) = (Modules::default(), Unstarted::default());
    for module in list {
        services.settings.register_stricter_edits((module.stricter_edits)());
        let parts = (module.open)(services, host)?;
        modules.sections.extend(module.sections);
        modules.connections.extend(parts.connections);
        modules.samples.extend(parts.samples);
        modules.people.extend(parts.people);
        modules.phone = modules.phone.or(parts.phone);
        unstarted.servers.extend(parts.servers);
        unstarted.routes = Routes::from_iter([unstarted.routes, parts.routes]);
        unstarted.local_routes = unstarted.local_routes.merge(parts.local_routes);
        unstarted.tunnel_routes = unstarted.tunnel_routes.merge(parts.tunnel_routes);
        unstarted.starts.extend(parts.start);
    }
    Ok((modules, unstarted))
}

/// The reader of this crate's tests is their own program, run with this test's name.
#[test]
fn document_reader_process() {
    serve_reader_if_asked(BUILT_IN);
    let job = ReadDocument { name: "a.pdf".into(), bytes: b"No PDF".to_vec() };
    let refusal = salver_documents::run(job).unwrap().err().unwrap();
    assert_eq!(refusal.to_string(), "it is damaged, or is not a PDF");
}
