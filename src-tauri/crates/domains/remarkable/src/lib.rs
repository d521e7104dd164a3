//! The `remarkable` server: a tablet's documents, read from a local copy. Nothing is ever written to a tablet.
//!
//! Every source is a folder in the tablet's own layout: the mirror that `tablet` keeps, a folder of the owner's, or an
//! unpacked import. `library` reads them all alike.

mod account;
pub mod api;
mod browse;
mod fonts;
mod freshness;
mod gallery;
mod imports;
mod library;
mod news;
mod picture;
mod records;
pub mod render;
mod sample;
mod settings;
mod spaces;
mod tablet;
mod tools;
mod words;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use salver_core::events::Event;
use salver_core::feed::Feed;
use salver_core::server::{About, Readiness, Server};
use salver_core::settings::{Stricter, Values};
use salver_core::tool::{Tool, Toolbox};
use salver_core::{Error, Result, Services, files};
use salver_documents::{Kind, cores};
use salver_module::{Module, Parts, Surroundings};
use tokio::sync::Semaphore;

pub use self::browse::{Catalogue, Contents};
pub use self::imports::LARGEST_IMPORT_BYTES;
pub use self::library::Summary;
use self::library::{Document, Library};
use self::settings::Source;
pub use self::words::Words;

const ID: &str = "remarkable";

pub const MODULE: Module = Module {
    schema: Some(records::SCHEMA),
    sections: &[ID],
    stricter_edits: || vec![(ID, Stricter::Gone)],
    readers: &[
        Kind::of::<library::archive::Unpack>(),
        Kind::of::<library::leaf::ReadLeaf>(),
        Kind::of::<library::pdf::CountPages>(),
        Kind::of::<library::pdf::RestoreSpaces>(),
        Kind::of::<picture::DrawPage>(),
        Kind::of::<picture::Shrink>(),
    ],
    topics: &[news::TOPIC],
    ..Module::new(open)
};

fn open(services: &Services, _: &Arc<dyn Surroundings>) -> Result<Parts> {
    let (syncing, has_imports) = Default::default();
    let server =
        Remarkable { services: services.clone(), syncing, has_imports, easels: Semaphore::new(cores()).into() };
    server.has_imports.store(!library::imported_ids(&server.imports_folder()).is_empty(), Ordering::Relaxed);
    Ok(Parts {
        servers: vec![Arc::new(server.clone())],
        connections: vec![server.clone().into()],
        routes: api::routes(server.clone()),
        samples: Some(Arc::new(server.clone())),
        start: Some(Box::new(move |closing| server.start(closing))),
        ..Parts::default()
    })
}

#[derive(Clone)]
pub struct Remarkable {
    services: Services,
    syncing: Arc<tablet::Syncing>,
    /// Imports alone set the server up, and readiness may not wait for the disk.
    has_imports: Arc<AtomicBool>,
    /// One permit for each core, which bounds the pictures in memory too.
    easels: Arc<Semaphore>,
}

impl Remarkable {
    fn is_set_up(&self, settings: &Values) -> bool {
        settings.has_section(ID) || self.has_imports.load(Ordering::Relaxed)
    }

    fn source(&self) -> Result<Option<Source>> {
        Source::of(&self.services.settings.current(), self.services.home.root())
    }

    fn imports_folder(&self) -> PathBuf {
        self.services.home.data().join("remarkable")
    }

    fn library(&self) -> Result<Library> {
        let main = self.source()?.map(|source| match source {
            Source::Tablet(_) => library::Root::Mirror(self.mirror().library()),
            Source::Folder(folder) => library::Root::Folder(folder),
        });
        Ok(Library { main, imports: self.imports_folder() })
    }

    async fn document(&self, id: &str) -> Result<Arc<Document>> {
        let (library, id) = (self.library()?, id.trim().to_owned());
        files::blocking(move || library.open(&id).map(Arc::new)).await
    }

    async fn at_easel<T: Send + 'static>(&self, draw: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let easel = self.easels.clone().acquire_owned().await.map_err(Error::internal)?;
        files::blocking(move || {
            let _until_drawn = easel;
            draw()
        })
        .await
    }

    fn announce(&self) {
        self.services.events.emit(Event::Data { server: ID.into() });
    }
}

impl Server for Remarkable {
    fn about(&self) -> About {
        About {
            id: ID.into(),
            title: "reMarkable".into(),
            description: "Reads your reMarkable notebooks and highlights, and exports pages. It never changes the tablet."
                .into(),
            instructions: "Find a document with Remarkable_listDocuments. Handwriting can be read only by looking at \
                           Remarkable_getPage's picture. Answers come from a copy: mention its age when it has a warning."
                .into(),
        }
    }

    fn readiness(&self, settings: &Values) -> Readiness {
        match Source::of(settings, self.services.home.root()) {
            Err(error) => Readiness::NotSetUp { hint: error.message },
            Ok(None) if !self.is_set_up(settings) => Readiness::NotSetUp { hint: settings::absent().message },
            Ok(_) => Readiness::Ready,
        }
    }

    fn feed(&self) -> Option<Arc<dyn Feed>> {
        Some(Arc::new(self.clone()))
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Toolbox::new(Arc::new(self.clone()))
            .query::<tools::CheckConnection>()
            .query::<tools::SyncNow>()
            .query::<tools::ListDocuments>()
            .query::<tools::GetDocument>()
            .query::<tools::GetPage>()
            .query::<tools::ExtractAnnotations>()
            .action::<tools::ExportPng>()
            .finish()
    }
}
