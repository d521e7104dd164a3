//! Trying a provider: which models it offers, and whether one of them can call a tool.

use std::time::Duration;

use futures::future::join_all;
use salver_core::text::clip;
use salver_core::{Error, Result, Services};
use salver_module::connection::Finding;
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use super::client::Client;
use super::profile::Listing;
use super::providers::Provider;
use super::{Fault, FaultKind, ModelSettings, Reply, Session, Size, Target};

const TOOL: &str = "Salver_confirmTest";
/// Enough for a model that thinks first.
const LONGEST_REPLY: u64 = 2048;
/// A local server may have to load the model.
const LONGEST_WAIT: Duration = Duration::from_secs(180);
/// The starters' tools and a batch of news need about this much.
const SMALLEST_USEFUL_WINDOW: u64 = 16_000;

/// A list of models may be public or absent, so only a reply proves the address and the key. A failure comes as a
/// finding if there are models to offer in place of this one.
pub(super) async fn test(client: Client, target: Target) -> Result<Finding> {
    let listing = match client.listing().await {
        Err(fault) if fault.kind == FaultKind::Unreachable || target.model.is_empty() && fault.status != Some(404) => {
            return Err(Error::conflict(fault.message));
        }
        listing => Listing(listing.unwrap_or_default()),
    };
    let offers = listing.ids();
    let count = format!("{} model{}", offers.len(), if offers.len() == 1 { "" } else { "s" });
    if target.model.is_empty() {
        let message = format!("The server lists {count}. Name one under Model, and test again.");
        return Ok(Finding { offers, ..Finding::warning(message) });
    }
    let (model, mut session) = (target.model.clone(), Session::new(client, target, None));
    session.adopt(&listing).await;
    let slow = || FaultKind::Outage.because(format!("{model} did not answer within three minutes."));
    let failure = match tokio::time::timeout(LONGEST_WAIT, ask(&mut session)).await.unwrap_or_else(|_| Err(slow())) {
        Ok(reply) if reply.calls().iter().any(|call| call.name == TOOL && call.input.is_some()) => None,
        Ok(reply) => Some(FaultKind::Permanent.because(format!(
            "{model} answered, but did not call the tool that it was asked to, so no agent would work with it. Choose \
             a model that can call tools. It said: {}",
            clip(&reply.words(), 200)
        ))),
        Err(fault) => Some(fault),
    };
    if let Some(Fault { kind, message, .. }) = failure {
        if offers.is_empty() || kind == FaultKind::Account {
            return Err(Error::conflict(message));
        }
        let fault = match kind {
            FaultKind::Outage => salver_remote::FaultKind::Busy,
            _ => salver_remote::FaultKind::Settings,
        };
        return Ok(Finding { part: Some("Tool call".into()), fault: Some(fault), message, offers, is_warning: false });
    }
    session.ask_for_loaded_window().await;
    let offered = if offers.is_empty() { String::new() } else { format!(", and offers {count}") };
    let works = format!("It works{offered}. {model} called a tool.");
    let finding = match session.window() {
        Some(tokens) if tokens < SMALLEST_USEFUL_WINDOW => Finding::warning(format!(
            "{works} Its context window is only {tokens} tokens, which few agents fit. Raise the context length in the \
             model's server to 32768 or more."
        )),
        Some(tokens) => Finding::success(format!("{works} Its context window is {tokens} tokens.")),
        None => Finding::success(works),
    };
    Ok(Finding { offers, ..finding })
}

/// Asks as a run does, without forcing the call.
async fn ask(session: &mut Session) -> Result<Reply, Fault> {
    let word = json!({"type": "string", "description": "The word to confirm."});
    let conversation = json!({
        "system": [{"type": "text", "text": "You are an agent. Use the tools."}],
        "tools": [{
            "name": TOOL,
            "description": "Confirm a word.",
            "input_schema": {"type": "object", "properties": {"word": word}, "required": ["word"]},
        }],
        "messages": [{"role": "user", "content": [{"type": "text", "text": format!("Call {TOOL} with the word lemon.")}]}],
    });
    loop {
        let (mut reply, limit) = (Reply::default(), session.reply_limit(Some(LONGEST_REPLY)));
        match session.stream(&conversation, limit, &mut reply, |_| {}).await {
            Ok(()) => return Ok(reply),
            Err(fault) if session.concede(&fault, limit, &Size::default()).is_some() => {}
            Err(fault) => return Err(fault),
        }
    }
}

/// What one provider offers. Each model is written as an agent's `model` must name it.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ModelOffer")]
pub struct Offer {
    /// Empty for the provider of `[model]` itself.
    pub provider: String,
    pub address: String,
    /// Whether agents that name no model use it.
    pub is_default: bool,
    /// Its default model comes first.
    pub models: Vec<String>,
    /// Why its list could not be read.
    pub problem: Option<String>,
}

/// Asks each provider for its list of models, which costs nothing.
pub async fn offers(services: &Services) -> Result<Vec<Offer>> {
    let settings = ModelSettings::of(&services.settings.current())?;
    Ok(join_all(settings.providers.iter().map(|(name, provider)| offer(services, &settings, name, provider))).await)
}

async fn offer(services: &Services, settings: &ModelSettings, name: &str, provider: &Provider) -> Offer {
    let listed = match Client::open(services, provider, None).await {
        Ok(client) => match client.listing().await {
            Err(fault) if fault.status != Some(404) => Err(fault.message),
            listing => Ok(Listing(listing.unwrap_or_default()).ids()),
        },
        Err(error) => Err(error.message),
    };
    let default = provider.default_model();
    let others = listed.iter().flatten().map(String::as_str).filter(|model| Some(*model) != default);
    Offer {
        provider: name.to_owned(),
        address: provider.address().to_owned(),
        is_default: name == settings.default_provider,
        models: default.into_iter().chain(others).map(|model| settings.spelling(name, model)).collect(),
        problem: listed.err(),
    }
}
