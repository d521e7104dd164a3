//! Reading one message.

use salver_core::tool::{Call, Output, Query, Traits};
use salver_core::{Result, files};
use schemars::JsonSchema;
use serde::Deserialize;

use super::locate::{Handle, Whole};
use crate::message::Parsed;
use crate::view::{LONGEST_TEXT, Portion};
use crate::{Mail, READS_MAIL};

/// Reads one message from the mail server, in any folder: its text (HTML becomes text), everyone involved, and its
/// attachments' names and ids. It does not mark the message as read, and changes nothing. Quoted history is folded.
/// While the result has nextOffset, pass it as offset to read on. To read many at once, use
/// EmailStore_findMessagesByEmailIds.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetMessage {
    #[serde(flatten)]
    handle: Handle,
    /// The nextOffset of the previous answer, to read on in a long text.
    offset: Option<usize>,
    /// True to keep the earlier messages that a reply quotes.
    include_quoted: Option<bool>,
    /// True to keep tracking links whole.
    full_links: Option<bool>,
}

impl Query<Mail> for GetMessage {
    const NAME: &str = "Email_getMessage";
    const TITLE: &str = "Read a message";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, _: &Call) -> Result<Output> {
        let Whole { view, head, bytes } = mail.whole(&self.handle).await?;
        let portion = Portion {
            offset: self.offset.unwrap_or(0),
            length: LONGEST_TEXT,
            with_quoted: self.include_quoted == Some(true),
            with_full_links: self.full_links == Some(true),
        };
        files::blocking(move || Output::json(&view.with_text(&head, &Parsed::of(&bytes).text()?, portion)?)).await
    }
}

/// Gives the facts of one message without its text: subject, everyone involved, dates, its folder now, whether it is
/// read or flagged, and its attachments' names, sizes and ids. Changes nothing. For the text too, use Email_getMessage.
#[derive(Deserialize, JsonSchema)]
pub struct GetMessageMetadata {
    #[serde(flatten)]
    handle: Handle,
}

impl Query<Mail> for GetMessageMetadata {
    const NAME: &str = "Email_getMessageMetadata";
    const TITLE: &str = "Read a message's facts";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, _: &Call) -> Result<Output> {
        let Whole { view, head, .. } = mail.whole(&self.handle).await?;
        Output::json(&view.detailed(&head))
    }
}
