//! Passwords and keys: in the system keychain, or where there is none in a file that only its owner can read.
//!
//! The home records where each secret is, so a keychain that is away is never mistaken for one that is absent.

mod arguments;
mod keychain;
mod saving;
mod secret;
mod supplied;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use ts_rs::TS;

pub use self::arguments::keys_in;
pub use self::keychain::exists as keychain_exists;
pub use self::saving::{Saving, Typed, stem_of};
pub use self::secret::{Secret, SecretRef};
pub use self::supplied::{Redactor, Supplied, Supplies, is_credential};
use crate::clock::{Clock, Millis};
use crate::home::Home;
use crate::settings::Settings;
use crate::{Code, Error, Result, files, ids, suggest};

const LONGEST_NAME: usize = 64;
const LONGEST_VALUE: usize = 64 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum SecretStore {
    Keychain,
    File,
}

/// All that is ever shown of a secret.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StoredSecret {
    /// Its name.
    pub id: String,
    pub store: SecretStore,
    pub set_at: Millis,
}

/// `[secrets]` in the settings.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Choice {
    store: Option<SecretStore>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    set_at: Millis,
    /// The owner stored it by its name, so it does not go with an account that uses it.
    #[serde(default)]
    is_owners: bool,
    /// The servers that it was typed for, if it was typed in a form.
    #[serde(default)]
    servers: BTreeSet<String>,
    #[serde(flatten)]
    place: Place,
}

enum Maker {
    Owner { keychain_seen: bool },
    Salver { servers: Vec<String> },
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(tag = "store", rename_all = "lowercase")]
enum Place {
    Keychain { account: String },
    File { value: String },
}

impl Record {
    fn shown_as(&self, name: &str) -> StoredSecret {
        let store = match self.place {
            Place::Keychain { .. } => SecretStore::Keychain,
            Place::File { .. } => SecretStore::File,
        };
        StoredSecret { id: name.to_owned(), store, set_at: self.set_at }
    }
}

type Records = BTreeMap<String, Record>;

#[derive(Clone)]
pub struct Secrets {
    home: Home,
    clock: Clock,
    settings: Settings,
    /// Held from reading the records to writing them.
    turn: Arc<Mutex<()>>,
    /// Held for the whole of a [`Saving`].
    saves: Arc<Mutex<()>>,
}

impl Secrets {
    pub fn new(home: &Home, clock: Clock, settings: Settings) -> Self {
        Self { home: home.clone(), clock, settings, turn: Arc::default(), saves: Arc::default() }
    }

    /// Holds the names, and the values of those that are not in the keychain.
    pub fn file(&self) -> PathBuf {
        self.home.data().join("secrets.json")
    }

    /// Reads from where the reference says, and from nowhere else.
    pub async fn read(&self, reference: &SecretRef) -> Result<Secret> {
        self.read_for(reference, &[]).await
    }

    /// For sending to `servers`, which are addresses or hosts. What was typed for another server is refused, however the
    /// settings came to point there.
    pub async fn read_for(&self, reference: &SecretRef, servers: &[&str]) -> Result<Secret> {
        let secret = match reference {
            SecretRef::Stored(name) => self.read_stored(name, servers).await?,
            SecretRef::Env(variable) => std::env::var(variable).map(Secret::from).map_err(|_| {
                not_set_up(format!(
                    "The variable {variable} was not set when Salver started. Set it and restart Salver."
                ))
            })?,
            SecretRef::File(path) => {
                let path = self.home.root().join(files::expand_tilde(path));
                files::blocking(move || read_file(&path)).await?
            }
        };
        if secret.expose().is_empty() {
            return Err(not_set_up("A password or key that the settings point to is empty. Give it a value."));
        }
        Ok(secret)
    }

    /// Every reference in the settings, with its key.
    pub fn references(&self) -> Vec<(String, SecretRef)> {
        let settings = self.settings.current();
        settings.tables().iter().flat_map(|(key, value)| SecretRef::find_all(key.clone(), value)).collect()
    }

    pub async fn list(&self) -> Result<Vec<StoredSecret>> {
        Ok(self.load().await?.iter().map(|(name, record)| record.shown_as(name)).collect())
    }

    /// Where a secret would go now. `keychain_seen` says that another process of this user has found a keychain.
    pub async fn store(&self, keychain_seen: bool) -> Result<SecretStore> {
        let chosen = self.settings.current().section::<Choice>("secrets")?.and_then(|choice| choice.store);
        if chosen == Some(SecretStore::File) {
            return Ok(SecretStore::File);
        }
        if keychain::exists().await? {
            return Ok(SecretStore::Keychain);
        }
        let in_use = self.list().await?.iter().any(|secret| secret.store == SecretStore::Keychain);
        if in_use || keychain_seen || chosen.is_some() {
            return Err(keychain::unreachable("The running Salver finds none"));
        }
        Ok(SecretStore::File)
    }

    /// Adds or replaces a secret. `keychain_seen` is as for [`Self::store`].
    pub async fn set(&self, name: &str, secret: Secret, keychain_seen: bool) -> Result<StoredSecret> {
        self.put(name, secret, Maker::Owner { keychain_seen }).await
    }

    /// Adds or replaces a token that Salver was given for `servers`.
    pub async fn keep(&self, name: &str, token: Secret, servers: &[&str]) -> Result<()> {
        let servers = servers.iter().map(|server| (*server).to_owned()).collect();
        self.put(name, token, Maker::Salver { servers }).await.map(drop)
    }

