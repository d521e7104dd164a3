//! The vaults under Connections.

use async_trait::async_trait;
use salver_core::files::blocking;
use salver_core::secrets::Destination;
use salver_core::{Error, Result, Services};
use salver_module::connection::{Account, Connection, Finding, Words};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::inspect::inspect;
use crate::{roots, sample};

pub struct Vaults(pub Services);

#[derive(Serialize, Deserialize, TS)]
#[ts(rename = "VaultForm", optional_fields)]
pub struct Form {
    path: String,
    /// The id of the vault that has moved to `path`.
    replaces: Option<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "VaultDetails")]
pub struct Details {
    is_default: bool,
}

impl Form {
    /// A file manager's "Copy as path" puts quotes around the path, so they are removed.
    fn root(&self) -> String {
        self.path.trim().trim_matches('"').to_owned()
    }
}

#[async_trait]
impl Connection for Vaults {
    const ID: &'static str = "vault";
    type Form = Form;
    type Details = Details;

    fn words(&self) -> Words {
        Words {
            title: "Obsidian vaults".into(),
            list: "Obsidian vaults".into(),
            noun: "vault".into(),
            when_empty: "None yet. Add the folder of your notes, and AI apps that you allow can work in it.".into(),
            check: "vault".into(),
            has_many: true,
            server: None,
            copy: None,
        }
    }

    async fn list(&self) -> Result<Vec<Account<Form, Details>>> {
        let roots = roots::written(&self.0.settings.current())?;
        let account = |(at, root): (usize, &String)| {
            let (name, removal) = match root.as_str() {
                sample::ROOT => {
                    ("Sample vault", "No AI app can reach it any more. Its files are deleted, unless any has changed.")
                }
                root => (root, "No AI app can reach it any more. Your notes stay where they are."),
            };
            let form = Form { path: root.clone(), replaces: Some(root.clone()) };
            let badge = (at == 0 && roots.len() > 1).then(|| "Default".into());
            Account { name: name.into(), badge, ..Account::new(root, form, removal) }
                .with_details(Details { is_default: at == 0 })
        };
        Ok(roots.iter().enumerate().map(account).collect())
    }

    async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        Ok(vec![inspect(&self.0, form.root()).await?])
    }

    async fn secret_destinations(&self) -> Vec<Destination> {
        Vec::new()
    }

    /// A new vault goes before the sample one.
    async fn save(&self, form: Form) -> Result<Vec<Finding>> {
        let root = form.root();
        inspect(&self.0, root.clone()).await?;
        self.refuse_second(root.clone(), form.replaces.clone()).await?;
        let change = move |roots: &mut Vec<String>| {
            if let Some(moved) = roots.iter_mut().find(|old| Some(&**old) == form.replaces.as_ref()) {
                *moved = root;
            } else if !roots.contains(&root) {
                roots.insert(roots.iter().position(|old| old == sample::ROOT).unwrap_or(roots.len()), root);
            }
        };
        roots::edit(&self.0, change).await?;
        Ok(Vec::new())
    }

    async fn remove(&self, id: &str) -> Result<()> {
        if id == sample::ROOT {
            return sample::remove(&self.0).await.map(drop);
        }
        let id = id.to_owned();
        roots::edit(&self.0, move |roots| roots.retain(|root| *root != id)).await
    }
}

impl Vaults {
    /// Refuses a folder that is already a vault, however its path is spelled. A call could not choose between two
    /// vaults of one name.
    async fn refuse_second(&self, root: String, replaced: Option<String>) -> Result<()> {
        let services = self.0.clone();
        blocking(move || {
            let folder = roots::real(&services, &root)?;
            let mut others = roots::written(&services.settings.current())?;
            others.retain(|other| Some(other) != replaced.as_ref());
            match others.iter().find(|other| roots::real(&services, other).is_ok_and(|place| place == folder)) {
                Some(same) => Err(Error::conflict(format!("That folder is already a vault: {same}."))),
                None => Ok(()),
            }
        })
        .await
    }
}
