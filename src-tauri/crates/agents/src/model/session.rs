//! One run's dealings with one model: what the server says of it, and what the server has turned out to take.

use rust_decimal::Decimal;
use salver_core::{Result, Services};
use serde_json::Value;

use super::client::Client;
use super::dialect::Dialect;
use super::profile::{Listing, Loaded, Profile};
use super::providers::Api;
use super::{Fault, FaultKind, Reply, Size, Target, likely_tokens};

pub(crate) struct Session {
    target: Target,
    effort: Option<String>,
    client: Client,
    dialect: Dialect,
    /// `None` until the server has been asked.
    profile: Option<Profile>,
    loaded: Loaded,
}

impl Session {
    /// Contacts nothing.
    pub async fn open(services: &Services, target: Target, effort: Option<String>) -> Result<Self> {
        Ok(Self::new(Client::open(services, &target.provider, None).await?, target, effort))
    }

    pub(super) fn new(client: Client, target: Target, effort: Option<String>) -> Self {
        let (dialect, _) = Dialect::new(&target.provider, &Profile::default(), None, false);
        Self { target, effort, client, dialect, profile: None, loaded: Loaded::default() }
    }

    /// Asks the server about the model, unless that has been done. It costs nothing, and a server need not answer.
    pub async fn look_up(&mut self, notes: &mut Vec<String>) -> Result<(), Fault> {
        if self.profile.is_some() {
            return Ok(());
        }
        // An agent that names a provider which was removed or misspelt must not send what it reads to another.
        let Target { provider, model, is_named, .. } = &self.target;
        let is_known =
            *is_named || provider.default_model() == Some(model.as_str()) || self.target.own_price().is_some();
        let is_in_doubt = !is_known && !provider.is_on_this_machine();
        let listing = match self.client.listing().await {
            Err(fault) if fault.kind == FaultKind::Unreachable || fault.kind == FaultKind::Outage && is_in_doubt => {
                return Err(fault);
            }
            listing => Listing(listing.unwrap_or_default()),
        };
        if is_in_doubt && listing.rules_out(model) {
            return Err(FaultKind::Permanent.because(format!(
                "{model} names no provider, and {} lists no such model, so nothing was sent. Choose the agent's model \
                 again. To use a model that is not listed there, give it a price in salver.toml.",
                provider.address()
            )));
        }
        notes.extend(self.adopt(&listing).await);
        Ok(())
    }

    /// Returns a note for the owner, if the model lacks the effort that was asked for.
    pub(super) async fn adopt(&mut self, listing: &Listing) -> Option<String> {
        let profile = listing.profile(&self.target.model);
        self.loaded = Loaded::ask(&self.client, &self.target.model).await;
        // Ollama ignores the newer name of the limit without a word.
        let has_older_limit = self.loaded.is_recognised;
        let (dialect, note) = Dialect::new(&self.target.provider, &profile, self.effort.as_deref(), has_older_limit);
        (self.dialect, self.profile) = (dialect, Some(profile));
        note
    }

    /// The smallest context window that the settings or the server give.
    pub fn window(&self) -> Option<u64> {
        let set = self.target.provider.context_tokens.map(u64::from);
        let listed = self.profile.as_ref().and_then(|profile| profile.context_tokens);
        [set, listed, self.loaded.context_tokens].into_iter().flatten().min()
    }

    /// The window that a server of the owner's says it has loaded the model with.
    pub fn loaded_window(&self) -> Option<u64> {
        self.loaded.context_tokens
    }

    /// The window that such a server or the owner states. A listing may give only what the model was trained for.
    pub fn stated_window(&self) -> Option<u64> {
        self.window().filter(|_| self.loaded.context_tokens.is_some() || self.target.provider.context_tokens.is_some())
    }

    /// Call after a reply, for which the server may have loaded the model.
    pub async fn ask_for_loaded_window(&mut self) {
        if self.loaded.is_recognised && self.loaded.context_tokens.is_none() {
            self.loaded = Loaded::ask(&self.client, &self.target.model).await;
        }
    }

    pub fn is_self_hosted(&self) -> bool {
        self.client.is_self_hosted
    }

    pub fn is_chat(&self) -> bool {
        self.client.api == Api::Openai
    }

    pub fn sees_pictures(&self) -> bool {
        self.dialect.sees_pictures
    }

    /// The most tokens of a reply. `room` is what the context window has left for it.
    pub fn reply_limit(&self, room: Option<u64>) -> u64 {
        self.dialect.reply_limit(room)
    }

    pub async fn stream(
        &self,
        conversation: &Value,
        reply_limit: u64,
        reply: &mut Reply,
        on_progress: impl FnMut(&Reply),
    ) -> Result<(), Fault> {
        let body = self.dialect.body(&self.target.model, conversation, reply_limit);
        self.client.stream(&body, reply, on_progress).await
    }

    /// Gives up the part of the request that `fault` objects to, if it is optional, and says so.
    pub fn concede(&mut self, fault: &Fault, reply_limit: u64, size: &Size) -> Option<String> {
        self.dialect.concede(fault, reply_limit, size.pictures > 0)
    }

    /// Chat Completions counts tokens only at the end, and some servers never do. Caps must bind all the same. An error
    /// that comes before any of the reply is not billed, and must not spend the budget at each retry.
    pub fn estimate_missing_usage(&self, reply: &mut Reply, size: &Size, fault: Option<&Fault>) {
        let was_refused = || fault.is_some_and(|fault| fault.status.is_some()) && reply.content().is_empty();
        if reply.has_begun && reply.usage.prompt() == 0 && !was_refused() {
            reply.usage.input = size.likely;
            reply.usage.output = reply.usage.output.max(likely_tokens(&Value::from(reply.content()).to_string()));
            reply.is_usage_estimated = true;
        }
    }

    /// What the server says that it charged takes the place of a price that is only assumed.
    pub fn cost(&self, reply: &Reply) -> Option<Decimal> {
        let price = self.target.price()?;
        let charged = reply.charged.filter(|_| self.target.own_price().is_none());
        Some(charged.unwrap_or_else(|| price.cost(&reply.usage)))
    }
}
