//! The switch under Connections. While it is on, there is one account.

use std::path::Path;

use async_trait::async_trait;
use salver_core::files::blocking;
use salver_core::secrets::Destination;
use salver_core::settings::Edit;
use salver_core::{Error, Result};
use salver_module::connection::{Account, Connection, Finding, Words};
use salver_remote::FaultKind;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::session::{MEGABYTE, Stage};
use super::settings::Choice;
use super::{Meaning, NEWS, cache_folder, model};

const NAME: &str = "Search by meaning";
const REMOVAL: &str = "Salver deletes its index of meanings, and the model if it downloaded it. Search by words goes \
                       on, and your notes stay as they are.";
const ENABLED: &[&str] = &["vault", "meaning", "enabled"];
const FOLDER: &[&str] = &["vault", "meaning", "folder"];

#[derive(Serialize, Deserialize, TS)]
#[ts(rename = "MeaningForm", optional_fields)]
pub struct Form {
    /// Where the model is. Without it, the model is downloaded.
    folder: Option<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "MeaningDetails")]
pub struct Details {
    stage: Stage,
    /// Whether the model is in memory.
    is_loaded: bool,
}

impl Form {
    /// A file manager's "Copy as path" puts quotes around the path, so they are removed.
    fn folder(&self) -> Option<String> {
        self.folder.as_deref().map(|typed| typed.trim().trim_matches('"').to_owned()).filter(|path| !path.is_empty())
    }
}

#[async_trait]
impl Connection for Meaning {
    const ID: &'static str = "meaning";
    type Form = Form;
    type Details = Details;

    fn words(&self) -> Words {
        Words {
            title: NAME.into(),
            list: NAME.into(),
            noun: "search by meaning".into(),
            when_empty: format!(
                "Switching it on downloads a small model for English ({} MB), which runs on this computer. No note \
                 leaves it.",
                model::DOWNLOAD_SIZE / MEGABYTE
            ),
            check: "search by meaning".into(),
            has_many: false,
            server: Some(NEWS.into()),
            copy: None,
        }
    }

    async fn list(&self) -> Result<Vec<Account<Form, Details>>> {
        let Some(session) = self.session()? else { return Ok(Vec::new()) };
        let form = Form { folder: session.choice.folder.as_ref().map(|folder| folder.display().to_string()) };
        let details = Details { stage: session.stage(), is_loaded: session.is_loaded() };
        let summary = describe(&details.stage);
        Ok(vec![Account { name: NAME.into(), summary, ..Account::new(Self::ID, form, REMOVAL) }.with_details(details)])
    }

    async fn secret_destinations(&self) -> Vec<Destination> {
        Vec::new()
    }

    async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        let Some(written) = form.folder() else {
            return Ok(vec![Finding::success("The model is downloaded when this is switched on.")]);
        };
        let folder = model::owners_folder(&self.services, Path::new(&written));
        blocking(move || model::check(&folder)).await?;
        Ok(vec![Finding::success("The folder holds the model.")])
    }

    async fn check(&self, account: Account<Form, Details>) -> Result<Vec<Finding>> {
        if account.form.folder.is_some() {
            self.test(account.form).await?;
        }
        let fault = matches!(account.details.stage, Stage::Failed { .. }).then_some(FaultKind::Local);
        Ok(vec![Finding { fault, ..Finding::success(account.summary) }])
    }

    /// Saving again after a failure tries again at once.
    async fn save(&self, mut form: Form) -> Result<Vec<Finding>> {
        let choice = Choice::read(&self.services.settings.current())?;
        // The switch sends no folder. Whoever has named one in the settings expects no download.
        if !choice.enabled {
            form.folder = form.folder.or(choice.folder.map(|folder| folder.display().to_string()));
        }
        let folder = form.folder().map_or_else(|| Edit::remove(FOLDER), |folder| Edit::set(FOLDER, folder));
        self.test(form).await?;
        self.services.settings.edit(move |_| vec![Edit::set(ENABLED, true), folder]).await?;
        if self.session()?.is_some_and(|session| matches!(session.stage(), Stage::Failed { .. })) {
            self.restart()?;
        }
        Ok(Vec::new())
    }

    async fn remove(&self, _id: &str) -> Result<()> {
        self.services.settings.edit(|_| vec![Edit::remove(ENABLED), Edit::remove(FOLDER)]).await?;
        self.stop();
        let folder = cache_folder(&self.services);
        let delete =
            move || salver_disk::optional(std::fs::remove_dir_all(&folder)).map_err(Error::io("delete", &folder));
        blocking(delete).await.map(drop)
    }
}

fn describe(stage: &Stage) -> String {
    let notes = |count: u64| if count == 1 { "1 note".to_owned() } else { format!("{count} notes") };
    match stage {
        Stage::Starting => "Starting.".into(),
        Stage::Downloading { done, total } => {
            format!("Downloading the model: {} of {} MB.", done / MEGABYTE, total / MEGABYTE)
        }
        Stage::Indexing { done, total } => format!("Indexing in the background: {done} of {}.", notes(*total)),
        Stage::Ready { notes: count } => format!("Ready, with {} indexed.", notes(*count)),
        Stage::Failed { problem } => problem.clone(),
    }
}
