//! Runbooks: Markdown files in the home's `runbooks/`, served as `ops://runbook/{service}`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rusqlite::Connection;
use salver_core::db::rows;
use salver_core::server::Resource;
use salver_core::tool::Content;
use salver_core::{Error, Result, files};

use super::Orders;
use super::order::fold;

/// This folder is in the home.
pub const FOLDER: &str = "runbooks";
pub(super) const URI_PREFIX: &str = "ops://runbook/";
pub(super) const URI_TEMPLATE: &str = "ops://runbook/{service}";
const MEDIA_TYPE: &str = "text/markdown";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const STARTERS: [(&str, &str); 2] =
    [("order", include_str!("runbooks/order.md")), ("payment", include_str!("runbooks/payment.md"))];

pub(super) struct Runbook {
    pub service: String,
    path: PathBuf,
}

impl Runbook {
    fn uri(&self) -> String {
        format!("{URI_PREFIX}{}", utf8_percent_encode(&self.service, ESCAPED))
    }

    pub fn resource(&self) -> Resource {
        Resource {
            uri: self.uri(),
            name: format!("{} runbook", self.service),
            description: format!("What to check and do when something goes wrong in the {} service.", self.service),
            media_type: MEDIA_TYPE.into(),
        }
    }
}

pub(super) fn template() -> Resource {
    Resource {
        uri: URI_TEMPLATE.into(),
        name: "Runbook".into(),
        description: "The owner's troubleshooting guide for a service, such as order or payment. Read it before \
                      advising on a stuck refund, a wrong amount or a payment fault."
            .into(),
        media_type: MEDIA_TYPE.into(),
    }
}

impl Orders {
    fn runbook_folder(&self) -> PathBuf {
        self.services.home.root().join(FOLDER)
    }

    /// Writes each starter runbook once in the life of a home, so that one the owner deleted stays deleted.
    pub(super) async fn write_starter_runbooks(&self) -> Result<()> {
        let folder = self.runbook_folder();
        self.services.db.write(move |db| write_starters(db, &folder)).await
    }

    pub(super) async fn runbooks(&self) -> Result<Vec<Runbook>> {
        let folder = self.runbook_folder();
        files::blocking(move || list(&folder)).await
    }

    /// The name is looked up among the folder's files and never joined to a path, so it cannot lead elsewhere.
    pub(super) async fn read_runbook(&self, uri: &str) -> Result<Content> {
        let service = percent_decode_str(uri.trim_start_matches(URI_PREFIX)).decode_utf8_lossy();
        let mut all = self.runbooks().await?;
        let exact = all.iter().position(|runbook| runbook.service == service);
        let Some(found) = exact.or_else(|| all.iter().position(|runbook| fold(&runbook.service) == fold(&service)))
        else {
            let known = all.iter().map(|runbook| runbook.service.as_str()).collect::<Vec<_>>().join(", ");
            let known = if all.is_empty() { "There are none.".to_owned() } else { format!("There are: {known}.") };
            return Err(Error::not_found(format!("There is no runbook for \"{service}\". {known}")));
        };
        let runbook = all.swap_remove(found);
        let bytes = tokio::fs::read(&runbook.path).await.map_err(Error::io("read", &runbook.path))?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed {
            return Err(Error::conflict(format!("The {service} runbook is not saved as UTF-8."))
                .advise("The owner must save it as that."));
        }
        Ok(Content::TextResource { uri: runbook.uri(), media_type: MEDIA_TYPE.into(), text: text.into_owned() })
    }
}

fn write_starters(db: &Connection, folder: &Path) -> Result<()> {
    let written: Vec<String> = rows(db, "SELECT service FROM starter_runbooks", [], |row| row.get(0))?;
    for (service, text) in STARTERS.into_iter().filter(|(service, _)| !written.iter().any(|done| done == service)) {
        let path = folder.join(format!("{service}.md"));
        if !path.exists() {
            files::private_dir(folder)?;
            files::write_atomic(&path, text.as_bytes())?;
        }
        db.execute("INSERT INTO starter_runbooks VALUES (?)", [service])?;
    }
    Ok(())
}

fn list(folder: &Path) -> Result<Vec<Runbook>> {
    let entries = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(Error::io("list", folder))?,
    };
    let inside = folder.canonicalize().map_err(Error::io("resolve", folder))?;
    let runbook = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (service, extension) = name.rsplit_once('.')?;
        let path = entry.path().canonicalize().ok().filter(|path| path.starts_with(&inside) && path.is_file())?;
        let wanted = extension.eq_ignore_ascii_case("md") && !name.starts_with('.');
        wanted.then(|| Runbook { service: service.to_owned(), path })
    };
    let mut all: Vec<_> = entries.flatten().filter_map(runbook).collect();
    all.sort_by(|a, b| a.service.cmp(&b.service));
    Ok(all)
}
