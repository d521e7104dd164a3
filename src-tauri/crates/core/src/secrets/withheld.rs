//! Secrets that are kept from every tool, because whoever holds one could act in the owner's place.
//!
//! These are recognised by their value, so a copy under another name, or in a file that a tool reads, is caught too.

use std::time::Duration;

use parking_lot::Mutex;

use super::{Redactor, Secret, SecretRef, Secrets};
use crate::tool::{Content, Output};
use crate::{Code, Error, Result};

/// A locked keychain must not hold up every call.
const FIRST_READ: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Register {
    /// Each is a section's name and a key in it.
    settings: Mutex<Vec<(&'static str, &'static str)>>,
    /// Each value as it was last read, or `None` if it could not be.
    values: Mutex<Vec<(SecretRef, Option<Secret>)>>,
}

/// The withheld secrets at one moment.
#[derive(Default)]
pub(crate) struct Withheld(Redactor);

impl Secrets {
    /// From now on, the secret that this setting points to is handed to no server, refused in the arguments of a call,
    /// and masked in answers.
    pub fn withhold_from_tools(&self, section: &'static str, key: &'static str) {
        self.register.settings.lock().push((section, key));
    }

    pub(crate) async fn withheld(&self) -> Withheld {
        let mut redactor = Redactor::default();
        for reference in self.withheld_references() {
            if self.last_read(&reference).is_none()
                && !matches!(tokio::time::timeout(FIRST_READ, self.read(&reference)).await, Ok(Ok(_)))
            {
                self.remember_if_withheld(&reference, None);
            }
            if let Some(secret) = self.last_read(&reference).flatten() {
                redactor.learn(secret.expose());
                // In a token of the form `id:key`, the id is public.
                redactor.learn(secret.expose().rsplit(':').next().unwrap_or_default());
            }
        }
        Withheld(redactor)
    }

    pub(super) fn remember_if_withheld(&self, reference: &SecretRef, secret: Option<&Secret>) {
        if self.withheld_references().contains(reference) {
            let mut values = self.register.values.lock();
            match values.iter_mut().find(|(known, _)| known == reference) {
                Some((_, value)) => *value = secret.cloned().or(value.take()),
                None => values.push((reference.clone(), secret.cloned())),
            }
        }
    }

    fn last_read(&self, reference: &SecretRef) -> Option<Option<Secret>> {
        self.register.values.lock().iter().find(|(known, _)| known == reference).map(|(_, value)| value.clone())
    }

    fn withheld_references(&self) -> Vec<SecretRef> {
        let values = self.settings.current();
        let reference = |(section, key): &(&str, &str)| {
            SecretRef::parse_prefixed(values.tables().get(*section)?.get(key)?).map(|(reference, _)| reference)
        };
        self.register.settings.lock().iter().filter_map(reference).collect()
    }
}

impl Withheld {
    /// `holder` names the text, as the start of a sentence.
    pub fn ensure_absent_from(&self, text: &str, holder: &str) -> Result<()> {
        if !self.0.is_in(text) {
            return Ok(());
        }
        let message = format!(
            "{holder} holds the token with which Salver asks you for approval on your phone. No tool or server may have \
             that one. Give it a bot of its own."
        );
        Err(Error::new(Code::DeniedByPolicy, message))
    }

    /// Masks a call's arguments, and refuses them if there was anything to mask.
    pub fn screen(&self, arguments: &mut serde_json::Value) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        self.ensure_absent_from(&arguments.to_string(), "This call").inspect_err(|_| self.0.json(arguments))
    }

    pub fn mask_output(&self, output: &mut Output) {
        for part in &mut output.content {
            if let Content::Text { text } | Content::TextResource { text, .. } = part {
                self.mask(text);
            }
        }
    }

    pub fn mask_error(&self, error: &mut Error) {
        std::iter::once(&mut error.message).chain(&mut error.detail).for_each(|text| self.mask(text));
    }

    fn mask(&self, text: &mut String) {
        if self.0.is_in(text) {
            *text = self.0.text(text);
        }
    }
}
