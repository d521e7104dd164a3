//! Passwords and keys: in the system keychain, or where there is none in a file that only its owner can read.
//!
//! `data/secrets.json` records where each secret is kept. So a keychain that cannot be reached just now is an error,
//! and is never mistaken for a system that has none.

mod binding;
mod detect;
mod keychain;
mod parts;
mod redactor;
mod saving;
mod secret;
mod staged;
mod supplied;
mod withheld;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use ts_rs::TS;

pub use self::binding::Destination;
pub use self::detect::{is_credential, keys_in, keys_in_address};
pub use self::keychain::exists as keychain_exists;
pub use self::redactor::Redactor;
pub use self::saving::{Saving, Typed, has_stem};
pub use self::secret::{Secret, SecretRef};
pub(crate) use self::staged::recover;
pub use self::supplied::{Supplied, Supplies};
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

/// What the owner can see of a secret, which never includes its value.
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
struct SecretsSection {
    store: Option<SecretStore>,
}

/// One entry of `data/secrets.json`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    set_at: Millis,
    /// The owner created it with `salver secret set`, so it stays when an account that uses it is removed.
    #[serde(default, rename = "isOwners")]
    was_stored_by_name: bool,
    /// The only servers that it may be sent to. While this is empty, the secret is unbound.
    #[serde(default)]
    servers: BTreeSet<String>,
    #[serde(flatten)]
    place: Place,
}

/// How a new value came to be stored.
enum Source {
    /// The owner stored it by its name. `keychain_seen` is as for [`Secrets::store`].
    ByName { keychain_seen: bool },
    /// A form or a sign-in gave it, for these servers.
    Account { servers: Vec<String> },
}

/// Where a value is kept.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "store", rename_all = "lowercase")]
enum Place {
    Keychain { account: String },
    File { value: String },
}

impl Record {
    fn summary(&self, name: &str) -> StoredSecret {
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
    records_lock: Arc<Mutex<()>>,
    /// Held for the whole of a [`Saving`].
    saving_lock: Arc<Mutex<()>>,
    register: Arc<withheld::Register>,
}

impl Secrets {
    pub fn new(home: &Home, clock: Clock, settings: Settings) -> Self {
        let (records_lock, saving_lock, register) = Default::default();
        Self { home: home.clone(), clock, settings, records_lock, saving_lock, register }
    }

    /// The file that lists every secret, and holds the values of those that are not in the keychain.
    pub fn file(&self) -> PathBuf {
        file_in(&self.home)
    }

    /// Reads a secret that is not about to be sent to a server. For one that is, use [`Self::read_for`].
    pub async fn read(&self, reference: &SecretRef) -> Result<Secret> {
        self.read_for(reference, &[]).await
    }

    /// Reads a secret in order to send it to `servers`, which are addresses or hosts. A secret that is bound to another
    /// server is refused, however the settings came to point there.
    pub async fn read_for(&self, reference: &SecretRef, servers: &[&str]) -> Result<Secret> {
        let secret = match reference {
            SecretRef::Stored(name) => self.read_stored(name, servers).await?,
            SecretRef::Env(variable) => std::env::var(variable).map(Secret::from).map_err(|_| {
                not_set_up(format!(
                    "The variable {variable} was not set when Salver started. Set it and restart Salver."
                ))
            })?,
            SecretRef::File(path) => {
                let path = self.path_of(path);
                files::blocking(move || read_file(&path)).await?
            }
        };
        if secret.expose().is_empty() {
            return Err(not_set_up("A password or key that the settings point to is empty. Give it a value."));
        }
        self.remember_if_withheld(reference, Some(&secret));
        Ok(secret)
    }

    /// Every reference in the settings, each after the name of its setting.
    pub fn references(&self) -> Vec<(String, SecretRef)> {
        let settings = self.settings.current();
        settings.tables().iter().flat_map(|(key, value)| SecretRef::find_all(key.clone(), value)).collect()
    }

    /// The files that the settings read secrets from.
    pub fn referenced_files(&self) -> Vec<PathBuf> {
        let file =
            |(_, reference)| if let SecretRef::File(path) = reference { Some(self.path_of(&path)) } else { None };
        self.references().into_iter().filter_map(file).collect()
    }

    fn path_of(&self, written: &Path) -> PathBuf {
        self.home.root().join(files::expand_tilde(written))
    }

