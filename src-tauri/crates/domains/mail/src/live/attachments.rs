//! An attachment as text or a picture for the model, or as a file.

use mail_parser::MessagePart;
use salver_core::text::part_from;
use salver_core::tool::{Action, Applied, Call, Content, Output, Plan, Preview, Query, Scalar, Settled, Traits};
use salver_core::{Code, Error, Result, files};
use salver_documents::Refusal;
use salver_documents::document::{Document, Picture, ReadDocument, is_readable};
use schemars::JsonSchema;
use serde::Deserialize;

use super::locate::Handle;
use crate::message::{Attachment, Parsed, text_of};
use crate::view::{LONGEST_TEXT, written};
use crate::{Mail, READS_MAIL};

const SAVE_INSTEAD: &str = "Email_saveAttachment saves it as a file.";

impl Mail {
    /// `wanted` is its id, or its name.
    async fn with_attachment<T: Send + 'static>(
        &self,
        handle: &Handle,
        wanted: &str,
        read: impl FnOnce(Attachment, &Parsed, &MessagePart) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (whole, wanted) = (self.whole(handle).await?, wanted.trim().to_owned());
        files::blocking(move || {
            let parsed = Parsed::of(&whole.bytes);
            let by_id = parsed.attachments().find(|(it, _)| it.attachment_id == wanted);
            let Some((attachment, part)) = by_id.or_else(|| parsed.attachments().find(|(it, _)| it.name == wanted))
            else {
                let all: Vec<_> =
                    whole.head.attachments.iter().map(|it| format!("{} ({})", it.attachment_id, it.name)).collect();
                let all = if all.is_empty() { "none".to_owned() } else { all.join(", ") };
                return Err(Error::not_found(format!("The message has no attachment {wanted}. It has {all}.")));
            };
            read(attachment, &parsed, part)
        })
        .await
    }
}

/// Reads what is in an attachment: a PDF, Word, Excel, PowerPoint or text file, web page or attached mail as text, or a
/// picture as an image. Changes nothing. While the result has nextOffset, pass it as offset to read on. It cannot read
/// ZIP files or scanned pages. To keep or forward the file, use Email_saveAttachment.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadAttachment {
    #[serde(flatten)]
    handle: Handle,
    /// From the message's attachments, such as 1.
    attachment_id: Scalar,
    /// The nextOffset of the previous answer, to read on.
    offset: Option<usize>,
}

impl Query<Mail> for ReadAttachment {
    const NAME: &str = "Email_readAttachment";
    const TITLE: &str = "Read an attachment";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, _: &Call) -> Result<Output> {
        let offset = self.offset.unwrap_or(0);
        let read = move |attachment: Attachment, parsed: &Parsed, part: &MessagePart| {
            let mut answer = serde_json::to_value(&attachment)?;
            let text = match document(&attachment, parsed, part)? {
                Some(Document { picture: Some(Picture { media_type, bytes, .. }), .. }) => {
                    return Ok(Output::of(vec![
                        Content::text(answer.to_string()),
                        Content::image(&bytes, &media_type),
                    ]));
                }
                Some(document) => document.text(),
                None => plain_text(&attachment, parsed, part)?,
            };
            let (text, next_offset) = part_from(&text, offset, LONGEST_TEXT)?;
            answer["text"] = text.into();
            next_offset.inspect(|next| answer["nextOffset"] = (*next).into());
            Output::json(&answer)
        };
        mail.with_attachment(&self.handle, &self.attachment_id.0, read).await
    }
}

fn refused(name: &str, refusal: &Refusal) -> Error {
    let code = if refusal.is_past_limits() { Code::TooLarge } else { Code::Conflict };
    // The sender chose the name.
    Error::new(code, format!("{name} cannot be read: {refusal}.")).advise(SAVE_INSTEAD).quoting_outside_text()
}

