//! The board's address and key.

use async_trait::async_trait;
use salver_core::events::Event;
use salver_core::secrets::{Destination, Secret, SecretRef};
use salver_core::settings::Edit;
use salver_core::tool::Progress;
use salver_core::{Error, Result};
use salver_module::connection::{
    Account, Connection, CopyState, CopyWords, Finding, REMOVAL_OF_A_COPY, Words, password_needed,
};
use salver_remote::{Fault, FaultKind, private_url};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Board, ID};

const SECRET: &str = "board-key";

#[derive(Deserialize)]
struct Section {
    url: String,
    key: SecretRef,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Form {
    url: String,
    #[serde(skip_serializing)]
    #[ts(type = "string", optional)]
    key: Option<Secret>,
}

impl Board {
    fn section(&self) -> Result<Option<Section>> {
        self.0.settings.current().section(ID)
    }

    /// A notice a line.
    async fn fetch(&self, Form { url, key }: Form) -> Result<Vec<String>, Fault> {
        let key = match (key, self.section()?) {
            (Some(typed), _) => typed,
            (None, Some(stored)) => self.0.secrets.read_for(&stored.key, &[&url]).await?,
            (None, None) => return Err(password_needed(false).into()),
        };
        let failed = |cause: reqwest::Error| Fault::of_request(&url, &cause);
        let answer =
            reqwest::Client::new().get(private_url(&url)?).bearer_auth(key.expose()).send().await.map_err(failed)?;
        if !answer.status().is_success() {
            return Err(Fault::new(FaultKind::WrongPassword, "The board refused the key."));
        }
        Ok(answer.text().await.map_err(failed)?.lines().map(str::to_owned).collect())
    }

    async fn copy(&self) -> Result<CopyState> {
        let items = self.notices(0).await?.len() as u64;
        Ok(CopyState {
            id: ID.into(),
            items,
            synced_at: (items > 0).then(|| self.0.clock.millis()),
            ..CopyState::default()
        })
    }
}

#[async_trait]
impl Connection for Board {
    const ID: &'static str = ID;
    type Form = Form;
    type Details = ();

    fn words(&self) -> Words {
        Words {
            title: "Notice board".into(),
            list: "Notice board".into(),
            noun: "board".into(),
            when_empty: "None yet.".into(),
            check: "board".into(),
            has_many: false,
            server: Some(ID.into()),
            copy: Some(CopyWords { item: "notice".into(), fetched: None }),
        }
    }

    async fn list(&self) -> Result<Vec<Account<Form, ()>>> {
        let Some(Section { url, .. }) = self.section()? else { return Ok(Vec::new()) };
        let account = Account::new(url.clone(), Form { url, key: None }, REMOVAL_OF_A_COPY);
        Ok(vec![Account { copy: Some(self.copy().await?), ..account }])
    }

    async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        let outcome = self.fetch(form).await.map(|notices| format!("Notices: {}.", notices.len()));
        Ok(vec![Finding::of("Reading", outcome)])
    }

    async fn secret_destinations(&self) -> Vec<Destination> {
        self.section().into_iter().flatten().map(|board| (board.key, board.url)).collect()
    }

    async fn save(&self, Form { url, key }: Form) -> Result<Vec<Finding>> {
        let mut saving = self.0.secrets.begin_save().await?;
        saving.typed.rewrites(ID);
        let name = saving.typed.add(SECRET, key.ok_or_else(|| password_needed(false))?, &[&url]);
        saving.replaces(ID, &[SECRET]);
        saving.finish(ID, vec![Edit::set(&[ID, "url"], url), Edit::set_secret(&[ID, "key"], &name)]).await?;
        Ok(Vec::new())
    }

    async fn remove(&self, _: &str) -> Result<()> {
        let mut saving = self.0.secrets.begin_save().await?;
        saving.replaces(ID, &[SECRET]);
        saving.finish(ID, vec![Edit::remove(&[ID])]).await?;
        self.0.db.write(|db| Ok(db.execute_batch("DELETE FROM notices")?)).await
    }

    async fn sync(&self, _: &Progress) -> Result<Vec<CopyState>> {
        let Section { url, .. } = self.section()?.ok_or_else(|| Error::not_found("There is no board."))?;
        let notices = serde_json::to_string(&self.fetch(Form { url, key: None }).await?)?;
        let sql = "INSERT OR IGNORE INTO notices (text) SELECT value FROM json_each(?)";
        self.0.db.write(move |db| Ok(db.execute(sql, [notices])?)).await?;
        self.0.events.emit(Event::Data { server: ID.into() });
        Ok(vec![self.copy().await?])
    }
}
