//! Whose messages a run answers. With `per_sender`, that is one person, and the run learns nothing of the others.

use std::collections::BTreeSet;

use rusqlite::Connection;
use salver_core::Result;
use salver_core::trust::Senders;

use crate::file::Agent;
use crate::store::runs;
use crate::{Agents, Run, RunNews};

impl Agents {
    /// Tells the gate whose messages the run answers. A file with neither key is judged by its policies and rules alone.
    pub(super) fn note_senders(&self, agent: &Agent, run: &Run, behind: &[Run]) {
        let senders = self.senders_of(run, behind);
        if agent.per_sender || agent.follow_up && senders.is_some() {
            let (caller, senders) = (run.caller(), senders.unwrap_or_default());
            self.gate.trust.acts_on_messages_from(&caller, &run.chain_id, senders, agent.per_sender);
        }
    }

    /// Those of the chains whose runs answered the same sender as this run.
    pub(super) async fn chains_of_same_sender(&self, run: &Run, chains: BTreeSet<String>) -> Result<BTreeSet<String>> {
        let own = self.senders_of(run, &self.runs_behind(run).await?).unwrap_or_default();
        let mut same = BTreeSet::new();
        for chain in chains {
            let wanted = chain.clone();
            let read = move |db: &Connection| runs::select(db, "chain_id = ?", [wanted]);
            let Some(other) = self.services.db.read(read).await?.pop() else { continue };
            let theirs = self.senders_of(&other, &self.runs_behind(&other).await?).unwrap_or_default();
            // Mail without a single sender is told apart by nothing but itself.
            let is_same_news = other.follows.is_empty() && other.news == run.news;
            if own.include(theirs.only_one()) || own == theirs && is_same_news {
                same.insert(chain);
            }
        }
        Ok(same)
    }

    /// `None` if none of these runs was told of messages.
    fn senders_of(&self, run: &Run, behind: &[Run]) -> Option<Senders> {
        let senders_in =
            |news: &RunNews| self.gate.catalog.server(&news.server).ok()?.server.feed()?.senders(&news.items);
        let lists: Vec<_> = behind.iter().chain([run]).flat_map(|run| &run.news).filter_map(senders_in).collect();
        (!lists.is_empty()).then(|| Senders::new(lists.concat()))
    }
}
