//! The local copy: what each card says, without its photo, kept in memory and in the cache.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use reqwest::Url;
use salver_core::clock::{HOUR, Millis};
use salver_core::events::Event;
use salver_core::tool::Progress;
use salver_core::{Error, Result, files, ids, suggest};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::MutexGuard;

use super::account::Account;
use super::dav::{Dav, server};
use super::discover::{self, Book, is_card_file};
use super::groups::{Group, Memberships};
use super::vcard::{Card, Person};
use super::{Contacts, ID};
use salver_core::fold::fold_text;
use salver_remote::{CopyState, Fault, FaultKind};

const CARDS_AT_ONCE: usize = 50;
/// How long the list of address books is taken to hold.
const DISCOVERY_LASTS: Millis = HOUR;

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    identity: String,
    pub shelves: Vec<Shelf>,
    pub synced_at: Option<Millis>,
    #[serde(skip)]
    discovered_at: Option<Millis>,
    #[serde(skip)]
    pub fault: Option<Fault>,
}

/// The cache's file. One whose digest is wrong is passed over, so damage never turns into a wrong number or address.
#[derive(Serialize, Deserialize)]
struct Kept {
    digest: String,
    state: Box<RawValue>,
}

impl Kept {
    fn write(state: &State) -> serde_json::Result<Vec<u8>> {
        let state = serde_json::value::to_raw_value(state)?;
        serde_json::to_vec(&Self { digest: ids::digest(state.get()), state })
    }

    fn read(file: &[u8]) -> Option<State> {
        let Self { digest, state } = serde_json::from_slice(file).ok()?;
        if digest == ids::digest(state.get()) { serde_json::from_str(state.get()).ok() } else { None }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Shelf {
    pub book: Book,
    sync_token: Option<String>,
    /// By [`resource_key`].
    resources: BTreeMap<String, Resource>,
}

#[derive(Serialize, Deserialize)]
struct Resource {
    url: String,
    etag: Option<String>,
    people: Vec<Person>,
    groups: Vec<Group>,
}

pub struct Found<'a> {
    pub book: &'a Book,
    pub url: &'a str,
    pub person: &'a Person,
}

/// Servers escape a path in different ways, and iCloud moves users between hosts.
pub fn resource_key(url: &str) -> String {
    let path = Url::parse(url).map(|url| url.path().to_owned()).unwrap_or_default();
    percent_encoding::percent_decode_str(&path).decode_utf8_lossy().into_owned()
}

/// Each card of a resource, under its contactId. A file in a plain folder may hold several.
pub fn cards_of(url: &str, text: &str) -> Vec<(String, Card)> {
    let (cards, mut taken) = (Card::all_in(text), HashSet::new());
    let with_id = |card: Card| {
        let own = card.value("UID").unwrap_or_else(|| card.person(String::new()).full_name);
        let ids =
            (0..).map(|count| format!("ct_{:.14}", ids::digest(format!("{}\n{own}\n{count}", resource_key(url)))));
        (ids.into_iter().find(|id| taken.insert(id.clone())).unwrap_or_default(), card)
    };
    cards.into_iter().map(with_id).collect()
}

impl State {
    pub fn people(&self) -> impl Iterator<Item = Found<'_>> {
        self.shelves.iter().flat_map(|Shelf { book, resources, .. }| {
            resources
                .values()
                .flat_map(move |it| it.people.iter().map(move |person| Found { book, url: &it.url, person }))
        })
    }

