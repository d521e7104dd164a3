//! An attachment as text or a picture for the model, or as a file.

use salver_core::text::clip;
use salver_core::tool::{Action, Applied, Call, Content, Output, Plan, Preview, Query, Scalar, Settled, Traits};
use salver_core::{Code, Error, Result, files};
use salver_documents::Refusal;
use salver_documents::document::{Document, Picture};
use schemars::JsonSchema;
use serde::Deserialize;

use super::locate::Handle;
use crate::message::{Attachment, Deadline, File, FileText, Parsed, is_known_charset, with_short_links};
use crate::view::text_part;
use crate::{Mail, READS_MAIL, given};

/// Of the files inside an attachment, which must fit in one answer beside its text.
const MOST_LISTED: usize = 20;
const LONGEST_NAME: usize = 100;
const SAVE_INSTEAD: &str = "Email_saveAttachment saves it as a file.";
const NAME_CHARSET: &str = "Pass charset, such as gbk, shift_jis or windows-1252, to read it in another.";

impl Mail {
    /// `wanted` is its id, or its name. `read` also gets the list of the files inside it.
    async fn with_attachment<T: Send + 'static>(
        &self,
        handle: &Handle,
        wanted: &str,
        read: impl FnOnce(File, Vec<Attachment>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (whole, wanted) = (self.whole(handle).await?, wanted.trim().to_owned());
        files::blocking(move || {
            let parsed = Parsed::of(&whole.bytes);
            let mut all = parsed.files();
            let by_id = all.iter().position(|file| file.about.attachment_id == wanted);
            let Some(at) = by_id.or_else(|| all.iter().position(|file| file.about.name == wanted)) else {
                let all: Vec<_> =
                    whole.head.attachments.iter().map(|it| format!("{} ({})", it.attachment_id, it.name)).collect();
                let all = if all.is_empty() { "none".to_owned() } else { all.join(", ") };
                return Err(Error::not_found(format!("The message has no attachment {wanted}. It has {all}.")));
            };
            let file = all.remove(at);
            let inside = all.into_iter().map(|other| other.about).filter(|other| file.holds(other)).collect();
            read(file, inside)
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
    /// For a text file that came out garbled: its charset, such as gbk or windows-1252.
    charset: Option<String>,
    /// True to keep an attached mail's tracking links whole.
    full_links: Option<bool>,
}

impl Query<Mail> for ReadAttachment {
    const NAME: &str = "Email_readAttachment";
    const TITLE: &str = "Read an attachment";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, _: &Call) -> Result<Output> {
        let (offset, full_links) = (self.offset.unwrap_or(0), self.full_links == Some(true));
        let charset = given(&self.charset).map(str::to_owned);
        if let Some(unknown) = charset.as_deref().filter(|name| !is_known_charset(name)) {
            return Err(Error::invalid(format!("{unknown:?} is not a charset. Give one such as gbk or windows-1252.")));
        }
        let read = move |mut file: File, inside: Vec<Attachment>| {
            file.charset = charset.or(file.charset);
            let mut answer = serde_json::to_value(&file.about)?;
            let FileText { text, note } = match document(&file)? {
                Some(Document { picture: Some(Picture { media_type, bytes, .. }), .. }) => {
                    return Ok(Output::of(vec![
                        Content::text(answer.to_string()),
                        Content::image(&bytes, &media_type),
                    ]));
                }
                Some(document) => FileText { text: document.text(), note: None },
                None => file.text(Deadline::of_message())?.map_err(|refusal| refused(&file.about.name, &refusal))?,
            };
            let is_mail = file.is_mail() || file.is_winmail();
            let text = if is_mail && !full_links { with_short_links(&text, false) } else { text };
            if let Some(note) = note {
                answer["note"] = if is_mail { note } else { format!("{note} {NAME_CHARSET}") }.into();
            }
            if !inside.is_empty() {
                answer["attachmentCount"] = inside.len().into();
                let short = |one: Attachment| Attachment { name: clip(&one.name, LONGEST_NAME), ..one };
                let listed: Vec<_> = inside.into_iter().take(MOST_LISTED).map(short).collect();
                answer["attachments"] = serde_json::to_value(listed)?;
            }
            let (text, next_offset) = text_part(&text, offset)?;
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
fn document(file: &File) -> Result<Option<Document>> {
    let Some(job) = file.as_document() else { return Ok(None) };
    salver_documents::run(job)?.map(Some).map_err(|refusal| refused(&file.about.name, &refusal))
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
            None => mail.with_attachment(&handle, &wanted, |file, _| Ok(file.about)).await?,
        };
        let preview = Preview::new(Self::TITLE, &attachment.name).text("Type", &attachment.media_type);
        Ok(Plan::new((handle, attachment.attachment_id), preview))
    }

    async fn apply((handle, wanted): Self::Change, mail: &Mail, call: &Call) -> Result<Applied> {
        let file = |file: File, _: Vec<Attachment>| Ok((file.about.clone(), file.bytes().into_owned()));
        let (Attachment { name, media_type, .. }, bytes) = mail.with_attachment(&handle, &wanted, file).await?;
        mail.services.exports.create(call, &name, &media_type, bytes).await?.as_result().await
    }

    async fn settle(_: Self::Change, mail: &Mail, call: &Call) -> Result<Settled> {
        mail.services.exports.settle(call).await
    }
}