    pub async fn list(&self) -> Result<Vec<StoredSecret>> {
        Ok(self.load().await?.iter().map(|(name, record)| record.summary(name)).collect())
    }

    /// Where a secret would go now. `keychain_seen` says that another process of this user has found a keychain.
    pub async fn store(&self, keychain_seen: bool) -> Result<SecretStore> {
        let chosen = self.settings.current().section::<SecretsSection>("secrets")?.and_then(|section| section.store);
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

    /// Adds or replaces a secret, which is unbound until [`Self::bind`]. `keychain_seen` is as for [`Self::store`].
    pub async fn set(&self, name: &str, secret: Secret, keychain_seen: bool) -> Result<StoredSecret> {
        self.put(name, secret, Source::ByName { keychain_seen }).await
    }

    /// Adds or replaces a token that Salver was given for `servers`.
    pub async fn keep(&self, name: &str, token: Secret, servers: &[&str]) -> Result<()> {
        let servers = servers.iter().map(|server| (*server).to_owned()).collect();
        self.put(name, token, Source::Account { servers }).await.map(drop)
    }

    async fn put(&self, name: &str, secret: Secret, source: Source) -> Result<StoredSecret> {
        let _lock = self.records_lock.lock().await;
        let mut records = self.load().await?;
        let [account, _] = self.keychain_accounts(name, records.get(name)).await?;
        let record = self.new_record(name, secret, source, records.get(name), account).await?;
        let shown = record.summary(name);
        records.insert(name.to_owned(), record);
        self.save(&records).await.map(|()| shown)
    }

    /// Makes the record that is to replace `old`. A value that belongs in the keychain is written there now, as
    /// `account`.
    async fn new_record(
        &self,
        name: &str,
        secret: Secret,
        source: Source,
        old: Option<&Record>,
        account: String,
    ) -> Result<Record> {
        validate(name, &secret)?;
        let was_stored_by_name = old.map_or(matches!(source, Source::ByName { .. }), |old| old.was_stored_by_name);
        let (keychain_seen, servers) = match source {
            Source::ByName { keychain_seen } => (keychain_seen, BTreeSet::new()),
            Source::Account { servers } => (false, binding::origins(&servers)),
        };
        let place = match self.store(keychain_seen).await? {
            SecretStore::File => Place::File { value: secret.expose().to_owned() },
            SecretStore::Keychain => {
                keychain::set(account.clone(), secret).await?;
                Place::Keychain { account }
            }
        };
        Ok(Record { set_at: self.clock.millis(), was_stored_by_name, servers, place })
    }

    pub async fn remove(&self, name: &str) -> Result<StoredSecret> {
        let _lock = self.records_lock.lock().await;
        let mut records = self.load().await?;
        let record = take_record(&mut records, name).map_err(Error::not_found)?;
        self.remove_keychain_entry(name, &record.place).await?;
        self.save(&records).await.map(|()| record.summary(name))
    }

    /// Deletes only an entry that this home made, because a copied home still points to the original's entries.
    async fn remove_keychain_entry(&self, name: &str, place: &Place) -> Result<()> {
        match place {
            Place::Keychain { account } if self.keychain_accounts(name, None).await?.contains(account) => {
                keychain::remove(account.clone()).await
            }
            _ => Ok(()),
        }
    }

    async fn read_stored(&self, name: &str, servers: &[&str]) -> Result<Secret> {
        let missing = |cause: String| not_set_up(format!("{cause} `salver secret set {name}` stores it."));
        let lock = self.records_lock.lock().await;
        let mut records = self.load().await?;
        self.bind_at_first_use(&mut records, name, servers).await;
        drop(lock);
        let record = take_record(&mut records, name).map_err(missing)?;
        record.ensure_bound_to(name, servers)?;
        match record.place {
            Place::File { value } => Ok(value.into()),
            Place::Keychain { account } => {
                keychain::get(account).await?.ok_or_else(|| missing(format!("The keychain no longer holds {name}.")))
            }
        }
    }

    /// The two keychain accounts of a secret, of which the one that `record` uses comes first. There are two so that a
    /// save can write the new value while the old one is still in use. Their names include a digest of the home's path
    /// and the secret's name, because homes share one keychain, and Windows ignores case in it.
    async fn keychain_accounts(&self, name: &str, record: Option<&Record>) -> Result<[String; 2]> {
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

fn take_record(records: &mut Records, name: &str) -> Result<Record, String> {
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
