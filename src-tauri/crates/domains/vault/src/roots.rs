//! The vaults that the owner has named, under `[vault]` in the settings.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use salver_core::server::Readiness;
use salver_core::settings::{Edit, Values};
use salver_core::tool::Fact;
use salver_core::{Code, Error, Result, Services, files};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::json;

use super::path::VaultPath;
use super::presence;

/// A tool's arguments, and the vault that they are about.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InVault<Arguments> {
    #[serde(flatten)]
    pub arguments: Arguments,
    pub vault_root_path: Option<String>,
}

impl<Arguments: JsonSchema> JsonSchema for InVault<Arguments> {
    fn schema_name() -> Cow<'static, str> {
        Arguments::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = Arguments::json_schema(generator);
        let description = "Leave it out, unless the user has several vaults: then the folder or the name of one.";
        schema.ensure_object().entry("properties").or_insert(json!({}))["vaultRootPath"] =
            json!({"type": "string", "description": description});
        schema
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    roots: Vec<String>,
    /// It is read apart, so that a slip in it does not close the vaults.
    #[serde(rename = "meaning")]
    _meaning: serde::de::IgnoredAny,
}

/// Returns the vaults' paths as the owner wrote them. The first is the default.
pub fn written(settings: &Values) -> Result<Vec<String>> {
    Ok(settings.section::<Section>("vault")?.unwrap_or_default().roots)
}

pub async fn edit(services: &Services, change: impl FnOnce(&mut Vec<String>) + Send + 'static) -> Result<()> {
    written(&services.settings.current())?;
    let edit = move |settings: &Values| {
        let mut roots = written(settings).unwrap_or_default();
        change(&mut roots);
        vec![Edit::set_list(&["vault", "roots"], &roots)]
    };
    services.settings.edit(edit).await?;
    let services = services.clone();
    files::blocking(move || forget_removed(&services)).await
}

/// Forgets the identity of each folder that is no longer a vault, so that it counts as new if it is added again. This
/// function blocks.
pub(super) fn forget_removed(services: &Services) -> Result<()> {
    let roots = written(&services.settings.current())?;
    let places: Vec<_> = roots.iter().map(|root| real(services, root).unwrap_or(absolute(services, root))).collect();
    presence::keep_only(&services.home, &places);
    Ok(())
}

pub fn readiness(settings: &Values) -> Readiness {
    match written(settings) {
        Ok(roots) if roots.is_empty() => Readiness::NotSetUp { hint: "Choose your vault under Connections.".into() },
        Ok(_) => Readiness::Ready,
        Err(error) => Readiness::NotSetUp { hint: error.message },
    }
}

/// The real path of the vault that a call's `vaultRootPath` names, by its path or its folder's name. Blocks.
pub fn choose(services: &Services, wanted: Option<&str>) -> Result<PathBuf> {
    let roots = written(&services.settings.current())?;
    let chosen = match wanted.map(str::trim).filter(|wanted| !wanted.is_empty()) {
        None => roots.first(),
        Some(wanted) => {
            let place = absolute(services, wanted).canonicalize().ok();
            let by_path = |root: &&String| *root == wanted || place.is_some() && real(services, root).ok() == place;
            let named: Vec<_> =
                roots.iter().filter(|root| Path::new(root).file_name() == Some(wanted.as_ref())).collect();
            let by_name = if named.len() == 1 { Some(named[0]) } else { None };
            roots.iter().find(by_path).or(by_name)
        }
    };
    let unknown = || {
        let roots = roots.join(", ");
        Error::invalid(format!("vaultRootPath must be one of: {roots}. Leave it out to use the first."))
    };
    real(services, chosen.ok_or_else(unknown)?)
}

/// Where a root, as written in the settings, really is. Blocks.
pub fn real(services: &Services, root: &str) -> Result<PathBuf> {
    let unusable = |cause: String| {
        let remedy = "If it has moved, choose it again under Connections.";
        Error::new(Code::NotSetUp, format!("The vault {root} cannot be opened: {cause}. {remedy}"))
            .advise(crate::presence::OWNER_ONLY)
    };
    if root.trim().is_empty() {
        return Err(unusable("its path is empty".into()));
    }
    let path = absolute(services, root).canonicalize().map_err(|cause| unusable(cause.to_string()))?;
    if path.is_dir() { Ok(path) } else { Err(unusable("it is a file, not a folder".into())) }
}

/// What rules can know about a change to these files.
pub(super) fn facts_of<'a>(root: &Path, paths: impl IntoIterator<Item = &'a VaultPath>) -> Vec<Fact> {
    let mut facts: Vec<_> = paths.into_iter().map(|path| Fact::Path { path: path.to_string() }).collect();
    facts.dedup();
    facts.push(Fact::Root { folder: root.display().to_string() });
    facts
}

/// A relative root starts at the home, since the host's working folder is whatever launched it.
fn absolute(services: &Services, root: &str) -> PathBuf {
    services.home.root().join(files::expand_tilde(Path::new(root)))
}
