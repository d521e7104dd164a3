//! A mail that is worked out and not yet sent, and its bytes.

use mail_builder::MessageBuilder;
use mail_builder::headers::address::Address;
use salver_core::exports::Export;
use salver_core::tool::Call;
use salver_core::{Error, Result, ids};
use serde::{Deserialize, Serialize};

use crate::Mail;
use crate::message::Mailbox;

#[derive(Clone, Serialize, Deserialize)]
pub struct Letter {
    pub from: Mailbox,
    pub to: Vec<Mailbox>,
    pub cc: Vec<Mailbox>,
    pub bcc: Vec<Mailbox>,
    pub subject: String,
    pub text: String,
    pub html: Option<String>,
    /// The last is what it answers.
    pub references: Vec<String>,
    /// The original's emailId.
    pub answers: Option<String>,
    /// Exports' ids.
    pub attachments: Vec<String>,
}

pub type File = (Export, Vec<u8>);

impl Letter {
    pub fn recipients(&self) -> impl Iterator<Item = &Mailbox> {
        self.to.iter().chain(&self.cc).chain(&self.bcc)
    }

    pub fn message_id(&self, call: &Call) -> String {
        let domain =
            self.from.address.rsplit('@').next().filter(|domain| domain.is_ascii()).unwrap_or("salver.invalid");
        format!("{:.32}@{domain}", ids::digest(&call.idempotency_key))
    }

    pub async fn files(&self, mail: &Mail, call: &Call) -> Result<Vec<File>> {
        let mut files = Vec::new();
        for id in &self.attachments {
            let export = mail.services.exports.get_for(call, id).await?;
            let bytes = read_export(&export).await?;
            files.push((export, bytes));
        }
        Ok(files)
    }

    /// What is sent must not name its Bcc. A draft and the copy in Sent do.
    pub fn build(&self, message_id: &str, files: &[File], call: &Call, names_bcc: bool) -> Result<Vec<u8>> {
        let address = |person: &Mailbox| Address::new_address(person.name.clone(), person.address.clone());
        let mut message = MessageBuilder::new().message_id(message_id).date(call.clock.now().as_second());
        message = message.from(address(&self.from)).subject(self.subject.as_str()).text_body(self.text.as_str());
        let bcc = if names_bcc { &self.bcc[..] } else { &[] };
        for (name, people) in [("To", &self.to[..]), ("Cc", &self.cc), ("Bcc", bcc)] {
            if !people.is_empty() {
                message = message.header(name, Address::new_list(people.iter().map(address).collect()));
            }
        }
        if let Some(parent) = self.references.last() {
            message = message.in_reply_to(parent.as_str()).references(&self.references[..]);
        }
        if let Some(html) = &self.html {
            message = message.html_body(html.as_str());
        }
        for (export, bytes) in files {
            // These types may not be sent in base64.
            let is_composite = ["message/", "multipart/"].iter().any(|kind| export.media_type.starts_with(kind));
            let media_type = if is_composite { "application/octet-stream" } else { &export.media_type };
            message = message.attachment(media_type, export.name.as_str(), &bytes[..]);
        }
        Ok(message.write_to_vec()?)
    }
}

pub async fn read_export(export: &Export) -> Result<Vec<u8>> {
    let gone = |_| Error::not_found(format!("The file of export {} has been deleted. Export it again.", export.id));
    tokio::fs::read(&export.path).await.map_err(gone)
}