    pub fn memberships(&self) -> Memberships<'_> {
        Memberships::new(self.shelves.iter().flat_map(|Shelf { book, resources, .. }| {
            resources.values().flat_map(|it| &it.groups).map(move |group| (book, group))
        }))
    }

    pub fn find(&self, id: &str) -> Option<Found<'_>> {
        self.people().find(|found| found.person.contact_id == id.trim())
    }

    /// A group's card too, which is nobody's.
    pub fn holds(&self, url: &str) -> bool {
        self.shelves.iter().any(|shelf| shelf.resources.contains_key(&resource_key(url)))
    }

    pub fn book(&self, wanted: Option<&str>) -> Result<&Book> {
        let (wanted, mut books) = (wanted.unwrap_or_default().trim(), self.shelves.iter().map(|shelf| &shelf.book));
        books
            .find(|book| wanted.is_empty() || fold_text(&book.name) == fold_text(wanted) || book.url == wanted)
            .ok_or_else(|| {
                let hint = suggest::hint(wanted, self.shelves.iter().map(|shelf| shelf.book.name.as_str()));
                Error::not_found(format!("There is no address book {wanted}.{hint}"))
                    .advise("Contacts_listAddressBooks lists them.")
            })
    }

    /// Takes in what a resource holds now.
    pub fn note(&mut self, url: &str, text: Option<&str>, etag: Option<String>) {
        let key = resource_key(url);
        if let Some(shelf) = self.shelves.iter_mut().find(|shelf| key.starts_with(&resource_key(&shelf.book.url))) {
            shelf.sync_token = None;
            shelf.note(url, text, etag);
        }
    }
}

impl Shelf {
    fn note(&mut self, url: &str, text: Option<&str>, etag: Option<String>) {
        let Some(text) = text else { return drop(self.resources.remove(&resource_key(url))) };
        let (groups, people): (Vec<_>, Vec<_>) = cards_of(url, text).into_iter().partition(|(_, card)| card.is_group());
        let groups = groups.iter().map(|(_, card)| Group::of(card)).collect();
        let people = people.into_iter().map(|(id, card)| card.person(id)).collect();
        self.resources.insert(resource_key(url), Resource { url: url.to_owned(), etag, people, groups });
    }

    /// Whether anything changed.
    async fn sync(&mut self, dav: &Dav, progress: &Progress) -> Result<bool, Fault> {
        let url: Url = self.book.url.parse().map_err(Error::internal)?;
        let gone =
            || Fault::new(FaultKind::Busy, format!("{} does not list an address book that it had.", server(&url)));
        let sync_token =
            dav.list(&url, "0", "<sync-token/>").await?.ok_or_else(gone)?.pop().and_then(|it| it.sync_token);
        if sync_token.is_some() && sync_token == self.sync_token {
            return Ok(false);
        }
        let mut there = dav.list(&url, "1", "<resourcetype/><getetag/>").await?.ok_or_else(gone)?;
        let own_key = resource_key(&self.book.url);
        there.retain(|it| {
            !it.is_collection
                && (!self.book.is_plain || is_card_file(&it.url))
                && resource_key(it.url.as_str()).len() > own_key.len()
        });
        let (keys, before): (HashSet<_>, _) =
            (there.iter().map(|it| resource_key(it.url.as_str())).collect(), self.resources.len());
        self.resources.retain(|key, _| keys.contains(key));
        let lost_some = self.resources.len() < before;
        there.retain(|it| {
            it.etag.is_none()
                || self.resources.get(&resource_key(it.url.as_str())).is_none_or(|held| held.etag != it.etag)
        });

        for (done, batch) in (0..).step_by(CARDS_AT_ONCE).zip(there.chunks(CARDS_AT_ONCE)) {
            progress.report(f64::from(done), Some(there.len() as f64), format!("Copying {}", self.book.name));
            let urls: Vec<_> = batch.iter().map(|entry| entry.url.clone()).collect();
            // One odd character in one card spoils the answer for all, which are then fetched one by one.
            let together =
                if self.book.is_plain { Vec::new() } else { dav.cards(&url, &urls).await.unwrap_or_default() };
            for entry in batch {
                let answer =
                    together.iter().find(|it| resource_key(it.url.as_str()) == resource_key(entry.url.as_str()));
                let text = match answer.and_then(|it| it.card.clone()) {
                    Some(text) => Some(text),
                    None => dav.get(&entry.url).await?.map(|it| encoding_rs::UTF_8.decode(&it.bytes).0.into_owned()),
                };
                self.note(entry.url.as_str(), text.as_deref(), entry.etag.clone());
            }
        }
        self.sync_token = sync_token;
        Ok(lost_some || !there.is_empty())
    }
}

