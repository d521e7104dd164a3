//! Resources, prompts and completion, under the same grants and in the same journal as tools.

use std::sync::Arc;

use serde_json::json;

use super::{Answer, Gate, Origin, Subject, error_for};
use crate::caller::Access;
use crate::catalog::Listed;
use crate::journal::CallKind;
use crate::server::{Completing, Prompt, PromptArguments, Resource};
use crate::tool::{Call, Effect, Output};
use crate::{Error, Result, suggest};

impl Gate {
    /// One server's failure hides only its own resources.
    pub async fn resources(&self, access: &Access) -> Vec<Resource> {
        let mut all = Vec::new();
        for listed in self.servers(access) {
            match listed.server.resources().await {
                Ok(resources) => all.extend(resources),
                Err(error) => tracing::warn!("the resources of {} could not be listed: {error}", listed.about.id),
            }
        }
        all
    }

    pub fn resource_templates(&self, access: &Access) -> Vec<Resource> {
        self.servers(access).iter().flat_map(|listed| listed.server.resource_templates()).collect()
    }

    pub fn prompts(&self, access: &Access) -> Vec<Prompt> {
        self.servers(access).iter().flat_map(|listed| listed.server.prompts()).collect()
    }

    pub async fn read_resource(&self, origin: Origin, uri: &str) -> Answer {
        let listed = self.servers(&origin.access).into_iter().find(|listed| listed.server.owns_resource(uri));
        let (gate, uri) = (self.clone(), uri.to_owned());
        let subject = subject(CallKind::Resource, listed.as_ref(), &uri);
        self.journalled(origin, subject, json!({}), async move |_, call| {
            gate.grant(&call.caller)?;
            gate.ensure_not_paused(&call.caller)?;
            let listed = listed.ok_or_else(|| Error::not_found(format!("There is no resource {uri}.")))?;
            let answer = gate.cancellable(&call, listed.server.read_resource(&uri)).await.map(Output::of);
            gate.note_source(&call, &listed, &uri, &answer).await;
            answer
        })
        .await
    }

    /// Each part of the output is one message.
    pub async fn get_prompt(&self, origin: Origin, name: &str, arguments: PromptArguments) -> Answer {
        let offered = self.servers(&origin.access).into_iter().find_map(|listed| {
            let prompt = listed.server.prompts().into_iter().find(|prompt| prompt.name == name)?;
            Some((listed, prompt))
        });
        let (gate, name) = (self.clone(), name.to_owned());
        let subject = subject(CallKind::Prompt, offered.as_ref().map(|(listed, _)| listed), &name);
        self.journalled(origin, subject, json!(arguments), async move |origin, call| {
            gate.grant(&call.caller)?;
            gate.ensure_not_paused(&call.caller)?;
            let (listed, prompt) = offered.ok_or_else(|| {
                let hint = suggest::hint(&name, gate.prompts(&origin.access).iter().map(|prompt| prompt.name.as_str()));
                Error::not_found(format!("There is no prompt named {name}.{hint}"))
            })?;
            let given = |name: &String| arguments.get(name).is_some_and(|value| !value.trim().is_empty());
            if let Some(missing) = prompt.arguments.iter().find(|argument| argument.required && !given(&argument.name))
            {
                return Err(Error::invalid(format!(
                    "The prompt {name} needs {}: {}",
                    missing.name, missing.description
                )));
            }
            let answer = gate.cancellable(&call, listed.server.prompt(&name, &arguments)).await.map(Output::of);
            gate.note_source(&call, &listed, &name, &answer).await;
            answer
        })
        .await
    }

    async fn note_source(&self, call: &Call, listed: &Listed, name: &str, answer: &Result<Output>) {
        if answer.as_ref().map_or_else(Error::is_outside_text, |_| listed.server.returns_outside_text()) {
            self.note_reading(call, &listed.about.id, &listed.about.title, name).await;
        }
    }

    /// Completion is not journalled, because it comes with every keystroke.
    pub async fn complete(&self, access: &Access, of: &Completing, argument: &str, typed: &str) -> Result<Vec<String>> {
        self.ensure_not_paused(&access.caller)?;
        let mut values = Vec::new();
        for listed in self.servers(access) {
            values.extend(
                listed.server.complete(of, argument, typed).await.map_err(|error| error_for(&access.caller, error))?,
            );
        }
        Ok(values)
    }
}

fn subject(kind: CallKind, listed: Option<&Arc<Listed>>, name: &str) -> Subject {
    let server = listed.map(|listed| listed.about.id.clone()).unwrap_or_default();
    Subject { kind, server, name: name.to_owned(), effect: Effect::Read }
}
