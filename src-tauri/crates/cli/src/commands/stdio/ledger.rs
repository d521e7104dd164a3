//! What the app is still owed, and what a new host must be told.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::message::{Notification, Request};

#[derive(Default)]
pub struct Ledger {
    unanswered: Vec<Request>,
    initialize: Option<Vec<u8>>,
    initialized: Option<Vec<u8>>,
    subscriptions: Vec<Subscription>,
}

struct Subscription {
    request: Request,
    acknowledged: bool,
}

/// The outside of a host's message. A result, which may be large, is skipped over.
#[derive(Deserialize)]
struct Envelope {
    id: Option<Value>,
    method: Option<String>,
    #[serde(default)]
    params: Value,
    error: Option<IgnoredAny>,
}

impl Ledger {
    pub fn note_request(&mut self, request: Request) {
        match request.method.as_str() {
            "subscriptions/listen" => self.subscriptions.push(Subscription { request, acknowledged: false }),
            _ => self.unanswered.push(request),
        }
    }

    pub fn note_notification(&mut self, notification: &Notification) {
        match notification.method.as_str() {
            "notifications/initialized" => self.initialized = Some(notification.line.clone()),
            "notifications/cancelled" => drop(self.close(&notification.params["requestId"])),
            _ => {}
        }
    }

    /// Returns whether the app is to get this line.
    pub fn note_from_host(&mut self, line: &[u8]) -> bool {
        // A host that is killed can leave half a line.
        let Ok(Envelope { id, method, params, error }) = serde_json::from_slice(line) else { return false };
        match (method.as_deref(), id) {
            (Some("notifications/subscriptions/acknowledged"), _) => {
                let subscription = self.subscription(&params["_meta"]["io.modelcontextprotocol/subscriptionId"]);
                subscription.is_none_or(|subscription| !std::mem::replace(&mut subscription.acknowledged, true))
            }
            // A host ends subscriptions when it stops. For the app they go on, with the next host.
            (None, Some(id)) if error.is_none() && self.subscription(&id).is_some() => false,
            (None, Some(id)) => {
                if let Some(request) = self.close(&id).filter(|asked| asked.method == "initialize" && error.is_none()) {
                    self.initialize = Some(request.line);
                }
                true
            }
            _ => true,
        }
    }

    pub fn awaits_answers(&self) -> bool {
        !self.unanswered.is_empty()
    }

    pub fn take_unanswered(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.unanswered)
    }

    pub fn has_handshake(&self) -> bool {
        self.initialize.is_some()
    }

    /// Whether the app counts on being told of changes.
    pub fn expects_news(&self) -> bool {
        self.has_handshake() || !self.subscriptions.is_empty()
    }

    pub fn initialize(&self) -> Option<&[u8]> {
        self.initialize.as_deref()
    }

    /// What follows `initialize` in a replay.
    pub fn standing(&self) -> impl Iterator<Item = &[u8]> {
        let subscriptions = self.subscriptions.iter().map(|subscription| &subscription.request.line);
        self.initialized.iter().chain(subscriptions).map(Vec::as_slice)
    }

    fn subscription(&mut self, id: &Value) -> Option<&mut Subscription> {
        self.subscriptions.iter_mut().find(|subscription| subscription.request.id == *id)
    }

    /// Forgets everything with this id: the host answers an id once, even if the app used it twice.
    fn close(&mut self, id: &Value) -> Option<Request> {
        self.subscriptions.retain(|subscription| subscription.request.id != *id);
        self.unanswered.extract_if(.., |request| request.id == *id).last()
    }
}
