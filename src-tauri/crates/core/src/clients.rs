//! Issued credentials. A token is shown once and stored only as a hash.

use std::sync::Arc;

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::caller::{Caller, Grant, STDIO};
use crate::clock::{MINUTE, Millis};
use crate::db::{json_column, rows};
use crate::events::Event;
use crate::{Error, Result, Services, ids, suggest};

const LONGEST_NAME: usize = 64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Client {
    pub id: String,
    pub name: String,
    /// What cards and Activity call it: its app's name, or else its own.
    pub title: String,
    #[serde(flatten)]
    pub grant: Grant,
    /// The servers that were set up when the grant was last chosen. Any other is new, so the owner can be offered to
    /// add it.
    pub considered: Vec<String>,
    pub created_at: Millis,
    /// This is accurate to a minute.
    pub last_seen_at: Option<Millis>,
    #[serde(skip)]
    token_hash: String,
}

impl Client {
    pub fn caller(&self) -> Caller {
        Caller::from_stored(self.id.clone(), self.title.clone())
    }
}

/// The clients that are not revoked, kept in memory because every call looks one up.
#[derive(Clone)]
pub struct Clients {
    services: Services,
    active: Arc<RwLock<Vec<Client>>>,
}

impl Clients {
    pub(crate) async fn load(services: Services) -> Result<Self> {
        let active = services.db.read(Self::select_active).await?;
        Ok(Self { services, active: Arc::new(RwLock::new(active)) })
    }

    /// Reads the grants again. It adds no client, so one that is being revoked meanwhile does not come back.
    pub(crate) async fn reload(&self) -> Result<()> {
        let active = self.active.clone();
        let publish = move |db: &rusqlite::Transaction| {
            for stored in Self::select_active(db)? {
                if let Some(client) = active.write().iter_mut().find(|client| client.id == stored.id) {
                    client.grant = stored.grant;
                }
            }
            Ok(())
        };
        self.services.db.write(publish).await
    }

    fn select_active(db: &rusqlite::Connection) -> Result<Vec<Client>> {
        let read = |row: &rusqlite::Row| {
            Ok(Client {
                id: row.get("id")?,
                name: row.get("name")?,
                title: row.get("title")?,
                grant: json_column(row, "grant_json")?,
                considered: json_column(row, "considered_json")?,
                created_at: row.get("created_at")?,
                last_seen_at: row.get("last_seen_at")?,
                token_hash: row.get("token_hash")?,
            })
        };
        rows(db, "SELECT * FROM clients WHERE revoked_at IS NULL ORDER BY rowid", [], read)
    }

    pub fn list(&self) -> Vec<Client> {
        self.active.read().clone()
    }

    pub fn by_id(&self, id: &str) -> Option<Client> {
        self.find(|client| client.id == id)
    }

    pub fn by_token(&self, token: &str) -> Option<Client> {
        let hash = ids::digest(token);
        self.find(|client| client.token_hash == hash)
    }

    pub fn by_name(&self, name: &str) -> Result<Client> {
        self.find(|client| client.name == name).ok_or_else(|| {
            let hint = suggest::hint(name, self.active.read().iter().map(|client| client.name.as_str()));
            Error::not_found(format!("There is no client named {name}.{hint} `salver client list` shows them all."))
        })
    }

    fn find(&self, wanted: impl Fn(&Client) -> bool) -> Option<Client> {
        self.active.read().iter().find(|client| wanted(client)).cloned()
    }

