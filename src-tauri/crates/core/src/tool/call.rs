//! What a tool is told about the call that it serves.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{Overlay, Quotes};
use crate::Result;
use crate::caller::{Caller, Grant};
use crate::clock::Clock;
use crate::trust::Senders;

#[derive(Clone)]
pub struct Call {
    pub id: String,
    pub chain_id: String,
    /// The server that the tool belongs to.
    pub server: String,
    pub caller: Caller,
    pub grant: Grant,
    pub clock: Clock,
    pub progress: Progress,
    /// This is never cancelled during the `apply` of a change, since an effect that has begun is finished.
    pub cancel: CancellationToken,
    /// Who approved the change, in `apply` and `settle`. It is `None` when policy let the call run.
    pub approver: Option<String>,
    /// This is the same in `apply` and `settle`, and different for every request.
    pub idempotency_key: String,
    pub overlay: Overlay,
    pub redirects: Redirects,
    pub quotes: Quotes,
    /// Set for a run that answers one sender, and so may see no other customer's orders.
    pub only_for: Option<Senders>,
}

/// Asks the owner's rules about the hosts that a call is redirected to.
#[derive(Clone)]
pub struct Redirects(Arc<JudgeRedirect>);

type JudgeRedirect = dyn Fn(&str, &str) -> Result<bool> + Send + Sync;

impl Redirects {
    pub(crate) fn new(judge: impl Fn(&str, &str) -> Result<bool> + Send + Sync + 'static) -> Self {
        Self(Arc::new(judge))
    }

    /// Returns false if a rule would ask about `next`, and an error if one denies it. `first` is the plan's own host.
    pub fn may_follow(&self, first: &str, next: &str) -> Result<bool> {
        (self.0)(first, next)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct ProgressReport {
    pub done: f64,
    pub total: Option<f64>,
    pub message: String,
}

#[derive(Clone, Default)]
pub struct Progress(Option<Arc<dyn Fn(ProgressReport) + Send + Sync>>);

impl Progress {
    /// `listener` must not block.
    pub fn new(listener: impl Fn(ProgressReport) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub fn report(&self, done: f64, total: Option<f64>, message: impl Into<String>) {
        if let Some(listener) = &self.0 {
            listener(ProgressReport { done, total, message: message.into() });
        }
    }
}
