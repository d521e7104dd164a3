//! How much old mail may still be downloaded today. Gmail shuts every mail app out of an account for a day once
//! 2,500 MB have been read from it.

use rusqlite::Connection;
use salver_core::Result;
use salver_core::clock::HOUR;

use crate::Mail;
use crate::settings::Account;

/// The rest of Gmail's allowance is for new mail, and for the owner's other apps.
const GMAIL_MB: u32 = 1500;

pub(super) struct Budget<'a> {
    mail: &'a Mail,
    account: String,
    /// In bytes. `None` without a limit.
    left: Option<i64>,
    unrecorded: i64,
}

impl<'a> Budget<'a> {
    pub async fn of(mail: &'a Mail, account: &Account, is_gmail: bool) -> Result<Self> {
        let mut budget = Self { mail, account: account.key(), left: None, unrecorded: 0 };
        if let Some(megabytes) = account.daily_download_mb.or(is_gmail.then_some(GMAIL_MB)) {
            let at = (account.key(), budget.hour());
            let spent = move |db: &Connection| {
                let sql = "SELECT coalesce(sum(bytes), 0) FROM mail_downloads
                           WHERE account = ?1 AND hour BETWEEN ?2 - 24 AND ?2";
                Ok(db.prepare_cached(sql)?.query_row(at, |row| row.get::<_, i64>(0))?)
            };
            budget.left = Some(i64::from(megabytes) * 1_000_000 - mail.services.db.read(spent).await?);
        }
        Ok(budget)
    }

    pub fn is_spent(&self) -> bool {
        self.left.is_some_and(|left| left <= 0)
    }

    pub fn spend(&mut self, bytes: usize) {
        if let Some(left) = &mut self.left {
            *left -= bytes as i64;
            self.unrecorded += bytes as i64;
        }
    }

    /// Before the download, since one that is cut off counts too.
    pub async fn record(&mut self) -> Result<()> {
        let (account, hour, bytes) = (self.account.clone(), self.hour(), std::mem::take(&mut self.unrecorded));
        if bytes == 0 {
            return Ok(());
        }
        let write = move |db: &rusqlite::Transaction| {
            db.execute("DELETE FROM mail_downloads WHERE hour < ? - 24", [hour])?;
            let add = "INSERT INTO mail_downloads VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET bytes = bytes + ?3";
            Ok(db.execute(add, (account, hour, bytes)).map(drop)?)
        };
        self.mail.services.db.write(write).await
    }

    fn hour(&self) -> i64 {
        self.mail.services.clock.millis() / HOUR
    }
}
