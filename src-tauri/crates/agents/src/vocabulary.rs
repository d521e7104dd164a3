//! What the host tells this crate about the domains, none of which it knows by name.

use salver_core::feed::Topic;
use salver_core::starter::Starter;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Agents, file};

#[derive(Debug, Clone, Default)]
pub struct Vocabulary {
    /// The news that an agent's `when` can name. A server has one feed, and so at most one topic.
    pub topics: Vec<Topic>,
    pub starters: Vec<Starter>,
}

/// A starter, as "New agent" shows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "AgentTemplate")]
pub struct Template {
    pub id: String,
    pub description: String,
    pub text: String,
}

/// A topic, as the editor offers it after `when:`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "AgentTopic")]
pub struct TopicView {
    pub name: String,
    /// A whole value for `when`. It includes a pattern if the topic needs one.
    pub example: String,
}

impl Agents {
    pub fn templates(&self) -> Vec<Template> {
        let template = |starter: &Starter| {
            let agent = file::read(starter.text, &self.vocabulary.topics).agent()?.clone();
            Some(Template { id: agent.id, description: agent.description, text: starter.text.to_owned() })
        };
        self.vocabulary.starters.iter().filter_map(template).collect()
    }

    pub(crate) fn topic_views(&self) -> Vec<TopicView> {
        let view = |topic: &Topic| TopicView { name: topic.name.into(), example: file::When::example(topic) };
        self.vocabulary.topics.iter().map(view).collect()
    }
}
