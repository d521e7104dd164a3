//! The tablet's USB web interface, of which only listing and downloading are used. Every call blocks, so it is for a
//! blocking thread of the runtime.

use std::collections::HashSet;
use std::io::Write;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::header::CONNECTION;
use reqwest::{Client, Url, redirect};
use salver_core::Error;
use salver_core::clock::Millis;
use salver_core::text::{clip, one_line};
use salver_remote::{Fault, FaultKind};
use serde::Deserialize;
use serde_json::Value;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::link::{LONGEST_CONNECT, broke};
use super::mirror::stopped;
use crate::library::{archive, is_plain};
use crate::settings::Tablet;

/// The tablet packs a whole document before it sends the first byte, so that may take this many timeouts.
const PACKING_TIMEOUTS: u32 = 8;
const LARGEST_LISTING: u64 = 16 << 20;
const MOST_ENTRIES: usize = 100_000;

/// Held for the length of a request: the server is part of the tablet's one app, and is asked one thing at a time.
static TURN: Mutex<()> = Mutex::new(());

/// A document or a folder.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Entry {
    #[serde(rename = "ID")]
    pub id: String,
    #[serde(rename = "Type")]
    pub kind: String,
    /// Older firmware has only the misspelt one, and newer has both.
    visible_name: Option<String>,
    vissible_name: Option<String>,
    modified_client: Option<String>,
    pub bookmarked: Option<bool>,
    /// The folder in which it was listed.
    #[serde(skip)]
    pub folder: String,
}

pub struct Listing {
    pub entries: Vec<Entry>,
    /// Why the tablet may hold more than these.
    pub gap: Option<Fault>,
}

pub struct Web {
    client: Client,
    origin: Url,
    timeout: Duration,
    stop: CancellationToken,
}

impl Entry {
    pub fn name(&self) -> &str {
        self.visible_name.as_deref().or(self.vissible_name.as_deref()).unwrap_or_default()
    }

    /// For messages.
    pub fn label(&self) -> String {
        format!("\"{}\"", clip(&one_line(self.name()), 80))
    }

    pub fn is_document(&self) -> bool {
        self.kind == "DocumentType"
    }

    fn is_folder(&self) -> bool {
        self.kind == "CollectionType"
    }

    pub fn modified_at(&self) -> Option<Millis> {
        Some(self.modified_client.as_ref()?.parse::<jiff::Timestamp>().ok()?.as_millisecond())
    }

    /// It becomes part of an address and of files' names.
    fn has_plain_id(&self) -> bool {
        is_plain(&self.id) && self.id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
    }
}

impl Web {
    pub fn new(Tablet { host, port, timeout, .. }: &Tablet, stop: CancellationToken) -> Result<Self, Fault> {
        let address = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        let origin = Url::parse(&format!("http://{address}:{port}/")).ok().filter(|_| !host.contains(['?', '#', '\\']));
        let origin = origin.ok_or_else(|| Fault::new(FaultKind::Settings, format!("{host} is not an address.")))?;
        // No proxy can reach the end of a cable. No certificates are loaded, since this is plain HTTP.
        let builder = Client::builder().no_proxy().tls_certs_only([]).redirect(redirect::Policy::none());
        let builder = builder.no_gzip().no_brotli().no_deflate().http1_title_case_headers();
        let client = builder.connect_timeout(LONGEST_CONNECT.min(*timeout)).build().map_err(Error::internal)?;
        Ok(Self { client, origin, timeout: *timeout, stop })
    }

    /// What lies directly in a folder. The top level is the empty id.
    pub fn list(&self, folder: &str) -> Result<Vec<Entry>, Fault> {
        let mut body = Vec::new();
        self.get(&format!("documents/{folder}"), self.timeout, LARGEST_LISTING, &mut body)?;
        // It is UTF-8, though its header says ISO-8859-1.
        serde_json::from_slice(&body).map_err(|cause| {
            let message = format!("{} gave no list of documents ({cause}). Check the address and port.", self.origin);
            Fault::new(FaultKind::Refused, message)
        })
    }

