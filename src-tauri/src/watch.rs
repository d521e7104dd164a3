//! Follows the host's events, and keeps the tray and the notifications true to them.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use salver_agents::AgentState;
use salver_api::ApiClient;
use salver_core::Result;
use salver_core::approvals::{Approval, Shelf};
use salver_core::events::Event;
use salver_host::api::agents::ListAgents;
use salver_host::api::approvals::{ListApprovals, Listing};
use salver_host::api::events::{FollowEvents, Resume};
use salver_host::api::status::{GetStatus, Status};

use crate::burst::Burst;
use crate::notices;
use crate::shell::Shell;
use crate::tray::{self, Sight};
use crate::waiting::Waiting;

/// Events are gathered for this long, so that a call of a millisecond does not make the icon flicker.
const GATHER: Duration = Duration::from_millis(100);

/// Watches until this host's stream ends.
pub fn start(shell: Arc<Shell>, api: ApiClient) -> Result<()> {
    let events = api.follow(FollowEvents { query: Resume::default() })?.map(|numbered| numbered.event);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || events.filter(concerns_the_shell).try_for_each(|event| sender.send(event)));
    let watcher = Watcher { shell, api, sight: None, burst: Burst::default(), announced: Vec::new() };
    std::thread::spawn(move || watcher.run(&receiver));
    Ok(())
}

fn concerns_the_shell(event: &Event) -> bool {
    use Event::{Approval, Busy, Notification, Reset, Settings};
    matches!(event, Reset | Approval { .. } | Busy { .. } | Settings | Notification { .. }) || concerns_agents(event)
}

fn concerns_agents(event: &Event) -> bool {
    matches!(event, Event::Data { server } if server == salver_agents::SERVER) || *event == Event::Reset
}

struct Watcher {
    shell: Arc<Shell>,
    api: ApiClient,
    /// What the tray shows.
    sight: Option<Sight>,
    burst: Burst,
    /// The requests that the notification on the screen is about.
    announced: Vec<Waiting>,
}

impl Watcher {
    fn run(mut self, events: &Receiver<Event>) {
        loop {
            let patience = self.burst.due_at().map_or(Duration::MAX, |due| due.duration_since(Instant::now()));
            match events.recv_timeout(patience) {
                Ok(first) => {
                    std::thread::sleep(GATHER);
                    if let Err(error) = self.take_in(std::iter::once(first).chain(events.try_iter())) {
                        tracing::warn!("the tray could not be brought up to date: {error}");
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return notices::withdraw_announcement(&self.shell),
            }
            let due = self.burst.take_due(Instant::now());
            if !due.is_empty() {
                notices::announce(&self.shell, &due);
                self.announced.extend(due);
            }
        }
    }

    fn take_in(&mut self, events: impl Iterator<Item = Event>) -> Result<()> {
        let mut known = self.sight.as_ref().map(|sight| sight.waiting.clone());
        let mut agents = self.sight.as_ref().map(|sight| sight.agents.clone());
        for event in events {
            if concerns_agents(&event) {
                agents = None;
            }
            match event {
                Event::Notification { title, body } => notices::show(&self.shell, &title, &body),
                Event::Reset | Event::Approval { .. } => known = None,
                _ => {}
            }
        }
        let waiting = known.map_or_else(|| self.fetch_waiting(), Ok)?;
        self.burst.observe(&waiting, Instant::now());
        if !self.announced.is_empty() {
            self.announced.retain(|request| waiting.contains(request));
            if self.announced.is_empty() {
                notices::withdraw_announcement(&self.shell);
            }
        }

        let Status { paused, busy, .. } = self.api.call(GetStatus {})?;
        let sight = Sight { waiting, agents: agents.map_or_else(|| self.fetch_agents(), Ok)?, paused, busy };
        tray::update(&self.shell, self.sight.as_ref(), &sight)?;
        self.sight = Some(sight);
        Ok(())
    }

    fn fetch_agents(&self) -> Result<Vec<String>> {
        let agents = self.api.call(ListAgents {})?.into_iter();
        Ok(agents.filter(|agent| agent.state != AgentState::Broken).map(|agent| agent.id).collect())
    }

    fn fetch_waiting(&self) -> Result<Vec<Waiting>> {
        let open: Vec<Approval> =
            self.api.call(ListApprovals { query: Listing { shelf: Some(Shelf::Open), page: None } })?;
        Ok(open.into_iter().filter_map(Waiting::of).collect())
    }
}