impl Contacts {
    /// The copy as it stands, with a way to its server.
    pub(super) async fn open(&self) -> Result<(MutexGuard<'_, State>, Dav)> {
        let account = Account::of(&self.services.settings.current())?;
        let dav = Dav::open(&self.services, &account, None).await?;
        Ok((self.loaded(&account).await, dav))
    }

    /// A failure is left in the state's `fault`, for a caller that can do with an older copy.
    pub(super) async fn refresh(&self, state: &mut State, dav: &Dav, progress: &Progress) {
        let now = self.services.clock.millis();
        let sync = async {
            let mut changed = state.synced_at.is_none();
            if state.fault.is_some() || state.discovered_at.is_none_or(|at| now - at > DISCOVERY_LASTS) {
                let (books, mut old) = (discover::books(dav).await?, std::mem::take(&mut state.shelves));
                for book in books {
                    let kept = old.extract_if(.., |shelf| shelf.book.url == book.url).next();
                    let (sync_token, resources) = kept.map(|it| (it.sync_token, it.resources)).unwrap_or_default();
                    state.shelves.push(Shelf { book, sync_token, resources });
                }
                (state.discovered_at, changed) = (Some(now), true);
            }
            for shelf in &mut state.shelves {
                changed |= shelf.sync(dav, progress).await?;
            }
            Ok(changed)
        };
        match sync.await {
            Ok(changed) => {
                (state.synced_at, state.fault) = (Some(now), None);
                if changed {
                    self.keep(state).await;
                }
            }
            Err(fault) => state.fault = Some(fault),
        }
        self.services.events.emit(Event::Data { server: ID.into() });
    }

    pub(super) async fn fresh(&self, progress: &Progress) -> Result<(MutexGuard<'_, State>, Dav)> {
        let (mut state, dav) = self.open().await?;
        self.refresh(&mut state, &dav, progress).await;
        state.fault.clone().map_or(Ok((state, dav)), |fault| Err(fault.into()))
    }

    /// Looks for new address books too.
    pub(super) async fn sync_copy(&self, progress: &Progress) -> Result<CopyState> {
        let account = Account::of(&self.services.settings.current())?;
        let dav = Dav::open(&self.services, &account, None).await;
        let mut state = self.loaded(&account).await;
        state.rediscover();
        match dav {
            Ok(dav) => self.refresh(&mut state, &dav, progress).await,
            Err(fault) => {
                state.fault = Some(fault);
                self.services.events.emit(Event::Data { server: ID.into() });
            }
        }
        Ok(state.shown())
    }

    pub(super) async fn copy_state(&self, account: &Account) -> CopyState {
        // The window must not wait for a long sync.
        match self.state.try_lock().map(drop) {
            Ok(()) => self.loaded(account).await.shown(),
            Err(_) => CopyState { id: ID.into(), is_syncing: true, ..CopyState::default() },
        }
    }

    pub(super) async fn forget_copy(&self) {
        *self.state.lock().await = State::default();
        let _ = tokio::fs::remove_file(self.file()).await;
    }

    /// It is only a cache, so a failure costs a longer sync.
    pub(super) async fn keep(&self, state: &State) {
        let (file, json) = (self.file(), Kept::write(state));
        if let Err(error) = files::blocking(move || files::write_private(&file, &json?)).await {
            tracing::warn!("{error}");
        }
    }

    async fn loaded(&self, account: &Account) -> MutexGuard<'_, State> {
        let (mut state, identity) = (self.state.lock().await, account.identity());
        if state.identity != identity {
            let kept = tokio::fs::read(self.file()).await.ok().and_then(|json| Kept::read(&json));
            *state = kept.filter(|kept| kept.identity == identity).unwrap_or(State { identity, ..State::default() });
        }
        state
    }

    fn file(&self) -> PathBuf {
        self.services.home.cache().join("contacts.json")
    }
}

impl State {
    pub fn rediscover(&mut self) {
        self.discovered_at = None;
    }

    fn shown(&self) -> CopyState {
        let (items, problem) = (self.people().count() as u64, self.fault.as_ref().map(|fault| fault.message.clone()));
        CopyState { id: ID.into(), items, synced_at: self.synced_at, problem, ..CopyState::default() }
    }
}
