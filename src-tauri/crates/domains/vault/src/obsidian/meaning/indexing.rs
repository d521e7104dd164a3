//! The background work: getting the model, embedding what is new, and unloading when nothing happens.
//!
//! It goes in short steps, so that dropping its task stops it soon.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use salver_core::events::{Event, Subscription};
use salver_core::files::{self, blocking};
use salver_core::tool::Overlay;
use salver_core::{Error, Result};
use salver_embedding::Urgency;
use tokio::time::{sleep, timeout};

use super::session::{Note, Notes, Session, Stage};
use super::store::{Key, key_of};
use super::{cache_folder, model, pieces};
use crate::obsidian::files::View;
use crate::obsidian::index::{File, text_of};
use crate::roots;

/// Obsidian saves every two seconds while someone types, so not every save is followed. A search cuts the wait short.
const AFTER_A_CHANGE: Duration = Duration::from_secs(10);
/// A long first indexing looks at the vaults again this often, so that fresh edits do not wait for its end.
const BETWEEN_SURVEYS: Duration = Duration::from_secs(30);
const AFTER_A_FAILURE: Duration = Duration::from_secs(10 * 60);

pub(super) async fn run(session: Arc<Session>) {
    // Until every vault has been read, nobody knows which vectors are no longer needed.
    let knows_all = AtomicBool::new(false);
    let index = async {
        loop {
            let Err(error) = keep_up(&session, &knows_all).await;
            session.set_stage(Stage::Failed { problem: error.for_owner().message });
            sleep(AFTER_A_FAILURE).await;
        }
    };
    let unload = async {
        loop {
            session.used.notified().await;
            while timeout(session.choice.idle_time(), session.used.notified()).await.is_ok() {}
            let prune = knows_all.load(Ordering::Relaxed);
            if let Err(error) = step(&session, move |session| session.unload(prune)).await {
                tracing::warn!("the vectors of deleted text could not be dropped: {error}");
            }
        }
    };
    tokio::select! {
        () = index => {}
        () = unload => {}
    }
}

async fn step<T: Send + 'static>(
    session: &Arc<Session>,
    work: impl FnOnce(&Session) -> Result<T> + Send + 'static,
) -> Result<T> {
    let session = session.clone();
    blocking(move || work(&session)).await
}

async fn keep_up(session: &Arc<Session>, knows_all: &AtomicBool) -> Result<Infallible> {
    get_model(session).await?;
    loop {
        let mut events = session.services.events.subscribe(None);
        knows_all.store(false, Ordering::Relaxed);
        let Survey { behind, notes, is_whole } = step(session, survey).await?;
        knows_all.store(is_whole, Ordering::Relaxed);
        if behind.is_empty() {
            session.set_stage(Stage::Ready { notes });
            tokio::select! {
                () = session.missed.notified() => {}
                () = next_change(&mut events) => {}
            }
            continue;
        }
        let began = Instant::now();
        for (done, (view, file)) in (notes - behind.len() as u64..).zip(behind) {
            session.set_stage(Stage::Indexing { done, total: notes });
            embed_note(session, view, file).await?;
            if began.elapsed() > BETWEEN_SURVEYS {
                break;
            }
        }
    }
}

async fn next_change(events: &mut Subscription) {
    loop {
        match events.next().await.event {
            Event::Data { server } if server == crate::obsidian::ID => return sleep(AFTER_A_CHANGE).await,
            Event::Settings | Event::Reset => return,
            _ => {}
        }
    }
}

async fn get_model(session: &Arc<Session>) -> Result<()> {
    let prepare = |session: &Session| {
        let folder = cache_folder(&session.services);
        files::private_dir(&folder)?;
        files::remove_partial(&folder, 0);
        Ok(model::check(&session.model_folder()))
    };
    let checked = step(session, prepare).await?;
    if checked.is_ok() || session.choice.folder.is_some() {
        return checked;
    }
    let received = |done| session.set_stage(Stage::Downloading { done, total: model::DOWNLOAD_SIZE });
    received(0);
    model::download(&session.services, &session.choice.hub, &session.model_folder(), received).await
}

