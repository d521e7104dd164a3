//! Mail that SendGrid's Inbound Parse posts. No server keeps it, so each message is a file among the records.

use std::collections::HashMap;
use std::convert::Infallible;
use std::path::PathBuf;

use mail_builder::MessageBuilder;
use salver_core::clock::Millis;
use salver_core::events::Event;
use salver_core::{Code, Error, Result, files, ids};

use super::Mail;
use super::message::{Effort, email_id};
use super::store::{Arrival, CopyFile, STORE};

/// No address, so no account's key.
pub(super) const ACCOUNT: &str = "inbound";
pub(super) const FOLDER: &str = "Inbound";
/// They describe a body that SendGrid has taken apart.
const BODY_HEADERS: [&str; 2] = ["content-", "mime-version"];

struct Field {
    bytes: Vec<u8>,
    file_name: Option<String>,
    media_type: Option<String>,
}

impl Mail {
    /// `not_found` while the endpoint is off, and `unauthorized` for any other secret.
    pub async fn admit_inbound(&self, secret: &str) -> Result<()> {
        let off = || Error::not_found("Inbound Parse is off. [mail.inbound] in the settings turns it on.");
        let expected = self.services.secrets.read(&self.settings()?.inbound.ok_or_else(off)?.secret).await?;
        // Hashes, so that the time taken tells nothing.
        if ids::digest(secret) == ids::digest(expected.expose()) {
            return Ok(());
        }
        Err(Error::new(Code::Unauthorized, "Send the secret of [mail.inbound], as the password in the address."))
    }

    /// Returns once the message is on disk. SendGrid's retries give the same id, and no second copy.
    pub async fn receive(&self, content_type: &str, body: Vec<u8>) -> Result<String> {
        let mut form = read_form(content_type, body).await.map_err(|cause| {
            Error::invalid(format!("The body is not the multipart/form-data of SendGrid's Inbound Parse: {cause}."))
        })?;
        let (id, bytes) = match (form.remove("email"), form.get("headers")) {
            (Some(raw), _) => (email_id(ACCOUNT, &raw.bytes), raw.bytes),
            (None, Some(headers)) => {
                let text = form.get("text").or(form.get("html")).map(|field| &field.bytes[..]).unwrap_or_default();
                (email_id(ACCOUNT, &[&headers.bytes, text].concat()), put_together(&form)?)
            }
            (None, None) => return Err(Error::invalid("The form has neither an email field nor a headers field.")),
        };
        let (folder, file) = (self.inbound_folder(), self.inbound_file(&id));
        let keep = move || {
            if file.exists() {
                Ok(())
            } else {
                files::private_dir(&folder).and_then(|()| files::write_private(&file, &bytes))
            }
        };
        files::blocking(keep).await?;
        self.store_inbound(&*self.copy.db().await?, &id).await?;
        self.services.events.emit(Event::Data { server: STORE.into() });
        Ok(id)
    }

    /// Puts those that the copy lacks back in it, once after each start, and for each new copy.
    pub(super) async fn index_inbound(&self) -> Result<()> {
        let copy = self.copy.db().await?;
        let index = async || {
            let Ok(mut entries) = tokio::fs::read_dir(self.inbound_folder()).await else { return Ok(()) };
            while let Some(entry) = entries.next_entry().await? {
                if let Some(id) = entry.file_name().to_str().and_then(|name| name.strip_suffix(".eml"))
                    && (self.stored_head(id).await?.is_none() || copy.is_outdated(id).await?)
                {
                    self.store_inbound(&copy, id).await?;
                }
            }
            Ok(())
        };
        copy.has_inbound.get_or_try_init(index).await.copied()
    }

    /// Its bytes, and when it came.
    pub(super) async fn read_inbound(&self, id: &str) -> Result<(Vec<u8>, Millis)> {
        let file = self.inbound_file(id);
        let gone = |_| Error::not_found(format!("The file of the message {id} has been deleted."));
        let written = tokio::fs::metadata(&file).await.and_then(|about| about.modified()).map_err(gone)?;
        let bytes = tokio::fs::read(&file).await.map_err(Error::io("read", &file))?;
        Ok((bytes, jiff::Timestamp::try_from(written).map_or(0, |at| at.as_millisecond())))
    }

    async fn store_inbound(&self, copy: &CopyFile, id: &str) -> Result<()> {
        let ((bytes, received_at), id) = (self.read_inbound(id).await?, id.to_owned());
        let arrival = files::blocking(move || Arrival::read(id, &bytes, received_at, Effort::Quick)).await?;
        self.copy.add(copy, ACCOUNT, vec![arrival]).await
    }

    fn inbound_folder(&self) -> PathBuf {
        self.services.home.data().join("inbound")
    }

    fn inbound_file(&self, id: &str) -> PathBuf {
        self.inbound_folder().join(format!("{id}.eml"))
    }
}

async fn read_form(content_type: &str, body: Vec<u8>) -> multer::Result<HashMap<String, Field>> {
    let stream = futures::stream::iter([Ok::<_, Infallible>(body)]);
    let (mut parts, mut form) = (multer::Multipart::new(stream, multer::parse_boundary(content_type)?), HashMap::new());
    while let Some(part) = parts.next_field().await? {
        let (name, file_name) = (part.name().unwrap_or_default().to_owned(), part.file_name().map(str::to_owned));
        let media_type = part.content_type().map(|kind| kind.essence_str().to_owned());
        form.insert(name, Field { bytes: part.bytes().await?.into(), file_name, media_type });
    }
    Ok(form)
}

/// The parsed form as a message again: its own headers, over a new body.
fn put_together(form: &HashMap<String, Field>) -> Result<Vec<u8>> {
    let json = |name: &str| form.get(name).and_then(|it| serde_json::from_slice(&it.bytes).ok()).unwrap_or_default();
    let (charsets, about_files): (serde_json::Value, serde_json::Value) = (json("charsets"), json("attachment-info"));
    let text = |name: &str| {
        let encoding = charsets[name].as_str().and_then(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
        form.get(name).map(|field| encoding.unwrap_or(encoding_rs::UTF_8).decode(&field.bytes).0)
    };
    let (mut bytes, mut is_kept) = (Vec::new(), false);
    for line in text("headers").unwrap_or_default().lines().filter(|line| !line.trim().is_empty()) {
        if !line.starts_with([' ', '\t']) {
            is_kept = !BODY_HEADERS.iter().any(|name| line.to_lowercase().starts_with(name));
        }
        if is_kept {
            bytes.extend([line.as_bytes(), b"\r\n"].concat());
        }
    }
    let mut message = MessageBuilder::new().text_body(text("text").unwrap_or_default());
    if let Some(html) = text("html") {
        message = message.html_body(html);
    }
    for (name, file) in (1..).map(|number| format!("attachment{number}")).map_while(|name| form.get_key_value(&name)) {
        let file_name = about_files[name]["filename"].as_str().or(file.file_name.as_deref()).unwrap_or(name);
        message = message.attachment(
            file.media_type.as_deref().unwrap_or("application/octet-stream"),
            file_name,
            &file.bytes[..],
        );
    }
    message.write_body(&mut bytes)?;
    Ok(bytes)
}
