//! Passwords and keys: in the system keychain, or where there is none in a file that only its owner can read.
//!
//! The home records where each secret is, so a keychain that is away is never mistaken for one that is absent.

mod arguments;
mod binding;
mod keychain;
mod saving;
mod secret;
mod staged;
mod supplied;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use ts_rs::TS;

pub use self::arguments::keys_in;
pub use self::keychain::exists as keychain_exists;
pub use self::saving::{Saving, Typed, has_stem};
pub use self::secret::{Secret, SecretRef};
pub(crate) use self::staged::recover;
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
    /// The owner stored it by its name, so it does not go with an account that uses it. The first release did not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    is_owners: Option<bool>,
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

#[derive(Clone, PartialEq, Serialize, Deserialize)]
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
    /// Held from reading the records to writing them, and while a save switches the settings.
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
        file_in(&self.home)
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
        let _turn = self.turn.lock().await;
        let mut records = self.load().await?;
        let [account, _] = self.accounts(name, records.get(name)).await?;
        let record = self.record(name, secret, maker, records.get(name), account).await?;
        let shown = record.shown_as(name);
        records.insert(name.to_owned(), record);
        self.save(&records).await.map(|()| shown)
    }

    /// Puts the value under `account`, if it goes to the keychain, and returns what would take the place of `old`.
    async fn record(
        &self,
        name: &str,
        secret: Secret,
        maker: Maker,
        old: Option<&Record>,
        account: String,
    ) -> Result<Record> {
        validate(name, &secret)?;
        let was_owners = old.map(|old| old.is_owners == Some(true));
        let (keychain_seen, is_owners, servers) = match maker {
            Maker::Owner { keychain_seen } => (keychain_seen, was_owners.unwrap_or(true), BTreeSet::new()),
            Maker::Salver { servers } => (false, was_owners.unwrap_or(false), binding::origins(&servers)),
        };
        let place = match self.store(keychain_seen).await? {
            SecretStore::File => Place::File { value: secret.expose().to_owned() },
            SecretStore::Keychain => {
                keychain::set(account.clone(), secret).await?;
                Place::Keychain { account }
            }
        };
        Ok(Record { set_at: self.clock.millis(), is_owners: Some(is_owners), servers, place })
    }

    pub async fn remove(&self, name: &str) -> Result<StoredSecret> {
        let _turn = self.turn.lock().await;
        let mut records = self.load().await?;
        let record = take(&mut records, name).map_err(Error::not_found)?;
        self.vacate(name, &record.place).await?;
        self.save(&records).await.map(|()| record.shown_as(name))
    }

    /// A copy of a home must not delete what the original still uses.
    async fn vacate(&self, name: &str, place: &Place) -> Result<()> {
        match place {
            Place::Keychain { account } if self.accounts(name, None).await?.contains(account) => {
                keychain::remove(account.clone()).await
            }
            _ => Ok(()),
        }
    }

    async fn read_stored(&self, name: &str, servers: &[&str]) -> Result<Secret> {
        let missing = |cause: String| not_set_up(format!("{cause} `salver secret set {name}` stores it."));
        let turn = self.turn.lock().await;
        let mut records = self.load().await?;
        self.bind_if_earlier(&mut records, name, servers).await;
        drop(turn);
        let record = take(&mut records, name).map_err(missing)?;
        record.ensure_typed_for(name, servers)?;
        match record.place {
            Place::File { value } => Ok(value.into()),
            Place::Keychain { account } => {
                keychain::get(account).await?.ok_or_else(|| missing(format!("The keychain no longer holds {name}.")))
            }
        }
    }

    /// A name has two, so that a new value can wait beside the old. The one that `record` uses comes first. They differ
    /// for each home. The name is hashed too, because Windows matches entries without case.
    async fn accounts(&self, name: &str, record: Option<&Record>) -> Result<[String; 2]> {
        let root = tokio::fs::canonicalize(self.home.root()).await.map_err(Error::io("resolve", self.home.root()))?;
        let first = format!("{name}-{:.16}", ids::digest(root.join(name).as_os_str().as_encoded_bytes()));
        let second = format!("{first}-2");
        let uses_second = record.is_some_and(|it| it.place == Place::Keychain { account: second.clone() });
        Ok(if uses_second { [second, first] } else { [first, second] })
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

    async fn save(&self, records: &Records) -> Result<()> {
        write(self.file(), records).await
    }
}

fn file_in(home: &Home) -> PathBuf {
    home.data().join("secrets.json")
}

async fn write(file: PathBuf, records: &Records) -> Result<()> {
    let bytes = serde_json::to_vec_pretty(records)?;
    files::blocking(move || files::write_private(&file, &bytes)).await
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