/// `None` for what is neither a document nor a picture.
fn document(attachment: &Attachment, parsed: &Parsed, part: &MessagePart) -> Result<Option<Document>> {
    let Attachment { name, media_type, .. } = attachment;
    // A text has its own charset, and an attached mail is named after its subject, which may end like a file's name.
    let is_text = media_type.starts_with("text/") || media_type.starts_with("message/");
    if is_text && !part.contents().starts_with(b"%PDF-") || !is_readable(name, media_type, part.contents()) {
        return Ok(None);
    }
    let job = ReadDocument { name: name.clone(), bytes: parsed.file_of(part) };
    salver_documents::run(job)?.map(Some).map_err(|refusal| refused(name, &refusal))
}

fn plain_text(Attachment { name, media_type, .. }: &Attachment, parsed: &Parsed, part: &MessagePart) -> Result<String> {
    if media_type == "message/rfc822" {
        let bytes = parsed.file_of(part);
        let inner = Parsed::of(&bytes);
        let (head, text) = (inner.head(), inner.text()?);
        let [from, to] = [&head.from, &head.to].map(|people| written(people).join(", "));
        return Ok(format!("From: {from}\nTo: {to}\nSubject: {}\n\n{text}", head.subject));
    }
    if let Some(text) = text_of(part) {
        return text?.map_err(|refusal| refused(name, &refusal));
    }
    let is_text = ["text/", "message/", "json", "xml", "yaml"]
        .iter()
        .any(|sign| media_type.starts_with(sign) || media_type.ends_with(sign));
    let is_text = is_text || name.to_lowercase().ends_with(".csv");
    let decoded = is_text.then(|| encoding_rs::UTF_8.decode(part.contents()).0.into_owned());
    decoded.ok_or_else(|| refused(name, &Refusal::Unreadable(format!("it is of the type {media_type}"))))
}

/// Saves an attachment of any type as a file in Salver's exports, and returns its exportId and path, not its content.
/// The mail is not changed. Pass the exportId to Obsidian_attachExport to put the file in the vault, or to
/// Email_sendMessage to forward it. To see what is in it, use Email_readAttachment.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SaveAttachment {
    #[serde(flatten)]
    handle: Handle,
    /// From the message's attachments, such as 1.
    attachment_id: Scalar,
}

impl Action<Mail> for SaveAttachment {
    const NAME: &str = "Email_saveAttachment";
    const TITLE: &str = "Save an attachment";
    const TRAITS: Traits = Traits { returns_outside_text: true, ..Traits::EXPORT };
    type Change = (Handle, String);

    async fn plan(self, mail: &Mail, _: &Call) -> Result<Plan<Self::Change>> {
        let (Scalar(wanted), handle) = (self.attachment_id, self.handle);
        // The copy spares two downloads of the message, since a plan is made twice.
        let stored = mail.stored_head(&handle.email_id).await?.map(|head| head.attachments).unwrap_or_default();
        let attachment = match stored.into_iter().find(|it| it.attachment_id == wanted) {
            Some(attachment) => attachment,
            None => mail.with_attachment(&handle, &wanted, |attachment, _, _| Ok(attachment)).await?,
        };
        let preview = Preview::new(Self::TITLE, &attachment.name).text("Type", &attachment.media_type);
        Ok(Plan::new((handle, attachment.attachment_id), preview))
    }

    async fn apply((handle, wanted): Self::Change, mail: &Mail, call: &Call) -> Result<Applied> {
        let file = |attachment, parsed: &Parsed, part: &MessagePart| Ok((attachment, parsed.file_of(part)));
        let (Attachment { name, media_type, .. }, bytes) = mail.with_attachment(&handle, &wanted, file).await?;
        mail.services.exports.create(call, &name, &media_type, bytes).await?.as_result().await
    }

    async fn settle(_: Self::Change, mail: &Mail, call: &Call) -> Result<Settled> {
        mail.services.exports.settle(call).await
    }
}
