//! The model's files: where they are, whether they are the right ones, and downloading them.
//!
//! The model is all-MiniLM-L6-v2 by Sentence Transformers (Apache-2.0), in Xenova's 8-bit ONNX export.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use reqwest::redirect;
use salver_core::files::{self, blocking};
use salver_core::{Code, Error, Result, Services};
use salver_embedding::Model;
use salver_remote::{Fault, FaultKind, tls};
use sha2::{Digest, Sha256};

const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";

#[derive(Clone, Copy)]
pub(super) struct Pinned {
    /// Its path in the model's repository.
    path: &'static str,
    size: u64,
    pub sha256: &'static str,
}

const VOCABULARY: Pinned = Pinned {
    path: "vocab.txt",
    size: 231_508,
    sha256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
};
pub(super) const NETWORK: Pinned = Pinned {
    path: "onnx/model_quantized.onnx",
    size: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
pub(super) const DOWNLOAD_SIZE: u64 = VOCABULARY.size + NETWORK.size;

impl Pinned {
    fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    fn matches(&self, bytes: &[u8]) -> bool {
        Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect::<String>() == self.sha256
    }

    /// A copy of the repository has the file at its path, and a browser saves it under its name alone.
    fn read(&self, folder: &Path) -> Result<Vec<u8>> {
        let place = Some(folder.join(self.path)).filter(|place| place.exists()).unwrap_or(folder.join(self.name()));
        let unusable = |cause: &str| {
            let (folder, wanted) = (folder.display(), self.path);
            Error::new(Code::NotSetUp, format!("The model in {folder} cannot be used: {wanted} {cause}."))
        };
        let unread = |cause: std::io::Error| match cause.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => unusable(&format!("of {REPOSITORY} is missing")),
            _ => unusable(&format!("cannot be read ({cause})")),
        };
        let other = || unusable(&format!("is damaged, or is not that of {REPOSITORY}"));
        // Git for Windows gives a text file longer line endings as it checks it out.
        let size = std::fs::metadata(&place).map_err(unread)?.len();
        if !(self.size..2 * self.size).contains(&size) {
            return Err(other());
        }
        let mut bytes = std::fs::read(&place).map_err(unread)?;
        if self.path.ends_with(".txt") {
            bytes.retain(|byte| *byte != b'\r');
        }
        if self.matches(&bytes) { Ok(bytes) } else { Err(other()) }
    }

    async fn download(&self, client: &reqwest::Client, hub: &str, received: impl Fn(u64)) -> Result<Vec<u8>> {
        let url = format!("{}/{REPOSITORY}/resolve/{REVISION}/{}", hub.trim_end_matches('/'), self.path);
        let failed = |cause: &str| {
            let remedy = "Try again, or take the model from a folder.";
            Error::new(Code::Unavailable, format!("The model could not be downloaded. {cause} {remedy}"))
        };
        let broken = |cause: reqwest::Error| match Fault::of_request(hub, &cause) {
            // The usual message speaks of a password and a certificate file, and a hub has neither.
            Fault { kind: FaultKind::Certificate, .. } => failed(&format!("The certificate of {hub} is not trusted.")),
            fault => failed(&fault.message),
        };
        let mut response = client.get(url).send().await.map_err(broken)?;
        if !response.status().is_success() {
            return Err(failed(&format!("{hub} answered {} for {}.", response.status(), self.path)));
        }
        let broke_off = |_| failed(&format!("The connection to {hub} broke off before all of {} had come.", self.path));
        let mut bytes = Vec::with_capacity(self.size as usize);
        while bytes.len() as u64 <= self.size
            && let Some(chunk) = response.chunk().await.map_err(broke_off)?
        {
            bytes.extend_from_slice(&chunk);
            received(self.size.min(bytes.len() as u64));
        }
        let wrong = failed(&format!("The {} that {hub} sent is not the expected file.", self.path));
        let expected = *self;
        blocking(move || if expected.matches(&bytes) { Ok(bytes) } else { Err(wrong) }).await
    }
}

/// A relative folder starts at the home.
pub(super) fn owners_folder(services: &Services, written: &Path) -> PathBuf {
    services.home.root().join(files::expand_tilde(written))
}

/// Fails, in words for the owner, unless the folder holds the model. This function blocks.
pub(super) fn check(folder: &Path) -> Result<()> {
    [NETWORK, VOCABULARY].iter().try_for_each(|file| file.read(folder).map(drop))
}

/// This function blocks.
pub(super) fn load(folder: &Path) -> Result<Model> {
    let (network, vocabulary) = (NETWORK.read(folder)?, VOCABULARY.read(folder)?);
    Model::load(network, &String::from_utf8_lossy(&vocabulary)).map_err(Error::internal)
}

/// Puts the model into `folder`. `received` is told how many of [`DOWNLOAD_SIZE`] bytes have come.
pub(super) async fn download(
    services: &Services,
    hub: &str,
    folder: &Path,
    received: impl Fn(u64) + Sync,
) -> Result<()> {
    let url =
        reqwest::Url::parse(hub).ok().filter(|url| matches!(url.scheme(), "https" | "http")).ok_or_else(|| {
            Error::new(
                Code::NotSetUp,
                "salver.toml, [vault.meaning]: hub must be an address that starts with https://.",
            )
        })?;
    // A hub sends large files from another host. No credential is sent, and the hash vouches for what comes.
    let builder = tls::http_builder(services, &url, None).await?.redirect(redirect::Policy::limited(5));
    let client = builder.read_timeout(tls::PATIENCE).build().map_err(Error::internal)?;
    let mut before = 0;
    for file in [VOCABULARY, NETWORK] {
        let bytes = file.download(&client, hub, |count| received(before + count)).await?;
        let place = folder.join(file.name());
        blocking(move || files::write_atomic(&place, &bytes)).await?;
        before += file.size;
    }
    Ok(())
}