    /// Every folder and document but the trash, which the interface does not show.
    pub fn list_all(&self) -> Result<Listing, Fault> {
        let (mut listing, mut seen) = (Listing { entries: Vec::new(), gap: None }, HashSet::new());
        let mut folders = vec![(String::new(), "the top level".to_owned())];
        while let Some((folder, label)) = folders.pop() {
            let gap = |cause: &str| {
                let message = format!("The tablet did not list all of {label}, so nothing is removed from the copy.");
                Some(Fault::new(FaultKind::Refused, format!("{message} {cause}")))
            };
            let entries = match self.list(&folder) {
                Err(fault) if fault.kind == FaultKind::Refused && !folder.is_empty() => {
                    listing.gap = gap(&fault.message);
                    continue;
                }
                listed => listed?,
            };
            for entry in entries.into_iter().filter(|entry| entry.is_document() || entry.is_folder()) {
                if !entry.has_plain_id() {
                    listing.gap = gap(&format!("The id of {} cannot be used.", entry.label()));
                } else if !seen.insert(entry.id.clone()) {
                    // For a folder that it does not know, the tablet lists the top level.
                    listing.gap = gap("Something was moved or deleted meanwhile. Sync again.");
                } else {
                    folders.extend(entry.is_folder().then(|| (entry.id.clone(), entry.label())));
                    listing.entries.push(Entry { folder: folder.clone(), ..entry });
                }
            }
            if seen.len() > MOST_ENTRIES {
                let message = format!("The tablet lists over {MOST_ENTRIES} documents and folders.");
                return Err(Fault::new(FaultKind::Refused, message));
            }
        }
        // What the owner uploads in a browser goes to the folder that anyone listed last.
        self.list("")?;
        Ok(listing)
    }

    /// Writes a document's `.rmdoc`, and returns its length.
    pub fn download(&self, id: &str, into: &mut impl Write) -> Result<u64, Fault> {
        self.get(&format!("download/{id}/rmdoc"), self.timeout * PACKING_TIMEOUTS, archive::MOST_BYTES, into)
    }

    fn get(&self, path: &str, patience: Duration, most: u64, into: &mut impl Write) -> Result<u64, Fault> {
        let _turn = TURN.lock();
        let request = self.client.get(format!("{}{path}", self.origin)).header(CONNECTION, "close");
        let mut response = self.wait(patience, request.send())?;
        if !response.status().is_success() {
            let body = self.wait(self.timeout, response.chunk())?.unwrap_or_default();
            let body: Value = serde_json::from_slice(&body).unwrap_or_default();
            let message = format!("The tablet answered {}.", response.status());
            return Err(match body["error"].as_str() {
                Some(words) => Fault::said(FaultKind::Refused, &message, words),
                None => Fault::new(FaultKind::Refused, message),
            });
        }
        let mut length = 0;
        while let Some(chunk) = self.wait(self.timeout, response.chunk())? {
            length += chunk.len() as u64;
            if length > most {
                return Err(Fault::new(FaultKind::Refused, format!("The tablet's answer is over {} MiB.", most >> 20)));
            }
            into.write_all(&chunk).map_err(Error::from)?;
        }
        Ok(length)
    }

    fn wait<T>(&self, patience: Duration, work: impl Future<Output = reqwest::Result<T>>) -> Result<T, Fault> {
        let timed = async { tokio::time::timeout(patience, work).await };
        match Handle::current().block_on(self.stop.run_until_cancelled(timed)) {
            None => Err(stopped()),
            Some(Ok(Ok(answer))) => Ok(answer),
            Some(Ok(Err(cause))) if cause.is_connect() => {
                let message = format!(
                    "The tablet cannot be reached at {}. Plug in its cable, wake and unlock it, and turn on the USB web \
                     interface under Settings, Storage. An update can turn that off.",
                    self.origin.authority()
                );
                Err(Fault::new(FaultKind::Unreachable, message))
            }
            Some(Ok(Err(cause))) => Err(Fault::of_connection("the tablet", &cause)),
            Some(Err(_)) => Err(broke("it timed out")),
        }
    }
}
