//! Whom the password may go to. The host key is pinned at the first sign-in that works, and only the owner changes it.

use rusqlite::OptionalExtension;
use salver_core::secrets::Secret;
use salver_core::{Error, Result};

use super::Login;
use crate::Remarkable;
use crate::settings::Tablet;

const FINGERPRINT_LENGTH: usize = "SHA256:".len() + 43;

impl Remarkable {
    /// `typed` is a password that is not stored yet.
    pub(crate) async fn login(&self, tablet: Tablet, typed: Option<Secret>) -> Result<Login> {
        let pin = self.pinned_key().await?;
        let password = match (typed, &tablet.password) {
            // The pinned key guards it at any address.
            (None, Some(stored)) if pin.is_some() => Some(self.services.secrets.read(stored).await?),
            (None, Some(stored)) => Some(self.services.secrets.read_for(stored, &[&tablet.host]).await?),
            (typed, _) => typed,
        };
        Ok(Login { tablet, password, pin })
    }

    pub(crate) async fn pinned_key(&self) -> Result<Option<String>> {
        let sql = "SELECT fingerprint FROM remarkable_pin";
        self.services.db.read(move |db| Ok(db.query_row(sql, [], |row| row.get(0)).optional()?)).await
    }

    pub(crate) async fn pin_first(&self, fingerprint: String) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO remarkable_pin VALUES (1, ?)";
        self.services.db.write(move |db| Ok(db.execute(sql, [fingerprint]).map(drop)?)).await
    }

    pub async fn trust(&self, fingerprint: &str) -> Result<()> {
        let fingerprint = fingerprint.trim().to_owned();
        if !fingerprint.starts_with("SHA256:") || fingerprint.len() != FINGERPRINT_LENGTH {
            return Err(Error::invalid("A fingerprint is SHA256: and 43 more characters. Copy it from the refusal."));
        }
        let sql = "REPLACE INTO remarkable_pin VALUES (1, ?)";
        self.services.db.write(move |db| Ok(db.execute(sql, [fingerprint]).map(drop)?)).await?;
        self.try_again();
        Ok(())
    }

    pub(crate) async fn unpin(&self) -> Result<()> {
        self.services.db.write(|db| Ok(db.execute("DELETE FROM remarkable_pin", []).map(drop)?)).await
    }
}