struct Survey {
    /// The notes that have a piece without a vector, the newest first.
    behind: Vec<(Arc<View>, Arc<File>)>,
    notes: u64,
    /// Whether every vault could be opened. One on a drive that is not plugged in cannot.
    is_whole: bool,
}

/// Cuts the notes that are new or changed, and forgets those that are gone.
fn survey(session: &Session) -> Result<Survey> {
    let services = &session.services;
    let open = |root: &String| -> Result<_> {
        let root = roots::real(services, root)?;
        let view = View::open(root, services, Overlay::default())?;
        let mut files = session.indexes.of(&view)?.files(&view)?;
        files.retain(|file| file.entry.path.is_note());
        Ok((Arc::new(view), files))
    };
    let written = roots::written(&services.settings.current())?;
    let vaults: Vec<_> = written.iter().filter_map(|root| open(root).ok()).collect();
    session.vaults.write().retain(|root, _| vaults.iter().any(|(view, _)| view.root() == root));

    let mut survey = Survey { behind: Vec::new(), notes: 0, is_whole: vaults.len() == written.len() };
    for (view, files) in vaults {
        let changed: Vec<_> = {
            let vaults = session.vaults.read();
            let known = |file: &File| vaults.get(view.root())?.get(&file.entry.path);
            let is_known = |file: &Arc<File>| known(file).is_some_and(|note| note.file.as_ptr() == Arc::as_ptr(file));
            files.iter().filter(|file| !is_known(file)).collect()
        };
        let fresh: Vec<_> = changed.into_iter().map(|file| (file.entry.path.clone(), read(&view, file).0)).collect();

        let mut vaults = session.vaults.write();
        let notes: &mut Notes = vaults.entry(view.root().to_owned()).or_default();
        notes.extend(fresh);
        if notes.len() > files.len() {
            *notes = files.iter().filter_map(|file| notes.remove_entry(&file.entry.path)).collect();
        }
        let store = session.store()?;
        let lacks_vector = |note: &Note| note.pieces.iter().any(|(_, key)| store.get(key).is_none());
        survey.notes += files.len() as u64;
        let behind = files.into_iter().filter(|file| notes.get(&file.entry.path).is_some_and(lacks_vector));
        survey.behind.extend(behind.map(|file| (view.clone(), file)));
    }
    survey.behind.sort_by_key(|(_, file)| Reverse(file.entry.modified));
    Ok(survey)
}

/// Returns the note with the texts of its pieces. A note that cannot be read is known by its name alone.
pub(super) fn read(view: &View, file: &Arc<File>) -> (Note, Vec<(Key, String)>) {
    let text = text_of(view, &file.entry).unwrap_or_default();
    let cut = pieces::cut(file.entry.path.stem(), &text);
    let is_read_in_part = pieces::leave_out_much(&cut, &text);
    let keyed = cut.into_iter().map(|piece| (piece.line, key_of(&piece.text), piece.text));
    let (pieces, texts): (Vec<_>, _) = keyed.map(|(line, key, text)| ((line, key), (key, text))).unzip();
    (Note { entry: file.entry.clone(), file: Arc::downgrade(file), pieces: pieces.into(), is_read_in_part }, texts)
}

async fn embed_note(session: &Arc<Session>, view: Arc<View>, file: Arc<File>) -> Result<()> {
    // The survey kept no text, and the note may have changed since.
    let read_again = move |session: &Session| {
        let (note, texts) = read(&view, &file);
        session.vaults.write().entry(view.root().to_owned()).or_default().insert(file.entry.path.clone(), note);
        Ok(texts)
    };
    for (key, text) in step(session, read_again).await? {
        let embed = move |session: &Session| {
            if session.store()?.get(&key).is_some() {
                return Ok(());
            }
            let vector = session.model()?.embed(&text, Urgency::Background).map_err(Error::internal)?;
            session.store()?.add(key, vector)
        };
        step(session, embed).await?;
    }
    Ok(())
}