    async fn put(&self, name: &str, secret: Secret, maker: Maker) -> Result<StoredSecret> {
        validate(name, &secret)?;
        let _turn = self.turn.lock().await;
        let mut records = self.load().await?;
        let (keychain_seen, is_owners, servers) = match maker {
            Maker::Owner { keychain_seen } => {
                (keychain_seen, records.get(name).is_none_or(|old| old.is_owners), BTreeSet::new())
            }
            Maker::Salver { servers } => (false, false, servers.iter().map(|it| server_of(it)).collect()),
        };
        let place = match self.store(keychain_seen).await? {
            SecretStore::File => Place::File { value: secret.expose().to_owned() },
            SecretStore::Keychain => {
                let account = self.account(name).await?;
                keychain::set(account.clone(), secret).await?;
                Place::Keychain { account }
            }
        };
        let record = Record { set_at: self.clock.millis(), is_owners, servers, place };
        let shown = record.shown_as(name);
        records.insert(name.to_owned(), record);
        self.save(records).await.map(|()| shown)
    }

    pub async fn remove(&self, name: &str) -> Result<StoredSecret> {
        let _turn = self.turn.lock().await;
        let mut records = self.load().await?;
        let record = take(&mut records, name).map_err(Error::not_found)?;
        // A copy of a home must not delete what the original still uses.
        let account = self.account(name).await?;
        if record.place == (Place::Keychain { account: account.clone() }) {
            keychain::remove(account).await?;
        }
        self.save(records).await.map(|()| record.shown_as(name))
    }

    /// Removes those that no setting points to, unless the owner stored them by name.
    async fn remove_unused(&self, names: Vec<String>) -> Result<()> {
        let (mut stored, references) = (self.load().await?, self.references());
        for name in names {
            let is_used = references.iter().any(|(_, reference)| reference.stored_name() == Some(name.as_str()));
            if !is_used && stored.remove(&name).is_some_and(|record| !record.is_owners) {
                self.remove(&name).await?;
            }
        }
        Ok(())
    }

    async fn read_stored(&self, name: &str, servers: &[&str]) -> Result<Secret> {
        let missing = |cause: String| not_set_up(format!("{cause} `salver secret set {name}` stores it."));
        let record = take(&mut self.load().await?, name).map_err(missing)?;
        let stranger = servers.iter().map(|server| server_of(server)).find(|server| !record.servers.contains(server));
        if let Some(stranger) = stranger.filter(|_| !record.servers.is_empty()) {
            return Err(not_set_up(format!(
                "The password or key was typed for {}, so it is not sent to {stranger}. Type it again under \
                 Connections, or with `salver secret set {name}`.",
                Vec::from_iter(record.servers).join(" and ")
            )));
        }
        match record.place {
            Place::File { value } => Ok(value.into()),
            Place::Keychain { account } => {
                keychain::get(account).await?.ok_or_else(|| missing(format!("The keychain no longer holds {name}.")))
            }
        }
    }

    /// Differs for each home. The name is hashed too, because Windows matches entries without case.
    async fn account(&self, name: &str) -> Result<String> {
        let root = tokio::fs::canonicalize(self.home.root()).await.map_err(Error::io("resolve", self.home.root()))?;
        Ok(format!("{name}-{:.16}", ids::digest(root.join(name).as_os_str().as_encoded_bytes())))
    }

    async fn load(&self) -> Result<Records> {
        let file = self.file();
        files::blocking(move || {
            let Some(text) = files::read_optional(&file)? else { return Ok(Records::new()) };
            // Only the line is named: serde's message may quote a value.
            serde_json::from_str(&text).map_err(|cause| {
                not_set_up("The list of secrets is damaged. Mend it, or delete it and set each secret again.")
                    .with_detail(format!("{}, line {}", file.display(), cause.line()))
            })
        })
        .await
    }

    async fn save(&self, records: Records) -> Result<()> {
        let file = self.file();
        files::blocking(move || files::write_private(&file, &serde_json::to_vec_pretty(&records)?)).await
    }
}

/// A host, or an address without its path.
fn server_of(address: &str) -> String {
    let address = address.trim();
    let host_start = address.find("://").map_or(0, |at| at + "://".len());
    let end = address[host_start..].find(['/', '?', '#']).map_or(address.len(), |at| host_start + at);
    address[..end].to_lowercase()
}

fn take(records: &mut Records, name: &str) -> Result<Record, String> {
    records.remove(name).ok_or_else(|| {
        format!("There is no secret named {name}.{}", suggest::hint(name, records.keys().map(String::as_str)))
    })
}

fn read_file(path: &Path) -> Result<Secret> {
    std::fs::read_to_string(path).map(|text| Secret::from_text(&text)).map_err(|cause| {
        not_set_up("A file that holds a password or key cannot be read. Check its path, and that it is UTF-8 text.")
            .with_detail(format!("{}: {cause}", path.display()))
    })
}

fn validate(name: &str, secret: &Secret) -> Result<()> {
    let plain =
        name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "-_.@".contains(c));
    if !plain || name.chars().count() > LONGEST_NAME {
        return Err(Error::invalid(format!(
            "A secret's name is 1 to {LONGEST_NAME} letters, digits, dots, dashes, underscores or @, and starts with a \
             letter or a digit."
        )));
    }
    match secret.expose().len() {
        0 => Err(Error::invalid("The value is empty, so nothing was stored.")),
        1..=LONGEST_VALUE => Ok(()),
        _ => Err(Error::new(Code::TooLarge, "A secret is at most 64 KiB. For a longer one, use { file = \"PATH\" }.")),
    }
}

fn not_set_up(message: impl Into<String>) -> Error {
    Error::new(Code::NotSetUp, message)
}