    /// Returns the client and its token.
    pub(crate) async fn add(
        &self,
        name: &str,
        title: &str,
        grant: Grant,
        considered: Vec<String>,
    ) -> Result<(Client, String)> {
        let token = ids::new_token();
        let client = Client {
            id: ids::new_id("cli"),
            name: valid_name(name)?,
            title: valid_name(title)?,
            grant,
            considered,
            created_at: self.services.clock.millis(),
            last_seen_at: None,
            token_hash: ids::digest(&token),
        };
        let row = client.clone();
        let insert = move |db: &rusqlite::Transaction| {
            let (grant, considered) = (serde_json::to_string(&row.grant)?, serde_json::to_string(&row.considered)?);
            let sql = "INSERT OR IGNORE INTO clients VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL)";
            match db
                .execute(sql, (&row.id, &row.name, &row.title, &row.token_hash, grant, considered, row.created_at))?
            {
                0 => Err(Error::conflict(format!(
                    "A client named {} exists. Revoke it, or pick another name.",
                    row.name
                ))),
                _ => Ok(()),
            }
        };
        self.services.db.write(insert).await?;
        self.change(|active| active.push(client.clone()));
        Ok((client, token))
    }

    pub(crate) async fn set_grant(&self, name: &str, grant: Grant, considered: Vec<String>) -> Result<Client> {
        let client = Client { grant, considered, ..self.by_name(name)? };
        let row =
            (serde_json::to_string(&client.grant)?, serde_json::to_string(&client.considered)?, client.id.clone());
        let sql = "UPDATE clients SET grant_json = ?, considered_json = ? WHERE id = ?";
        self.services.db.write(move |db| Ok(db.execute(sql, row)?)).await?;
        self.change(|active| {
            if let Some(old) = active.iter_mut().find(|old| old.id == client.id) {
                *old = client.clone();
            }
        });
        Ok(client)
    }

    pub(crate) async fn revoke(&self, name: &str) -> Result<Client> {
        let client = self.by_name(name)?;
        let row = (self.services.clock.millis(), client.id.clone());
        self.services
            .db
            .write(move |db| Ok(db.execute("UPDATE clients SET revoked_at = ? WHERE id = ?", row)?))
            .await?;
        self.change(|active| active.retain(|other| other.id != client.id));
        Ok(client)
    }

    /// Notes that a client was heard from.
    pub fn record_seen(&self, id: &str) {
        let now = self.services.clock.millis();
        let mut active = self.active.write();
        let Some(client) = active.iter_mut().find(|client| client.id == id) else { return };
        if client.last_seen_at.is_some_and(|seen| now - seen < MINUTE) {
            return;
        }
        client.last_seen_at = Some(now);
        let (row, events) = ((now, id.to_owned()), self.services.events.clone());
        self.services.db.record(
            move |db| Ok(db.execute("UPDATE clients SET last_seen_at = ? WHERE id = ?", row).map(drop)?),
            move || events.emit(Event::Clients),
        );
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Client>)) {
        change(&mut self.active.write());
        self.services.events.emit(Event::Clients);
    }
}

/// Lets the clients that may start an agent start it under its new id.
pub(crate) fn change_trigger(db: &rusqlite::Connection, old: &str, new: &str) -> Result<()> {
    for Client { id, mut grant, .. } in Clients::select_active(db)? {
        if grant.triggers.iter().any(|agent| agent == old) {
            grant.triggers.retain(|agent| agent != old && agent != new);
            grant.triggers.push(new.to_owned());
            db.execute("UPDATE clients SET grant_json = ? WHERE id = ?", (serde_json::to_string(&grant)?, id))?;
        }
    }
    Ok(())
}

/// Names appear on approval cards, so none may pass for a built-in caller or hide characters.
fn valid_name(name: &str) -> Result<String> {
    let name = name.trim();
    if [STDIO, "owner", &Caller::owner().name].iter().any(|reserved| name.eq_ignore_ascii_case(reserved)) {
        return Err(Error::invalid(format!("The name {name} is reserved. Pick another.")));
    }
    let plain =
        name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c));
    if !plain || name.chars().count() > LONGEST_NAME {
        return Err(Error::invalid(format!(
            "A client's name is 1 to {LONGEST_NAME} letters, digits, spaces, dots, dashes or underscores, and starts \
             with a letter or a digit."
        )));
    }
    Ok(name.to_owned())
}
